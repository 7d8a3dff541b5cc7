"""Everything that the report of a comparison says."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from pcareport.findings import comparison_data, meaning, reading
from pcareport.findings.comparison_changes import ChangeText, are_close, figure, gap, measure, tell
from pcareport.findings.meaning import Meaning
from pcareport.monitor import Change, Comparison
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.notes import Note, note

ALIKE_ANGLE = 20
SCOPES = {
    "overall": "scope.overall",
    "group": "scope.group",
    "row": "scope.row",
    "structure": "scope.structure",
}


@dataclass(frozen=True)
class Findings:
    subject: Note
    verdict: Note
    context: list[Note]
    """Where the main measure stands, as far as the verdict has not said."""
    gaps: list[Note]
    """Signs that the period's data is not all there."""
    notices: list[Note]
    scope: Note | None
    changes: list[ChangeText]
    resolved: list[ChangeText]
    settled: list[ChangeText]
    movers_heading: Note
    axes_heading: Note
    highlights: list[Note]
    """What page one says about the data if it has room."""
    treatment: list[Note]
    """What it always says: the numbers that were left out or reinterpreted."""
    account: list[Note]
    reading: list[Note]
    components: list[Meaning]
    likeness: Note | None


def find(comparison: Comparison, lang: str) -> Findings:
    """`lang` is for the names of holidays, which no catalogue has."""
    told = [tell(comparison, one) for one in comparison.having("new", "continuing", "resolved", "settled")]
    limits, log = comparison_data.limits(comparison), comparison.history.log
    treatment = comparison_data.filled_in(comparison) + comparison_data.totals(comparison)
    treatment += comparison_data.left_out(comparison, numeric=True)
    judged = tuple(note(SCOPES[kind]) for kind in comparison.judged)
    gaps, notices = comparison_data.doubts(comparison), comparison_data.notices(comparison)
    sentences, subject = _verdict(comparison, told)
    earlier = len(comparison.period.baseline)
    if comparison.doubts:
        doubled = comparison.doubts[0].sign == "extra_rows"
        sentences.insert(0, note("verdict.doubled" if doubled else "verdict.doubted"))
    if comparison.correction:
        sentences.insert(0, note("verdict.correction"))
    return Findings(
        subject=_subject(comparison, lang),
        verdict=reduce(lambda first, second: note("verdict.joined", first=first, second=second), sentences),
        context=_context(comparison, subject),
        gaps=gaps,
        notices=notices,
        scope=note("scope.judged", kinds=judged) if judged else None,
        changes=[one for one in told if one.change.status in ("new", "continuing")],
        resolved=[one for one in told if one.change.status == "resolved"],
        settled=[one for one in told if one.change.status == "settled"],
        movers_heading=note(
            "heading.movers_of" if comparison.main else "heading.movers",
            variable=measure(comparison, comparison.main or ""),
        ),
        axes_heading=note("heading.axes_of" if earlier > 1 else "heading.axes", count=earlier),
        highlights=limits,
        treatment=treatment + reading.for_page_one(log),
        account=notices + gaps + limits + comparison_data.basis(comparison) + treatment,
        reading=reading.in_full(log),
        components=_components(comparison),
        likeness=_likeness(comparison),
    )


def most_moved(comparison: Comparison, most: int) -> pl.DataFrame:
    """Rows of the summary: the main measure, those in the verdict, then others in the table's order."""
    summary = comparison.summary
    is_main = summary["variable"].eq_missing(comparison.main).to_numpy()
    if lead := _lead(comparison):
        named = [lead.drivers[0].variable, lead.drivers[0].partner]
    else:
        named = [big["variable"]] if (big := _big_move(comparison)) else []
    rank = np.where(is_main, 0, np.where(summary["variable"].is_in(named).to_numpy(), 1, 2))
    shown = np.sort(np.lexsort((-summary["z"].abs().fill_null(0).to_numpy(), rank))[:most])
    return summary[shown[np.argsort(rank[shown], kind="stable")]]


def _subject(comparison: Comparison, lang: str) -> Note:
    if (start := comparison.start) is None:
        return note("period.undated", rows=comparison.rows, baseline_rows=comparison.baseline_rows)
    calendar, earlier = comparison.history.calendar, comparison.period.now
    span = {"first": start, "last": calendar.last_day(start), "count": earlier}
    if comparison.period.fixed and (baseline := comparison.baseline_weeks):
        subject = note("period.fixed", since=baseline[0], until=calendar.last_day(baseline[-1]), **span)
    elif earlier:
        subject = note("period.months" if calendar.period == "month" else "period.weeks", **span)
    else:
        subject = note("period.first", **span)
    if holidays := tuple(dict.fromkeys(calendar.holidays(start, "ja" if lang == "ja" else "en_US").values())):
        return note("verdict.joined", first=subject, second=note("period.holidays", names=holidays))
    return subject


