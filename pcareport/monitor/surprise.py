"""Steps 3 and 4: how surprising the misses of one level are, alone and in the light of each other."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pcareport.monitor.robust import count, filled, only, ratio, spread, variance_prior
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Mask, Matrix, Vector

TAILS = np.array(THRESHOLDS.tails, float)
# The fewest earlier misses that give a series a spread of its own, and their worth in degrees of freedom.
FEWEST_MISSES, EFFICIENCY = 3, 0.7


@dataclass(frozen=True)
class Surprise:
    """By series and measure. NaN is "cannot tell"."""

    noise: Matrix
    """The standard deviation in an ordinary period, and `sd` that in this one."""
    sd: Matrix
    degrees: Matrix
    z: Matrix
    leftover: Matrix
    """What the components of the misses leave over, before it is standardized."""
    p_value: Matrix


class Surprises:
    """The earlier misses of the series of one level, and what has been learned from them."""

    def __init__(self, shape: tuple[int, int], window: int, main: int | None) -> None:
        self.window, self.learned = window, 0
        self.heaviest = THRESHOLDS.main_tail * (np.arange(shape[1]) == main)
        self.past = np.full((window, 2, *shape), np.nan)
        """The misses and their leftovers, as a ring."""
        self.products, self.rows = np.zeros((shape[1], shape[1])), 0.0
        self.fit = -np.abs(np.log(TAILS / np.median(TAILS)))
        """The log-likelihood of each weight of tail, from misses that had no part in their own spread."""

    def judge(
        self, misses: Matrix, floor: Matrix, extra: Matrix, assumed: Matrix, correlation: Matrix, part: Vector
    ) -> Surprise:
        """`floor`, `extra` and `assumed` are variances: the least, this period's own, and until measured.

        `part` is the share of a whole period that this one is. Fewer days average out less.
        """
        past = self.past[: self.learned]
        own, known = spread(past) ** 2, count(past) * EFFICIENCY
        variance, degrees = _moderated(own[0], known[0], assumed)
        if not self.learned and len(misses) >= THRESHOLDS.fewest_peers:
            # Two periods show the noise only across the series.
            peers = only(count(misses) - 1, count(misses) >= THRESHOLDS.fewest_peers) + 0 * misses
            variance = np.fmax(variance, spread(misses) ** 2 + 0 * peers)
            degrees = np.fmax(degrees, EFFICIENCY * peers)
        noise = np.sqrt(np.maximum(variance, floor))
        noise *= _restlessness(ratio(misses, np.sqrt(noise**2 / part + extra)))
        sd = np.sqrt(noise**2 / part + extra)
        z = ratio(misses, sd)
        # The far misses of a single series are its events, not its noise. The first periods fit no tail.
        tail = TAILS[np.argmax(self.fit) if len(misses) > 1 and self.learned >= FEWEST_MISSES else -1]
        degrees = np.minimum(degrees, np.maximum(tail, self.heaviest))
        p_value = _two_sided(z, degrees)

        leftover = _leftover(z, correlation)
        variance, second = _moderated(own[1], known[1], np.ones(z.shape))
        leftover_z = only(leftover / np.sqrt(np.maximum(variance, 0.5)), known[1] >= FEWEST_MISSES)
        leftover_z /= _restlessness(leftover_z)
        # When one measure breaks away, all look odd beside it. Only the oddest is blamed.
        odd = np.where(z * np.sign(leftover_z) > THRESHOLDS.visible, np.abs(leftover_z), 0)
        blamed = only(odd, (odd > 0) & (odd == odd.max(axis=1, keepdims=True)))
        if len(correlation) > 1:
            p_value = np.fmin(p_value / 0.75, _two_sided(blamed, np.minimum(degrees, second)) / 0.25)
        return Surprise(noise, sd, degrees, z, leftover, p_value)

    def learn(self, misses: Matrix, found: Surprise, keep: Mask) -> None:
        if not (keep & np.isfinite(misses)).any():
            return
        calm = keep.all(axis=1, keepdims=True)
        self.past[self.learned % self.window] = only(misses, keep), only(found.leftover, calm)
        self.learned += 1
        z = only(found.z, keep)
        # Scaling a whole row, unlike clipping its cells, leaves its pattern as it is.
        rows = filled(z[np.isfinite(z).any(axis=1)])
        rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True) / THRESHOLDS.outlying, 1)
        decay = 1 - 1 / self.window
        self.products, self.rows = decay * self.products + rows.T @ rows, decay * self.rows + len(rows)
        # Only the tail is fitted: given that a miss is beyond 2, how far beyond it goes.
        far = np.minimum(np.abs(z[(np.abs(z) > 2) & (self.learned > FEWEST_MISSES)]), 8)[:, None]
        density = (
            -(TAILS + 1) / 2 * np.log1p(far**2 / TAILS) - special.betaln(TAILS / 2, 0.5) - np.log(TAILS) / 2
        )
        self.fit = decay * self.fit + (density - np.log(special.stdtr(TAILS, -2))).sum(axis=0)

    def correlation(self, prior: Matrix) -> Matrix:
        """Of the misses, shrunk toward `prior` so that few rows leave it tame."""
        sizes = np.sqrt(np.diag(self.products))
        own = filled(ratio(self.products, np.outer(sizes, sizes)), prior)
        weight = self.rows / (self.rows + len(prior) + THRESHOLDS.prior_periods)
        return np.asarray(weight * own + (1 - weight) * prior)


def _moderated(own: Matrix, known: Matrix, assumed: Matrix) -> tuple[Matrix, Matrix]:
    """Each variance drawn toward its peers'. With few peers, all measures scale `assumed` together."""
    prior, worth = variance_prior(own, known)
    few = count(only(own, own > 0)) < THRESHOLDS.fewest_peers
    # Two or three misses cannot show how far the peers differ.
    worth = np.where(
        known.max(axis=0) <= FEWEST_MISSES * EFFICIENCY, np.maximum(worth, count(own) / 2), worth
    )
    if few.any():
        ratios = ratio(own, assumed)
        factor, pooled = variance_prior(ratios.reshape(-1, 1), known.reshape(-1, 1))
        if count(only(ratios, ratios > 0), (0, 1)) < THRESHOLDS.fewest_peers:
            factor, pooled = np.ones(1), 4 * THRESHOLDS.prior_periods / (1 + known)
        prior = np.where(few, factor * assumed, prior)
        worth = np.where(few, pooled * np.isfinite(assumed), worth)
    degrees = worth + known
    variance = ratio(worth * filled(prior) + known * filled(own), degrees)
    # One that is plainly more restless than its peers is not drawn in, and a newcomer may be such a one.
    variance = np.fmax(variance, own / (1 + 4 * np.sqrt(ratio(2, known))))
    young = known < np.minimum(known.max(axis=0), FEWEST_MISSES * EFFICIENCY)
    return only(variance, (degrees >= FEWEST_MISSES * EFFICIENCY) & ~young), degrees


