import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

import pcareport
from pcareport import DataError, OptionError

HARD = Path(__file__).parents[1] / "fixtures" / "hard-data"
shapes = st.tuples(st.integers(4, 40), st.integers(2, 12), st.integers(1, 3), st.integers(0, 10**6))
methods = st.sampled_from(["correlation", "covariance"])
quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def by_svd(values):
    standardized = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    return np.linalg.svd(standardized, compute_uv=False) ** 2 / (len(values) - 1)


def assert_same(first, second, tolerance=1e-8):
    assert_allclose(first.pca.values, second.pca.values, rtol=tolerance, atol=tolerance * first.pca.values[0])
    a, b = (model.eigenvectors.sort("variable").drop("variable") for model in (first, second))
    assert_allclose(a, b, atol=100 * tolerance)


@pytest.mark.parametrize(("name", "case"), json.loads((HARD / "expected.json").read_text("utf-8")).items())
def test_hard_tables_give_the_right_result(name, case):
    analysis, (want,) = pcareport.analyze(HARD / name, missing="drop"), case["accept"]
    assert (analysis.rows_used, len(analysis.variables)) == (want["rows_used"], want["variables"])
    assert_allclose(analysis.model.pca.values[:3], want["eigenvalues"], rtol=1e-6)
    assert all(check.passed for check in analysis.checks)


@pytest.mark.parametrize(("name", "rank"), [("ill-conditioned.csv", 3), ("more-columns-than-rows.csv", 4)])
def test_components_stop_at_the_rank(name, rank):
    assert pcareport.fit(HARD / name).eigenvalues.height == rank


@quick
@given(shapes, methods)
def test_row_and_column_order_change_nothing(themed, shape, method):
    table = themed(*shape)
    shuffled = table.sample(fraction=1, shuffle=True, seed=1).select(table.columns[::-1])
    assert_same(pcareport.fit(table, method=method), pcareport.fit(shuffled, method=method))


@quick
@given(shapes, st.sampled_from([1e-12, 1e-3, 1e15]), st.sampled_from([0, -1e3, 1e6]))
def test_units_and_offsets_change_nothing_under_correlation(themed, shape, unit, offset):
    table = themed(*shape)
    assert_same(pcareport.fit(table), pcareport.fit(table.with_columns((pl.col("v1") + offset) * unit)), 1e-7)


@quick
@given(shapes, methods)
def test_eager_equals_lazy(themed, shape, method):
    table = themed(*shape)
    model = pcareport.fit(table, method=method)
    assert_same(model, pcareport.fit(table.lazy(), method=method))
    assert_allclose(model.standardize(table.lazy()).collect(), model.standardize(table))


@quick
@given(shapes, methods)
def test_all_components_reconstruct_the_data(themed, shape, method):
    table = themed(*shape)
    model = pcareport.fit(table, method=method)
    whole = model.with_components(model.pca.rank)
    assert_allclose(whole.inverse_transform(whole.transform(table)), table, atol=1e-6)


@pytest.mark.parametrize("size", [1, 3, 7, 50])
@pytest.mark.parametrize("shape", [(50, 5), (12, 20)])
def test_batch_size_changes_nothing(themed, tmp_path, size, shape):
    table = themed(*shape) + 1e9
    paths = []
    for index, part in enumerate(table.iter_slices(size)):
        paths.append(tmp_path / f"{index}.parquet")
        part.select(part.columns[:: -1 if index % 2 else 1]).write_parquet(paths[-1])
    assert_same(pcareport.fit(paths), pcareport.fit(table))
    with ThreadPoolExecutor(2) as executor:
        assert_same(pcareport.fit(paths, executor=executor), pcareport.fit(table))


def test_every_kind_of_input_agrees(themed):
    table = themed()
    for source in (table.to_pandas(), table.to_arrow(), table.to_numpy(), pd.DataFrame(table.to_numpy())):
        assert_allclose(pcareport.fit(source).pca.values, by_svd(table.to_numpy()))


