"""Splitting each value into its label's level, its group's weekly shift, and the rest."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pcareport.comparison.panel import Panel
from pcareport.comparison.robust import count, mean, median, middles, only, ratio, spread, stacked, zeroed
from pcareport.comparison.scales import Scales
from pcareport.stats.arrays import Mask, Matrix, Vector

WILD = 4.5
LEAST_SHRINKAGE = 0.1


@dataclass(frozen=True)
class Layers:
    deviations: Matrix
    """From each row's usual level, on the transformed scale."""
    steady: Mask
    """Cells that count toward their group's shift."""
    shifts: Matrix
    """Each group's mean deviation in each week. A last column holds the rows without a group."""
    counts: Matrix
    variance: Vector
    """Of one row about its group's shift."""
    floor: Vector
    """The least standard deviation of one row."""
    limit: Matrix
    """How far from the shift a row's value is wild."""
    precision: Matrix

    def common(self, among: Mask) -> tuple[Matrix, Matrix]:
        """The mean shift of these groups in each week, and the rows behind it."""
        counts = self.counts[:, among].sum(axis=1)
        return ratio((zeroed(self.shifts) * self.counts)[:, among].sum(axis=1), counts), counts


def split(panel: Panel, values: Matrix, scales: Scales) -> Layers:
    members = [panel.members("group", group) for group in range(len(panel.groups) + 1)]
    floor = np.maximum(scales.floor, scales.grain)
    if panel.labelled:
        deviations, limit, floor = _from_own_level(values, floor)
    else:
        deviations = values.copy()
        for rows in filter(len, members):
            deviations[:, rows] -= mean(values[:-1, rows], (0, 1))
        scatter = deviations - mean(deviations, 1)[:, None]
        limit = np.broadcast_to(WILD * np.fmax(np.sqrt(mean(scatter**2, (0, 1))), floor), values.shape[1:])

    shifts = np.full((len(values), len(members), values.shape[2]), np.nan)
    counts, steady, rest = np.zeros(shifts.shape), np.zeros(values.shape, bool), np.zeros(values.shape)
    overall = np.clip(0, *middles(deviations, 1))
    for group, rows in enumerate(members):
        if len(rows):
            cells = deviations[:, rows]
            # Of two rows that disagree, the one nearer to everybody else is believed.
            anchor = np.clip(overall, *middles(cells, 1))[:, None]
            if panel.labelled:
                cells = only(cells, np.abs(cells - anchor) <= limit[rows])
            else:
                cells = np.clip(cells, anchor - limit[rows], anchor + limit[rows])
            shifts[:, group], counts[:, group] = mean(cells, 1), count(cells, 1)
            steady[:, rows] = np.isfinite(cells)
            size = counts[:, [group]]
            rest[:, rows] = (cells - shifts[:, [group]]) * np.sqrt(ratio(size, size - 1))

    # One baseline week is each label's level, and leaves only the judged week to show any scatter.
    weeks = len(values) - 1
    sample = stacked(rest[1:] / np.sqrt(2) if panel.labelled and weeks == 1 else rest[:-1])
    variance = mean(sample**2) * (weeks / (weeks - 1) if panel.labelled and weeks > 1 else 1)
    variance = np.maximum(variance, scales.floor**2)
    sample = zeroed(sample[np.isfinite(sample).any(axis=1)]) * ~scales.slow
    inverse = precision(sample.T @ sample, len(sample))
    return Layers(deviations, steady, shifts, counts, variance, floor, limit, inverse)


def precision(products: Matrix, rows: float) -> Matrix:
    """The inverse correlation matrix, shrunk so that few rows or duplicate columns leave it tame."""
    sizes = np.sqrt(np.diag(products))
    shrinkage = max(LEAST_SHRINKAGE, len(sizes) / (len(sizes) + rows))
    correlation = (1 - shrinkage) * zeroed(ratio(products, np.outer(sizes, sizes)))
    np.fill_diagonal(correlation, 1)
    return np.linalg.inv(correlation).astype(float)


def _from_own_level(values: Matrix, floor: Vector) -> tuple[Matrix, Matrix, Vector]:
    """Median polish finds the wild cells; the level is then the mean of the others."""
    common = median(values - median(values[:-1]), 1)[:, None]
    own = values - common
    rest = own - median(own[:-1])
    steps = spread(stacked(np.diff(own, axis=0))) / np.sqrt(2)
    scale = np.fmax(np.fmax(steps, spread(stacked(rest[:-1]))), floor)
    scales = np.fmax(scale, 0.8 * spread(rest[:-1]))
    # Where several labels have had far-out values, as with rare refunds, such values are normal.
    records = np.sort(zeroed(np.fmax.reduce(np.abs(rest[:-1]) / scales)), axis=0)
    rank = max(3, len(records) // 20)
    if len(records) > rank:
        normal = -special.ndtri(rank / 2 / np.maximum(count(stacked(rest[:-1])), 2 * rank))
        wildness = records[-rank] / (1.5 * normal)
        floor = np.where(wildness > 1, scale * wildness, floor)
    limit = WILD * np.fmax(scales, floor) * (1 + 8 / np.maximum(count(np.diff(own, axis=0), (0, 1)), 8))
    return values - mean(only(own, np.abs(rest) <= limit)[:-1]), limit, floor
