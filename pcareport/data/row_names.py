"""What names the rows of an analysis: a label, a time, or a subject that has several rows."""

from dataclasses import dataclass

import polars as pl

from pcareport.data import keys
from pcareport.data.column_names import names_a_birthday, names_a_code
from pcareport.data.names import require
from pcareport.data.roles import Roles
from pcareport.data.table import Table
from pcareport.data.timeline import Timeline, timelines
from pcareport.options import Options

KEYS = ("text", "identifier", "category", "group", "row_number")
# With more values, a column is no category. With the fewest, it needs another to tell its rows apart.
MANY_SUBJECTS, FEWEST_SUBJECTS = 60, 20


@dataclass(frozen=True)
class RowNames:
    label: int | None
    timeline: Timeline | None = None
    repeated: bool = False
    qualifier: int | None = None


def name_rows(table: Table, roles: Roles, options: Options) -> RowNames:
    return _by_time(table, roles, options) or _by_subject(table, roles, options)


def _by_time(table: Table, roles: Roles, options: Options) -> RowNames | None:
    """A subject and its time are preferred to any label but a name of the row's own."""
    label = roles.label
    named = label is not None and roles.excluded.get(label) == "label"
    dated = [
        p for p, why in roles.excluded.items() if why == "date" or (p == label and table.kinds[p] == "date")
    ]
    subjects = [] if label is None or label in dated else [label]
    dated = [p for p in dated if not names_a_birthday(table.names[p])]
    if options.label is None and (label is None or not named or names_a_code(table.names[label])):
        subjects = _names_first(table, [p for p, why in roles.excluded.items() if why in KEYS])
    for timeline in timelines(table, dated, options):
        positions = require(timeline.columns, table.names, table.name)
        when = timeline.text(table.head(texts=positions).texts)
        if keys.is_label(when):
            return RowNames(label if named or options.label is not None else positions[0], timeline)
        for subject in subjects if when.n_unique() > 1 else []:
            if keys.is_label(cells := table.head_text(subject), when) and _is_panel(cells, when):
                return RowNames(subject, timeline, repeated=True)
    return None


def _by_subject(table: Table, roles: Roles, options: Options) -> RowNames:
    """With no time, it is the user's label, an identifier in front, or the first column of many names."""
    subject = roles.label
    if options.label is None and subject is None:
        coded = roles.excluded.get(0) == "identifier" and names_a_code(table.names[0])
        names = _names_first(
            table, [p for p, why in roles.excluded.items() if why == "text"][: keys.MOST_CANDIDATES]
        )
        subject = 0 if coded else next((p for p in names if _names_subjects(table, roles, p)), None)
    elif not options.label:
        return RowNames(subject)
    if subject is None:
        return RowNames(None)
    cells = table.head_text(subject).drop_nulls()
    if not 1 < cells.n_unique() <= 0.7 * len(cells):
        return RowNames(subject if options.label or table.kinds[subject] == "text" else None)
    return RowNames(subject, repeated=True, qualifier=_qualifier(table, roles, subject))


def _names_first(table: Table, positions: list[int]) -> list[int]:
    return sorted(positions, key=lambda p: table.kinds[p] != "text" or names_a_code(table.names[p]))


def _names_subjects(table: Table, roles: Roles, position: int) -> bool:
    cells = table.head_text(position)
    count = cells.n_unique()
    if count < FEWEST_SUBJECTS or not keys.is_label(cells.unique()) or 10 * cells.null_count() > len(cells):
        return False
    if 5 * cells.unique_counts().top_k(1).item() > len(cells):  # an answer that many give names no one
        return False
    return _qualifier(table, roles, position) is not None or (count > MANY_SUBJECTS and keys.can_name(cells))


def _qualifier(table: Table, roles: Roles, subject: int) -> int | None:
    others = [p for p, why in roles.excluded.items() if why in ("text", "category", "group") and p != subject]
    names = table.head_text(subject)
    return next((p for p in others[: keys.MOST_CANDIDATES] if _is_panel(names, table.head_text(p))), None)


def _is_panel(subject: pl.Series, when: pl.Series) -> bool:
    """Times recur among subjects. With birthdays, any column would tell the rows of one day apart."""
    pairs = pl.DataFrame({"subject": subject, "when": when}).n_unique()
    return when.n_unique() <= 0.7 * len(when) and pairs >= 0.98 * len(when)
