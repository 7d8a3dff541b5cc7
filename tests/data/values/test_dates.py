from datetime import UTC, date, datetime

import polars as pl
import pytest

from pcareport.data.sources import open_table, read
from pcareport.errors import DataError, OptionError
from pcareport.options import ReadOptions


def days(*cells, timezone=None, **options):
    return open_table(pl.DataFrame({"day": cells}), ReadOptions(**options)).dates(0, timezone).to_list()


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-01-05", "2026/1/5", "2026.01.05", "5 Jan 2026", "05-Jan-26", "January 5th, 2026"),
        *("Mon, 5 Jan 2026", "2026年1月5日", "２０２６年１月５日（月）", "2026-W02", "2026W02", "2026-W02-1"),
        *("20260105", 20260105, 20260105.0, 46027, "46027", 46027.75, "2026-01-05 23:59", "20260105T101500"),
        *("2026-01-05T10:15:00.250+09:00", "2026/1/5 3:04 PM", date(2026, 1, 5), datetime(2026, 1, 5, 9)),
    ],
)
def test_date_as_typed(cell):
    assert days(cell, None) == [date(2026, 1, 5), None]


def test_weeks_at_the_turn_of_the_year():
    assert days("2026-W01", "2026-W53", "2027-W01") == [
        date(2025, 12, 29),
        date(2026, 12, 28),
        date(2027, 1, 4),
    ]
    with pytest.raises(DataError, match="2025-W53"):
        days("2025-W52", "2025-W53")


@pytest.mark.parametrize(
    "cells",
    [
        ("05/01/2026", "19/01/2026"),
        ("1/5/2026", "1/19/2026"),
        ("05.01.26", "19.01.26"),
        ("26/01/05", "26/01/19"),
    ],
)
def test_whole_column_settles_the_order(cells):
    assert days(*cells) == [date(2026, 1, 5), date(2026, 1, 19)]


def test_ambiguous_order_is_refused_only_as_dates():
    frame = pl.DataFrame({"day": ["05/01/2026", "12/01/2026"]})
    assert open_table(frame, ReadOptions()).kinds == ("date",)
    assert read(frame).equals(frame)
    with pytest.raises(DataError, match=r"05/01/2026.*--date-order dmy or mdy.*date_order"):
        days(*frame["day"])
    assert days(*frame["day"], date_order="mdy") == [date(2026, 5, 1), date(2026, 12, 1)]


def test_dates_against_the_order_are_refused():
    with pytest.raises(DataError, match="one way"):
        days("13/01/2026", "01/14/2026")
    with pytest.raises(DataError, match="13/01/2026"):
        days("13/01/2026", date_order="mdy")


@pytest.mark.parametrize("cell", ["soon", "2026-02-30", "12"])
def test_cell_that_is_no_date_is_named(cell):
    with pytest.raises(DataError, match=f'"{cell}" in data row 2'):
        days("2026-01-05", cell)
    assert days("2026-01-05", cell, missing_values=(cell,)) == [date(2026, 1, 5), None]


def test_only_instants_move_to_the_time_zone():
    cells = ("2026-01-04T20:00Z", "2026-01-04 10:30-0500", "2026-01-04 20:00+05:30", "2026-01-04 20:00")
    assert [day.day for day in days(*cells, timezone="Asia/Tokyo")] == [5, 5, 4, 4]
    assert [day.day for day in days(*cells)] == [4, 4, 4, 4]
    assert days(datetime(2026, 1, 4, 20, tzinfo=UTC), timezone="Asia/Tokyo") == [date(2026, 1, 5)]
    with pytest.raises(OptionError, match="Mars"):
        days(*cells, timezone="Mars")


def test_read_keeps_the_time_of_day(saved):
    frame = read(saved("day,at,x\n2026-01-05,2026/1/5 12:30 am,1\n2026-01-06,2026/1/5 1:30 pm,2\n"))
    assert frame["day"].to_list() == [date(2026, 1, 5), date(2026, 1, 6)]
    assert frame["at"].to_list() == [datetime(2026, 1, 5, 0, 30), datetime(2026, 1, 5, 13, 30)]


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("S49.9.24", date(1974, 9, 24)),
        ("令和6年1月4日", date(2024, 1, 4)),
        ("令和元年5月", date(2019, 5, 1)),
        ("2024-03", date(2024, 3, 1)),
        ("2024年11月", date(2024, 11, 1)),
        ("March 2024", date(2024, 3, 1)),
        ("1998 Jan", date(1998, 1, 1)),
        ("2024 Q3", date(2024, 7, 1)),
        ("Q4 2024", date(2024, 10, 1)),
    ],
)
def test_eras_months_and_quarters(saved, cell, day):
    assert read(saved(f"when,x,y\n{cell},1,0.5\n{cell},2,1.5\n"))["when"].to_list() == [day, day]


def test_seasons_are_no_months(saved):
    assert open_table(saved("s,x\n2010-11,1\n2011-12,2\n2012-13,4\n"), ReadOptions()).kinds[0] == "text"
