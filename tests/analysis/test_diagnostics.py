from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pcareport
from pcareport.analysis.checks import run_checks
from pcareport.data.formats import frames


def test_clean_tables_rarely_name_a_row(themed):
    named = [pcareport.analyze(themed(80, 8, seed=seed)).scan.unusual_count > 0 for seed in range(150)]
    assert np.mean(named) <= 0.08


def test_a_faulty_cell_is_traced_to_its_variable_and_its_row_stays(themed):
    table = themed(200, 8)
    true = table[17, "v3"]
    table[17, "v3"] = true + 9
    analysis = pcareport.analyze(table)
    (row,) = analysis.unusual
    assert (row.label, row.causes[0].variable, analysis.rows_used) == (18, 3, 200)
    assert abs(row.causes[0].expected - true) < 4


def test_extremes_and_checks_of_a_sampled_table_are_exact(themed):
    table = themed(120_000, 5)
    table[99_999, "v2"] = 60.0
    analysis = pcareport.analyze(table.lazy())
    ranked = analysis.scores.sort("PC1")["row"].to_list()
    assert len(analysis.scan.sample) == 5000
    assert analysis.scan.lowest[0].labels == ranked[:6]
    assert analysis.scan.highest[0].labels == ranked[::-1][:6]
    assert analysis.unusual[0].label == 100_000
    assert_allclose(analysis.summary["maximum"], table.max().row(0))
    assert all(check.passed for check in analysis.checks)


def test_a_report_with_scores_reads_the_rows_three_times(themed, monkeypatch):
    passes = []
    batches = frames.FrameTable.batches
    monkeypatch.setattr(frames.FrameTable, "batches", lambda *given: passes.append(1) or batches(*given))
    analysis = pcareport.analyze(themed(9000).with_columns(kind=pl.Series(["a", "b", "c"] * 3000)).lazy())
    pcareport.Report(analysis).to_html()
    assert sum(batch.height for batch in analysis.score_batches()) == 9000
    assert len(passes) == 3


def test_the_checks_fail_on_a_wrong_decomposition(themed):
    analysis = pcareport.analyze(themed())
    pca = replace(analysis.model.pca, values=analysis.model.pca.values * 1.001)
    wrong = replace(analysis.fit, model=replace(analysis.model, pca=pca))
    failed = {check.code for check in run_checks(wrong, analysis.scan, []) if not check.passed}
    assert failed == {"eigen_equation", "score_variance", "trace"}


@pytest.mark.parametrize("rows", [150, 20_000])
def test_bootstrap_intervals_have_the_width_that_theory_gives(rows):
    # For normal data, the log of an eigenvalue has standard error √(2/n).
    values = np.random.default_rng(2).normal(size=(rows, 3)) * [5, 2, 1]
    low, high = pcareport.analyze(values, method="covariance", components=2).intervals.eigenvalues
    assert_allclose(np.log(high / low), 2 * 1.96 * np.sqrt(2 / rows), rtol=0.25)


def test_each_group_is_measured_by_its_own_covariance(fixtures):
    iris = pl.read_csv(fixtures / "r/iris.csv")
    analysis, values = pcareport.analyze(iris), iris[:, 1:5].to_numpy()
    gaps = values - values[50:100].mean(axis=0)
    want = (gaps @ np.linalg.inv(np.cov(values[50:100].T)) * gaps).sum(axis=1)
    assert_allclose(analysis.group_distances["d2_versicolor"], want)
    assert sorted(analysis.scan.misplaced.labels) == ["71", "73", "84"]


def test_a_column_with_too_many_values_is_not_used_as_groups(themed):
    table = themed(900).with_columns(kind=pl.Series([f"g{i % 300}" for i in range(900)]))
    analysis = pcareport.analyze(table, group="kind")
    assert (analysis.groups, analysis.rows_used) == (None, 900)
    assert "over 200 different values" in pcareport.Report(analysis).to_text()


def test_scores_are_refused_once_the_file_has_changed(themed, tmp_path):
    themed(9000).write_csv(tmp_path / "t.csv")
    analysis = pcareport.analyze(pl.scan_csv(tmp_path / "t.csv"))
    themed(8000).write_csv(tmp_path / "t.csv")
    with pytest.raises(pcareport.DataError, match="changed while"):
        _ = analysis.scores


def test_a_row_of_a_tiny_group_has_no_nearest_group(themed):
    table = themed().with_columns(kind=pl.Series(["a", "b"] * 29 + ["tiny"] * 2))
    assert pcareport.analyze(table).group_distances["nearest"].is_null().arg_true().to_list() == [58, 59]
