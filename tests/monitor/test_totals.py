import datetime as dt
import re

import numpy as np
import polars as pl
import pytest

from pcareport import Report, compare, replay

FIRST, LAST = dt.date(2026, 1, 5), dt.date(2026, 5, 18)
IN_LAST = pl.col("day") >= LAST


@pytest.fixture(scope="module")
def orders():
    """Twenty weeks of order lines: one large country, and small ones that come and go."""
    rng = np.random.default_rng(0)
    countries = rng.choice(["UK", "France", *"ABCDEF"], 8000, p=[0.9, 0.085] + [0.0025] * 6)
    days = np.datetime64(FIRST) + rng.integers(140, size=8000)
    return pl.DataFrame({"day": days, "country": countries, "revenue": rng.lognormal(3, 0.5, 8000)})


def last(table, **options):
    return next(replay(table, start=LAST, **{"label": "country", "group": "", "sum": "revenue"} | options))


@pytest.mark.parametrize("label", ["country", ""])
def test_lost_orders_show_in_the_total_and_in_the_count(orders, label):
    kept = orders.filter(~IN_LAST | (pl.row_index() % 5 == 0))
    comparison = last(kept, label=label)
    week = kept.filter(IN_LAST)
    assert comparison.summary["value"].to_list() == pytest.approx([week["revenue"].sum(), week.height])
    assert [one.variable for one in comparison.details[0].drivers] == ["revenue", "rows"]
    assert Report(comparison).verdict.startswith("The data may be incomplete. revenue down ")


def test_small_subjects_that_come_and_go_raise_no_doubt(orders):
    assert not any(one.doubts for one in replay(orders, label="country", sum="revenue"))
    assert last(orders.filter(~IN_LAST | (pl.col("country") != "France"))).doubts[0].names == ("France",)


def test_one_large_order_line_is_no_headline(orders):
    line = pl.DataFrame({"day": [LAST], "country": ["A"], "revenue": [900.0]})
    assert last(pl.concat([orders, line])).changes.is_empty()


@pytest.mark.parametrize("name", ["TotalUS", "全国", "Acme"])
def test_a_subject_that_is_the_total_is_not_counted_twice(chain, name):
    shops = chain()
    stores = shops.frame().select("week", "store", "sales")
    total = stores.group_by("week").agg(store=pl.lit(name), sales=pl.col("sales").sum())
    *_, comparison = replay(pl.concat([stores, total]), label="store", sum="sales")
    assert comparison.summary["value"][0] == pytest.approx(shops.values[-1, :, 0].sum())
    assert name not in [one.subject for one in comparison.movers]
    assert "nothing is counted twice" in Report(comparison).to_text()


def test_a_small_store_is_no_total_whatever_its_name(chain):
    shops = chain()
    *_, comparison = replay(
        shops.frame().with_columns(pl.col("store").replace("s3", "Total Wine")), sum="sales"
    )
    assert comparison.summary["value"][0] == pytest.approx(shops.values[-1, :, 0].sum())


