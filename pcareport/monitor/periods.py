"""Weeks and months, each named by its first day, and the periods of earlier years that are like them."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import get_args

import polars as pl

from pcareport.errors import OptionError
from pcareport.options.comparison import Period, Weekday

WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
DAY = dt.timedelta(1)
# Easter moves by up to five weeks.
FARTHEST_MOVE = 5


@dataclass(frozen=True)
class Calendar:
    period: Period = "week"
    week_start: Weekday = "monday"
    country: str | None = None

    @property
    def year(self) -> int:
        return 52 if self.period == "week" else 12

    def start_of(self, day: dt.date) -> dt.date:
        if self.period == "month":
            return day.replace(day=1)
        return day - DAY * ((day.weekday() - WEEKDAYS.index(self.week_start)) % 7)

    def starts(self, day: pl.Expr) -> pl.Expr:
        """`start_of` for a column."""
        if self.period == "month":
            return day.dt.month_start()
        return day - pl.duration(days=(day.dt.weekday() + 6 - WEEKDAYS.index(self.week_start)) % 7)

    def shift(self, start: dt.date, periods: int) -> dt.date:
        if self.period == "week":
            return start + DAY * 7 * periods
        year, month = divmod(start.year * 12 + start.month - 1 + periods, 12)
        return dt.date(year, month + 1, 1)

    def last_day(self, start: dt.date) -> dt.date:
        return self.shift(start, 1) - DAY

    def years_before(self, start: dt.date, years: int) -> dt.date:
        return self.shift(start, -(round(years * 365.2425 / 7) if self.period == "week" else 12 * years))

    def holidays(self, start: dt.date, language: str = "en_US") -> dict[dt.date, str]:
        if not self.country:
            return {}
        last = self.last_day(start)
        days = {
            **_holidays(self.country, start.year, language),
            **_holidays(self.country, last.year, language),
        }
        return {day: name for day, name in sorted(days.items()) if start <= day <= last}

    def days_off(self, start: dt.date) -> int:
        return sum(day.weekday() < 5 for day in self.holidays(start))

    def counterpart(self, start: dt.date, years: int) -> dt.date:
        """The week of that earlier year which had the same holidays; the same month."""
        same = self.years_before(start, years)
        if not self.country or self.period == "month":
            return same
        moves = sorted(range(-FARTHEST_MOVE, FARTHEST_MOVE + 1), key=abs)
        return min((self.shift(same, move) for move in moves), key=lambda other: self.unlike(start, other))

    def unlike(self, start: dt.date, other: dt.date) -> int:
        """How many holidays only one of the two periods has."""
        return len(_names(self, start) ^ _names(self, other))


@cache
def _names(calendar: Calendar, start: dt.date) -> frozenset[str]:
    return frozenset(name for names in calendar.holidays(start).values() for name in names.split("; "))


@cache
def _holidays(country: str, year: int, language: str) -> Mapping[dt.date, str]:
    import holidays
    from dateutil.easter import easter  # type: ignore[import-untyped]

    code, _, region = country.upper().partition("-")
    try:
        days = dict(holidays.country_holidays(code, region or None, years=year, language=language))
    except NotImplementedError:
        raise OptionError(
            f'Option "country" cannot be {country!r}. Give a code such as JP, US, GB or GB-SCT.'
        ) from None
    # Where Christmas is kept, Easter moves trade even if it is no public holiday.
    return {easter(year): "Easter Sunday"} | days if dt.date(year, 12, 25) in days else days
