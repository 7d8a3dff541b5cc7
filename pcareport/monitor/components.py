"""The baseline's components, kept in last week's order and signs, and the weeks seen through them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.model import frames
from pcareport.model.model import Model
from pcareport.model.screen import FEWEST_ROWS, FEWEST_VARIABLES
from pcareport.model.selection import select
from pcareport.monitor.memory import Axis, Memory
from pcareport.monitor.period import JudgedPeriod
from pcareport.monitor.robust import count, mean, only, varies
from pcareport.options import CompareOptions
from pcareport.stats.arrays import EPSILON, Indices, Matrix, Vector
from pcareport.stats.eigen import Decomposition, decompose
from pcareport.stats.imputation import Imputer
from pcareport.stats.moments import summarize

MOST_LEADERS = 3
# As shares of the largest loading. The gap between them keeps a name from flickering.
JOINS_NAME, LEAVES_NAME = 0.75, 0.5


@dataclass(frozen=True, eq=False)
class Components:
    """Those kept, and at least two for the map. PC1 is last week's PC1, even if no longer the largest."""

    variables: tuple[str, ...]
    kept: int
    names: tuple[str, ...]
    """The user's names for the first components."""
    leaders: tuple[tuple[str, ...], ...]
    """The variables to name each component by."""
    eigenvalues: pl.DataFrame
    """component, eigenvalue, proportion, kept."""
    loadings: pl.DataFrame
    vectors: Matrix
    pca: Decomposition
    period: JudgedPeriod
    options: CompareOptions

    @cached_property
    def trends(self) -> pl.DataFrame:
        """week (null without dates), position, group (null for all rows), rows, and each mean score."""
        rows, keys = self._scores, self.eigenvalues["component"].to_list()
        sets = pl.concat([rows.with_columns(group=pl.lit(None, pl.String)), rows.drop_nulls("group")])
        means = sets.group_by("week", "position", "group").agg(pl.len().alias("rows"), pl.col(keys).mean())
        return means.sort("group", "position")

    @cached_property
    def scores(self) -> pl.DataFrame:
        """period ("previous" or "current"), label, group, and each component."""
        last = len(self.period.baseline)
        period = pl.when(pl.col("position") == last).then(pl.lit("current")).otherwise(pl.lit("previous"))
        recent = self._scores.filter(pl.col("position") >= last - 1)
        return recent.select(period.alias("period"), pl.exclude("week", "position"))

    @cached_property
    def _scores(self) -> pl.DataFrame:
        period, shown, parts = self.period, len(self.leaders), []
        used = [period.series.measures[at] in self.variables for at in period.columns]
        imputer = Imputer.of(self.pca, shown)
        for position, at in enumerate((*period.baseline, period.now)):
            rows = period.rows(at)
            some = count(rows.values[:, used], 1) > 0
            whole = imputer.fill(_analysed(period, rows.values, self.options)[some][:, used])
            keys = pl.DataFrame({"label": rows.labels, "group": rows.groups}).filter(some)
            week = period.series.panel.periods[at] if period.history.columns.date else None
            scores = frames.named(frames.component_keys(shown), self.pca.standardize(whole) @ self.vectors)
            parts.append(
                keys.hstack(pl.DataFrame(scores)).with_columns(week=pl.lit(week, pl.Date), position=position)
            )
        return pl.concat(parts)

    def axes(self) -> tuple[Axis, ...]:
        return tuple(
            Axis(dict(zip(self.variables, vector.round(6).tolist(), strict=True)), leaders)
            for vector, leaders in zip(self.vectors.T, self.leaders, strict=True)
        )


@dataclass(frozen=True, eq=False)
class WeekComponents:
    """The week's own components, each matched to one of the baseline's and turned the same way."""

    eigenvalues: pl.DataFrame
    """component, baseline, week, baseline_proportion, week_proportion, congruence; null without a match."""
    loadings: pl.DataFrame
    """In the rows and columns of the baseline's loadings."""
    angle: float | None
    """The largest principal angle between the two kept subspaces, in degrees."""


