"""Columns whose blanks lie in a block. To fill those in would invent what never was."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pcareport.data.categories import level_codes
from pcareport.data.table import Table
from pcareport.data.values.notation import DASH
from pcareport.stats.arrays import Mask, Vector
from pcareport.stats.levels import share_of_levels

# Of the rows. Fewer blanks are dropped with their rows, or do no harm.
LARGE_GAP = 0.1
MOST_KINDS, MOST_LEVELS, MOST_MEASUREMENTS, FEWEST_BLANKS, FEWEST_MARKS = 12, 60, 100, 10, 5
# Of the variation in being blank, the share that a category must account for.
DECIDED, SEPARATED = 0.9, 0.97


def short_series(table: Table, variables: Sequence[int]) -> list[int]:
    """Of dated rows: the series that begin late or end early."""
    known = np.isfinite(table.head(variables).values)
    known = known[_mostly_known(known)]
    outside = (known.argmax(axis=0) + known[::-1].argmax(axis=0)) / len(known)
    return _unless_most(np.compress(outside > LARGE_GAP, variables).tolist(), variables)


def for_some_kinds(table: Table, variables: Sequence[int], categories: Sequence[int]) -> list[int]:
    """Those that do not apply to some levels of a category, or to one end of a measurement: to losses."""
    head = table.head(variables)
    known = np.isfinite(head.values)
    if known.all():
        return []
    rows = _mostly_known(known)
    values, blank = head.values[rows], ~known[rows]
    gappy = np.flatnonzero(blank.mean(axis=0) > LARGE_GAP)
    if not len(gappy):
        return []
    # So many cells with a word, such as Undrafted, or with a dash for none, are no slips, unless most
    # columns have nearly as many.
    words = {one.column: one.count for one in head.log.stray_cells}
    typed = table.head(texts=[variables[index] for index in gappy.tolist()]).texts
    marked = [
        words.get(table.names[variables[index]], 0) + cells.str.strip_chars().str.contains(DASH).sum()
        for index, cells in zip(gappy.tolist(), typed, strict=True)
    ]
    decided = np.array(marked) > max(LARGE_GAP * len(values), FEWEST_MARKS, 3 * np.median(blank.sum(axis=0)))
    for column in np.delete(values, gappy, axis=1).T[:MOST_MEASUREMENTS]:
        decided |= np.abs(2 * _separation(column, blank[:, gappy]) - 1) > SEPARATED
    for cells in table.head(texts=categories[:MOST_KINDS]).texts:
        if 1 < len(levels := tuple(cells.drop_nulls().unique())) <= min(MOST_LEVELS, len(values) / 5):
            decided |= share_of_levels(level_codes(cells, levels)[rows], blank[:, gappy] * 1.0) > DECIDED
    return _unless_most([variables[index] for index in gappy[decided]], variables)


def _mostly_known(known: Mask) -> Mask:
    """The other rows are left out whole."""
    return np.asarray(2 * known.sum(axis=1) >= known.sum(axis=1).max())


def _separation(column: Vector, blank: Mask) -> Vector:
    """The chance that a blank row has more than a filled one (Mann and Whitney), if there are enough."""
    known = np.isfinite(column)
    ranks, blank = pl.Series(column[known]).rank().to_numpy(), blank[known]
    count = blank.sum(axis=0)
    pairs = count * (len(blank) - count)
    chance = (ranks @ blank - count * (count + 1) / 2) / np.maximum(pairs, 1)
    return np.where(np.minimum(count, len(blank) - count) >= FEWEST_BLANKS, chance, 0.5)


def _unless_most(found: list[int], variables: Sequence[int]) -> list[int]:
    """Then it is the rows that lack values."""
    return found if len(variables) - len(found) >= max(len(found), 2) else []
