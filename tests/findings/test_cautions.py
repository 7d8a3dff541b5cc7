"""Page one says when something other than the variables' relations decides the result."""

import numpy as np
import polars as pl
import pytest


def test_an_ordinary_table_has_no_caution(cautions, fixtures, themed):
    assert cautions(fixtures / "r/iris.csv") == cautions(themed(200).sort("v0")) == {}


def test_a_component_that_is_one_row_is_named_for_it(cautions, said, themed):
    table = themed(60, 4, 1).with_columns(
        rise=np.random.default_rng(3).normal(size=60), name=pl.format("Town {}", pl.int_range(60))
    )
    table[7, "rise"] = 40.0
    assert cautions(table, components=2)["dominant_rows"]["rows"] == ["Town 7"]
    first, _ = said(table, components=2)
    assert "PC2 Mostly one row: Town 7" in first and "rise at 40" in first


def test_a_component_that_a_few_rows_make_says_so_wherever_it_stands(said, themed):
    noise = np.random.default_rng(3).normal(size=1000)
    noise[[7, 70, 700]] = 19, 18, 18
    table = themed(1000).with_columns(pressure=noise)
    values = table.to_numpy()
    third = np.linalg.svd((values - values.mean(axis=0)) / values.std(axis=0), full_matrices=False)[0][:, 2]
    told = f"PC3 leans on 3 rows ({(third[[7, 70, 700]] ** 2).sum():.0%} of it), above all row"
    assert told in said(table, components=3)[0]


def test_a_shared_trend_is_set_against_the_changes(cautions, said, prices):
    returns = np.diff(np.log(prices().drop("day").to_numpy()), axis=0)
    share = np.linalg.eigvalsh(np.corrcoef(returns.T))[-1] / 4
    assert cautions(prices())["trend"]["share_of_changes"] == pytest.approx(share)
    first, rest = said(prices())
    assert f"explains about {share:.0%}, not" in first and "--" not in first and "--transform change" in rest
    assert "trend" not in cautions(prices(), transform="change")


def test_differences_between_subjects_are_no_trend(cautions, panel):
    assert "trend" not in cautions(panel().with_columns(b=pl.col("a") + pl.col("b") / 9))


def test_skew_is_told_where_logarithms_would_change_the_result(cautions, themed):
    values = np.exp(themed(400).to_numpy())
    assert "skewed" in cautions(values)
    assert "skewed" not in cautions(values, transform="auto")
    assert "skewed" not in cautions(np.exp(themed(400).to_numpy() / 12))


def test_dropped_rows_that_differ_are_described(cautions, said, themed):
    table = themed(200).with_columns(pl.when(pl.col("v0").rank() <= 185).then("v1"))
    (found, *_) = cautions(table)["rows_lost"]["differences"]
    assert (found["variable"], found["dropped"]) == ("v0", pytest.approx(table["v0"].top_k(15).mean()))
    assert (
        "15 rows left out for blanks (8%) differ from the rest where they have values: v0" in said(table)[0]
    )
    assert cautions(themed(200).with_columns(pl.when(pl.int_range(200) >= 15).then("v1"))) == {}


def test_structure_is_denied_only_where_the_whole_table_shows_none(cautions, said, root):
    assert "no_structure" in cautions(np.random.default_rng(0).normal(size=(40, 12)))
    first, _ = said(root / "examples/textbook/twenty_wines.csv")
    assert "No clear pattern" not in first and "PC1 and PC2 are so close" in first


def test_a_small_component_is_tentative_only_if_it_is_unstable(said):
    rng = np.random.default_rng(0)
    level, noise = 4 * rng.normal(size=(300, 1)), 0.1 * rng.normal(size=(300, 7))
    slope = rng.normal(size=(300, 1)) * np.linspace(-1, 1, 7)
    assert "tentative" not in said(level + slope + noise)[0]
    assert "PC2 may not recur" in said(level + noise, components=2)[0]


def test_a_yes_or_no_column_is_given_as_a_rate(said, themed):
    table = themed(1000, 4, 1)
    risk = table["v0"].to_numpy()
    left = np.random.default_rng(1).random(1000) < 1 / (1 + np.exp(1 - risk))
    assert (
        "the share of rows whose churn is “Yes” goes from"
        in said(table.with_columns(churn=np.where(left, "Yes", "No")))[0]
    )


@pytest.mark.parametrize("options", [{"rule": "either"}, {"rule": "parallel"}, {"components": 4}])
def test_another_rules_report_recommends_no_other_count(said, root, options):
    assert "recommend" not in " ".join(said(root / "examples/wine.csv", **options)).lower()


def test_rows_with_no_values_are_not_rows_lost(cautions, said, themed):
    table = pl.concat([themed(), themed().clear(20)])
    assert cautions(table) == {}
    assert "20 rows with no value in any analysed variable were left out" in said(table)[0]


