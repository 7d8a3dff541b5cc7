"""What became of every row and column."""

from pcareport.analysis import Analysis
from pcareport.data.keys import look_alikes
from pcareport.findings.reading import NAMED_IN_FULL, NAMED_ON_PAGE_ONE, by_reason, for_page_one
from pcareport.model.accumulate import FIRST_ROWS_NAMED, MOST_GROUPS
from pcareport.notes import Note, note


def left_out(analysis: Analysis) -> list[Note]:
    """For page one."""
    roles, names = analysis.fit.roles, analysis.table.names
    notes = _blanks(analysis)
    idle = [position for position, why in roles.excluded.items() if why not in ("label", "group")]
    unused = by_reason(((names[p], roles.excluded[p]) for p in idle), NAMED_ON_PAGE_ONE)
    if unused:
        notes.append(note("account.columns_left_out", reasons=unused))
    return notes + for_page_one(analysis.log) or [note("account.nothing_left_out")]


def full_account(analysis: Analysis) -> list[Note]:
    fit, names = analysis.fit, analysis.table.names
    read, used = fit.accumulated.rows, analysis.rows_used
    notes = [note("account.all_rows" if read == used else "account.rows", read=read, used=used)]
    notes += _blanks(analysis)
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
    read, used = len(names), len(analysis.variables)
    notes.append(note("account.all_columns" if read == used else "account.columns", read=read, used=used))
    roles = fit.roles
    unused = [(names[p], why) for p, why in roles.excluded.items() if p not in (roles.label, roles.group)]
    for reason in by_reason(unused, NAMED_IN_FULL):
        notes.append(note("account.not_analysed", reason=reason))
    if roles.label is not None:
        notes.append(note("account.label", column=names[roles.label]))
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
    accumulated, notes = analysis.fit.accumulated, []
    dropped = accumulated.rows - analysis.rows_used
    worst = sorted((i for i in accumulated.blanks.nonzero()[0]), key=lambda i: -accumulated.blanks[i])
    names = tuple(analysis.variables[i] for i in worst)
    if analysis.fit.fill:
        filled = int(accumulated.blanks.sum()) - dropped * len(analysis.variables)
        notes.append(
            note(
                "account.imputed", count=filled, share=filled / (analysis.rows_used * len(accumulated.blanks))
            )
        )
    if dropped:
        notes.append(
            note(
                "account.blank_rows" if analysis.options.missing == "impute" else "account.dropped",
                count=dropped,
                read=accumulated.rows,
                names=names,
            )
        )
    return notes
