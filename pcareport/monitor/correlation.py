"""Whether the measures move together differently from before."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from pcareport.monitor.changes import Change, Driver
from pcareport.monitor.memory import Episode, View
from pcareport.monitor.period import JudgedPeriod
from pcareport.monitor.robust import count, filled, mean, only, ratio
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Matrix

FEWEST_ROWS = 2 * THRESHOLDS.fewest_peers
MOST_ROWS, DRAWS_AT_ONCE, MOST_DRAWS = 1000, 40, 4000


def correlation_changes(period: JudgedPeriod, known: Sequence[Episode], seed: int) -> list[Change] | None:
    """At most one, as a second pair would tell the same story. None where there are too few rows to tell."""
    rng = np.random.default_rng(seed)
    earlier = [one for one in known if one.kind == "structure"]
    view, cube = _cube(period, earlier[0] if earlier else None, rng)
    if len(cube) < 2 or np.isfinite(cube[-1]).any(axis=0).sum() < 2:
        return None
    names = [period.series.measures[at] for at in period.columns]
    now, before = _correlation(cube[-1]), _correlation(cube[:-1].reshape(-1, len(names)))
    shift = filled(np.abs(now - before))

    def change(first: int, second: int, usual: float, p_value: float) -> Change:
        driver = Driver(names[first], float(now[first, second]), usual, usual, names[second])
        since = period.start if period.history.columns.date else None
        return Change("structure", None, "new", since, p_value, (driver,), 0.0, view)

    for old in earlier[:1]:
        if old.variable in names and old.partner in names:
            found = change(names.index(old.variable), names.index(old.partner), old.expected, old.p_value)
            if np.isfinite(value := found.drivers[0].value):
                lasts = abs(value - old.expected) >= abs(old.value - old.expected) / 2
                usual = period.series.panel.periods[period.baseline[0]] >= old.since
                return [
                    replace(
                        found,
                        since=old.since,
                        status=("settled" if usual else "continuing") if lasts else "resolved",
                    )
                ]
    share = THRESHOLDS.shares[-1]
    level = period.detector.false_alarm * share
    large = shift.max() >= THRESHOLDS.smallest_correlation_change
    if not large or (p_value := _p_value(cube, period.series.panel.labelled, level, rng)) > level:
        return []
    first = int(
        np.argmax((shift**2).sum(axis=1) * (shift.max(axis=1) >= THRESHOLDS.smallest_correlation_change))
    )
    second = int(np.argmax(shift[first]))
    return [change(first, second, float(before[first, second]), p_value / share)]


def _cube(period: JudgedPeriod, earlier: Episode | None, rng: np.random.Generator) -> tuple[View, Matrix]:
    """By period, row and measure, standardized within each period: the misses once there are enough."""
    series, panel = period.series, period.series.panel
    periods = [*period.baseline, period.now]
    view: View = (earlier and earlier.view) or ("moves" if panel.labelled and len(periods) > 3 else "levels")
    if panel.labelled:
        span, steps = series.levels["row"], period.detector.steps
        misses = [steps[at].misses[span] / period.step.sd[span] for at in periods]
        cube = np.array(misses if view == "moves" else series.forward(series.subjects[periods]))
        # A shift that is reported as a subject's or a group's is not a change of structure as well.
        for alert in period.step.alerts:
            if alert.cell[0] >= span.start:
                cube[-1, alert.cell[0] - span.start] = np.nan
        present = np.flatnonzero(np.isfinite(cube[-1]).any(axis=1) & np.isfinite(cube[:-1]).any(axis=(0, 2)))
        cube = cube[:, rng.permutation(present)[:MOST_ROWS]][..., period.columns]
    else:
        cube = np.full((len(periods), MOST_ROWS, len(period.columns)), np.nan)
        for sample, at in zip(cube, periods, strict=True):
            rows = period.rows(at)
            values = rows.values - _group_means(rows.values, rows.groups.fill_null("").to_numpy())
            sample[: len(values)] = values[rng.permutation(len(values))[:MOST_ROWS]]
        cube = cube[:, np.isfinite(cube).any(axis=(0, 2))]
    cube = cube - mean(cube, 1)[:, None]
    cube = np.clip(ratio(cube, np.sqrt(mean(cube**2, 1))[:, None]), -THRESHOLDS.outlying, THRESHOLDS.outlying)
    enough = count(cube, 1) >= FEWEST_ROWS
    cube = only(cube, (enough & enough[-1] & enough[:-1].any(axis=0))[:, None])
    return view, cube[np.append(count(cube[:-1], (1, 2)) > 0, True)]


def _group_means(values: Matrix, groups: np.ndarray) -> Matrix:
    names, group_of = np.unique(groups, return_inverse=True)
    return np.array([mean(values[group_of == group]) for group in range(len(names))])[group_of]


def _p_value(cube: Matrix, labelled: bool, level: float, rng: np.random.Generator) -> float:
    """A permutation test: each subject's row is drawn from any of its periods; without a label, any row is.

    It stops, and gives 1, as soon as the result cannot be under `level`.
    """
    pooled, present = _correlation(cube.reshape(-1, cube.shape[2])), count(cube, 2) > 0
    periods = _distance(_correlation(cube), pooled)
    choices, pool, rows = np.argsort(~present, axis=0, kind="stable"), cube[present], np.arange(cube.shape[1])

    def draw() -> Matrix:
        if labelled:
            picks = (rng.random((DRAWS_AT_ONCE, len(rows))) * present.sum(axis=0)).astype(int)
            return _distance(_correlation(cube[choices[picks, rows], rows]), pooled)
        picks = np.array([rng.choice(len(pool), present[-1].sum(), False) for _ in range(DRAWS_AT_ONCE)])
        return _distance(_correlation(pool[picks]), pooled)

    draws = draw()
    # Where the earlier periods differ by more than chance, this one may differ as much.
    high = periods[:-1].max(), max(float(np.quantile(draws, 1 - 1 / len(periods))), 1e-12)
    restless = high[0] / high[1] if len(periods) > 3 else 1
    observed, needed = periods[-1] / max(restless, 1) * (1 - 1e-9), min(ceil(1 / level), MOST_DRAWS)
    while not (draws >= observed).any():
        if len(draws) >= needed:
            return 1 / (len(draws) + 1)
        draws = np.concatenate([draws, draw()])
    return 1.0


def _correlation(rows: Matrix) -> Matrix:
    """Of the last two axes. A blank counts as the mean, and the loss to each pair is made good."""
    known = np.isfinite(rows).astype(float)
    centred = filled(rows - mean(rows, -2)[..., None, :])
    covariance = ratio(centred.mT @ centred, known.mT @ known)
    sizes = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    return np.clip(ratio(covariance, sizes[..., None] * sizes[..., None, :]), -1, 1)


def _distance(correlations: Matrix, usual: Matrix) -> Matrix:
    """The largest change among the variables: the squares of its changes in Fisher's z, summed."""
    now, before = (np.arctanh(np.clip(matrix, -0.95, 0.95)) for matrix in (correlations, usual))
    return np.asarray((filled(now - before) ** 2).sum(axis=-1).max(axis=-1))
