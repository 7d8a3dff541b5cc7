"""Which week a run is about, and which weeks it is set against. A week is named by its first day."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from pcareport.comparison import week_of
from pcareport.data.values.dates import to_days
from pcareport.errors import DataError, OptionError
from pcareport.weekly.job import Job

WEEK = timedelta(weeks=1)


def today(job: Job) -> date:
    return datetime.now(ZoneInfo(job.compare.timezone) if job.compare.timezone else None).date()


def last_day(week: date) -> date:
    return week + timedelta(days=6)


def last_complete(day: date, job: Job) -> date:
    return week_of(day, job.compare.week_start) - WEEK


def named(typed: str, job: Job) -> date:
    with suppress(DataError):
        day = to_days(pl.Series([typed]), job.compare, job.compare.timezone, "--week")[0]
        if day and 1900 <= day.year < 9999:
            return week_of(day, job.compare.week_start)
    raise OptionError(f'--week cannot be "{typed}". Give a date like 2026-01-05 or 2026-W02, or "latest".')


def latest(weeks: Sequence[date], day: date) -> date:
    """A week that is still running, or a date mistyped into the future, is passed over."""
    if ended := [week for week in weeks if last_day(week) < day]:
        return max(ended)
    raise DataError(f"No week in the data has ended by today, {day}. Check its dates, or give --week a date.")


def baseline(week: date, weeks: Sequence[date], job: Job) -> list[date]:
    """Of the `weeks` that have rows."""
    if week not in weeks:
        raise DataError(
            f"The data has no rows from {week} to {last_day(week)}, so no report was made. "
            f"Its first week starts on {min(weeks)} and its last on {max(weeks)}. "
            "Update the data, or name another week with --week DATE or --week latest."
        )
    first, last = job.options.baseline_from, job.options.baseline_to
    if not (first and last):
        return [one for one in weeks if 0 < (week - one) / WEEK <= job.options.baseline_weeks]
    if chosen := [one for one in weeks if first <= last_day(one) and one <= last and one < week]:
        return chosen
    raise DataError(
        f"The data has no earlier week between {first} and {last} to compare with. "
        'Check "baseline_from" and "baseline_to".'
    )
