"""What a comparison's report says about its data: doubts, limits, and what was left out."""

from itertools import compress

from pcareport.findings import reading
from pcareport.findings.comparison_changes import day, measure, who
from pcareport.monitor import Comparison
from pcareport.monitor.coverage import newcomers
from pcareport.monitor.surprise import FEWEST_MISSES
from pcareport.notes import Note, note

DOUBTS = {
    "days": "doubt.days",
    "rows": "doubt.rows",
    "fewer_rows": "doubt.fewer_rows",
    "extra_rows": "doubt.extra_rows",
    "subjects": "doubt.subjects",
    "columns": "doubt.columns",
    "blanks": "doubt.blanks",
}


def doubts(comparison: Comparison) -> list[Note]:
    label, series, now = (
        comparison.label or comparison.group or "",
        comparison.period.series,
        comparison.period.now,
    )
    fewer_days = (series.panel.covered[now, : len(series.summed)] < 1)[series.summed].any()
    fewer_subjects = not series.counter and (series.mix[now, 0] < series.mix[now - 1, 0])[series.summed].any()
    notes = []
    for one in comparison.doubts:
        names = one.names or (note("who.overall"),)
        notes.append(note(DOUBTS[one.sign], names=names, now=one.now, usual=one.usual, label=label))
        notes += [note("doubt.days_allowed_for")] * bool(one.sign == "days" and fewer_days)
        notes += [note("doubt.subjects_allowed_for")] * bool(one.sign == "subjects" and fewer_subjects)
    return notes


def notices(comparison: Comparison) -> list[Note]:
    """About the report itself."""
    notes = [note("notice.correction")] * comparison.correction
    if skipped := tuple(day(comparison, start) for start in comparison.skipped):
        monthly = comparison.history.calendar.period == "month"
        notes.append(
            note(
                "notice.skipped_months" if monthly else "notice.skipped_weeks",
                starts=skipped,
                count=len(skipped),
            )
        )
    return notes


def limits(comparison: Comparison) -> list[Note]:
    """What a manager needs to know before believing the verdict, the gravest first."""
    history, earlier, judged = comparison.history, comparison.period.now, comparison.judged
    notes = []
    if not earlier:
        notes.append(note("limit.first"))
    elif not comparison.variables:
        notes.append(note("limit.nothing_to_compare"))
    elif earlier <= FEWEST_MISSES:
        code = note(
            "limit.short" if "overall" in judged else "limit.overall", count=earlier, needed=FEWEST_MISSES + 1
        )
        notes.append(code)
    if earlier and history.panel.labelled and "row" not in judged:
        notes.append(note("limit.rows"))
    for change in comparison.having("unseen"):
        variable = measure(comparison, change.drivers[0].variable)
        notes.append(
            note("limit.unseen", variable=variable, who=who(comparison, change.kind, change.subject))
        )
    if new := newcomers(comparison.period):
        notes.append(note("limit.new_subjects", label=comparison.label, names=new))
    if added := tuple(name for name, why in comparison.period.excluded.items() if why == "added"):
        notes.append(note("limit.new_columns", names=added))
    if history.undated:
        notes.append(note("limit.undated", count=history.undated, column=comparison.date))
    return notes


def left_out(comparison: Comparison, numeric: bool) -> list[Note]:
    """The columns of numbers, or the others, that have no part in the report."""
    columns = comparison.history.columns
    excluded = [
        (name, why)
        for name, why in comparison.excluded_columns.rows()
        if why not in ("added", "removed")
        and name not in (columns.date, columns.group, *columns.label, *comparison.history.passing_label)
        and (name in columns.numeric) == numeric
    ]
    reasons = reading.by_reason((one for one in excluded if one[1] != "by_request"), reading.NAMED_IN_FULL)
    reasons += reading.by_reason(
        (one for one in excluded if one[1] == "by_request"), reading.NAMED_ON_PAGE_ONE
    )
    return [note("basis.left_out", reasons=reasons)] if reasons else []


def totals(comparison: Comparison) -> list[Note]:
    period = comparison.period
    subjects = zip(period.series.panel.subjects, period.series.is_total[period.now], strict=True)
    names = tuple(name for name, is_total in subjects if is_total)
    return [note("basis.total", names=names, count=len(names))] if names else []


def filled_in(comparison: Comparison) -> list[Note]:
    """The totals that are more than the sum of their cells."""
    panel, now = comparison.period.series.panel, comparison.period.now
    counts = panel.counts[now]
    short = panel.summed & ((counts > 0) & (counts < panel.rows[now, :, None])).any(axis=0)
    names = tuple(name for name in compress(panel.measures, short) if name in comparison.variables)
    return [note("basis.filled", names=names)] * bool(names)


def basis(comparison: Comparison) -> list[Note]:
    """How the figures were made, for the section on the method."""
    series, notes = comparison.period.series, []
    for summed in (True, False):
        pairs = zip(series.measures, series.summed, strict=True)
        names = tuple(measure(comparison, n) for n, s in pairs if s == summed and n in comparison.variables)
        if names:
            notes.append(note("basis.summed" if summed else "basis.averaged", names=names))
    if passing := comparison.history.passing_label:
        notes.append(note("basis.passing_label", names=passing))
    elif not comparison.label:
        notes.append(note("basis.no_label"))
    return notes + left_out(comparison, numeric=False)
