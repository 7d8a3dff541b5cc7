"""Rows of cells as a source holds them, before they are read as numbers, text or dates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pcareport.data.read_log import EMPTY_LOG, ReadLog
from pcareport.data.values.numbers import PADDING

Types = Mapping[int, type[pl.DataType]]
MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"
HEAD_ROWS = 4096
# Of a long frame of 500 columns, the full sample would take a tenth of the time of its fit.
WIDE, WIDE_HEAD_ROWS = 128, 1024
# A sample is the first quarter of its rows, and then this many runs of rows at even distances.
SAMPLE_RUNS = 48


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows, and the line or row of the source that each came from."""

    cells: pl.DataFrame
    lines: NDArray[np.int64] | range
    log: ReadLog = EMPTY_LOG

    @cached_property
    def types(self) -> list[type]:
        return list(map(type, self.cells.dtypes))

    def head(self, count: int) -> "Chunk":
        return (
            Chunk(self.cells.head(count), self.lines[:count], self.log) if count < len(self.lines) else self
        )

    def sample(self) -> "Chunk":
        if len(self.lines) <= HEAD_ROWS:
            return self
        rows, lines = sample_rows(len(self.lines), self.cells.width), self.lines
        return Chunk(
            self.cells[rows], rows + lines.start if isinstance(lines, range) else lines[rows], self.log
        )

    def where(self, keep: NDArray[np.bool_]) -> "Chunk":
        if keep.all():
            return self
        return Chunk(self.cells.filter(pl.Series(keep)), np.asarray(self.lines)[keep], self.log)

    def logged(self, log: ReadLog) -> "Chunk":
        return Chunk(self.cells, self.lines, self.log + log)


def as_text(column: pl.Series) -> pl.Series:
    column = column.alias("cell")
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif isinstance(column.dtype, pl.Datetime):
        form = "%Y-%m-%d %H:%M:%S%.f" + ("%:z" if column.dtype.time_zone else "")
        column = column.dt.to_string(form).str.replace(MIDNIGHT, "$1")
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        column = pl.Series(
            "cell", [None if cell is None else str(cell) for cell in column.to_list()], pl.String
        )
    column = column.cast(pl.String).str.strip_chars(PADDING)
    return column.set(column.eq_missing(""), None)


def column_stack(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([column.alias(str(index)) for index, column in enumerate(columns)])


def sample_rows(height: int, width: int = 1) -> NDArray[np.int64]:
    """Which of more than HEAD_ROWS rows speak for them all."""
    count = HEAD_ROWS if width <= WIDE else WIDE_HEAD_ROWS
    first = count // 4
    run = (count - first) // SAMPLE_RUNS
    starts = first + np.arange(1, SAMPLE_RUNS + 1) * (height - first) // SAMPLE_RUNS - run
    return np.append(np.arange(first), starts[:, None] + np.arange(run))


def joined(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One under another, by position."""
    if len(frames) == 1 or not frames[0].width:
        return frames[0]
    return pl.concat([column_stack(frame.get_columns()) for frame in frames], how="vertical_relaxed")
