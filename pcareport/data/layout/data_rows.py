"""Which rows under the header are data, block by block."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from pcareport.data.chunks import Chunk, Types, as_text
from pcareport.data.layout import footer
from pcareport.data.layout.bounds import ABSENT, BLANK, DATE, NUMBER, WORD, type_pattern
from pcareport.data.layout.named_totals import TOTAL, is_bare_total, named_totals
from pcareport.data.layout.raw_table import RawTable
from pcareport.data.read_log import LONGEST_EXAMPLE, ReadLog, SkippedLines, SkipReason, TotalRow
from pcareport.data.values.decimal_mark import decimal_marks
from pcareport.data.values.numbers import PADDING, concatenate, is_number, to_numbers
from pcareport.data.values.type_inference import TypeCounts
from pcareport.errors import DataError
from pcareport.options import ReadOptions
from pcareport.stats.arrays import Matrix

MOST_LABELS = 4


class DataRows:
    """The first rows show which columns hold numbers and which hold labels."""

    def __init__(self, raw: RawTable, name: str, options: ReadOptions) -> None:
        self._raw, self.name, self._options = raw, name, options
        body = [type_pattern(line.cells, options.missing_values) for line in raw.layout.body]
        columns = [Counter(column) for column in zip(*body, strict=True)][: raw.width]
        self._pattern = letters = "".join(
            max(NUMBER, DATE, WORD, key=seen.__getitem__) if seen.keys() - {BLANK, ABSENT} else BLANK
            for seen in columns
        ).ljust(len(body[0]))
        self.numeric = [index for index in range(raw.width) if letters[index : index + 1] in (NUMBER, "")]
        self._labels = sorted(
            {len(letters) - len(letters.lstrip()), letters.find(WORD)} & {*range(raw.width)}
        )
        self.worded = [index for index, letter in enumerate(letters) if letter == WORD][:MOST_LABELS]
        # Such as the number of a set, where a match's row says Total.
        self._totalled = {
            index
            for line, types in zip(raw.layout.body, body, strict=True)
            for index in self.numeric[:MOST_LABELS]
            if types[index : index + 1] == WORD and re.fullmatch(TOTAL, line.cells[index].strip(), re.I)
        }
        self.unnamed = [raw.width]
        """The columns that must stay blank."""
        # Sums are checked before it is known which rows are data, so the first rows alone give the mark.
        lines = raw.layout.body[:50]
        commas = [cell for line in lines for cell in line.cells[:50] if "," in cell and is_number(cell)]
        self._mark: str = options.decimal or "."
        if commas:
            types = TypeCounts(1, ())
            types.add([0], [pl.Series(commas)])
            self._mark = decimal_marks(types, raw.mark_hints(options.decimal))[0] or ","

    def numbers(self, rows: Chunk, columns: Sequence[int]) -> Matrix:
        cells = [rows.cells.to_series(index) for index in columns]
        if all(column.dtype == pl.String for column in cells):
            values = to_numbers(concatenate(cells), self._mark)
        else:
            values = concatenate(
                [to_numbers(c, self._mark) if c.dtype == pl.String else c.cast(pl.Float64) for c in cells]
            )
        if (stored := self._raw.stored_numbers(rows, columns)) is not None:
            values = stored.fill_null(values)
        found = values.to_numpy().reshape(len(columns), -1).T
        return np.where(np.abs(found) < 1e300, found, np.nan)

    def blocks(self, types: Types) -> Iterator[tuple[Chunk, bool]]:
        """The blocks without the rows that are no data, each of which is logged."""
        above, end = self._raw.layout.above, self._options.last_row
        for count, (rows, last) in enumerate(self._raw.blocks(types)):
            if above and not count:
                example = " ".join(" ".join(above[0].cells).split())
                rows = rows.logged(self._skipped("above", len(above), above[0].number, example))
            rows = self._without(rows, self.blank(rows), "blank")
            if end:
                rows = self._without(rows, np.asarray(rows.lines) > end, "after_last_row")
            rows = self._without(rows, self._repeated_headers(rows), "repeated_header")
            if not end and len(rows.lines) and self.numeric:
                rows = self._without_summaries(rows, last, count)
                self._check_one_table(rows)
            self._check_width(rows)
            self._raw.check(rows)
            yield rows.logged(self._raw.log()) if last else rows, last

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

    def blank(self, rows: Chunk) -> np.ndarray:
        blank = np.ones(len(rows.lines), bool)
        for index in self.numeric[:1] + self._labels[:1]:
            column = rows.cells.to_series(index)
            if column.dtype != pl.String and not column.null_count():
                return ~blank
            blank &= (as_text(column) if column.dtype == pl.String else column).is_null().to_numpy()
        if blank.any():
            cells = as_text(concatenate(rows.where(blank).cells.cast(pl.String).get_columns()))
            blank[blank.copy()] = cells.is_null().to_numpy().reshape(rows.cells.width, -1).all(axis=0)
        return blank

    def _without_summaries(self, rows: Chunk, last: bool, before: int) -> Chunk:
        numbers = cache(partial(self.numbers, rows, self.numeric[:200]))
        wanted = "totals" not in self._options.as_written
        named = named_totals(rows, sorted({*self._labels, *self.worded}), numbers) if wanted else {}
        for column in (rows.cells.to_series(index).cast(pl.String) for index in self._totalled if wanted):
            named |= {
                row: column[row] for row in column.str.contains(f"(?i)^\\s*(?:{TOTAL})\\s*$").arg_true()
            }
        keep = np.ones(len(rows.lines), bool)
        if last:
            summaries, footnotes = footer.footer(rows, self._pattern, named)
            named |= summaries if wanted else {}
            keep[list(footnotes)] = False
            rows = Chunk(rows.cells, rows.lines, self._without(rows, ~keep, "footnote").log)
            keep[list(named)] = False
            if keep.any() and wanted and not before:
                row = int(np.flatnonzero(keep)[-1])
                label = self._label(rows, row)
                first = rows.cells[row, self._labels[0] if self._labels else 0]
                if is_bare_total(numbers()[keep], not (first or "").strip() and not label):
                    named[row] = label
        keep[list(named)] = False
        return self.without_totals(rows, keep, {int(rows.lines[row]): named[row] for row in named})

    def _label(self, rows: Chunk, row: int) -> str:
        cells = (rows.cells[row, index] for index in self._labels if index not in self.numeric)
        return str(next(filter(None, cells), "")).strip(PADDING)

    def without_totals(self, rows: Chunk, keep: np.ndarray, labels: dict[int, str]) -> Chunk:
        found = (TotalRow(line, labels[line][:LONGEST_EXAMPLE], self.name) for line in sorted(labels))
        return rows.where(keep).logged(ReadLog(total_rows=tuple(found)))

    @cached_property
    def _header_words(self) -> list[tuple[list[str], list[str]]]:
        """Each header line's cells, and those of its first that are no numbers."""
        lines = [[cell.strip() for cell in line.cells] for line in self._raw.layout.header]
        return [(names, [name for name in names[:200] if name and not is_number(name)]) for names in lines]

    def _repeated_headers(self, rows: Chunk) -> np.ndarray:
        """As where exports were joined. Under other names or in another order, the rows would be mixed up."""
        repeated = np.zeros(len(rows.lines), bool)
        for names, words in self._header_words if self.numeric else ():
            columns = [rows.cells.to_series(index) for index in {*self.numeric[:2], *self._labels}]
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

    def _check_one_table(self, rows: Chunk) -> None:
        """Other names after a blank line start another table, whose numbers must not join these."""
        if isinstance(rows.lines, range) or len(self.numeric) < 2:
            return
        known = [[cell.strip() for cell in line.cells] for line in self._raw.layout.header]
        gaps = np.flatnonzero(np.diff(rows.lines) > 1)[:50]
        for row in np.intersect1d(gaps[:, None] + (1, 2, 3), range(len(rows.lines) - 1)).tolist():
            cells = [str(cell or "").strip() for cell in rows.cells.row(row)]
            letters = type_pattern(cells)
            words = {cells[index] for index in self.numeric if letters[index : index + 1] == WORD}
            if len(words) > 1 and NUMBER not in letters and not any(words.issubset(names) for names in known):
                end = rows.lines[gaps[(gaps < row) & (gaps >= row - 5)][0]]
                raise DataError(
                    f"{self.name}, line {rows.lines[row]:,}: a second table seems to start here. "
                    f"Choose one with --header-row and --last-row; for the first, try --last-row {end}."
                )

    def _check_width(self, rows: Chunk) -> None:
        for index in self.unnamed:
            column = rows.cells.to_series(index)
            if column.count() and len(filled := as_text(column).is_not_null().arg_true()):
                raise DataError(
                    f"{self.name}, line {rows.lines[filled[0]]:,}: there are more cells than names. "
                    "Put quotation marks around a cell that holds the separator, "
                    "or check --separator and --header-row."
                )
