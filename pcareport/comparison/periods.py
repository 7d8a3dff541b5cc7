"""`compare`: two tables, of which the second holds the week to judge."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from msgspec import structs

from pcareport.comparison.columns import choose_columns, count_rows, date_columns, read_rows
from pcareport.comparison.history import UNDATED, WEEKDAYS, first_day, gather, read_days, week_of
from pcareport.comparison.result import Comparison
from pcareport.comparison.week import compare_week
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.notes import note
from pcareport.options import CompareOptions, build, keywords

MOST_REPLAYED_WEEKS = 4


@keywords(CompareOptions).after_two
def compare(baseline: Source, current: Source, **options: Any) -> Comparison:
    """What changed in the latest week of `current`, against the weeks of `baseline` that precede it.

    Example:
        print(pcareport.compare("before.csv", "this-week.csv", label="store").changes)
    """
    settings = build(CompareOptions, options)
    tables = [open_table(source, settings) for source in (baseline, current)]
    date, days = _dates(tables, settings)
    columns = choose_columns(tables, days, date, settings)
    (before, first_log), (now, second_log) = (
        read_rows(table, dates, columns) for table, dates in zip(tables, days, strict=True)
    )

    first, last = _span(days[1])
    start = settings.week_start
    # Seven days from Thursday are a week too, if nobody said when weeks start.
    if "week_start" not in options and (last - first).days < 7 and week_of(last, start) > first:
        start = WEEKDAYS[first.weekday()]
        settings = structs.replace(settings, week_start=start)
    week = week_of(last, start)
    earlier, recent = (set(rows.select(first_day(start)).to_series().drop_nulls()) for rows in (before, now))
    # Where both tables have a week, the judged one is the current table's and the others the baseline's.
    before = before.filter(first_day(start).ne_missing(week))
    now = now.filter(first_day(start).is_in(list(earlier - {week})).not_().fill_null(True))
    history = gather(tables, pl.concat([before, now]), first_log + second_log, columns, settings, start)
    weeks = sorted([day for day in earlier if day < week] or earlier - {week})

    # The current table's other weeks may hold the change too, so they only say since when it has lasted.
    between = sorted(day for day in recent - earlier if day < week and day in history.rows)
    memory = None
    for day in between[-MOST_REPLAYED_WEEKS:]:
        memory = compare_week(history, day, weeks, settings, memory).memory
    notes = [note("latest_week_judged", weeks=len(between) + 1)] if between else []
    if ignored := len(earlier) - len(weeks):
        notes.append(note("baseline_weeks_ignored", weeks=ignored))
    result = compare_week(history, week, weeks, settings, memory)
    return replace(result, notes=(*notes, *result.notes))


def _dates(tables: Sequence[Table], options: CompareOptions) -> tuple[str | None, list[pl.Series]]:
    """Unless told, a column dates the rows if it puts the current table last, as birthdays would not."""
    for date in [options.date] if options.date else date_columns(tables) if options.date is None else []:
        days = [read_days(table, date, options) for table in tables]
        (begun, ended), (first, last) = map(_span, days)
        if options.date or (last - first).days < 7 or last == ended or first - begun > (ended - begun) / 2:
            return date, days
    return None, [pl.repeat(day, count_rows(t), eager=True) for day, t in zip(UNDATED, tables, strict=True)]


def _span(days: pl.Series) -> tuple[dt.date, dt.date]:
    ordered = days.drop_nulls().sort()
    return ordered[0], ordered[-1]
