"""An alert's life: opened by a surprise, and ended when the figure is back or has become the new level."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from pcareport.monitor.forecast import Forecaster
from pcareport.monitor.robust import filled, quantile
from pcareport.monitor.series import Level
from pcareport.monitor.surprise import FEWEST_MISSES
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Matrix

Cell = tuple[int, int]
"""A series and a measure."""


@dataclass(frozen=True)
class Alert:
    cell: Cell
    since: int
    raised: int
    """The period in which it last was news: when it began, or clearly deepened."""
    p_value: float
    gaps: tuple[float, ...]
    """Its miss in each period that had a value."""
    grounded: bool = True
    """Whether enough periods came before it to vouch for the level then."""
    state: Literal["open", "unseen", "resolved", "settled"] = "open"

    @property
    def direction(self) -> int:
        return 1 if self.gaps[0] > 0 else -1


@dataclass(frozen=True, eq=False)
class Step:
    """What was made of one period. The arrays are by series and measure, on the transformed scale."""

    expected: Matrix
    shared: Matrix
    """The part of the miss that the series shares with its peers."""
    misses: Matrix
    """The rest."""
    noise: Matrix
    """Its standard deviation in an ordinary period, and `sd` that in this one."""
    sd: Matrix
    degrees: Matrix
    budget: Matrix
    """The p-value under which a miss is news."""
    least: Matrix
    """The smallest miss that is news."""
    marked: Matrix
    """The seasonal peak or dip in `expected`."""
    correlations: dict[Level, Matrix]
    alerts: tuple[Alert, ...]
    """Those that are open, and those that ended in this period."""

    def margin(self, cell: Cell) -> float:
        """Half the width of the usual range."""
        t = -special.stdtrit(self.degrees[cell], self.budget[cell] / 2)
        return float(np.maximum(t * self.sd[cell], self.least[cell]))


class Alerts:
    def __init__(self, values: Matrix, forecaster: Forecaster, window: int, year: int) -> None:
        self.values = values
        self.forecaster, self.year, self.settling = forecaster, year, max(min(window, year // 2), 2)
        self.open: dict[Cell, Alert] = {}

    def follow(self, now: int, step: Step, news: Matrix, learn: bool) -> tuple[Alert, ...]:
        """`news` has the p-value of each miss that is news. Without `learn`, none is the new level."""
        alerts = [self._outcome(now, alert, step, learn) for alert in self.open.values()]
        self.open = {alert.cell: alert for alert in alerts if alert.state in ("open", "unseen")}
        for series, measure in np.argwhere(np.isfinite(news)).tolist():
            cell = series, measure
            ended = next((alert for alert in alerts if alert.cell == cell), None)
            if not ended or (ended.state == "resolved" and step.misses[cell] * ended.direction < 0):
                self.open[cell] = Alert(
                    cell,
                    now,
                    now,
                    float(news[cell]),
                    (float(step.misses[cell]),),
                    bool(self.forecaster.seen[cell] >= FEWEST_MISSES),
                )
        # What has swung from too high to too low is not back to normal.
        return (*self.open.values(), *(alert for alert in alerts if alert.cell not in self.open))

    def _outcome(self, now: int, alert: Alert, step: Step, learn: bool) -> Alert:
        cell, sign = alert.cell, alert.direction
        if np.isnan(miss := float(step.misses[cell])):
            return replace(alert, state="unseen" if now - alert.since < self.year else "settled")
        # It has not recovered if the others have merely joined it.
        gap = max(miss * sign, (miss + step.shared[cell]) * sign)
        earlier, age, sd = np.array(alert.gaps) * sign, len(alert.gaps), float(filled(step.sd[cell]))
        alert = replace(alert, gaps=(*alert.gaps, float(gap * sign)), state="open")
        # What wanders anyway is less sure of the level that it would have had.
        wander = sd * np.sqrt(1 + min(age, 4) * self.forecaster.wandering[cell])
        if gap < max(min(earlier[0] / 2, 2 * sd), step.least[cell] / 2):
            return replace(alert, state="resolved")
        if miss * sign - earlier.max() > max(step.margin(cell), earlier.max() / 2):
            return replace(alert, raised=now)
        depth = gap / -np.log(THRESHOLDS.collapsed) * (sign < 0)
        wait = round(np.clip(gap / THRESHOLDS.settling, 2, self.settling if depth < 0.5 else self.year // 2))
        steady = age >= wait and gap > np.median(earlier[-wait:]) - 2 * sd
        lasting = (steady and depth < 1) or age >= self.year or not alert.grounded
        lasting |= age >= 2 and self._is_ordinary(now, alert)
        settled = learn and (lasting or (age > 2 and gap < 2 * wander))
        return replace(alert, state="settled") if settled else alert

    def _is_ordinary(self, now: int, alert: Alert) -> bool:
        """Whether a quarter of the year before went as far. What ebbs after a wave has not collapsed."""
        line = self.values[:, *alert.cell] * alert.direction
        before = line[max(alert.since - self.year, 0) : alert.since]
        return bool(np.isfinite(before).sum() > self.year / 2 and line[now] <= quantile(before, 0.75))
