"""From a period's alerts to the changes that a manager reads."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcareport.monitor.alerts import Alert
from pcareport.monitor.memory import Episode, Kind, View
from pcareport.monitor.period import JudgedPeriod, Mover
from pcareport.monitor.robust import filled
from pcareport.monitor.thresholds import THRESHOLDS

Status = Literal["new", "continuing", "resolved", "settled", "unseen"]


@dataclass(frozen=True)
class Driver:
    """In the measure's unit; for a change of structure, a correlation."""

    variable: str
    value: float
    usual: float
    """What was expected for the period."""
    expected: float
    """What it would be, had the subject moved with the rest."""
    partner: str | None = None

    @property
    def change(self) -> float | None:
        """As a fraction of the usual value, where that means something."""
        return self.value / self.usual - 1 if self.partner is None and self.value >= 0 < self.usual else None


@dataclass(frozen=True)
class Change:
    kind: Kind
    subject: str | None
    status: Status
    since: dt.date | None
    p_value: float
    """The chance of so strong a finding anywhere in a quiet report, as of when it was found."""
    drivers: tuple[Driver, ...]
    importance: float
    view: View | None = None
    """For structure: whether the subjects' values, or their misses, relate differently."""
    movers: tuple[Mover, ...] = ()
    """Its subjects that moved the same way, the largest move first."""
    weight: float = 0
    """Its move as a share of the whole business's figure."""
    peak_missed: bool = False
    """It is about where it would be, were it not for a peak that earlier years had."""

    rows: tuple[int, int] | None = None
    """The number of rows, now and usually, if that makes up the move of a total whose subjects take turns."""

    @property
    def parts(self) -> tuple[Mover, ...]:
        """The fewest subjects, at most three, that make up half of the move, and more than their share."""
        for most in (1, 2, 3):
            share, size, gross = (
                sum(getattr(one, key) for one in self.movers[:most]) for key in ("share", "size", "gross")
            )
            if share >= 0.5 and gross >= 0.3 and (share >= 1.5 * size or most == 1):
                return self.movers[:most]
        return ()

    def episodes(self, since: dt.date) -> Iterator[Episode]:
        for one in self.drivers:
            yield Episode(
                kind=self.kind,
                subject=self.subject,
                variable=one.variable,
                partner=one.partner,
                view=self.view,
                value=one.value,
                expected=one.usual,
                p_value=self.p_value,
                since=self.since or since,
            )


def changes_of(period: JudgedPeriod, told: int, known: Sequence[Episode]) -> list[Change]:
    """`told` is the last period that was reported, and `known` the changes that were open then."""
    series = period.series
    reported = {(one.kind, one.subject, one.variable): one.since for one in known}

    def key(alert: Alert) -> tuple[Kind, str | None, str]:
        return (*series.names[alert.cell[0]], series.measures[alert.cell[1]])

    # The latest word on each, as periods may have passed without a report.
    steps = period.detector.steps[min(told + 1, period.now) : period.now + 1]
    latest = [
        one for one in {a.cell: a for step in steps for a in step.alerts}.values() if period.used[one.cell[1]]
    ]
    lasting = [one for one in latest if one.state == "open"]
    listed = [
        one for one in lasting if not (_explained(period, one, lasting) or _repeats(period, one, lasting))
    ]
    # A new level of the whole business is told even in a first report, whose table shows the gap.
    shown = [
        one for one in period.step.alerts if one.state == "settled" and one.cell[0] == 0 and one.grounded
    ]
    listed += [one for one in latest if one.state != "open" and (key(one) in reported or one in shown)]
    together = defaultdict(list)
    for alert in listed:
        since = series.panel.periods[alert.since]
        since = min(since, reported.get(key(alert), since)) if alert.since <= told else since
        together[alert.cell[0], since, alert.state].append(alert)
    changes = []
    for (at, since, state), alerts in together.items():
        # A change is over only when all its measures are back.
        if state == "open" or (at, since, "open") not in together:
            changes += [_change(period, linked, since, told) for linked in _linked(period, alerts)]
    return changes


