"""Logarithms, changes, categories and blanks, against the same steps done by hand."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import pcareport
from pcareport import DataError, Model, OptionError
from pcareport.data.formats import frames
from pcareport.model import sample


def eigenvalues(values):
    return np.linalg.eigvalsh(np.corrcoef(np.asarray(values).T))[::-1]


def reloaded(model, folder):
    model.save(folder / "model.json")
    return Model.load(folder / "model.json")


@pytest.fixture
def sizes(themed):
    table = themed(80, 3).select(pl.col("v0", "v1").exp(), "v2")
    return table.with_columns(v1=pl.when(pl.int_range(80) == 5).then(0).otherwise("v1"))


@pytest.fixture
def mixed(themed):
    table = themed(300, 3)
    colours = np.where(table["v0"] > 0.5, "red", np.where(table["v1"] > 0, "green", "blue")).tolist()
    colours[:4] = ["mauve", "mauve", "teal", "teal"]
    return table.with_columns(colour=pl.Series(colours), size=pl.Series(["small", "large", "small"] * 100))


def famd(table, numbers, categories):
    """FactoMineR's recipe, with its divisor n."""
    x = table.select(numbers).to_numpy() if numbers else np.empty((table.height, 0))
    indicators = table.select(categories).to_dummies().to_numpy()
    share = indicators.mean(axis=0)
    z = np.hstack([(x - x.mean(axis=0)) / x.std(axis=0), (indicators - share) / np.sqrt(share)])
    return np.linalg.svdvals(z) ** 2 / table.height


def test_logarithms_go_through_scores_equations_expressions_and_back(sizes, tmp_path):
    analysis = pcareport.analyze(sizes, transform="log", components=3)
    by_hand = sizes.select(pl.col("v0").log(), pl.col("v1").log1p(), "v2").to_numpy()
    assert_allclose(analysis.model.pca.values, eigenvalues(by_hand))
    assert analysis.equations["variable"].to_list() == ["log(v0)", "log(1 + v1)", "v2", None]
    coefficients, scores = analysis.equations.drop("variable").to_numpy(), analysis.scores.select("^PC.$")
    assert_allclose(by_hand @ coefficients[:-1] + coefficients[-1], scores, atol=1e-10)
    assert_allclose(
        analysis.summary.select("mean", "sd", "maximum").row(0),
        [sizes["v0"].mean(), sizes["v0"].std(), sizes["v0"].max()],
    )
    model = reloaded(analysis.model, tmp_path)
    assert_frame_equal(sizes.select(model.score_expressions()), scores)
    assert_allclose(model.inverse_transform(model.transform(sizes)), sizes, atol=1e-9)


def test_profits_and_losses_take_a_logarithm_that_passes_zero(themed, tmp_path):
    table = themed(400).select(pl.col("v0", "v1", "v2").exp(), profit=pl.col("v0").exp() * pl.col("v3") * 1e6)
    analysis = pcareport.analyze(table, transform="auto", components=4)
    knee = float(f"{table['profit'].abs().median():.1g}")
    by_hand = table.select(pl.exclude("profit").log(), (pl.col("profit") / knee).arcsinh()).to_numpy()
    assert_allclose(analysis.model.pca.values, eigenvalues(by_hand))
    assert f"asinh(profit / {knee:g})" in analysis.equations["variable"]
    model = reloaded(analysis.model, tmp_path)
    assert_frame_equal(table.select(model.score_expressions()), analysis.scores.select("^PC.$"))
    assert_allclose(model.inverse_transform(model.transform(table)), table, rtol=1e-6)


def test_a_value_with_no_logarithm_is_refused(sizes):
    with pytest.raises(DataError, match='"v0" holds 0, which has no logarithm'):
        pcareport.fit(sizes, log="v0").transform(sizes.with_columns(v0=0.0))
    with pytest.raises(OptionError, match="not among the measurements"):
        pcareport.fit(sizes, log="v0", exclude="v0")


@pytest.mark.parametrize(
    "arrange", [lambda t: t, pl.DataFrame.reverse, lambda t: t.sample(fraction=1, shuffle=True, seed=1)]
)
@pytest.mark.parametrize("days", [300, 9000])
def test_changes_follow_the_dates_whatever_the_order_or_the_batches(prices, arrange, days, monkeypatch):
    monkeypatch.setattr(frames, "BATCH_CELLS", 16 * 1000, raising=False)
    table = prices(days).with_columns(pl.col("d").log() - 5)
    want = np.diff(table.select(pl.col("a", "b", "c").log(), "d").to_numpy(), axis=0)
    model = pcareport.fit(arrange(table).lazy(), transform="change")
    assert model.rows_used == days - 1
    assert_allclose(model.pca.values, eigenvalues(want))
    assert_allclose(model.pca.mean, want.mean(axis=0))


def test_changes_stay_within_a_subject_and_a_saved_model_repeats_them(panel, tmp_path):
    table = panel().sort("year")
    analysis = pcareport.analyze(table, transform="change")
    want = table.select(pl.col("a", "b", "c", "d").diff().over("firm")).drop_nulls()
    assert_allclose(analysis.model.pca.values, eigenvalues(want))
    assert analysis.summary["missing"].sum() == 0
    again = reloaded(analysis.model, tmp_path).transform(table.lazy()).collect()
    assert again["PC1"].null_count() == 30
    assert_allclose(again["PC1"].drop_nulls(), analysis.scores["PC1"])


