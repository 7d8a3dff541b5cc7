"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from pcareport.data.chunks import SAMPLE_RUNS, Chunk, Types
from pcareport.data.files import File
from pcareport.data.formats.decoding import Text
from pcareport.data.layout.bounds import TOP_ROWS, Layout, Line, find_layout
from pcareport.data.layout.raw_table import RawTable
from pcareport.data.layout.separators import find_separator, split_lines
from pcareport.data.limits import (
    MOST_CELL_CHARACTERS,
    MOST_CELLS_AT_ONCE,
    MOST_COLUMNS,
    MOST_LINE_BYTES,
    check_limit,
)
from pcareport.data.prefetch import prefetch
from pcareport.data.read_log import ReadLog, TextFile
from pcareport.data.values.numbers import is_number
from pcareport.errors import DataError, OptionError
from pcareport.options import ReadOptions

_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
COUNTED_WIDTH = 10_000
_END = "\x03end"


def read_delimited(file: File, options: ReadOptions, version: int) -> RawTable:
    text = Text(file, options.encoding, version)
    top = _top(text, options)
    separator = _SPELLED.get(options.separator or "", options.separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise OptionError(f'--separator cannot be "{separator}". Give one character, "tab" or "space".')
    declared = re.match(r'(?i)"?sep=([^"\r\n])"?\W*$', top[0]) if top else None
    judged = top[max((options.header_row or 0) - 1, 0) : options.last_row]
    separator = separator or (declared[1] if declared else find_separator(judged))
    if separator != " ":
        check_limit(
            max((line.count(separator) + 1 for line in top), default=0), MOST_COLUMNS, "columns", file.name
        )
    lines = list(split_lines(top, separator, 1))
    if declared:
        lines[0] = Line(1, [top[0].strip()])
    layout = find_layout(lines, options, file.name)
    return _Delimited(text, separator, layout, top).table()


def _top(text: Text, options: ReadOptions) -> list[str]:
    """Enough lines to find the header in. Comment lines do not count, and wide files give fewer."""
    top: list[str] = []
    counted = size = 0
    for block, _ in text.blocks():
        for raw in io.BytesIO(block):
            check_limit(len(raw), MOST_LINE_BYTES, "bytes in a line", text.file.name)
            top.append(raw.decode())
            if len(top) >= (options.header_row or 0) and raw.strip(b" \t\r\n,;") and not raw.startswith(b"#"):
                counted, size = counted + 1, size + len(raw)
            if counted >= TOP_ROWS or (counted >= 20 and size > 1 << 18):
                return top
            check_limit(
                len(top) - counted - (options.header_row or 0),
                100_000,
                "lines before the data",
                text.file.name,
            )
    return top


def _count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) + (not block.endswith(b"\n"))


