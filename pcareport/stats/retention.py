"""How many components to keep."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcareport.stats.arrays import Vector
from pcareport.stats.eigen import Decomposition
from pcareport.stats.simulation import affordable, noise_root

# Allows for floating-point error alone: 79.92% does not reach 80%.
ROUNDING = 1e-12
CHANCE_LEVEL = 0.95


@dataclass(frozen=True)
class Selection:
    """What each rule asks for, and what is kept."""

    eigenvalue: int
    cumulative: int
    recommended: int
    """The larger of the two, whatever is kept."""
    kept: int
    rule: Literal["either", "eigenvalue", "cumulative", "parallel", "given"]
    eigenvalue_threshold: float
    cumulative_threshold: float


def count_by_eigenvalue(values: Vector, threshold: float) -> int:
    return int((values >= threshold * (1 - ROUNDING)).sum())


def count_by_cumulative(cumulative: Vector, threshold: float) -> int:
    return min(int((cumulative < threshold - ROUNDING).sum()) + 1, len(cumulative))


def chance_eigenvalues(pca: Decomposition, seed: int) -> Vector:
    """Parallel analysis: the 95th percentile of each eigenvalue of unrelated columns of this shape."""
    rng = np.random.default_rng(seed)
    side = min(pca.count - 1, pca.width)
    spread = np.sort(pca.spread)
    draws = []
    # Large matrices get few draws, but their eigenvalues hardly vary.
    for _ in range(affordable(side * pca.width * (side + 200), fewest=5, most=400)):
        root = noise_root(rng, pca.count - 1, pca.width)
        root *= spread / np.sqrt(np.einsum("ij,ij->j", root, root))
        draws.append(np.linalg.eigvalsh(root @ root.T)[::-1])
    return np.asarray(np.maximum(np.quantile(draws, CHANCE_LEVEL, axis=0)[: pca.rank], 0))


def count_above_chance(values: Vector, chance: Vector) -> int:
    """The run of leading components that beat chance; one that follows a miss does not count."""
    return int(np.cumprod(values > chance).sum())
