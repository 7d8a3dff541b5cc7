"""Checks of the decomposition against the rows themselves, and against another way of solving it."""

from dataclasses import dataclass

import numpy as np

from pcareport.analysis.scan import Scan
from pcareport.model.fit import Fit
from pcareport.stats.arrays import Matrix
from pcareport.stats.moments import FewRows
from pcareport.stats.power import PowerRun, power_iteration

TOLERANCE = 1e-6
SYMMETRY_VARIABLES = 1000
POWER_COMPONENTS = 5
POWER_LARGEST_MATRIX = 1000
# Deflation leaves the error of each large eigenvalue behind, which swamps one this much smaller.
POWER_SMALLEST_RATIO = 1e-9


@dataclass(frozen=True)
class Check:
    code: str
    deviation: float
    """The largest one found, relative to the size of what is compared."""

    @property
    def passed(self) -> bool:
        return self.deviation <= TOLERANCE


@dataclass(frozen=True)
class PowerCheck:
    run: PowerRun
    solver_value: float
    angle: float
    """Degrees between the vector found and the solver's eigenvector (or eigenspace, at a tie)."""

    @property
    def deviation(self) -> float:
        return abs(self.run.value / self.solver_value - 1)


def times_matrix(fit: Fit, vectors: Matrix) -> Matrix:
    """The analysed matrix, correlation or covariance, times `vectors`."""
    scale = fit.model.pca.scale[:, None]
    return fit.summary.covariance_times(vectors / scale) / scale


def run_checks(fit: Fit, scan: Scan, power: list[PowerCheck]) -> list[Check]:
    pca, k = fit.model.pca, fit.model.k
    some = slice(SYMMETRY_VARIABLES)
    correlations = fit.summary.covariance(some) / np.outer(pca.sd[some], pca.sd[some])
    of_scores = scan.scores.covariance()
    variances = np.diag(of_scores)
    axes, values = pca.vectors[:, :k], pca.values[:k]
    kept_and_lost = variances[:k].sum() + scan.squared_residuals / (pca.count - 1)
    deviations = {
        "symmetric": correlations - correlations.T,
        f"diagonal_{fit.model.method}": scan.variances / pca.spread**2 - 1,
        "eigen_equation": (times_matrix(fit, axes) - axes * values) / values[0],
        "score_variance": variances[:k] / values - 1,
        "trace": pca.values.sum() / scan.variances.sum() - 1,
        "uncorrelated": of_scores / np.sqrt(np.outer(variances, variances)) - np.eye(len(variances)),
        "information": kept_and_lost / pca.trace - 1,
    }
    if power:
        deviations["power"] = np.array([check.deviation for check in power])
    return [Check(code, float(np.abs(found).max())) for code, found in deviations.items()]


def check_by_power(fit: Fit, components: int) -> list[PowerCheck]:
    pca, summary = fit.model.pca, fit.summary
    if min(pca.count, pca.width) > POWER_LARGEST_MATRIX:
        return []
    root = summary.centred / pca.scale / np.sqrt(pca.count - 1) if isinstance(summary, FewRows) else None
    matrix = times_matrix(fit, np.eye(pca.width)) if root is None else root @ root.T
    count = min(components, POWER_COMPONENTS, int((pca.values > pca.values[0] * POWER_SMALLEST_RATIO).sum()))
    checks = []
    for run, value in zip(power_iteration(matrix, count), pca.values, strict=False):
        vector = run.vector if root is None else root.T @ run.vector
        space = pca.vectors[:, np.isclose(pca.values, value, rtol=1e-6, atol=0)]
        inside = space @ (vector @ space)
        angle = np.degrees(np.arctan2(np.linalg.norm(vector - inside), np.linalg.norm(inside)))
        checks.append(PowerCheck(run, float(value), float(angle)))
    return checks