def _verdict(comparison: Comparison, told: list[ChangeText]) -> tuple[list[Note], str | None]:
    """Its sentences, and the measure of the whole business whose figures they give."""
    first = _lead(comparison)
    if lead := next((one for one in told if one.change is first), None):
        others = [one.change.status for one in told if one is not lead]
        sentences = [
            note("verdict.lead", headline=lead.headline, figures=lead.figures),
            *lead.reasons[: bool(lead.change.parts or lead.change.rows)],
        ]
        said = lead.change.drivers[0].variable if lead.change.kind == "overall" else None
        if all(one.variable != comparison.main for one in lead.change.drivers):
            for row in filter(_within_range, _main_row(comparison)):
                said = row["variable"]
                sentences.append(note("verdict.main_quiet", **_figures(comparison, row)))
        if new := others.count("new"):
            sentences.append(
                note("verdict.more_new" if lead.change.status == "new" else "verdict.also_new", count=new)
            )
        if continuing := others.count("continuing"):
            sentences.append(note("verdict.more_continuing", count=continuing))
        return sentences, said
    if not comparison.judged:
        return [note("verdict.unjudged")], None
    lasting = [note("verdict.lasting", count=len(comparison.details))] * bool(comparison.details)
    if big := _big_move(comparison):
        told_of = [_standing(comparison, big), note("verdict.big_move"), *_year_on_year(comparison)]
        return told_of + lasting, comparison.main
    main = [_standing(comparison, row) for row in _main_row(comparison)] + _year_on_year(comparison)
    whole = "overall" in comparison.judged and not comparison.doubts
    quiet = (
        note("verdict.nothing_new") if told else note("verdict.quiet" if whole else "verdict.partly_quiet")
    )
    return [quiet, *main, *lasting], comparison.main


def _year_on_year(comparison: Comparison) -> list[Note]:
    """What is expected follows a slow slide, so a quiet verdict must not hide where that has led."""
    return [
        note(
            "context.above_last_year" if row["value"] > row["last_year"] else "context.below_last_year",
            size=gap(comparison, row["variable"], row["value"], row["last_year"]),
        )
        for row in _main_row(comparison)
        if row["last_year"] and abs(row["value"] / row["last_year"] - 1) >= 2 * THRESHOLDS.big_move
    ]


def _lead(comparison: Comparison) -> Change | None:
    told = comparison.having("new", "continuing", "resolved", "settled")
    return next((one for one in told if _may_lead(comparison, one)), None)


def _main_row(comparison: Comparison) -> list[dict[str, Any]]:
    """Of the summary, if there is a main measure and it can be compared."""
    rows = comparison.summary.filter(pl.col("variable").eq_missing(comparison.main))
    return rows.drop_nulls(["value", "usual"]).to_dicts()


def _within_range(row: dict[str, Any]) -> bool:
    return row["z"] is not None and row["low"] <= row["value"] <= row["high"] and not row["changed"]


def _big_move(comparison: Comparison) -> dict[str, Any] | None:
    """Of the main measure or, without one, the most surprising: the largest in percent is mostly noise."""
    rows = _main_row(comparison) if comparison.main else comparison.summary.drop_nulls("z").to_dicts()
    for row in sorted(filter(_within_range, rows), key=lambda row: -abs(row["z"]))[:1]:
        if abs(row["change"] or 0) >= THRESHOLDS.big_move and row["scale"] == "log":
            return row
    return None


def _may_lead(comparison: Comparison, change: Change) -> bool:
    """Old news leads only if it is of the main measure and, while it lasts, shows in the whole business."""
    lead = change.drivers[0]
    if change.status == "new" or not comparison.main:
        return True
    if lead.variable != comparison.main or change.kind == "structure":
        return False
    return (
        change.status != "continuing"
        or change.kind == "overall"
        or change.weight >= THRESHOLDS.smallest_change[0]
    )


def _context(comparison: Comparison, said: str | None) -> list[Note]:
    notes = []
    for row in comparison.summary.filter(pl.col("variable").eq_missing(comparison.main)).to_dicts():
        name, value = row["variable"], row["value"]
        if name != said and row["usual"] is not None:
            notes.append(_standing(comparison, row))
        # A large step from the period before needs a word, if it was expected.
        if not row["changed"] and row["previous"] and row["last_year"] is not None and value is not None:
            step, expected = (figure / row["previous"] - 1 for figure in (value, row["usual"]))
            seasonal = abs(comparison.period.step.marked[0, comparison.period.series.measures.index(name)])
            if min(abs(step), abs(expected), 2 * seasonal) >= THRESHOLDS.big_move and step * expected > 0:
                code = note(
                    "context.peak" if step > 0 else "context.dip",
                    variable=measure(comparison, name),
                    size=gap(comparison, name, value, row["previous"]),
                )
                notes.append(code)
    return notes


def _standing(comparison: Comparison, row: dict[str, Any]) -> Note:
    name, value, usual = row["variable"], row["value"], row["usual"]
    alike = abs(value - usual) <= 0.0005 * abs(usual)
    return note(
        "context.level" if alike else "context.above" if value > usual else "context.below",
        size=gap(comparison, name, value, usual),
        **_figures(comparison, row),
    )


def _figures(comparison: Comparison, row: dict[str, Any]) -> dict[str, Any]:
    name, value, usual = row["variable"], row["value"], row["usual"]
    close = are_close(value, usual)
    shown = figure(comparison, name, value, close)
    return {
        "variable": measure(comparison, name),
        "value": note("figure.average", value=shown) if _is_average(comparison, name) else shown,
        "usual": figure(comparison, name, usual, close),
    }


def listed_name(comparison: Comparison, name: str) -> Note:
    """Of a measure in a table, where totals and averages stand together."""
    named = measure(comparison, name)
    return note("figure.averaged", name=named) if _is_average(comparison, name) else named


def _is_average(comparison: Comparison, name: str) -> bool:
    series = comparison.period.series
    return (
        not series.summed[series.measures.index(name)] and series.panel.rows[comparison.period.now].sum() > 1
    )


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
        return note("likeness.changed", angle=week.angle)
    if "structure" not in comparison.judged:
        return note("likeness.unjudged", angle=week.angle)
    return note("likeness.alike" if week.angle < ALIKE_ANGLE else "likeness.within_chance", angle=week.angle)
