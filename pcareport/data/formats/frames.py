"""Tables whose columns are named and typed already: frames, arrays, Parquet, Arrow and JSON Lines."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import polars as pl

from pcareport.data.cell_table import CellTable, Chunk, Types, side_by_side
from pcareport.data.files import File
from pcareport.data.layout.header import distinct
from pcareport.data.limits import MOST_COLUMNS, within
from pcareport.data.read_log import ReadLog
from pcareport.data.table import HEAD_ROWS
from pcareport.errors import DataError
from pcareport.options import ReadOptions

BATCH_CELLS = 2_000_000
SHORTEST_PART = 8192
SLICE_CELLS = 12_000_000


class FrameTable(CellTable):
    """Every row is data: nothing here is taken for a title, a total or a footnote."""

    def __init__(
        self,
        frame: pl.DataFrame | pl.LazyFrame,
        options: ReadOptions,
        names: Sequence[str] | None = None,
        codes: int = 0,
        file: File | None = None,
        form: str = "",
    ) -> None:
        self.name, self.paths = (file.name, file.paths) if file else ("", ())
        self._file = file  # a copy of standard input lasts only as long as its File
        self._frame = frame = frame.head(options.last_row) if options.last_row else frame
        if isinstance(frame, pl.LazyFrame):
            if file:
                within(len(frame.collect_schema()), MOST_COLUMNS, "columns", self.name)
            first = frame.head(HEAD_ROWS + 1).collect()
            if first.height <= HEAD_ROWS:
                self._frame = first
            counted = form in ("Parquet", "Arrow") and first.height > HEAD_ROWS
            self.expected_rows = frame.select(pl.len()).collect().item() if counted else None
        else:
            first = frame
        self.streamed = isinstance(self._frame, pl.LazyFrame)
        if not self.streamed:
            self.expected_rows = first.height
        if first.is_empty() or not first.width:
            raise DataError(f"{self.source} has no rows of data. Check where it came from.")
        self.names, self.unnamed, numbered = distinct(names or first.columns, options, self.source)
        self._log = ReadLog(typed_format=form or None, numbered_names=numbered)
        super().__init__(Chunk(first, range(1, first.height + 1)).head(HEAD_ROWS), options, codes)

    def _chunks(self, wanted: Sequence[int], types: Types) -> Iterator[Chunk]:
        columns, row = sorted(set(wanted)) or [0], 1
        if isinstance(self._frame, pl.DataFrame):
            parts: Iterable[pl.DataFrame] = [self._frame]
        else:
            parts = _stream(self._frame.select(pl.nth(columns)), max(len(columns), 16))
        for cells in chain.from_iterable(map(_contiguous, parts)):
            yield Chunk(cells, range(row, row + cells.height), self._log)
            row += cells.height


def _contiguous(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Cut where polars' chunks end, so that numpy can take each column without a copy."""
    ends = np.cumsum(frame.to_series().chunk_lengths())
    start = 0
    for end in ends[:-1].tolist():
        if min(end - start, frame.height - end) >= SHORTEST_PART:
            yield frame.slice(start, end - start)
            start = end
    yield frame.slice(start) if start else frame


