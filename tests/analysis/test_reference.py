"""Every statistic against R."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcareport
from pcareport.stats import control_limits

TABLES = ["usarrests", "iris", "mtcars", "decathlon", "airquality", "two_variable", "gnp_trade"]


@pytest.fixture(
    scope="module", params=[(t, m) for t in TABLES for m in ("correlation", "covariance")], ids=str
)
def case(request, root, fixtures, load):
    name, method = request.param
    from_r = (fixtures / "r" / f"{name}.json").exists()
    reference = load(f"r/{name}.json" if from_r else f"textbook/{name}.reference.json")
    analysis = pcareport.analyze(
        (fixtures / "r" if from_r else root / "examples" / "textbook") / reference["csv"],
        label="id",
        columns=reference["variables"],
        supplementary=reference["supplementary"],
        group=(reference["group"] or {}).get("column", ""),
        components=reference["k"],
        method=method,
        rotate="varimax",
        missing="drop",
    )
    k = reference["k"]
    signs = np.sign(
        (np.array(reference[method]["eigenvectors"])[:, :k] * numbers(analysis.eigenvectors)).sum(0)
    )
    return analysis, reference, reference[method], signs


def numbers(frame, prefix="PC"):
    return frame.select(name for name in frame.columns if name.startswith(prefix)).to_numpy()


def agree(got, want):
    got, want = np.asarray(got, float), np.asarray(want, float)
    want = want[:, : got.shape[1]] if got.ndim == 2 else want
    assert_allclose(got, want, rtol=0, atol=1e-8 * np.abs(want).max())


def test_decomposition(case):
    analysis, reference, want, signs = case
    assert analysis.scores["id"].to_list() == reference["row_ids"]
    agree(analysis.summary["mean"], reference["means"])
    agree(analysis.summary["sd"], reference["sds"])
    agree(analysis.correlation.drop("variable"), reference["correlation_matrix"])
    agree(analysis.covariance.drop("variable"), reference["covariance_matrix"])
    agree(analysis.eigenvalues["eigenvalue"], want["eigenvalues"])
    agree(analysis.eigenvalues["cumulative"], want["cumulative"])
    for key in ("eigenvectors", "loadings", "scores"):
        agree(numbers(getattr(analysis, key)) * signs, want[key])


def test_quality_of_variables_and_rows(case):
    analysis, _, want, signs = case
    agree(analysis.communalities["communality"], want["communalities"])
    agree(numbers(analysis.cos2), want["variable_cos2"])
    agree(numbers(analysis.contributions), want["variable_contributions"])
    agree(numbers(analysis.row_diagnostics, "cos2"), want["row_cos2"])
    agree(numbers(analysis.row_diagnostics, "contribution"), want["row_contributions"])
    if want["supplementary_correlations"]:
        agree(numbers(analysis.supplementary) * signs, want["supplementary_correlations"])


def test_distances_and_their_limits(case):
    analysis, reference, want, _ = case
    agree(analysis.scores["t2"], want["t2"]["values"])
    agree(analysis.scores["spe"], want["q"]["values"])
    agree(analysis.row_diagnostics["mahalanobis"], reference["mahalanobis_d2"])
    agree(
        control_limits.t2_limit_fitted(reference["n"], reference["k"], 0.01),
        want["t2"]["limit_training_beta"]["0.99"],
    )
    agree(analysis.model.limits["t2_limit"], want["t2"]["limit_new_f"]["0.95"])


def test_adequacy(case):
    analysis, reference, _, _ = case
    agree(analysis.kmo.overall, reference["kmo"]["overall"])
    agree(analysis.kmo.per_variable, reference["kmo"]["per_variable"])
    agree(analysis.bartlett.chi2, reference["bartlett"]["chi2"])
    agree(analysis.bartlett.p_value, reference["bartlett"]["p_value"])


def test_groups(case):
    analysis, reference, want, signs = case
    assert (analysis.groups is None) == (reference["group"] is None)
    if groups := analysis.groups:
        for found, expected in (
            (groups.wilks, reference["wilks"]),
            (groups.wilks_on_scores, want["wilks_on_scores"]),
        ):
            got = [found.value, found.f, found.df1, found.df2, found.p_value]
            assert_allclose(
                got, [expected[key] for key in ("lambda", "f", "df1", "df2", "p_value")], rtol=1e-6
            )
        listed = json.loads(pcareport.Report(analysis).to_json())["groups"]
        agree(np.array([group["centroid"] for group in listed]) * signs, want["group_score_means"])


def test_varimax(case):
    analysis, reference, want, _ = case
    assert (analysis.rotated_loadings is None) == (reference["k"] == 1)
    if want["varimax"]:
        agree(numbers(analysis.rotated_loadings, "RC"), want["varimax"]["kaiser"]["loadings"])
        # Rotated loadings are the correlations of the variables with the rotated scores.
        both = np.corrcoef(analysis.scan.sample.values.T, numbers(analysis.scores, "RC").T)
        agree(both[: reference["p"], reference["p"] :], want["varimax"]["kaiser"]["loadings"])


def test_every_check_passes(case):
    assert [check.code for check in case[0].checks if not check.passed] == []
