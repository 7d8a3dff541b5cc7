"""From a batch's columns to numpy."""

import numpy as np
import polars as pl

from pcareport.stats.arrays import Matrix, Vector


def matrix(numbers: pl.DataFrame) -> Matrix:
    """Rows by columns, with NaN for null. It may share the frame's memory, so treat it as read-only."""
    if not numbers.width:
        return np.empty((numbers.height, 0))
    return numbers.to_numpy().astype(np.float64, copy=False)


def vectors(numbers: pl.DataFrame) -> list[Vector]:
    """Each column, without a copy where polars' layout allows. Integers stay so until they are shifted."""
    return [column.to_numpy() for column in numbers.get_columns()]
