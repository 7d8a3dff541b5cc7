import re
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from pcareport.cli.weekly import init
from pcareport.errors import DataError, OptionError
from pcareport.monitor import load_history
from pcareport.weekly.job import load_job


@pytest.fixture
def run_init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(init, arguments, catch_exceptions=False).output


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_columns_are_guessed_and_every_commented_key_works(kpis, run_init, lang):
    run_init("kpis.csv", "--lang", lang, "-o", "jobs/a.toml")
    path = Path("jobs/a.toml")
    job = load_job(path)
    assert (job.compare.date, job.compare.label, job.compare.group) == ("week", ("store",), "region")
    assert (job.files()[0].resolve(), job.report.lang, job.email) == (kpis, lang, None)
    path.write_text(re.sub(r"(?m)^# (\w+ = |\[email)", r"\1", path.read_text("utf-8")), "utf-8")
    assert load_job(path).email.recipients == ["manager@example.com"]


def test_an_existing_file_is_kept(kpis, run_init):
    Path("kpis.toml").write_text("mine")
    with pytest.raises(OptionError, match="already exists"):
        run_init("kpis.csv")
    assert Path("kpis.toml").read_text() == "mine"


def test_odd_names_and_reading_options_reach_the_job(run_init):
    rows = [
        f"{1990 + store}-06-01;{day}/02/2026;S{store};{day * store},5"
        for day in (2, 9)
        for store in (1, 2, 3)
    ]
    Path("売上 [1].csv").write_text("\n".join(['opened;週\\1;"the ""shop"" 🏪";sales', *rows]), "utf-8")
    with pytest.raises(DataError, match="--date-order"):
        run_init("売上 [1].csv", "--date", "週\\1")
    run_init("売上 [1].csv", "--date-order", "dmy")
    job = load_job(Path("売上 [1].toml"))
    assert (job.compare.date, job.compare.label) == ("週\\1", ('the "shop" 🏪',))
    assert list(map(str, load_history(job.files(), job.compare).panel.periods)) == [
        "2026-02-02",
        "2026-02-09",
    ]


def test_ambiguous_dates_are_not_passed_over_for_another_column(run_init):
    rows = [f"{1990 + store}-06-01,{day}/02/2026,{day * store}.5" for day in (2, 9) for store in (1, 2, 3)]
    Path("a.csv").write_text("\n".join(["opened,week,sales", *rows]))
    with pytest.raises(DataError, match="--date-order"):
        run_init("a.csv")


def test_spreadsheet_serials_count_as_dates(run_init):
    rows = [f"{46027 + 7 * week},{store},{week + store}.5" for week in range(3) for store in (1, 2, 3)]
    Path("a.csv").write_text("\n".join(["Date,Store,sales", *rows]))
    assert 'date "Date", label "Store", group none' in run_init("a.csv")


def test_a_table_without_dates_is_refused(run_init):
    Path("a.csv").write_text("year,x,y\n2024,1.5,2\n2025,2.5,1\n")
    with pytest.raises(OptionError, match="--date"):
        run_init("a.csv")
    assert not Path("a.toml").exists()


def test_a_daily_log_gets_its_totals_and_loses_its_calendar(run_init):
    rng, days = np.random.default_rng(0), pl.date_range(date(2025, 1, 1), date(2025, 12, 28), eager=True)
    casual, members = rng.poisson(300, len(days)), rng.poisson(900, len(days))
    table = pl.DataFrame(
        {
            "day": days,
            "mnth": days.dt.month(),
            "wkd": days.dt.weekday(),
            "season": days.dt.quarter().cast(str) + "Q",
        }
    )
    numbers = {"temp": rng.normal(15, 5, len(days)), "casual": casual, "cnt": casual + members}
    table.hstack(pl.DataFrame(numbers)).with_columns(so_far=pl.col("cnt").cum_sum()).write_csv("log.csv")
    assert "Week of 2025-12-22: " in run_init("log.csv")
    options = load_job(Path("log.toml")).compare
    assert (options.label, options.sum, options.main) == (("",), ("casual", "cnt"), "cnt")
    assert options.exclude == ("wkd", "so_far")


@pytest.mark.parametrize(
    "data", [["out/sales-*.csv"], [f"out/sales-2025-{month:02}.csv" for month in range(1, 7)]]
)
def test_monthly_files_become_a_pattern_with_a_label_of_two_columns(run_init, data):
    Path("out").mkdir()
    for month in range(1, 7):
        keys = [(state, trade) for state in "ABCD" for trade in ("Food", "Toys", "Books", "Tools")]
        rows = [
            f"2025-{month:02}-01,{s},{t},X{at},{at + month % 4}.5,{at % 3 + month / 8}"
            for at, (s, t) in enumerate(keys)
        ]
        Path(f"out/sales-2025-{month:02}.csv").write_text(
            "\n".join(["Month,State,Trade,Series ID,売上,単価", *rows]), "utf-8"
        )
    assert "--month latest" in run_init(*data)
    job = load_job(Path("sales.toml"))
    assert (job.options.data, job.compare.period) == (("out/sales-*.csv",), "month")
    assert (job.compare.label, job.compare.sum) == (("State", "Trade"), ("売上",))


