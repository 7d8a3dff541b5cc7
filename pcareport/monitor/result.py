"""Everything that the pages of a comparison show."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pcareport.errors import DataError
from pcareport.model import frames
from pcareport.model.screen import FEWEST_ROWS, FEWEST_VARIABLES
from pcareport.monitor import coverage
from pcareport.monitor.changes import Change, Status
from pcareport.monitor.components import Components, WeekComponents, set_against
from pcareport.monitor.history import History
from pcareport.monitor.memory import Kind, Memory
from pcareport.monitor.period import MOST_MOVERS, JudgedPeriod, Mover, Trend
from pcareport.monitor.robust import filled, only, ratio, varies
from pcareport.monitor.series import PLAIN_KNEE
from pcareport.options import CompareOptions

if TYPE_CHECKING:
    from pcareport.analysis import Analysis

_OWN_OPTIONS = ("method", "rule", "min_eigenvalue", "min_cumulative", "rotate", "seed", "segments")
_TEXT, _NUMBER = pl.String(), pl.Float64()
_SCHEMA = {
    **dict.fromkeys(("kind", "subject", "variable"), _TEXT),
    "p_value": _NUMBER,
    "status": _TEXT,
    "since": pl.Date(),
    **dict.fromkeys(("value", "usual", "expected", "change"), _NUMBER),
    **dict.fromkeys(("partner", "view"), _TEXT),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """One week or month set against what was expected of it. The tables are made on request.

    Example:
        comparison = pcareport.compare("before.csv", "this-week.csv")
        print(comparison.changes, comparison.summary)
    """

    options: CompareOptions
    period: JudgedPeriod
    found: tuple[Change, ...]
    """Open and ended, the most important first."""
    judged: tuple[Kind, ...]
    """The kinds of change that could be tested. Without any, no change does not mean a quiet period."""
    components: Components | None
    """None where the baseline has fewer than three rows or two measures."""
    memory: Memory
    follows: dt.date | None
    """The period of the last report before this one."""
    skipped: tuple[dt.date, ...] = ()
    """For a job: the periods since its last report that had none."""
    correction: bool = False
    """For a job: this replaces a report that was sent on incomplete data."""

    def __repr__(self) -> str:
        found = f"{len(self.details)} changed" if self.judged else "not judged"
        return f"<Comparison: {self.start or 'one period'}, {self.rows:,} rows, {found}>"

    @property
    def history(self) -> History:
        return self.period.history

    @property
    def start(self) -> dt.date | None:
        """The period's first day; None without a date column."""
        return self.period.start if self.date else None

    week = start

    @property
    def date(self) -> str | None:
        return self.history.columns.date

    @property
    def label(self) -> str | None:
        return " / ".join(self.history.columns.label) or None

    @property
    def group(self) -> str | None:
        return self.history.columns.group

    @property
    def baseline_weeks(self) -> tuple[dt.date, ...]:
        return tuple(self.period.series.panel.periods[at] for at in self.period.baseline if self.date)

    @property
    def rows(self) -> int:
        """With a label, the subjects."""
        return self._rows([self.period.now])

    @property
    def baseline_rows(self) -> int:
        return self._rows(list(self.period.baseline))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(name for name in self.period.series.measures if name not in self.period.excluded)

    @property
    def main(self) -> str | None:
        at = self.period.detector.main
        return self.period.series.measures[at] if at is not None and self.period.used[at] else None

    @property
    def details(self) -> tuple[Change, ...]:
        """`changes`, each with all its drivers."""
        return self.having("new", "continuing")

    def having(self, *statuses: Status) -> tuple[Change, ...]:
        return tuple(change for change in self.found if change.status in statuses)

    @property
    def changes(self) -> pl.DataFrame:
        """Most important first, each with its main driver."""
        return _table(self.details)

    @property
    def resolved(self) -> pl.DataFrame:
        return _table(self.having("resolved"))

    @property
    def settled(self) -> pl.DataFrame:
        """The changes that count as the new level from this period on."""
        return _table(self.having("settled"))

    @cached_property
    def summary(self) -> pl.DataFrame:
        """The whole business: variable, value, usual, its range (low, high), previous, last_year, change."""
        period, calendar, series = self.period, self.history.calendar, self.period.series
        value, usual = period.values[0], period.usual[0]
        ranges = [period.trend((0, at), 1) for at in range(len(value))]
        alerted = {one.cell[1] for one in period.step.alerts if one.cell[0] == 0 and one.state == "open"}
        straight = series.knee > PLAIN_KNEE / 100 * np.abs(filled(value))
        columns = {
            "value": value,
            "usual": usual,
            "low": np.array([each.low[0] for each in ranges]),
            "high": np.array([each.high[0] for each in ranges]),
            "previous": period.earlier(calendar.shift(period.start, -1)),
            "last_year": period.earlier(calendar.counterpart(period.start, 1)),
            "change": only(ratio(value, usual) - 1, value >= 0),
            "z": period.z[0],
            "changed": np.isin(range(len(value)), list(alerted)),
            "scale": pl.Series(["plain" if each else "log" for each in straight]),
        }
        return frames.labelled(pl.Series("variable", series.measures, pl.String), columns).filter(period.used)

    @cached_property
    def movers(self) -> tuple[Mover, ...]:
        """The subjects that moved the main measure most or, without one, are furthest out in any."""
        period = self.period
        if self.main:
            return tuple(period.movers(0, period.series.measures.index(self.main)))
        members = period.series.members(period.now, 0)
        sizes = (
            filled(np.abs(ratio(period.step.misses + period.step.shared, period.step.noise)[members]))
            * period.used
        )
        order = np.argsort(-sizes.max(axis=1), kind="stable")[:MOST_MOVERS]
        return tuple(
            period.mover((int(members[at]), int(sizes[at].argmax()))) for at in order if sizes[at].any()
        )

    @cached_property
    def doubts(self) -> tuple[coverage.Doubt, ...]:
        return coverage.doubts(self.period)

    @property
    def excluded_columns(self) -> pl.DataFrame:
        excluded = {**self.history.columns.excluded, **self.period.excluded}
        return pl.DataFrame(list(excluded.items()), {"name": _TEXT, "reason": _TEXT}, orient="row")

    def trend(
        self, variable: str, kind: Kind = "overall", subject: str | None = None, length: int = 26
    ) -> Trend:
        series = self.period.series
        return self.period.trend(
            (series.names.index((kind, subject)), series.measures.index(variable)), length
        )

    @cached_property
    def week_components(self) -> WeekComponents | None:
        if not (self.baseline_rows and self.components and self.analysis):
            return None
        return set_against(self.components, self.analysis.model)

    @cached_property
    def analysis(self) -> "Analysis | None":
        """The period's own PCA, if it has three rows and two measures that vary."""
        from pcareport.analysis import analyze

        rows = self.period.rows(self.period.now)
        names = [self.period.series.measures[at] for at in self.period.columns]
        if len(rows.values) < FEWEST_ROWS or varies(rows.values).sum() < FEWEST_VARIABLES:
            return None
        frame = frames.labelled(None, frames.named(names, rows.values))
        options: dict[str, Any] = {key: getattr(self.options, key) for key in _OWN_OPTIONS}
        for role, name, texts in (("group", self.group, rows.groups), ("label", self.label, rows.labels)):
            options[role] = frames.unused_name(name, frame.columns) if name and texts.count() else ""
            if options[role]:
                frame.insert_column(0, texts.alias(options[role]))
        options["log"] = [name for name in self.options.log if name in names]
        options["transform"] = "log" if self.options.transform == "log" else "none"
        complete = int(np.isfinite(rows.values).all(axis=1).sum())
        options["missing"] = (
            "impute" if complete < max(frame.height / 2, FEWEST_ROWS) else self.options.missing
        )
        try:
            own = analyze(frame, columns=names, **options)
            if wanted := self.options.components:
                own = analyze(frame, columns=names, components=min(wanted, own.model.pca.rank), **options)
        except DataError:
            return None
        return own

    def _rows(self, periods: list[int]) -> int:
        rows = self.period.series.panel.rows[periods]
        return int((rows > 0 if self.history.columns.label else rows).sum())


def _table(changes: Sequence[Change]) -> pl.DataFrame:
    rows = [[getattr(c if hasattr(c, key) else c.drivers[0], key) for key in _SCHEMA] for c in changes]
    return pl.DataFrame(rows, _SCHEMA, orient="row")
