"""Step 1: the whole business, each group and each subject, as a series for each measure."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pcareport.data.names import fold
from pcareport.model import frames
from pcareport.monitor.panel import Panel
from pcareport.monitor.robust import count, filled, mean, median, only, quantile, ratio, spread
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Indices, Mask, Matrix, Vector

Level = Literal["overall", "group", "row"]
LEVELS: tuple[Level, ...] = ("overall", "group", "row")
TOTAL = re.compile(
    r"(grand ?)?total.*|.*\btotal|all( .*)?|overall|national|nationwide|.*[合総]計|計|全[国体社店].?"
)
PLAIN_KNEE = 1e6
# Subjects take turns if, in most periods, more than this share of the last period's have no rows.
TAKING_TURNS = 0.5
MOST_ADDED = 30


@dataclass(frozen=True, eq=False)
class Series:
    """Arrays by period, series and measure. The series are the whole business, the groups, the subjects."""

    panel: Panel
    measures: tuple[str, ...]
    sampled: bool
    """Whether a subject has many rows to a day, so that they are a sample of sorts."""
    counter: str | None
    """The measure that counts the rows, where they are transactions."""
    summed: Mask
    values: Matrix
    sampling: Matrix
    """The variance that comes of which rows happened to fall in the period; 0 if rows are no sample."""
    mix: Matrix
    """On the transformed scale: how much of a value comes of subjects or days being absent."""
    is_total: Mask
    """By period and subject."""
    knee: Vector
    grain: Vector
    """The least step of a subject's value: 1 for a count, or the typical size of what is mostly 0."""
    reach: Vector
    """The most that a change is measured against, lest 99.9% falling to 98% look small."""

    @cached_property
    def levels(self) -> dict[Level, slice]:
        first = 1 + len(self.panel.groups)
        spans: dict[Level, slice] = {"overall": slice(0, 1), "group": slice(1, first)}
        spans["row"] = slice(first, first + len(self.panel.subjects) * self.panel.labelled)
        return {level: span for level, span in spans.items() if span.stop > span.start}

    @cached_property
    def names(self) -> tuple[tuple[Level, str | None], ...]:
        subjects = {"overall": [None], "group": self.panel.groups, "row": self.panel.subjects}
        return tuple((level, name) for level in self.levels for name in subjects[level])

    @property
    def subjects(self) -> Matrix:
        return self.values[:, 1 + len(self.panel.groups) :]

    def total_of_measures(self, now: int) -> tuple[int, Mask] | None:
        """A measure that some others, side by side or just two, have lately added up to; and those others."""
        width = len(self.panel.measures)
        lately = self.values[max(now - 6, 0) : now, 0, :width]
        if len(lately) < 3 or not 2 < width <= MOST_ADDED:
            return None
        at, (first, last) = np.arange(width), np.array(np.triu_indices(width, 1))[..., None]
        kinds = self.summed[:width]
        rest = (at != at[:, None]) & (kinds == kinds[:, None])
        parts = np.vstack([rest, (first <= at) & (at <= last), (at == first) | (at == last)])
        sums = filled(lately) @ parts.T
        # A part too small to show in the sum proves nothing.
        telling = (parts & (np.abs(filled(lately[-1])) > 0.01 * np.abs(sums[-1])[:, None])).sum(axis=1)
        # Among many steady measures, some pair comes within a thousandth of a third by chance.
        tolerance = np.where(telling > 2, 0.002, 0.0002)[:, None] * np.abs(lately[:, None])
        adds_up = (np.abs(sums[:, :, None] - lately[:, None]) < tolerance).sum(axis=0) > len(lately) / 2
        found = np.argwhere(adds_up & ~parts & (telling > 1)[:, None])
        if not len(found):
            return None
        return int(found[0, 1]), np.pad(parts[found[0, 0]], (0, len(self.summed) - width))

    def members(self, period: int, series: int) -> Indices:
        """The series that make up this one: its subjects or, without a label, its groups."""
        level, first = self.names[series][0], 1 + len(self.panel.groups)
        if not self.panel.labelled or level == "row":
            return np.arange(1, first if level == "overall" else 1)
        return first + np.flatnonzero((self.panel.group_of[period] == series - 1) | (level == "overall"))

    def forward(self, values: Matrix) -> Matrix:
        """The inverse hyperbolic sine: a logarithm that is straight below the knee, so that 0 passes."""
        return np.asarray(np.arcsinh(values / self.knee))

    def inverse(self, values: Matrix) -> Matrix:
        return np.asarray(np.sinh(np.clip(values, -300, 300)) * self.knee)


