"""Settling which columns and rows can be analysed, now that all of them have been seen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pcareport.data.analysis_roles import AnalysisRoles
from pcareport.data.measurements import Reason, emptiness
from pcareport.data.table import Table
from pcareport.errors import DataError, quoted
from pcareport.model.accumulate import Accumulation, Plan
from pcareport.model.plan import Steps, plan_steps
from pcareport.model.prepare import Preparation
from pcareport.model.preview import telling_category
from pcareport.model.sample import Sample, draw_sample
from pcareport.model.selection import select
from pcareport.options import Options
from pcareport.stats import imputation
from pcareport.stats.arrays import Mask, Matrix, Vector, is_constant
from pcareport.stats.eigen import decompose
from pcareport.stats.moments import summarize

FEWEST_ROWS = 3
FEWEST_VARIABLES = 2
# Incomplete rows are dropped only while that loses at most this share of the rows.
MOST_DROPPED = 0.1
# The share of its values that a row needs in order to be filled.
LEAST_KNOWN = {"auto": 0.5, "impute": 0.0}


@dataclass(frozen=True)
class Screened:
    roles: AnalysisRoles
    preparation: Preparation
    accumulated: Accumulation


def screen(
    table: Table, roles: AnalysisRoles, options: Options, count: Callable[[Plan], Accumulation], grouped: bool
) -> Screened:
    """Drop empty columns, then drop or fill incomplete rows, then drop constant columns.

    It takes one pass, unless blanks are filled, the head misjudged a column, or a dropped one cost rows.
    """
    watched = tuple(p for p, reason in roles.excluded.items() if reason in ("empty", "mostly_empty"))
    steps = plan_steps(table, roles, options, watched)
    _check_columns(table, roles, fewest=1)
    if not grouped:
        roles = replace(roles, group=None)
    elif options.group is None and not options.segments:
        roles = _grouped(roles, telling_category(table, roles, steps.preparation(table, roles)))
    while True:
        _check_columns(table, roles, fewest=1)
        preparation = steps.preparation(table, roles)
        accumulated = count(Plan(preparation, watched, roles.group))
        if accumulated.rows - accumulated.firsts < FEWEST_ROWS:
            raise _too_few_rows(table, preparation, accumulated)
        before, roles = roles, _without_sparse(roles, watched, accumulated)
        accumulated = replace(accumulated, blanks=accumulated.blanks[: len(preparation.variables)])
        watched = ()
        if roles.variables != before.variables:
            continue
        _check_columns(table, roles)
        sample = None
        if _should_fill(accumulated, options):
            preparation = replace(preparation, least_known=LEAST_KNOWN[options.missing])
            sample = draw_sample(table, preparation, accumulated.rows, options.seed)
        summary = summarize(imputation.fill_with_means(sample.values)) if sample else accumulated.total
        if summary.count < FEWEST_ROWS:
            raise _too_few_rows(table, preparation, accumulated)
        spread = (
            np.maximum(summary.sd, np.nan_to_num(np.ptp(sample.bounds, axis=0))) if sample else summary.sd
        )
        if (constant := _constant(table, roles, preparation, spread, summary.mean)).any():
            # The blanks of a column that is not analysed must not cost rows.
            costly = constant & (accumulated.blanks > 0)
            unseen = np.isnan(sample.bounds[0]) if sample else np.zeros_like(constant)
            roles, steps = _without_constant(roles, steps, costly if costly.any() else constant, unseen)
            if costly.any() or sample or preparation.categories:
                continue
            _check_columns(table, roles)
            preparation, accumulated = steps.preparation(table, roles), _narrowed(accumulated, ~constant)
        if options.missing == "error" and accumulated.first_incomplete:
            raise DataError(
                f"{table.source} has missing values, the first in data row "
                f"{accumulated.first_incomplete[0] + 1:,}. {_blank_advice(preparation, accumulated)}"
            )
        if sample:
            preparation = replace(preparation, imputer=_imputer(sample, preparation, options))
            accumulated = count(Plan(preparation, (), roles.group))
        return Screened(roles, preparation, accumulated)


def _grouped(roles: AnalysisRoles, group: int | None) -> AnalysisRoles:
    if group is not None and roles.excluded.get(group) == "text":
        roles = replace(roles, excluded={**roles.excluded, group: "group"})
    return replace(roles, group=group)


def _should_fill(accumulated: Accumulation, options: Options) -> bool:
    bearable = MOST_DROPPED * accumulated.rows_with_values if options.missing == "auto" else 0
    return options.missing in LEAST_KNOWN and accumulated.dropped > bearable


def _imputer(sample: Sample, preparation: Preparation, options: Options) -> imputation.Imputer:
    """With as many components as the rule keeps of the mean-filled table."""
    values: Matrix = sample.values
    # A column that varies too rarely to show it in a sample is given its two ends.
    if (flat := ~(np.fmax.reduce(values) > np.fmin.reduce(values))).any():
        values = np.vstack([values, np.where(flat, sample.bounds, np.nan)])
    standardized = options.method == "correlation"
    rough = decompose(summarize(imputation.fill_with_means(values)), standardized, levels=preparation.levels)
    # With nothing discarded there is no noise to shrink by, and the blanks would stay at the means.
    k = max(1, min(select(rough, options).kept, rough.rank - 1))
    return imputation.converge(rough, values, k, sample.bounds)


def _without_sparse(
    roles: AnalysisRoles, watched: tuple[int, ...], accumulated: Accumulation
) -> AnalysisRoles:
    blanks, rows = accumulated.blanks, accumulated.rows - accumulated.firsts
    counts = np.concatenate([blanks[: len(roles.variables)], blanks[len(blanks) - len(watched) :]])
    positions = roles.variables + watched
    # A row that lacks even the watched columns' values says nothing of any column.
    void = min(accumulated.empty_rows, counts.min(initial=rows - 1))
    reasons = {
        positions[i]: emptiness(min(counts[i], rows) - void, rows - void) for i in np.flatnonzero(counts)
    }
    sparse = {p: why for p, why in reasons.items() if why and (why == "empty" or p not in roles.requested)}
    return _without(roles, sparse, back=tuple(p for p in watched if p not in sparse))


def _without(
    roles: AnalysisRoles, dropped: Mapping[int, Reason], back: tuple[int, ...] = ()
) -> AnalysisRoles:
    if not dropped and not back:
        return roles
    variables = tuple(position for position in roles.variables if position not in dropped)
    return replace(
        roles,
        variables=tuple(sorted(variables + back)) if back else variables,
        categories=tuple(p for p in roles.categories if p not in dropped),
        analysed_categories=tuple(p for p in roles.analysed_categories if p not in dropped),
        excluded={p: reason for p, reason in sorted({**roles.excluded, **dropped}.items()) if p not in back},
    )


def _without_constant(
    roles: AnalysisRoles, steps: Steps, constant: Mask, unseen: Mask
) -> tuple[AnalysisRoles, Steps]:
    """A level that no analysed row has goes too, and with it a category that has only one left."""
    dropped = [roles.variables[index] for index in np.flatnonzero(constant[: len(roles.variables)])]
    categories, start = dict(steps.categories), len(roles.variables)
    for position in roles.analysed_categories:
        category = categories[position]
        gone, start = constant[start : start + len(category.shown)], start + len(category.shown)
        levels = tuple(level for level, absent in zip(category.levels, gone, strict=False) if not absent)
        categories[position] = replace(category, levels=levels, pooled=category.pooled and not gone[-1])
        dropped += [position] * (len(categories[position].shown) < 2)
    reasons: dict[int, Reason] = dict.fromkeys(dropped, "constant")
    reasons |= {roles.variables[i]: "mostly_empty" for i in np.flatnonzero(unseen[: len(roles.variables)])}
    return _without(roles, reasons), replace(steps, categories=categories)


@np.errstate(over="ignore", invalid="ignore")
def _constant(
    table: Table, roles: AnalysisRoles, preparation: Preparation, spread: Vector, mean: Vector
) -> Mask:
    size = np.abs(mean)
    if (
        unusable := np.flatnonzero(~(spread < 1e150) | ((size > 0) & (np.maximum(spread, size) < 1e-140)))
    ).size:
        raise DataError(
            f'The values of "{preparation.sources[unusable[0]]}" are too large or too small to '
            "square. Change their unit, or leave the column out with --exclude."
        )
    constant = is_constant(spread, size)
    single = ~constant & is_constant(spread, size, float(np.finfo(np.float32).eps) / 2)
    if (doubtful := np.flatnonzero(single[: len(roles.variables)])).size:
        dtypes = table.head([roles.variables[index] for index in doubtful]).numbers.dtypes
        constant[doubtful] = [dtype == pl.Float32 for dtype in dtypes]
    return constant


def _narrowed(accumulated: Accumulation, keep: Mask) -> Accumulation:
    by_group = {key: summary.select(keep) for key, summary in accumulated.by_group.items()}
    return replace(accumulated, blanks=accumulated.blanks[keep], filled=0, by_group=by_group)


def _check_columns(table: Table, roles: AnalysisRoles, fewest: int = FEWEST_VARIABLES) -> None:
    usable = roles.variables + roles.analysed_categories
    if len(usable) >= fewest:
        return
    if len(table.names) == 1 and table.names[0].count(",") > 1:
        raise DataError(
            f"{table.source} has each whole line in one cell, as when a CSV file is opened with "
            "the wrong separator and saved again. Split the column in a spreadsheet, or export the file anew."
        )
    listed = f" ({quoted(table.names[p] for p in usable)})" if usable else "s"
    reasons = [f'"{table.names[p]}" ({why.replace("_", " ")})' for p, why in roles.excluded.items()]
    left_out = f" Left out: {', '.join(reasons[:8])}{', ...' * (len(reasons) > 8)}." if reasons else ""
    raise DataError(
        f"{table.source} has {len(usable)} usable column{listed}, and PCA needs at least "
        f"{FEWEST_VARIABLES}.{left_out} Add measurements that vary, or name the ones to analyse "
        "with --column."
    )


def _too_few_rows(table: Table, preparation: Preparation, accumulated: Accumulation) -> DataError:
    name, rows = table.source, accumulated.rows - accumulated.firsts
    if rows < FEWEST_ROWS:
        what = "changes" if preparation.changes else "rows"
        return DataError(f"PCA needs at least {FEWEST_ROWS} {what}, and {name} has {rows}. Add rows.")
    return DataError(
        f"PCA needs at least {FEWEST_ROWS} complete rows, and {name} has {accumulated.total.count} among its "
        f"{accumulated.rows:,}. {_blank_advice(preparation, accumulated)}"
    )


def _blank_advice(preparation: Preparation, accumulated: Accumulation) -> str:
    worst = list(preparation.blanks_by_source(accumulated.blanks).items())[:3]
    listed = ", ".join(f'"{name}" ({count:,})' for name, count in worst)
    return f"Most blanks are in {listed}. Fill them in, --exclude those columns, or use --missing impute."