def test_order_lines_are_followed_by_country(run_init):
    rng = np.random.default_rng(0)
    days = np.datetime64("2026-01-05") + np.sort(rng.integers(70, size=3000))
    lines = {"InvoiceNo": 5000 + np.arange(3000) // 4, "date": days, "Quantity": rng.integers(1, 90, 3000)}
    pl.DataFrame(
        lines | {"Country": rng.choice(["UK", "FR", "JP"], 3000), "Revenue": rng.random(3000)}
    ).write_csv("a.csv")
    run_init("a.csv")
    options = load_job(Path("a.toml")).compare
    assert (options.label, options.group, options.sum, options.main) == (
        ("Country",),
        "",
        ("Quantity", "Revenue"),
        "Revenue",
    )


@pytest.mark.parametrize(
    ("parts", "first"),
    [
        ({"Year": "%Y", "Month": "%B"}, date(2023, 4, 1)),
        ({"年": "%Y年", "月": "%-m月"}, date(2023, 4, 1)),
        ({"month": "%m", "day": "%d", "year": "%Y"}, date(2023, 4, 1)),
        ({"year": "%G", "week": "%V"}, date(2023, 3, 27)),
        ({"Activity": "%Y%m"}, date(2023, 4, 1)),
    ],
)
def test_a_date_in_parts_dates_the_history(run_init, parts, first):
    days = pl.date_range(first, date(2025, 3, 1), "1w" if "week" in parts else "1mo", eager=True)
    table = pl.DataFrame(
        {name: days.dt.to_string(form).str.strip_prefix("0") for name, form in parts.items()}
    )
    table.with_columns(sales=100 + pl.row_index() % 5).write_csv("t.csv")
    run_init("t.csv")
    job = load_job(Path("t.toml"))
    assert load_history(job.files(), job.compare).panel.periods == tuple(days)


def test_a_japanese_fiscal_year_runs_from_april(run_init):
    months = [*range(4, 13), 1, 2, 3]
    pl.DataFrame({"年度": [2024] * 12, "月": months, "売上": [5, 7, 6] * 4}).write_csv("t.csv")
    assert "Month of 2025-03" in run_init("t.csv").splitlines()[-3]


def test_a_weeks_own_figures_and_a_plan_are_not_what_the_mail_is_about(run_init):
    rng, week = np.random.default_rng(0), np.arange(60).repeat(4)
    table = pl.DataFrame(
        {
            "week": np.datetime64("2025-01-06") + 7 * week,
            "show": [*"abcd"] * 60,
            "wk": (week + 30) % 52 + 1,
            "city gross": rng.integers(9000, 9900, 60)[week],
            "potential gross": rng.integers(900, 990, 240),
            "gross": rng.integers(500, 900, 240),
            "First time visits": rng.integers(50, 90, 240),
            "Seats per day": rng.integers(50, 90, 240),
        }
    )
    table.write_csv("a.csv")
    run_init("a.csv")
    options = load_job(Path("a.toml")).compare
    assert (options.exclude, options.main, options.sum) == (("wk",), "gross", tuple(table.columns[4:]))


def test_a_daily_head_count_is_not_added_up_and_dates_without_figures_are_no_periods(run_init):
    rng = np.random.default_rng(0)
    adults, children = (np.array([[4000], [2000]]) + rng.integers(-9, 10, (2, 140)).cumsum(axis=1)).tolist()
    table = pl.DataFrame({"Total adults": adults, "Children": children})
    table = table.select(pl.all(), (pl.nth(0) + pl.nth(1)).alias("Total people"))
    dated = pl.concat([table, table.clear(28)]).with_columns(day=np.datetime64("2026-01-05") + np.arange(168))
    dated.write_csv("census.csv")
    said = run_init("census.csv")
    assert 'sum none, main "Total people"' in said
    assert re.findall(r"Week of (\S+):", said)[-1] == "2026-05-18"


def test_bare_week_numbers_date_the_rows_and_a_quality_code_is_no_measure(run_init):
    rng = np.random.default_rng(0)
    weeks = [f"2025-{week:02}" for week in range(1, 41)]
    table = pl.DataFrame({"when": weeks, "north": rng.poisson(900, 40), "total rate": rng.normal(9, 1, 40)})
    table.with_columns(quality=8 - 3 * (pl.int_range(40) == 7)).write_csv("flu.csv")
    said = run_init("flu.csv")
    assert 'exclude "quality"' in said and f"Week of {date.fromisocalendar(2025, 40, 1)}" in said


def test_months_as_excel_shows_them_date_the_rows(run_init):
    months = pl.date_range(date(1999, 1, 1), date(2001, 6, 1), "1mo", eager=True)
    sales = np.random.default_rng(0).poisson(900, (2, 30))
    pl.DataFrame({"Month": months.dt.to_string("%b-%y"), "red": sales[0], "white": sales[1]}).write_csv(
        "wine.csv"
    )
    assert "Month of 2001-06:" in run_init("wine.csv")


def test_periods_of_four_weeks_are_not_called_weeks(run_init):
    days = np.datetime64("2025-01-05") + 28 * np.arange(20)
    pl.DataFrame({"day": days, "km": np.arange(20) % 7, "trips": np.arange(20) % 5}).write_csv("tube.csv")
    with pytest.raises(DataError, match="28 days apart"):
        run_init("tube.csv")