def _restlessness(z: Matrix) -> Matrix:
    """The scatter of each measure where it is plainly more than usual, as in a holiday; else 1."""
    series = count(z)
    if series.max() < THRESHOLDS.fewest_peers:
        return np.ones(z.shape[1])
    scatter = spread(z)
    plain = (series >= THRESHOLDS.fewest_peers) & (
        scatter > 1 + THRESHOLDS.outlying * np.sqrt(ratio(1, series))
    )
    return np.where(plain, scatter, 1)


def _leftover(z: Matrix, correlation: Matrix) -> Matrix:
    """Each miss less what the others predict of it through the components: Hawkins' regression adjustment.

    No component is trusted to have less than a tenth of a measure's variance. A blank is given the
    value that the rest of its row predicts.
    """
    values, vectors = np.linalg.eigh(correlation)
    precision = vectors / np.maximum(values, 0.1) @ vectors.T
    blank, whole = np.isnan(z), filled(z)
    for _ in range(10 * bool((blank.any(axis=1) & ~blank.all(axis=1)).any())):
        whole -= blank * (whole @ precision) / np.abs(precision).sum(axis=0)
    return only(whole @ precision / np.sqrt(np.diag(precision)), ~blank)


def _two_sided(z: Matrix, degrees: Matrix) -> Matrix:
    """Student's t. A miss within one standard deviation is never news, and is not worked out."""
    p_value, far = only(1.0, np.isfinite(z)), np.abs(z) > 1
    p_value[far] = 2 * special.stdtr(degrees[far], -np.abs(z[far]))
    return p_value