def build_series(panel: Panel) -> Series:
    """No period's figures depend on a later one's, once the opening periods have passed."""
    opening = panel.select(slice(THRESHOLDS.opening))
    sampled = bool(opening.rows.sum() > 1.5 * opening.subject_days.sum())
    # Hourly readings are many to a day too, but their number repeats.
    sizes = opening.rows.sum(axis=1) / opening.days
    transactions = sampled and len(sizes) > 2 and np.mean(sizes == np.median(sizes)) < 0.5
    # A table with one date a period breaks its figures down, unless its rows vary as counts of events do.
    transactions &= bool(opening.days.max() > 1 or np.var(sizes) > np.mean(sizes) / 2)
    measures, summed, counter = panel.measures, panel.summed, None
    rows, counts, means, variances = panel.rows[..., None], panel.counts, panel.means, panel.variances
    if transactions:
        counter = frames.unused_name("rows", measures)
        measures, summed = (*measures, counter), np.append(summed, True)
        extra = ((counts, rows), (means, only(1.0, rows > 0)), (variances, 0 * rows))
        counts, means, variances = (np.concatenate(pair, axis=2) for pair in extra)

    # A total counts a blank as the average of the subject's other rows, or a blank day would be a fall.
    own = means * np.where(summed, rows, 1)
    if transactions:
        own[(rows == 0) & np.maximum.accumulate(rows > 0) & summed] = 0
    own_sampling = np.zeros(own.shape)
    if sampled:
        of_total = transactions * rows * (variances + means**2)
        own_sampling = filled(np.where(summed, of_total, ratio(variances, counts - 1)))
        own_sampling *= _dispersion(own[: THRESHOLDS.opening], own_sampling[: THRESHOLDS.opening])
    knee, grain, reach = _scales(own[: THRESHOLDS.opening], summed)

    rank = _total_rank(panel, own[..., np.argmax(summed)]) if summed.any() else _total_rank(panel, None)
    sizes = np.where(summed, 1.0, counts) if sampled else np.ones((1, *own.shape[1:]))
    groups = [panel.group_of == group for group in range(len(panel.groups))]
    parts = []
    for members in (np.ones(rank.shape, bool), *groups):
        at = slice(None) if members.all() else np.flatnonzero(members.any(axis=0))
        top = np.max(rank[:, at] * members[:, at], axis=1, keepdims=True, initial=0)
        counted, cells = (members[:, at] & (rank[:, at] == top))[..., None] * sizes[:, at], own[:, at]
        weights = counted * np.isfinite(cells)
        whole = weights.sum(axis=1)
        weights /= np.where(summed | (whole == 0), 1, whole)[:, None]
        value = only(np.einsum("tsm,tsm->tm", weights, filled(cells)), whole > 0)
        variance, mix = np.zeros((2, *value.shape))
        if sampled:
            variance = (weights**2 * own_sampling[:, at]).sum(axis=1)
        # No order from a subject is a fall in sales. No figure from it is only a gap.
        if (linked := ~summed * (not sampled) | summed * (not transactions)).any():
            mix = _mix(cells, weights, knee) * linked
        parts.append((value, variance, mix))
    values, sampling, mix = (np.stack(part, axis=1) for part in zip(*parts, strict=True))
    if panel.labelled:
        # A subject that alone is the whole business is not a subject as well.
        highest = rank == rank.max(axis=1, keepdims=True)
        own[highest & (highest.sum(axis=1, keepdims=True) == 1)] = np.nan
        own[:, np.equal(panel.subjects, "")] = np.nan
        pairs = ((values, own), (sampling, own_sampling), (mix, np.zeros(own.shape)))
        values, sampling, mix = (np.concatenate(pair, axis=1) for pair in pairs)
    for period in np.flatnonzero(panel.usual_days):
        in_full = values[period] / np.where(summed, panel.covered[period, : len(measures)], 1)
        mix[period] += filled(np.arcsinh(values[period] / knee) - np.arcsinh(in_full / knee))
    return Series(
        panel, measures, sampled, counter, summed, values, sampling, mix, rank > 0, knee, grain, reach
    )


