"""Rows with blanks: scoring one from the values it has, and filling many by regularized iterative PCA."""

import numpy as np

from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import Decomposition, decompose
from pcareport.stats.moments import Summary, merge, summarize

MOST_ITERATIONS = 1000
TOLERANCE = 1e-8
SOLVE_CELLS = 4_000_000


def fill(pca: Decomposition, k: int, values: Matrix) -> Matrix:
    """`values` with each blank set to what k components expect, given the rest of its row.

    This is the point to which the regularized reconstruction converges, in which component m is
    shrunk by (λ − σ²)/λ, with σ² the mean discarded eigenvalue. Solving for it saves the iterations.
    """
    known = np.isfinite(values)
    incomplete = np.flatnonzero(~known.all(axis=1))
    if not incomplete.size:
        return values
    k = min(k, pca.width - 1, pca.rank)
    noise = max(float(pca.values[k:].sum()) / (pca.width - k), float(pca.values[k - 1]) * 1e-10)
    weights = pca.vectors[:, :k] * np.sqrt(np.maximum(pca.values[:k] - noise, 0))
    filled = values.copy()
    for rows in np.array_split(incomplete, 1 + incomplete.size * k * pca.width // SOLVE_CELLS):
        seen = known[rows]
        analysed = np.where(seen, pca.standardize(values[rows]), 0)
        system = (seen[:, None, :] * weights.T) @ weights + noise * np.eye(k)
        latent = np.linalg.solve(system, (analysed @ weights)[..., None])[..., 0]
        filled[rows] = np.where(seen, values[rows], pca.restore(latent @ weights.T))
    return filled


def fill_with_means(complete: Summary, incomplete: Matrix) -> Matrix:
    known = np.isfinite(incomplete)
    sums = np.where(known, incomplete, 0).sum(axis=0)
    if complete.count:
        sums += complete.mean * complete.count
    return np.where(known, incomplete, sums / np.maximum(known.sum(axis=0) + complete.count, 1))


def converge(complete: Summary, incomplete: Matrix, k: int, standardized: bool) -> Decomposition:
    """The decomposition that, used to fill the blanks, gives itself back."""
    filled = fill_with_means(complete, incomplete)
    for _ in range(MOST_ITERATIONS):
        pca = decompose(merge(complete, summarize(filled)), standardized)
        previous, filled = filled, fill(pca, k, incomplete)
        if (np.abs(filled - previous) <= TOLERANCE * pca.sd + 4 * np.spacing(np.abs(filled))).all():
            break
    return pca
