"""What page one and the sections say, on tables whose story is known."""

import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport.findings.meaning import summarize


def test_page_one_says_that_noise_is_noise(said):
    first, rest = said(np.random.default_rng(0).normal(size=(40, 12)))
    assert "No clear pattern: the variables move together no more than chance" in first
    assert "No. The correlations are no stronger" in rest


def test_usarrests(said, fixtures):
    first, rest = said(fixtures / "r/usarrests.csv", names=["Violent crime"])
    assert (
        "difference is Violent crime. The highest scores go to Florida and Nevada, and the lowest to North"
        in first
    )
    assert "2 components explain 86.8% of the variation in the 4 variables analysed." in first
    assert "PC1 Violent crime" in first
    assert "A high score means high UrbanPop, with low Murder." in first
    assert "PC2 narrowly misses the size rule, at 0.990" in rest


def test_page_one_warns_when_one_unit_dominates(said, fixtures):
    assert (
        "Assault alone holds 95.6% of all the variance"
        in said(fixtures / "r/usarrests.csv", method="covariance")[0]
    )


def test_iris_groups(said, fixtures):
    first, rest = said(fixtures / "r/iris.csv")
    assert "By Species, “virginica” scores highest and “setosa” lowest" in first
    assert "Species accounts for 93% of PC1" in first
    assert "Species describes the rows" in first and "Columns not analysed" not in first
    assert "Wilks' lambda is 0.0234, with F(8, 288) = 199.15 and p < 0.001" in rest
    assert "3 of the 150 rows judged lie nearer another group" in rest


def test_random_and_small_groups_are_called_so(said, themed):
    first, rest = said(themed().with_columns(team=pl.Series(["a", "b"] * 28 + ["tiny"] * 4)))
    assert "team accounts" not in first
    assert "differ no more than chance could explain" in rest
    assert "tiny is too small for Mahalanobis distances: a group needs at least 8 rows" in rest


def test_page_one_counts_dropped_rows_and_filled_cells(said, fixtures):
    path = fixtures / "r/airquality.csv"
    assert (
        "42 of the 153 rows were left out for missing values in Ozone and Solar.R"
        in said(path, missing="drop")[0]
    )
    assert "44 blank cells (7.2% of all), in Ozone and Solar.R, were filled" in said(path)[0]


def test_page_one_places_a_stray_word_and_a_total_row(said, tmp_path):
    (tmp_path / "t.csv").write_text(
        "shop,a,b,set\nw,1,5,1\nx,4,3,1\ny,closed,9,1\nz,2,8,1\nq,7,1,1\nTotal,14,26,5\n"
    )
    first, _ = said(tmp_path / "t.csv")
    assert "“closed” in a, on line 4, is not a number" in first
    assert "The summary row “Total” on line 7 was left out" in first
    assert "set (the same in every analysed row)" in first


def test_close_eigenvalues_and_badly_described_variables_are_pointed_out(said):
    first, second, alone = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 3)))[0].T
    noise = np.random.default_rng(1).normal(size=(4, 200)) * 0.01
    table = pl.DataFrame(
        {
            "a": first + noise[0],
            "b": first + noise[1],
            "c": second + noise[2],
            "d": second + noise[3],
            "e": alone,
        }
    )
    page_one, _ = said(table, components=2)
    assert "PC1 and PC2 are so close in size" in page_one
    assert "miss more than half of the variation in e" in page_one


def test_a_numbered_store_is_not_called_a_row(said, themed):
    table = themed(30).with_columns(Store=pl.int_range(pl.len()) * 3 + 100)
    table[4, "v0"] = 90.0
    assert "Mostly one row: Store 112" in said(table)[0]


def test_a_supplementary_column_explains_the_first_component(said, fixtures):
    first, rest = said(fixtures / "r/decathlon.csv", supplementary=["Rank", "Points"])
    assert "A high PC1 goes with low Points" in first
    assert "Rank, Points and Competition describe the rows" in first
    assert "new rows would be misplaced more often" in rest


def test_six_rows_are_too_few_to_call_noise(said, root):
    first, _ = said(root / "examples/textbook/gnp_trade.csv")
    assert "2 components explain" in first and "With only 6 rows" in first


