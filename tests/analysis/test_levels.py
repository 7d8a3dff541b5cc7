"""Categories that describe, segments, surveys and subjects that repeat."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pcareport
from pcareport import Model, OptionError


@pytest.fixture(scope="module")
def blobs():
    rng = np.random.default_rng(0)
    kind = np.repeat([0, 1, 2], [150, 100, 50])
    values = np.array([[0, 0, 0, 0], [8, 8, 0, 0], [0, 0, 8, 8]])[kind] + rng.normal(size=(300, 4))
    return pl.DataFrame(values, list("abcd"), orient="row"), kind


def test_every_category_describes_and_the_one_that_tells_most_colours(blobs):
    table, kind = blobs
    table = table.with_columns(
        coin=pl.Series(["heads", "tails"] * 150), kind=pl.Series(list("xyz")).gather(kind)
    )
    analysis = pcareport.analyze(table)
    assert (analysis.groups.column, analysis.variables) == ("kind", tuple("abcd"))
    scored = table.with_columns(analysis.scores["PC1"])
    for category in analysis.categories:
        parts = [
            part["PC1"] for _, part in scored.sort(category.name).group_by(category.name, maintain_order=True)
        ]
        test, between = stats.f_oneway(*parts), len(parts) - 1
        assert category.shares[0] == pytest.approx(
            test.statistic * between / (test.statistic * between + 299 - between)
        )
        assert category.p_values[0] == pytest.approx(test.pvalue)
        assert_allclose(category.centres[:, 0], [part.mean() for part in parts])


def test_segments_are_found_profiled_scored_and_saved(blobs, tmp_path):
    table, kind = blobs
    analysis = pcareport.analyze(table, segments="auto")
    assert analysis.scores["segment"].to_list() == (kind + 1).tolist()
    second = analysis.segments[1]
    assert (second.rows, {trait.column for trait in second.traits[:2]}) == (100, {"a", "b"})
    assert_allclose(second.means, table[150:250].mean().row(0))
    assert all(150 < label <= 250 for label in second.typical.labels)
    analysis.model.save(tmp_path / "m.json")
    assert Model.load(tmp_path / "m.json").transform(table)["segment"].to_list() == (kind + 1).tolist()
    assert (
        pcareport.fit(table.reverse(), segments=3).transform(table)["segment"].to_list()
        == (kind + 1).tolist()
    )


@pytest.mark.parametrize("shape", [np.positive, np.exp])
def test_one_cloud_has_no_segments_unless_a_number_is_given(themed, shape):
    values = shape(themed(800).to_numpy() / 2)
    none, cut = (pcareport.Report(pcareport.analyze(values, segments=wanted)) for wanted in ("auto", "4"))
    assert json.loads(none.to_json())["segments"] == []
    assert "no real clusters" in none.to_text()
    assert len(json.loads(cut.to_json())["segments"]) == 4
    assert "some borders are a convenience" in cut.to_text()


def test_more_segments_than_rows_are_refused(themed):
    with pytest.raises(OptionError, match="too few or too alike"):
        pcareport.fit(themed(5), segments=6)


def test_a_surveys_items_are_analysed_and_the_rest_describe(survey):
    analysis = pcareport.analyze(survey.select("schooling", "age", pl.exclude("schooling", "age")))
    assert (len(analysis.variables), analysis.model.k) == (15, 3)
    assert "age" in analysis.supplementary["variable"]
    assert len(pcareport.fit(survey, supplementary="").variables) == 17


def test_an_item_that_misses_an_end_stays_and_counts_are_no_survey(survey):
    assert "B2" in pcareport.fit(survey.with_columns(pl.col("B2").clip(2))).variables
    counts = survey.with_columns(pl.col("^[ABC].$") * (pl.int_range(600) % 12 == 0))
    assert "age" in pcareport.fit(counts).variables


def test_promax_follows_hendrickson_and_white(survey):
    analysis = pcareport.analyze(survey, rotate="promax")
    varimax = pcareport.fit(survey, rotate="varimax").rotated_loadings.drop("variable").to_numpy()
    fit = np.linalg.solve(varimax.T @ varimax, varimax.T @ (varimax * np.abs(varimax) ** 3))
    want = varimax @ fit * np.sqrt(np.diag(np.linalg.inv(fit.T @ fit)))
    result = json.loads(pcareport.Report(analysis).to_json())["promax"]
    assert_allclose(np.sort(result["loadings"]), np.sort(want), atol=1e-9)
    # Pattern loadings are the coefficients of each standardized item on the rotated scores.
    scores, items = analysis.scores.select("^RC.$").to_numpy(), survey.select(analysis.variables).to_numpy()
    assert_allclose(np.linalg.lstsq(scores, stats.zscore(items, ddof=1))[0].T, result["loadings"], atol=1e-9)
    assert_allclose(np.cov(scores.T), result["correlations"], atol=1e-9)
    assert sum(result["proportion"]) == pytest.approx(analysis.eigenvalues["cumulative"][2])


def test_a_name_goes_to_the_rotated_component(survey):
    result = json.loads(
        pcareport.Report(pcareport.analyze(survey, rotate="varimax", names="Warmth")).to_json()
    )
    assert result["varimax"]["names"][0] == "Warmth"
    assert "Warmth" not in result["names"]


def test_rows_of_a_repeated_subject_go_by_both_names(panel):
    analysis = pcareport.analyze(panel())
    assert analysis.scan.first.labels == ["Firm 00 2001"]
    assert analysis.scores.columns[:3] == ["firm", "year", "PC1"]
    assert analysis.effective_rows == 30


def test_repeated_rows_are_not_independent_evidence(panel):
    """The firms are noise and the sectors arbitrary, which 300 independent rows would nearly always deny."""
    analyses = [pcareport.analyze(panel(seed=seed)) for seed in range(20)]
    assert sum(analysis.bartlett.p_value < 0.05 for analysis in analyses) <= 3
    assert sum(analysis.groups.wilks.p_value < 0.05 for analysis in analyses) <= 3
    assert sum(analysis.above_chance > 0 for analysis in analyses) <= 3
    low, high = analyses[0].intervals.eigenvalues
    assert high[0] / low[0] > 1.4


def test_an_identifier_in_front_that_repeats_is_a_subject_without_any_date(panel):
    analysis = pcareport.analyze(
        panel().select("a", "b", "c", ID=pl.int_range(300) // 10 + 11).select("ID", "a", "b", "c")
    )
    assert (analysis.scan.first.labels, analysis.effective_rows) == (["11 #1"], 30)
