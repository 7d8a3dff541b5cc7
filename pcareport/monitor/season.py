"""What the same period of earlier years says about this one."""

from dataclasses import dataclass

import numpy as np

from pcareport.monitor.periods import Calendar
from pcareport.monitor.robust import MEDIAN_ABSOLUTE, count, filled, mean, median, only
from pcareport.monitor.series import Series
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Mask, Matrix

# Periods on either side in the running median. A bump that lasts longer counts as a change of level.
HALF_WINDOW = 6
# Seasons change. Of this many years, three may be lost to a pandemic.
MOST_YEARS = 7


@dataclass(frozen=True)
class Effects:
    """By series and measure, on the transformed scale."""

    bump: Matrix
    """How far the period stood from the running median."""
    marked: Matrix
    """The same where it is too large to be noise, else 0."""
    slope: Matrix
    """How far the running median moved."""
    possible: Matrix
    """A marked bump that only last year had, less `marked`. It may have been an accident."""


class Seasons:
    def __init__(self, series: Series, values: Matrix, calendar: Calendar) -> None:
        self.periods, self.values, self.calendar = series.panel.periods, values, calendar
        self.series = series
        self.position = {start: at for at, start in enumerate(self.periods)}
        self.smooth: dict[int, Matrix] = {}
        self.noise: dict[int, Matrix] = {}

    def effects(self, now: int) -> Effects:
        start, calendar = self.periods[now], self.calendar
        years = range(1, min(start.year - self.periods[0].year + 1, MOST_YEARS) + 1)
        same = [self.position.get(calendar.years_before(start, back), now) for back in years]
        same = [at for at in same if 0 < at < now - HALF_WINDOW]
        alike = [self.position.get(calendar.counterpart(start, back), now) for back in years]
        alike = [at for at in alike if at < now - HALF_WINDOW]
        # A month cannot move with Easter, but it can heed the years that had Easter in it too.
        alike = [at for at in alike if not calendar.unlike(start, self.periods[at])] or alike
        zero = np.zeros(self.values.shape[1:])
        if not alike:
            return Effects(zero, zero, zero, self._holiday(now))
        limit = THRESHOLDS.outlying * self._noise(now)
        bumps, clear = (np.array(each) for each in zip(*(self._bump(at, limit) for at in alike), strict=True))
        # The edge of a step is no season, unless most years have it: then it is the shoulder of a long peak.
        alongside = (bumps * np.sign(bumps[:, None]) >= np.abs(bumps[:, None]) / 2).sum(axis=1)
        bumps *= clear | (alongside > np.maximum(count(bumps) / 2, 1))
        bump, last = _consensus(bumps, limit), filled(only(bumps[0], np.abs(bumps[0]) > limit))
        # A peak that came once is expected again, but a dip is as likely to have been a storm or a strike,
        # and a peak that the whole business did not share a stroke of luck.
        bump = np.where((count(bumps) == 1) & (last != 0) & ((last < 0) | (last[0] <= 0)), 0, bump)
        marked = np.where(np.abs(bump) > limit, bump, 0)
        slopes = np.array([self._smooth(at) - self._smooth(at - 1) for at in same]).reshape(-1, *zero.shape)
        slopes = only(slopes, (count(slopes) > 1) | (np.abs(slopes) <= limit))
        # One year cannot tell a season from growth that has since ended.
        slope = _consensus(slopes, limit) * np.minimum(count(slopes) / 2, 1)
        return Effects(bump, marked, slope, np.where(last != 0, last - marked, 0))

    def _bump(self, at: int, limit: Matrix) -> tuple[Matrix, Mask]:
        """0 for one huge order; and whether it is clearly not the edge of a step."""
        series, smooth = self.series, self._smooth(at)
        lucky = (series.values[at] - series.inverse(smooth + series.mix[at])) ** 2 < 4 * series.sampling[at]
        bump, before = self.values[at] - smooth, self.values[max(at - HALF_WINDOW, 0) : at]
        sides = [
            only(median(before), count(before) >= self.calendar.year // 16),
            median(self.values[at + 1 : at + HALF_WINDOW + 1]),
        ]
        stands_out = np.all([(self.values[at] - side) * bump >= bump**2 / 4 for side in sides], axis=0)
        return bump * ~lucky, stands_out | (np.abs(bump) <= limit)

    def _holiday(self, now: int) -> Matrix:
        """In the first year, what earlier weeks with as many days off did."""
        days = self.calendar.days_off(self.periods[now]) * (self.calendar.period == "week")
        alike = [at for at in range(now - 1) if days and self.calendar.days_off(self.periods[at]) == days]
        bumps = [self.values[at] - median(self.values[max(at - HALF_WINDOW, 0) : now][:13]) for at in alike]
        return filled(median(np.array(bumps).reshape(-1, *self.values.shape[1:])))

    def _smooth(self, at: int) -> Matrix:
        if at not in self.smooth:
            self.smooth[at] = median(self.values[max(at - HALF_WINDOW, 0) : at + HALF_WINDOW + 1])
        return self.smooth[at]

    def _noise(self, now: int) -> Matrix:
        """The typical step from one period to the next, in the last year and a half; renewed each quarter."""
        year = self.calendar.year
        end = now - now % (year // 4)
        if end not in self.noise:
            steps = np.diff(self.values[max(end - year * 3 // 2, 0) : end], axis=0)
            self.noise = {end: median(np.abs(steps)) / MEDIAN_ABSOLUTE / np.sqrt(2)}
        return self.noise[end]


def _consensus(years: Matrix, limit: Matrix) -> Matrix:
    """The mean of the years that are near their median. Of two that disagree, the smaller is believed."""
    centre = median(np.concatenate([years, only(0.0, count(years) % 2 == 0)[None]]))
    return filled(filled(mean(only(years, np.abs(years - centre) <= limit)), centre))
