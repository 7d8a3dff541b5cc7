"""A table as people lay it out, in a text file or on a worksheet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from pcareport.data.cell_table import CellTable
from pcareport.data.chunks import HEAD_ROWS, Chunk, Types, as_text
from pcareport.data.conventions import Conventions
from pcareport.data.files import File
from pcareport.data.layout import header
from pcareport.data.layout.data_rows import DataRows
from pcareport.data.layout.raw_table import RawTable
from pcareport.data.layout.totals import Totals
from pcareport.data.names import tidy
from pcareport.data.read_log import EMPTY_LOG, AnnotationColumns, Header, ReadLog
from pcareport.data.values.numbers import PADDING
from pcareport.errors import DataError
from pcareport.options import ReadOptions

# Of a file past this size, no more cells than these are sampled, however few rows that is.
LARGE_FILE_BYTES, MOST_SAMPLED_CELLS = 64 << 20, 1_000_000


class LayoutTable(CellTable):
    def __init__(self, raw: RawTable, file: File, options: ReadOptions, saved: Conventions) -> None:
        self._raw, self._options, self._version = raw, options, saved.version
        self.name, self.paths = file.name, file.paths
        self._data = DataRows(raw, self.name, options)
        wanted = HEAD_ROWS
        if file.size > LARGE_FILE_BYTES:
            wanted = min(wanted, max(MOST_SAMPLED_CELLS // raw.width, 16))
        first = self._first_rows(wanted)
        rows = raw.count_rows() if self.streamed else None
        search = "totals" not in options.as_written and not options.last_row
        self._totals = Totals(self._data, first, rows, search, saved.version)
        first = self._totals.removed(first)
        self.expected_rows = rows or len(first.lines)
        evidence = self._sample(first, wanted) if self.streamed else first
        cells = self._name_columns(evidence.cells)
        evidence = Chunk(cells, evidence.lines, self._header_log + first.log)
        self._whole = None if self.streamed else evidence
        hints = raw.mark_hints(options.decimal)
        if not raw.guessed_encoding or saved.version == 1:
            hints = replace(hints, names=self.names)
        super().__init__(evidence, options, saved, hints, [0] * raw.row_names)

    def _chunks(self, wanted: Sequence[int], types: Types) -> Iterator[Chunk]:
        if self._whole:
            yield self._whole
            return
        log = self._header_log
        for rows, last in self._data.blocks({self._columns[index]: dtype for index, dtype in types.items()}):
            rows = self._totals.removed(rows)
            log += rows.log
            if len(rows.lines) or last:
                yield Chunk(rows.cells[self._keys], rows.lines, log)
                log = EMPTY_LOG
        self._totals.end_pass()

    def _stored(self, rows: Chunk, positions: Sequence[int]) -> pl.Series | None:
        return self._raw.stored_numbers(rows, [self._columns[position] for position in positions])

    def _first_rows(self, wanted: int) -> Chunk:
        """Whole blocks. If the source goes on after them, it is streamed."""
        taken = []
        self.streamed = False
        for rows, last in self._data.blocks({}):
            taken.append(rows)
            if not last and sum(len(rows.lines) for rows in taken) >= wanted:
                self.streamed = True
                break
        cells = pl.concat(rows.cells for rows in taken)
        if cells.is_empty():
            raise DataError(f"{self.name} has no rows of data. Check the export.")
        log = sum((rows.log for rows in taken), EMPTY_LOG)
        return Chunk(cells, np.concatenate([rows.lines for rows in taken]), log)

    def _sample(self, first: Chunk, wanted: int) -> Chunk:
        """The first rows, and runs of later ones, whose lines are not known."""
        top = first.head(wanted // 4)
        later = pl.DataFrame() if self._options.last_row else self._raw.sample(wanted // 4, wanted * 2 // 3)
        if later.is_empty():
            return first.head(wanted)
        rest = Chunk(later, np.zeros(later.height, np.int64))
        rest = rest.where(~self._data.blank(rest) & later.to_series(-1).fill_null("").eq("").to_numpy())
        return Chunk(pl.concat([top.cells, rest.cells]), np.append(top.lines, rest.lines)).head(wanted)

    def _name_columns(self, cells: pl.DataFrame) -> pl.DataFrame:
        raw, lines = self._raw, self._raw.layout.header
        rows = [[""] * raw.row_names + [tidy(cell.strip(PADDING)) for cell in line.cells] for line in lines]
        rows = header.without_import_ids(rows) if self._version > 1 else rows
        names, annotations = header.merge([(row + [""] * raw.width)[: raw.width] for row in rows or [[]]])
        if self._version > 1 and lines:
            names = header.named_from_above(names, [line.cells for line in raw.layout.above])
        used = [index for index, name in enumerate(names) if name or as_text(cells.to_series(index)).count()]
        self._data.unnamed += [*range(used[0]), *range(used[-1] + 1, raw.width)]
        self._columns = [index for index in range(used[0], used[-1] + 1) if index not in annotations]
        self.names, self.unnamed, numbered = header.distinct(
            [names[index] for index in self._columns], self._options, self.name
        )
        captions = tuple(dict.fromkeys(annotations.values()))
        self._header_log = ReadLog(
            title=header.title([line.cells for line in raw.layout.above]),
            header=Header(lines[0].number if lines else 0, len(lines)),
            numbered_names=numbered,
            annotation_columns=AnnotationColumns(len(annotations), captions) if annotations else None,
        )
        return cells[:, self._columns]
