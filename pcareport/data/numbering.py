"""Whole numbers that were handed out rather than measured, judged by their values alone."""

import numpy as np

from pcareport.stats.arrays import Vector

# A shorter run, outside the first column, may be a dose or a score that happens to rise by one.
SHORTEST_COUNT = 12


def counts_rows(values: Vector, first_column: bool) -> bool:
    """Whether the values number the rows. In the first column they may have been sorted out of order."""
    # Numbering starts at 0, 1, 101 or the like. From 20 it is more likely an age or a temperature.
    if values.min() and values.min() % 100 != 1:
        return False
    if len(values) < SHORTEST_COUNT:
        return first_column and runs_upward(values)
    return runs_upward(values) or (first_column and is_ranking(values))


def never_repeats(values: Vector) -> bool:
    """Measurements as crowded would often tie, as birthdays do. Ranks and even steps are not meant."""
    if never_falls(values) and are_distinct(values) and 10_000 <= values[-1] < 1.25 * values[0]:
        return True
    low, high = np.quantile(values, (0.25, 0.75))
    ties = (len(values) / 2) ** 2 / (2 * (high - low + 1))
    return bool(ties > 10 and are_distinct(values) and values.min() > 1 and np.ptp(np.diff(np.sort(values))))


def is_ranking(values: Vector) -> bool:
    return bool(np.ptp(values) == len(values) - 1) and are_distinct(values)


def are_places(column: Vector) -> bool:
    """Whole numbers from near the top, as in a ranking that has ties, or of which some rows are shown."""
    values = column[np.isfinite(column)]
    return bool(len(values) and 1 <= values.min() <= values.max() / 4 and (values == np.rint(values)).all())


def are_distinct(values: Vector) -> bool:
    return len(np.unique(values)) == len(values)


def is_sorted(values: Vector) -> bool:
    """Or nearly, as where the rows are sorted within each store."""
    steps = np.sign(np.diff(values))
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(max(rises, falls) >= 2 and 5 * min(rises, falls) <= max(rises, falls))


def numbers_groups(values: Vector) -> bool:
    """From 1, and up by one from each run of rows to the next, as batches are. It may start afresh."""
    steps, runs = np.diff(values), np.unique(values, return_counts=True)[1]
    in_turn = values[0] == 1 and (np.isin(steps, (0, 1)) | (values[1:] == 1)).sum() > 0.98 * len(steps)
    return bool(in_turn and len(runs) >= SHORTEST_COUNT and runs.max() < len(values) / 5)


def never_falls(values: Vector) -> bool:
    return len(values) >= 2 * SHORTEST_COUNT and bool((np.diff(values) >= 0).all())


def runs_upward(values: Vector) -> bool:
    """Up by one at each row, but for a fresh start now and then, as where files were joined."""
    restarts = values[1:][np.diff(values) != 1]
    # A long table is judged on a sample, which jumps from one run of rows to the next.
    sampled = len(values) > 1000 and values.max() > 31
    return bool(sampled or (restarts == values[0]).all()) and len(restarts) <= len(values) / SHORTEST_COUNT
