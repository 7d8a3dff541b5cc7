"""Everything that the report of a comparison says."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pcareport.comparison import Change, Comparison, Driver
from pcareport.findings import meaning, reading
from pcareport.findings.meaning import Meaning
from pcareport.notes import Note, note

DRIVERS_QUOTED = 3
# A gap is put down to the subject itself when its own move is at least this share of it.
OWN_MOVE = 0.5
# How far the rest must have moved, as a share of the gap, to be worth mentioning.
SHARED_MOVE = 0.3
# Values nearer than this need more than three digits to be told apart.
CLOSE_VALUES = 0.02
ALIKE_ANGLE = 20
GAPS = ("partial_week", "fewer_rows", "extra_rows", "missing_labels", "removed_columns", "more_blanks")
# What a manager needs to know of the data before believing the verdict, the gravest first.
ON_PAGE_ONE = (
    "no_baseline",
    "nothing_to_compare",
    *GAPS,
    "overall_not_judged",
    "rows_not_judged",
    "short_baseline",
    "change_unseen",
    "change_settled",
    "new_labels",
    "added_columns",
    "rows_without_date",
    "rows_without_label",
)


@dataclass(frozen=True)
class ChangeText:
    """A change, in words."""

    change: Change
    headline: Note
    drivers: tuple[Note, ...]
    status: Note


@dataclass(frozen=True)
class Findings:
    subject: Note
    verdict: Note
    gaps: list[Note]
    """Signs that the period's data is not all there."""
    scope: Note | None
    lead: ChangeText | None
    """The change that the verdict names: the first new one, or else the first."""
    changes: list[ChangeText]
    resolved: list[ChangeText]
    merged: list[Note]
    highlights: list[Note]
    account: list[Note]
    reading: list[Note]
    components: list[Meaning]
    likeness: Note | None


def find(comparison: Comparison) -> Findings:
    changes = [_tell(comparison, change) for change in comparison.details]
    excluded = [
        (name, why) for name, why in comparison.excluded_columns.rows() if why not in ("added", "removed")
    ]
    unused = reading.by_reason(
        (pair for pair in excluded if pair[0] not in _keys(comparison)), reading.NAMED_IN_FULL
    )
    facts = [_fact(comparison, found) for found in comparison.notes]
    urgent = [found for code in ON_PAGE_ONE for found in facts if found.code == f"week_note.{code}"]
    judged = tuple(note(f"scope.{kind}") for kind in comparison.judged)
    lead = min(changes, key=lambda told: told.change.status != "new", default=None)
    verdict = _verdict(comparison, changes, lead)
    gaps = [found for found in urgent if found.code.endswith(GAPS)]
    if gaps:
        doubled = gaps[0].code.endswith("extra_rows")
        verdict = note("verdict.doubled" if doubled else "verdict.doubted", verdict=verdict)
    return Findings(
        subject=_subject(comparison),
        verdict=verdict,
        gaps=gaps,
        scope=note("scope.judged", kinds=judged) if judged else None,
        lead=lead,
        changes=changes,
        resolved=[_tell(comparison, change) for change in comparison.resolved_details],
        merged=[found for found in facts if found.code.endswith(("rows_merged", "rows_summed"))],
        highlights=urgent + reading.for_page_one(comparison.log),
        account=facts + [note("account.not_analysed", reason=reason) for reason in unused],
        reading=reading.in_full(comparison.log),
        components=_components(comparison),
        likeness=_likeness(comparison),
    )


def who(comparison: Comparison, kind: str, subject: str | None) -> Note:
    column = comparison.group if kind == "group" else comparison.label
    if not subject:
        return note("who.structure" if kind == "structure" else "who.overall")
    # "5" means little, and "Store 5" does.
    bare = kind == "group" or subject.isdecimal()
    return note(
        "who.keyed" if bare and column and column.casefold() not in subject.casefold() else "who.named",
        column=column,
        name=subject,
    )


def _keys(comparison: Comparison) -> tuple[str | None, ...]:
    return comparison.date, comparison.label, comparison.group