def test_a_component_that_is_one_column_is_named_for_it(said, fixtures):
    assert "PC1 Assault" in said(fixtures / "r/usarrests.csv", method="covariance")[0]


def test_long_questions_are_shortened_to_what_tells_them_apart(said, themed):
    table, topics = themed(columns=3, themes=1), ["price", "speed of delivery", "staff"]
    table.columns = [
        f"Q{i}. How satisfied are you with the {topic} of our service?" for i, topic in enumerate(topics, 9)
    ]
    first, rest = said(table)
    assert "(Q9. price, Q10. speed of delivery and Q11. staff)" in first
    assert table.columns[0] in rest


def test_groups_of_one_row_are_not_tested(said, themed):
    table = themed(30).with_columns(kind=pl.Series([f"k{min(i, 26)}" for i in range(30)]))
    first, rest = said(table, group="kind")
    assert "too small or too uniform to test" in rest and "too few rows to describe" in rest
    assert "By kind" not in first and "kind accounts for" not in first


def test_page_one_names_a_numeric_column_that_became_the_label(said, themed):
    assert (
        "“n” names the rows, and is not analysed" in said(themed().with_columns(n=pl.int_range(pl.len())))[0]
    )


def test_a_skewed_table_is_not_called_full_of_faults(said, themed):
    assert "The most unusual rows are" in said(np.exp(themed(300, 20).to_numpy() / 2))[1]


def test_one_opposed_variable_among_many_leaves_an_overall_level(said):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 1)) + 0.2 * rng.normal(size=(200, 30))
    values[:, 0] = rng.normal(size=200) * 1.5 - values[:, 0]
    assert "29 of the 30 variables rise and fall together" in said(values)[0]


@pytest.mark.parametrize(("hours", "peak"), [(24, "20 January 2026"), (7, "01/06/2026 13:00")])
def test_rows_are_named_by_their_day_or_by_their_date_and_time(said, themed, hours, peak):
    table = themed(60, 4, 1)
    table = table.with_columns(pl.when(pl.int_range(60) == 19).then(3.5).otherwise(pl.all()).name.keep())
    moment = pl.datetime(2026, 1, 1) + pl.duration(hours=hours * pl.int_range(60))
    dated = table.select(pl.all(), Date=moment.dt.to_string("%m/%d/%Y"), Time=moment.dt.to_string("%H:%M"))
    assert peak in said(dated.drop("Time") if hours == 24 else dated)[0]


def test_the_category_in_the_last_column_is_told_before_a_stronger_one(said):
    rng = np.random.default_rng(0)
    first, second, noise = rng.normal(size=(3, 400))
    values = np.column_stack([first] * 4 + [second] * 3) + 0.5 * rng.normal(size=(400, 7))
    table = pl.DataFrame(values).with_columns(
        plan=np.where(first > 0, "gold", "basic"),
        region=np.where(second > 0, "north", "south"),
        churn=np.where(second + 1.5 * noise > 1, "Yes", "No"),
    )
    assert "whose churn is" in said(table, group="plan")[0]
    assert "whose churn is" not in said(table.select(pl.exclude("plan"), "plan"), group="plan")[0]


def test_a_row_is_named_for_an_end_only_if_its_own_cell_bears_that_out(said):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 1)) * [1, 1, 1, -1] + rng.normal(size=(60, 4)) * [0.2, 0.3, 0.4, 0.5]
    values[0] = [-5, -5, -5, -1]
    table = pl.DataFrame(values, ["price", "value", "profit", "yield"], orient="row")
    first, _ = said(table.with_columns(firm=pl.format("Firm {}x", pl.int_range(60))))
    headline = first.partition("component explains")[0].partition("components explain")[0]
    assert "high in yield" in headline and "Firm 0x" not in headline
    assert f"Firm {np.argsort(values @ [1, 1, 1, -1])[1]}x" in headline


def test_only_the_first_component_is_called_the_overall_level():
    loadings = np.array([[0.3, 0.84], [-0.7, 0.55], [0.7, 0.45], [-0.9, 0.41]])
    _, second = summarize("abcd", loadings, np.array([0.5, 0.3]))
    assert (second.name.code, second.gist.code) == ("name.level", "gist.level")
    assert summarize("abcd", loadings[:, 1:], np.array([0.3]))[0].name.code == "name.overall"


