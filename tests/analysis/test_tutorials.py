"""The figures that the tutorials print, to their last digit."""

import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport.analysis.worked_example import work_example
from pcareport.stats import groups


@pytest.fixture
def table(root):
    return lambda name: root / "examples" / "textbook" / f"{name}.csv"


def as_printed(got, figure, turn=False):
    """A figure that was printed from rounded inputs is held to its exact value instead."""
    want = np.array(figure["printed" if figure["agrees_to_printed_digits"] else "computed"], float)
    got = np.array(got, float)
    if turn:
        got = got * np.sign(np.nansum(got * want, axis=0))
    assert got.shape == want.shape
    assert not (np.abs(got - want) > 0.5 * 10.0 ** -np.array(figure["decimals"]) + 1e-12).any()


def test_two_variables_by_covariance(table, load):
    figures = load("textbook/two_variable.printed.json")["figures"]
    analysis = pcareport.analyze(table("two_variable"), method="covariance", components=2)
    as_printed(analysis.summary["mean"], figures["means"])
    as_printed(analysis.covariance.drop("variable"), figures["covariance_matrix"])
    as_printed(analysis.eigenvalues["eigenvalue"], figures["eigenvalues"])
    as_printed(work_example(analysis, 2).closed_form, figures["eigenvalues"])
    as_printed(analysis.eigenvalues["eigenvalue"].sum(), figures["total_variance"])
    as_printed(analysis.eigenvectors.drop("variable"), figures["eigenvectors"], turn=True)
    as_printed(analysis.scores.select("PC1", "PC2"), figures["scores"], turn=True)


@pytest.mark.parametrize("method", ["correlation", "covariance"])
def test_six_countries(table, load, method):
    figures = load("textbook/gnp_trade.printed.json")["figures"]
    analysis = pcareport.analyze(table("gnp_trade"), method=method, components=2)
    as_printed(analysis.summary["mean"], figures["means"])
    as_printed(analysis.summary["sd"], figures["sds"])
    as_printed(analysis.summary["maximum"][0], figures["gnp_maximum"])
    as_printed(analysis.summary["minimum"][1], figures["trade_balance_minimum"])
    as_printed(analysis.correlation["GNP"][1], figures["correlation"])
    as_printed(analysis.eigenvalues["eigenvalue"], figures[f"{method}_eigenvalues"])
    as_printed(work_example(analysis, 2).closed_form, figures[f"{method}_eigenvalues"])
    as_printed(analysis.eigenvalues["proportion"], figures[f"{method}_proportion"])
    as_printed(analysis.eigenvectors.drop("variable"), figures[f"{method}_eigenvectors"])
    as_printed(analysis.loadings.drop("variable"), figures[f"{method}_loadings"])
    if method == "covariance":
        as_printed(analysis.scores.select("PC1", "PC2"), figures["covariance_scores"])
        as_printed(analysis.equations["PC1"][-1], figures["covariance_pc1_intercept"])
    else:
        as_printed(analysis.model.standardize(table("gnp_trade")).drop("id"), figures["standardized"])
        as_printed(analysis.scores["PC1"], figures["correlation_pc1_scores"])


def test_79_92_percent_does_not_reach_80(table):
    analysis = pcareport.analyze(table("gnp_trade"))
    assert (analysis.selection.eigenvalue, analysis.selection.cumulative, analysis.selection.kept) == (
        1,
        2,
        2,
    )
    assert "Stopping at PC1 would give 79.9%, just short of 80%." in pcareport.Report(analysis).to_html()


def test_the_twenty_wines_oppose_what_the_tutorial_says(table):
    vectors = dict(
        pcareport.fit(table("twenty_wines"))
        .eigenvectors.select("variable", pl.concat_list("PC1", "PC2"))
        .rows()
    )
    assert [round(-vectors[name][0], 3) for name in ("Hue", "Alcohol", "Color intensity")] == [
        0.326,
        -0.577,
        -0.558,
    ]
    assert [round(vectors[name][1], 3) for name in ("Flavanoids", "Nonflavanoid phenols")] == [0.627, -0.437]


def test_power_iteration_converges_where_the_tutorial_stopped_short(table):
    analysis = pcareport.analyze(table("twenty_wines"), components=5)
    exact = [
        2.213466833426581,
        2.0343837126732116,
        1.1215818387695022,
        0.26512294481249743,
        0.23915265604673586,
    ]

    def fourth_by_the_recipe(steps):
        matrix = analysis.correlations()
        for _ in range(4):
            before = np.linalg.matrix_power(matrix, steps - 1).sum(axis=1)
            after = matrix @ before
            value, vector = after[0] / before[0], after / np.linalg.norm(after)
            matrix = matrix - value * np.outer(vector, vector)
        return value

    assert 1 - fourth_by_the_recipe(40) / exact[3] == pytest.approx(0.085, abs=0.0005)
    assert fourth_by_the_recipe(200) == pytest.approx(exact[3], rel=5e-8)
    assert [check.run.value for check in analysis.power] == pytest.approx(exact, rel=1e-12)
    assert 40 < analysis.power[3].run.steps < 300


@pytest.mark.parametrize("name", ["G1", "G2"])
def test_mahalanobis_polynomials(load, name):
    group = load("textbook/mahalanobis_groups.printed.json")["groups"][name]
    cloud = groups.Cloud(
        6, np.array(group["means"]), np.array(group["figures"]["covariance_matrix"]["printed"])
    )
    x, y = np.random.default_rng(0).uniform(0, 60, (2, 12))
    squared = groups.mahalanobis_squared(np.column_stack([x, y]), cloud.centre, groups.own_whitening(cloud))
    coefficients = np.linalg.lstsq(np.column_stack([x * x, y * y, x * y, x, y, np.ones(12)]), squared)[0]
    as_printed(coefficients, group["figures"]["d2_polynomial"])
    assert coefficients == pytest.approx(group["figures"]["d2_polynomial"]["printed"], abs=0.003)


def test_wilks_lambda_gives_the_printed_f(load):
    printed = load("textbook/wilks_two_groups.printed.json")
    test = groups.rao_test(printed["lambda"], count=10, width=2, groups=2)
    as_printed(test.f, printed["figures"]["f"])
    assert (test.df1, test.df2, test.p_value) == pytest.approx((2, 7, printed["p_value_computed"]))
