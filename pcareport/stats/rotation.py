"""Rotations. Loadings times a rotation are the rotated loadings."""

from collections.abc import Sequence

import numpy as np

from pcareport.stats.arrays import Matrix, Vector
from pcareport.stats.eigen import signs

MOST_SWEEPS = 5000
SETTLED = 1e-12
PROMAX_POWER = 4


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


def promax(loadings: Matrix, names: Sequence[str]) -> Matrix:
    """Hendrickson and White (1964), as R has it: the least-squares fit to a power of the varimax loadings."""
    orthogonal = varimax(loadings, names)
    turned = loadings @ orthogonal
    target = turned * np.abs(turned) ** (PROMAX_POWER - 1)
    fit = np.linalg.lstsq(turned, target / np.linalg.norm(target, axis=0))[0]
    rotation = orthogonal @ (fit * np.sqrt(np.diag(np.linalg.inv(fit.T @ fit))))
    rotation = rotation[:, np.argsort(-variances(loadings.T @ loadings, rotation).round(10), kind="stable")]
    return np.asarray(rotation * signs(loadings @ rotation, names))


def correlations(rotation: Matrix) -> Matrix:
    """Of the rotated components with each other."""
    return np.linalg.inv(rotation.T @ rotation).astype(float)


def variances(products: Matrix, rotation: Matrix) -> Vector:
    """What each rotated component takes of the variance, from the unrotated loadings' cross-products."""
    return np.diag(correlations(rotation) @ rotation.T @ products @ rotation).copy()
