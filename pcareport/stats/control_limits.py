"""The distances that ordinary rows exceed with a given probability, if the data is normal."""

import numpy as np
from scipy import special

from pcareport.stats.arrays import Vector
from pcareport.stats.distances import squared_lengths
from pcareport.stats.eigen import Decomposition, root_spectrum
from pcareport.stats.simulation import affordable, noise_root

# With this many rows for each component, held-out and fitted residuals differ by under 1%.
AMPLE_ROWS_PER_COMPONENT = 500


def t2_limit_fitted(count: int, k: int, tail: float) -> float | None:
    """For rows that were in the fit. With k = n − 1 they all lie at the same distance."""
    if count <= k + 1:
        return None
    return (count - 1) ** 2 / count * float(special.betainccinv(k / 2, (count - k - 1) / 2, tail))


def t2_limit_new(count: int, k: int, tail: float) -> float:
    return k * (count**2 - 1) / (count * (count - k)) * float(special.fdtri(k, count - k, 1 - tail))


def spe_limit_fitted(discarded: Vector, tail: float) -> float | None:
    """The quantile of Σ λ·χ²₁, by the saddlepoint approximation.

    The usual Jackson–Mudholkar and Box formulas drift in the far tail, where testing many rows
    puts the limit, and the first fails outright for some spectra.
    """
    if not discarded.size:
        return None
    weights = discarded / discarded[0]
    wanted = -special.ndtri(tail)
    low, high = 0.0, 0.5
    for _ in range(50):
        point = (low + high) / 2
        tilted = weights / (1 - 2 * point * weights)
        quantile = tilted.sum()
        root = np.sqrt(2 * point * quantile + np.log1p(-2 * point * weights).sum())
        deviate = root + np.log(point * np.sqrt(2 * tilted @ tilted) / root) / root
        low, high = (point, high) if deviate < wanted else (low, point)
    return float(quantile * discarded[0])


def spe_limit_new(pca: Decomposition, k: int, tail: float, seed: int) -> float | None:
    """For rows outside the fit, whose residuals are larger because the axes were not bent to them."""
    if k >= pca.rank or pca.count < k + 3:
        return None
    if pca.count >= AMPLE_ROWS_PER_COMPONENT * pca.rank:
        return spe_limit_fitted(pca.values[k:], tail)
    return float(np.quantile(_held_out_spe(pca, k, np.random.default_rng(seed)), 1 - tail))


def _held_out_spe(pca: Decomposition, k: int, rng: np.random.Generator) -> Vector:
    """Cross-validation without the rows: invent some with exactly the fitted moments, and hold a few out."""
    held = int(np.clip(pca.count // 20, 1, 200))
    whole_root = np.sqrt(pca.values * (pca.count - 1))[:, None] * pca.vectors.T
    found = []
    cost = pca.rank**2 * (4 * pca.width + 40 * pca.rank)
    for _ in range(affordable(cost, min(2 + 200 // held, 8), 20 + 1500 // held, budget=2e10)):
        noise = np.vstack(
            [rng.standard_normal((held, pca.rank)), noise_root(rng, pca.count - 1 - held, pca.rank)]
        )
        rows = np.linalg.qr(noise)[0] @ whole_root
        if pca.standardized:
            rows /= np.sqrt(squared_lengths(rows[held:].T) / (pca.count - 1 - held))
        axes = root_spectrum(rows[held:])[1][:, :k]
        found.append(squared_lengths(rows[:held] - rows[:held] @ axes @ axes.T))
    return np.concatenate(found) * (1 + 1 / pca.count)
