"""The scale on which each variable is judged, and the smallest noise that it is credited with."""

from dataclasses import dataclass

import numpy as np

from pcareport.comparison.robust import count, mean, median, only, ratio, stacked, total
from pcareport.comparison.series import FEWEST_FOR_DRIFT
from pcareport.stats.arrays import Mask, Matrix, Vector

PLAIN, ROOT, LOG = range(3)
# Business figures mostly move in proportion, so logs are taken unless the data speaks against them.
HEAD_START = np.array([0.0, 0.0, 2.0])
SAMPLED_LABELS = 400
# A week's typical step over the typical distance from the median is 1.4 for noise, 0.75 for a random walk.
SLOW_PACE, SMOOTH_PACE = 0.8, 1.05
# The least noise, as a share of the level. A smooth variable's past understates what it can do.
SMOOTH_FLOOR, NOISY_FLOOR, UNLABELLED_FLOOR = 0.0125, 0.004, 0.001
WHOLE_NUMBER_FLOOR = 0.6
# The typical move in six weeks over that in one is 1 for noise, 2.4 for a random walk and 6 for a trend.
LONG_LAG, WANDERING, FEWEST_FOR_WANDERING = 6, 2.2, 26


@dataclass(frozen=True)
class Transform:
    """Plain values, square roots or logs. Logs turn straight below `knee`, so zero and losses pass."""

    kinds: Vector
    knee: Vector

    def forward(self, values: Matrix) -> Matrix:
        result = values.copy()
        logs, roots = self.kinds == LOG, self.kinds == ROOT
        result[..., logs] = np.arcsinh(values[..., logs] / self.knee[logs])
        part = values[..., roots] / self.knee[roots]
        result[..., roots] = np.sign(part) * (np.sqrt(np.abs(part) + 0.25) - 0.5)
        return result

    def inverse(self, values: Matrix) -> Matrix:
        result = values.copy()
        logs, roots = self.kinds == LOG, self.kinds == ROOT
        result[..., logs] = np.sinh(np.clip(values[..., logs], -300, 300)) * self.knee[logs]
        result[..., roots] = values[..., roots] * (np.abs(values[..., roots]) + 1) * self.knee[roots]
        return result

    def slope(self, values: Matrix) -> Matrix:
        root = 0.5 / np.sqrt(np.abs(values / self.knee) + 0.25) / self.knee
        return np.where(self.kinds == LOG, 1 / np.hypot(values, self.knee), np.where(self.kinds, root, 1))


@dataclass(frozen=True)
class Scales:
    transform: Transform
    slow: Mask
    """Variables that drift or move in steps, so that last week says more than the average week."""
    smooth: Mask
    """Those, and others whose weeks run together."""
    floor: Vector
    """The least standard deviation of any average, on the transformed scale."""
    grain: Vector
    """The least standard deviation of one whole-number cell; 0 for other variables."""


def choose_scales(baseline: Matrix, current: Matrix, labelled: bool, wandering: Mask) -> Scales:
    """`baseline` is weeks by rows by variables. Only its lack of weeks brings `current` in."""
    cube = baseline if len(baseline) > 1 else np.concatenate([baseline, current[None]])
    cube = cube[:, :: 1 + cube.shape[1] // SAMPLED_LABELS]
    cells = stacked(cube)
    whole = ((cells == np.rint(cells)) | np.isnan(cells)).all(axis=0)
    size = np.nan_to_num(median(only(np.abs(cells), cells != 0)), nan=1.0)
    smallest = np.fmin.reduce(only(cells, cells > 0), initial=np.inf)
    knee = np.where(whole, np.maximum(np.minimum(smallest, size) / 5, 2), np.minimum(smallest, size) / 5)
    knee = np.where((cells == 0).any(axis=0), np.maximum(knee, size / 5), knee)
    fits = [_fit(cube, Transform(np.full(len(knee), kind), knee), labelled) for kind in (PLAIN, ROOT, LOG)]
    kinds = np.argmax(np.array(fits) + HEAD_START[:, None], axis=0)
    varied = np.fmax.reduce(cells) > smallest
    transform = Transform(np.where(varied & ~(cells < 0).any(axis=0), kinds, PLAIN), knee)

    pace = weekly_pace(transform.forward(cube)) if labelled else np.full(len(knee), np.inf)
    slow = ((pace < SLOW_PACE) | wandering) & (len(cube) >= FEWEST_FOR_DRIFT) | (pace == 0)
    smooth = (pace < SMOOTH_PACE) | wandering
    level = np.nan_to_num(median(cells))
    # A level that is large only by its origin, like 99.9% uptime, must not raise the floor.
    between = np.sqrt(mean((cells - level) ** 2)) if cube.shape[1] > 2 else np.zeros(len(knee))
    reach = np.fmin(np.where(level == 0, size, np.abs(level)), only(25 * between, between > 0))
    slope = transform.slope(level)
    share = np.where(smooth | (len(cube) < FEWEST_FOR_DRIFT), SMOOTH_FLOOR, NOISY_FLOOR)
    floor = (share if labelled else UNLABELLED_FLOOR) * reach * slope
    return Scales(transform, slow, smooth, floor, whole * WHOLE_NUMBER_FLOOR * transform.slope(level + 0.5))


def _fit(cube: Matrix, transform: Transform, labelled: bool) -> Vector:
    """The Box-Cox log-likelihood, with Student's t for the errors so that a spike does not decide."""
    values = transform.forward(cube)
    if labelled:
        values = values - median(values)
    if cube.shape[1] > 4 or not labelled:
        values = values - median(values, 1)[:, None]
    squares = stacked(values) ** 2
    variance = mean(squares) + 1e-300
    least = variance * 1e-3
    for _ in range(6):
        variance = np.maximum(mean(5 * squares / (4 + squares / variance)), least)
    errors = -2.5 * total(np.log1p(squares / variance / 4)) - count(squares) * np.log(variance) / 2
    return np.nan_to_num(errors + total(only(np.log(transform.slope(stacked(cube))), squares >= 0)))


def weekly_pace(cube: Matrix) -> Vector:
    """A week's typical step over the typical distance from a label's median; 0 if it mostly stays put."""
    steps = np.abs(np.diff(cube, axis=0))
    distances = np.abs(cube - median(cube))
    # A rare count also stays put in most weeks, but at zero.
    stepwise = mean(only(1.0 * (steps == 0), np.isfinite(steps) & (cube[1:] != 0)), (0, 1)) > 0.7
    return np.where(stepwise, 0, median(ratio(median(steps), median(distances))) + 1e-9)


def wanders(year: Matrix) -> Mask:
    """A price or a temperature can rest for a whole baseline. Only a longer past shows that it drifts."""
    if len(year) < FEWEST_FOR_WANDERING:
        return np.zeros(year.shape[2], bool)
    far, near = (median(np.abs(year[lag:] - year[:-lag])) for lag in (LONG_LAG, 1))
    return np.asarray(median(ratio(far, near)) > WANDERING)
