"""Following one history, period by period."""

import datetime as dt
from bisect import bisect_right
from collections.abc import Collection
from itertools import compress

import numpy as np

from pcareport.data.names import require
from pcareport.errors import DataError, OptionError, quoted
from pcareport.monitor.changes import changes_of
from pcareport.monitor.components import describe
from pcareport.monitor.correlation import correlation_changes
from pcareport.monitor.detect import Detector
from pcareport.monitor.history import History
from pcareport.monitor.memory import Episode, Kind, Memory
from pcareport.monitor.period import JudgedPeriod
from pcareport.monitor.result import Comparison
from pcareport.monitor.series import Series, build_series
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.options import CompareOptions

BASELINE_PERIODS = 12
# Thousands of series learn their spreads from each other, so a few periods serve where all would be slow.
MANY_SERIES, WARM_UP = 5000, 20


class Monitor:
    """Asked for in order, each period costs one step. `fixed` is a baseline that no later one joins."""

    def __init__(
        self,
        history: History,
        options: CompareOptions,
        window: int = BASELINE_PERIODS,
        fixed: Collection[dt.date] | None = None,
    ) -> None:
        self.history, self.options, self.window, self.fixed = history, options, window, fixed
        first = min(fixed or history.panel.periods)
        self.panel = history.panel.select(slice(history.panel.periods.index(first), None))
        self.detector: Detector | None = None

    def compare(self, start: dt.date, previous: Memory | None = None) -> Comparison:
        """The period that starts on that day. `previous` is what the last report before it said."""
        periods, now = self.panel.periods, self.panel.periods.index(start)
        # A period that is run again must not follow up its own changes.
        last = previous.week if previous and previous.week and previous.week < start else None
        known = [one for one in previous.episodes if one.state == "open"] if previous and last else []
        told = bisect_right(periods, last) - 1 if last else now - 1
        detector = self._detector(now, told)
        for at in range(len(detector.steps), now + 1):
            if at == told + 1 and at and previous:
                for episode in known:
                    self._adopt(detector, episode, previous.version)
            detector.step(learn=self.fixed is None or periods[at] in self.fixed)

        earlier = [at for at in range(now) if self.fixed is None or periods[at] in self.fixed]
        period = JudgedPeriod(
            self.history,
            detector,
            now,
            tuple(earlier if self.fixed else earlier[-self.window :]),
            bool(self.fixed),
        )
        self._check_blanks(period)
        structure = correlation_changes(period, known, self.options.seed)
        found = sorted(changes_of(period, told, known) + (structure or []), key=lambda one: -one.importance)
        levels = detector.series.levels
        judged: list[Kind] = [
            kind for kind, span in levels.items() if np.isfinite(period.z[span, period.used]).any()
        ]
        judged += ["structure"] * (structure is not None)

        components = describe(period, self.options, previous)
        kept = previous or Memory(week=None)
        axes, count = (components.axes(), components.kept) if components else (kept.axes, kept.kept)
        episodes = [
            each for one in found if one.status in ("new", "continuing") for each in one.episodes(start)
        ]
        unseen = {(one.kind, one.subject) for one in found if one.status == "unseen"}
        episodes += [one for one in known if (one.kind, one.subject) in unseen]
        memory = Memory(week=start, episodes=tuple(episodes), axes=axes, kept=count)
        return Comparison(self.options, period, tuple(found), tuple(judged), components, memory, last)

    def _detector(self, now: int, told: int) -> Detector:
        """The scales rest on the opening periods, so each of those starts afresh and sees no later one."""
        old = self.detector
        if not old or len(old.steps) > told + 1 or len(old.values) <= now:
            series = build_series(self.panel.select(slice(now + 1 if now < THRESHOLDS.opening else None)))
            settings = self.history.calendar, self._main(series), self.options.false_alarm, self.window
            old = self.detector = Detector(series, *settings)
            if series.values[0].size > MANY_SERIES and not self.fixed:
                old.skip(max(told - WARM_UP, 0))
        return old

    def _main(self, series: Series) -> int | None:
        options, names = self.options, [*series.panel.measures, series.counter or "rows"]
        if options.main is None:
            totals = [name for name in self.history.columns.summed if name in series.measures]
            return names.index(totals[0]) if totals else 0 if len(series.measures) == 1 else None
        if not options.main:
            return None
        if options.main in self.history.columns.excluded:
            raise OptionError(
                f'Option "main" is "{options.main}", which is not compared. Choose from {quoted(names[:-1])}.'
            )
        at = require([options.main], names, self.history.name)[0]
        return at if at < len(series.measures) else None

    def _check_blanks(self, period: JudgedPeriod) -> None:
        if self.options.missing != "error":
            return
        panel, periods = self.panel, [*period.baseline, period.now]
        blank = (panel.rows[periods, :, None] - panel.counts[periods]).sum(axis=(0, 1)) > 0
        if names := list(compress(panel.measures, blank & period.used[: len(blank)])):
            raise DataError(
                f"{self.history.name or 'The table'} has missing values in {quoted(names)}. "
                "Fill them in, or leave --missing at its default."
            )

    def _adopt(self, detector: Detector, episode: Episode, version: int) -> None:
        series, name, last = detector.series, (episode.kind, episode.subject), len(detector.steps) - 1
        if name not in series.names or episode.variable not in series.measures:
            return
        at, measure = series.names.index(name), series.measures.index(episode.variable)
        factor = 1.0
        if version == 1:
            # It kept a total per subject, and a workbook's 14.8% as 0.148.
            if series.summed[measure]:
                factor = max(np.isfinite(series.values[last, series.members(last, at), measure]).sum(), 1)
            level = abs(series.values[last, at, measure])
            if episode.variable in self.history.percent and level > 10 * factor * abs(episode.value):
                factor *= 100
        since = max(bisect_right(series.panel.periods, episode.since) - 1, 0)
        detector.adopt(
            (at, measure), since, episode.p_value, episode.value * factor, episode.expected * factor
        )