def _subject(comparison: Comparison) -> Note:
    weeks, counts = (
        comparison.baseline_weeks,
        {"rows": comparison.rows, "variables": len(comparison.variables)},
    )
    if comparison.week is None:
        return note("week.undated", baseline_rows=comparison.baseline_rows, **counts)
    if not weeks:
        return note("week.first", week=comparison.week, **counts)
    return note(
        "week.dated", week=comparison.week, count=len(weeks), first=weeks[0], last=weeks[-1], **counts
    )


def _verdict(comparison: Comparison, changes: list[ChangeText], lead: ChangeText | None) -> Note:
    if lead is None:
        if not comparison.judged:
            return note("verdict.unjudged")
        count = len(comparison.resolved_details)
        quiet = "quiet" if "overall" in comparison.judged else "partly_quiet"
        return note(f"verdict.{'resolved' if count else quiet}", count=count)
    new = [told for told in changes if told.change.status == "new"]
    code = "continuing" if not new else "new" if len(new) == len(changes) else "mixed"
    return note(
        f"verdict.{code}", count=len(new or changes), continuing=len(changes) - len(new), lead=lead.headline
    )


def _tell(comparison: Comparison, change: Change) -> ChangeText:
    lead, subject = change.drivers[0], who(comparison, change.kind, change.subject)
    since = change.status != "new" and change.since is not None
    status = note(f"status.{change.status}{'_since' * since}", since=change.since)
    drivers = tuple(_driver(driver, change) for driver in change.drivers[:DRIVERS_QUOTED])
    if change.kind == "structure":
        code = "structure_back" if change.status == "resolved" else "structure"
        return ChangeText(
            change, note(f"change.{code}", variable=lead.variable, partner=lead.partner), drivers, status
        )
    gap, own = lead.value - lead.expected, lead.value - lead.usual
    if change.status == "resolved":
        code = "back"
    elif own * gap < OWN_MOVE * gap**2:
        code = "ahead" if gap > 0 else "behind"
    else:
        code = ("up" if own > 0 else "down") + "_by" * (lead.change is not None)
    headline = note(
        f"change.{code}",
        where=note(f"change.{change.kind}", who=subject),
        variable=lead.variable,
        size=abs(lead.change or 0),
    )
    return ChangeText(change, headline, drivers, status)


def _driver(driver: Driver, change: Change) -> Note:
    values = {"variable": driver.variable, "value": driver.value, "usual": driver.usual}
    if change.kind == "structure":
        return note(f"driver.{change.view or 'levels'}", partner=driver.partner, **values)
    rest_moved = abs(driver.expected - driver.usual) > SHARED_MOVE * abs(driver.value - driver.expected)
    code = "with_rest" if rest_moved and change.status != "resolved" else "plain"
    if abs(driver.value - driver.usual) < CLOSE_VALUES * abs(driver.usual):
        code = "close" if code == "plain" else code
    else:
        values["usual"] = float(f"{driver.usual:.3g}")
    return note(f"driver.{code}", expected=driver.expected, **values)


def _fact(comparison: Comparison, found: Note) -> Note:
    values: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in found.values.items()
    }
    if "subject" in values:
        values["who"] = who(comparison, found.values["kind"], found.values["subject"])
    code = "rows_summed" if values.get("summed") else found.code
    return Note(f"week_note.{code}", values | {"label": comparison.label or ""})


def _components(comparison: Comparison) -> list[Meaning]:
    """Named by their leaders, which change only when they must, so that a name lasts from week to week."""
    if (found := comparison.components) is None:
        return []
    loadings, shares = found.loadings.drop("variable").to_numpy(), found.eigenvalues["proportion"].to_numpy()
    return meaning.summarize(found.variables, loadings, shares, found.names, leaders=found.leaders)


def _likeness(comparison: Comparison) -> Note | None:
    if (week := comparison.week_components) is None or week.angle is None:
        return None
    if any(change.kind == "structure" for change in comparison.details):
        code = "changed"
    elif "structure" not in comparison.judged:
        code = "unjudged"
    else:
        code = "alike" if week.angle < ALIKE_ANGLE else "within_chance"
    return note(f"likeness.{code}", angle=week.angle)


def most_moved(summary: pl.DataFrame, most: int) -> pl.DataFrame:
    """In the table's order."""
    moves = summary["z"].abs().fill_null(0).to_numpy()
    return summary[np.sort(np.argsort(-moves, kind="stable")[:most])]
