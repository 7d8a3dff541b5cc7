"""Which columns of a table are measurements, and why each other one is not."""

from typing import Literal

import numpy as np

from pcareport.data import column_names
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix

Reason = Literal[
    "label",
    "group",
    "supplementary",
    "by_request",
    "not_chosen",
    "row_number",
    "identifier",
    "category",
    "date",
    "text",
    "empty",
    "mostly_empty",
    "constant",
]
MOSTLY_EMPTY = 0.5


def emptiness(blank: int, rows: int) -> Reason | None:
    return "empty" if blank == rows else "mostly_empty" if blank > MOSTLY_EMPTY * rows else None


def unfit_columns(table: Table, free: list[int]) -> dict[int, Reason]:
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
        if column_names.is_calendar(table.names[position], values):
            unfit[position] = "date"
        elif column_names.is_identifier("index" if unnamed else table.names[position], values):
            unfit[position] = (
                "row_number" if column_names.counts_rows(values, first_column=True) else "identifier"
            )
        elif column_names.counts_rows(values, first_column=position == 0):
            counting.append(position)
    # Beside other rankings, 1, 2, 3... is the one that the table is sorted by.
    if counting and not any(
        column_names.is_ranking(whole[p]) for p in whole if p not in unfit and p not in counting
    ):
        measurements = len(numeric) - sum(position in unfit for position in numeric) - len(counting)
        if measurements >= 2:
            unfit |= dict.fromkeys(counting, "row_number")
    return unfit
