import datetime as dt

import numpy as np
import polars as pl
import pytest

from pcareport import Report, replay

FIRST = dt.date(2022, 1, 3)


def weekly(factors, weeks=156, seed=0):
    """Steady sales with 2% of noise, times the factors of the weeks that hold those days."""
    sales = 1000 * np.exp(0.02 * np.random.default_rng(seed).standard_normal(weeks))
    for day, factor in factors.items():
        sales[(dt.date.fromisoformat(day) - FIRST).days // 7] *= factor
    return pl.DataFrame({"week": [FIRST + dt.timedelta(weeks=at) for at in range(weeks)], "sales": sales})


def report_of(table, day, **options):
    (comparison,) = replay(table, start=day, end=day, **options)
    return comparison


@pytest.mark.parametrize("factor", [1.6, 0.5])
def test_what_came_last_year_too_is_expected(factor):
    table = weekly({"2022-11-24": factor, "2023-11-23": factor})
    assert report_of(table, "2022-11-24").changes["status"].to_list() == ["new"]
    again = report_of(table, "2023-11-23")
    assert again.changes.is_empty()
    assert again.summary["usual"][0] == pytest.approx(1000 * factor, rel=0.06)
    assert again.summary["last_year"][0] == table["sales"][46]
    assert report_of(table, "2023-11-30").changes.is_empty()


def test_a_peak_that_fails_to_come_is_news():
    missed = report_of(weekly({"2022-11-24": 1.6}), "2023-11-23")
    assert Report(missed).verdict.startswith("sales missed its yearly peak overall")


def test_last_years_storm_is_not_expected_again():
    year_on = report_of(weekly({"2022-11-24": 0.4}), "2023-11-23")
    assert year_on.changes.is_empty()
    assert year_on.summary["usual"][0] == pytest.approx(1000, rel=0.04)


def test_last_years_step_is_no_season():
    table = weekly({}).with_columns(pl.col("sales") * pl.when(pl.row_index() < 30).then(1).otherwise(1.5))
    assert all(one.changes.is_empty() for one in replay(table, start="2023-07-01", end="2023-09-01"))


@pytest.mark.parametrize(
    ("country", "days"),
    [
        ("GB", ["2022-04-15", "2023-04-07", "2024-03-29"]),  # Good Friday
        ("US", ["2022-11-24", "2023-11-23", "2024-11-28"]),  # Thanksgiving
    ],
)
def test_a_moving_holiday_is_followed(country, days):
    table = weekly(dict.fromkeys(days, 1.5))
    around = {
        "start": dt.date.fromisoformat(days[2]) - dt.timedelta(21),
        "end": dt.date.fromisoformat(days[2]) + dt.timedelta(21),
    }
    assert all(one.changes.is_empty() for one in replay(table, country=country, **around))
    if country == "GB":
        assert report_of(table, days[2]).changes.height == 1


def test_japans_holidays_are_named_and_learned_from_each_other_in_the_first_year():
    mondays_off = ["2022-01-10", "2022-03-21", "2022-07-18", "2022-10-10"]
    fridays_off = ["2022-02-11", "2022-02-23", "2022-04-29", "2022-08-11"]
    table = weekly(dict.fromkeys(mondays_off + fridays_off, 0.8), weeks=45)
    assert report_of(table, "2022-10-10").changes.height == 1
    known = report_of(table, "2022-10-10", country="JP")
    assert known.changes.is_empty()
    assert "スポーツの日" in Report(known, lang="ja").to_text()


def test_months_are_found_named_and_expected_by_season():
    months = pl.date_range(dt.date(2021, 1, 1), dt.date(2024, 12, 1), "1mo", eager=True)
    noise = np.exp(0.01 * np.random.default_rng(1).standard_normal(48))
    table = pl.DataFrame({"month": months, "sales": np.tile([90] * 11 + [150], 4) * noise})
    december = report_of(table, "2024-12-25")
    assert (december.start, december.changes.height) == (dt.date(2024, 12, 1), 0)
    assert december.summary.select("previous", "last_year").row(0) == (table["sales"][46], table["sales"][35])
    assert Report(december).title == "What changed, December 2024"
    assert "this is a yearly peak" in Report(december).to_text()


@pytest.mark.parametrize("weeks", [3, 9, 13, 14, 60])
def test_no_report_depends_on_later_data(chain, weeks):
    shops = chain(weeks=70)
    shops.values[weeks - 1 :, 3, 0] /= 2
    shops.values[weeks:] *= -50
    shops.values[:weeks, 7] = np.nan
    options = {"label": "store", "group": "region", "sum": "sales"}
    whole = list(replay(shops.frame(), **options))[weeks - 1]
    early = list(replay(shops.frame().filter(pl.col("week") < shops.mondays[weeks]), **options))[-1]
    assert whole.changes.height
    assert Report(whole).to_text() == Report(early).to_text()
    assert np.allclose(whole.summary["usual"], early.summary["usual"], rtol=1e-12)


def monthly(**columns):
    months = [dt.date(2020 + at // 12, at % 12 + 1, 1) for at in range(len(next(iter(columns.values()))))]
    return pl.DataFrame({"month": months, **columns})


def test_the_shoulders_of_a_long_peak_are_expected():
    year = np.array([5, 2, 1, 1, 1, 2, 40, 500, 900, 400, 150, 70])
    plums = np.rint(np.tile(year, 6) * np.random.default_rng(0).lognormal(0, 0.1, 72))
    trend = report_of(monthly(plums=plums), "2025-12-01", sum="plums").trend("plums", length=6)
    assert trend.usual == pytest.approx(year[6:], rel=0.3)


@pytest.mark.parametrize(("top", "before"), [(100, 0), (500, 1)])
def test_a_bounded_average_is_not_expected_past_its_bound(top, before):
    """It climbs to its bound: for the first time, or a year after it was last there."""
    share = np.concatenate([[1] * before, np.linspace(0.6, 1, 30 + 40 * before), np.ones(3)])
    table = weekly({}, len(share)).with_columns(sales=top * share)
    assert max(one.summary["usual"][0] for one in replay(table, start=table["week"][-5])) <= top * 1.0001


@pytest.mark.parametrize(("lang", "words"), [("en", "fish is "), ("ja", "fishが前回より")])
def test_a_quiet_report_is_about_the_main_measure_and_names_it(lang, words):
    rng = np.random.default_rng(0)
    fish = np.tile([1000] * 11 + [1800], 4) * rng.lognormal(0, 0.02, 48)
    table = monthly(fish=fish, figs=[*10 * rng.lognormal(0, 0.4, 47), 16])
    report = Report(report_of(table, "2023-12-01", sum=["fish", "figs"]), lang=lang)
    assert "figs" not in report.verdict
    assert words in report.to_text()


def test_the_measure_in_the_headline_is_in_the_shortest_table(chain):
    from pcareport.findings.comparison import most_moved

    shops = chain()
    shops.values[-1, 5, 4] /= 3
    shops.values[-1, :, 1:3] *= 1.03
    comparison = shops.compare(sum="sales")
    assert Report(comparison).verdict.startswith("stock down")
    assert most_moved(comparison, 2)["variable"].to_list() == ["sales", "stock"]


def test_a_peak_of_long_ago_is_not_expected():
    months = pl.date_range(dt.date(1990, 1, 1), dt.date(2017, 7, 1), "1mo", eager=True)
    july = np.where(months.dt.year() < 2006, 2.0, 1.2)
    sales = np.where(months.dt.month() == 7, july, 1) * np.random.default_rng(0).normal(1000, 10, len(months))
    comparison = next(replay(pl.DataFrame({"month": months, "sales": sales}), start=months[-1]))
    assert comparison.summary["usual"][0] == pytest.approx(1200, rel=0.03)


def test_a_quiet_verdict_owns_up_to_a_slow_slide():
    weeks = pl.date_range(dt.date(2024, 1, 1), dt.date(2025, 12, 29), "1w", eager=True)
    sales = 1000 * 0.99 ** np.arange(len(weeks)) * np.random.default_rng(0).normal(1, 0.02, len(weeks))
    table = pl.DataFrame({"week": weeks, "sales": sales})
    verdict = Report(next(replay(table, start=weeks[-1], sum="sales"))).verdict
    assert verdict.startswith("Nothing unusual.")
    assert verdict.endswith(f"It is {1 - sales[-1] / sales[-53]:.0%} below last year.")
