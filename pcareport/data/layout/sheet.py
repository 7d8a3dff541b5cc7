"""A table as people lay it out, in a text file or on a sheet."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from pcareport.data.cell_table import CellTable
from pcareport.data.chunks import HEAD_ROWS, Chunk, Types, as_text
from pcareport.data.conventions import Conventions
from pcareport.data.files import File
from pcareport.data.layout import footer, header, totals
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
from pcareport.data.values.decimal_mark import MarkHints, decimal_marks
from pcareport.data.values.numbers import PADDING, end_to_end, is_number
from pcareport.data.values.type_inference import TypeCounts
from pcareport.errors import DataError
from pcareport.options import ReadOptions

# Of a file past this size, no more cells than these are sampled, however few rows that is.
LARGE_FILE_BYTES, MOST_SAMPLED_CELLS = 64 << 20, 1_000_000
MOST_SUMMED_COLUMNS, MOST_SUMMED_CELLS, WATCHED_COLUMNS = 30, 20_000_000, 4
_MAY_BE_TOTAL = footer.TOTAL_LABEL + r"|^(?:all|overall|全[国店社体])\b"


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
    """As in MarkHints."""
    guessed_encoding: bool = False
    stored: pl.DataFrame | None = None
    """For each line from the first, the numbers that a workbook holds as such."""
    count_rows: Callable[[], int | None] = lambda: None
    sample: Callable[[int, int], pl.DataFrame] = lambda after, count: pl.DataFrame()
    check: Callable[[Chunk], None] = lambda rows: None


class SheetTable(CellTable):
    def __init__(self, sheet: Sheet, file: File, options: ReadOptions, saved: Conventions) -> None:
        self._sheet, self._options, self._version = sheet, options, saved.version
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
        self._words = [index for index, letter in enumerate(self._letters) if letter == WORD][:3]
        stored = sheet.stored
        hints = MarkHints(
            options.decimal,
            sheet.separator,
            stored_fractions=stored is not None and any((column % 1 != 0).any() for column in stored),
        )
        self._sum_mark = self._summed_mark(hints)
        self._spare = [width]
        self._sums: dict[int, str] | None = (
            None if "totals" not in options.as_written and not options.last_row and self._numeric else {}
        )
        """The lines that total others, with their labels, once they are known."""

        wanted = HEAD_ROWS
        if file.size > LARGE_FILE_BYTES:
            wanted = min(wanted, max(MOST_SAMPLED_CELLS // width, 16))
        first = self._first_rows(wanted)
        self.expected_rows = sheet.count_rows() if self.streamed else None
        if not self.streamed:
            if self._sums is None:
                self._sums = self._find_sums([first])
            first = self._without_sums(first)
            self.expected_rows = len(first.lines)
        elif self._sums is None:
            values = self._measure(first, self._numeric[:MOST_SUMMED_COLUMNS])
            # A total that this block does not show has at least half as many parts as the block has rows.
            self._giant = np.nan_to_num(np.abs(values[:, :WATCHED_COLUMNS])).mean(axis=0) * len(values) / 4
            if totals.has_subtotals(values, first.cells[:, self._words].get_columns()) or self._shows_sum(
                first
            ):
                self._sums = self._find_sums(rows for rows, _ in self._data({}))
            first = self._without_sums(first)
        evidence = self._spread(first, wanted) if self.streamed else first
        cells = self._name_columns(evidence.cells)
        evidence = Chunk(cells, evidence.lines, self._header_log + first.log)
        self._whole = None if self.streamed else evidence
        trusted = not sheet.guessed_encoding or saved.version == 1
        hints = replace(hints, names=self.names if trusted else ())
        super().__init__(evidence, options, saved, hints, [0] * sheet.row_names)

    def _summed_mark(self, hints: MarkHints) -> str:
        """The decimal mark with which to check sums, before it is known which rows are data."""
        lines = self._sheet.layout.body[:50]
        cells = [cell for line in lines for cell in line.cells[:50] if "," in cell and is_number(cell)]
        types = TypeCounts(1, ())
        types.add([0], [pl.Series(cells, dtype=pl.String)])
        return (decimal_marks(types, hints)[0] or "," if cells else hints.given) or "."

    def _first_rows(self, wanted: int) -> Chunk:
        """Whole blocks. If the source goes on after them, it is streamed."""
        taken = []
        self.streamed = False
        for rows, last in self._data({}):
            taken.append(rows)
            if not last and sum(len(rows.lines) for rows in taken) >= wanted:
                self.streamed = True
                break
        cells = pl.concat(rows.cells for rows in taken)
        if cells.is_empty():
            raise DataError(f"{self.name} has no rows of data. Check the export.")
        log = sum((rows.log for rows in taken), EMPTY_LOG)
        return Chunk(cells, np.concatenate([rows.lines for rows in taken]), log)

    def _spread(self, first: Chunk, wanted: int) -> Chunk:
        """The first rows, and runs of later ones, whose lines are not known."""
        top = first.head(wanted // 4)
        later = pl.DataFrame() if self._options.last_row else self._sheet.sample(wanted // 4, wanted * 2 // 3)
        if later.is_empty():
            return first.head(wanted)
        rest = Chunk(later, np.zeros(later.height, np.int64))
        rest = rest.where(~self._blank(rest) & later.to_series(-1).fill_null("").eq("").to_numpy())
        return Chunk(pl.concat([top.cells, rest.cells]), np.append(top.lines, rest.lines)).head(wanted)

    def _stored(self, rows: Chunk, positions: Sequence[int]) -> pl.Series | None:
        return self._stored_at(rows, [self._columns[position] for position in positions])

    def _stored_at(self, rows: Chunk, columns: Sequence[int]) -> pl.Series | None:
        if (stored := self._sheet.stored) is None:
            return None
        return end_to_end([stored.to_series(index).gather(np.asarray(rows.lines) - 1) for index in columns])

    def _measure(self, rows: Chunk, columns: Sequence[int]) -> footer.Floats:
        return footer.measure(rows.cells, columns, self._sum_mark, self._stored_at(rows, columns))

    def _name_columns(self, cells: pl.DataFrame) -> pl.DataFrame:
        sheet, lines = self._sheet, self._sheet.layout.header
        rows = [[""] * sheet.row_names + [tidy(cell.strip(PADDING)) for cell in line.cells] for line in lines]
        # Qualtrics writes a third header row for its own use, and repeats its own names in the second.
        if self._version > 1 and len(rows) == 3 and rows[2][0].startswith('{"ImportId"'):
            rows = [
                rows[0],
                [
                    text * (text.replace(" ", "") != name.replace(" ", ""))
                    for name, text in zip(*rows[:2], strict=False)
                ],
            ]
        names, annotations = header.merge([(row + [""] * sheet.width)[: sheet.width] for row in rows or [[]]])
        used = [index for index, name in enumerate(names) if name or as_text(cells.to_series(index)).count()]
        self._spare += [*range(used[0]), *range(used[-1] + 1, sheet.width)]
        self._columns = [index for index in range(used[0], used[-1] + 1) if index not in annotations]
        self.names, self.unnamed, numbered = header.distinct(
            [names[index] for index in self._columns], self._options, self.name
        )
        captions = tuple(dict.fromkeys(annotations.values()))
        self._header_log = ReadLog(
            title=header.title([line.cells for line in sheet.layout.above]),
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
            if self._sums is None and self._shows_sum(rows):
                # Earlier blocks have been handed over, and every pass must give the same rows.
                found = self._find_sums(more for more, _ in self._data({}))
                self._sums = {line: label for line, label in found.items() if line >= rows.lines[0]}
            rows = self._without_sums(rows)
            log += rows.log
            if len(rows.lines) or last:
                yield Chunk(rows.cells[self._keys], rows.lines, log)
                log = EMPTY_LOG
        self._sums = self._sums or {}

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
            rows = self._without(rows, self._repeated_headers(rows), "repeated_header")
            if not end and len(rows.lines) and self._numeric:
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
        numbers = cache(partial(self._measure, rows, self._numeric[:200]))
        wanted = "totals" not in self._options.as_written
        named = footer.named_totals(rows, self._labels, numbers) if wanted else {}
        keep = np.ones(len(rows.lines), bool)
        if last:
            summaries, footnotes = footer.footer(rows, self._letters, named)
            named |= summaries if wanted else {}
            keep[list(footnotes)] = False
            rows = Chunk(rows.cells, rows.lines, self._without(rows, ~keep, "footnote").log)
            keep[list(named)] = False
            if keep.any() and wanted and not before:
                row = int(np.flatnonzero(keep)[-1])
                label = self._label(rows, row)
                first = rows.cells[row, self._labels[0] if self._labels else 0]
                if footer.is_bare_total(numbers()[keep], not (first or "").strip() and not label):
                    named[row] = label
        keep[list(named)] = False
        return self._without_totals(rows, keep, {int(rows.lines[row]): named[row] for row in named})

    def _label(self, rows: Chunk, row: int) -> str:
        cells = (rows.cells[row, index] for index in self._labels if index not in self._numeric)
        return str(next(filter(None, cells), "")).strip(PADDING)

    def _without_totals(self, rows: Chunk, keep: np.ndarray, labels: dict[int, str]) -> Chunk:
        found = (TotalRow(line, labels[line][:LONGEST_EXAMPLE], self.name) for line in sorted(labels))
        return rows.where(keep).logged(ReadLog(total_rows=tuple(found)))

    def _without_sums(self, rows: Chunk) -> Chunk:
        if not self._sums:
            return rows
        drop = np.isin(rows.lines, list(self._sums))
        lines = np.asarray(rows.lines)[drop].tolist()
        return self._without_totals(rows, ~drop, {line: self._sums[line] for line in lines})

    def _shows_sum(self, rows: Chunk) -> bool:
        """Whether a block gives cause for a pass in search of totals."""
        if not len(rows.lines):
            return False
        labels = (rows.cells.to_series(index) for index in self._labels if index not in self._numeric)
        if any(label.dtype == pl.String and label.str.contains(_MAY_BE_TOTAL).any() for label in labels):
            return True
        giants = np.abs(self._measure(rows, self._numeric[:WATCHED_COLUMNS])) > self._giant
        return bool((giants[giants.any(axis=1)].sum(axis=1) >= min(2, giants.shape[1])).any())

    def _find_sums(self, blocks: Iterable[Chunk]) -> dict[int, str]:
        count = min(max(MOST_SUMMED_CELLS // (self.expected_rows or 1), WATCHED_COLUMNS), MOST_SUMMED_COLUMNS)
        parts = [
            (self._measure(rows, self._numeric[:count]), rows.lines, rows.cells[:, self._words])
            for rows in blocks
            if len(rows.lines)
        ]
        values, lines = (np.concatenate([part[index] for part in parts]) for index in (0, 1))
        labels = pl.concat(part[2] for part in parts).get_columns()
        found = totals.sum_rows(values, labels)
        if self._version == 1:
            found = found[(found == len(lines) - 1) & (len(parts) > 1)]
        return {
            int(lines[row]): next(filter(None, (label[row] for label in labels)), "").strip(PADDING)
            for row in found.tolist()
        }

    @cached_property
    def _header_words(self) -> list[tuple[list[str], list[str]]]:
        """Each header line's cells, and those of its first that are no numbers."""
        lines = [[cell.strip() for cell in line.cells] for line in self._sheet.layout.header]
        return [(names, [name for name in names[:200] if name and not is_number(name)]) for names in lines]

    def _repeated_headers(self, rows: Chunk) -> np.ndarray:
        """As where exports were joined. Under other names or in another order, the rows would be mixed up."""
        repeated = np.zeros(len(rows.lines), bool)
        for names, words in self._header_words if self._numeric else ():
            columns = [rows.cells.to_series(index) for index in {*self._numeric[:2], *self._labels}]
            hits = [column.is_in(words).arg_true() for column in columns if column.dtype == pl.String]
            for row in pl.concat(hits).unique().sort().head(100_000) if words and hits else ():
                cells = [str(cell or "").strip() for cell in rows.cells.row(row)]
                if [*filter(None, cells)] == [*filter(None, names)]:
                    repeated[row] = True
                elif len(set(cells).intersection(words)) > max(len(words) / 2, 1):
                    raise DataError(
                        f"{self.name}, line {rows.lines[row]:,}: a second header has other columns, or has "
                        "them in another order. Save its rows as another file and give both, which are then "
                        "matched by name; or end the data with --last-row."
                    )
        return repeated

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
