"""What a decomposition needs to know of some rows, in a form that merges across batches and machines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcareport.stats.arrays import Indices, Mask, Matrix, Vector

# Not a power of two, which would put every row of the buffer on the same cache lines.
BLOCK_ROWS = 4104
ORIGIN_ROWS = 128


@dataclass(frozen=True)
class Moments:
    """Sums of squares and products about the mean.

    The mean is held as `origin + offset`, because their rounded sum would cost a merge the digits
    that data far from zero cannot spare.
    """

    count: int
    origin: Vector
    offset: Vector
    scatter: Matrix

    @property
    def mean(self) -> Vector:
        return self.origin + self.offset

    @property
    def sd(self) -> Vector:
        return np.sqrt(np.maximum(np.diag(self.scatter), 0) / (self.count - 1))

    def covariance(self, among: Indices | slice = slice(None)) -> Matrix:
        return self.scatter[among][:, among] / (self.count - 1)

    def covariance_times(self, basis: Matrix) -> Matrix:
        return self.scatter @ basis / (self.count - 1)

    def select(self, keep: Mask) -> "Moments":
        return Moments(self.count, self.origin[keep], self.offset[keep], self.scatter[keep][:, keep])

    def moments(self) -> "Moments":
        return self


@dataclass(frozen=True)
class FewRows:
    """No more rows than columns: the rows themselves are smaller than their scatter matrix."""

    values: Matrix

    @property
    def count(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> Vector:
        return np.asarray(self.values.mean(axis=0))

    @cached_property
    def centred(self) -> Matrix:
        centred = self.values - self.mean
        centred -= centred.mean(axis=0)  # what rounding left of a large mean
        return centred

    @cached_property
    def sd(self) -> Vector:
        return np.asarray(np.sqrt(np.einsum("ij,ij->j", self.centred, self.centred) / (self.count - 1)))

    def covariance(self, among: Indices | slice = slice(None)) -> Matrix:
        return self.centred[:, among].T @ self.centred[:, among] / (self.count - 1)

    def covariance_times(self, basis: Matrix) -> Matrix:
        return self.centred.T @ (self.centred @ basis) / (self.count - 1)

    def select(self, keep: Mask) -> "FewRows":
        return FewRows(self.values[:, keep])

    def moments(self) -> Moments:
        return accumulate(self.values.T)[0]


Summary = Moments | FewRows


def summarize(values: Matrix) -> Summary:
    """The summary of complete rows."""
    return FewRows(values) if len(values) <= values.shape[1] else accumulate(values.T)[0]


def merge(first: Summary, second: Summary) -> Summary:
    if not first.count or not second.count:
        return first if first.count else second
    if isinstance(first, FewRows) and isinstance(second, FewRows):
        return summarize(np.vstack([first.values, second.values]))
    a, b = first.moments(), second.moments()
    count = a.count + b.count
    gap = (b.origin - a.origin) + (b.offset - a.offset)
    scatter = a.scatter + b.scatter + np.outer(gap, gap) * (a.count * b.count / count)
    return Moments(count, a.origin, a.offset + gap * (b.count / count), scatter)


@np.errstate(invalid="ignore", over="ignore")
def accumulate(columns: Sequence[Vector] | Matrix) -> tuple[Moments, Indices]:
    """The moments of the complete rows, and the positions of the others.

    Rows are shifted to near their mean before they are multiplied: sums of raw squares would
    cancel. A last row of ones in the buffer makes the same product yield the count and the sums.
    """
    width, height = len(columns), len(columns[0])
    buffer = np.empty((width + 1, min(height, BLOCK_ROWS)))
    total = np.zeros((width + 1, width + 1))
    origin = np.zeros(width)
    incomplete = [np.empty(0, np.intp)]
    expect_blanks = False
    for start in range(0, height, BLOCK_ROWS):
        stop = min(start + BLOCK_ROWS, height)
        block = buffer[:, : stop - start]
        if not total[-1, -1]:
            origin = _near_mean(columns, start, stop)
        for column, shift, row in zip(columns, origin, block, strict=False):
            np.subtract(column[start:stop], shift, out=row)
        block[-1] = 1
        # A blank spoils the sums, which spares clean data a search for one.
        if expect_blanks or not np.isfinite((product := block @ block.T)[-1]).all():
            blank = np.flatnonzero(~np.isfinite(block).all(axis=0))
            incomplete.append(start + blank)
            expect_blanks = bool(blank.size)
            block[:, blank] = 0
            product = block @ block.T
        total += product
    count, sums = int(total[-1, -1]), total[-1, :-1]
    offset = sums / max(count, 1)
    scatter = total[:-1, :-1] - np.outer(offset, offset) * count
    return Moments(count, origin, offset, scatter), np.concatenate(incomplete)


def _near_mean(columns: Sequence[Vector] | Matrix, start: int, stop: int) -> Vector:
    """The mean of the block's first complete rows."""
    for end in (min(start + ORIGIN_ROWS, stop), stop):
        block = np.array([column[start:end] for column in columns], float)
        if (complete := np.isfinite(block).all(axis=0)).any():
            return np.asarray(block[:, complete].mean(axis=1))
    return np.zeros(len(columns))
