"""The decomposition, with signs and ties settled so that the order of rows and columns cannot matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcareport.stats.arrays import EPSILON, Matrix, Vector
from pcareport.stats.moments import FewRows, Summary

# Eigenvector entries this close, relatively, are a tie that rounding must not be left to break.
ENTRY_TIE = 1e-7
EIGENVALUE_TIE = 1e-10


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The components up to the numerical rank, largest first: one eigenvector to a column."""

    count: int
    mean: Vector
    sd: Vector
    standardized: bool
    values: Vector
    vectors: Matrix
    levels: tuple[int, ...] = ()
    """How many levels each analysed category has. Their indicators are the last columns."""

    @property
    def width(self) -> int:
        return len(self.mean)

    @property
    def dimensions(self) -> int:
        """The most components that the columns allow: a category's last level follows from its others."""
        return self.width - len(self.levels)

    @property
    def rank(self) -> int:
        return len(self.values)

    @cached_property
    def scale(self) -> Vector:
        return _scale(self.mean, self.sd, self.standardized, self.levels)

    @property
    def spread(self) -> Vector:
        """Each variable's standard deviation as analysed: 1 for a standardized measurement."""
        return self.sd / self.scale

    @property
    def trace(self) -> float:
        return float(np.sum(self.spread**2))

    @property
    def proportion(self) -> Vector:
        return np.minimum(self.values / self.trace, 1)

    @property
    def cumulative(self) -> Vector:
        return np.minimum(np.cumsum(self.proportion), 1)

    def loadings(self, k: int) -> Matrix:
        """Correlation of each variable (row) with each of the first k components (column)."""
        return np.clip(self.vectors[:, :k] * np.sqrt(self.values[:k]) / self.spread[:, None], -1, 1)

    def standardize(self, values: Matrix) -> Matrix:
        analysed = values - self.mean
        analysed /= self.scale
        return analysed

    def restore(self, analysed: Matrix) -> Matrix:
        return analysed * self.scale + self.mean

    def whitening(self) -> Matrix:
        """Takes centred rows to uncorrelated coordinates of variance 1."""
        return self.vectors / np.sqrt(self.values) / self.scale[:, None]


def decompose(
    summary: Summary, standardized: bool, names: Sequence[str] | None = None, levels: tuple[int, ...] = ()
) -> Decomposition:
    """With `names`, signs and ties follow the convention; without, they are the solver's."""
    sd = summary.sd
    scale = _scale(summary.mean, sd, standardized, levels)
    if isinstance(summary, FewRows):
        values, vectors = root_spectrum(summary.centred / (scale * np.sqrt(summary.count - 1)))
    else:
        values, vectors = spectrum(summary.covariance() / np.outer(scale, scale))
    values, vectors = values[: summary.count - 1], vectors[:, : summary.count - 1]
    if names is not None:
        _settle_equal_eigenvalues(values, vectors, names)
        vectors *= signs(vectors, names)
    return Decomposition(summary.count, summary.mean, sd, standardized, values, vectors, levels)


def _scale(mean: Vector, sd: Vector, standardized: bool, levels: tuple[int, ...]) -> Vector:
    """An indicator with share s gets the variance 1 − s, as in FAMD (Pagès, 2004)."""
    scale = sd.copy() if standardized else np.ones(len(sd))
    if indicators := sum(levels):
        scale[-indicators:] /= np.sqrt(1 - mean[-indicators:])
    return scale


def spectrum(matrix: Matrix) -> tuple[Vector, Matrix]:
    """Eigenvalues and eigenvectors of a positive semi-definite matrix, up to its numerical rank."""
    # With the largest variances first, LAPACK keeps the small eigenvalues of mixed units accurate.
    order = np.argsort(-np.diag(matrix), kind="stable")
    values, vectors = np.linalg.eigh(matrix[np.ix_(order, order)])
    values, vectors = values[::-1], vectors[np.argsort(order), ::-1]
    rank = int((values > values[0] * EPSILON * max(len(values), 100)).sum())
    return values[:rank].copy(), vectors[:, :rank]


def root_spectrum(root: Matrix) -> tuple[Vector, Matrix]:
    """The spectrum of rootᵀ·root, through the smaller of it and the Gram matrix root·rootᵀ."""
    if len(root) > root.shape[1]:
        return spectrum(root.T @ root)
    values, left = spectrum(root @ root.T)
    return values, ((left / np.sqrt(values)).T @ root).T


def signs(vectors: Matrix, names: Sequence[str]) -> Vector:
    """The factor, 1 or -1, that makes each column's largest entry positive."""
    high, low = vectors.max(axis=0), -vectors.min(axis=0)
    factors = np.where(low > high, -1.0, 1.0)
    for column in np.flatnonzero(np.minimum(high, low) >= np.maximum(high, low) * (1 - ENTRY_TIE)):
        entries = vectors[:, column]
        factors[column] = -1.0 if entries[_largest(np.abs(entries), names)] < 0 else 1.0
    return factors


def _largest(sizes: Vector, names: Sequence[str]) -> int:
    tied: list[int] = np.flatnonzero(sizes >= sizes.max() * (1 - ENTRY_TIE)).tolist()
    return min(tied, key=lambda index: names[index])


def _settle_equal_eigenvalues(values: Vector, vectors: Matrix, names: Sequence[str]) -> None:
    """Equal eigenvalues fix only a subspace. Point each of its axes at the variable nearest to it."""
    breaks = np.flatnonzero(values[1:] < values[:-1] * (1 - EIGENVALUE_TIE)) + 1
    for tied in np.split(np.arange(len(values)), breaks):
        if len(tied) > 1:
            rest = vectors[:, tied]
            for column in tied:
                lengths = np.linalg.norm(rest, axis=1)
                nearest = _largest(lengths, names)
                direction = rest[nearest] / lengths[nearest]
                vectors[:, column] = rest @ direction
                rest -= np.outer(vectors[:, column], direction)
