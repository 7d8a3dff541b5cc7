"""Going through the periods in order: forecast, judge, follow the alerts, and learn."""

from dataclasses import replace

import numpy as np

from pcareport.monitor.alerts import Alert, Alerts, Cell, Step
from pcareport.monitor.budget import smallest_news, split_budget
from pcareport.monitor.forecast import Forecaster
from pcareport.monitor.periods import Calendar
from pcareport.monitor.robust import count, filled, median, median_of_others, only, ratio
from pcareport.monitor.season import Effects, Seasons
from pcareport.monitor.series import PLAIN_KNEE, Level, Series
from pcareport.monitor.surprise import Surprise, Surprises
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Matrix


class Detector:
    def __init__(self, series: Series, calendar: Calendar, main: int | None, false_alarm: float, window: int):
        self.series, self.calendar, self.main, self.false_alarm = series, calendar, main, false_alarm
        self.values = series.forward(series.values) - series.mix
        shape = self.values.shape[1:]
        self.records = [
            series.forward(pick.accumulate(pick.reduce(series.values, axis=1))) for pick in (np.fmin, np.fmax)
        ]
        """By period and measure: the lowest and the highest value that any series has had."""
        self.seasons = Seasons(series, self.values, calendar)
        self.forecaster = Forecaster(shape, list(series.levels.values()), window, calendar.year)
        self.surprises = {
            level: Surprises((span.stop - span.start, shape[1]), max(calendar.year, 36), main)
            for level, span in series.levels.items()
        }
        self.regression = np.zeros((2, *shape))
        """Sums of products and of squares, for each series' miss on that of its peers."""
        self.alerts = Alerts(self.values, self.forecaster, window, calendar.year)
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
        low, high = self._bounds(now)
        expected = np.clip(expected, low, high)
        possible = np.clip(self._possible(now, effects, actual - expected), low - expected, high - expected)
        expected = self._coherent(now, expected + possible) - possible
        whole = actual - expected - possible
        peers = self._peers(now, whole)
        shared = self._shared(now, whole, peers)
        misses, usual = whole - shared, series.inverse(expected + possible + series.mix[now])

        # In a standstill, how far each subject has fallen says nothing more.
        standstill = filled(only(whole[0], whole[0] < np.log(THRESHOLDS.collapsed)))
        allowed = np.hypot(shared, possible)
        allowed[1:] = np.hypot(allowed[1:], 2 * standstill)
        found, correlations = self._judge(now, misses, allowed, usual)
        noise, sd, degrees, p_value = (
            np.concatenate([getattr(found[level], name) for level in series.levels])
            for name in ("noise", "sd", "degrees", "p_value")
        )
        spent = self.false_alarm * (THRESHOLDS.early_share if now < 2 * THRESHOLDS.opening else 1)
        budget = split_budget(series, self.main, spent, usual, np.isfinite(p_value))
        least = smallest_news(series, self.main, usual)
        # One that stayed where it was while the rest moved has not changed.
        moved = (np.abs(misses) >= least) & (whole * np.sign(misses) >= np.abs(misses) / 2)
        news = only(ratio(p_value, budget) * self.false_alarm, moved & (p_value <= budget))
        step = Step(
            expected=expected + possible + series.mix[now],
            shared=shared,
            misses=misses,
            noise=noise,
            sd=sd,
            degrees=degrees,
            budget=budget,
            least=least,
            marked=effects.marked + possible,
            correlations=correlations,
            alerts=(),
        )
        alerts = self.alerts.follow(now, step, news, learn)
        self.steps.append(replace(step, alerts=alerts))
        self._learn(now, expected, whole, peers, found, learn)
        return self.steps[-1]

    def adopt(self, cell: Cell, since: int, p_value: float, value: float, expected: float) -> None:
        """Follows a change that was reported, though this history would not have raised it."""
        now, level = self.series.forward(np.array([[value], [expected]]))[:, cell[1]]
        if cell not in self.alerts.open and now != level:
            self.forecaster.restart(cell, level - self.series.mix[len(self.steps) - 1][cell])
            gaps = (float(now - level),) * max(len(self.steps) - since, 1)
            self.alerts.open[cell] = Alert(cell, since, since, p_value, gaps)

    def _bounds(self, now: int) -> tuple[Matrix, Matrix]:
        """An average is expected no further past its measure's records than they moved in the last year."""
        series, year = self.series, self.calendar.year
        lowest, highest = (records[max(now - 1, 0)] for records in self.records)
        bounds = []
        for records, none in zip(self.records, (-np.inf, np.inf), strict=True):
            reach = 2 * records[now - 1] - records[now - 1 - year] if now > year else np.nan
            bounds.append(filled(only(reach, ~series.summed), none))
        # What has always been between 0 and 100 may be a percentage, even in its first year.
        full = series.forward(np.full(highest.shape, 100.0))
        full = only(full, ~series.summed & (lowest >= 0) & (highest <= full))
        return bounds[0] - series.mix[now], np.fmin(bounds[1], full) - series.mix[now]

    def _coherent(self, now: int, expected: Matrix) -> Matrix:
        """A total's parts are expected to add up to what it is (top-down reconciliation)."""
        series = self.series
        if not (found := series.total_of_measures(now)):
            return expected
        whole, parts = found
        usual = series.inverse(expected + series.mix[now])
        # Each takes a share of the gap by its size, as parts that cancel out would blow up a common factor.
        sizes = np.abs(filled(usual)) * parts
        gap = usual[:, [whole]] - filled(usual[:, parts]).sum(axis=1, keepdims=True)
        usual += filled(gap * ratio(sizes, sizes.sum(axis=1, keepdims=True)))
        return np.where(parts, series.forward(usual) - series.mix[now], expected)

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
            alerted = [(1 + group, measure) in self.alerts.open for measure in range(misses.shape[1])]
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
        # An average's error grows with it, so there each period has the tangent at its own level.
        here, before = (
            np.where(series.summed, slope, 1 / np.hypot(at, series.knee)) for at in (value, usual)
        )
        sampling = series.sampling[now] * here**2
        # The earlier misses hold the usual sampling error, but not that of one huge order.
        lately = filled(median(series.sampling[max(now - 3, 0) : now]))
        excess = sampling - lately * before**2
        grain = (THRESHOLDS.grain * series.grain * slope) ** 2 / np.where(series.summed, 1, members)
        floor = np.maximum(grain, (1e-6 * slope * (np.abs(usual) + series.knee / PLAIN_KNEE)) ** 2)
        # Where two or three orders were expected, none is no surprise.
        seldom = series.sampling[max(now - self.calendar.year // 4, 0) : now + 1].mean(axis=0)
        floor = np.maximum(floor, np.where(lately > 0, lately, seldom) * slope**2 * series.summed)
        extra = np.maximum(excess, 0) + (THRESHOLDS.uneven * allowed) ** 2

        of_subject, of_row = THRESHOLDS.shared_noise
        rows = series.panel.rows[now].sum()
        assumed = only(sampling * (1 + ratio(1, now)) + 2 * of_row**2 * rows * sampling[0], sampling > 0)
        part = series.panel.covered[now, : misses.shape[1]]
        found, correlations = {}, {}
        correlation = np.eye(misses.shape[1])
        for level, span in reversed(series.levels.items()):
            surprises = self.surprises[level]
            correlations[level] = own = surprises.correlation(correlation)
            found[level] = surprises.judge(misses[span], floor[span], extra[span], assumed[span], own, part)
            if level == "row":
                correlation = own
                typical = only(
                    median(found[level].noise), count(found[level].noise) >= THRESHOLDS.fewest_peers
                )
                common = of_subject**2 * (np.arange(len(misses)) == 0)[:, None]
                assumed = filled(assumed, typical**2 * (common + 1 / members))
        return found, correlations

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
        observed = np.isfinite(whole) & ~alerted & ~inherited & learn
        scored = observed & ~following
        self.forecaster.learn(
            filled(taken, only(self.values[now], np.array(learn))), observed, scored, 2 * limit
        )
        pairs = filled(
            np.array([np.clip(whole, -limit - np.abs(peers), limit + np.abs(peers)) * peers, peers**2])
        )
        self.regression = self.forecaster.decay * self.regression + pairs * scored
        for level, span in series.levels.items():
            self.surprises[level].learn(step.misses[span], found[level], ~following[span] & learn)
