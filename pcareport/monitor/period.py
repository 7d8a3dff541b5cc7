"""One judged period, in the measures' own units."""

import datetime as dt
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from pcareport.data.measurements import emptiness
from pcareport.data.to_numpy import matrix
from pcareport.monitor.alerts import Cell, Step
from pcareport.monitor.detect import Detector
from pcareport.monitor.history import History
from pcareport.monitor.robust import filled, only, ratio, varies
from pcareport.monitor.series import Series
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Indices, Mask, Matrix, Vector

MOST_MOVERS = 10
# A subject that has rows in a smaller share of the periods comes and goes, as a club's home matches do.
MOSTLY_PRESENT = 0.8


@dataclass(frozen=True)
class Mover:
    subject: str
    kind: str
    variable: str
    value: float
    usual: float
    share: float
    """Of the series' move or, if that is larger, the net move of all the subjects."""
    size: float
    """Its share of what was expected of all the subjects."""
    gross: float
    """Its share of the moves in the same direction, which others may have offset."""


@dataclass(frozen=True, eq=False)
class Trend:
    """A series up to the judged period, with what was expected and the usual range. NaN where unknown."""

    periods: tuple[dt.date, ...]
    values: Vector
    usual: Vector
    low: Vector
    high: Vector


@dataclass(frozen=True, eq=False)
class PeriodRows:
    """What the components are made of: a period's subjects or, without a label, its rows."""

    values: Matrix
    labels: pl.Series
    groups: pl.Series