def _explained(period: JudgedPeriod, alert: Alert, lasting: Sequence[Alert]) -> bool:
    """Whether narrower changes make it up. A total of the whole business matters whoever moved it."""
    at, measure = alert.cell
    if period.series.names[at][0] == "row" or (at == 0 and period.series.summed[measure]):
        return False
    narrower = [one.cell[0] for one in lasting if one.cell[1] == measure and one.direction == alert.direction]
    members, values, usual = period.parts(at, measure)
    moved = np.isin(members, narrower)
    for group in (one for one in narrower if at == 0 and period.series.names[one][0] == "group"):
        moved |= np.isin(members, period.series.members(period.now, group))
    moves = filled(values - usual) * alert.direction
    part, whole = moves[moved].sum(), moves.sum()
    rest_is_usual = (
        abs(period.step.misses[alert.cell]) * (whole - part) < period.step.margin(alert.cell) * whole
    )
    return bool(not moved.all() and part >= THRESHOLDS.explained * whole / (1 + rest_is_usual) > 0)


def _repeats(period: JudgedPeriod, alert: Alert, lasting: Sequence[Alert]) -> bool:
    """A group or subject that is nearly the whole business only repeats a change in its total."""
    at, measure = alert.cell
    whole = any(one.cell == (0, measure) and one.direction == alert.direction for one in lasting)
    most = period.usual[alert.cell] > THRESHOLDS.explained * period.usual[0, measure]
    return bool(at and whole and most and period.series.summed[measure])


def _linked(period: JudgedPeriod, alerts: list[Alert]) -> Iterator[list[Alert]]:
    """Measures that miss together are one change, led by the main one. So are all those of one subject."""
    at = alerts[0].cell[0]
    level = period.series.names[at][0]
    alerts = sorted(alerts, key=lambda one: (one.cell[1] != period.detector.main, one.p_value))
    while alerts:
        lead, correlation = alerts[0], period.step.correlations[level][alerts[0].cell[1]]
        with_lead = [
            one
            for one in alerts
            if level == "row"
            or correlation[one.cell[1]] * one.direction * lead.direction >= THRESHOLDS.linked
        ]
        yield with_lead
        alerts = [one for one in alerts if one not in with_lead]


def _change(period: JudgedPeriod, alerts: list[Alert], since: dt.date, told: int) -> Change:
    series, lead, main = period.series, alerts[0], period.detector.main
    at, measure = cell = lead.cell
    fresh = any(one.raised > told for one in alerts)
    status: Status = ("new" if fresh else "continuing") if lead.state == "open" else lead.state
    figures = filled(
        np.array(
            [
                [each[one.cell] for each in (period.values, period.usual, period.with_the_rest)]
                for one in alerts
            ]
        )
    )
    drivers = tuple(
        Driver(series.measures[one.cell[1]], *row) for one, row in zip(alerts, figures.tolist(), strict=True)
    )
    # The size of the move, times the root of the share of the business that it touches.
    level = series.levels[series.names[at][0]]
    share = period.step.budget[at].sum() / (period.step.budget[level].sum() or 1)
    size = min(abs(drivers[0].value - drivers[0].expected) / max(abs(drivers[0].expected), 1e-300), 1)
    size = size if lead.state == "open" else min(max(map(abs, lead.gaps)), 1)
    weight = (1 if main in (None, measure) else THRESHOLDS.lesser) * (1 if status == "new" else 0.5)
    marked, miss = period.step.marked[cell], period.step.misses[cell]
    return Change(
        *series.names[at],
        status,
        since if period.history.columns.date else None,
        min(one.p_value for one in alerts),
        drivers,
        float(size * np.sqrt(share) * weight),
        movers=tuple(one for one in period.movers(at, measure) if one.share > 0),
        weight=float(size * share),
        peak_missed=bool(marked > 0 and abs(miss + marked) < marked / 2),
        rows=_rows_behind(period, drivers[0]) if at == 0 and series.summed[measure] else None,
    )


def _rows_behind(period: JudgedPeriod, total: Driver) -> tuple[int, int] | None:
    rows, earlier = period.series.panel.rows, list(period.baseline)
    if (
        period.series.counter
        or not total.change
        or rows[earlier][:, period.intermittent].sum() * 2 <= rows[earlier].sum()
    ):
        return None
    now, usual = int(rows[period.now].sum()), round(np.median(rows[earlier].sum(axis=1)))
    return (now, usual) if (now / usual - 1) / total.change >= THRESHOLDS.explained else None
