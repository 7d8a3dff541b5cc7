"""Which columns of a table are measurements, and why each other one is not."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl

from pcareport.data import column_names, numbering
from pcareport.data.table import Table
from pcareport.stats.arrays import Mask, Matrix, Vector

Reason = Literal[
    "label",
    "group",
    "supplementary",
    "by_request",
    "not_chosen",
    "row_number",
    "identifier",
    "category",
    "survey_tool",
    "date",
    "text",
    "footnotes",
    "location",
    "ranking",
    "empty",
    "mostly_empty",
    "constant",
    "part_of_period",
    "part_of_rows",
]
MOSTLY_EMPTY = 0.5
MOST_DOUBTED, LEADING_COLUMNS, LONGEST_AGE = 200, 3, 120
# A web address, or a key that a program made up.
_OPAQUE = r"^(?:https?://\S+|[0-9A-Za-z:-]{16,})$"
_MARKS = r"^\s*(?:(?:[a-z]{1,2}|[*†‡§]+)(?:, ?|\s*$))+$"


def emptiness(blank: int, rows: int) -> Reason | None:
    return "empty" if blank == rows else "mostly_empty" if blank > MOSTLY_EMPTY * rows else None


def non_measurements(table: Table, free: list[int]) -> dict[int, Reason]:
    """The columns that are not measurements, with the reason."""
    by_kind: dict[str, Reason] = {"code": "identifier", "date": "date", "text": "text", "empty": "empty"}
    unfit = {p: by_kind[table.kinds[p]] for p in free if table.kinds[p] != "number"}
    unfit |= dict.fromkeys(table.categories.intersection(free), "category")
    # Its dates and its identifiers are already known for what they are.
    tool = column_names.survey_tool_columns(table.names).intersection(free)
    unfit |= {
        p: "survey_tool"
        for p in tool
        if unfit.get(p) in (None, "text") and not column_names.names_a_code(table.names[p])
    }
    texts = [position for position in unfit if unfit[position] == "text"]
    for position, cells in zip(texts, table.head(texts=texts).texts if texts else (), strict=True):
        unfit[position] = _kind_of_text(cells, position > 0 and table.kinds[position - 1] == "number")
    numeric = [position for position in free if position not in unfit]
    head = table.head(numeric).values
    if not head.size:
        return unfit
    known = np.isfinite(head)
    used = int(known.any(axis=1).sum())
    blanks = used - known.sum(axis=0)
    sparse = {
        numeric[index]: reason
        for index in np.flatnonzero(blanks + (not used))
        if (reason := emptiness(blanks[index], used))
    }

    # The first rows rule out most columns, which keeps a very wide table cheap.
    maybe_whole = np.flatnonzero(((head[:4] == np.rint(head[:4])) | ~known[:4]).all(axis=0))
    whole = {numeric[index]: head[known[:, index], index] for index in maybe_whole}
    whole = {p: values for p, values in whole.items() if len(values) and (values == np.rint(values)).all()}
    # A spreadsheet's serial has the time of day after its point.
    for index in np.flatnonzero((head[0] > 10_000) & (head[0] < 60_000)):
        if column_names.names_a_date(table.names[numeric[index]]):
            whole[numeric[index]] = np.floor(head[known[:, index], index])
    for index in np.flatnonzero((head[0] > 0) & (head[0] < 20))[:200]:
        if column_names.is_sampling_weight(table.names[numeric[index]], head[known[:, index], index]):
            unfit[numeric[index]] = "survey_tool"
    counting, rows = [], max(table.expected_rows or 0, len(head))
    for position, values in whole.items():
        # In a table without a header, the lack of a name says nothing.
        unnamed = position == 0 and 0 in table.unnamed and len(table.unnamed) < len(table.names)
        if column_names.is_calendar(table.names[position], values):
            unfit[position] = "date"
        elif column_names.is_category(table.names[position], values) and not _among_ratings(whole, position):
            unfit[position] = "category"
        elif column_names.is_identifier("index" if unnamed else table.names[position], values, rows) or (
            position == 0 and (numbering.never_repeats(values) or column_names.is_numbered(table.names[0]))
        ):
            counts = numbering.counts_rows(values, first_column=True)
            unfit[position] = "row_number" if counts else "category" if values.max() == 1 else "identifier"
        elif position not in sparse and numbering.counts_rows(values, first_column=position == 0):
            counting.append(position)
        elif position not in sparse and numbering.numbers_groups(values):
            unfit[position] = "identifier"
    # An identifier is one however few rows have it.
    unfit = sparse | unfit
    # Beside other rankings, 1, 2, 3... is the one that the table is sorted by.
    if counting and not any(
        numbering.is_ranking(whole[p]) for p in whole if p not in unfit and p not in counting
    ):
        measurements = len(numeric) - sum(position in unfit for position in numeric) - len(counting)
        if measurements >= 2:
            unfit |= dict.fromkeys(counting, "row_number")
    return unfit


def doubtful_columns(table: Table, variables: Sequence[int]) -> tuple[str, ...]:
    """Those that may be codes or ranks, by their names or their values alone. It takes both to be sure."""
    if len(variables) < 4:
        return ()
    variables, doubtful = variables[:MOST_DOUBTED], []
    head = table.head(variables).values
    for position, column, related in zip(variables, head.T, _are_related(head), strict=True):
        name, values = table.names[position], column[np.isfinite(column)]
        if len(np.unique(values)) < 3 or values.min() < 0 or (values != np.rint(values)).any():
            continue
        issued = numbering.never_falls(values) or (values.max() > LONGEST_AGE and not related)
        if column_names.hints_at_a_code(name) or (position < LEADING_COLUMNS and issued):
            doubtful.append(name)
    return tuple(doubtful) if 2 * len(doubtful) <= len(variables) - 2 else ()


def _are_related(values: Matrix) -> Mask:
    """Whether each column's closest correlation is at least half of the usual one."""
    known = np.isfinite(values)
    centred = np.where(known, values - np.where(known, values, 0).sum(axis=0) / known.sum(axis=0).clip(1), 0)
    unit = centred / np.linalg.norm(centred, axis=0).clip(1e-300)
    closest = np.abs(unit.T @ unit - np.eye(values.shape[1])).max(axis=0)
    return np.asarray(closest > np.median(closest) / 2)


def _kind_of_text(cells: pl.Series, after_numbers: bool) -> Reason:
    first = cells.drop_nulls().head(50)
    if first.str.contains(_OPAQUE).all() and 2 * first.str.contains(r"\d[A-Za-z]+\d|://").sum() > len(first):
        return "identifier"
    # Marks stand beside only some numbers, and are of more kinds than yes and no.
    marks = after_numbers and 5 * cells.null_count() > len(cells) and first.str.contains(_MARKS).all()
    return "footnotes" if marks and cells.n_unique() > 4 else "text"


def _among_ratings(whole: Mapping[int, Vector], position: int) -> bool:
    """Between "Folk" and "Pop" on one scale, "Country" is music."""
    near = [whole[p] for p in range(position - 2, position + 3) if p in whole]
    alike = [one for one in near if (one.min(), one.max()) == (whole[position].min(), whole[position].max())]
    return len(alike) >= 4 and bool(np.ptp(whole[position]) > 2)