def test_page_one_says_what_is_unusual_about_a_row(said, themed):
    table = themed(200)
    table[16, "v2"] = 7
    assert "row 17, with v2 at 7 (" in said(table)[0]


def test_a_suggestion_is_for_the_analyst_and_not_on_page_one(said):
    rng = np.random.default_rng(0)
    answers = np.digitize(
        rng.normal(size=(300, 4)).repeat(3, 1) + rng.normal(size=(300, 12)), [-2, -0.7, 0.7, 2]
    )
    first, rest = said(answers)
    assert "--" not in first and "--rotate promax" in rest
    assert "--rotate promax" in pcareport.Report(pcareport.analyze(answers)).to_text()


def test_a_column_that_may_be_a_code_gets_an_option_that_can_be_pasted(said, themed):
    table = themed(60).with_columns((pl.int_range(60) * 7 % 12).alias("start zone"))
    console = pcareport.Report(pcareport.analyze(table)).to_text()
    assert "If it is a code or a rank, use --exclude 'start zone'\n" in console
    assert "--exclude" not in said(table)[0] + " ".join(said(table, columns=["start zone", "v0", "v1"]))
    assert "--exclude" not in said(table.with_columns(pl.col("start zone") + 0.5))[1]


def test_the_ends_of_an_analysis_of_changes_are_not_called_peaks(prices):
    verdict = pcareport.Report(pcareport.analyze(prices(), transform="change")).verdict
    assert "the change was highest for" in verdict


def test_a_slight_break_in_a_tight_relation_is_not_for_page_one(said, themed):
    table = themed(400).with_columns(twice=pl.col("v0") * 2 + pl.int_range(400) % 3 / 9)
    table[7, "twice"] += 1.5
    first, rest = said(table)
    assert "row 8" not in first and "One row is unusual and worth checking: row 8" in rest


@pytest.mark.parametrize(("step", "peak"), [("1mo", "August 2001;"), ("1y", "2019;")])
def test_months_and_years_are_not_named_by_their_first_days(themed, step, peak):
    table = themed(60, 4, 1)
    table = table.with_columns(pl.when(pl.int_range(60) == 19).then(5).otherwise(pl.all()).name.keep())
    days = pl.date_range(pl.date(2000, 1, 1), pl.date(2099, 1, 1), step).head(60)
    assert f"end is {peak}" in pcareport.Report(pcareport.analyze(table.with_columns(day=days))).verdict


def test_variables_of_one_side_that_oppose_each_other_are_not_named_together():
    rng = np.random.default_rng(0)
    public, needy = rng.multivariate_normal([0, 0], [[1, -0.2], [-0.2, 1]], 500).T
    fees = -public - 0.9 * needy + 0.2 * rng.normal(size=(2, 500))
    table = pl.DataFrame({"fees": fees[0], "marks": fees[1], "public": public, "needy": needy})
    assert "to those high in public." in pcareport.Report(pcareport.analyze(table)).verdict


@pytest.mark.parametrize(("sign", "told"), [(1, "a rise over time in"), (-1, "a fall over time in")])
def test_a_steady_trend_is_told_with_its_direction(sign, told):
    rng = np.random.default_rng(0)
    values = 50 + sign * np.arange(200)[:, None] / 10 + 0.3 * rng.normal(size=(200, 4))
    table = pl.DataFrame(values).with_columns(day=pl.date(2026, 1, 1) + pl.duration(days=pl.int_range(200)))
    assert told in pcareport.Report(pcareport.analyze(table)).verdict


def test_a_series_that_has_turned_back_is_not_called_a_rise():
    days = np.arange(200)[:, None]
    values = 50 + np.minimum(days, 380 - 2 * days) / 10 + 0.3 * np.random.default_rng(0).normal(size=(200, 4))
    table = pl.DataFrame(values).with_columns(day=pl.date(2026, 1, 1) + pl.duration(days=pl.int_range(200)))
    assert "a trend or cycle over time" in pcareport.Report(pcareport.analyze(table)).verdict


