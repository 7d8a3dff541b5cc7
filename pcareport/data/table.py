"""What every source of rows looks like to the rest of the package."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from pcareport.data.read_log import EMPTY_LOG, ReadLog

# A code is digits that were typed as text, such as 001. An empty column has no value in the head.
ColumnKind = Literal["number", "code", "date", "text", "empty"]
HEAD_ROWS = 4096


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. Both frames hold their columns in the order asked for; ignore their names."""

    numbers: pl.DataFrame
    """Of integer and float types that numpy has. A missing cell is null, NaN or infinite."""
    texts: pl.DataFrame
    """Strings as typed (001 stays 001), without padding. A blank cell is null."""
    log: ReadLog = EMPTY_LOG
    """What was done to read these rows and columns."""


class Table(ABC):
    """Named columns that can be read any number of times. Columns are asked for by position."""

    name: str
    """The file's name without its folder, or "" for a table that came from memory."""
    paths: tuple[Path, ...]
    names: tuple[str, ...]
    """Distinct. A column without a header is called "column 3", by its position from 1."""
    unnamed: frozenset[int]
    kinds: tuple[ColumnKind, ...]
    streamed: bool
    """Whether each pass reads the source again."""
    expected_rows: int | None
    """Exact or estimated, for a progress bar."""

    @abstractmethod
    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        """The first HEAD_ROWS rows, without another pass."""

    @abstractmethod
    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        """Every row in order. Any column can be read as text, or as numbers (null where it has none)."""

    @abstractmethod
    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        """A whole column as calendar dates; instants that carry a zone are first moved to `timezone`."""
