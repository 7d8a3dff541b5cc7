import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pcareport.stats import control_limits, retention
from pcareport.stats.eigen import decompose
from pcareport.stats.groups import ellipse
from pcareport.stats.moments import FewRows, accumulate
from pcareport.stats.power import power_iteration
from pcareport.stats.rotation import varimax


def with_spectrum(values, seed=0):
    turn = stats.ortho_group.rvs(len(values), random_state=seed)
    return turn * values @ turn.T


@pytest.mark.parametrize("standardized", [True, False])
def test_the_gram_route_agrees_with_the_scatter_matrix(themed, standardized):
    table = themed(9, 30)
    wide = decompose(FewRows(table.to_numpy()), standardized, table.columns)
    tall = decompose(accumulate(table.to_numpy().T)[0], standardized, table.columns)
    assert_allclose(wide.values, tall.values)
    assert_allclose(wide.vectors, tall.vectors, atol=1e-10)


def test_power_iteration_survives_a_start_orthogonal_to_the_answer():
    first, second = power_iteration(np.array([[1, -0.6], [-0.6, 1]]), 2)
    assert (first.value, second.value) == pytest.approx((1.6, 0.4))
    assert (first.restarted, second.restarted) == (True, False)


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-8, 0])
def test_power_iteration_separates_close_eigenvalues(gap):
    values = [2 + gap, 2, 1, 0.5]
    assert [run.value for run in power_iteration(with_spectrum(values), 4)] == pytest.approx(values, abs=1e-8)


def test_varimax_leaves_a_symmetric_start():
    loadings = np.array([[0.9, 0.43589], [0.9, -0.43589]])
    # An eighth of a turn takes (a, b) to ((a + b)/√2, (a − b)/√2).
    assert_allclose(np.sort(loadings @ varimax(loadings, "ab")), [[0.32817, 0.94462]] * 2, atol=1e-5)


def test_varimax_finds_a_hidden_simple_structure():
    simple = np.kron(np.diag([0.9, 0.8, 0.7, 0.6]), np.ones((3, 1)))
    mixed = simple @ stats.ortho_group.rvs(4, random_state=1)
    assert_allclose(mixed @ varimax(mixed, "abcdefghijkl"), simple, atol=1e-9)


@pytest.mark.parametrize("tail", [0.05, 1e-4, 1e-10])
@pytest.mark.parametrize("count", [1, 8])
def test_the_spe_limit_of_equal_eigenvalues_is_chi_squared(tail, count):
    assert control_limits.spe_limit_fitted(np.full(count, 0.3), tail) == pytest.approx(
        0.3 * stats.chi2.isf(tail, count), rel=0.02
    )


def test_the_spe_limit_holds_for_one_large_eigenvalue_among_many_small():
    discarded = np.array([1] + [0.02] * 60)
    draws = np.random.default_rng(0).chisquare(1, (100_000, 61)) @ discarded
    assert np.mean(draws > control_limits.spe_limit_fitted(discarded, 0.01)) == pytest.approx(0.01, abs=0.002)


@pytest.mark.parametrize("shape", [(40, 12), (10, 30)])
def test_chance_eigenvalues_match_a_plain_simulation(themed, shape):
    pca = decompose(accumulate(themed(*shape).to_numpy().T)[0], True)
    tables = np.random.default_rng(1).normal(size=(600, *shape))
    plain = np.quantile([np.linalg.eigvalsh(np.corrcoef(table.T))[::-1] for table in tables], 0.95, axis=0)
    assert_allclose(retention.chance_eigenvalues(pca, 0), plain[: pca.rank], rtol=0.05)


def test_an_ellipse_lies_at_the_95_percent_distance():
    covariance = with_spectrum([4, 0.5])
    gaps = ellipse(np.array([3, -1]), covariance) - [3, -1]
    assert_allclose((gaps @ np.linalg.inv(covariance) * gaps).sum(axis=1), stats.chi2.ppf(0.95, 2))
