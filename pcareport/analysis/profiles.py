"""What sets each group or segment apart, in original units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis.categories import LevelSums
from pcareport.analysis.rows import Rows
from pcareport.data.categories import POOLED, Category
from pcareport.stats.arrays import Indices, Matrix, Vector
from pcareport.stats.distances import squared_lengths

MOST_TRAITS = 3
TYPICAL_ROWS = 3
# A trait lies this many standard deviations from the overall mean, and two standard errors.
LEAST_GAP = 0.3


@dataclass(frozen=True)
class Trait:
    column: str
    level: str | None
    """For a category, whose `value` is then this level's share of the rows."""
    value: float
    overall: float
    gap: float
    """In standard deviations."""


@dataclass(frozen=True)
class Profile:
    name: str
    rows: int
    share: float
    means: Vector
    """Of each variable."""
    traits: tuple[Trait, ...]
    typical: Rows
    """The sampled rows nearest its centre."""


class ProfileSums:
    """Over a pass: each level's sums of the variables, and its counts of each category's levels."""

    def __init__(self, levels: int, width: int, categories: Sequence[Category]) -> None:
        self.variables, self.categories = LevelSums(levels, width), categories
        self.crossed = [np.zeros((levels + 1, len(one.shown) + 1), np.intp) for one in categories]

    def add(self, codes: Indices, rows: Rows, units: Matrix) -> None:
        self.variables.add(codes, units)
        for table, other in zip(self.crossed, rows.codes.T, strict=False):
            table += np.bincount((codes + 1) * table.shape[1] + other + 1, minlength=table.size).reshape(
                table.shape
            )


def profiles(
    names: Sequence[str],
    own_column: str | None,
    sums: ProfileSums,
    measurements: Sequence[str],
    overall: tuple[Vector, Vector],
    sample: tuple[Rows, Indices, Matrix],
) -> tuple[Profile, ...]:
    """`overall` is each variable's mean and standard deviation. `sample` is rows, their codes and scores."""
    (mean, sd), (rows, codes, scores) = overall, sample
    counts, found = sums.variables.counts, []
    for code, (name, means) in enumerate(zip(names, sums.variables.means, strict=True)):
        gaps = ((means - mean) / sd)[: len(measurements)]
        traits = [
            Trait(measurements[i], None, means[i], mean[i], gaps[i])
            for i in np.argsort(-np.abs(gaps).round(9), kind="stable")[:MOST_TRAITS]
        ]
        for category, table in zip(sums.categories, sums.crossed, strict=True):
            if category.name != own_column:
                traits += _commonest(category, table[code + 1, 1:], table[:, 1:].sum(axis=0))
        least = max(LEAST_GAP, 2 * np.sqrt((1 - counts[code] / counts.sum()) / max(counts[code], 1)))
        traits = sorted((one for one in traits if abs(one.gap) >= least), key=lambda one: -abs(one.gap))
        members = np.flatnonzero(codes == code)
        own = scores[members]
        central = members[
            np.argsort(squared_lengths(own - own.sum(axis=0) / max(len(own), 1)), kind="stable")
        ]
        share = counts[code] / counts.sum()
        found.append(
            Profile(
                name,
                int(counts[code]),
                share,
                means,
                tuple(traits[:MOST_TRAITS]),
                rows[central[:TYPICAL_ROWS]],
            )
        )
    return tuple(found)


def _commonest(category: Category, own: Indices, everyone: Indices) -> list[Trait]:
    """The level that is most over-represented, among those that a third of the rows have."""
    share, usual = own / max(own.sum(), 1), everyone / max(everyone.sum(), 1)
    gaps = np.where(share > 1 / 3, (share - usual) / np.sqrt(np.maximum(usual * (1 - usual), 1e-12)), 0)
    best = int(gaps.argmax())
    level = category.shown[best]
    return (
        [] if level == POOLED else [Trait(category.name, level, share[best], usual[best], max(gaps[best], 0))]
    )
