"""Rows that hold the sums of other rows, whatever they are called and wherever they stand."""

from collections.abc import Sequence
from math import comb

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pcareport.stats.arrays import Indices, Matrix, Vector

# Published sums differ from those of their rounded parts.
TOLERANCE = 1e-3
# The digits that must agree, beyond those that chance would give in as many tries.
FEWEST_DIGITS = 3
MOST_LEVELS = 4
MOST_KEYS = 8
MOST_CLOSING_ROWS = 12
# With this many digits to spare, it does not matter what the other columns hold.
AMPLE_DIGITS = 12


def sum_rows(values: Matrix, labels: Sequence[pl.Series] = ()) -> Indices:
    """A total of all other rows, the rows of a label that totals all others, and totals of adjoining rows."""
    values = np.nan_to_num(values)
    units = _units(values)
    rows = np.arange(len(values))
    keep = np.ones(len(values), bool)
    # Inner totals go first, after which the outer ones add up.
    for _ in range(MOST_LEVELS):
        rest = values if keep.all() else values[keep]
        names = [label.filter(keep) for label in labels]
        found = _of_all(rest, units) or _of_labels(rest, units, names)
        if not (found := found or _at_either_end(rest, units) or _of_runs(rest, units, names)):
            break
        keep[rows[keep][found]] = False
    return np.flatnonzero(~keep)


def has_subtotals(values: Matrix, labels: Sequence[pl.Series]) -> bool:
    values = np.nan_to_num(values)
    return bool(_of_runs(values, _units(values), labels))


