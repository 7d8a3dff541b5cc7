"""Tables whose columns are named and typed already: frames, arrays, Parquet, Arrow and JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import TypeVar

import numpy as np
import polars as pl

from pcareport.data.cell_table import CellTable
from pcareport.data.chunks import HEAD_ROWS, Chunk, Types, sample_rows
from pcareport.data.conventions import Conventions
from pcareport.data.files import File
from pcareport.data.layout.header import distinct
from pcareport.data.limits import MOST_COLUMNS, changed, check_limit
from pcareport.data.read_log import EMPTY_LOG, ReadLog
from pcareport.errors import DataError
from pcareport.options import ReadOptions

BATCH_CELLS = 2_000_000
SHORTEST_PART = 8192
SLICE_CELLS = 12_000_000
AnyFrame = TypeVar("AnyFrame", pl.DataFrame, pl.LazyFrame)


@dataclass(frozen=True)
class Frame:
    """Typed columns, and what their source says about them, by position."""

    cells: pl.DataFrame | pl.LazyFrame
    names: Sequence[str] | None = None
    row_names: Sequence[int] = ()
    ordered: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """The levels of ordered categoricals, lowest first."""
    categories: frozenset[int] = frozenset()
    seekable: bool = False
    """Whether its length and any slice of it can be had without reading the rest."""
    shared: bool = False
    """Whether its memory is an array's that the caller may write to."""
    log: ReadLog = EMPTY_LOG


class FrameTable(CellTable):
    """Every row is data: nothing here is taken for a title, a total or a footnote."""

    def __init__(
        self, frame: Frame, options: ReadOptions, saved: Conventions, file: File | None = None
    ) -> None:
        self.name, self.paths = (file.name, file.paths) if file else ("", ())
        self._file = file  # a copy of standard input lasts only as long as its File
        self._seekable, self._shared, self.categories = frame.seekable, frame.shared, frame.categories
        self._passes, self._sums = 0, dict[str, float]()
        cells = frame.cells.head(options.last_row) if options.last_row else frame.cells
        if isinstance(cells, pl.LazyFrame):
            if file:
                check_limit(len(cells.collect_schema()), MOST_COLUMNS, "columns", self.name)
            cells = _readable(cells)
            first = cells.head(HEAD_ROWS + 1).collect()
            cells = first if first.height <= HEAD_ROWS else cells
        else:
            first = cells = cells.clone()
        self._cells, self.streamed = cells, isinstance(cells, pl.LazyFrame)
        if first.is_empty() or not first.width:
            raise DataError(f"{self.source} has no rows of data. Check where it came from.")
        self.names, self.unnamed, numbered = distinct(frame.names or first.columns, options, self.source)
        self._log = replace(frame.log, numbered_names=numbered or frame.log.numbered_names)
        evidence = Chunk(first, range(1, first.height + 1))
        types = set(evidence.types)
        if pl.Extension in types:
            self._cells = first = cells = _readable(first)
            evidence = Chunk(first, evidence.lines)
        self.expected_rows = first.height
        if isinstance(cells, pl.LazyFrame):
            doubtful = _leaves_doubt(first)
            self.expected_rows = (
                cells.select(pl.len()).collect().item() if frame.seekable or doubtful else None
            )
            evidence = self._sample(cells, self.expected_rows or 0) if doubtful else evidence.head(HEAD_ROWS)
        ordered = {**(_shared_enums(first.dtypes) if pl.Enum in types else {}), **frame.ordered}
        super().__init__(evidence.sample(), options, saved, row_names=frame.row_names, ordered=ordered)

    def _sample(self, cells: pl.LazyFrame, height: int) -> Chunk:
        rows, start, parts = sample_rows(height), 0, []
        for part in _stream(cells, len(self.names), self._seekable):
            parts.append(part[rows[(start <= rows) & (rows < start + part.height)] - start])
            start += part.height
        if start != height:
            raise changed(self.source)
        return Chunk(pl.concat(parts, rechunk=True), rows + 1)

    def _chunks(self, wanted: Sequence[int], types: Types) -> Iterator[Chunk]:
        columns, row, sums = sorted(set(wanted)) or [0], 1, Counter[str]()
        self._passes += 1
        if isinstance(self._cells, pl.DataFrame):
            parts: Iterable[pl.DataFrame] = [self._cells]
        else:
            parts = _stream(self._cells.select(pl.nth(columns)), len(columns), self._seekable)
        # A fit makes one pass over an array, and must not pay for comparing it with others.
        compared = (self.streamed and not self._file) or (self._shared and self._passes > 1)
        with self._file.unchanged() if self._file and self.streamed else nullcontext():
            for cells in chain.from_iterable(map(_contiguous, parts)):
                if compared:
                    sums.update(_checksums(cells))
                yield Chunk(cells, range(row, row + cells.height), self._log if row == 1 else EMPTY_LOG)
                row += cells.height
        for key, total in sums.items():
            if not np.isclose(total, self._sums.setdefault(key, total), rtol=1e-9, atol=1e-6, equal_nan=True):
                raise changed(self.source)


