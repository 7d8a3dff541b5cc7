"""Periods that have rows on fewer days than usual, and what share of a whole one those days bring."""

import numpy as np
import polars as pl

from pcareport.data.to_numpy import matrix
from pcareport.monitor.periods import Calendar
from pcareport.monitor.robust import filled, ratio
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.stats.arrays import Indices, Matrix

EARLIER = 12


def short_periods(rows: pl.DataFrame, values: list[str], calendar: Calendar) -> tuple[Indices, Matrix]:
    """The Panel's `usual_days` and `covered`."""
    periods = rows.group_by("start").agg(pl.col("day").n_unique(), pl.len()).sort("start")
    starts, days, sizes = periods["start"].to_list(), periods["day"].to_numpy(), periods["len"].to_numpy()
    idle = np.array([(calendar.shift(start, 1) - start).days for start in starts]) - days
    usual_days, covered = np.zeros(len(starts), np.intp), np.ones((len(starts), len(values) + 1))
    for now in np.flatnonzero(days < np.maximum.accumulate(days)).tolist():
        earlier = slice(max(now - EARLIER, 0), now)
        usual, usually_idle = np.quantile(days[earlier], 0.5, method="higher"), int(np.median(idle[earlier]))
        # Months differ in length, and by two in their weekend days. A public holiday is no gap.
        allowed = usually_idle and calendar.days_off(starts[now]) + 2 * (calendar.period == "month")
        if days[now] >= usual or idle[now] <= usually_idle + allowed:
            continue
        if usually_idle <= usual:
            recent = rows.filter(pl.col("start").is_between(starts[earlier.start], starts[now]))
            covered[now] = _share_by_weekday(recent, values, calendar)
        else:
            # Where most days have no rows, as with fixtures, as many rows may merely fall on fewer days.
            fewest = np.quantile(sizes[earlier], 1 - THRESHOLDS.regular, method="lower")
            if sizes[now] >= THRESHOLDS.regular * fewest:
                continue
        usual_days[now] = days[now] + idle[now] - usually_idle
    return usual_days, covered


def _share_by_weekday(rows: pl.DataFrame, values: list[str], calendar: Calendar) -> Matrix:
    """Of the last period in `rows`, each of whose days counts for what its weekday brought in the others."""
    start = rows["start"].sort()[-1]
    daily = rows.group_by("day").agg(pl.col(values).abs().sum(), pl.len()).sort("day")
    earlier, weekdays = (daily["day"] < start).to_numpy(), daily["day"].dt.weekday().to_numpy() - 1
    weights = np.eye(7)[weekdays[earlier]].T @ matrix(daily.drop("day"))[earlier]
    every = (start.weekday() + np.arange((calendar.shift(start, 1) - start).days)) % 7
    share = filled(ratio(weights[weekdays[~earlier]].sum(axis=0), weights[every].sum(axis=0)))
    return np.where(share > 0, share, 1)
