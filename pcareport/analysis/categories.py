"""How much of each component a category accounts for, and where its levels lie."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from pcareport.stats.arrays import Indices, Matrix, Vector
from pcareport.stats.levels import between_share, level_sums


class LevelSums:
    """Of some columns, by level, over a pass."""

    def __init__(self, levels: int, width: int) -> None:
        self.counts, self.sums = np.zeros(levels, np.intp), np.zeros((levels, width))
        self.squares = np.zeros(width)

    def add(self, codes: Indices, values: Matrix) -> None:
        counts, sums = level_sums(codes, values, len(self.counts))
        self.counts += counts
        self.sums += sums
        self.squares += (codes >= 0) @ values**2

    @property
    def means(self) -> Matrix:
        return self.sums / np.maximum(self.counts, 1)[:, None]


@dataclass(frozen=True, eq=False)
class CategoryEffect:
    name: str
    analysed: bool
    levels: tuple[str, ...]
    counts: Indices
    centres: Matrix
    """Each level's mean score on each component."""
    shares: Vector
    """η²: the share of each component's variation that lies between the levels."""
    p_values: Vector
    """Of a one-way analysis of variance on each component."""


def category_effect(
    name: str, analysed: bool, levels: tuple[str, ...], sums: LevelSums, design_effect: float
) -> CategoryEffect:
    shares = between_share(sums.counts, sums.sums, sums.squares)
    between = int((sums.counts > 0).sum()) - 1
    within = sums.counts.sum() / design_effect - between - 1
    p_values = (
        special.betaincc(between / 2, within / 2, shares) if between > 0 < within else np.ones(len(shares))
    )
    return CategoryEffect(name, analysed, levels, sums.counts, sums.means, shares, p_values)