def _checksums(cells: pl.DataFrame) -> dict[str, float]:
    """Each column's sum and count. They add up over batches, however those are cut."""
    sums = {"rows": float(cells.height)}
    for column in cells:
        if column.dtype.is_numeric():
            total = float((numbers := column.cast(pl.Float64)).sum())
            if not np.isfinite(total):
                total = float(numbers.filter(numbers.is_finite()).sum())
            sums[f"sum {column.name}"] = total
    return sums


def _leaves_doubt(first: pl.DataFrame) -> bool:
    """Whether a column may start late, or the rows may be sorted by one. A sample then costs a pass."""
    for column in first:
        if 2 * column.null_count() > len(column):
            return True
        key = column.dtype.is_integer() or column.dtype in (pl.String, pl.Categorical, pl.Enum)
        if key and column.rle_id()[-1] < 20:
            return True
    return False


def _readable(cells: AnyFrame) -> AnyFrame:
    """With an Arrow extension type, which polars cannot convert, as the plain type that stores it."""
    types = cells.collect_schema().dtypes()
    if pl.Extension not in map(type, types):
        return cells
    return cells.with_columns(
        _period(pl.nth(index).ext.storage(), dtype)
        for index, dtype in enumerate(types)
        if isinstance(dtype, pl.Extension)
    )


def _period(stored: pl.Expr, dtype: pl.Extension) -> pl.Expr:
    """pandas counts a Period from 1970. A year, quarter, month or day becomes its first day."""
    if dtype.ext_name() != "pandas.period":
        return stored
    unit = json.loads(dtype.ext_metadata() or "{}").get("freq", "").partition("-")[0]
    if months := {"Y": 12, "A": 12, "Q": 3, "M": 1}.get(unit):
        return stored.mul(0).cast(pl.Date).dt.offset_by(pl.format("{}mo", stored * months))
    return stored.cast(pl.Date) if unit == "D" else stored.cast(pl.String).str.replace("^", "period ")


def _shared_enums(types: Sequence[pl.DataType]) -> dict[int, Sequence[str]]:
    """polars does not say whether an Enum's order means anything. Where columns share one, it is a scale."""
    levels = {
        position: tuple(dtype.categories) for position, dtype in enumerate(types) if type(dtype) is pl.Enum
    }
    uses = Counter(levels.values())
    return {p: own for p, own in levels.items() if uses[own] > 1 and own != tuple(sorted(own))}


def _contiguous(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Cut where polars' chunks end, so that numpy can take each column without a copy."""
    ends = np.cumsum(frame.to_series().chunk_lengths())
    start = 0
    for end in ends[:-1].tolist():
        if min(end - start, frame.height - end) >= SHORTEST_PART:
            yield frame.slice(start, end - start)
            start = end
    yield frame.slice(start) if start else frame


def _stream(query: pl.LazyFrame, width: int, seekable: bool) -> Iterator[pl.DataFrame]:
    """Left to itself, polars reads gigabytes ahead in a file with large row groups. There, ask for slices."""
    width = max(width, 16)
    # A power of two, so that a slice does not straddle the row groups that pyarrow writes.
    size = 1 << max(SLICE_CELLS // width, 256).bit_length() - 1
    if not seekable or query.select(pl.first()).head(size // 2).collect().n_chunks() > 1:
        # The one use of this function, which polars marks as unstable.
        yield from query.collect_batches(chunk_size=None if seekable else max(BATCH_CELLS // width, 256))
        return
    for offset in count(0, size):
        cells = query.slice(offset, size).collect()
        if cells.height:
            yield cells
        if cells.height < size:
            return
