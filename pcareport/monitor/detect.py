"""Step 5: going through the periods in order, and opening and closing alerts under one budget."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from pcareport.monitor.forecast import Forecaster
from pcareport.monitor.periods import Calendar
from pcareport.monitor.robust import count, filled, mean, median, median_of_others, only, ratio
from pcareport.monitor.season import Effects, Seasons
from pcareport.monitor.series import LEVELS, PLAIN_KNEE, Level, Series
from pcareport.monitor.surprise import FEWEST_MISSES, Surprise, Surprises
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Mask, Matrix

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
        quantile = -special.stdtrit(self.degrees[cell], self.budget[cell] / 2)
        return float(np.maximum(quantile * self.sd[cell], self.least[cell]))


class Detector:
    def __init__(self, series: Series, calendar: Calendar, main: int | None, false_alarm: float, window: int):
        self.series, self.calendar, self.main, self.false_alarm = series, calendar, main, false_alarm
        self.values = series.forward(series.values) - series.mix
        self.settling = max(min(window, calendar.year // 2), 2)
        shape = self.values.shape[1:]
        self.seasons = Seasons(series, self.values, calendar)
        self.forecaster = Forecaster(shape, list(series.levels.values()), window, calendar.year)
        self.surprises = {
            level: Surprises((span.stop - span.start, shape[1]), max(calendar.year, 36), main)
            for level, span in series.levels.items()
        }
        self.regression = np.zeros((2, *shape))
        """Sums of products and of squares, for each series' miss on that of its peers."""
        self.open: dict[Cell, Alert] = {}
        self.steps: list[Step] = []

    def skip(self, periods: int) -> None:
        """Passes over the first periods. They still give the seasons."""
        blank = np.full(self.values.shape[1:], np.nan)
        self.steps = [Step(blank, blank, blank, blank, blank, blank, blank, blank, blank, {}, ())] * periods

    def step(self, learn: bool = True) -> Step:
        """Judges the next period. Without `learn` it has no part in what is expected of later ones."""
        now, series = len(self.steps), self.series
        effects = self.seasons.effects(now)
        expected, actual = self.forecaster.predict(effects), self.values[now]
        possible = self._possible(now, effects, actual - expected)
        whole = actual - expected - possible
        peers = self._peers(now, whole)
        shared = self._shared(now, whole, peers)
        misses, usual = whole - shared, series.inverse(expected + possible + series.mix[now])

        # In a standstill, how far each subject has fallen says nothing more.
        upheaval = (
            filled(only(whole[0], whole[0] < np.log(THRESHOLDS.collapsed)))
            * (np.arange(len(whole)) > 0)[:, None]
        )
        allowed = np.sqrt(shared**2 + possible**2 + (2 * upheaval) ** 2)
        found, correlations = self._judge(now, misses, allowed, usual)
        noise, sd, degrees, p_value = (
            np.concatenate([getattr(found[level], name) for level in series.levels])
            for name in ("noise", "sd", "degrees", "p_value")
        )
        budget, least = self._budget(now, usual, np.isfinite(p_value)), self._least(now, usual)
        # One that stayed where it was while the rest moved has not changed.
        moved = (np.abs(misses) >= least) & (whole * np.sign(misses) >= np.abs(misses) / 2)
        news = only(ratio(p_value, budget) * self.false_alarm, moved & (p_value <= budget))
        step = Step(
            expected + possible + series.mix[now],
            *(shared, misses, noise, sd, degrees, budget, least, effects.marked + possible, correlations, ()),
        )
        alerts = self._follow(now, step, news, learn)
        self.steps.append(replace(step, alerts=alerts))
        self._learn(now, expected, whole, peers, found, learn)
        return self.steps[-1]

    def adopt(self, cell: Cell, since: int, p_value: float, value: float, expected: float) -> None:
        """Follows a change that was reported, though this history would not have raised it."""
        now, level = self.series.forward(np.array([[value], [expected]]))[:, cell[1]]
        if cell not in self.open and now != level:
            self.forecaster.restart(cell, level - self.series.mix[len(self.steps) - 1][cell])
            gaps = (float(now - level),) * max(len(self.steps) - since, 1)
            self.open[cell] = Alert(cell, since, since, p_value, gaps)

    def _possible(self, now: int, effects: Effects, misses: Matrix) -> Matrix:
        """Expected if it comes, and not missed if not: last year's bump, or a peak that is a period off."""
        options = [np.zeros(misses.shape), effects.possible]
        if now:
            last = self.steps[-1]
            missed = filled(last.misses + last.shared)
            late, early = (last.marked > 0) & (missed < -last.marked / 2), missed > effects.marked / 2
            options.append(np.where(late, last.marked, -np.maximum(effects.marked, 0) * early))
        nearest = np.argmin(filled(np.abs(misses - np.array(options))), axis=0)
        return np.asarray(np.choose(nearest, options))

    def _peers(self, now: int, misses: Matrix) -> Matrix:
        """The median miss of the other groups, or subjects: those of its group if that is large enough."""
        peers, levels = np.zeros(misses.shape), self.series.levels
        for level in levels.keys() - {"overall"}:
            peers[levels[level]] = median_of_others(misses[levels[level]])
        for group in range(len(self.series.panel.groups) * ("row" in levels)):
            members = self.series.members(now, 1 + group)
            large = count(misses[members]) >= THRESHOLDS.fewest_peers
            alerted = [(1 + group, measure) in self.open for measure in range(misses.shape[1])]
            if len(members) > 1:
                peers[members] = np.where(large | alerted, median_of_others(misses[members]), peers[members])
        return filled(peers)

    def _shared(self, now: int, misses: Matrix, peers: Matrix) -> Matrix:
        """The peers' miss, times the series' own slope on it in earlier periods, which is drawn toward 1."""
        products, squares = self.regression
        usual = filled(ratio(squares, min(now, self.calendar.year)))
        prior = usual * THRESHOLDS.prior_periods
        shared = peers * np.clip(filled(ratio(products + prior, squares + prior), 1.0), 0, 2)
        # Ordinary periods say little about how a series follows an extraordinary one.
        either = np.clip(filled(misses), np.minimum(shared, peers), np.maximum(shared, peers))
        return np.where(peers**2 > THRESHOLDS.outlying**2 * usual, either, shared)

    def _judge(
        self, now: int, misses: Matrix, allowed: Matrix, usual: Matrix
    ) -> tuple[dict[Level, Surprise], dict[Level, Matrix]]:
        """From the subjects up, as each level informs the next. `allowed` was taken out of the misses."""
        series, value = self.series, self.series.values[now]
        # The secant of the transform turns an error in the measure's unit into one on its scale.
        slope = ratio(np.abs(series.forward(value) - series.forward(usual)), np.abs(value - usual))
        slope = np.where(slope > 0, slope, 1 / np.hypot(usual, series.knee))
        members = np.ones(misses.shape)
        for at in range(1 + len(series.panel.groups)):
            members[at] = np.maximum(count(value[series.members(now, at)]), 1)
        sampling = series.sampling[now] * slope**2
        # The earlier misses hold the usual sampling error, but not that of one huge order.
        excess = sampling - filled(median(series.sampling[max(now - 3, 0) : now])) * slope**2
        grain = (0.6 * series.grain * slope) ** 2 / np.where(series.summed, 1, members)
        floor = np.maximum(grain, (1e-6 * slope * (np.abs(usual) + series.knee / PLAIN_KNEE)) ** 2)
        extra = np.maximum(excess, 0) + (THRESHOLDS.uneven * allowed) ** 2

        of_subject, of_row = THRESHOLDS.shared_noise
        rows = series.panel.rows[now].sum()
        assumed = only(sampling * (1 + ratio(1, now)) + 2 * of_row**2 * rows * sampling[0], sampling > 0)
        found, correlations = {}, {}
        correlation = np.eye(misses.shape[1])
        for level, span in reversed(series.levels.items()):
            surprises = self.surprises[level]
            correlations[level] = own = surprises.correlation(correlation)
            found[level] = surprises.judge(misses[span], floor[span], extra[span], assumed[span], own)
            if level == "row":
                correlation = own
                typical = only(
                    median(found[level].noise), count(found[level].noise) >= THRESHOLDS.fewest_peers
                )
                common = of_subject**2 * (np.arange(len(misses)) == 0)[:, None]
                assumed = filled(typical**2 * (common + 1 / members), assumed)
        return found, correlations

    def _budget(self, now: int, usual: Matrix, judged: Mask) -> Matrix:
        """A weighted Bonferroni split: among the levels, then the measures, then the series by their size."""
        series, shares = self.series, dict(zip(LEVELS, THRESHOLDS.shares, strict=False))
        measures = np.minimum(judged.sum(axis=0), 1.0)
        sizes = np.ones(len(usual))
        if self.main is not None:
            measures[self.main] *= max(measures.sum() - 1, 1)
            sizes = np.abs(filled(usual[:, self.main])) if series.summed[self.main] else sizes
        budget = np.zeros(usual.shape)
        levels = {level: span for level, span in series.levels.items() if judged[span].any()}
        for level, span in levels.items():
            weights = np.outer(sizes[span] + 1e-6 * (sizes[span].max() or 1), measures) * judged[span]
            budget[span] = shares[level] * weights / weights.sum()
        spare = THRESHOLDS.shares[-1] * (len(levels) > 1)
        return filled(ratio(self.false_alarm * budget, budget.sum() + spare))

    def _least(self, now: int, usual: Matrix) -> Matrix:
        series, least = self.series, np.minimum(np.abs(usual), self.series.reach)
        for level, share in zip(LEVELS, THRESHOLDS.smallest_change, strict=True):
            if span := series.levels.get(level):
                average = mean(np.abs(usual[span])) * series.summed * (level != "overall")
                least[span] = np.maximum(share * least[span], THRESHOLDS.smallest_part * average)
        if self.main is not None:
            least *= 2 - (np.arange(least.shape[1]) == self.main)
        return series.forward(np.abs(usual) + least) - series.forward(np.abs(usual))

    def _follow(self, now: int, step: Step, news: Matrix, learn: bool) -> tuple[Alert, ...]:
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
            return replace(alert, state="unseen" if now - alert.since < self.calendar.year else "settled")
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
        wait = round(
            np.clip(gap / THRESHOLDS.settling, 2, self.settling if depth < 0.5 else self.calendar.year // 2)
        )
        steady = age >= wait and gap > np.median(earlier[-wait:]) - 2 * sd
        lasting = (steady and depth < 1) or age >= self.calendar.year or not alert.grounded
        settled = learn and (lasting or (age > 2 and gap < 2 * wander))
        return replace(alert, state="settled") if settled else alert

    def _learn(
        self,
        now: int,
        expected: Matrix,
        whole: Matrix,
        peers: Matrix,
        found: dict[Level, Surprise],
        learn: bool,
    ) -> None:
        """Under an alert, its own or a wider one, a value counts as expected until it is the new level."""
        step, series = self.steps[-1], self.series
        alerted, following, inherited, settled = (np.zeros(whole.shape, bool) for _ in range(4))
        shift = np.zeros(whole.shape)
        for alert in sorted(step.alerts, key=lambda one: one.cell):
            at, measure = alert.cell
            members = series.members(now, at)
            members = np.arange(1, len(whole)) if at == 0 else members
            if alert.state == "settled":
                shift[members, measure] = filled(whole[members, measure])
                shift[alert.cell], settled[alert.cell] = np.median(alert.gaps[-3:]), True
            elif alert.state != "resolved":
                alerted[alert.cell] = inherited[members, measure] = True
            following[alert.cell] = alert.since < now and alert.state != "resolved"
        shift *= ~(alerted | inherited) | settled
        self.forecaster.move(shift)
        limit = np.maximum(THRESHOLDS.outlying * filled(step.noise, np.inf), filled(step.least))
        reach = limit + np.abs(step.shared)
        taken = (
            expected + shift + filled(np.clip(whole - shift, -reach, reach)) * ~(alerted | inherited) * learn
        )
        scored = np.isfinite(whole) & ~alerted & ~inherited & ~following & learn
        self.forecaster.learn(filled(taken, only(self.values[now], np.array(learn))), scored, 2 * limit)
        pairs = filled(
            np.array([np.clip(whole, -limit - np.abs(peers), limit + np.abs(peers)) * peers, peers**2])
        )
        self.regression = self.forecaster.decay * self.regression + pairs * scored
        for level, span in series.levels.items():
            self.surprises[level].learn(step.misses[span], found[level], ~following[span] & learn)
