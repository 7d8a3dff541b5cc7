"""A seeded sample of the usable rows, for the steps that cannot work from moments."""

from dataclasses import dataclass

import numpy as np

from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.model.prepare import Preparation
from pcareport.stats.arrays import Matrix

MOST_ROWS, MOST_CELLS = 20_000, 2_000_000
BLOCK_ROWS = 16_384


@dataclass(frozen=True)
class Sample:
    values: Matrix
    """With NaN for a blank. All the usable rows, unless there are many."""
    bounds: Matrix
    """Each column's least and greatest value in every usable row, in two rows."""


def draw_sample(table: Table, preparation: Preparation, rows: int, seed: int) -> Sample:
    width = len(preparation.variables)
    size = min(rows, max(min(MOST_ROWS, MOST_CELLS // width), 500))
    chosen = np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))
    parts, start = [], 0
    low, high = np.full(width, np.nan), np.full(width, np.nan)
    for batch in preparation.batches(table):
        for block in batch.columns.iter_slices(BLOCK_ROWS):
            values = matrix(block)
            values = np.where(np.isinf(values), np.nan, values)
            usable = preparation.usable(values)
            low = np.fmin(low, np.fmin.reduce(values[usable], initial=np.nan))
            high = np.fmax(high, np.fmax.reduce(values[usable], initial=np.nan))
            here = chosen[slice(*np.searchsorted(chosen, [start, start + len(values)]))] - start
            parts.append(values[here[usable[here]]])
            start += len(values)
    return Sample(np.vstack(parts), np.array([low, high]))
