"""Rows that lie too far from the rest, and the variables that put them there."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcareport.stats import control_limits, distances
from pcareport.stats.arrays import Mask, Matrix, Vector
from pcareport.stats.eigen import Decomposition

# The chance that a clean, normal table has any row named, shared among all rows and all tests.
FALSE_ALARM = 0.05
# A direction with less variance than this, of a standardized variable's 1, holds little but rounding.
ROUNDING = 1e-3
STATISTICS = ("t2", "spe", "mahalanobis")


@dataclass(frozen=True)
class Cause:
    variable: int
    value: float
    expected: float


@dataclass(frozen=True)
class UnusualRow:
    label: str | int
    t2: float
    spe: float
    mahalanobis: float
    kind: Literal["extreme", "pattern"]
    """Far out along the kept components, or at odds with how the variables go together."""
    causes: tuple[Cause, ...]
    """Against the mean for an extreme row; otherwise against what its other values suggest."""


@dataclass(frozen=True)
class ControlLimits:
    pca: Decomposition
    correlation: Decomposition
    k: int
    whitening: Matrix
    limits: dict[str, float]
    """By statistic, for those that apply."""

    def measure(self, values: Matrix, analysed: Matrix, scores: Matrix) -> dict[str, Vector]:
        pca, kept = self.pca, scores[:, : self.k]
        standardized = analysed if pca.standardized else self.correlation.standardize(values)
        whitened = distances.project(standardized, self.whitening)
        found = {"mahalanobis": distances.squared_lengths(whitened)}
        if (self.damping < 1).any():
            found["damped"] = distances.squared_lengths(whitened * self.damping)
        return distances.t2_and_spe(pca, analysed, kept, fitted=True) | found

    @property
    def damping(self) -> Vector:
        """For each direction. Where a total is its parts' sum but for rounding, the rounding is no fault."""
        return np.asarray(np.sqrt(np.minimum(self.correlation.values / ROUNDING, 1)))

    def excess(self, measured: dict[str, Vector]) -> Vector:
        """Each row's largest statistic, in multiples of its limit."""
        measured = measured | {"mahalanobis": measured.get("damped", measured["mahalanobis"])}
        ratios = [measured[name] / limit for name, limit in self.limits.items()]
        return np.max(ratios, axis=0) if ratios else np.zeros(len(measured["t2"]))

    def explain(self, label: str | int, row: Vector, filled: Mask, low: Vector, high: Vector) -> UnusualRow:
        pca, axes = self.pca, self.pca.vectors[:, : self.k]
        analysed = pca.standardize(row[None])
        scores = analysed @ axes
        measured = self.measure(row[None], analysed, scores)
        t2, spe, mahalanobis = (float(measured[name][0]) for name in STATISTICS)
        extreme = t2 > self.limits.get("t2", np.inf)
        if extreme:
            gaps = analysed[0] * pca.scale
            blame = analysed[0] * (axes @ (scores[0] / pca.values[: self.k]))
        elif "mahalanobis" in self.limits:
            standardized, whitening = self.correlation.standardize(row), self.whitening * self.damping
            corrections, blame = distances.corrections(standardized, whitening)
            # The row pulls the fit its way, so the other rows alone would put it further off.
            leverage = (((standardized @ whitening) ** 2).sum() - blame) / (pca.count - 1) + 1 / pca.count
            gaps = corrections * pca.sd / np.maximum(1 - leverage, 0.05)
        else:
            residual = distances.residuals(pca, analysed, scores)[0]
            gaps, blame = residual * pca.scale, residual**2
        expected = np.clip(row - gaps, low, high)
        blame = np.where(filled, 0, blame)
        worst = [int(index) for index in np.argsort(-blame)[:2] if blame[index] >= blame.max() / 2]
        causes = tuple(Cause(index, float(row[index]), float(expected[index])) for index in worst)
        return UnusualRow(label, t2, spe, mahalanobis, "extreme" if extreme else "pattern", causes)


def control_limits_for(pca: Decomposition, correlation: Decomposition, k: int) -> ControlLimits:
    n, whitening = pca.count, correlation.vectors / np.sqrt(correlation.values)
    if pca.levels:  # indicators are far from normal, and every row of a small level would be named
        return ControlLimits(pca, correlation, k, whitening, {})
    tail = FALSE_ALARM / (n * (len(STATISTICS) if k < pca.rank else 1))
    found = {
        "t2": control_limits.t2_limit_fitted(n, k, tail),
        "spe": control_limits.spe_limit_fitted(pca.values[k:], tail),
        # With every component kept, the Mahalanobis distance is T² again.
        "mahalanobis": control_limits.t2_limit_fitted(n, correlation.rank, tail)
        if k < correlation.rank
        else None,
    }
    return ControlLimits(
        pca, correlation, k, whitening, {name: at for name, at in found.items() if at is not None}
    )
