"""Step 2: what was expected, as a weighted mean of plain forecasts (Bates and Granger 1969)."""

import numpy as np

from pcareport.monitor.robust import filled, mean, only, ratio
from pcareport.monitor.season import Effects
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Mask, Matrix

# Each rule for the level is tried with each version of the season.
RULES, SEASONS = 6, 3
DAMPING = 0.5


class Forecaster:
    """Steps through the periods, for all series at once."""

    def __init__(self, shape: tuple[int, ...], levels: list[slice], window: int, year: int) -> None:
        self.levels, self.window, self.decay = levels, min(window, year), 1 - 1 / max(year, 24)
        self.past = np.full((SEASONS, *shape, max(self.window, 9)), np.nan)
        """Seasonally adjusted, the newest last."""
        self.seen = np.zeros(shape, np.intp)
        self.unobserved = np.zeros(shape)
        """For how many periods in a row the forecast has stood in for the value."""
        self.season, self.slow = np.zeros((SEASONS, *shape)), np.zeros(shape)
        self.candidates = np.full((RULES, SEASONS, *shape), np.nan)
        self.errors, self.scored = np.zeros(self.candidates.shape), np.zeros(shape)
        self.wandering = np.zeros(shape)
        """The weight of the last value: near 1 for a random walk, near 0 for noise about a level."""

    def predict(self, effects: Effects) -> Matrix:
        self.slow += effects.slope
        self.season = np.array([effects.marked, effects.marked + self.slow, effects.bump + self.slow])
        past, last = self.past, self.past[..., -1]
        drift = filled(self._median(np.diff(past[..., -9:]), self.seen - 1)) * (
            self.seen > THRESHOLDS.prior_periods
        )
        # A forecast that feeds on itself would carry a summer's rise on for ever.
        drift *= DAMPING**self.unobserved
        long = ratio(filled(past[..., -self.window :]).sum(axis=-1), np.minimum(self.seen, self.window))
        rules = [last, self._median(past[..., -3:], self.seen), self._median(past[..., -8:], self.seen), long]
        # The mean lags a trend by half its window. The peers' drift makes that up with little noise.
        shared = drift.copy()
        for level in self.levels:
            shared[:, level] = filled(mean(only(drift[:, level], self.seen[level] > 0), 1))[:, None]
        lag = (np.minimum(self.seen, self.window) + 1) / 2
        self.candidates = np.array([*rules, long + lag * shared, last + drift]) + self.season
        weights = self._weights()
        self.wandering = weights[[0, -1]].sum(axis=(0, 1))
        return np.asarray((weights * self.candidates).sum(axis=(0, 1)))

    def learn(self, values: Matrix, observed: Mask, scored: Mask, limit: Matrix) -> None:
        """Every series that has begun needs a value. No error counts for more than `limit`."""
        self.unobserved = np.where(observed, 0, self.unobserved + 1)
        errors = np.fmin(np.abs(values - self.candidates), limit)
        scored = scored & (self.seen > 0)
        self.errors = np.where(scored, self.decay * self.errors + errors, self.errors)
        self.scored = np.where(scored, self.decay * self.scored + 1, self.scored)
        self.past[..., :-1] = self.past[..., 1:]
        self.past[..., -1] = values - self.season
        self.seen += np.isfinite(values)

    def move(self, step: Matrix) -> None:
        """As if the level had always been `step` higher."""
        self.past += step[..., None]

    def restart(self, cell: tuple[int, int], level: float) -> None:
        """As if this series had always stood at `level`."""
        past = self.past[:, *cell]
        past[:] = only(level - self.season[:, *cell, None], np.isfinite(past))

    def _weights(self) -> Matrix:
        relative = ratio(self.errors, self.errors.mean(axis=(0, 1)))
        for level in self.levels:
            # A short series is ranked mostly as its peers are.
            peers, own = filled(mean(relative[:, :, level], 2), 1.0)[:, :, None], self.scored[level]
            prior = THRESHOLDS.prior_periods
            if level.stop - level.start < THRESHOLDS.fewest_peers:
                peers = np.ones(1)
            relative[:, :, level] = (own * filled(relative[:, :, level], 1.0) + prior * peers) / (own + prior)
        weights = np.maximum(relative, 1e-3).astype(np.float32) ** -THRESHOLDS.sharpness
        weights = weights.astype(float)
        return np.asarray(weights / weights.sum(axis=(0, 1)))

    @staticmethod
    def _median(window: Matrix, known: np.ndarray) -> Matrix:
        """Along the last axis, of which the last `known` are not NaN."""
        ordered, size = np.sort(window), np.clip(known, 1, window.shape[-1])[None, ..., None]
        low, high = (np.take_along_axis(ordered, at, -1)[..., 0] for at in ((size - 1) // 2, size // 2))
        return only((low + high) / 2, known > 0)
