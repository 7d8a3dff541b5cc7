"""Columns that are the sums of their neighbours."""

import numpy as np

from pcareport.stats.arrays import Matrix

MOST_ROWS = 40
# Published totals differ from the sums of their rounded parts.
TOLERANCE = 0.002


def total_columns(values: Matrix) -> list[int]:
    """Those that two or more columns, just before or just after them, add up to in nearly every row."""
    values = values[:: -(-len(values) // MOST_ROWS)]
    found = []
    for at, column in enumerate(values.T):
        rows, column = values[column != 0], column[column != 0, None]
        for side in (rows[:, at + 1 :], rows[:, :at][:, ::-1]) if len(np.unique(column)) > 9 else ():
            agrees = (np.abs(side.cumsum(axis=1) - column) <= TOLERANCE * np.abs(column)).mean(axis=0) > 0.9
            parts = side[:, : agrees.argmax() + 1] if agrees.any() else side[:, :0]
            if (parts >= 0).all() and (parts.mean(axis=0) > 5 * TOLERANCE * np.abs(column).mean()).sum() > 1:
                found.append(at)
                break
    return found
