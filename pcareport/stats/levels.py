"""How much of a column's variation lies between the levels of a category."""

import numpy as np

from pcareport.stats.arrays import Indices, Matrix, Vector


def between_share(counts: Indices, sums: Matrix, squares: Vector) -> Vector:
    """η² of each column: the share of its variation that lies between levels, from each level's sums."""
    correction = sums.sum(axis=0) ** 2 / max(counts.sum(), 1)
    between = (sums**2 / np.maximum(counts, 1)[:, None]).sum(axis=0) - correction
    return np.asarray(np.clip(between / np.maximum(squares - correction, 1e-300), 0, 1))


def beyond_chance(share: Vector, rows: float, levels: int) -> Vector:
    """η² less what levels drawn at random would show: Kelley's ε²."""
    return 1 - (1 - share) * (rows - 1) / max(rows - levels, 1)


def level_sums(codes: Indices, values: Matrix, levels: int) -> tuple[Indices, Matrix]:
    """Each level's count, and its sum of each column. A code of -1 is no level."""
    sums = [np.bincount(codes + 1, column, levels + 1)[1:] for column in values.T]
    return np.bincount(codes + 1, minlength=levels + 1)[1:], np.array(sums, float).reshape(-1, levels).T


def share_of_levels(codes: Indices, values: Matrix) -> Vector:
    """ε² of each column, for rows that are at hand."""
    values = values - values.mean(axis=0)
    counts, sums = level_sums(codes, values, int(codes.max(initial=0)) + 1)
    share = between_share(counts, sums, (values[codes >= 0] ** 2).sum(axis=0))
    return beyond_chance(share, int(counts.sum()), int((counts > 0).sum()))
