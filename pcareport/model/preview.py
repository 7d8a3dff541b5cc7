"""A quick analysis of the table's head: whether its scale decides the result, and what to colour by."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pcareport.data import keys
from pcareport.data.analysis_roles import AnalysisRoles
from pcareport.data.categories import Category, count_levels, level_codes
from pcareport.data.chunks import SAMPLE_RUNS, WIDE_HEAD_ROWS
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError
from pcareport.model.changes import Changes
from pcareport.model.logarithm import Logarithm
from pcareport.model.prepare import Preparation
from pcareport.stats.arrays import Matrix, Vector, is_constant
from pcareport.stats.eigen import Decomposition, decompose
from pcareport.stats.imputation import fill_with_means
from pcareport.stats.levels import share_of_levels
from pcareport.stats.moments import summarize

MOST_MEASUREMENTS = 300
FEWEST_ROWS = 12
# One column this skewed raises the question, and then those half as skewed are treated alike.
SKEWNESS = 2
# Scores keep less than this share of their variance on the first components of the logarithms.
AGREEMENT = 0.75
# What a twentieth of the rows hold of a component. It is 28% in normal data.
HELD_BY_FEW = 0.4
# Half the mean squared step over the variance (von Neumann's ratio): 1 for noise, near 0 for a trend.
SMOOTH, SMOOTH_UNDATED = 0.15, 0.05
SHARE_LOST = 0.1
# A trend puts this share of its variation between so many stretches of time.
DRIFT, ERAS = 0.5, 5


@dataclass(frozen=True)
class Skew:
    columns: tuple[str, ...]
    """Those that allow a logarithm, the most skewed first."""
    agreement: float


@dataclass(frozen=True)
class SharedTrend:
    share_of_changes: float
    """The first component's, once changes are analysed instead."""
    other_pattern: bool
    """Whether the changes share as much, but in another pattern."""


@dataclass(frozen=True)
class _Quick:
    rows: Matrix
    """Every row of the head, with NaN in one that is not usable."""
    pca: Decomposition
    scores: Matrix


def telling_category(table: Table, roles: AnalysisRoles, preparation: Preparation) -> int | None:
    """Of those with few enough levels to colour a map, the one that accounts for most of it."""
    cells = dict(zip(roles.categories, table.head(texts=roles.categories).texts, strict=True))
    candidates = [position for position in cells if keys.is_group(cells[position])]
    if len(candidates) < 2 or not (quick := _quick(table, _narrowed(preparation), True)):
        return next(iter(candidates), None)
    used = np.isfinite(quick.scores[:, 0])

    def told(position: int) -> float:
        codes = Category.of("", count_levels(cells[position]), 0).codes(cells[position])[used]
        shares = share_of_levels(codes, quick.scores[used])
        return round(float(shares @ quick.pca.values[: len(shares)] * (codes >= 0).mean()), 9)

    return max(candidates, key=told)


