"""`compare` and `replay`."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.errors import DataError, OptionError
from pcareport.monitor.columns import choose_columns, count_rows, read_rows
from pcareport.monitor.dates import date_columns, period_of, read_days
from pcareport.monitor.history import gather, load_history
from pcareport.monitor.monitor import Monitor
from pcareport.monitor.periods import WEEKDAYS, Calendar
from pcareport.monitor.result import Comparison
from pcareport.options import CompareOptions, build, keywords

# Tables without dates stand in for two weeks that no result shows.
UNDATED = (dt.date(2001, 1, 8), dt.date(2001, 1, 15))


@keywords(CompareOptions).after_two
def compare(baseline: Source, current: Source, **options: Any) -> Comparison:
    """What changed in the latest week or month of `current`, against the earlier ones of both tables.

    Example:
        print(pcareport.compare("before.csv", "this-week.csv", label="store").changes)
    """
    settings = compare_options(options)
    earlier = open_table(baseline, settings)
    numeric = [position for position, kind in enumerate(earlier.kinds) if kind == "number"]
    earlier.head(numeric)  # which settles its conventions
    tables = [earlier, open_table(current, settings, earlier.conventions(numeric))]
    date, days = _dates(tables, settings)
    columns = choose_columns(tables, days, date, settings)
    (before, first_log), (now, second_log) = (
        read_rows(table, dates, columns) for table, dates in zip(tables, days, strict=True)
    )
    first, last = _span(days[1])
    calendar = Calendar(settings.period or period_of(pl.concat(days)), settings.week_start, settings.country)
    # Seven days from Thursday are a week too, if nobody said when weeks start.
    if "week_start" not in options and (last - first).days < 7 and calendar.start_of(last) > first:
        calendar = replace(calendar, week_start=WEEKDAYS[first.weekday()])
    calendar = calendar if date else Calendar()
    start, starts = calendar.start_of(last), calendar.starts(pl.col("day"))
    if _span(days[0])[0] > calendar.last_day(start):
        # A baseline that is wholly later is moved back to end just before the judged period.
        gap = calendar.start_of(_span(days[0])[1]) - calendar.shift(start, -1)
        before = before.with_columns(pl.col("day") - gap)
    # Where both tables have a period, the judged one is the current table's and the others the baseline's.
    before = before.filter((starts < start).fill_null(True))
    now = now.filter(starts.is_in(before.select(starts).to_series().implode()).not_().fill_null(True))
    history = gather(tables, pl.concat([before, now]), first_log + second_log, columns, calendar)
    if start not in history.panel.periods:
        raise DataError(f"{history.name or 'The table'} has only empty rows from {start} on. Check the data.")
    return next(follow(Monitor(history, settings), start))


@keywords(CompareOptions)
def replay(
    data: Source, start: dt.date | str | None = None, end: dt.date | str | None = None, **options: Any
) -> Iterator[Comparison]:
    """What each period's report would have said, from the one that holds `start` to the one that holds `end`.

    No report depends on later data. Nothing is written or sent.

    Example:
        for comparison in pcareport.replay("sales.csv", start="2026-01-05", label="store", sum="sales"):
            print(comparison.start, pcareport.Report(comparison).verdict)
    """
    settings = compare_options(options)
    return follow(Monitor(load_history(data, settings), settings), _day(start, "start"), _day(end, "end"))


def follow(monitor: Monitor, start: dt.date | None, end: dt.date | None = None) -> Iterator[Comparison]:
    """Each report follows on from the one before, and the first from one that nobody sees."""
    calendar, periods = monitor.history.calendar, monitor.panel.periods
    wanted = [
        at
        for at, day in enumerate(periods)
        if (start or day) <= calendar.last_day(day) and day <= (end or day)
    ]
    if not wanted:
        raise DataError(f"The data has no period in that span. It runs from {periods[0]} to {periods[-1]}.")

    def comparisons() -> Iterator[Comparison]:
        memory = monitor.compare(periods[wanted[0] - 1]).memory if wanted[0] > 1 else None
        for at in wanted:
            comparison = monitor.compare(periods[at], memory)
            memory = comparison.memory
            yield comparison

    return comparisons()


def compare_options(given: dict[str, Any]) -> CompareOptions:
    """An empty list for a label means none, as "" does, and not that it is to be guessed."""
    empty = isinstance(given.get("label"), list | tuple) and not given["label"]
    options = build(CompareOptions, given | {"label": ""} if empty else given)
    Calendar(country=options.country).holidays(UNDATED[0])
    return options


def _day(given: dt.date | str | None, name: str) -> dt.date | None:
    try:
        return None if given is None else dt.datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise OptionError(f'"{name}" cannot be {given!r}. Give a date, such as 2026-01-05.') from None


def _dates(tables: Sequence[Table], options: CompareOptions) -> tuple[str | None, list[pl.Series]]:
    """Unless told, a column dates the rows if it puts the current table last, as birthdays would not."""
    candidates = [options.date] if options.date else []
    if options.date is None:
        earlier, current = map(date_columns, tables)
        candidates = [name for name in earlier if name in current]
    for date in candidates:
        days = [read_days(table, date, options) for table in tables]
        (begun, ended), (first, last) = map(_span, days)
        # The current table may be the whole history again, with a period added.
        again = last == ended or (first == begun and last > ended)
        if options.date or (last - first).days < 7 or again or first - begun > (ended - begun) / 2:
            return date, days
    return None, [pl.repeat(day, count_rows(t), eager=True) for day, t in zip(UNDATED, tables, strict=True)]


def _span(days: pl.Series) -> tuple[dt.date, dt.date]:
    ordered = days.drop_nulls().sort()
    return ordered[0], ordered[-1]
