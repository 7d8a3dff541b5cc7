"""How much the components would move with another sample of rows."""

from dataclasses import dataclass

import numpy as np

from pcareport.stats.arrays import EPSILON, Indices, Mask, Matrix, Vector
from pcareport.stats.eigen import Decomposition
from pcareport.stats.simulation import affordable

LEVEL = 0.95
FEWEST_ROWS = 8
MOST_ROWS = 2000
MOST_COMPONENTS = 10
MOST_CELLS = 400_000
# Resampled axes are sought among this many components beyond those reported: exact up to that rank.
SPARE_COMPONENTS = 30


@dataclass(frozen=True)
class Intervals:
    draws: int
    rows: int
    eigenvalues: tuple[Vector, Vector]
    loadings: tuple[Matrix, Matrix]
    congruence: Vector
    """The cosine with each axis that nine in ten of its resampled ones reach."""


def bootstrap(
    pca: Decomposition,
    sample: Matrix,
    k: int,
    seed: int,
    subjects: Indices | None = None,
    all_subjects: int = 0,
) -> Intervals | None:
    """Intervals for up to k leading components, from a random sample (or all) of the analysed rows.

    Where rows repeat `subjects`, whole subjects are drawn (the cluster bootstrap).
    """
    rng, k = np.random.default_rng(seed), min(k, MOST_COMPONENTS)
    most = min(MOST_ROWS, max(MOST_CELLS // pca.width, 200))
    chosen = np.arange(len(sample)) if len(sample) <= most else rng.choice(len(sample), most, replace=False)
    basis = pca.vectors[:, : k + SPARE_COMPONENTS]
    chosen = chosen[np.argsort(sample[chosen] @ basis[:, 0])]  # so that the table's row order changes nothing
    rows = sample[chosen]
    unit = np.arange(len(rows)) if subjects is None else np.unique(subjects[chosen], return_inverse=True)[1]
    if (units := int(unit.max()) + 1) < FEWEST_ROWS:
        return None
    draws = affordable(rows.size * (basis.shape[1] + k + 30), fewest=60, most=300)
    repeats = (np.bincount(rng.integers(units, size=units), minlength=units)[unit] for _ in range(draws))
    values, loadings, cosines = zip(
        *(_resample(pca, rows.repeat(r, axis=0), basis, k) for r in repeats), strict=True
    )
    # A smaller sample wanders further than the whole table would, by the root of their ratio.
    shrink = np.sqrt(units / (all_subjects or pca.count))
    low, high = np.exp(np.log(pca.values[:k]) + _deviations(np.log(values)) * shrink)
    lower, upper = np.tanh(_fisher(pca.loadings(k)) + _deviations(_fisher(np.array(loadings))) * shrink)
    angles = np.arccos(np.minimum(np.quantile(cosines, 0.1, axis=0), 1))
    # Only a small angle shrinks in proportion. A large one means that the axis was lost.
    congruence = np.cos(np.where(angles < np.pi / 4, angles * shrink, angles))
    return Intervals(
        draws,
        len(rows),
        (low, np.minimum(high, pca.trace) if pca.standardized else high),
        (lower, upper),
        congruence,
    )


def too_close(values: Vector, count: int) -> Mask:
    """North's rule, for each neighbouring pair: their gap is within the first one's standard error."""
    return np.asarray(values[:-1] - values[1:] < values[:-1] * np.sqrt(2 / count))


def _resample(pca: Decomposition, drawn: Matrix, basis: Matrix, k: int) -> tuple[Vector, Matrix, Vector]:
    drawn -= drawn.mean(axis=0)
    drawn /= np.sqrt(len(drawn) - 1)
    # A rare value can be missed altogether, which leaves its column constant.
    sd = np.maximum(np.sqrt(np.einsum("ij,ij->j", drawn, drawn)), pca.spread * 1e-6)
    scores = drawn @ (basis * (pca.spread / sd)[:, None] if pca.standardized else basis)
    values, turns = np.linalg.eigh(scores.T @ scores)
    values, turns = np.maximum(values[::-1][:k], pca.values[:k] * EPSILON), turns[:, ::-1][:, :k]
    turns = turns * np.where(np.diag(turns) < 0, -1, 1)
    return values, drawn.T @ (scores @ (turns / np.sqrt(values))) / sd[:, None], np.diag(turns)


def _deviations(draws: Matrix) -> Matrix:
    """The interval's ends, measured from the median: resampling inflates the leading eigenvalues."""
    low, median, high = np.quantile(draws, [(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2], axis=0)
    return np.array([low - median, high - median])


def _fisher(correlations: Matrix) -> Matrix:
    return np.arctanh(np.clip(correlations, -1 + 1e-12, 1 - 1e-12))
