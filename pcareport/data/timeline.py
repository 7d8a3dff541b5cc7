"""When each row stands: a column of dates with any of times, or a year with its month, quarter or week."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.data.values.dates import to_times
from pcareport.errors import DataError
from pcareport.options import ReadOptions
from pcareport.stats.arrays import Vector

YEARS = (1000, 2200)
MICROSECONDS_A_YEAR = 365.2425 * 86_400e6


@dataclass(frozen=True)
class Timeline:
    columns: tuple[str, ...]
    per_year: tuple[int, ...] = ()
    """Where the columns count years and parts of them, how many of each make a year."""

    def text(self, cells: pl.DataFrame) -> pl.Series:
        """One name for each row's time, such as 1957-3, from the columns as typed."""
        if not self.per_year and cells.width > 1:
            clock = pl.nth(1).str.replace(r"^(\d\d?)\.(\d\d)\.", "$1:$2:")
            return cells.select(pl.concat_str(pl.first(), clock, separator=" ")).to_series()
        return cells.select(pl.concat_str(pl.all().str.strip_suffix(".0"), separator="-")).to_series()

    def years(self, text: pl.Series, options: ReadOptions) -> Vector:
        """Each time as a year with its fraction; NaN for a blank."""
        if not self.per_year:
            clock, instant = to_times(text, options, f'Column "{self.columns[0]}"')
            moment = instant.dt.epoch("us").fill_null(clock.dt.epoch("us"))
            return np.asarray(1970 + moment.cast(pl.Float64).to_numpy() / MICROSECONDS_A_YEAR)
        parts = (
            text.str.split_exact("-", len(self.columns) - 1).struct.unnest().cast(pl.Float64, strict=False)
        )
        return np.asarray((matrix(parts) - 1) @ (1 / np.array(self.per_year)) + 1)


def timelines(table: Table, dated: Sequence[int], options: ReadOptions) -> list[Timeline]:
    """The ways in which these columns could date the rows, the plainest first."""
    numeric = [position for position in dated if table.kinds[position] == "number"]
    values = table.head(numeric).values
    largest = dict(zip(numeric, np.fmax.reduce(values), strict=True)) if numeric else {}
    found = []
    for position in dated:
        name = table.names[position]
        if YEARS[0] <= largest.get(position, 0) <= YEARS[1]:
            found.append(Timeline((name,), (1,)))
            parts = sorted((most, table.names[p]) for p, most in largest.items() if most <= 53)
            found += [
                Timeline((name, part), (1, 4 if most <= 4 else 12 if most <= 12 else 53))
                for most, part in parts
            ]
            if len(parts) > 1 and parts[-2][0] <= 12 < parts[-1][0] <= 31:
                found.append(Timeline((name, parts[-2][1], parts[-1][1]), (1, 12, 12 * 31)))
        else:
            timed = _has_clock(table, position)
            for columns in [[position, position + 1]] * timed + [[position]]:
                with suppress(DataError):
                    timeline = Timeline(tuple(table.names[p] for p in columns))
                    timeline.years(timeline.text(table.head(texts=columns).texts), options)
                    found.append(timeline)
                    break
    return sorted(found, key=lambda timeline: (len(timeline.columns), bool(timeline.per_year)))


def _has_clock(table: Table, position: int) -> bool:
    """Whether these dates repeat, and the next column holds times of day."""
    if position + 1 == len(table.names) or table.kinds[position + 1] == "number":
        return False
    days, times = table.head(texts=[position, position + 1]).texts
    return bool(days.drop_nulls().is_duplicated().any() and times.str.contains(r"^\d\d?[:.]\d\d").all())
