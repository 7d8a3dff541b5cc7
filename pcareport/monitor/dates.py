"""Which column dates a history's rows, and each row's day."""

from contextlib import suppress

import numpy as np
import polars as pl

from pcareport.data.measurements import non_measurements
from pcareport.data.names import require
from pcareport.data.table import Table
from pcareport.data.timeline import Timeline, calendars
from pcareport.errors import DataError
from pcareport.options import CompareOptions
from pcareport.options.comparison import Period

# Serials from 1954, and dates written as 202601 or 20260105. Larger numbers are Unix times.
NUMBERED_DAYS = (20_000, 2099_12_31)


def date_columns(table: Table) -> list[str]:
    """Written dates come first, then numbered ones, then a year that has its month or week beside it."""
    dated = _dated(table)
    found = [position for position in dated if table.kinds[position] == "date"]
    numeric = [position for position in dated if position not in found]
    for position, days in zip(numeric, table.head(numeric).values.T, strict=True):
        if NUMBERED_DAYS[0] <= np.nanmin(days) and np.nanmax(days) <= NUMBERED_DAYS[1]:
            found.append(position)
    years = (one.columns[0] for one in _split_dates(table))
    named = [*(table.names[position] for position in found), *dict.fromkeys(years)]
    # Forms such as Jan-80 and 2023-13 are dates only by the whole column.
    if not named and table.kinds[0] == "text":
        with suppress(DataError):
            named = [table.names[0]] * bool(table.dates(0).count())
    return named


def read_days(table: Table, date: str, options: CompareOptions) -> pl.Series:
    """Of a date that is split over several columns, any one may be named."""
    (position,) = require([date], table.names, table.name)
    split = [] if table.kinds[position] == "date" else _split_dates(table)
    if timeline := next((one for one in reversed(split) if table.names[position] in one.columns), None):
        batches = table.batches(texts=require(timeline.columns, table.names, table.name))
        days = timeline.first_days(pl.concat(timeline.text(batch.texts) for batch in batches))
    else:
        days = table.dates(position, options.timezone)
    if days.null_count() == len(days):
        raise DataError(f'{table.source} has no row with a date in "{date}". Check the data.')
    return days


def period_of(days: pl.Series) -> Period:
    steps = days.drop_nulls().unique().sort().cast(pl.Int64).diff().drop_nulls().to_numpy()
    return "month" if steps.size and steps.min() >= 28 and np.median(steps) > 28 else "week"


def _dated(table: Table) -> list[int]:
    unfit = non_measurements(table, list(range(len(table.names))))
    return sorted(position for position, why in unfit.items() if why == "date")


def _split_dates(table: Table) -> list[Timeline]:
    """Nothing says in which month a fiscal year starts, except in Japan."""
    return [
        one
        for one in calendars(table, _dated(table))
        if len(one.columns) > 1 and not one.columns[0].casefold().startswith(("fiscal", "fy", "season"))
    ]