def _dispersion(opening: Matrix, sampling: Matrix) -> Vector:
    """The share of the sampling variance that shows between periods: little if rows follow a timetable."""
    if len(opening) < THRESHOLDS.fewest_peers:
        return np.ones(opening.shape[2])
    seen = filled(spread(np.diff(opening, axis=0)) ** 2 / 2).sum(axis=0)
    return np.minimum(filled(ratio(seen, median(sampling).sum(axis=0)), 1.0), 1)


def _total_rank(panel: Panel, sizes: Matrix | None) -> Indices:
    """By period and subject: in how many of the label's columns it is the total of the others.

    A total is named like one and dwarfs the others, or has equalled the sum of the others in most periods.
    """
    rank = np.zeros(panel.rows.shape, np.intp)
    for column in zip(*panel.keys, strict=True):
        keys, key_of = np.unique(column, return_inverse=True)
        named = np.array([bool(TOTAL.fullmatch(fold(key))) for key in keys])
        if sizes is not None:
            sums = np.array([np.bincount(key_of, period, len(keys)) for period in filled(sizes)])
            rest = sums.sum(axis=1, keepdims=True) - sums
            adds_up = (np.abs(sums - rest) < 0.005 * rest) & ((sums > 0).sum(axis=1, keepdims=True) > 2)
            periods = np.arange(1, len(sums) + 1)[:, None]
            so_far = sums.cumsum(axis=0)
            named = named & (so_far == so_far.max(axis=1, keepdims=True)) & (so_far > rest.cumsum(axis=0) / 3)
            named |= adds_up.cumsum(axis=0) > np.maximum(0.8 * periods, 1)
        rank += named[..., key_of] * (len(keys) > 1)
    return rank * (panel.rows > 0)


def _mix(values: Matrix, weights: Matrix, knee: Vector) -> Matrix:
    """Chain linking: each period, what the new weights alone would do to the last known values."""
    known, mix = values[0], np.zeros((len(values), values.shape[2]))
    # Where subjects take turns, their last values are stale, and linking would only pile up their noise.
    present = np.asarray(np.isfinite(values).any(axis=2))
    left = (present[:-1] & ~present[1:]).sum(axis=1) > TAKING_TURNS * present[:-1].sum(axis=1)
    turns = left.cumsum() > np.maximum(np.arange(1, len(values)) / 2, 1)
    for period in range(1, len(values)):
        before, now = weights[period - 1], weights[period]
        if (before != now).any() and not turns[period - 1]:
            last = filled(filled(known, values[period]))
            old, new = (
                only(np.arcsinh((each * last).sum(axis=0) / knee), each.any(axis=0)) for each in (before, now)
            )
            mix[period] = filled(new - old)
        known = filled(values[period], known)
    return np.asarray(mix.cumsum(axis=0))


def _scales(opening: Matrix, summed: Mask) -> tuple[Vector, Vector, Vector]:
    """Each measure's knee, grain and reach."""
    cells = opening.reshape(-1, opening.shape[2])
    sizes = only(np.abs(cells), cells != 0)
    typical = filled(median(sizes), 1.0)
    whole = ((cells == np.rint(cells)) | np.isnan(cells)).all(axis=0)
    grain = np.where((cells == 0).sum(axis=0) > count(cells) / 4, typical, 1.0 * whole)
    lowest = np.maximum(filled(quantile(sizes, 0.05), 1.0) / 20, 2 * grain)
    knees = np.maximum(lowest, np.outer([0, 0.5, PLAIN_KNEE], typical))
    # Box and Cox's likelihood of the steps, as Laplace errors. Most figures move in proportion, so logs lead.
    steps = [np.diff(np.arcsinh(opening / knee), axis=0).reshape(-1, len(knee)) for knee in knees]
    seen = only(opening[1:].reshape(steps[0].shape), np.isfinite(steps[0]))
    fits = [
        -count(seen) * (np.log(np.maximum(mean(np.abs(step)), 1e-300)) + mean(np.log(np.hypot(seen, knee))))
        for step, knee in zip(steps, knees, strict=True)
    ]
    best = np.argmax(filled(np.array(fits)) + np.outer([1, 0, 0], 4 + count(seen) / 50), axis=0) * ~summed
    best[(cells < 0).sum(axis=0) > count(cells) / 10] = 2
    scatter = np.sqrt(mean((cells - mean(cells)) ** 2))
    reach = np.where(summed | ~(scatter > 0), np.inf, 25 * scatter)
    return knees[best, np.arange(len(best))], grain, reach
