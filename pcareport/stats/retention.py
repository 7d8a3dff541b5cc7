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
    """What the default rule gives, whatever is kept."""
    kept: int
    rule: Literal["first", "either", "eigenvalue", "cumulative", "parallel", "given"]
    eigenvalue_threshold: float
    cumulative_threshold: float


def count_by_eigenvalue(values: Vector, threshold: float) -> int:
    return int((values >= threshold * (1 - ROUNDING)).sum())


def count_by_cumulative(cumulative: Vector, threshold: float) -> int:
    return min(int((cumulative < threshold - ROUNDING).sum()) + 1, len(cumulative))


def count_by_first(by_eigenvalue: int, by_cumulative: int) -> int:
    """Whichever rule is met first, but two components if either asks for two."""
    fewer, more = sorted((by_eigenvalue, by_cumulative))
    return max(fewer, min(more, 2))


def chance_eigenvalues(pca: Decomposition, seed: int, rows: int | None = None) -> Vector:
    """Parallel analysis (Horn, 1965): the 95th percentile of each eigenvalue of unrelated columns.

    `rows` is how many independent rows the table is worth, where that is fewer than it has.
    """
    rng, rows, width = np.random.default_rng(seed), rows or pca.count, pca.dimensions
    side = min(rows - 1, width)
    spread = np.ones(width) if pca.standardized else np.sort(pca.spread)
    draws = []
    # Large matrices get few draws, but their eigenvalues hardly vary.
    for _ in range(affordable(side * width * (side + 200), fewest=3, most=400)):
        root = noise_root(rng, rows - 1, width)
        root *= spread / np.sqrt(np.einsum("ij,ij->j", root, root))
        draws.append(np.linalg.eigvalsh(root @ root.T)[::-1])
    limits = np.maximum(np.quantile(draws, CHANCE_LEVEL, axis=0)[: pca.rank], 0)
    return np.pad(limits, (0, pca.rank - len(limits)), mode="edge")


def count_above_chance(values: Vector, chance: Vector) -> int:
    """The run of leading components that beat chance; one that follows a miss does not count."""
    return int(np.cumprod(values > chance).sum())
