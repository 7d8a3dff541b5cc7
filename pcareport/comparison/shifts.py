"""Whether everything, or one group, moved by more than it does from week to week."""

from dataclasses import dataclass, replace

import numpy as np

from pcareport.comparison.layers import Layers
from pcareport.comparison.panel import Evidence, Known, Panel
from pcareport.comparison.robust import count, only, ratio, zeroed
from pcareport.comparison.scales import Scales
from pcareport.comparison.series import Noise, forecast, two_sided
from pcareport.stats.arrays import Mask, Matrix

# With too few weeks to measure it, a shift's weekly variation is taken as this share of a row's.
ASSUMED_LABELLED, ASSUMED_UNLABELLED = 0.45, 0.05
FEWEST_ROWS_TO_ASSUME = 5
# A variable is blamed in the light of the others only if it also looks odd by itself.
VISIBLE = 2.0
CLEAR = 3.5
# A drifting average is credited with steps of at least this share of a row's standard deviation.
STRIDE = 0.5
# Subjects follow a common shift unevenly, by about this share of it.
UNEVEN = 0.15


@dataclass(frozen=True)
class Shifts:
    overall: Evidence
    groups: Evidence
    apart: Mask
    """The groups that changed, and so have no say in the common shift."""


def judge_shifts(
    panel: Panel, layers: Layers, scales: Scales, overall: Known, groups: Known, level: float
) -> Shifts:
    """Groups are set apart a few at a time, lest the one that moved make all the others look moved."""

    def judge_overall(among: Mask) -> Evidence:
        shift, rows = layers.common(among)
        return _judge(shift[:, None], ratio(np.ones(1), rows)[:, None], overall, 0, panel, layers, scales)

    apart = np.zeros(len(panel.groups) + 1, bool)
    everyone = judge_overall(~apart)
    if not panel.groups:
        return Shifts(everyone, _nobody(everyone), apart)
    apart[:-1] = groups.direction.any(axis=1)
    present = layers.counts[-1].any(axis=1)
    apart &= (present & ~apart).any()
    common, batch = everyone, 1 + len(panel.groups) // 10
    while True:
        if apart.any():
            common = judge_overall(~apart)
        contrasts, sampling = _against_the_rest(layers, apart)
        if panel.labelled:  # one label's change is its own, not its group's
            contrasts = only(contrasts, layers.counts[:, :-1] > 1)
        # Until a group is set apart, the common shift may be that group's alone.
        shift = clear_gap(common) * (1 if apart.any() else 0.5)
        found = _judge(contrasts, sampling, groups, (UNEVEN * shift) ** 2, panel, layers, scales)
        own = layers.shifts[-1, :-1] - (layers.common(~apart)[0][-1] - common.gap)
        found = without_bystanders(replace(found, shared=found.shared + clear_gap(common)), own, common)
        chance = np.where(apart[:-1], 1, found.chance.min(axis=1))
        flagged = np.flatnonzero(chance <= level)
        if not flagged.size or (present & ~apart).sum() < 2:
            return Shifts(common, found, apart)
        # When half the groups move, the contrasts cannot say which half; their own levels can.
        main = found.chance[flagged].argmin(axis=1)
        moved = np.abs(own[flagged, main]) > np.abs(own - found.gap)[flagged, main]
        apart[flagged[np.lexsort((chance[flagged], ~moved))[:batch]]] = True


def clear_gap(common: Evidence) -> Matrix:
    return np.where(np.abs(common.z) > CLEAR, common.gap, 0)


def without_bystanders(found: Evidence, own: Matrix, common: Evidence) -> Evidence:
    """One that stayed at its `own` usual level while the rest moved has not changed."""
    stayed = (np.abs(common.z) > VISIBLE) & (own * np.sign(found.gap) < np.abs(found.gap) / 4)
    return replace(found, chance=np.where(stayed, 1, found.chance))


def _against_the_rest(layers: Layers, apart: Mask) -> tuple[Matrix, Matrix]:
    shift, rows = (part[:, None] for part in layers.common(~apart))
    shifts, counts = layers.shifts[:, :-1], layers.counts[:, :-1]
    inside = counts * ~apart[:-1, None]
    rest = ratio(shift * rows - zeroed(shifts) * inside, rows - inside)
    sampling = ratio(np.ones(1), counts) + ratio(np.ones(1), rows - inside)
    return shifts - rest, sampling


def _judge(
    series: Matrix,
    sampling: Matrix,
    known: Known,
    allowance: Matrix | float,
    panel: Panel,
    layers: Layers,
    scales: Scales,
) -> Evidence:
    """Each variable is tested alone, and again less what the other variables would predict of it."""
    weeks, shape = len(series), series.shape[1:]

    def spread_out(values: Matrix) -> Matrix:
        return np.broadcast_to(values, shape).ravel()

    def test(series: Matrix, unit: Matrix, floor: Matrix) -> Evidence:
        share = ASSUMED_LABELLED if panel.labelled else ASSUMED_UNLABELLED
        assumed = only(share**2 * unit, layers.counts[-1].sum(axis=0) >= FEWEST_ROWS_TO_ASSUME)
        noise = Noise(
            (sampling * unit).reshape(weeks, -1),
            spread_out(only(assumed, ~scales.slow)),
            spread_out(floor),
            spread_out(STRIDE * np.sqrt(unit)),
            np.broadcast_to(scales.slow, shape).ravel(),
        )
        past = only(series[:-1], ~known.spells).reshape(weeks - 1, -1)
        ahead = forecast(past, series[-1].ravel(), panel.times, noise)
        gaps = series - ahead.expected.reshape(shape)
        z = gaps[-1] / np.sqrt(ahead.variance.reshape(shape) + allowance * unit / variance)
        chance = two_sided(z, ahead.degrees.reshape(shape))
        usual = ahead.usual_weeks.reshape(-1, *shape)
        return Evidence(gaps, z, chance, usual, ahead.drifting.reshape(shape), np.zeros(shape))

    variance = np.where(np.isnan(layers.variance), scales.floor**2, layers.variance)
    floor = np.fmax(scales.floor, scales.grain * np.sqrt(sampling[-1]) / 2)
    alone = test(series, variance, floor)
    fresh = known.direction != np.sign(alone.gap)

    usable = np.concatenate([alone.usual_weeks & ~alone.drifting, np.isfinite(alone.z)[None]])
    standard = only(alone.gaps, usable & ~alone.drifting) / np.sqrt(variance)
    weights = layers.precision / np.sqrt(np.diag(layers.precision))
    residuals = only(zeroed(standard) @ weights, np.isfinite(standard))
    given = test(residuals, np.ones(len(variance)), floor / np.sqrt(variance))
    trusted = (alone.z * np.sign(given.z) > VISIBLE) & fresh.all(axis=1, keepdims=True)
    # The two tests of a variable overlap, so together they count as two only where variables are correlated.
    tests = float(count(alone.z, (0, 1))) * min(np.abs(weights).sum() / len(weights), 2)
    chance = np.fmin(np.fmin(alone.chance, only(given.chance, trusted)) * tests, 1)
    return replace(alone, chance=np.where(fresh & np.isfinite(alone.z), chance, 1))


def _nobody(like: Evidence) -> Evidence:
    none = like.z[:0]
    return Evidence(like.gaps[:, :0], none, none, like.usual_weeks[:, :0], like.drifting[:0], none)
