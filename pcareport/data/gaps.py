"""Columns whose blanks lie in a block. To fill those in would invent what never was."""

from collections.abc import Sequence

import numpy as np

from pcareport.data.categories import level_codes
from pcareport.data.table import Table
from pcareport.stats.levels import share_of_levels

# Of the rows. Fewer blanks are dropped with their rows, or do no harm.
LARGE_GAP = 0.1
MOST_KINDS, MOST_LEVELS = 12, 20
# Of the variation in being blank, the share that a category must account for.
DECIDED = 0.9


def short_series(table: Table, variables: Sequence[int]) -> list[int]:
    """Of dated rows: the series that begin late or end early."""
    known = np.isfinite(table.head(variables).values)
    known = known[2 * known.sum(axis=1) >= known.sum(axis=1).max()]
    outside = (known.argmax(axis=0) + known[::-1].argmax(axis=0)) / len(known)
    return _unless_most(np.compress(outside > LARGE_GAP, variables).tolist(), variables)


def for_some_kinds(table: Table, variables: Sequence[int], categories: Sequence[int]) -> list[int]:
    """Those that are blank in just some levels of a category, to which they do not apply."""
    blank = ~np.isfinite(table.head(variables).values)
    gappy = np.flatnonzero(blank.mean(axis=0) > LARGE_GAP)
    decided = np.zeros(len(gappy), bool)
    for cells in table.head(texts=categories[:MOST_KINDS]).texts if len(gappy) else ():
        if 1 < len(levels := tuple(cells.drop_nulls().unique())) <= MOST_LEVELS:
            decided |= share_of_levels(level_codes(cells, levels), blank[:, gappy] * 1.0) > DECIDED
    return _unless_most([variables[index] for index in gappy[decided]], variables)


def _unless_most(found: list[int], variables: Sequence[int]) -> list[int]:
    """Then it is the rows that lack values."""
    return found if len(variables) - len(found) >= max(len(found), 2) else []
