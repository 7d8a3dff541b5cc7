"""A table as people lay it out, in a text file or on a sheet."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl

from pcareport.data.cell_table import CellTable, Chunk, Types, as_text
from pcareport.data.files import File
from pcareport.data.layout import footer, header
from pcareport.data.layout.bounds import ABSENT, BLANK, NUMBER, WORD, Layout, shape
from pcareport.data.names import tidy
from pcareport.data.read_log import (
    EMPTY_LOG,
    LONGEST_EXAMPLE,
    AnnotationColumns,
    Header,
    ReadLog,
    SkippedLines,
    SkipReason,
    TotalRow,
)
from pcareport.data.table import HEAD_ROWS
from pcareport.data.values.numbers import PADDING, end_to_end, is_number
from pcareport.errors import DataError
from pcareport.options import ReadOptions


@dataclass(frozen=True)
class Sheet:
    layout: Layout
    width: int
    blocks: Callable[[Types], Iterator[tuple[Chunk, bool]]]
    """The rows under the header, and whether a block is the last. One more column takes any surplus cells."""
    log: Callable[[], ReadLog]
    """Asked for with the last block, as a late line may be the first to show the encoding."""
    row_names: bool = False
    separator: str | None = None
    """A semicolon also stands for a workbook that has decimal commas."""
    estimated_rows: int | None = None
    check: Callable[[Chunk], None] = lambda rows: None


class SheetTable(CellTable):
    def __init__(self, sheet: Sheet, file: File, options: ReadOptions) -> None:
        self._sheet, self._options = sheet, options
        self.name, self.paths = file.name, file.paths
        layout, width = sheet.layout, sheet.width
        body = [shape(line.cells, options.missing_values) for line in layout.body]
        columns = [Counter(column) for column in zip(*body, strict=True)][:width]
        self._letters = "".join(
            max(NUMBER, "d", WORD, key=seen.__getitem__) if seen.keys() - {BLANK, ABSENT} else BLANK
            for seen in columns
        ).ljust(len(body[0]))
        self._numeric = [index for index in range(width) if self._letters[index : index + 1] in (NUMBER, "")]
        self._labels = sorted(
            {len(self._letters) - len(self._letters.lstrip()), self._letters.find(WORD)} & {*range(width)}
        )
        commas = [
            cell for line in layout.body[:50] for cell in line.cells[:50] if "," in cell and is_number(cell)
        ]
        decimal = any(len(cell.rpartition(",")[2]) < 3 for cell in commas) or (
            commas and sheet.separator == ";"
        )
        self._mark = options.decimal or ("," if decimal else ".")

        self._spare = [width]
        chunks, taken = self._data({}), []
        self.streamed = False
        for rows, last in chunks:
            taken.append(rows)
            if not last and sum(len(rows.lines) for rows in taken) >= HEAD_ROWS:
                self.streamed = True
                break
        cells = pl.concat(rows.cells for rows in taken)
        if cells.is_empty():
            raise DataError(f"{self.name} has no rows of data. Check the export.")
        cells = self._name_columns(cells)
        log = sum((rows.log for rows in taken), self._header_log)
        first = Chunk(cells, np.concatenate([rows.lines for rows in taken]), log)
        self._whole = None if self.streamed else first
        self.expected_rows = sheet.estimated_rows if self.streamed else cells.height
        super().__init__(
            first.head(HEAD_ROWS) if self.streamed else first, options, sheet.row_names, sheet.separator
        )

    def _name_columns(self, cells: pl.DataFrame) -> pl.DataFrame:
        sheet, lines = self._sheet, self._sheet.layout.header
        rows = [[""] * sheet.row_names + [tidy(cell.strip(PADDING)) for cell in line.cells] for line in lines]
        names, annotations = header.merge([(row + [""] * sheet.width)[: sheet.width] for row in rows or [[]]])
        used = [index for index, name in enumerate(names) if name or as_text(cells.to_series(index)).count()]
        self._spare += [*range(used[0]), *range(used[-1] + 1, sheet.width)]
        self._columns = [index for index in range(used[0], used[-1] + 1) if index not in annotations]
        self.names, self.unnamed, numbered = header.distinct(
            [names[index] for index in self._columns], self._options, self.name
        )
        captions = tuple(dict.fromkeys(annotations.values()))
        self._header_log = ReadLog(
            header=Header(lines[0].number if lines else 0, len(lines)),
            numbered_names=numbered,
            annotation_columns=AnnotationColumns(len(annotations), captions) if annotations else None,
        )
        return cells[:, self._columns]

    def _chunks(self, wanted: Sequence[int], types: Types) -> Iterator[Chunk]:
        if self._whole:
            yield self._whole
            return
        log = self._header_log
        for rows, last in self._data({self._columns[index]: dtype for index, dtype in types.items()}):
            log += rows.log
            if len(rows.lines) or last:
                yield Chunk(rows.cells[self._keys], rows.lines, log)
                log = EMPTY_LOG

    def _data(self, types: Types) -> Iterator[tuple[Chunk, bool]]:
        """The blocks without the rows that are no data, each of which is logged."""
        above, end = self._sheet.layout.above, self._options.last_row
        for count, (rows, last) in enumerate(self._sheet.blocks(types)):
            if above and not count:
                example = " ".join(" ".join(above[0].cells).split())
                rows = rows.logged(self._skipped("above", len(above), above[0].number, example))
            rows = self._without(rows, self._blank(rows), "blank")
            if end:
                rows = self._without(rows, np.asarray(rows.lines) > end, "after_last_row")
            elif len(rows.lines) and self._numeric:
                rows = self._without_summaries(rows, last, count)
                self._check_single(rows)
            self._check_width(rows)
            self._sheet.check(rows)
            yield rows.logged(self._sheet.log()) if last else rows, last

    def _skipped(self, reason: SkipReason, count: int, line: int, example: str) -> ReadLog:
        return ReadLog(
            skipped_lines=(SkippedLines(reason, count, line, example[:LONGEST_EXAMPLE], self.name),)
        )

    def _without(self, rows: Chunk, drop: np.ndarray, reason: SkipReason) -> Chunk:
        if not drop.any():
            return rows
        first = int(drop.argmax())
        example = " ".join(str(cell) for cell in rows.cells.row(first) if cell).strip(PADDING)
        return rows.where(~drop).logged(
            self._skipped(reason, int(drop.sum()), int(rows.lines[first]), example)
        )

    def _blank(self, rows: Chunk) -> np.ndarray:
        blank = np.ones(len(rows.lines), bool)
        for index in self._numeric[:1] + self._labels[:1]:
            column = rows.cells.to_series(index)
            if column.dtype != pl.String and not column.null_count():
                return ~blank
            blank &= (as_text(column) if column.dtype == pl.String else column).is_null().to_numpy()
        if blank.any():
            cells = as_text(end_to_end(rows.where(blank).cells.cast(pl.String).get_columns()))
            blank[blank.copy()] = cells.is_null().to_numpy().reshape(rows.cells.width, -1).all(axis=0)
        return blank

    def _without_summaries(self, rows: Chunk, last: bool, before: int) -> Chunk:
        numbers = cache(partial(footer.measure, rows.cells, self._numeric[:200], self._mark))
        totals = footer.named_totals(rows, self._labels, numbers)
        keep = np.ones(len(rows.lines), bool)
        if last:
            summaries, footnotes = footer.footer(rows, self._letters, totals)
            totals |= summaries
            keep[list(footnotes)] = False
            rows = Chunk(rows.cells, rows.lines, self._without(rows, ~keep, "footnote").log)
            keep[list(totals)] = False
            if keep.any():
                row = int(np.flatnonzero(keep)[-1])
                cells = rows.cells.row(row)
                label = next(
                    (cells[index] for index in self._labels if index not in self._numeric and cells[index]),
                    "",
                )
                unlabelled = (
                    not (cells[self._labels[0] if self._labels else 0] or "").strip() and not label.strip()
                )
                if footer.is_bare_total(
                    numbers()[keep], unlabelled, partial(self._sums, before) if before else None
                ):
                    totals[row] = label.strip(PADDING)
        keep[list(totals)] = False
        found = (
            TotalRow(int(rows.lines[row]), totals[row][:LONGEST_EXAMPLE], self.name) for row in sorted(totals)
        )
        return rows.where(keep).logged(ReadLog(total_rows=tuple(found)))

    def _sums(self, blocks: int) -> footer.Floats:
        earlier = zip(range(blocks), self._data({}), strict=False)
        sums = [
            np.nansum(footer.measure(rows.cells, self._numeric[:200], self._mark), 0)
            for _, (rows, _) in earlier
        ]
        return np.asarray(np.sum(sums, axis=0))

    def _check_single(self, rows: Chunk) -> None:
        """Other names after a blank line start another table, whose numbers must not join these."""
        if isinstance(rows.lines, range) or len(self._numeric) < 2:
            return
        known = [[cell.strip() for cell in line.cells] for line in self._sheet.layout.header]
        gaps = np.flatnonzero(np.diff(rows.lines) > 1)[:50]
        for row in np.intersect1d(gaps[:, None] + (1, 2, 3), range(len(rows.lines) - 1)).tolist():
            cells = [str(cell or "").strip() for cell in rows.cells.row(row)]
            letters = shape(cells)
            words = {cells[index] for index in self._numeric if letters[index : index + 1] == WORD}
            if len(words) > 1 and NUMBER not in letters and not any(words.issubset(names) for names in known):
                raise DataError(
                    f"{self.name}, line {rows.lines[row]:,}: a second table seems to start here. "
                    "Choose one with --header-row and --last-row."
                )

    def _check_width(self, rows: Chunk) -> None:
        for index in self._spare:
            column = rows.cells.to_series(index)
            if column.count() and len(filled := as_text(column).is_not_null().arg_true()):
                raise DataError(
                    f"{self.name}, line {rows.lines[filled[0]]:,}: there are more cells than names. "
                    "Put quotation marks around a cell that holds the separator, "
                    "or check --separator and --header-row."
                )
