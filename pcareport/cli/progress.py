"""A progress bar for each pass over a large table, on a terminal only."""

import sys
from collections.abc import Iterator, Sequence

import click

from pcareport.data.table import Batch, Table, TableView

FEWEST_ROWS = 200_000


def with_progress(table: Table) -> Table:
    long = table.streamed and (table.expected_rows or FEWEST_ROWS) >= FEWEST_ROWS
    return _Watched(table) if long and sys.stderr.isatty() else table


class _Watched(TableView):
    _passes = 0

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