def test_changes_need_one_row_to_a_date(prices):
    with pytest.raises(DataError, match="does not put the rows in one order"):
        pcareport.fit(pl.concat([prices(), prices(seed=1)]), transform="change")


def test_auto_takes_what_the_cautions_call_for(prices, themed):
    assert pcareport.analyze(prices(), transform="auto").terms[0] == "Δlog(a)"
    assert pcareport.analyze(np.exp(themed(300).to_numpy()), transform="auto").terms[0] == "log(x1)"
    assert pcareport.analyze(themed(), transform="auto").terms == tuple(themed().columns)


def test_categories_are_analysed_as_in_famd_with_rare_levels_pooled(mixed):
    analysis = pcareport.analyze(mixed, categories="analyse")
    pooled = mixed.with_columns(pl.col("colour").replace("teal", "mauve"))
    assert_allclose(analysis.model.pca.values, famd(pooled, ["v0", "v1", "v2"], ["colour", "size"])[:7])
    assert analysis.variables[3:7] == ("colour=blue", "colour=green", "colour=red", "colour=…")
    assert analysis.selection.eigenvalue_threshold == pytest.approx(1)
    assert all(check.passed for check in analysis.checks)


def test_categories_alone_give_mca(mixed):
    table = mixed.tail(-4).select("colour", "size", sign=(pl.col("v2") > 0).cast(pl.String))
    assert_allclose(pcareport.fit(table).pca.values, famd(table, [], table.columns)[:4])
    assert pcareport.fit(mixed, columns=["colour", "size"]).preparation.measurements == ()
    assert pcareport.fit(mixed, columns="size").variables == ("v0", "v1", "v2", "size=large", "size=small")


def test_an_unseen_level_is_scored_as_a_rare_one_or_as_a_blank(mixed, tmp_path):
    model = reloaded(pcareport.fit(mixed, categories="analyse"), tmp_path)
    row = mixed.head(1)
    assert_frame_equal(model.transform(row.with_columns(colour=pl.lit("puce"))), model.transform(row))
    unseen, blank = (
        model.transform(row.with_columns(size=pl.lit(size, pl.String))) for size in ("huge", None)
    )
    assert_frame_equal(unseen, blank)
    assert unseen["PC1"].is_finite().all()
    assert_frame_equal(mixed.select(model.score_expressions()[0]), model.transform(mixed).select("PC1"))


def test_a_level_seen_only_in_dropped_rows_is_no_variable(mixed):
    table = mixed.with_columns(v0=pl.when(pl.int_range(300) >= 4).then("v0"))
    assert "colour=…" not in pcareport.fit(table, categories="analyse").variables


@pytest.mark.parametrize(("incomplete", "used"), [(10, 90), (11, 99)])
def test_rows_are_dropped_up_to_a_tenth_and_then_filled_if_half_known(themed, incomplete, used):
    values = themed(100).to_numpy().copy()
    values[1:incomplete, :3] = values[0, :4] = np.nan
    assert pcareport.fit(values).rows_used == used
    assert pcareport.fit(values, missing="impute").rows_used == 100


@pytest.mark.parametrize("seed", range(4))
def test_filled_values_stay_in_range_and_a_saved_model_repeats_them(themed, seed, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 500)
    values = np.exp(themed(900, seed=seed).to_numpy() / 2)
    values[np.random.default_rng(seed).random(values.shape) < 0.12] = np.nan
    analysis = pcareport.analyze(values)
    kept = np.isfinite(values).mean(axis=1) >= 0.5
    assert_allclose(analysis.summary["minimum"], np.nanmin(values[kept], axis=0))
    assert_allclose(analysis.summary["maximum"], np.nanmax(values[kept], axis=0))
    assert all(check.passed for check in analysis.checks)
    assert_allclose(reloaded(analysis.model, tmp_path).transform(values[kept])["PC1"], analysis.scores["PC1"])


def test_a_version_2_model_opens_whole(fixtures, load):
    model, want = Model.load(fixtures / "model-v2.json"), load("model-v2.scores.json")
    scored = model.transform(pl.DataFrame(want["rows"]))
    assert_frame_equal(scored.select(want["scores"].keys()), pl.DataFrame(want["scores"]))


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["preparation"]["imputer"].update(axes=[[1.0]]),
        lambda saved: saved["preparation"]["categories"].clear(),
        lambda saved: saved.update(segment_centres=[[0.0]]),
        lambda saved: saved.update(rotation_method=None),
    ],
)
def test_a_damaged_version_2_model_is_refused(load, tmp_path, damage):
    damage(saved := load("model-v2.json"))
    (tmp_path / "m.json").write_text(json.dumps(saved))
    with pytest.raises(DataError, match="damaged"):
        Model.load(tmp_path / "m.json")


def test_one_wild_cell_breeds_no_wild_estimate():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 1)) + 0.3 * rng.normal(size=(400, 4))
    values[0], values[1], values[2] = [9, 9, 9, 9], [9, 9, 9, np.nan], [0, 0, 30, np.nan]
    imputer = pcareport.fit(values, missing="impute", components=2).preparation.imputer
    backed, alone = imputer.fill(np.array([[9, 9, 9, np.nan], [30, 0, 0, np.nan]]))[:, 3]
    assert backed > 6 and alone <= imputer.mean[3] + 3 * imputer.scale[3] + 1e-9