def test_the_columns_that_a_third_of_the_rows_have_can_be_brought_back(said, themed):
    table = themed(90, 6).with_columns(pl.when(pl.int_range(90) % 3 == 0).then(pl.exclude("v0", "v1")))
    assert "use --column v2 --column v3 --column v4 --column v5" in said(table)[1]
    analysis = pcareport.analyze(table, columns=["v2", "v3", "v4", "v5"])
    assert (analysis.rows_used, len(analysis.variables)) == (30, 6)


def test_a_table_of_ranks_says_which_way_is_high(said, themed):
    assert "far from first place" in said(themed(44).select(pl.all().rank("ordinal")))[0]
    assert "first place" not in said(themed(44).select((pl.all() * 9 + 50).round()))[0]


def test_counts_that_grow_together_may_only_show_size(said):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(5, 0.8, (80, 1)) * [1, 2, 3, 4])
    assert "may only mean a larger row" in said(counts)[0]
    assert "larger row" not in said(counts + 9000)[0]


def test_filled_cells_are_told_by_the_columns_that_hold_them(said, themed):
    row = pl.int_range(200)
    table = themed(200).with_columns(pl.when(row % 4 > 0).then("v0"), same=1)
    # These rows are left out whole, so nothing of v1 to v4 is filled.
    table = table.with_columns(pl.when(row % 40 != 1).then(pl.col("v1", "v2", "v3", "v4")))
    assert pcareport.analyze(table).filled == {"v0": 50}
    assert "50 blank cells" in said(table)[0]


def test_all_variables_are_not_so_many_of_so_many(said):
    rng = np.random.default_rng(0)
    assert "all 17 variables rise" in said(rng.normal(size=(90, 1)) + 0.5 * rng.normal(size=(90, 17)))[0]


def test_a_rare_level_is_not_named_as_the_highest(said, themed):
    table = themed(3000, 4, 1).sort("v0")
    kinds = pl.Series(["low"] * 1500 + ["high"] * 1495 + ["rare"] * 5)
    first, _ = said(table.with_columns(kind=kinds), group="")
    assert "Of those with 30 rows or more" in first and "rare" not in first


def test_a_row_that_breaks_a_pattern_is_told_by_the_value_that_breaks_it(said, themed):
    use, step = pl.col("v0") * 2, pl.int_range(400)
    table = themed(400).with_columns(carbon=use + 20 + step % 3, cost=use + step % 2)
    row = int(table["v0"].arg_max())
    table[row, "carbon"] = 20
    assert f"row {row + 1}, with carbon at 20 (its other values suggest" in said(table)[0]


def test_a_quoted_average_is_of_the_measured_cells(said, themed):
    table = themed(200).with_columns(pl.when(pl.col("v1") + pl.col("v3") < 1).then(pl.col("v0") + 50))
    table[int(table["v0"].is_not_null().arg_max()), "v0"] = 500
    assert pcareport.analyze(table, missing="impute").scan.measured[0] == pytest.approx(table["v0"].mean())
    assert f"(average {table['v0'].mean():.1f})" in said(table, missing="impute")[0]


def test_no_single_value_is_blamed_among_a_total_and_its_parts(said, themed):
    table = themed(300, 4, 1)
    table[5, "v0"], table[5, "v1"] = table[5, "v0"] + 6, table[5, "v1"] - 6
    table = table.with_columns(a=pl.col("v0") + pl.col("v2"), b=pl.col("v1") + pl.col("v3"))
    assert "suggest" not in said(table, components=1)[0].partition("unusual")[2]


def test_no_row_is_called_the_lowest_on_the_strength_of_estimates(said):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 1)) + rng.normal(size=(60, 5)) * [0.1, 0.1, 0.5, 0.5, 0.5]
    values[0] = -4
    schools = pl.Series("school", [f"School {row}x" for row in range(60)])
    table = pl.DataFrame(values).with_columns(schools)
    assert "the lowest to School 0x" in said(table)[0]
    table[0, "column_0"] = None
    assert "the lowest to" not in said(table, missing="impute")[0]


def test_a_row_that_is_far_out_in_everything_is_not_put_down_to_one_variable(said, themed):
    table = themed(60, 6).with_columns(pl.all() + 300 * (pl.int_range(60) == 4))
    assert "row 5, in several variables at once" in said(table)[0]