class _Delimited:
    def __init__(self, text: Text, separator: str, layout: Layout, top: Sequence[str]) -> None:
        self.text, self.separator, self.layout, self.name = text, separator, layout, text.file.name
        body = layout.body
        usual = Counter(len(line.cells) for line in body if len(line.cells) > 1).most_common(1) or [(1, 0)]
        named = max((len(line.cells) for line in layout.header), default=0)
        full = [line.cells for line in body if len(line.cells) == usual[0][0]]
        # R leaves out the header of its row names. An unquoted 1,234 in every row would look the same.
        self.row_names = (
            usual[0][0] == named + 1 > 1
            and all(cells[-1].strip() for cells in full)
            and len({cells[0] for cells in full}) == len(full)
            and (separator != "," or not is_number(full[0][0]) or '"' in top[body[0].number - 1][:1])
        )
        self.width = named + self.row_names or usual[0][0]
        check_limit(self.width, MOST_COLUMNS, "columns", self.name)
        self.ragged = any(1 < len(line.cells) < self.width for line in body[:-1])
        last = layout.header[-1] if layout.header else None
        self.skipped = (
            last.number + sum(cell.count("\n") for cell in last.cells) if last else body[0].number - 1
        )
        self.estimate = max(
            text.file.size * len(rows := top[self.skipped :] or top) // sum(map(len, rows)), 1
        )
        self.short: list[int] = []

    def table(self) -> RawTable:
        table = RawTable(self.layout, self.width, self.blocks, self.log, self.row_names, self.separator)
        return replace(
            table,
            guessed_encoding=self.text.guessed,
            count_rows=self.count_rows,
            sample=self.sample,
            check=self.refuse_short,
        )

    def count_rows(self) -> int:
        """An estimate, unless the file is so wide that its length decides whether it can be analysed."""
        if self.width <= COUNTED_WIDTH:
            return self.estimate
        return sum(_count_lines(block) for block, _ in self.text.blocks()) - self.skipped

    def sample(self, after: int, count: int) -> pl.DataFrame:
        """About `count` rows from all over the file, past its first `after`."""
        size = self.text.file.size / self.estimate
        runs = self.text.runs(
            int(size * (self.skipped + after)), SAMPLE_RUNS, int(size * (count / SAMPLE_RUNS + 1))
        )
        # A run may start inside a quoted cell, so only lines that are rows by themselves are taken.
        fewest = 1 if self.ragged or self.separator == " " else self.width - 1
        block = b"".join(
            line
            for run in runs
            for line in io.BytesIO(run)
            if line.count(b'"') % 2 == 0 and line.count(self.separator.encode()) >= fewest
        )
        with suppress(DataError, csv.Error):
            return (self._parse_with_polars(block, 1, {}) or self._parse_with_csv(block, 1))[0].cells
        return pl.DataFrame()

    def log(self) -> ReadLog:
        separator = {"\t": "tab", " ": "space"}.get(self.separator, self.separator)
        return ReadLog(text_file=TextFile(self.text.encoding or "utf-8", separator))

    def refuse_short(self, rows: Chunk) -> None:
        """A row of data may lack its last cells only where the file says which cells those are."""
        if self.short and len(lines := np.intersect1d(self.short, rows.lines)):
            raise DataError(
                f"{self.name}, line {lines[0]:,}: there are fewer cells than the header has names. "
                "The file may be cut short. Export it again, write NA for a missing cell, "
                "or end the data earlier with --last-row."
            )

    def blocks(self, types: Types) -> Iterator[tuple[Chunk, bool]]:
        line = 1
        # A pass that names types is over a streamed file; any other may stop at the first block.
        for block, last in prefetch(self.text.blocks()) if types else self.text.blocks():
            start = 0
            while line <= self.skipped and start < len(block):
                start, line = block.find(b"\n", start) + 1 or len(block), line + 1
            block = block[start:]
            if self.width > 50:
                check_limit(
                    self.width * _count_lines(block),
                    MOST_CELLS_AT_ONCE,
                    "cells in a block of lines",
                    self.name,
                )
            rows, count = self._parse_with_polars(block, line, {} if last else types) or self._parse_with_csv(
                block, line
            )
            self._check_lengths(rows, block)
            self.short = self._short_lines(rows, block)
            line += count
            yield rows, last

    def _check_lengths(self, rows: Chunk, block: bytes) -> None:
        # A cell past the limit lies in quotation marks, or else leaves a long gap between separators.
        step, mark = MOST_CELL_CHARACTERS // 2, self.separator.encode()
        if b'"' in block or any(
            block.find(mark, at, at + step) < 0 for at in range(0, len(block) - step, step)
        ):
            longest = rows.cells.select(pl.max_horizontal(pl.col(pl.String).str.len_chars().max())).item()
            check_limit(longest or 0, MOST_CELL_CHARACTERS, "characters in a cell", self.name)

    def _short_lines(self, rows: Chunk, block: bytes) -> list[int]:
        lines = rows.lines
        if self.separator == " ":
            return [lines[row] for row in rows.cells.to_series(self.width - 1).is_null().arg_true()]
        unended = block[block.rfind(b"\n") + 1 :].decode()
        short = unended.count(self.separator) + 1 < self.width and unended.count('"') % 2 == 0
        return [lines[-1]] if unended and short and not self.ragged else []

    def _parse_with_polars(self, block: bytes, line: int, types: Types) -> tuple[Chunk, int] | None:
        """With polars, typed if the block allows it. None where its quoting or padding needs more care."""
        quoted = b'"' in block
        if self.separator == " " and not quoted:
            block = block.replace(b"\t", b" ").replace(b"\r", b"")
            while b"  " in block:
                block = block.replace(b"  ", b" ")
            block = block.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
        # polars would take x^ for the start of compressed data.
        if not block or block.startswith(b"x^") or not self.separator.isascii():
            return None
        if quoted and not self._is_well_quoted(block):
            return None
        for attempt in (types, {}) if types else (types,):
            schema = {str(index): attempt.get(index, pl.String) for index in range(self.width + 1)}
            try:
                cells = pl.read_csv(
                    block, has_header=False, separator=self.separator, schema=schema, missing_columns="insert"
                )
            except pl.exceptions.PolarsError:
                continue
            # Line breaks inside cells would put the line numbers out.
            if quoted and cells.height != _count_lines(block):
                return None
            return Chunk(cells, range(line, line + cells.height)), cells.height
        return None

    def _is_well_quoted(self, block: bytes) -> bool:
        """Whether every opening quotation mark starts its cell, and single spaces are the only ones."""
        codes = np.frombuffer(block, np.uint8)
        opening = np.flatnonzero(codes == ord('"'))[::2]
        if not np.isin(codes[opening[opening > 0] - 1], list(f'{self.separator}\n"'.encode())).all():
            return False
        if (
            f'"{self.separator}"'.encode() in block
            and (codes[opening[opening < len(codes) - 2] + 1] == ord(self.separator)).any()
        ):
            return False  # perhaps two ditto marks
        return self.separator != " " or not any(gap in b"\n" + block for gap in (b"  ", b"\t", b"\n "))

    def _parse_with_csv(self, block: bytes, line: int) -> tuple[Chunk, int]:
        lines = [raw.decode() for raw in io.BytesIO(block)]
        *found, end = split_lines([*lines, _END], self.separator, line)
        if end.cells != [_END]:
            raise DataError(
                f"{self.name}, line {end.number:,}: a quotation mark is never closed. "
                "The file may be cut short; export it again."
            )
        width, blanks = self.width, [None] * self.width
        rows = [[*islice([*row.cells, *blanks], width), "".join(row.cells[width:])] for row in found]
        schema = {str(index): pl.String for index in range(width + 1)}
        cells = pl.DataFrame(rows, schema, orient="row")
        return Chunk(cells, np.array([row.number for row in found], np.int64)), len(lines)
