"""A text file or a worksheet as its format's reader hands it over: cells, and where the header is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.data.chunks import Chunk, Types
from pcareport.data.layout.bounds import Layout
from pcareport.data.read_log import ReadLog
from pcareport.data.values.decimal_mark import MarkHints
from pcareport.data.values.numbers import concatenate


@dataclass(frozen=True)
class RawTable:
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

    def stored_numbers(self, rows: Chunk, columns: Sequence[int]) -> pl.Series | None:
        if (stored := self.stored) is None:
            return None
        return concatenate([stored.to_series(index).gather(np.asarray(rows.lines) - 1) for index in columns])

    def mark_hints(self, given: str | None) -> MarkHints:
        fractions = self.stored is not None and any((column % 1 != 0).any() for column in self.stored)
        return MarkHints(given, self.separator, stored_fractions=fractions)
