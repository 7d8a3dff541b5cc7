"""Which week or month a run is about, and what it is set against. A period is named by its first day."""

import re
import warnings
from contextlib import suppress
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
from msgspec import structs

from pcareport.data.values.dates import to_days
from pcareport.errors import DataError, OptionError
from pcareport.monitor import Monitor, load_history
from pcareport.monitor.dates import period_of
from pcareport.monitor.panel import Panel
from pcareport.weekly.job import Job


def today(job: Job) -> date:
    return datetime.now(ZoneInfo(job.compare.timezone) if job.compare.timezone else None).date()


def title(start: date, job: Job) -> str:
    return f"Month of {start:%Y-%m}" if job.calendar.period == "month" else f"Week of {start}"


def last_complete(day: date, job: Job) -> date:
    return job.calendar.shift(job.calendar.start_of(day), -1)


def named(typed: str, job: Job, flag: str | None = None) -> date:
    flag = flag or f"--{job.calendar.period}"
    with suppress(DataError):
        text = (
            f"{typed}-01" if re.fullmatch(r"\d{4}-\d\d", typed) and job.calendar.period == "month" else typed
        )
        day = to_days(pl.Series([text]), job.compare, job.compare.timezone, flag)[0]
        if day and 1900 <= day.year < 9999:
            return job.calendar.start_of(day)
    raise OptionError(f'{flag} cannot be "{typed}". Give a date like 2026-01-05 or 2026-W02.')


def latest(panel: Panel, day: date, job: Job) -> date:
    """Passes over a period that is running, or was at the export, and dates mistyped into the future."""
    if ended := [at for at, start in enumerate(panel.periods) if job.calendar.last_day(start) < day]:
        cut_short = ended[-1] == len(panel.periods) - 1 and panel.usual_days[-1] > 0
        return panel.periods[ended[-1] - bool(cut_short)]
    period = job.calendar.period
    raise DataError(
        f"No {period} in the data has ended by today, {day}. Check its dates, or give --{period} a date."
    )


def open_monitor(job: Job) -> Monitor:
    calendar, first, last = job.calendar, job.options.baseline_from, job.options.baseline_to
    history = load_history(job.files(), structs.replace(job.compare, period=calendar.period))
    starts = history.panel.periods
    if not job.compare.period and len(starts) > 2 and period_of(pl.Series(starts)) == "month":
        warnings.warn('The dates are a month apart. Set period = "month", with a new "output".', stacklevel=1)
    fixed = None
    if (
        first
        and last
        and not (fixed := [one for one in starts if first <= calendar.last_day(one) and one <= last])
    ):
        raise _no_baseline(job)
    return Monitor(history, job.compare, job.options.baseline_weeks, fixed)


def check_has_rows(start: date, monitor: Monitor, job: Job) -> None:
    starts, period = monitor.history.panel.periods, job.calendar.period
    if start not in starts:
        raise DataError(
            f"The data has no rows from {start} to {job.calendar.last_day(start)}, so no report was made. "
            f"Its first {period} starts on {starts[0]} and its last on {starts[-1]}. "
            f"Update the data, or name another {period} with --{period} DATE or --{period} latest."
        )
    if monitor.fixed and start <= min(monitor.fixed):
        raise _no_baseline(job)


def _no_baseline(job: Job) -> DataError:
    return DataError(
        f"The data has no earlier {job.calendar.period} between {job.options.baseline_from} and "
        f'{job.options.baseline_to} to compare with. Check "baseline_from" and "baseline_to".'
    )