@dataclass(frozen=True, eq=False)
class JudgedPeriod:
    history: History
    detector: Detector
    now: int
    baseline: tuple[int, ...]
    """The earlier periods that give the components, and the usual days, subjects and correlations."""
    fixed: bool
    """Whether the baseline stays put, so that later periods teach nothing."""

    @property
    def series(self) -> Series:
        return self.detector.series

    @property
    def step(self) -> Step:
        return self.detector.steps[self.now]

    @property
    def start(self) -> dt.date:
        return self.series.panel.periods[self.now]

    @property
    def values(self) -> Matrix:
        return np.asarray(self.series.values[self.now])

    @cached_property
    def usual(self) -> Matrix:
        usual = self._in_units(self.step.expected)
        # Of a count that ended long ago, smoothing leaves a trace.
        largest = filled(np.abs(self.series.values[: self.now + 1])).max(axis=0)
        trace = np.maximum(np.minimum(self.series.grain, 1) / 1000, 1e-12 * largest.max(axis=0))
        trace = np.maximum(trace, np.minimum(largest / 10_000, 0.5) * (self.values == 0))
        return np.where(np.abs(usual) < trace, 0, usual)

    @cached_property
    def with_the_rest(self) -> Matrix:
        return self._in_units(self.step.expected + self.step.shared)

    @cached_property
    def signed(self) -> Mask:
        """By measure: whether it can be negative, as a balance can. One refund is no sign of that."""
        past = self.series.values[: self.now + 1]
        often = (past < 0).sum(axis=(0, 1)) > np.isfinite(past).sum(axis=(0, 1)) / 10
        return np.asarray(often | (past[:, 0] < 0).any(axis=0))

    @cached_property
    def z(self) -> Matrix:
        return ratio(self.step.misses, self.step.sd)

    @cached_property
    def excluded(self) -> dict[str, str]:
        """The measures that this period cannot use, with the reason."""
        panel, columns = self.series.panel.select(slice(self.now + 1)), self.history.columns
        cells, counts = panel.means.reshape(-1, len(panel.measures)), panel.counts.sum(axis=1)
        varying = (
            varies(cells) | (panel.variances > (1e-9 * panel.means) ** 2).any(axis=(0, 1)) | panel.summed
        )
        # A flag that all subjects share, such as "holiday", describes the calendar and not the business.
        apart = (np.fmax.reduce(panel.means, 1) > np.fmin.reduce(panel.means, 1)).any(axis=0)
        flags = (
            ~apart & ((cells == 0) | (cells == 1) | np.isnan(cells)).all(axis=0) & (cells == 1).any(axis=0)
        )
        # A column counts from the first period that has it.
        rows, recent = panel.rows.sum(axis=1) @ (counts > 0), counts[list(self.baseline)].sum(axis=0)
        excluded = {}
        for at, name in enumerate(panel.measures):
            now, before, reason = counts[-1, at], counts[:-1, at].sum(), None
            if not now or (self.now and not before):
                reason = "added" if now else "removed" if recent[at] else "ended" if before else "empty"
            elif not varying[at] and rows[at] > 1:
                reason = "constant"
            elif name not in columns.requested:
                reason = "week_flag" if flags[at] else emptiness(rows[at] - now - before, rows[at])
            if reason:
                excluded[name] = reason
        return excluded

    @cached_property
    def used(self) -> Mask:
        return np.array([name not in self.excluded for name in self.series.measures])

    @cached_property
    def columns(self) -> Indices:
        """The measures that `rows` has. Single rows have no count."""
        panel = self.series.panel
        return np.flatnonzero(self.used if panel.labelled else self.used[: len(panel.measures)])

    @cached_property
    def intermittent(self) -> Mask:
        """By subject: whether it has often had no rows since its first, so that having none says nothing."""
        present = self.series.panel.rows[: self.now] > 0
        begun = np.maximum.accumulate(present)
        had, could = (each[list(self.baseline)].sum(axis=0) for each in (present, begun))
        return np.asarray(had < MOSTLY_PRESENT * could)

    def rows(self, period: int) -> PeriodRows:
        panel = self.series.panel
        if not panel.labelled:
            rows = self.history.rows[panel.periods[period]]
            nobody = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
            groups = rows["group"] if panel.groups else nobody
            return PeriodRows(matrix(rows.drop("group"))[:, self.columns], nobody, groups)
        at = np.flatnonzero(
            (panel.rows[period] > 0) & ~self.series.is_total[period] & np.not_equal(panel.subjects, "")
        )
        labels, groups = (
            pl.Series([*names, None], dtype=pl.String) for names in (panel.subjects, panel.groups)
        )
        values = self.series.subjects[period][at][:, self.columns]
        return PeriodRows(values, labels.gather(at), groups.gather(panel.group_of[period, at]))

    def earlier(self, start: dt.date) -> Vector:
        """The whole business in the period that starts on that day. A part is not set beside a whole."""
        at, series = self.detector.seasons.position.get(start, self.now), self.series
        in_full = (series.panel.covered[[at, self.now], : len(series.measures)] == 1).all(axis=0)
        # Nor is an average set beside one of other subjects, if that alone would move it.
        value = series.values[at, 0]
        moved = series.inverse(series.forward(value) + series.mix[self.now, 0] - series.mix[at, 0])
        alike = np.isclose(moved, value, rtol=THRESHOLDS.big_move / 3)
        return only(value, (at < self.now) & np.where(series.summed, in_full, alike))

    def parts(self, series: int, measure: int) -> tuple[Indices, Vector, Vector]:
        """A series' members, what each has now, and what was expected of it, weighted as in the series."""
        panel, members = self.series.panel, self.series.members(self.now, series)
        subjects = members - 1 - len(panel.groups) * panel.labelled
        members, subjects = (each[~self.series.is_total[self.now, subjects]] for each in (members, subjects))
        values, usual = self.values[members, measure], self.usual[members, measure]
        if self.series.summed[measure] and self.series.counter:
            # Of orders: one that has none counts as 0, and one that has just come was not expected.
            counted = (panel.rows[self.now, subjects] > 0) | ~self.intermittent[subjects]
            return members, only(values, counted), filled(usual)
        if self.series.summed[measure]:
            return members, values, usual
        weights = only(panel.counts[self.now, subjects, measure], np.isfinite(values + usual))
        weights = ratio(weights, np.nansum(weights))
        return members, values * weights, usual * weights

    def movers(self, series: int, measure: int) -> list[Mover]:
        """The members, the largest move first."""
        members, values, usual = self.parts(series, measure)
        moves, known = values - usual, np.isfinite(values - usual)
        net, whole = moves[known].sum(), np.abs(usual[known]).sum()
        # The members' moves need not add up to the series' own, as when more of them have rows.
        own = self.values[series, measure] - self.usual[series, measure]
        net = own if own * net < own**2 else net
        return [
            replace(
                self.mover((int(members[at]), measure)),
                share=float(moves[at] / net) if net else 0.0,
                size=float(abs(usual[at]) / (whole or 1)),
                gross=float(moves[at] / moves[moves * moves[at] > 0].sum()),
            )
            for at in np.argsort(-np.abs(moves), kind="stable")[: min(known.sum(), MOST_MOVERS)]
            if moves[at] ** 2 > 0
        ]

    def mover(self, cell: Cell) -> Mover:
        kind, subject = self.series.names[cell[0]]
        value, usual = (float(filled(figures[cell])) for figures in (self.values, self.usual))
        return Mover(subject or "", kind, self.series.measures[cell[1]], value, usual, 0, 0, 0)

    def trend(self, cell: Cell, length: int) -> Trend:
        span = slice(max(self.now + 1 - length, 0), self.now + 1)
        steps = self.detector.steps[span]
        usual, shared, margin = np.array(
            [(s.expected[cell], s.shared[cell], s.margin(cell)) for s in steps]
        ).T
        lines = np.array([usual, usual + shared - margin, usual + shared + margin])
        usual, low, high = self._in_units(lines[..., None] + np.zeros(self.used.shape), cell[0])[..., cell[1]]
        return Trend(self.series.panel.periods[span], self.series.values[span, *cell], usual, low, high)

    def _in_units(self, scaled: Matrix, series: int | slice = slice(None)) -> Matrix:
        """What has never been negative is not expected to be."""
        signed = (self.series.values[: self.now + 1, series] < 0).any(axis=0)
        return np.maximum(self.series.inverse(scaled), np.where(signed, -np.inf, 0))
