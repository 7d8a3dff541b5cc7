"""Clusters of rows by k-means, and whether gaps really lie between them."""

from contextlib import suppress
from itertools import combinations

import numpy as np

from pcareport.stats.arrays import Indices, Matrix
from pcareport.stats.distances import squared_lengths

STARTS = 8
MOST_ROWS = 5000
MOST_FOUND = 8
# A gap holds at most this share of the rows that the thinner side has.
GAP_SHARE = 0.65
# Its depth in standard errors: a lone gap must be deeper than each of several. One in twenty simulated
# tables of 30 to 300 rows with no clusters then passes, and hardly any larger one.
LONE_GAP, ONE_OF_SEVERAL = 2.5, 1.65


def nearest(points: Matrix, centres: Matrix) -> Indices:
    return np.asarray((squared_lengths(centres) - 2 * points @ centres.T).argmin(axis=1))


def k_means(points: Matrix, count: int, seed: int) -> Matrix | None:
    """The centres of the best of several starts, the largest cluster first; None if rows are too alike."""
    from scipy.cluster import vq  # slow to import

    points, rng = _in_order(points), np.random.default_rng(seed)
    if len(np.unique(points.round(9), axis=0)) < count:
        return None
    found = []
    for _ in range(STARTS):
        with suppress(vq.ClusterError):
            centres, _ = vq.kmeans2(
                points, count, iter=30, minit="++", missing="raise", check_finite=False, rng=rng
            )
            found.append(centres)
    if not found:
        return None
    best = min(found, key=lambda centres: squared_lengths(points - centres[nearest(points, centres)]).sum())
    return np.asarray(best[np.argsort(-np.bincount(nearest(points, best), minlength=count), kind="stable")])


def natural_centres(points: Matrix, seed: int) -> Matrix | None:
    """Of the most clusters that all stand apart; None where the rows form one cloud."""
    tried = (k_means(points, count, seed) for count in range(MOST_FOUND, 1, -1))
    return next((centres for centres in tried if centres is not None and stand_apart(points, centres)), None)


def stand_apart(points: Matrix, centres: Matrix) -> bool:
    """Whether the rows thin out between every two centres.

    k-means cuts any cloud into compact parts, and a skewed one into parts with a good silhouette. Only
    a dip in density tells a cluster from a slice (Hartigan, 1975). Rows are counted in windows a third
    as wide as the line between the centres.
    """
    codes, errors = nearest(points, centres), LONE_GAP if len(centres) == 2 else ONE_OF_SEVERAL
    for first, second in combinations(range(len(centres)), 2):
        line = centres[second] - centres[first]
        along = (points[(codes == first) | (codes == second)] - centres[first]) @ line / (line @ line)
        counts = (np.abs(along[:, None] - np.linspace(-1 / 6, 7 / 6, 9)) < 1 / 6).sum(axis=0)
        side, gap = min(counts[:3].max(), counts[-3:].max()), counts[3:6].min()
        if gap > GAP_SHARE * side or side - gap <= errors * np.sqrt(side + gap):
            return False
    return True


def _in_order(points: Matrix) -> Matrix:
    """Sorted, so that the table's row order changes nothing, and thinned evenly."""
    ordered = points[np.lexsort(points.round(9).T[::-1])]
    return ordered[:: 1 + (len(points) - 1) // MOST_ROWS]
