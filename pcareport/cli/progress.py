"""A progress bar for each pass over a large table, on a terminal only."""

import sys
from collections.abc import Iterator, Sequence

import click
import polars as pl

from pcareport.data.table import Batch, Table

FEWEST_ROWS = 200_000


def with_progress(table: Table) -> Table:
    long = table.streamed and (table.expected_rows or FEWEST_ROWS) >= FEWEST_ROWS
    return _Watched(table) if long and sys.stderr.isatty() else table


class _Watched(Table):
    def __init__(self, inner: Table) -> None:
        self._inner, self._passes = inner, 0
        for name in Table.__annotations__:
            setattr(self, name, getattr(inner, name))

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        return self._inner.head(numbers, texts)

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        self._passes += 1
        label, rows = f"Reading, pass {self._passes}", 0
        with click.progressbar(length=self.expected_rows or FEWEST_ROWS, label=label, file=sys.stderr) as bar:
            for batch in self._inner.batches(numbers, texts):
                yield batch
                rows += batch.numbers.height
                bar.update(batch.numbers.height)
            bar.update(max((bar.length or 0) - rows, 0))  # the length may have been an estimate
        self.expected_rows = rows

    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        return self._inner.dates(column, timezone)
