import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import pcareport
from pcareport import DataError, Model


def test_new_rows_are_matched_by_name(fixtures, load):
    model = pcareport.fit(fixtures / "hard-data/column-order.csv", components=3)
    scores = model.transform(fixtures / "hard-data/column-order.new.csv").select("PC1", "PC2", "PC3")
    assert_allclose(np.abs(scores), load("hard-data/expected.json")["column-order.csv"]["new_abs_scores"])


def test_missing_columns_are_named(themed):
    with pytest.raises(DataError, match='lacks "v1", "v4"'):
        pcareport.fit(themed()).transform(themed().drop("v1", "v4"))


def test_a_lazy_frame_stays_lazy(themed):
    table = themed(10_000).with_columns(name=pl.format("row {}", pl.int_range(pl.len())))
    model = pcareport.fit(table)
    lazy = model.transform(table.lazy())
    assert isinstance(lazy, pl.LazyFrame)
    assert_frame_equal(lazy.collect(), model.transform(table))
    assert lazy.filter(pl.col("name") == "row 7").select("PC1").collect().item() == pytest.approx(
        model.transform(table[7])["PC1"][0]
    )


def test_a_row_with_a_blank_is_scored_from_the_rest(themed):
    table = themed(400, 8)
    model = pcareport.fit(table, components=2)
    whole, holed = model.transform(table), model.transform(table.with_columns(v0=None))
    at_the_mean = model.transform(table.with_columns(pl.col("v0").mean()))
    assert holed.null_count().sum_horizontal().item() == 0
    assert (holed["PC1"] - whole["PC1"]).std() < 0.8 * (at_the_mean["PC1"] - whole["PC1"]).std()


def test_a_row_with_no_values_gets_no_score(themed):
    scored = pcareport.fit(themed()).transform(pl.concat([themed().clear(1), themed(3)]))
    assert scored["PC1"].is_null().to_list() == [True, False, False, False]


def test_no_rows_give_no_scores(themed):
    assert pcareport.fit(themed(), components=1).transform(themed().clear()).shape == (0, 5)


def test_expressions_and_equations_give_the_scores_even_for_pattern_like_names(themed):
    table = themed(columns=3).rename({"v0": "*", "v1": "^v2$"})
    analysis = pcareport.analyze(table, components=2)
    want = analysis.scores.select("PC1", "PC2")
    assert_frame_equal(table.with_columns(analysis.model.score_expressions()).select("PC1", "PC2"), want)
    coefficients = analysis.equations.drop("variable").to_numpy()
    assert_allclose(table.to_numpy() @ coefficients[:-1] + coefficients[-1], want, atol=1e-12)


def test_a_label_called_pc1_does_not_displace_the_score(themed):
    table = themed(5).with_columns(PC1=pl.Series(list("abcde")))
    assert pcareport.analyze(table, components=1).scores.columns == ["PC1_", "PC1", "t2", "spe"]


def test_about_one_new_row_in_twenty_passes_the_spe_limit(themed):
    rates = []
    for seed in range(25):
        table = themed(440, 12, 3, seed)
        scored = pcareport.fit(table.head(40)).transform(table.tail(400))
        rates.append((scored["spe"] > scored["spe_limit"]).mean())
    assert 0.025 < np.mean(rates) < 0.075


def test_a_saved_model_scores_exactly_as_before(themed, tmp_path):
    model = pcareport.fit(themed(), rotate="varimax", method="covariance", components=3, names=["大きさ"])
    model.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert_frame_equal(loaded.transform(themed(seed=1)), model.transform(themed(seed=1)), rel_tol=1e-13)
    assert loaded.names == ("大きさ",)


def test_a_version_1_model_opens_whole(fixtures, load):
    model, want = Model.load(fixtures / "model-v1.json"), load("r/usarrests.json")["correlation"]
    scored = model.transform(fixtures / "r/usarrests.csv")
    assert (model.names, model.rows_used, scored["id"][0]) == (("Violence",), 50, "Alabama")
    assert_allclose(scored.select("PC1", "PC2"), np.array(want["scores"])[:, :2])
    assert_allclose(model.rotated_loadings.drop("variable"), want["varimax"]["kaiser"]["loadings"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3, "novel": 1}, "newer pcareport"),
        ({"format": "other"}, "not a pcareport model"),
        ({"sds": [1, 0, 1, 1]}, "damaged"),
        ({"means": [1, 2]}, "matching sizes"),
        ({"eigenvalues": [2.5, 1, 0.3, 0.2]}, "do not agree"),
        ({"eigenvectors": [[1], [1, 2]]}, "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(load, tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(load("model-v1.json") | change))
    with pytest.raises(DataError, match=message):
        Model.load(tmp_path / "m.json")


@pytest.mark.parametrize("content", [b"", b'{"format": "pcarep', b"\x80\x04\x95", b"[]"])
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(DataError, match="damaged, or is not a pcareport model"):
        Model.load(tmp_path / "m.json")


def test_a_model_remembers_the_code_for_a_missing_cell(themed, tmp_path):
    coded, blank = themed(), themed()
    coded[0, "v1"], blank[0, "v1"] = -999, None
    pcareport.fit(coded, missing_values="-999").save(tmp_path / "m.json")
    model = Model.load(tmp_path / "m.json")
    assert_frame_equal(model.transform(coded), pcareport.fit(blank).transform(blank))
    assert coded.select(model.score_expressions())["PC1"][0] is None


def test_an_array_must_have_exactly_the_models_columns(themed):
    model, values = pcareport.fit(themed()), themed().to_numpy()
    assert_frame_equal(model.transform(values), model.transform(themed()))
    with pytest.raises(DataError, match="7 columns, and the model needs 6"):
        model.transform(np.column_stack([np.arange(60), values]))
