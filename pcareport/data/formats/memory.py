"""Frames, arrays and rows that are in memory already."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from pcareport.data.chunks import column_stack
from pcareport.data.formats.frames import Frame
from pcareport.errors import DataError


def from_memory(source: Any) -> Frame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Frame(source)
    if hasattr(source, "iloc") and source.ndim == 2:
        return _from_pandas(source)
    if isinstance(source, Mapping) or (
        isinstance(source, Sequence) and source and isinstance(source[0], Mapping)
    ):
        return Frame(pl.DataFrame(source, strict=False, infer_schema_length=None), shared=True)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "column_names"):
        return _from_arrow(source)
    if hasattr(source, "__arrow_c_stream__") or getattr(getattr(source, "dtype", None), "names", None):
        return Frame(pl.DataFrame(source))
    array = np.asanyarray(source, object if isinstance(source, Sequence) else None)
    if array.ndim != 2 or array.dtype.kind == "c":
        raise DataError(
            f"This {type(source).__name__} is no table of real numbers. Give a data frame, "
            "a 2-D array, rows of equal length, or one or more paths."
        )
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(float), np.nan)
    names = [f"x{index + 1}" for index in range(array.shape[1])]
    return Frame(_from_array(np.asarray(array)), names, shared=True)


def _from_arrow(table: Any) -> Frame:
    """pyarrow itself converts the types that polars refuses."""
    names, ordered = table.column_names, {}
    table = table.rename_columns([str(index) for index in range(len(names))])
    for index, column in enumerate(table.columns):
        if str(column.type).startswith("decimal256"):
            table = table.set_column(index, str(index), column.cast("float64"))
        elif ":" in (getattr(column.type, "tz", None) or ""):
            written = [time and time.isoformat(" ") for time in column.to_pylist()]
            table = table.set_column(index, str(index), [written])
        elif getattr(column.type, "ordered", False) and len(column):
            levels = getattr(column, "chunks", [column])[0].dictionary.to_pylist()
            ordered[index] = list(map(str, levels))
    return Frame(pl.DataFrame(table), names, ordered=ordered)


def _from_array(array: np.ndarray) -> pl.DataFrame:
    if array.dtype.kind in "iuf" and array.size:
        native = np.float64 if array.dtype.itemsize > 8 else array.dtype.newbyteorder("=")
        return pl.from_numpy(array.astype(native, copy=False), orient="row")
    return column_stack([_from_objects(column.tolist()) for column in array.T])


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


def _from_pandas(frame: Any) -> Frame:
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
        cells = column_stack([_from_series(column) for _, column in frame.items()])
    if levels:
        cells = pl.DataFrame(
            [_from_series(level).alias(f"index {at}") for at, level in enumerate(levels)]
        ).hstack(cells)
    ordered = {
        position: list(map(str, dtype.categories))
        for position, dtype in enumerate(frame.dtypes, len(levels))
        if getattr(dtype, "ordered", False)
    }
    return Frame(cells, names, range(len(levels)), ordered, shared=True)


def _from_series(column: Any) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
        return pl.Series(column.to_numpy())
    if dtype.kind == "f":
        return pl.Series(column.to_numpy(float, na_value=np.nan))
    if dtype.kind == "m":
        return pl.Series(column.to_numpy("timedelta64[us]"))
    if dtype.kind == "M" and (isinstance(dtype, np.dtype) or hasattr(dtype, "tz")):
        times = pl.Series(column.to_numpy("datetime64[us]"))
        zone = str(getattr(dtype, "tz", ""))
        if "/" in zone or zone in ("", "UTC"):
            return times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone) if zone else times
    cells = column.astype(object).where(column.notna(), None).tolist()
    if dtype.name == "category":
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.Categorical)
    return _from_objects(cells)
