"""Columns of a few whole numbers: the items of a survey, or codes that stand for kinds."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from pcareport.data.table import Batch, Table
from pcareport.data.to_numpy import matrix
from pcareport.stats.arrays import Mask, Matrix, Vector

MOST_COLUMNS = 1000
FEWEST_ITEMS = 5
SCALE_POINTS = range(3, 12)
# Answers average at least this far up their scale. Counts of rare things, such as dishes ordered, do not.
LEAST_USE = 0.1
FEWEST_CODED_ROWS, MOST_CODES, MOST_TEXTS = 20, 60, 20
# How far the levels' counts may vary, in their mean. Answers can be nearly even, but never exactly.
EVEN, EXACTLY_EVEN = 0.15, 0.02


def survey_items(table: Table, variables: Sequence[int]) -> tuple[tuple[int, int], list[int]] | None:
    """Where most columns share one rating scale: its ends, and those columns."""
    if not FEWEST_ITEMS <= len(variables) <= MOST_COLUMNS:
        return None
    numbers = table.head(variables).numbers
    if 2 * _is_whole(matrix(numbers.head(8))).all(axis=0).sum() <= len(variables):
        return None  # which spares most tables the search
    values = matrix(numbers)
    values = np.where(np.isinf(values), np.nan, values)
    whole = _is_whole(values).all(axis=0)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    spans = Counter(zip(low[whole].tolist(), high[whole].tolist(), strict=True))
    scales = [(a, b) for a, b in spans if b - a + 1 in SCALE_POINTS and a in (0, 1, -b)]
    if not scales:
        return None
    bottom, top = max(scales, key=spans.__getitem__)
    full = whole & (low == bottom) & (high == top)
    # An item on which nobody chose an end is known by the full ones in its unbroken run of columns.
    inside = whole & (low >= bottom) & (high <= top) & (2 * (high - low) >= top - bottom)
    run = np.cumsum(~inside | (np.diff(variables, prepend=-1) != 1))
    items = inside & np.isin(run, run[full])
    if items.sum() < max(FEWEST_ITEMS, 2 * len(items) / 3) or 2 * full.sum() < items.sum():
        return None
    if np.nanmean(values[:, items]) < bottom + LEAST_USE * (top - bottom):
        return None
    return (int(bottom), int(top)), np.compress(items, variables).tolist()


def coded_columns(
    table: Table, variables: Sequence[int], texts: Sequence[int], among_items: bool
) -> list[int]:
    """Beside real measurements: 1 and 2, numbers from 1 that are dealt out evenly, or a text in numbers.

    A flag would be 0 and 1. Teams, blocks and the order of tasting are even; counts and grades are not.
    """
    if not 2 < len(variables) <= MOST_COLUMNS:
        return []
    numbers = table.head(variables).numbers
    first = matrix(numbers.head(FEWEST_CODED_ROWS))
    maybe = np.flatnonzero((np.isin(first, range(MOST_CODES + 1)) | np.isnan(first)).all(axis=0)).tolist()
    bound = EXACTLY_EVEN if among_items else EVEN
    words = table.head(texts=texts[:MOST_TEXTS]).texts if maybe else pl.DataFrame()
    coded = [variables[i] for i in maybe if _are_codes(matrix(numbers[:, [i]])[:, 0], bound, words)]
    beside = [(p, t) for t in texts[:MOST_TEXTS] for p in (t - 1, t + 1) if p in variables and p not in coded]
    coded += {p for p, text in beside if _is_its_code(table.head([p], [text]))}
    enough = len(first) == FEWEST_CODED_ROWS and len(variables) - len(coded) >= max(len(coded), 2)
    return coded if enough else []


def _are_codes(column: Vector, bound: float, words: pl.DataFrame) -> bool:
    levels, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    pairs = (pl.DataFrame({"number": column, "word": cells}).drop_nulls().drop_nans() for cells in words)
    if np.array_equal(levels, (0, 1)):
        return any(_marks_a_level(pair) for pair in pairs)
    if not np.array_equal(levels, np.arange(len(levels)) + 1):
        return False
    bound = bound if len(levels) > 3 else EXACTLY_EVEN
    even = len(levels) > 2 and counts.min() >= 5 and counts.std() < bound * counts.mean()
    even = even and counts.var() < 3 * counts.mean()  # in a large table, as even as chance would leave them
    twin = any(1 < pair.n_unique() == len(levels) == pair["word"].n_unique() for pair in pairs)
    return bool(len(levels) == 2 or even or (twin and counts.mean() >= 5))


def _is_its_code(pair: Batch) -> bool:
    """One whole number for each of the words beside it, all about as long."""
    rows = (
        pl.DataFrame({"number": pair.values[:, 0], "word": pair.texts.to_series()}).drop_nulls().drop_nans()
    )
    numbers = rows["number"].unique().to_numpy()
    if not 1 < len(numbers) == rows.n_unique() == rows["word"].n_unique() <= len(rows) / 5:
        return False
    return bool(_is_whole(numbers).all() and 0 < np.median(numbers) < 1.5 * np.quantile(numbers, 0.25))


def _marks_a_level(pair: pl.DataFrame) -> bool:
    """A dummy variable: it is 1 in just the rows that have one of the words."""
    ones = pair.filter(number=1)["word"]
    return (
        len(ones) >= 5 and ones.n_unique() == 1 and (pair["word"] == ones[0]).sum() == len(ones) < len(pair)
    )


def _is_whole(values: Matrix) -> Mask:
    return np.asarray((values == np.rint(values)) | np.isnan(values))
