"""What every source of rows looks like to the rest of the package."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from pcareport.data.conventions import Conventions
from pcareport.data.read_log import EMPTY_LOG, ReadLog
from pcareport.data.to_numpy import matrix
from pcareport.data.values.type_inference import ColumnKind
from pcareport.stats.arrays import Matrix


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. Both frames hold their columns in the order asked for; ignore their names."""

    numbers: pl.DataFrame
    """Of integer and float types that numpy has. A missing cell is null, NaN or infinite."""
    texts: pl.DataFrame
    """Strings as typed (001 stays 001), without padding. A blank cell is null."""
    log: ReadLog = EMPTY_LOG
    """What was done to read these rows and columns."""

    @cached_property
    def values(self) -> Matrix:
        """The numbers, with NaN for null. Not to be written to."""
        return matrix(self.numbers)


class Table(ABC):
    """Named columns that can be read any number of times. Columns are asked for by position."""

    name: str
    """The file's name without its folder, or "" for a table that came from memory."""
    paths: tuple[Path, ...]
    names: tuple[str, ...]
    """Distinct. A column without a header is called "column 3", by its position from 1."""
    unnamed: frozenset[int]
    kinds: tuple[ColumnKind, ...]
    percent: frozenset[int] = frozenset()
    """Columns of percentage points: 14.8, to be shown as 14.8%."""
    categories: frozenset[int] = frozenset()
    """Columns that the source itself declares to be codes of categories. Their text is their labels."""
    streamed: bool
    """Whether each pass reads the source again."""
    expected_rows: int | None
    """Exact or estimated, for a progress bar."""

    @property
    def source(self) -> str:
        """As a message's first word."""
        return self.name or "The table"

    @abstractmethod
    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        """A sample that speaks for the whole source: runs of rows from all over it, in order.

        It is every row of a table that has at most HEAD_ROWS and is not streamed.
        """

    def head_text(self, position: int) -> pl.Series:
        return self.head(texts=[position]).texts.to_series()

    @abstractmethod
    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        """Every row in order. Any column can be read as text, or as numbers (null where it has none)."""

    @abstractmethod
    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        """A whole column as calendar dates; instants that carry a zone are first moved to `timezone`."""

    @abstractmethod
    def conventions(self, columns: Sequence[int]) -> Conventions:
        """How these columns have been read so far."""


class TableView(Table):
    """Another table, but for what a subclass overrides."""

    def __init__(self, inner: Table) -> None:
        self._inner = inner
        for name in Table.__annotations__:
            setattr(self, name, getattr(inner, name))

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        return self._inner.head(numbers, texts)

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        return self._inner.batches(numbers, texts)

    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        return self._inner.dates(column, timezone)

    def conventions(self, columns: Sequence[int]) -> Conventions:
        return self._inner.conventions(columns)