def test_a_long_history_is_judged_by_its_steps_and_not_by_the_gaps_in_its_sample(cautions):
    rng = np.random.default_rng(1)
    steps = rng.normal(size=(30_000, 4)) + rng.normal(size=(30_000, 1)) + 1
    days = pl.date(1940, 1, 1) + pl.duration(days=pl.int_range(30_000))
    table = pl.DataFrame(steps.cumsum(axis=0) - 100).with_columns(day=days)
    assert cautions(table)["trend"]["share_of_changes"] == pytest.approx((1 + 3 * 0.5) / 4, abs=0.04)


def test_a_trend_is_told_where_the_changes_share_as_much_in_another_pattern(said):
    rng = np.random.default_rng(0)
    days = np.arange(300)[:, None]
    values = (
        days / 30 * np.array([1, 1, -1, -1])
        + 0.5 * rng.normal(size=(300, 1))
        + 0.05 * rng.normal(size=(300, 4))
    )
    table = pl.DataFrame(values - 20).with_columns(
        day=pl.date(2025, 1, 1) + pl.duration(days=pl.int_range(300))
    )
    assert "follow another pattern" in said(table)[0]


def test_a_highest_code_that_is_no_part_of_the_scale_is_told(cautions):
    rng = np.random.default_rng(0)
    liking = rng.normal(size=(600, 1)) + 0.7 * rng.normal(size=(600, 8))
    unsure = rng.random((600, 8)) < 0.6 * rng.random((600, 1))
    answers = np.where(unsure, 5, np.digitize(liking, [-1, 0, 1]) + 1)
    assert cautions(answers)["off_scale"]["option"] == "--missing-value 5"
    assert "off_scale" not in cautions(answers, missing_values="5")
    plain = np.digitize(liking, [-1.2, -0.4, 0.4, 1.2]) + 1
    assert "off_scale" not in cautions(plain)
    # Many give one answer throughout, and some only the two extremes.
    straight = np.repeat(rng.integers(1, 6, (900, 1)), 8, axis=1)
    assert "off_scale" not in cautions(np.vstack([plain, straight, rng.choice([1, 5], (150, 8))]))


def test_a_column_in_two_units_is_told_and_a_spectrum_is_not(cautions, said, themed):
    table = themed(200).with_columns(fahrenheit=(pl.col("v1") * 1.8 + 32).round(1))
    copies = cautions(table)["copies"]
    assert (copies["variables"], copies["originals"]) == (["fahrenheit"], ["v1"])
    assert "--exclude" in said(table)[1]
    spectrum = table["v0"].to_numpy()[:, None] + table["v1"].to_numpy()[:, None] * np.linspace(0, 0.2, 12)
    assert "copies" not in cautions(spectrum)


def test_an_exact_copy_is_told_even_in_a_trend(cautions, prices):
    table = prices()
    found = cautions(table.with_columns(again=pl.col(table.drop("day").columns[0])))
    assert "trend" in found and found["copies"]["variables"] == ["again"]


def test_a_total_beside_its_parts_is_told(cautions, said, themed):
    table = themed(100).with_columns(pl.all() + 20)
    summed = table.insert_column(1, (table["v1"] + table["v2"] + table["v3"]).round(2).alias("all three"))
    assert cautions(summed)["totals"]["variables"] == ["all three"]
    assert "--exclude 'all three'" in said(summed)[1]
    assert "totals" not in cautions(summed.with_columns(pl.col("all three") + 1))


def test_a_pattern_that_stands_without_its_largest_row_is_not_named_after_it(said):
    rng = np.random.default_rng(0)
    sizes = np.append(rng.uniform(1, 10, 46), 35)[:, None]
    first, _ = said(sizes * rng.lognormal(0, 0.1, (47, 5)))
    assert "PC1 Overall level" in first and "PC1 leans on one row, row 47" in first


def test_a_faint_pattern_in_a_long_table_is_called_weak(said, themed):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5000, 5)) + 0.4 * rng.normal(size=(5000, 1))
    assert f"the strongest correlation is {np.tril(np.corrcoef(values.T), -1).max():.2f}" in said(values)[0]
    assert "weakly" not in said(themed(200))[0]


def test_changes_over_unequal_steps_are_told(said, themed):
    years = [*range(1950, 2000, 5), *range(2000, 2020)]
    assert "unevenly spaced" in said(themed(30).with_columns(year=pl.Series(years)), transform="change")[0]
    assert (
        "unevenly" not in said(themed(30).with_columns(year=1990 + pl.int_range(30)), transform="change")[0]
    )


def test_frequent_readings_that_come_back_every_day_are_no_trend(cautions):
    rng = np.random.default_rng(0)
    cycle = np.sin(np.arange(2000) * 2 * np.pi / 100)[:, None] + 0.05 * rng.normal(size=(2000, 4))
    hours = pl.datetime(2026, 1, 1) + pl.duration(minutes=pl.int_range(2000) * 15)
    assert "trend" not in cautions(pl.DataFrame(cycle).with_columns(time=hours))
    assert "trend" in cautions(pl.DataFrame(cycle + np.arange(2000)[:, None] / 200).with_columns(time=hours))
