"""A table's rows, sorted into weeks."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from pcareport.comparison.columns import Columns, choose_columns, date_columns, read_rows
from pcareport.data.names import require
from pcareport.data.read_log import ReadLog
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.errors import DataError, OptionError
from pcareport.notes import Note, note
from pcareport.options import CompareOptions, Weekday

WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
# Tables without dates stand in for two weeks that no result shows.
UNDATED = (dt.date(2001, 1, 8), dt.date(2001, 1, 15))


@dataclass(frozen=True, eq=False)
class History:
    name: str
    paths: tuple[Path, ...]
    columns: Columns
    rows: Mapping[dt.date, pl.DataFrame]
    """By week: label, group, merged (how many rows it stands for), then the variables by position."""
    days: Mapping[dt.date, int]
    """How many days of each week have rows."""
    notes: tuple[Note, ...]
    log: ReadLog

    @property
    def weeks(self) -> tuple[dt.date, ...]:
        """The first days of the weeks that have rows, in order."""
        return tuple(self.rows)


def week_of(day: dt.date, week_start: Weekday) -> dt.date:
    return day - dt.timedelta((day.weekday() - WEEKDAYS.index(week_start)) % 7)


def load_history(source: Source, options: CompareOptions) -> History:
    """Every dated row of one source."""
    table = open_table(source, options)
    date = options.date or next(iter(date_columns([table])), None)
    if not date:
        raise OptionError(f'{table.name or "The table"} has no obvious date column. Name it as "date".')
    days = [read_days(table, date, options)]
    columns = choose_columns([table], days, date, options)
    return gather([table], *read_rows(table, days[0], columns), columns, options, options.week_start)


def read_days(table: Table, date: str, options: CompareOptions) -> pl.Series:
    days = table.dates(require([date], table.names, table.name)[0], options.timezone)
    if days.null_count() == len(days):
        raise DataError(f'{table.name or "The table"} has no row with a date in "{date}". Check the data.')
    return days


def first_day(week_start: Weekday) -> pl.Expr:
    """`week_of` for the column `day`."""
    return pl.col("day") - pl.duration(days=(pl.col("day").dt.weekday() + 6 - WEEKDAYS.index(week_start)) % 7)


def gather(
    tables: Sequence[Table],
    rows: pl.DataFrame,
    log: ReadLog,
    columns: Columns,
    options: CompareOptions,
    start: Weekday,
) -> History:
    """Sorts by content too, so that the order of the source's rows cannot change a result."""
    notes = []
    if undated := rows["day"].null_count():
        notes.append(note("rows_without_date", count=undated, column=columns.date))
    rows = rows.drop_nulls("day").with_columns(week=first_day(start), merged=pl.lit(1, pl.UInt32))
    if columns.label and (nameless := rows["label"].null_count()):
        notes.append(note("rows_without_label", count=nameless, column=columns.label))
        rows = rows.drop_nulls("label")
    days = dict(rows.group_by("week").agg(pl.col("day").n_unique()).rows())
    values = [str(position) for position in range(len(columns.variables))]
    repeated = columns.label and rows.select("week", "label").is_duplicated().any()
    rows = rows.sort("week", "label", "group", *(values if repeated or not columns.label else ()))
    if repeated:
        # A total counts a blank as the label's average, or one blank day would look like a fall.
        merged = [
            pl.col(key).mean() * (pl.len() if name in columns.summed else 1)
            for key, name in zip(values, columns.variables, strict=True)
        ]
        rows = rows.group_by("week", "label", maintain_order=True).agg(
            pl.col("group").sort_by("day", maintain_order=True).drop_nulls().last(),
            pl.col("merged").sum(),
            *merged,
        )
    weeks, sizes = rows["week"].rle().struct.unnest().select("value", "len")
    rows = rows.select("label", "group", "merged", *values)
    starts = np.cumsum(sizes.to_numpy()) - sizes.to_numpy()
    by_week = {week: rows.slice(int(at), size) for week, at, size in zip(weeks, starts, sizes, strict=True)}
    paths = tuple(dict.fromkeys(path for table in tables for path in table.paths))
    return History(tables[-1].name, paths, columns, by_week, days, tuple(notes), log)