def find_skew(table: Table, preparation: Preparation, standardized: bool) -> Skew | None:
    """Skewed columns whose logarithms would give other leading components."""
    preparation = _narrowed(preparation)
    if preparation.changes or not (plain := _quick(table, preparation, standardized)):
        return None
    values = plain.rows[np.isfinite(plain.scores[:, 0]), : len(preparation.measurements)]
    low = values.min(axis=0)
    # Profits and losses may both be huge. Sizes alone are skewed even in normal data, so they count half.
    skewness = _skewness(np.abs(values)) / np.where(low < 0, 2, 1)
    logs: dict[str, Logarithm] = {}
    for index in np.argsort(-skewness, kind="stable"):
        name, column = preparation.measurements[index], values[:, index]
        if skewness[index] > SKEWNESS / (2 if logs else 1) and name not in preparation.logs:
            logarithm = Logarithm.suiting(low[index], column)
            # A rare flag or a column of mostly zeros is as skewed afterwards.
            if abs(_skewness(logarithm.of(np.abs(column))[:, None])[0]) < min(skewness[index] / 2, SKEWNESS):
                logs[name] = logarithm
    if not logs:
        return None
    if not (logged := _quick(table, replace(preparation, logs={**preparation.logs, **logs}), standardized)):
        return None
    used = np.isfinite(plain.scores[:, 0])
    basis, scores = np.linalg.qr(logged.scores[used])[0], plain.scores[used]
    agreement = float(((basis.T @ scores) ** 2).sum() / (scores**2).sum())
    squares = np.sort(scores**2, axis=0)
    held = (squares[-max(len(squares) // 20, 1) :].sum(axis=0) / squares.sum(axis=0)).max()
    return Skew(tuple(logs), agreement) if agreement < AGREEMENT and held > HELD_BY_FEW else None


def find_trend(
    table: Table, preparation: Preparation, changes: Changes, standardized: bool
) -> SharedTrend | None:
    """A first component that creeps from row to row, and that the variables' changes do not share."""
    narrowed = _narrowed(preparation)
    if preparation.changes or preparation.categories or not (levels := _quick(table, narrowed, standardized)):
        return None
    positive = np.fmin.reduce(levels.rows) > 0
    logs = {name: Logarithm() for name, able in zip(narrowed.measurements, positive, strict=True) if able}
    steps = _quick(table, replace(narrowed, changes=changes), standardized)
    if not steps or steps.pca.width != levels.pca.width:
        return None
    first = levels.scores[:, :1]
    within = 1.0
    if changes.subject:
        subjects = table.head(texts=[table.names.index(changes.subject)]).texts.to_series()
        codes = level_codes(subjects, tuple(subjects.drop_nulls().unique()))
        within -= share_of_levels(codes[np.isfinite(first[:, 0])], first[np.isfinite(first[:, 0])])[0]
    if changes.timeline:
        moves = steps.rows / levels.pca.scale @ levels.pca.vectors[:, 0]
        smooth = np.nanvar(moves) / 2 < SMOOTH * within * levels.pca.values[0]
    else:
        # A table sorted by one column has a smooth first component too, but rough other columns.
        rough = (steps.pca.sd / levels.pca.sd) ** 2 / 2
        smooth = np.average(rough, weights=levels.pca.vectors[:, 0] ** 2) < SMOOTH_UNDATED * within
    if not smooth or within < 0.5 or not _drifts(table, changes, first[:, 0]):
        return None
    relative = _quick(
        table, replace(narrowed, changes=changes, logs=logs | dict(narrowed.logs)), standardized
    )
    if not relative:
        return None
    share = float(relative.pca.proportion[0])
    as_much = share > levels.pca.proportion[0] - SHARE_LOST
    alike = (relative.pca.vectors[:, 0] @ levels.pca.vectors[:, 0]) ** 2 > AGREEMENT
    return None if as_much and alike else SharedTrend(share, bool(as_much))


def _drifts(table: Table, changes: Changes, scores: Vector) -> bool:
    """Frequent readings are smooth too, but come back every day."""
    cells = table.head(texts=[table.names.index(name) for name in changes.columns]).texts
    rows = changes.keys(cells) if cells.width else pl.DataFrame({"subject": [""] * len(scores)})
    rows = rows.with_columns(score=scores, time="time" if changes.timeline else pl.row_index()).drop_nans()
    # Over equal shares of the rows, so that a rise and its fall count too.
    part = (pl.col("time").rank("min").cast(pl.Int64) - 1) * ERAS // pl.len()
    rows = rows.select(part, pl.col("score") - pl.col("score").mean().over("subject"))
    return bool(share_of_levels(rows["time"].to_numpy(), rows[:, 1:].to_numpy())[0] > DRIFT)


def _narrowed(preparation: Preparation) -> Preparation:
    step = -(-len(preparation.measurements) // MOST_MEASUREMENTS)
    return replace(preparation, measurements=preparation.measurements[::step]) if step > 1 else preparation


def _quick(table: Table, preparation: Preparation, standardized: bool) -> _Quick | None:
    """The first two components, with the mean for a blank. None where the head cannot support them."""
    try:
        values = matrix(preparation.head(table).columns)
    except DataError:
        return None
    if preparation.changes and WIDE_HEAD_ROWS <= len(values) != table.expected_rows:
        # The head is a sample, and a leap from one of its runs to the next is no row's change.
        filled = fill_with_means(values)
        leaps = (filled**2 / np.maximum(filled.var(axis=0), 1e-300)).sum(axis=1)
        values = np.where((leaps >= np.sort(leaps)[-SAMPLE_RUNS])[:, None], np.nan, values)
    complete = np.isfinite(values).all(axis=1)
    used = complete if complete.mean() >= 0.9 else replace(preparation, least_known=0.5).usable(values)
    if used.sum() < FEWEST_ROWS:
        return None
    rows = np.full(values.shape, np.nan)
    rows[used] = fill_with_means(values[used])
    summary = summarize(rows[used])
    if not (summary.sd < 1e150).all() or is_constant(summary.sd, summary.mean).any():
        return None
    pca = decompose(summary, standardized, levels=preparation.levels)
    return _Quick(rows, pca, pca.standardize(rows) @ pca.vectors[:, :2])


def _skewness(values: Matrix) -> Vector:
    centred = values - values.mean(axis=0)
    return np.asarray(((centred / np.maximum(centred.std(axis=0), 1e-300)) ** 3).mean(axis=0))
