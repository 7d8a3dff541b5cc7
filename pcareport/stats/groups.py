"""Whether groups differ, and which group a row is nearest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from pcareport.stats.arrays import Matrix, Vector
from pcareport.stats.distances import project, squared_lengths

# In whitened coordinates the whole table has variance 1; a group below this does not vary there.
FLAT = 1e-10


@dataclass(frozen=True)
class Cloud:
    """A group's size, centre and covariance in some coordinates."""

    count: int
    centre: Vector
    covariance: Matrix

    def along(self, *axes: int) -> "Cloud":
        return Cloud(self.count, self.centre[list(axes)], self.covariance[np.ix_(axes, axes)])


@dataclass(frozen=True)
class Wilks:
    value: float
    f: float
    df1: float
    df2: float
    p_value: float


def wilks(clouds: Sequence[Cloud], design_effect: float = 1) -> Wilks | None:
    """det(within) / det(total), for clouds in whitened coordinates."""
    counts = np.array([cloud.count for cloud in clouds])
    width = len(clouds[0].centre)
    rows = round(counts.sum() / design_effect)
    if len(clouds) < 2 or rows - len(clouds) < max(width, len(clouds)):
        return None
    within = np.sum([cloud.covariance * (cloud.count - 1) for cloud in clouds], axis=0)
    if np.linalg.eigvalsh(within)[0] < FLAT * counts.sum():
        return None
    centres = np.array([cloud.centre for cloud in clouds])
    gaps = centres - counts @ centres / counts.sum()
    log_ratio = np.linalg.slogdet(within)[1] - np.linalg.slogdet(within + gaps.T * counts @ gaps)[1]
    return rao_test(float(np.exp(np.clip(log_ratio, -700, 0))), rows, width, len(clouds))


def rao_test(value: float, count: int, width: int, groups: int) -> Wilks:
    """Rao's F for Wilks' lambda, which is exact for up to two variables or three groups."""
    df1 = width * (groups - 1)
    squares = width**2 + (groups - 1) ** 2 - 5
    root = np.sqrt((df1**2 - 4) / squares) if squares > 0 else 1.0
    df2 = float(root * (count - 1 - (width + groups) / 2) - df1 / 2 + 1)
    f = float((value ** (-1 / root) - 1) * df2 / df1)
    return Wilks(value, f, df1, df2, float(special.fdtrc(df1, df2, f)))


def own_whitening(cloud: Cloud) -> Matrix | None:
    """What turns a gap from the centre into Mahalanobis units, if the group can support it."""
    if cloud.count < len(cloud.centre) + 2:
        return None
    values, vectors = np.linalg.eigh(cloud.covariance)
    return np.asarray(vectors / np.sqrt(values)) if values[0] > FLAT else None


def mahalanobis_squared(rows: Matrix, centre: Vector, whitening: Matrix) -> Vector:
    return squared_lengths(project(rows - centre, whitening))


def ellipse(centre: Vector, covariance: Matrix, coverage: float = 0.95, points: int = 49) -> Matrix:
    """The outline that holds `coverage` of a normal group's rows."""
    values, vectors = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, points)
    radii = np.sqrt(np.maximum(values, 0) * -2 * np.log(1 - coverage))
    return np.asarray(centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radii @ vectors.T)
