"""Several files with the same columns, as one table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from pcareport.data.cell_table import CellTable, side_by_side
from pcareport.data.conventions import Conventions
from pcareport.data.limits import reading
from pcareport.data.names import locate
from pcareport.data.read_log import ReadLog
from pcareport.data.table import HEAD_ROWS, Batch, Table
from pcareport.data.values.dates import to_days
from pcareport.data.values.type_inference import ColumnKind
from pcareport.errors import DataError, quoted
from pcareport.options import ReadOptions


def joined(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One under another, by position."""
    if len(frames) == 1 or not frames[0].width:
        return frames[0]
    return pl.concat([side_by_side(frame.get_columns()) for frame in frames], how="vertical_relaxed")


class Stack(Table):
    """Only the files that fill the head stay open. Each file has its own layout and number form."""

    def __init__(
        self, files: Sequence[str], open_file: Callable[[str], CellTable], options: ReadOptions
    ) -> None:
        self._files, self._open_file, self._options = files, open_file, options
        self._first = first = open_file(files[0])
        self.name, self.names, self.unnamed = first.name, first.names, first.unnamed
        self.paths = tuple(Path(file) for file in files if file != "-")
        self._kept = {0: (first, list(range(len(first.names))))}
        rows = first.expected_rows or HEAD_ROWS
        for index in range(1, len(files)):
            if rows < HEAD_ROWS or files[index] == "-":
                self._kept[index] = self._member(index)
                rows += self._kept[index][0].expected_rows or HEAD_ROWS
        self.kinds = tuple(map(self._kind, range(len(self.names))))
        self.streamed = len(self._kept) < len(files) or any(
            table.streamed for table, _ in self._kept.values()
        )
        self.expected_rows = rows * len(files) // len(self._kept)

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        heads = [
            table.head([order[index] for index in numbers], [order[index] for index in texts])
            for table, order in self._kept.values()
        ]
        return Batch(
            joined([head.numbers for head in heads]).head(HEAD_ROWS),
            joined([head.texts for head in heads]).head(HEAD_ROWS),
        )

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        for index in range(len(self._files)):
            table, order = self._kept.get(index) or self._member(index)
            for batch in table.batches(
                [order[index] for index in numbers], [order[index] for index in texts]
            ):
                yield replace(batch, log=self._in_first_names(batch.log, table, order))

    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        cells = pl.concat(batch.texts.to_series() for batch in self.batches(texts=[column]))
        where = f'Column "{self.names[column]}" of {self.name} and the files after it'
        with reading(self.name):
            return to_days(cells, self._options, timezone, where).alias(self.names[column])

    def conventions(self, log: ReadLog, columns: Sequence[int]) -> Conventions:
        return self._first.conventions(log, columns)

    def _in_first_names(self, log: ReadLog, table: CellTable, order: Sequence[int]) -> ReadLog:
        strays = tuple(
            replace(found, column=self.names[order.index(table.names.index(found.column))])
            for found in log.stray_cells
        )
        return replace(log, files=len(self._files), stray_cells=strays)

    def _member(self, index: int) -> tuple[CellTable, list[int]]:
        """A file, and where it has each of the first file's columns."""
        table = self._open_file(self._files[index])
        found = locate(self.names, table.names, table.name)
        order = [position for position in found if position is not None]
        if len(set(order)) != len(self.names) or len(table.names) != len(self.names):
            lacks = [name for name, position in zip(self.names, found, strict=True) if position is None]
            adds = [table.names[position] for position in sorted(set(range(len(table.names))) - set(order))]
            differences = [
                f"{verb} {quoted(names)}" for verb, names in (("lacks", lacks), ("adds", adds)) if names
            ]
            raise DataError(
                f"{self._files[index]} does not have the columns of {self._files[0]}: it "
                f"{' and '.join(differences) or 'has fewer'}. Give files with the same columns."
            )
        if len(marks := self._first.marks_used()) == 1:
            table.usual_mark = table.usual_mark or marks[0]
        return table, order

    def _kind(self, column: int) -> ColumnKind:
        rows: Counter[ColumnKind] = Counter()
        for table, order in self._kept.values():
            rows[table.kinds[order[column]]] += table.expected_rows or HEAD_ROWS
        del rows["empty"]
        kind = max(rows, key=rows.__getitem__) if rows else "empty"
        return "code" if kind == "number" and "code" in rows else kind
