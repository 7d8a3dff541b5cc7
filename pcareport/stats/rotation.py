"""Varimax rotation."""

from collections.abc import Sequence

import numpy as np

from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import signs

MOST_SWEEPS = 5000
SETTLED = 1e-12


def varimax(loadings: Matrix, names: Sequence[str]) -> Matrix:
    """The Kaiser-normalized rotation, its columns ordered by the variance they take.

    Each pair of columns is turned by its best angle, which has a closed form. The usual SVD
    iteration cannot leave a symmetric start, such as any analysis of two variables.
    """
    p, k = loadings.shape
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    # The identity underneath is turned along with the loadings, and so records the rotation.
    stacked = np.vstack([loadings / np.where(lengths > 1e-9, lengths, np.inf), np.eye(k)])
    # Pairs with the same sum modulo k share no column, so they can be turned together.
    first, second = np.triu_indices(k, 1)
    rounds = [
        (first[(first + second) % k == total], second[(first + second) % k == total]) for total in range(k)
    ]
    for _ in range(MOST_SWEEPS):
        largest_angle = 0.0
        for left, right in rounds:
            planes = stacked[:, left] + 1j * stacked[:, right]
            squares = planes[:p] ** 2
            gain = (squares**2).sum(axis=0) - squares.sum(axis=0) ** 2 / p
            angles = np.where(np.abs(gain) > SETTLED * p, np.angle(gain) / 4, 0)
            planes *= np.exp(-1j * angles)
            stacked[:, left], stacked[:, right] = planes.real, planes.imag
            largest_angle = max(largest_angle, np.abs(angles).max(initial=0))
        if largest_angle < SETTLED:
            break
    rotation = stacked[p:]
    rotation = rotation[:, np.argsort(-((loadings @ rotation) ** 2).sum(axis=0).round(10), kind="stable")]
    return np.asarray(rotation * signs(loadings @ rotation, names))
