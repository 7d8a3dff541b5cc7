"""Filling blanks by regularized iterative PCA (Josse and Husson, 2012)."""

from dataclasses import dataclass

import numpy as np

from pcareport.stats.arrays import Matrix, Vector
from pcareport.stats.eigen import Decomposition, decompose
from pcareport.stats.moments import summarize

MOST_ITERATIONS = 100
# In standard deviations, as a root mean square. The filled values' own error is hundreds of times this.
TOLERANCE = 2e-3
WILD = 3
SOLVE_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Imputer:
    """Sets each blank to what some components expect, given the rest of its row."""

    mean: Vector
    scale: Vector
    axes: Matrix
    """Each shrunk by the root of (λ − σ²)/λ, with σ² the mean discarded eigenvalue."""
    bounds: Matrix | None = None
    """The least and the greatest value that each column may be given, in two rows."""
    standardized: bool = False

    @classmethod
    def of(cls, pca: Decomposition, k: int, bounds: Matrix | None = None) -> "Imputer":
        k = min(k, pca.dimensions - 1, pca.rank)
        noise = float(pca.values[k:].sum()) / (pca.dimensions - k)
        # With no noise at all, a row with few values would have no single answer.
        axes = pca.vectors[:, :k] * np.sqrt(np.clip(1 - noise / pca.values[:k], 0, 1 - 1e-11))
        return cls(pca.mean, pca.scale, axes, bounds, pca.standardized and not pca.levels)

    def fill(self, values: Matrix) -> Matrix:
        """Solves for the point to which the regularized reconstruction would converge."""
        blank = ~np.isfinite(values)
        counts = blank.sum(axis=1)
        if not counts.any():
            return values
        filled, (width, k) = values.copy(), self.axes.shape
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            for rows in np.array_split(alike, 1 + alike.size * (count * k + width) // SOLVE_CELLS):
                columns = np.nonzero(blank[rows])[1].reshape(-1, count)
                known = np.where(blank[rows], 0, (values[rows] - self.mean) / self.scale)
                estimates = _fixed_point(self.axes[columns], (known @ self.axes)[..., None])[..., 0]
                if self.standardized and np.abs(estimates).max() > WILD:
                    # One wild cell must not breed others, so it takes two to vouch for an estimate.
                    reach = np.maximum(np.sort(np.abs(known), axis=1)[:, [-2]], WILD)
                    estimates = np.clip(estimates, -reach, reach)
                estimates = estimates * self.scale[columns] + self.mean[columns]
                if self.bounds is not None:
                    estimates = np.clip(estimates, *self.bounds[:, columns])
                filled[rows[:, None], columns] = estimates
        return filled


def _fixed_point(axes: Matrix, scores: Matrix) -> Matrix:
    """For each row, the x with x = A(t + Aᵀx), from the smaller of two equivalent systems."""
    blanks, k = axes.shape[1:]
    if blanks < k:
        return np.asarray(np.linalg.solve(np.eye(blanks) - axes @ axes.mT, axes @ scores))
    return axes @ np.linalg.solve(np.eye(k) - axes.mT @ axes, scores)


def fill_with_means(values: Matrix) -> Matrix:
    known = np.isfinite(values)
    return np.where(known, values, np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1))


def converge(pca: Decomposition, values: Matrix, k: int, bounds: Matrix) -> Imputer:
    """From a first guess, the imputer whose filled table gives its own components back."""
    blank = ~np.isfinite(values)
    previous = fill_with_means(values)
    for _ in range(MOST_ITERATIONS):
        imputer = Imputer.of(pca, k, bounds)
        filled = imputer.fill(values)
        if (((filled - previous) / pca.sd) ** 2).sum() <= TOLERANCE**2 * blank.sum():
            break
        pca, previous = decompose(summarize(filled), pca.standardized, levels=pca.levels), filled
    return imputer
