"""Judging the last point of many short weekly series, each against its own past."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pcareport.comparison.robust import count, mean, median, only, ratio, shared_variance, total, zeroed
from pcareport.stats.arrays import Mask, Matrix, Vector

FEWEST_WEEKS = 4
FEWEST_FOR_DRIFT = 6
DRIFT_ROUGHNESS = 0.3
SPIKE_CHANCE = 0.0003
RAMP = 9.0
ASSUMED_DEGREES = 30


@dataclass(frozen=True)
class Noise:
    """What is known of each series' noise before looking at its past."""

    sampling: Matrix
    """The variance that the scatter of its rows would give it, in each week."""
    assumed: Vector
    """The week-to-week variance to add to that when the past is too short; NaN to pass no judgement."""
    floor: Vector
    stride: Vector
    """The least standard deviation of a step, should the series drift."""
    slow: Mask


@dataclass(frozen=True)
class Forecast:
    expected: Vector
    variance: Vector
    degrees: Vector
    usual_weeks: Mask
    drifting: Mask


def forecast(past: Matrix, now: Vector, times: Vector, noise: Noise) -> Forecast:
    """The usual level without its spikes or, for a series that drifts, its last value plus the drift."""
    calm = only(past, noise.slow | ~_spikes(past, noise.floor, 2))
    calm = only(calm, noise.slow | ~_ramp(calm, now, noise.floor))
    weeks, level = count(calm), mean(calm)
    own = ratio(total((calm - level) ** 2), weeks - 1)
    rough = roughness(calm, own)
    sampling = mean(only(noise.sampling[:-1], np.isfinite(calm)))
    drifting = (noise.slow | (rough < DRIFT_ROUGHNESS)) & (weeks >= FEWEST_FOR_DRIFT)
    drifting &= count(np.diff(calm, axis=0)) >= FEWEST_WEEKS

    # Series borrow from each other as far as they exceed their sampling variance alike.
    alike = only(ratio(own, sampling), ~drifting & ~noise.slow)
    shared, worth = shared_variance(alike, weeks - 1)
    worth = np.where(np.isfinite(alike), worth, 0)
    degrees = worth + weeks - 1
    variance = ratio(worth * zeroed(shared * sampling) + (weeks - 1) * own, degrees)
    variance *= 1 + (stickiness(rough) - 1) * ratio(weeks - 1, degrees)

    short = weeks < FEWEST_WEEKS
    variance = np.where(short, np.maximum(zeroed(own), sampling + noise.assumed), variance)
    degrees = np.where(short, ASSUMED_DEGREES, degrees)
    variance = np.maximum(variance, noise.floor**2) * (1 + ratio(np.ones(1), weeks))
    usual = np.isfinite(calm)
    if drifting.any():
        level[drifting], variance[drifting], degrees[drifting], usual[:, drifting] = _walk(
            calm[:, drifting], now[drifting], times, np.fmax(noise.floor, noise.stride)[drifting]
        )
    variance += np.fmax(noise.sampling[-1] - sampling, 0)  # a week with fewer rows is noisier
    return Forecast(level, variance, degrees, usual, drifting)


def two_sided(z: Matrix, degrees: Matrix) -> Matrix:
    return np.asarray(2 * special.stdtr(degrees, -np.abs(z)))


def roughness(series: Matrix, variance: Matrix) -> Matrix:
    """Von Neumann's ratio: 1 for independent weeks, near 0 for a trend."""
    return ratio(mean(np.diff(series, axis=0) ** 2), 2 * variance)


def stickiness(rough: Matrix) -> Matrix:
    """How much further than independent weeks would, in variance, the next week strays from the mean.

    The curve is within 10% of the exact factors for 12 weeks of AR(1) noise, random walk or trend.
    """
    return np.asarray(1 + 2 * np.fmax(1 - rough, 0) ** 3)


def _walk(past: Matrix, now: Vector, times: Vector, floor: Vector) -> tuple[Vector, Vector, Vector, Mask]:
    spans = np.diff(times[:-1])[:, None]
    steps = np.diff(past, axis=0) / spans
    jumps = _spikes(steps, floor, 3)
    calm = only(steps, ~jumps)
    known, drift = count(calm), mean(calm)
    variance = np.maximum(total((calm - drift) ** 2 * spans) / (known - 1), floor**2)
    # A jump into the last week may be a spike, so the walk goes on from the week before.
    footing = np.isfinite(past)
    footing[-1] &= ~jumps[-1] | (jumps[-2] & (steps[-1] * steps[-2] < 0))
    last = len(past) - 1 - np.argmax(footing[::-1], axis=0)
    ahead = times[-1] - times[last]
    # Neither going on nor coming to rest is news.
    start = past[last, np.arange(len(last))]
    expected = np.clip(np.where(np.isnan(now), start, now), *np.sort([start, start + drift * ahead], axis=0))
    return expected, variance * (ahead + ahead**2 / known), known - 1, np.arange(len(past))[:, None] == last


def _ramp(past: Matrix, now: Vector, floor: Vector) -> Mask:
    """The last third of a series that has left its earlier weeks far behind, too gradually to spike."""
    late = np.arange(len(past))[:, None] >= len(past) * 2 / 3
    early = only(past, ~late)
    weeks, level = count(early), mean(early)
    sd = np.fmax(np.sqrt(ratio(total((early - level) ** 2), weeks - 1)), floor)
    left = (weeks >= FEWEST_FOR_DRIFT) & (np.abs(now - level) > RAMP * sd)
    return late & left & ((past - level) * np.sign(now - level) > 2 * sd)


def _spikes(series: Matrix, floor: Vector, one_in: int) -> Mask:
    """The most points, fewer than one in `one_in`, that the remaining ones would each call a change."""
    known = count(series)
    centred = series - median(series)
    order = np.argsort(np.abs(centred), axis=0, kind="stable")
    ordered = np.take_along_axis(centred, order, 0)
    kept = np.arange(1.0, len(series) + 1)[:, None]
    means = np.cumsum(ordered, axis=0) / kept
    variances = (np.cumsum(ordered**2, axis=0) - kept * means**2) / np.maximum(kept - 1, 1)
    z = (ordered[1:] - means[:-1]) / np.sqrt(np.maximum(variances[:-1], floor**2) * (1 + 1 / kept[:-1]))
    # The more points are set aside, the tighter the rest look by chance.
    ways = special.comb(known, kept[:-1]) ** 0.75
    apart = two_sided(z, np.maximum(kept[:-1] - 1, 1)) * ways < SPIKE_CHANCE * known
    apart &= (kept[:-1] >= FEWEST_WEEKS) & ((known - kept[:-1]) * one_in < known)
    spikes = np.zeros(series.shape, bool)
    np.put_along_axis(spikes, order[1:], np.logical_or.accumulate(apart, axis=0), 0)
    return spikes & np.isfinite(series)