def _stream(query: pl.LazyFrame, width: int) -> Iterator[pl.DataFrame]:
    """Left to itself, polars reads gigabytes ahead in a file with large row groups. There, ask for slices."""
    # A power of two, so that a slice does not straddle the row groups that pyarrow writes.
    size = 1 << max(SLICE_CELLS // width, 256).bit_length() - 1
    plan = query.slice(size, size).explain()
    seeks = re.search(rf"(?s)(Parquet|Ipc) SCAN.*SLICE: [^\n]*offset: {size}\b", plan)
    plain = seeks and "SELECTION" not in plan and plan.count(" SCAN ") == 1
    small_groups = plain and query.select(pl.first()).head(size // 2).collect().n_chunks() > 1
    if small_groups or not plain:
        yield from query.collect_batches(chunk_size=None if plain else max(BATCH_CELLS // width, 256))
        return
    for offset in count(0, size):
        cells = query.slice(offset, size).collect()
        if cells.height:
            yield cells
        if cells.height < size:
            return


def from_memory(source: Any, options: ReadOptions) -> FrameTable:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return FrameTable(source, options)
    if hasattr(source, "iloc") and source.ndim == 2:
        return _from_pandas(source, options)
    if isinstance(source, Mapping) or (
        isinstance(source, Sequence) and source and isinstance(source[0], Mapping)
    ):
        return FrameTable(pl.DataFrame(source, strict=False, infer_schema_length=None), options)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "column_names"):
        renamed = source.rename_columns([str(index) for index in range(len(source.column_names))])
        return FrameTable(pl.DataFrame(renamed), options, source.column_names)
    if hasattr(source, "__arrow_c_stream__") or getattr(getattr(source, "dtype", None), "names", None):
        return FrameTable(pl.DataFrame(source), options)
    array = np.asanyarray(source, object if isinstance(source, Sequence) else None)
    if array.ndim != 2 or array.dtype.kind == "c":
        raise DataError(
            f"This {type(source).__name__} is no table of real numbers. Give a data frame, "
            "a 2-D array, rows of equal length, or one or more paths."
        )
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(float), np.nan)
    return FrameTable(
        _from_array(np.asarray(array)), options, [f"x{index + 1}" for index in range(array.shape[1])]
    )


def _from_array(array: np.ndarray) -> pl.DataFrame:
    if array.dtype.kind in "iuf" and array.size:
        native = np.float64 if array.dtype.itemsize > 8 else array.dtype.newbyteorder("=")
        return pl.from_numpy(array.astype(native, copy=False), orient="row")
    return side_by_side([_from_objects(column.tolist()) for column in array.T])


def _from_objects(cells: list[Any]) -> pl.Series:
    types = set(map(type, cells)) - {type(None)}
    if types and all(
        issubclass(kind, int | float | np.integer | np.floating) and kind is not bool for kind in types
    ):
        return pl.Series(
            cells,
            dtype=pl.Int64
            if types == {int} and max(map(abs, filter(None, cells)), default=0) < 2**63
            else pl.Float64,
            strict=False,
        )
    return pl.Series([None if cell is None or cell != cell else str(cell) for cell in cells], dtype=pl.String)


def _from_pandas(frame: Any, options: ReadOptions) -> FrameTable:
    """Column by column through numpy, since polars' own conversion needs pyarrow."""
    index = frame.index
    default = (
        index.names == [None] and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))
    )
    levels = [] if default else [index.get_level_values(level).to_series() for level in range(index.nlevels)]
    names = ["" if level.name is None else str(level.name) for level in levels]
    names += [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "iuf":
        cells = _from_array(frame.to_numpy())
    else:
        cells = side_by_side([_from_series(column) for _, column in frame.items()])
    if levels:
        cells = pl.DataFrame(
            [_from_series(level).alias(f"index {at}") for at, level in enumerate(levels)]
        ).hstack(cells)
    return FrameTable(cells, options, names, len(levels))


def _from_series(column: Any) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
        return pl.Series(column.to_numpy())
    if dtype.kind == "f":
        return pl.Series(column.to_numpy(float, na_value=np.nan))
    if dtype.kind == "M" and (isinstance(dtype, np.dtype) or hasattr(dtype, "tz")):
        times = pl.Series(column.to_numpy("datetime64[us]"))
        zone = str(getattr(dtype, "tz", ""))
        if "/" in zone or zone in ("", "UTC"):
            return times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone) if zone else times
    cells = _from_objects(column.astype(object).where(column.notna(), None).tolist())
    return cells.cast(pl.String).cast(pl.Categorical) if dtype.name == "category" else cells