def test_many_blocks_with_blanks_match_svd(themed):
    values = themed(20_000, 5).to_numpy().copy()
    values[:5000:2, 0], values[15_000, 2], values[19_999, 4] = np.nan, np.inf, -np.inf
    model = pcareport.fit(values + 1e9, missing="drop")
    assert model.rows_used == 17_498
    assert_allclose(model.pca.values, by_svd(values[np.isfinite(values).all(axis=1)]), rtol=1e-6)


def test_integers_whose_squares_overflow(themed):
    small = (themed() * 1000).cast(pl.Int64)
    assert_allclose(pcareport.fit(small * 10**14).pca.values, by_svd(small.to_numpy()))


def test_small_steps_near_1e15_survive(themed):
    small = (themed(500) * 10).cast(pl.Int64)
    analysis = pcareport.analyze(small + 10**15)
    assert_allclose(analysis.model.pca.values, by_svd(small.to_numpy()))
    assert all(check.passed for check in analysis.checks)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_values_that_cannot_be_squared_are_refused(themed, unit):
    with pytest.raises(DataError, match='"v2" are too large or too small'):
        pcareport.fit(themed().with_columns(pl.col("v2") * unit))


def test_duplicate_and_collinear_columns_lower_the_rank(themed):
    table = themed(columns=3).with_columns(copy=pl.col("v0"), total=pl.col("v0") + pl.col("v1"))
    analysis = pcareport.analyze(table)
    assert_allclose(analysis.model.pca.values, by_svd(table.to_numpy())[:3])
    assert analysis.kmo is None


def test_equal_eigenvalues_give_the_same_axes_in_any_order():
    design = np.array([[a, b, c] for a in (-1, 1) for b in (-1, 1) for c in (-1, 1)]) * [0.1, 0.7, 0.3]
    table = pl.DataFrame(design, ["a", "b", "c"], orient="row")
    for source in (table, table.reverse().select("c", "a", "b")):
        model = pcareport.fit(source)
        assert model.selection.eigenvalue == 3
        assert_allclose(model.eigenvectors.sort("variable").drop("variable"), np.eye(3), atol=1e-12)


def test_a_column_constant_only_after_rows_are_dropped_is_left_out(themed):
    table = themed(20).with_columns(flag=pl.Series([9.0] + [1.0] * 19))
    table[0, "v0"] = None
    analysis = pcareport.analyze(table)
    assert (analysis.excluded_columns.rows(), analysis.rows_used) == ([("flag", "constant")], 19)


def test_the_blanks_of_a_constant_column_cost_no_rows(themed):
    assert pcareport.fit(themed(20).with_columns(flag=pl.Series([None] * 3 + [1.5] * 17))).rows_used == 20


def test_single_precision_rounding_is_not_variation(themed):
    wobble = pl.Series([1.0, np.nextafter(np.float32(1), np.float32(0))] * 30, dtype=pl.Float32)
    assert "share" not in pcareport.fit(themed().with_columns(share=wobble)).variables


def test_emptiness_is_judged_on_the_whole_column(themed):
    row = pl.int_range(pl.len())
    table = themed(20_000, 4).with_columns(
        v0=pl.when(row >= 5000).then("v0"), v1=pl.when(row < 5000).then("v1")
    )
    analysis = pcareport.analyze(table.lazy(), missing="drop")
    assert (analysis.variables, analysis.rows_used) == (("v0", "v2", "v3"), 15_000)
    assert analysis.excluded_columns.rows() == [("v1", "mostly_empty")]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, 3),
        ({"rule": "either"}, 5),
        ({"rule": "eigenvalue"}, 3),
        ({"rule": "cumulative"}, 5),
        ({"rule": "parallel"}, 3),
        ({"components": 2}, 2),
        ({"min_cumulative": 0.5}, 2),
        ({"rule": "eigenvalue", "min_eigenvalue": 0.9}, 4),
    ],
)
def test_selection_on_the_wines(root, options, kept):
    # The eigenvalues are 4.71, 2.50, 1.45, 0.92 and 0.85, of 13.
    assert pcareport.fit(root / "examples" / "wine.csv", **options).k == kept