def describe(period: JudgedPeriod, options: CompareOptions, previous: Memory | None) -> Components | None:
    """The very first period, having no baseline, gives its own axes."""
    rows = np.concatenate(
        [_analysed(period, period.rows(at).values, options) for at in period.baseline or [period.now]]
    )
    varying = varies(rows)
    if len(rows) < FEWEST_ROWS or varying.sum() < FEWEST_VARIABLES:
        return None
    names = tuple(period.series.measures[at] for at in period.columns[varying])
    rows = rows[:, varying]
    complete = rows[np.isfinite(rows).all(axis=1)]
    if len(complete) < max(len(rows) / 2, FEWEST_ROWS) or not np.ptp(complete, axis=0).all():
        complete = np.where(np.isnan(rows), mean(rows), rows)
    pca = decompose(summarize(complete), options.method == "correlation", names)
    kept = select(
        pca, structs.replace(options, components=min(options.components or 0, pca.rank) or None)
    ).kept
    if previous and not options.components and abs(previous.kept - kept) == 1:
        kept = min(max(previous.kept, 1), pca.rank)
    shown = min(max(kept, 2), pca.rank)

    axes = previous.axes[:shown] if previous else ()
    earlier = np.array([[axis.vector.get(name, 0) for axis in axes] for name in names])
    order, congruence = match(earlier, pca.vectors[:, : shown + 1])
    order = np.concatenate([order, np.setdiff1d(np.arange(shown + 1), order)])[:shown]
    signs = np.concatenate([np.where(congruence < 0, -1, 1), np.ones(shown - len(axes))])
    aligned = replace(pca, values=pca.values[order], vectors=pca.vectors[:, order] * signs)
    loadings = aligned.loadings(shown)
    leaders = tuple(
        _leaders(dict(zip(names, column, strict=True)), axes[at] if at < len(axes) else None)
        for at, column in enumerate(loadings.T)
    )
    eigenvalues = pl.DataFrame(
        {
            "component": frames.component_keys(shown),
            "eigenvalue": aligned.values,
            "proportion": aligned.proportion,
            "kept": np.arange(shown) < kept,
        }
    )
    return Components(
        names,
        kept,
        tuple(options.names[:shown]),
        leaders,
        eigenvalues,
        frames.by_variable(names, loadings),
        aligned.vectors,
        pca,
        period,
        options,
    )


def _analysed(period: JudgedPeriod, rows: Matrix, options: CompareOptions) -> Matrix:
    """With the logarithms that were asked for, of 1 + x where there have been zeros and of none if losses."""
    if not (options.log or options.transform == "log"):
        return rows
    names = [period.series.measures[at] for at in period.columns]
    seen = np.concatenate([period.rows(at).values for at in (*period.baseline, period.now)])
    lowest = np.fmin.reduce(seen, initial=np.inf)
    logged = (lowest >= 0) & (np.isin(names, options.log) | (options.transform == "log"))
    return np.where(logged, np.log(only(rows + (lowest == 0), logged)), rows)


def set_against(baseline: Components, model: Model) -> WeekComponents | None:
    shared = [name for name in baseline.variables if name in model.variables]
    if len(shared) < FEWEST_VARIABLES:
        return None
    here, there = ([names.index(name) for name in shared] for names in (baseline.variables, model.variables))
    pca, shown = model.pca, len(baseline.leaders)
    order, congruence = match(baseline.vectors[here, : pca.rank], pca.vectors[there, : shown + 1])
    loadings, columns = np.full(baseline.vectors.shape, np.nan), np.full((3, shown), np.nan)
    loadings[here, : len(order)] = pca.loadings(shown + 1)[there][:, order] * np.where(congruence < 0, -1, 1)
    columns[:, : len(order)] = pca.values[order], pca.proportion[order], np.minimum(np.abs(congruence), 1)
    eigenvalues = baseline.eigenvalues.select(
        "component", baseline="eigenvalue", baseline_proportion="proportion"
    )
    week = frames.labelled(None, frames.named(["week", "week_proportion", "congruence"], columns.T))
    angle = None
    if (k := baseline.kept) <= pca.rank and k < len(shared):
        first, second = (
            np.linalg.qr(axes)[0] for axes in (baseline.vectors[here, :k], pca.vectors[there, :k])
        )
        angle = float(np.degrees(np.arccos(min(np.linalg.svdvals(first.T @ second)[-1], 1))))
    return WeekComponents(eigenvalues.hstack(week), frames.by_variable(baseline.variables, loadings), angle)


def match(targets: Matrix, candidates: Matrix) -> tuple[Indices, Vector]:
    """For each target column, its own candidate and their signed congruence, for the best total."""
    lengths = np.outer(np.linalg.norm(targets, axis=0), np.linalg.norm(candidates, axis=0))
    congruence = targets.T @ candidates / np.maximum(lengths, EPSILON)
    order = np.abs(congruence).argmax(axis=1)
    if len(set(order)) < len(order):
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        order = linear_sum_assignment(np.abs(congruence), maximize=True)[1]
    return order, congruence[np.arange(len(order)), order]


def _leaders(loadings: dict[str, float], earlier: Axis | None) -> tuple[str, ...]:
    ranked: Sequence[str] = sorted(loadings, key=lambda name: (-round(abs(loadings[name]), 9), name))
    largest = abs(loadings[ranked[0]])
    if earlier and all(
        loadings.get(name, 0) * np.sign(earlier.vector[name]) >= LEAVES_NAME * largest
        for name in earlier.leaders
    ):
        return earlier.leaders
    return tuple(name for name in ranked[:MOST_LEADERS] if abs(loadings[name]) >= JOINS_NAME * largest)
