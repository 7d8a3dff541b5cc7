"""A category column's levels, and each row's place among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.data.keys import tidy_keys
from pcareport.stats.arrays import Indices

RARE_SHARE = 0.01
POOLED = "…"
# What programs write for a missing level. "None" and "-" can be answers.
BLANKS = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".")


@dataclass(frozen=True)
class Category:
    name: str
    levels: tuple[str, ...]
    pooled: bool = False
    """Whether one more level stands for all the rare and unseen ones."""

    @classmethod
    def of(cls, name: str, counts: Mapping[str, int], rare_share: float = RARE_SHARE) -> "Category":
        known = {level: counts[level] for level in real_levels(counts)}
        least = rare_share * sum(known.values())
        common = sorted((level for level, count in known.items() if count >= least), key=natural_order)
        return cls(name, tuple(common), len(common) < len(known))

    @property
    def shown(self) -> tuple[str, ...]:
        return (*self.levels, POOLED) if self.pooled else self.levels

    def codes(self, cells: pl.Series) -> Indices:
        """Each cell's position in `shown`; -1 for a blank, or a level that has no place."""
        codes = level_codes(tidy_keys(cells), self.levels)
        if self.pooled:
            codes = np.where(
                (codes < 0) & ~cells.is_in(BLANKS).fill_null(True).to_numpy(), len(self.levels), codes
            )
        return codes


def count_levels(cells: pl.Series) -> dict[str, int]:
    return dict(tidy_keys(cells.drop_nulls()).alias("level").value_counts().rows())


def real_levels(levels: Iterable[str]) -> list[str]:
    """Among other two-letter codes, NA is Namibia or North America."""
    listed = list(levels)
    coded = all(len(level) == 2 and level.isupper() for level in listed)
    return [level for level in listed if coded or level not in BLANKS]


def level_codes(keys: pl.Series, levels: tuple[str, ...]) -> Indices:
    codes = keys.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64)
    return codes.fill_null(-1).to_numpy()


def natural_order(level: str) -> tuple[int, str]:
    """Group 2 before group 10."""
    return (len(level) if level.isdecimal() else 1000, level)