def test_imputation_beats_the_column_mean_and_is_a_fixed_point(themed):
    truth = themed(200, 8).to_numpy()
    blank = np.random.default_rng(1).random(truth.shape) < 0.1
    analysis = pcareport.analyze(np.where(blank, np.nan, truth), missing="impute", components=2)
    filled = analysis.scan.sample.values
    assert analysis.rows_used == 200
    assert_allclose(filled[~blank], truth[~blank])
    assert np.mean((filled - truth)[blank] ** 2) < 0.5 * np.mean((truth.mean(axis=0) - truth)[blank] ** 2)
    # One more step of regularized iterative PCA, as Josse and Husson define it, moves nothing.
    mean, sd = filled.mean(axis=0), filled.std(axis=0, ddof=1)
    left, singular, right = np.linalg.svd((filled - mean) / sd, full_matrices=False)
    shrunk = singular[:2] - np.mean(singular[2:] ** 2) / singular[:2]
    assert_allclose((left[:, :2] * shrunk @ right[:2] * sd + mean)[blank], filled[blank], atol=0.02)


@pytest.mark.parametrize(
    ("change", "options", "error", "message"),
    [
        (lambda t: t["v0"].to_pandas(), {}, DataError, "A Series is not a table"),
        (lambda t: io.StringIO(t.write_csv()), {}, DataError, "A StringIO is not a table"),
        (lambda t: t.head(2), {}, DataError, "at least 3 rows"),
        (
            lambda t: t.select("v0", note=pl.lit("x")),
            {},
            DataError,
            r'1 usable column \("v0"\).*"note" \(text\)',
        ),
        (lambda t: t, {"columns": ["v0", "V11"]}, OptionError, 'no column "V11". Did you mean "v1"'),
        (lambda t: t, {"components": 7}, OptionError, "from 1 to 6"),
        (lambda t: t, {"lang": "ja"}, OptionError, r"belongs to Report\(\)"),
        (lambda t: t, {"components": "two"}, OptionError, "must be a whole number"),
        (lambda t: t, {"executor": 4}, OptionError, "futures.Executor"),
        (lambda t: t, {"metod": "covariance"}, OptionError, 'Did you mean "method"'),
        (lambda t: t, {"method": "covarience"}, OptionError, 'Did you mean "covariance"'),
        (lambda t: t, {"min_cumulative": 80}, OptionError, "min_cumulative.*such as 0.8"),
        (
            lambda t: t.with_columns(pl.col("v3").shift(-1)),
            {"missing": "error"},
            DataError,
            r'data row 60.*"v3" \(1\)',
        ),
    ],
)
def test_bad_input_says_what_to_do(themed, change, options, error, message):
    with pytest.raises(error, match=message):
        pcareport.fit(change(themed()), **options)


def test_rows_shared_among_threads_match_svd_and_blas_is_given_back(themed, tmp_path):
    values = themed(45_000, 20).to_numpy().copy()
    values[[5, 44_000], 3] = np.nan
    paths = [tmp_path / f"{index}.parquet" for index in range(6)]
    for path in paths:
        pl.DataFrame(values[:9000]).write_parquet(path)
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(4) as executor:
        analysis = pcareport.analyze(values)
        pcareport.fit(paths, executor=executor)
        assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {2}
    assert analysis.fit.accumulated.first_incomplete == (5, 44_000)
    assert_allclose(analysis.model.pca.values, by_svd(np.delete(values, [5, 44_000], axis=0)))


@pytest.mark.parametrize("dtype", [pl.Int16, pl.UInt64, pl.Int128, pl.Float32, pl.Decimal(12, 2)])
@pytest.mark.parametrize("rows", [4, 60])
def test_every_numeric_type_gives_the_same_result(themed, dtype, rows):
    whole = (themed(rows) * 100 + 2000).cast(pl.Int64)
    typed = whole.with_columns(pl.col("v1", "v2").cast(dtype))
    assert_allclose(pcareport.analyze(typed).model.pca.values[:3], by_svd(whole.to_numpy())[:3])
