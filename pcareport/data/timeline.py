"""When each row stands: a column of dates with any of times, or a year with its month, quarter or week."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.data.column_names import names_an_hour, per_year
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.data.values.dates import part_numbers, to_times, worded_part
from pcareport.errors import DataError
from pcareport.options import ReadOptions
from pcareport.stats.arrays import Vector

YEAR, QUARTER, MONTH, WEEK, DAY = 1, 4, 12, 53, 372
MOST_WORDED = 12
MICROSECONDS_A_YEAR = 365.2425 * 86_400e6


@dataclass(frozen=True)
class Timeline:
    columns: tuple[str, ...]
    per_year: tuple[int, ...] = ()
    """Where the columns count years and parts of them, how many of each make a year."""
    from_april: bool = False

    def text(self, cells: pl.DataFrame) -> pl.Series:
        """One name for each row's time, such as 1957-3, from the columns as typed."""
        if not self.per_year and cells.width > 1:
            clock = (
                pl.nth(1)
                .str.replace(r"^(\d\d?)\.(\d\d)\.", "$1:$2:")
                .str.replace(r"^(\d\d?)(\.0)?$", "$1:00")
            )
            return cells.select(pl.concat_str(pl.first(), clock, separator=" ")).to_series()
        return cells.select(pl.concat_str(pl.all().str.strip_suffix(".0"), separator="-")).to_series()

    def years(self, text: pl.Series, options: ReadOptions) -> Vector:
        """Each time as a year with its fraction; NaN for a blank."""
        if not self.per_year:
            clock, instant = to_times(text, options, f'Column "{self.columns[0]}"')
            moment = instant.dt.epoch("us").fill_null(clock.dt.epoch("us"))
            return np.asarray(1970 + moment.cast(pl.Float64).to_numpy() / MICROSECONDS_A_YEAR)
        return np.asarray((matrix(self._parts(text)) - 1) @ (1 / np.array(self.per_year)) + 1)

    def first_days(self, text: pl.Series) -> pl.Series:
        """Of times that count years and parts of them. Null for a blank, or a day such as 30 February."""
        year, part, day = (pl.nth(index).cast(pl.Int64) for index in range(3))
        if self.per_year[1] == WEEK:
            # By ISO 8601, the first week is the one that holds 4 January.
            days = pl.date(year, 1, 4).dt.truncate("1w") + pl.duration(weeks=part - 1)
        else:
            month = (part - 1) * (MONTH // self.per_year[1]) + 1
            written = pl.format("{}-{}-{}", year, month, day if DAY in self.per_year else pl.lit(1))
            days = written.str.to_date("%Y-%m-%d", strict=False)
        return self._parts(text).select(days).to_series()

    def _parts(self, text: pl.Series) -> pl.DataFrame:
        cells = text.str.split_exact("-", len(self.columns) - 1).struct.unnest()
        year, *parts = map(part_numbers, cells)
        if self.from_april:
            year += parts[0] < 4
        return pl.DataFrame([year, *parts])


def timelines(table: Table, dated: Sequence[int], options: ReadOptions) -> list[Timeline]:
    """The ways in which these columns, or worded months and years, could date the rows; plainest first."""
    parts = _parts_of_dates(table, dated)
    found = calendars(table, dated)
    hours = [p for p in dated if table.kinds[p] == "number" and names_an_hour(table.names[p])]
    for position in (p for p in dated if p not in parts):
        clocks = [position + 1] * _has_clock(table, position) + hours[:1] * (position not in hours)
        for columns in [*([position, clock] for clock in clocks), [position]]:
            with suppress(DataError):
                timeline = Timeline(tuple(table.names[p] for p in columns))
                timeline.years(timeline.text(table.head(texts=columns).texts), options)
                found.append(timeline)
                break
    # A reader takes a time of day to be local.
    return sorted(
        found, key=lambda one: (len(one.columns), bool(one.per_year), "UTC" in one.columns[0].upper())
    )


def calendars(table: Table, dated: Sequence[int]) -> list[Timeline]:
    """Each column of years: alone, and then with ever finer parts."""
    parts = _parts_of_dates(table, dated)
    first = {count: table.names[p] for p, count in sorted(parts.items(), reverse=True)}
    # A 年度 is the fiscal year, unless it has no January: then it is a sport's season.
    months = table.head(texts=[p for p in parts if parts[p] == MONTH][:1]).texts
    winter = any((part_numbers(cells) == 1).any() for cells in months)
    return [
        Timeline(
            (table.names[position], *(first[count] for count in finer)),
            (YEAR, *finer),
            winter and MONTH in finer and "年度" in table.names[position],
        )
        for position, count in parts.items()
        for finer in ((), (QUARTER,), (MONTH,), (WEEK,), (MONTH, DAY))
        if count == YEAR and first.keys() >= set(finer)
    ]


def _parts_of_dates(table: Table, dated: Sequence[int]) -> dict[int, int]:
    """The columns that count years or parts of them, with how many of each make a year."""
    numeric = [position for position in dated if table.kinds[position] == "number"]
    worded = [position for position, kind in enumerate(table.kinds) if kind == "text"][:MOST_WORDED]
    head = table.head(numeric, worded)
    counts = [
        per_year(table.names[p], np.fmax.reduce(v)) for p, v in zip(numeric, head.values.T, strict=True)
    ]
    counts += [worded_part(cells.head(100)) for cells in head.texts]
    return {position: count for position, count in zip(numeric + worded, counts, strict=True) if count}


def _has_clock(table: Table, position: int) -> bool:
    """Whether these dates repeat, and the next column holds times of day."""
    if position + 1 == len(table.names) or table.kinds[position + 1] == "number":
        return False
    days, times = table.head(texts=[position, position + 1]).texts
    return bool(days.drop_nulls().is_duplicated().any() and times.str.contains(r"^\d\d?[:.]\d\d").all())
