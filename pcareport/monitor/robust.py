"""Summaries that pass over NaN, borrow strength, and are not misled by a few wild values."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import EPSILON, Mask, Matrix

Axes = int | tuple[int, ...]
MEDIAN_ABSOLUTE = 0.6745  # of a standard normal variable


def only(values: ArrayLike, keep: Mask | np.bool_) -> Matrix:
    return np.where(keep, values, np.nan)


def filled(values: Matrix, fallback: ArrayLike = 0.0) -> Matrix:
    return np.where(np.isnan(values), fallback, values)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Matrix:
    """NaN, and no warning, where `bottom` is not positive."""
    return np.asarray(np.divide(top, only(bottom, np.greater(bottom, 0))))


def count(values: Matrix, axis: Axes = 0) -> Matrix:
    return np.asarray(np.isfinite(values).sum(axis=axis), dtype=float)


def mean(values: Matrix, axis: Axes = 0) -> Matrix:
    return ratio(filled(values).sum(axis=axis), count(values, axis))


def quantile(values: Matrix, share: float) -> Matrix:
    """Down the first axis. One sort is far quicker than `nanquantile`."""
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    ordered, place = np.sort(values, axis=0), np.maximum(count(values) - 1, 0)[None] * share
    low, high = (np.take_along_axis(ordered, at(place).astype(np.intp), 0)[0] for at in (np.floor, np.ceil))
    return np.asarray(low + (high - low) * (place[0] % 1))


def median(values: Matrix) -> Matrix:
    return quantile(values, 0.5)


def median_of_others(values: Matrix) -> Matrix:
    """For each row, the median of the other rows. Of two middle values, the one nearer to 0 is believed."""
    ordered, others = np.sort(values, axis=0), np.maximum(count(values).astype(np.intp) - 1, 1)[None]

    def middle(at: np.ndarray) -> Matrix:
        here, above = (np.take_along_axis(ordered, np.minimum(at + up, len(values) - 1), 0) for up in (0, 1))
        return np.where(values > here, here, above)

    return only(np.clip(0, middle((others - 1) // 2), middle(others // 2)), count(values) > 1)


def spread(misses: Matrix) -> Matrix:
    """The root mean square, winsorized at a multiple of the median absolute miss."""
    sizes = np.abs(misses)
    limit = THRESHOLDS.trim
    inside = special.chdtr(3, limit**2) + limit**2 * special.chdtrc(1, limit**2)  # of a normal variance
    return np.sqrt(mean(np.minimum(sizes, limit * median(sizes) / MEDIAN_ABSOLUTE) ** 2) / inside)


def varies(values: Matrix) -> Mask:
    """For each column, whether its values differ by more than rounding."""
    high = np.fmax.reduce(values, initial=-np.inf)
    return np.asarray(high - np.fmin.reduce(values, initial=np.inf) > 4 * EPSILON * np.abs(high))


def variance_prior(variances: Matrix, degrees: Matrix) -> tuple[Matrix, Matrix]:
    """What the variances down each column have in common, and that prior's degrees of freedom.

    The less they differ beyond sampling error, the more it is worth: empirical Bayes by the moments
    of their logarithms (Smyth 2004).
    """
    half = np.maximum(degrees, 1) / 2
    logs = np.log(only(variances, variances > 0)) - special.digamma(half) + np.log(half)
    centre, others = mean(logs), count(logs) - 1
    trigamma = mean(only(1 / half + 1 / (2 * half**2) + 1 / (6 * half**3), np.isfinite(logs)))
    excess = np.maximum(ratio(filled((logs - centre) ** 2).sum(axis=0), others) - trigamma, 0)
    # A few variances can agree by luck, so the excess is raised by part of its standard error.
    worth = filled(2 / (excess + trigamma * np.sqrt(ratio(0.25, others))) + 1)
    prior = np.maximum(worth, 1) / 2
    return np.exp(centre + special.digamma(prior) - np.log(prior)), worth