def test_page_one_says_what_it_drops_from_long_names(said, themed):
    stem = "Average monthly cash earnings: "
    table = themed(60, 4).rename(
        {f"v{j}": stem + name for j, name in enumerate(["base", "overtime", "bonus", "other"])}
    )
    assert f"“base” stands for “{stem}base”" in said(table)[0]


def test_the_rounding_in_a_total_makes_no_row_unusual(themed):
    table = themed(60, 3).with_columns(total=pl.sum_horizontal(pl.all()) + 0.01 * (pl.int_range(60) == 7))
    assert 8 not in [row.label for row in pcareport.analyze(table).unusual]


def test_what_other_values_suggest_is_fitted_without_the_row():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 1)) + 0.2 * rng.normal(size=(30, 4))
    values[3] = [1, 1, 1, -2]
    design = np.column_stack([np.ones(30), values[:, :3]])
    weights = np.linalg.lstsq(np.delete(design, 3, 0), np.delete(values[:, 3], 3))[0]
    cause = pcareport.analyze(values, components=1).unusual[0].causes[0]
    assert (cause.variable, cause.expected) == (3, pytest.approx(design[3] @ weights))


def test_of_many_that_all_but_tie_none_is_called_the_lowest(said):
    sales = np.exp(
        2 * np.random.default_rng(0).normal(size=(400, 1))
        + np.random.default_rng(1).normal(size=(400, 4)) / 9
    )
    first, _ = said(
        pl.DataFrame(sales / (1 + sales / 60)).with_columns(title=pl.format("Game {}x", pl.int_range(400)))
    )
    assert "The highest score" in first and "the lowest to" not in first


def test_a_category_is_not_credited_with_what_its_tiny_levels_do(said, themed):
    table = themed(300, 4, 1).with_columns(pl.all() + 25 * (pl.int_range(300) < 2))
    kinds = pl.Series(["tin"] * 2 + ["bag", "glass"] * 149)
    assert "pack accounts for" not in said(table.with_columns(pack=kinds))[0]


def test_spending_written_below_zero_is_not_opposed_to_income(said):
    rng = np.random.default_rng(0)
    sizes = 10 + rng.normal(size=(80, 1)) + 0.4 * rng.normal(size=(80, 4))
    first, _ = said(pl.DataFrame(sizes * [1, 1, 1, -1], ["income", "cash", "assets", "capex"], orient="row"))
    assert "The main difference is in the overall level" in first
    assert "capex is mostly negative" in first
    first, _ = said(pl.DataFrame(sizes * [1, 1, 1, -1], ["calm", "soft", "slow", "loudness"], orient="row"))
    assert "to those high in loudness" in first and "negative" not in first
    rare = (sizes > 11.5) * sizes
    assert "negative" not in said(rare - rare.mean(axis=0))[0]


def test_when_a_form_was_sent_is_no_time_axis(survey):
    sent = pl.datetime(2026, 1, 1) + pl.duration(minutes=pl.int_range(600) * 37)
    analysis = pcareport.analyze(survey.with_columns(Timestamp=sent))
    assert analysis.time_name is None and "2026" not in pcareport.Report(analysis).verdict


def test_a_row_that_is_ordinary_in_the_leading_variables_is_not_called_the_lowest(said):
    rng = np.random.default_rng(0)
    values = rng.uniform(-1, 1, (300, 1)) + rng.normal(size=(300, 4)) * [0.1, 0.1, 0.1, 0.5]
    values[0] = [0.1, 0.1, 0.1, -20]
    table = pl.DataFrame(values).with_columns(name=pl.format("Illness {}x", pl.int_range(300)))
    assert pcareport.analyze(table).scores.sort("PC1")["name"][0] == "Illness 0x"
    assert "Illness 0x" not in pcareport.Report(pcareport.analyze(table)).verdict


def test_a_table_of_negative_amounts_says_so_and_names_no_peak(said):
    rng = np.random.default_rng(0)
    demand = pl.DataFrame(-10 - rng.normal(size=(80, 1)) + 0.4 * rng.normal(size=(80, 4)))
    first, _ = said(demand.with_columns(day=pl.date(2026, 1, 1) + pl.duration(days=pl.int_range(80))))
    assert "are mostly negative" in first and "The peak is" not in first
