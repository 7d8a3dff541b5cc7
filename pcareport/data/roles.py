"""Which columns are measurements, which one names the rows and which one groups them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcareport.data import hints
from pcareport.data.blocks import matrix
from pcareport.data.keys import tidy_keys
from pcareport.data.names import require
from pcareport.data.table import Table
from pcareport.errors import DataError, OptionError
from pcareport.options import Options

Reason = Literal[
    "label",
    "group",
    "supplementary",
    "by_request",
    "not_chosen",
    "row_number",
    "identifier",
    "date",
    "text",
    "empty",
    "mostly_empty",
    "constant",
]
MOSTLY_EMPTY = 0.5
MOST_OBVIOUS_GROUPS = 10
LONGEST_OBVIOUS_LABEL = 60


@dataclass(frozen=True)
class Roles:
    """Positions in a table. Every column is either a variable or excluded with a reason."""

    variables: tuple[int, ...]
    label: int | None
    group: int | None
    supplementary: tuple[int, ...]
    excluded: Mapping[int, Reason]
    """`empty` and `mostly_empty` are judged on the head; a full pass has the last word."""
    requested: frozenset[int]
    """Variables that the user named, which stay however many blanks they have."""


def assign_roles(table: Table, options: Options, reserved: Collection[int] = ()) -> Roles:
    """`reserved` columns, such as a comparison's date, take no role and are listed as dates."""

    def find(*names: str | None) -> list[int]:
        return list(dict.fromkeys(require([name for name in names if name], table.names, table.name)))

    requested, supplementary = find(*options.columns), find(*options.supplementary)
    label, group = find(options.label), find(options.group)
    taken: dict[int, Reason] = dict.fromkeys(reserved, "date")
    taken |= dict.fromkeys(find(*options.exclude), "by_request")
    taken |= dict.fromkeys(group, "group")
    taken |= dict.fromkeys(label, "label")
    taken |= dict.fromkeys(supplementary, "supplementary")
    _check_numeric(table, requested + supplementary)
    for position in requested:
        if taken.get(position) in ("by_request", "supplementary"):
            raise OptionError(f'"{table.names[position]}" is both chosen and set aside. Name it once.')

    unfit = _unfit_columns(table, [position for position in range(len(table.names)) if position not in taken])
    excluded = unfit | taken
    # Naming only columns that are left out by default brings them back; naming any other picks exactly those.
    if all(position in excluded for position in requested):
        variables = [p for p in range(len(table.names)) if p not in excluded or p in requested]
    else:
        variables = requested
        chosen = set(requested)
        for position in range(len(table.names)):
            if position not in chosen and excluded.get(position, "empty") in ("empty", "mostly_empty"):
                excluded[position] = "not_chosen"
    for position in requested:
        excluded.pop(position, None)

    spare = {position: reason for position, reason in unfit.items() if position in excluded}
    if options.label is None:
        label = _obvious_label(table, spare)
    if options.group is None:
        group = _obvious_group(table, {p: reason for p, reason in spare.items() if p not in label})
    for position in label + group:
        if excluded.get(position) == "text":
            excluded[position] = "label" if position in label else "group"
    return Roles(
        tuple(variables),
        label[0] if label else None,
        group[0] if group else None,
        tuple(supplementary),
        dict(sorted(excluded.items())),
        frozenset(requested),
    )


def emptiness(blank: int, rows: int) -> Reason | None:
    return "empty" if blank == rows else "mostly_empty" if blank > MOSTLY_EMPTY * rows else None


def _check_numeric(table: Table, positions: list[int]) -> None:
    for position in positions:
        kind = table.kinds[position]
        if kind in ("text", "date"):
            raise DataError(
                f'Column "{table.names[position]}" holds {"dates" if kind == "date" else "text"}, not '
                "numbers, so it cannot be analysed. Leave it out, or give it to --label or --group."
            )


def _unfit_columns(table: Table, free: list[int]) -> dict[int, Reason]:
    """The columns that are not measurements, with the reason."""
    by_kind: dict[str, Reason] = {"code": "identifier", "date": "date", "text": "text", "empty": "empty"}
    unfit = {p: by_kind[table.kinds[p]] for p in free if table.kinds[p] != "number"}
    numeric = [position for position in free if position not in unfit]
    head = matrix(table.head(numeric).numbers)
    if not head.size:
        return unfit
    known = np.isfinite(head)
    blanks = len(head) - known.sum(axis=0)
    for index in np.flatnonzero(blanks):
        if reason := emptiness(blanks[index], len(head)):
            unfit[numeric[index]] = reason

    # The first rows rule out most columns, which keeps a very wide table cheap.
    maybe_whole = np.flatnonzero(((head[:4] == np.rint(head[:4])) | ~known[:4]).all(axis=0))
    whole = {numeric[index]: head[known[:, index], index] for index in maybe_whole}
    whole = {p: values for p, values in whole.items() if p not in unfit and (values == np.rint(values)).all()}
    counting = []
    for position, values in whole.items():
        # In a table without a header, the lack of a name says nothing.
        unnamed = position == 0 and 0 in table.unnamed and len(table.unnamed) < len(table.names)
        if hints.is_calendar(table.names[position], values):
            unfit[position] = "date"
        elif hints.is_identifier("index" if unnamed else table.names[position], values):
            unfit[position] = "row_number" if hints.counts_rows(values, first_column=True) else "identifier"
        elif hints.counts_rows(values, first_column=position == 0):
            counting.append(position)
    # Beside other rankings, 1, 2, 3... is the one that the table is sorted by.
    if counting and not any(
        hints.is_ranking(whole[p]) for p in whole if p not in unfit and p not in counting
    ):
        measurements = len(numeric) - sum(position in unfit for position in numeric) - len(counting)
        if measurements >= 2:
            unfit |= dict.fromkeys(counting, "row_number")
    return unfit


def _obvious_label(table: Table, spare: Mapping[int, Reason]) -> list[int]:
    """The first column that tells rows apart, preferring names to codes, and codes to row numbers."""
    preference = {"text": 0, "identifier": 1, "date": 2, "row_number": 3}
    candidates = [position for position, reason in spare.items() if reason in preference]
    candidates.sort(key=lambda p: (max(preference[spare[p]], hints.names_a_code(table.names[p])), p))
    for position in candidates:
        values = table.head(texts=[position]).texts.to_series().drop_nulls()
        distinct = values.n_unique() >= 0.9 * table.head(texts=[position]).texts.height > 0
        if distinct and np.median(values.str.len_chars().to_numpy()) <= LONGEST_OBVIOUS_LABEL:
            return [position]
    return []


def _obvious_group(table: Table, spare: Mapping[int, Reason]) -> list[int]:
    """The first column with a few values of several rows each, preferring one that is named like a group."""
    named = [p for p in spare if spare[p] in ("text", "identifier") and hints.names_a_group(table.names[p])]
    for position in named + [p for p in spare if spare[p] == "text" and p not in named]:
        column = table.head(texts=[position]).texts.to_series()
        values = tidy_keys(column.drop_nulls())
        few = 2 <= values.n_unique() <= min(MOST_OBVIOUS_GROUPS, len(values) / 3)
        if few and not emptiness(column.null_count(), len(column)):
            return [position]
    return []
