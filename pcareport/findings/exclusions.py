"""What became of every row and column."""

import numpy as np

from pcareport.analysis import Analysis
from pcareport.data.keys import look_alikes
from pcareport.data.layout.named_totals import has_world
from pcareport.data.table import Table
from pcareport.findings import reading, trust
from pcareport.findings.reading import NAMED_IN_FULL, NAMED_ON_PAGE_ONE, by_reason
from pcareport.model.accumulate import FIRST_ROWS_NAMED, MOST_GROUPS
from pcareport.notes import Note, Several, note

MOST_NUMERIC = 20
# Of the rows. Fewer can hardly shorten the period.
LONG_LOSS = 0.02


def preparation(analysis: Analysis) -> list[Note]:
    """What was done to the columns before they were analysed."""
    done, roles, notes = analysis.model.preparation, analysis.fit.roles, []
    if done.changes:
        within = done.changes.subject
        notes.append(note("prepared.changes_within" if within else "prepared.changes", column=within))
    if done.logs:
        notes.append(
            note("prepared.log_changes" if done.changes else "prepared.logs", names=tuple(done.logs))
        )
    if done.categories:
        names = tuple(category.name for category in done.categories)
        notes.append(note("prepared.categories", count=len(names), names=names))
    if pooled := tuple(category.name for category in done.categories if category.pooled):
        notes.append(note("prepared.pooled", names=pooled))
    if has_world(analysis.scan.sample.subjects):
        notes.append(note("prepared.world"))
    if roles.rating_scale and roles.supplementary:
        notes.append(note("prepared.items", low=roles.rating_scale[0], high=roles.rating_scale[1]))
    return notes


def for_page_one(analysis: Analysis) -> list[Note]:
    """A column that names, dates, colours or describes the rows is used, and so is not left out."""
    roles, table = analysis.fit.roles, analysis.table
    notes = preparation(analysis) + _blanks(analysis)
    if describing := tuple(table.names[p] for p in _describing(analysis)):
        numeric = sum(_is_numeric(table, p) for p in _describing(analysis))
        listed = Several(describing, min(max(numeric, NAMED_ON_PAGE_ONE), MOST_NUMERIC))
        notes.append(note("account.describing", count=len(describing), names=listed))
    times = roles.timeline.columns if roles.timeline else ()
    naming = [p for p in roles.excluded if p == roles.label or table.names[p] in times]
    headed = [p for p in naming if p != roles.label or analysis.label_name]
    if any(_is_numeric(table, p) for p in headed):
        notes.append(note("account.naming", count=len(headed), names=tuple(table.names[p] for p in headed)))
    idle = [p for p in roles.excluded if p not in naming and p not in _describing(analysis)]
    idle = [p for p in idle if p not in table.unnamed or roles.excluded[p] != "empty"]
    # Whatever holds numbers is named, unless the user set it aside: a reader would take it to be analysed.
    unasked = [
        p for p in idle if _is_numeric(table, p) and roles.excluded[p] not in ("by_request", "not_chosen")
    ]
    unused = by_reason(((table.names[p], roles.excluded[p]) for p in unasked), MOST_NUMERIC)
    unused += by_reason(
        ((table.names[p], roles.excluded[p]) for p in idle if p not in unasked), NAMED_ON_PAGE_ONE
    )
    if unused:
        notes.append(note("account.columns_left_out", reasons=unused))
    return notes + reading.for_page_one(analysis.log) or [note("account.nothing_left_out")]


def _describing(analysis: Analysis) -> list[int]:
    """Numbers first."""
    roles = analysis.fit.roles
    used = {*roles.supplementary, *roles.categories, roles.group} - {roles.label}
    return sorted(
        (p for p in roles.excluded if p in used), key=lambda p: (not _is_numeric(analysis.table, p), p)
    )


def _is_numeric(table: Table, position: int) -> bool:
    return table.kinds[position] in ("number", "code") or position in table.categories


def full_account(analysis: Analysis) -> list[Note]:
    fit, names = analysis.fit, analysis.table.names
    read, used = fit.accumulated.rows, analysis.rows_used
    notes = [note("account.all_rows" if read == used else "account.rows", read=read, used=used)]
    notes += preparation(analysis) + _blanks(analysis)
    if fit.accumulated.first_incomplete:
        rows = tuple(row + 1 for row in fit.accumulated.first_incomplete)
        every = len(rows) < FIRST_ROWS_NAMED
        notes.append(
            note(
                "account.first_incomplete" if every else "account.first_of_incomplete",
                count=len(rows),
                rows=rows,
            )
        )
    read, used = len(names), len(names) - len(fit.roles.excluded)
    notes.append(note("account.all_columns" if read == used else "account.columns", read=read, used=used))
    roles = fit.roles
    describing = _describing(analysis)
    if describing:
        notes.append(
            note("account.describing", count=len(describing), names=tuple(names[p] for p in describing))
        )
    unused = [
        (names[p], why) for p, why in roles.excluded.items() if p != roles.label and p not in describing
    ]
    for reason in by_reason(unused, NAMED_IN_FULL):
        notes.append(note("account.not_analysed", reason=reason))
    if roles.label is not None:
        notes.append(note("account.label", column=names[roles.label]))
    notes += trust.independence(analysis)
    if roles.group is not None:
        notes.append(note("account.group", column=names[roles.group]))
    if analysis.groups:
        notes += [note("account.look_alikes", names=alike) for alike in look_alikes(analysis.groups.levels)]
        if ungrouped := analysis.rows_used - sum(cloud.count for cloud in analysis.groups.on_scores):
            notes.append(note("account.ungrouped", count=ungrouped))
    elif roles.group is not None:
        many = fit.accumulated.too_many_groups
        notes.append(note("account.too_many_groups" if many else "account.one_group", most=MOST_GROUPS))
    return notes


def _blanks(analysis: Analysis) -> list[Note]:
    accumulated, done, notes = analysis.fit.accumulated, analysis.model.preparation, []
    if filled := sum(analysis.filled.values()):
        share = filled / (analysis.rows_used * len(set(done.sources)))
        notes.append(note("account.imputed", count=filled, share=share, names=tuple(analysis.filled)))
    if dropped := accumulated.dropped:
        names = tuple(done.blanks_by_source(accumulated.blanks - accumulated.empty_rows))
        counts = {"count": dropped, "read": accumulated.rows, "names": names}
        notes.append(note("account.sparse_rows" if done.imputer else "account.dropped", **counts))
        notes += _span(analysis) if dropped > LONG_LOSS * accumulated.rows else []
    if accumulated.empty_rows:
        notes.append(
            note("account.no_change" if done.changes else "account.blank_rows", count=accumulated.empty_rows)
        )
    return notes


def _span(analysis: Analysis) -> list[Note]:
    """The rows that were left out may be whole years."""
    sample = analysis.scan.sample
    times = analysis.times(sample) if len(sample) == analysis.rows_used else None
    if times is None or np.isnan(times).all():
        return []
    first, last = (sample.texts["when"][int(end(times))] for end in (np.nanargmin, np.nanargmax))
    return [note("account.span", first=analysis.day(first) or first, last=analysis.day(last) or last)]
