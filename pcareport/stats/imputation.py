"""Rows with blanks: scoring one from the values it has, and filling many by regularized iterative PCA."""

import numpy as np

from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import Decomposition, decompose
from pcareport.stats.moments import Summary, merge, summarize

MOST_ITERATIONS = 1000
TOLERANCE = 1e-7
WATCHED_ROWS = 5000
SOLVE_CELLS = 500_000


def fill(pca: Decomposition, k: int, values: Matrix) -> Matrix:
    """`values` with each blank set to what k components expect, given the rest of its row.

    This is the point to which the regularized reconstruction converges, in which component m is
    shrunk by (λ − σ²)/λ, with σ² the mean discarded eigenvalue. Solving for it saves the iterations.
    """
    blank = ~np.isfinite(values)
    counts = blank.sum(axis=1)
    if not counts.any():
        return values
    k = min(k, pca.width - 1, pca.rank)
    noise = float(pca.values[k:].sum()) / (pca.width - k)
    # With no noise at all, a row with few values would have no single answer.
    shrunk = pca.vectors[:, :k] * np.sqrt(np.clip(1 - noise / pca.values[:k], 0, 1 - 1e-11))
    filled = values.copy()
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + alike.size * (count * k + pca.width) // SOLVE_CELLS):
            columns = np.nonzero(blank[rows])[1].reshape(-1, count)
            scores = np.where(blank[rows], 0, pca.standardize(values[rows])) @ shrunk
            estimates = _fixed_point(shrunk[columns], scores[..., None])[..., 0]
            filled[rows[:, None], columns] = estimates * pca.scale[columns] + pca.mean[columns]
    return filled


def _fixed_point(axes: Matrix, scores: Matrix) -> Matrix:
    """For each row, the x with x = A(t + Aᵀx), from the smaller of two equivalent systems."""
    blanks, k = axes.shape[1:]
    if blanks < k:
        return np.asarray(np.linalg.solve(np.eye(blanks) - axes @ axes.mT, axes @ scores))
    return axes @ np.linalg.solve(np.eye(k) - axes.mT @ axes, scores)


def fill_with_means(complete: Summary, incomplete: Matrix) -> Matrix:
    known = np.isfinite(incomplete)
    sums = np.where(known, incomplete, 0).sum(axis=0)
    if complete.count:
        sums += complete.mean * complete.count
    return np.where(known, incomplete, sums / np.maximum(known.sum(axis=0) + complete.count, 1))


def converge(pca: Decomposition, complete: Summary, incomplete: Matrix, k: int) -> Decomposition:
    """From a first guess, the decomposition that gives itself back when used to fill the blanks."""
    some = incomplete[:: 1 + len(incomplete) // WATCHED_ROWS]
    for _ in range(MOST_ITERATIONS):
        previous = fill(pca, k, some)
        pca = decompose(merge(complete, summarize(fill(pca, k, incomplete))), pca.standardized)
        moves = np.abs(fill(pca, k, some) - previous)
        if (moves <= TOLERANCE * pca.sd + 4 * np.spacing(np.abs(previous))).all():
            break
    return pca