def _units(values: Matrix) -> Vector:
    """The last decimal place that each column is written to, or the step between its few values."""
    first = values[:: max(len(values) // 200, 1)]
    units = np.full(values.shape[1], 1e-7)
    for places in range(6, -1, -1):
        scaled = first * 10.0**places
        units[(np.abs(scaled - np.rint(scaled)) < 1e-4).all(axis=0)] = 10.0**-places
    # Twelfths written to six places add up by chance as easily as whole numbers do.
    for index, column in enumerate(first.T):
        if 1 < len(levels := np.unique(column)) <= np.count_nonzero(column) / 2:
            units[index] = max(units[index], np.median(np.diff(levels)))
    return units


def _agrees(
    claimed: np.ndarray, sums: np.ndarray, count: np.ndarray | int, units: Vector
) -> NDArray[np.bool_]:
    rounding = np.minimum(units * np.sqrt(count) / 2, 0.005 * np.abs(sums))
    return np.asarray(
        (np.abs(claimed - sums) <= np.maximum(TOLERANCE * np.abs(sums), rounding)) & (sums != 0)
    )


def _is_sum(claimed: Vector, parts: Matrix, units: Vector, tries: float, chosen: bool = False) -> bool:
    """`chosen` says that the number of parts was picked to fit, which gives a few digits for nothing."""
    sums, sizes = parts.sum(axis=0), np.abs(parts)
    several = (sizes > 0).sum(axis=0) >= min(2, len(parts))
    agree = np.flatnonzero(_agrees(claimed, sums, len(parts), units) & several)
    digits = np.log10(np.abs(sums[agree]) / np.maximum(2 * np.abs(claimed - sums), units)[agree]).clip(0, 6)
    # Columns in proportion, such as quantity and amount at one price, are one piece of evidence.
    evidence: dict[bytes, float] = {}
    for column, found in zip(agree, digits, strict=True):
        shares = (np.round(parts[:50, column] / sizes[:, column].max(), 2) + 0.0).tobytes()
        key = shares if len(parts) > 1 else bytes(column)
        evidence[key] = min(found, evidence.get(key, found))
    # Changes from row to row add up to a last row by their nature.
    if not chosen and len(agree) and (parts[:, agree] < 0).any(axis=0).all() and 2 * len(agree) <= len(sums):
        return False
    # The other columns may be rates, but a total's rates lie among those of its parts.
    others = np.delete(np.arange(len(sums)), agree)
    low, high = parts[:, others].min(axis=0), parts[:, others].max(axis=0)
    beyond = ((claimed[others] != 0) & ((claimed[others] < low) | (claimed[others] > high))).sum()
    # A row number and a code lie beyond too.
    odd = beyond > min(len(agree), 2 + len(agree) / 4)
    if not evidence or (len(evidence) == 1 and len(parts) < 4):
        return False
    chance = np.log10(tries * (len(parts) if chosen else 1) * float(comb(len(sums), len(evidence))))
    alone = len(evidence) == 1 < len(sums)
    return bool(sum(evidence.values()) >= FEWEST_DIGITS + chance + alone + AMPLE_DIGITS * odd)


def _of_all(values: Matrix, units: Vector) -> list[int]:
    if len(values) < 4:
        return []
    sums = values.sum(axis=0)
    votes = _agrees(values, sums - values, len(values), units).sum(axis=1)
    row = int(votes.argmax())
    return [row] if votes[row] and _is_sum(values[row], np.delete(values, row, axis=0), units, 1) else []


def _at_either_end(values: Matrix, units: Vector) -> list[int]:
    """A total among other aggregates, such as a city's halves and its country, which dwarf every part."""
    for step in (1, -1):
        rows = values[::step]
        first = max(len(rows) - MOST_CLOSING_ROWS, 5)
        sums = rows[: first - 1].sum(axis=0) + np.cumsum(rows[first - 1 : -1], axis=0)
        agree = _agrees(rows[first:], sums[:, None], len(rows), units)
        for count, row in (np.argwhere(agree.sum(axis=2) > 1) + first).tolist():
            if count <= row and _is_sum(rows[row], rows[:count], units, MOST_CLOSING_ROWS**2):
                columns = agree[count - first, row - first]
                closing = rows[count:, columns]
                larger = (closing > rows[:count, columns].max(axis=0)).sum(axis=1)
                found = count + np.flatnonzero(2 * larger > (closing != 0).sum(axis=1))
                return [int(one if step == 1 else len(rows) - 1 - one) for one in {*found, row}]
    return []


def _of_labels(values: Matrix, units: Vector, labels: Sequence[pl.Series]) -> list[int]:
    """Such as "All stores" in each week of a history."""
    for label in labels:
        levels = label.fill_null("").rank("dense").to_numpy().astype(np.intp) - 1
        if not 3 < levels.max(initial=0) + 1 < len(levels):
            continue
        sums = np.column_stack([np.bincount(levels, column) for column in values.T]).astype(float)
        for level in _of_all(sums, units):
            # A label of many rows may hold half of everything, as a home market does.
            uses = np.bincount(levels)
            if uses[level] <= 2 * np.delete(uses, level).max():
                return np.flatnonzero(levels == level).tolist()
    return []


def _of_runs(values: Matrix, units: Vector, labels: Sequence[pl.Series]) -> list[int]:
    """Totals that stand before or after their parts, under a label that none of those has."""
    found: set[int] = set()
    for step in (1, -1) if labels else ():
        rows, names = values[::step], [label[::step].fill_null("") for label in labels]
        totals = {
            row
            for row, end in _candidates(rows, units)
            if any(name[row] not in name[row + 1 : end] for name in names)
            and _is_sum(rows[row], rows[row + 1 : end], units, 2 * len(rows), chosen=True)
        }
        if len(totals) > 1:
            # Among subtotals, that of a single row repeats it.
            twins = np.flatnonzero((rows[:-1] == rows[1:]).all(axis=1)).tolist()
            totals |= {r for r in twins if _is_sum(rows[r], rows[r + 1 : r + 2], units, len(rows))}
        found |= {row if step == 1 else len(rows) - 1 - row for row in totals}
    return sorted(found)


def _candidates(values: Matrix, units: Vector) -> set[tuple[int, int]]:
    """Each row that the rows after it add up to in some columns, and where those rows end."""
    found: set[tuple[int, int]] = set()
    running = None
    for key in np.flatnonzero((values >= 0).all(axis=0))[:MOST_KEYS]:
        column = values[:, key]
        rows = np.flatnonzero((column[:-2] > 0) & (column[:-2] >= 0.99 * (column[1:-1] + column[2:])))
        if not len(rows):
            continue
        if running is None:
            running = np.cumsum(values, axis=0)
        sums = np.ascontiguousarray(running[:, key])
        wanted = sums[rows] + column[rows]
        last = np.searchsorted(sums, wanted).clip(rows + 2, len(sums) - 1)
        last -= (wanted - sums[last - 1] < sums[last] - wanted) & (last > rows + 2)
        near = _agrees(column[rows], sums[last] - sums[rows], last - rows, units[key])
        rows, last = rows[near], last[near]
        parts = running[last] - running[rows]
        agree = _agrees(values[rows], parts, (last - rows)[:, None], units)
        # As in _is_sum, which this spares nearly all of its work.
        errors = np.maximum(2 * np.abs(values[rows] - parts), units)
        digits = np.log10(np.where(agree, np.abs(parts) / errors, 1).clip(1)).sum(axis=1)
        likely = digits >= FEWEST_DIGITS + np.log10(2 * len(values) * (last - rows))
        found.update(zip(rows[likely].tolist(), (last[likely] + 1).tolist(), strict=True))
    return found
