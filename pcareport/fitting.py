"""From a table to a model, with the record of what was left out on the way."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pcareport.data.roles import Reason, Roles, assign_roles, emptiness
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.errors import DataError, OptionError, quoted
from pcareport.model import Model
from pcareport.options import Options, build
from pcareport.stats import blanks, retention
from pcareport.stats.arrays import EPSILON, Mask, Matrix
from pcareport.stats.eigen import Decomposition, decompose
from pcareport.stats.moments import Summary, merge, summarize
from pcareport.stats.rotation import varimax
from pcareport.tally import Plan, Tally, tally, tally_files

FEWEST_ROWS = 3
FEWEST_VARIABLES = 2
# A column whose spread is within this many roundings of its mean is constant.
ROUNDINGS = 4


@dataclass(frozen=True)
class Fit:
    model: Model
    roles: Roles
    tally: Tally
    """With imputed rows counted among the complete ones."""
    summary: Summary
    fill: Callable[[Matrix], Matrix] | None
    """Repeats the imputation on rows of the table."""


def fit(data: Source, *, executor: Executor | None = None, **options: Any) -> Model:
    """The decomposition alone, in one pass. With an `executor`, each file is read there."""
    settings = build(Options, options)
    table = open_table(data, settings)
    if executor is not None and not table.paths:
        raise OptionError("An executor shares out files. Pass their paths, or leave the executor out.")
    count = partial(tally_files, table, options=settings, executor=executor) if executor else None
    roles = assign_roles(table, settings)
    return fit_table(table, replace(roles, group=None), settings, count).model


def fit_table(
    table: Table, roles: Roles, options: Options, count: Callable[[Plan], Tally] | None = None
) -> Fit:
    roles, counted = _settle_columns(table, roles, options, count or partial(tally, table))
    names = tuple(table.names[position] for position in roles.variables)
    standardized = options.method == "correlation"
    fill = _imputer(counted, options) if _incomplete_rows(counted).size else None
    if fill:
        counted = _filled(counted, fill)
    summary = counted.total
    pca = decompose(summary, standardized, names)
    selection = select(pca, options)
    k = selection.kept
    if len(options.names) > k:
        raise OptionError(f"{len(options.names)} component names were given, but {k} kept. Give at most {k}.")
    rotation = varimax(pca.loadings(k), names) if options.rotate and k > 1 else None
    label = None if roles.label is None else table.names[roles.label]
    model = Model(names, pca, selection, label, options.names, rotation, options.seed)
    return Fit(model, roles, counted, summary, fill)


def select(pca: Decomposition, options: Options) -> retention.Selection:
    threshold = options.min_eigenvalue * pca.trace / pca.width
    by_eigenvalue = retention.count_by_eigenvalue(pca.values, threshold)
    by_cumulative = retention.count_by_cumulative(pca.cumulative, options.min_cumulative)
    counts = {
        "eigenvalue": by_eigenvalue,
        "cumulative": by_cumulative,
        "either": max(by_eigenvalue, by_cumulative),
    }
    if options.components:
        if options.components > pca.rank:
            raise OptionError(
                f"{options.components} components were asked for, but this data has {pca.rank}. "
                f"Give --components from 1 to {pca.rank}."
            )
        kept = options.components
    elif options.rule == "parallel":
        kept = retention.count_above_chance(pca.values, retention.chance_eigenvalues(pca, options.seed))
    else:
        kept = counts[options.rule]
    return retention.Selection(
        eigenvalue=by_eigenvalue,
        cumulative=by_cumulative,
        recommended=counts["either"],
        kept=max(kept, 1),
        rule="given" if options.components else options.rule,
        eigenvalue_threshold=threshold,
        cumulative_threshold=options.min_cumulative,
    )


def _settle_columns(
    table: Table, roles: Roles, options: Options, count: Callable[[Plan], Tally]
) -> tuple[Roles, Tally]:
    """Drop empty columns, then incomplete rows, then constant columns.

    It takes one pass, unless the head misjudged a column or one that is dropped has cost rows.
    """
    watched = tuple(p for p, reason in roles.excluded.items() if reason in ("empty", "mostly_empty"))
    while True:
        if not roles.variables:
            raise _too_few_columns(table, roles)
        counted = count(Plan(roles.variables, watched, roles.group, options.missing == "impute"))
        if counted.rows < FEWEST_ROWS:
            raise _too_few_rows(table, roles, counted)
        sparse = _sparse(roles, watched, counted)
        before, roles = roles, _without(roles, sparse, back=tuple(p for p in watched if p not in sparse))
        counted, watched = replace(counted, blanks=counted.blanks[: len(before.variables)]), ()
        if roles.variables != before.variables:
            continue
        if len(roles.variables) < FEWEST_VARIABLES:
            raise _too_few_columns(table, roles)
        constant = _constant(table, roles, counted)
        # The blanks of a column that is not analysed must not cost rows.
        costly = constant & (counted.blanks > 0)
        dropped = np.flatnonzero(costly if costly.any() else constant)
        roles = _without(roles, dict.fromkeys([roles.variables[index] for index in dropped], "constant"))
        if costly.any():
            continue
        if len(roles.variables) < FEWEST_VARIABLES:
            raise _too_few_columns(table, roles)
        counted = _narrowed(counted, ~constant) if dropped.size else counted
        if options.missing == "error" and counted.first_incomplete:
            raise DataError(
                f"{table.name or 'The table'} has missing values, the first in data row "
                f"{counted.first_incomplete[0] + 1:,}. {_blank_advice(table, roles, counted)}"
            )
        return roles, counted


def _sparse(roles: Roles, watched: tuple[int, ...], counted: Tally) -> dict[int, Reason]:
    positions = roles.variables + watched
    reasons = {
        positions[i]: emptiness(counted.blanks[i], counted.rows) for i in np.flatnonzero(counted.blanks)
    }
    return {p: why for p, why in reasons.items() if why and (why == "empty" or p not in roles.requested)}


def _without(roles: Roles, dropped: Mapping[int, Reason], back: tuple[int, ...] = ()) -> Roles:
    if not dropped and not back:
        return roles
    variables = tuple(position for position in roles.variables if position not in dropped)
    excluded = {p: reason for p, reason in sorted({**roles.excluded, **dropped}.items()) if p not in back}
    return replace(roles, variables=tuple(sorted(variables + back)) if back else variables, excluded=excluded)


@np.errstate(over="ignore", invalid="ignore")
def _constant(table: Table, roles: Roles, counted: Tally) -> Mask:
    summary = counted.total
    if (incomplete := _incomplete_rows(counted)).size:
        summary = merge(summary, summarize(blanks.fill_with_means(summary, incomplete)))
    if summary.count < FEWEST_ROWS:
        raise _too_few_rows(table, roles, counted)
    sd, size = summary.sd, np.abs(summary.mean)
    if (unusable := np.flatnonzero(~(sd < 1e150) | ((size > 0) & (np.maximum(sd, size) < 1e-140)))).size:
        raise DataError(
            f'The values of "{table.names[roles.variables[unusable[0]]]}" are too large or too small to '
            "square. Change their unit, or leave the column out with --exclude."
        )
    constant = sd <= ROUNDINGS * EPSILON * size
    single = ROUNDINGS / 2 * float(np.finfo(np.float32).eps)
    if (doubtful := np.flatnonzero(~constant & (sd <= single * size))).size:
        dtypes = table.head([roles.variables[index] for index in doubtful]).numbers.dtypes
        constant[doubtful] = [dtype == pl.Float32 for dtype in dtypes]
    return constant


def _narrowed(counted: Tally, keep: Mask) -> Tally:
    return replace(
        counted,
        blanks=counted.blanks[keep],
        complete={key: summary.select(keep) for key, summary in counted.complete.items()},
        incomplete=tuple((key, values[:, keep]) for key, values in counted.incomplete),
    )


def _incomplete_rows(counted: Tally) -> Matrix:
    return np.vstack([values for _, values in counted.incomplete]) if counted.incomplete else np.empty((0, 0))


def _imputer(counted: Tally, options: Options) -> Callable[[Matrix], Matrix]:
    """Imputes with as many components as the rule keeps of the mean-filled table."""
    complete, incomplete = counted.total, _incomplete_rows(counted)
    standardized = options.method == "correlation"
    rough = decompose(merge(complete, summarize(blanks.fill_with_means(complete, incomplete))), standardized)
    # With nothing discarded there is no noise to shrink by, and the blanks would stay at the means.
    k = max(1, min(select(rough, options).kept, rough.rank - 1))
    return partial(blanks.fill, blanks.converge(complete, incomplete, k, standardized), k)


def _filled(counted: Tally, fill: Callable[[Matrix], Matrix]) -> Tally:
    complete = dict(counted.complete)
    for key, values in counted.incomplete:
        home = key if key in complete else None
        complete[home] = merge(complete[home], summarize(fill(values)))
    return replace(counted, complete=complete, incomplete=())


def _too_few_columns(table: Table, roles: Roles) -> DataError:
    usable = f" ({quoted(table.names[p] for p in roles.variables)})" if roles.variables else ""
    reasons = [f'"{table.names[p]}" ({why.replace("_", " ")})' for p, why in roles.excluded.items()]
    left_out = f" Left out: {', '.join(reasons[:8])}{', ...' * (len(reasons) > 8)}." if reasons else ""
    return DataError(
        f"{table.name or 'The table'} has {len(roles.variables)} usable numeric column"
        f"{'' if usable else 's'}{usable}, and PCA needs at least {FEWEST_VARIABLES}.{left_out} "
        "Add measurements that vary, or name the ones to analyse with --column."
    )


def _too_few_rows(table: Table, roles: Roles, counted: Tally) -> DataError:
    name = table.name or "The table"
    if counted.rows < FEWEST_ROWS:
        return DataError(f"PCA needs at least {FEWEST_ROWS} rows, and {name} has {counted.rows}. Add rows.")
    return DataError(
        f"PCA needs at least {FEWEST_ROWS} complete rows, and {name} has {counted.total.count} among its "
        f"{counted.rows:,}. {_blank_advice(table, roles, counted)}"
    )


def _blank_advice(table: Table, roles: Roles, counted: Tally) -> str:
    worst = [index for index in np.argsort(-counted.blanks, kind="stable")[:3] if counted.blanks[index]]
    listed = ", ".join(f'"{table.names[roles.variables[i]]}" ({counted.blanks[i]:,})' for i in worst)
    return f"Most blanks are in {listed}. Fill them in, --exclude those columns, or use --missing impute."
