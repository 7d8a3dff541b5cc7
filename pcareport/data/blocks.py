"""From a batch's columns to numpy."""

import numpy as np
import polars as pl

from pcareport.stats.arrays import Matrix, Vector

_NATIVE = (pl.Float64, pl.Float32, pl.Int64, pl.Int32)


def matrix(numbers: pl.DataFrame) -> Matrix:
    """Rows by columns, with NaN for null. It may share the frame's memory, so treat it as read-only."""
    if not numbers.width:
        return np.empty((numbers.height, 0))
    if any(dtype != pl.Float64 for dtype in set(numbers.dtypes)):
        numbers = numbers.cast(pl.Float64)
    return numbers.to_numpy()


def vectors(numbers: pl.DataFrame) -> list[Vector]:
    """Each column, without a copy where polars' layout allows. Integers stay so until they are shifted."""
    return [
        (column if column.dtype in _NATIVE else column.cast(pl.Float64)).to_numpy()
        for column in numbers.get_columns()
    ]
