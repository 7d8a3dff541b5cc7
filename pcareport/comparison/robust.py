"""Summaries that pass over blanks, borrow strength, and are not misled by a few wild values."""

import numpy as np
from scipy import special

from pcareport.stats.arrays import Mask, Matrix, Vector, is_constant

MEDIAN_ABSOLUTE = 0.6745  # of a standard normal variable
TAIL_DEGREES = np.array([3, 4, 5, 6.5, 8, 11, 16, 25, 50, 200])
WILD_SHARE = 0.003


def ratio(top: Matrix, bottom: Matrix | Vector) -> Matrix:
    """NaN, and no warning, where `bottom` is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def count(values: Matrix, axis: int | tuple[int, ...] = 0) -> Matrix:
    return np.asarray(np.isfinite(values).sum(axis=axis), dtype=float)


def total(values: Matrix, axis: int | tuple[int, ...] = 0) -> Matrix:
    return np.asarray(zeroed(values).sum(axis=axis))


def mean(values: Matrix, axis: int | tuple[int, ...] = 0) -> Matrix:
    return ratio(total(values, axis), count(values, axis))


def varies(values: Matrix) -> Mask:
    """For each column, whether its values differ by more than rounding."""
    high = np.fmax.reduce(values)
    return ~is_constant(high - np.fmin.reduce(values), high)


def zeroed(values: Matrix) -> Matrix:
    return np.where(np.isnan(values), 0.0, values)


def only(values: Matrix, keep: Mask) -> Matrix:
    return np.where(keep, values, np.nan)


def middles(values: Matrix, axis: int = 0) -> tuple[Matrix, Matrix]:
    """The two values that a median lies between. One sort is far quicker than `nanmedian`."""
    ordered = np.sort(values, axis=axis)
    known = np.isfinite(values).sum(axis=axis, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, axis).squeeze(axis) for at in ((known - 1) // 2, known // 2))
    return low, high


def median(values: Matrix, axis: int = 0) -> Matrix:
    low, high = middles(values, axis)
    return (low + high) / 2


def spread(deviations: Matrix, axis: int = 0) -> Matrix:
    """The standard deviation that the median absolute deviation implies."""
    return median(np.abs(deviations), axis) / MEDIAN_ABSOLUTE


def stacked(cube: Matrix) -> Matrix:
    return cube.reshape(-1, cube.shape[-1])


def shared_variance(variances: Matrix, degrees: Matrix) -> tuple[Matrix, Matrix]:
    """What the variances down each column have in common, and how many degrees of freedom that is worth.

    The less they differ beyond sampling error, the more it is worth (empirical Bayes, by the
    moments of their logarithms).
    """
    half = np.maximum(degrees, 1) / 2
    logs = np.log(only(variances, (degrees > 0) & (variances > 0))) - special.digamma(half) + np.log(half)
    centre = mean(logs)
    trigamma = 1 / half + 1 / (2 * half**2) + 1 / (6 * half**3)
    by_chance, others = mean(only(trigamma, np.isfinite(logs))), count(logs) - 1
    excess = np.maximum(ratio(total((logs - centre) ** 2), others) - by_chance, 0)
    # A few variances can agree by luck, so the excess is raised by part of its standard error.
    worth = zeroed(2 / (excess + 0.6 * by_chance * np.sqrt(ratio(np.ones(1), others))) + 1)
    prior = np.maximum(worth, 1) / 2
    return np.exp(centre + special.digamma(prior) - np.log(prior)), worth


def tail_chance(observed: Vector, reference: Vector, terms: int, lightest: float) -> Vector:
    """The chance of exceeding each mean of `terms` squares, were it one more of the `reference` sample.

    The sample is taken to be a scaled F variable, apart from a few wild values. The chance is averaged
    over the scales and tail weights that fit, so that a small sample makes it cautious. The tail
    has at most `lightest` degrees of freedom.
    """
    logs = np.log(np.maximum(reference[np.isfinite(reference)], 1e-300))
    # Values near 0, which whole numbers give in heaps, say nothing about the tail.
    cut = max(float(np.median(logs)), -3.0)
    above = logs[logs > cut]
    counts, edges = np.histogram(above, 48, (cut, above.max(initial=cut + 1)))
    seen, counts = ((edges[1:] + edges[:-1]) / 2)[counts > 0], counts[counts > 0]
    degrees = np.unique(np.minimum(TAIL_DEGREES, lightest))[:, None]
    # Each tail weight gets scales around the one that matches the sample's median.
    width = 4 * np.sqrt(6 / terms / len(logs) + 0.5 / len(logs)) + 0.1
    scales = cut - np.log(special.fdtri(terms, degrees, 0.5)) + np.linspace(-width, width, 21)
    shifted = seen - scales[..., None]
    density = (1 - WILD_SHARE) * _density(shifted, terms, degrees[..., None])
    density += WILD_SHARE * _density(shifted, terms, np.ones(1))
    fit = np.log(density + 1e-300) @ counts
    fit += (len(logs) - len(above)) * np.log(special.fdtr(terms, degrees, np.exp(cut - scales)))
    weights = np.exp(fit - fit.max()) * np.minimum(degrees / 8, 1) ** 2  # the heaviest tails are rare
    likely = np.nonzero(weights > 1e-3)
    chance = np.ones(len(observed))
    large = observed > np.exp(cut)
    tails = special.fdtrc(terms, degrees[likely[0], 0], observed[large, None] / np.exp(scales[likely]))
    chance[large] = tails @ weights[likely] / weights[likely].sum()
    return chance


def _density(logs: Matrix, terms: int, degrees: Matrix) -> Matrix:
    """The density of the logarithm of an F variable."""
    odds = logs + np.log(terms / degrees)
    kernel = terms / 2 * odds - (terms + degrees) / 2 * np.logaddexp(0, odds)
    return np.asarray(np.exp(kernel - special.betaln(terms / 2, degrees / 2)))
