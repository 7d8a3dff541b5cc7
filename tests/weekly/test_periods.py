from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from pcareport.errors import DataError, OptionError
from pcareport.monitor import load_history
from pcareport.options import CompareOptions
from pcareport.weekly import periods
from pcareport.weekly.job import load_job

MONDAYS = [date(2026, 1, 5) + timedelta(weeks=week) for week in range(16)]


@pytest.mark.parametrize(
    ("today", "start", "week"),
    [
        ("2027-01-04", "monday", "2026-12-28"),
        ("2027-01-03", "monday", "2026-12-21"),
        ("2027-01-03", "sunday", "2026-12-27"),
        ("2027-01-02", "sunday", "2026-12-20"),
    ],
)
def test_a_week_is_complete_once_the_next_has_begun(write_job, today, start, week):
    job = load_job(write_job(week_start=start))
    assert periods.last_complete(date.fromisoformat(today), job).isoformat() == week


@pytest.mark.parametrize(("zone", "day"), [("Asia/Tokyo", 4), ("America/New_York", 3)])
def test_monday_begins_in_the_jobs_time_zone(write_job, monkeypatch, zone, day):
    class Clock:
        now = datetime(2027, 1, 3, 21, tzinfo=UTC).astimezone

    monkeypatch.setattr(periods, "datetime", Clock)
    assert periods.today(load_job(write_job(timezone=zone))) == date(2027, 1, day)


@pytest.mark.parametrize("typed", ["2026-W53", "2027-01-03", "2027年1月1日", "31/12/2026", "20261228"])
def test_any_date_names_its_week(write_job, typed):
    assert periods.named(typed, load_job(write_job())) == date(2026, 12, 28)


@pytest.mark.parametrize("typed", ["2025-W53", "2026-02-30", "01/02/2026", "last", "", "0001-01-01"])
def test_what_is_not_one_date_is_refused(write_job, typed):
    with pytest.raises(OptionError, match="--week"):
        periods.named(typed, load_job(write_job()))


def test_a_month_is_named_by_any_of_its_days(write_job):
    job = load_job(write_job(period="month"))
    assert {periods.named(typed, job) for typed in ("2026-02", "2026-02-28")} == {date(2026, 2, 1)}
    assert periods.last_complete(date(2027, 1, 31), job) == date(2026, 12, 1)


@pytest.mark.parametrize(("days", "today", "expected"), [(35, 34, 21), (35, 90, 28), (31, 90, 21)])
def test_latest_passes_over_a_week_that_runs_or_ran_at_the_export(write_job, days, today, expected):
    job, first = load_job(write_job()), MONDAYS[0]
    table = pl.DataFrame({"day": pl.date_range(first, first + timedelta(days - 1), eager=True)})
    panel = load_history(table.with_columns(sales=pl.row_index() % 5 + 0.5), CompareOptions()).panel
    assert periods.latest(panel, first + timedelta(today), job) == first + timedelta(expected)
    with pytest.raises(DataError, match="has ended"):
        periods.latest(panel, first + timedelta(6), job)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, MONDAYS[2:14]),
        ({"baseline_weeks": 2}, MONDAYS[12:14]),
        ({"baseline_from": "2026-01-14", "baseline_to": "2026-02-02"}, MONDAYS[1:5]),
        ({"baseline_from": "2026-01-01", "baseline_to": "2026-12-31"}, MONDAYS[:14]),
    ],
)
def test_the_baseline_precedes_the_week(kpis, write_job, keys, expected):
    assert (
        list(periods.open_monitor(load_job(write_job(**keys))).compare(MONDAYS[14]).baseline_weeks)
        == expected
    )


def test_a_fixed_baseline_without_rows_is_refused(kpis, write_job):
    job = load_job(write_job(baseline_from="2025-01-01", baseline_to="2025-03-01"))
    with pytest.raises(DataError, match="baseline_from"):
        periods.open_monitor(job)