def test_a_label_may_take_several_columns(chain):
    shops = chain()
    shops.values[-1, 5, 0] /= 2
    table = shops.frame().with_columns(store=pl.format("n{}", pl.col("store").str.slice(1).cast(int) // 4))
    for label in (["store", "region"], None):
        assert shops.compare(table, label=label).changes["subject"].to_list() == ["n1 / r1"]


def test_the_main_measure_leads_and_the_subject_behind_it_is_named(chain):
    shops = chain()
    shops.values[:, 5] *= 10
    shops.values[-1, 5, 0] /= 2
    shops.values[-1, :, 4] *= 1.6
    verdict = Report(shops.compare(sum="sales")).verdict
    assert verdict.startswith("sales down") and "s5" in verdict
    assert Report(shops.compare(sum="sales", main="stock")).verdict.startswith("stock up")


def test_a_measure_that_breaks_from_the_others_is_found_though_it_is_small():
    rng = np.random.default_rng(0)
    visits = 1000 * np.exp(0.1 * rng.standard_normal(50))
    sales = 5 * visits * np.exp(0.01 * rng.standard_normal(50))
    visits[-1], sales[-1] = 1300, 5 * 1000
    weeks = [FIRST + dt.timedelta(weeks=at) for at in range(50)]
    table = pl.DataFrame({"week": weeks, "visits": visits, "sales": sales})
    assert next(replay(table.drop("visits"), start=weeks[-1])).changes.is_empty()
    assert next(replay(table, start=weeks[-1])).changes["variable"].to_list() == ["sales"]


def test_a_sure_change_that_is_too_small_to_matter_is_not_news():
    weeks = [FIRST + dt.timedelta(weeks=at) for at in range(20)]
    for flights, changes in ((1010.0, 0), (900.0, 1)):
        table = pl.DataFrame({"week": weeks, "flights": [1000.0] * 19 + [flights]})
        assert next(replay(table, start=LAST, sum="flights")).changes.height == changes


def test_a_big_move_within_the_usual_range_is_called_that():
    weeks = [FIRST + dt.timedelta(weeks=at) for at in range(20)]
    sales = [*1000 * np.exp(0.3 * np.random.default_rng(3).standard_normal(19)), 1500]
    verdict = Report(next(replay(pl.DataFrame({"week": weeks, "sales": sales}), start=LAST))).verdict
    assert verdict.startswith("sales came to 1,500") and verdict.endswith(
        "a big move, but within the usual range."
    )


def test_a_label_in_two_groups_counts_in_each_for_its_own_rows(orders):
    table = orders.with_columns(
        channel=pl.when(pl.row_index() % 4 == 0).then(pl.lit("web")).otherwise(pl.lit("shop"))
    )
    web = last(table, group="channel").trend("revenue", "group", "web")
    assert web.values[-1] == pytest.approx(table.filter(IN_LAST, channel="web")["revenue"].sum())


def test_months_written_as_numbers_date_the_rows():
    table = pl.DataFrame({"Activity Period": [202511, 202512, 202601], "passengers": [5.5, 6.5, 7.5]})
    assert [one.start.month for one in replay(table)] == [11, 12, 1]


@pytest.mark.parametrize("days", [2, 5])
def test_a_part_week_is_set_against_what_those_days_usually_bring(days):
    rng = np.random.default_rng(0)
    usual = np.tile([100, 100, 100, 100, 200, 600, 800], 20)
    table = pl.DataFrame(
        {"day": np.datetime64(FIRST) + np.arange(140), "sales": usual * rng.lognormal(0, 0.03, 140)}
    )
    comparison = next(replay(table.head(133 + days), start=LAST, sum="sales"))
    assert comparison.summary["usual"][0] == pytest.approx(usual[:days].sum(), rel=0.05)
    assert not comparison.details
    assert f"on {days} of the usual 7 days. The expected totals are for those" in " ".join(
        Report(comparison).doubts
    )


def test_orders_without_a_label_count_in_the_total(orders):
    table = orders.with_columns(country=pl.when(pl.row_index() % 3 > 0).then("country"))
    comparison = last(table)
    assert comparison.summary["value"][0] == pytest.approx(orders.filter(IN_LAST)["revenue"].sum())
    assert all(mover.subject for mover in comparison.movers)


def test_a_product_left_blank_in_most_orders_adds_up_as_none(orders):
    table = orders.with_columns(jam=pl.when(pl.row_index() % 7 == 0).then(1 + pl.row_index() % 3))
    summary = last(table, sum=["revenue", "jam"]).summary
    assert summary.filter(variable="jam")["value"][0] == pytest.approx(table.filter(IN_LAST)["jam"].sum())


def test_no_order_from_a_small_town_is_no_news():
    rng = np.random.default_rng(1)
    towns = rng.choice(["a", "b", "c", "small"], 1200, p=[0.32, 0.32, 0.31, 0.05])
    days = np.datetime64(FIRST) + rng.integers(140, size=1200)
    table = pl.DataFrame({"day": days, "country": towns, "revenue": rng.lognormal(3, 0.2, 1200)})
    assert not last(table.filter(~IN_LAST | (pl.col("country") != "small"))).details


def test_a_product_sold_every_few_weeks_is_not_missed(orders):
    days = [FIRST + dt.timedelta(weeks=week) for week in (0, 1, 3, 4, 6, 7, 9, 10, 12, 13, 15, 18)]
    seldom = pl.DataFrame({"day": days, "country": "Z", "revenue": 20.0})
    assert not any(one.details for one in replay(pl.concat([orders, seldom]), label="country", sum="revenue"))


@pytest.mark.parametrize("summed", [["bus", "rail", "rides"], []])
def test_the_expected_parts_add_up_to_the_expected_total(summed):
    rng = np.random.default_rng(0)
    parts = np.exp(rng.normal(0, 0.1, (20, 2)).cumsum(axis=0)) * [900, 400]
    table = pl.DataFrame(parts, ["bus", "rail"], orient="row").with_columns(
        rides=pl.col("bus") + pl.col("rail"),
        fare=rng.normal(300, 9, 20),
        day=np.datetime64(FIRST) + 7 * np.arange(20),
    )
    usual = dict(next(replay(table, start=LAST, sum=summed)).summary["variable", "usual"].rows())
    assert usual["bus"] + usual["rail"] == pytest.approx(usual["rides"])


def test_parts_that_stand_side_by_side_add_up_though_some_are_negative():
    rng = np.random.default_rng(0)
    parts = rng.normal([900, -850, 300, -330], 20, (20, 4))
    table = pl.DataFrame(np.column_stack([parts.sum(axis=1), parts, rng.normal(50, 9, 20)]))
    usual = next(
        replay(table.with_columns(day=np.datetime64(FIRST) + 7 * np.arange(20)), start=LAST)
    ).summary["usual"]
    assert usual[1:5].sum() == pytest.approx(usual[0])
    assert usual[1:5].to_list() == pytest.approx([900, -850, 300, -330], abs=40)


def test_nothing_is_expected_of_a_count_that_ended_long_ago():
    rng = np.random.default_rng(0)
    weeks = np.datetime64(FIRST) + 7 * np.arange(120)
    table = pl.DataFrame(
        {"week": weeks, "calls": rng.poisson(50, 120), "old": rng.poisson(9, 120) * (np.arange(120) < 20)}
    )
    summary = next(replay(table, start=table["week"][-1], sum=["calls", "old"])).summary
    assert summary["usual"][1] == 0


def test_a_first_report_explains_the_gap_of_a_change_that_settles_in_it():
    weeks = pl.date_range(FIRST, FIRST + dt.timedelta(weeks=59), "1w", eager=True)
    price = np.random.default_rng(0).normal(100, 1, 60) * np.where(np.arange(60) < 35, 1, 0.85)
    table = pl.DataFrame({"week": weeks, "price": price})
    (week,) = [one.start for one in replay(table) if one.settled.height]
    history = table.filter(pl.col("week") <= week)
    assert compare(history.head(-1), history.tail(1)).settled["variable"].to_list() == ["price"]


def test_steady_measures_that_nearly_add_up_are_expected_each_by_itself():
    weeks = np.datetime64(FIRST) + 7 * np.arange(20)
    levels = [900, 400, 1301.5]
    table = pl.DataFrame(np.random.default_rng(0).normal(levels, 0.01, (20, 3))).with_columns(week=weeks)
    assert next(replay(table, start=LAST)).summary["usual"].to_list() == pytest.approx(levels, abs=0.1)


@pytest.mark.parametrize(("name", "level"), [("growth (%)", 15), ("balance", 0), ("Temp (℃)", 15)])
def test_the_gap_of_a_rate_or_a_balance_is_not_a_percentage_of_it(name, level):
    values = level + 2 + np.tile([-6.5, 9.0, -3.0, 4.0], 5)
    values[-1] = level + 12
    table = pl.DataFrame({"week": np.datetime64(FIRST) + 7 * np.arange(20), name: values})
    assert re.search(
        r"came to [\d.]+, [\d.]+ (points )?above", Report(next(replay(table, start=LAST))).verdict
    )


def test_a_total_that_makes_up_for_a_blank_day_says_so():
    days = np.datetime64(FIRST) + np.arange(140)
    table = pl.DataFrame({"day": days, "tests": np.random.default_rng(0).poisson(900, 140)})
    told = "a blank cell counts as the average"
    assert told not in Report(next(replay(table, start=LAST, sum="tests"))).to_html()
    table[139, "tests"] = None
    assert told in Report(next(replay(table, start=LAST, sum="tests"))).to_html()
