"""Leaving out the rows that only their sums mark as totals, in a source of any length."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from pcareport.data.chunks import HEAD_ROWS, Chunk
from pcareport.data.layout import sums
from pcareport.data.layout.data_rows import MOST_LABELS, DataRows
from pcareport.data.layout.named_totals import TOTAL_LABEL
from pcareport.data.read_log import LONGEST_EXAMPLE, ReadLog, TotalRow
from pcareport.data.table import Batch, Table, TableView
from pcareport.data.values.numbers import PADDING
from pcareport.errors import DataError

MOST_COLUMNS, MOST_CELLS, WATCHED_COLUMNS = 30, 20_000_000, 5
_MAY_BE_TOTAL = TOTAL_LABEL + r"|^(?:all|overall|全[国店社体])(?:$|[ :(（,-])"


class Totals:
    """A streamed source is searched, in a pass of its own, only once a block gives cause."""

    def __init__(
        self, data: DataRows, first: Chunk, streamed_rows: int | None, wanted: bool, version: int
    ) -> None:
        """Without `streamed_rows`, `first` is the whole source. Version 1 knew only a closing total."""
        self._data, self._labels, self._closing_only = data, data.worded, version == 1
        self._columns = data.numeric[
            : min(max(MOST_CELLS // (streamed_rows or 1), WATCHED_COLUMNS), MOST_COLUMNS)
        ]
        self._lines: dict[int, str] | None = None
        """With their labels, once they are known."""
        if not (wanted and self._columns):
            self._lines = {}
        elif not streamed_rows:
            self._lines = {} if self._closing_only else self._search([first])
        else:
            values = data.numbers(first, self._columns)
            # A total that this block does not show has at least half as many parts as the block has rows.
            bounds = np.nan_to_num(np.abs(values)).sum(axis=0) / 4
            watched = np.unique(np.linspace(0, len(bounds) - 1, WATCHED_COLUMNS).round().astype(int))
            self._bounds = {self._columns[index]: bounds[index] for index in watched if bounds[index]}
            if sums.has_subtotals(values, first.cells[:, self._labels].get_columns()):
                self._lines = self._search(rows for rows, _ in data.blocks({}))

    def removed(self, rows: Chunk) -> Chunk:
        if self._lines is None and len(rows.lines) and self._gives_cause(rows):
            found = self._search(more for more, _ in self._data.blocks({}))
            # Earlier blocks have been handed over, and every pass must give the same rows.
            self._lines = {line: label for line, label in found.items() if line >= rows.lines[0]}
        if not self._lines:
            return rows
        drop = np.isin(rows.lines, list(self._lines))
        lines = np.asarray(rows.lines)[drop].tolist()
        return self._data.without_totals(rows, ~drop, {line: self._lines[line] for line in lines})

    def end_pass(self) -> None:
        self._lines = self._lines or {}

    def _gives_cause(self, rows: Chunk) -> bool:
        labels = rows.cells[:, self._labels].get_columns()
        if any(label.dtype == pl.String and label.str.contains(_MAY_BE_TOTAL).any() for label in labels):
            return True
        for index, bound in self._bounds.items():
            column = rows.cells.to_series(index)
            column = (
                pl.Series(self._data.numbers(rows, [index])[:, 0]) if column.dtype == pl.String else column
            )
            if (np.abs(np.array([column.min(), column.max()], float)) > bound).any():
                return True
        return False

    def _search(self, blocks: Iterable[Chunk]) -> dict[int, str]:
        parts = [
            (self._data.numbers(rows, self._columns), rows.lines, rows.cells[:, self._labels])
            for rows in blocks
            if len(rows.lines)
        ]
        values, lines = (np.concatenate([part[index] for part in parts]) for index in (0, 1))
        labels = pl.concat(part[2] for part in parts).get_columns()
        found = sums.sum_rows(values, labels)
        found = found[found == len(lines) - 1] if self._closing_only else found
        return {int(lines[row]): _name([label[row] or "" for label in labels]) for row in found.tolist()}


def without_totals(table: Table) -> Table:
    """For a short frame or typed file with labels, which is often a sheet that another program has read."""
    labels = [position for position, kind in enumerate(table.kinds) if kind == "text"][:MOST_LABELS]
    if table.streamed or not labels or (table.expected_rows or 0) > HEAD_ROWS:
        return table
    numeric = [position for position, kind in enumerate(table.kinds) if kind == "number"][:MOST_COLUMNS]
    # A column that cannot be read may be one that the user leaves out.
    with suppress(DataError):
        head = table.head(numeric, labels)
        values = np.where(np.abs(head.values) < 1e300, head.values, np.nan)
        if numeric and len(found := sums.sum_rows(values, head.texts.get_columns()).tolist()):
            names = (_name([label or "" for label in head.texts.row(row)])[:LONGEST_EXAMPLE] for row in found)
            rows = (TotalRow(row + 1, name, table.name) for row, name in zip(found, names, strict=True))
            keep = ~np.isin(np.arange(len(values)), found)
            return _FilteredTable(table, pl.Series(keep), ReadLog(total_rows=tuple(rows)))
    return table


class _FilteredTable(TableView):
    """Some rows of a table whose head is all of it."""

    def __init__(self, inner: Table, keep: pl.Series, log: ReadLog) -> None:
        super().__init__(inner)
        self._keep, self._log, self.expected_rows = keep, log, int(keep.sum())

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        return next(self.batches(numbers, texts))

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        (batch,) = self._inner.batches(numbers, texts)
        values, words = (
            cells.filter(self._keep) if cells.width else cells for cells in (batch.numbers, batch.texts)
        )
        yield Batch(values, words, batch.log + self._log)

    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        return self._inner.dates(column, timezone).filter(self._keep)


def _name(labels: list[str]) -> str:
    """Words are preferred to a code."""
    return min(labels, key=lambda label: (not label, any(map(str.isdigit, label))), default="").strip(PADDING)
