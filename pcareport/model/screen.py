"""Settling which columns and rows can be analysed, now that all of them have been seen."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from pcareport.data.measurements import Reason, emptiness
from pcareport.data.roles import Roles
from pcareport.data.table import Table
from pcareport.errors import DataError, quoted
from pcareport.model.accumulate import Accumulation, Plan
from pcareport.options import Options
from pcareport.stats import imputation
from pcareport.stats.arrays import Mask, is_constant
from pcareport.stats.moments import merge, summarize

FEWEST_ROWS = 3
FEWEST_VARIABLES = 2


def screen(
    table: Table, roles: Roles, options: Options, count: Callable[[Plan], Accumulation]
) -> tuple[Roles, Accumulation]:
    """Drop empty columns, then incomplete rows, then constant columns.

    It takes one pass, unless the head misjudged a column or one that is dropped has cost rows.
    """
    watched = tuple(p for p, reason in roles.excluded.items() if reason in ("empty", "mostly_empty"))
    while True:
        if not roles.variables:
            raise _too_few_columns(table, roles)
        accumulated = count(Plan(roles.variables, watched, roles.group, options.missing == "impute"))
        if accumulated.rows < FEWEST_ROWS:
            raise _too_few_rows(table, roles, accumulated)
        sparse = _sparse(roles, watched, accumulated)
        before, roles = roles, _without(roles, sparse, back=tuple(p for p in watched if p not in sparse))
        accumulated, watched = replace(accumulated, blanks=accumulated.blanks[: len(before.variables)]), ()
        if roles.variables != before.variables:
            continue
        if len(roles.variables) < FEWEST_VARIABLES:
            raise _too_few_columns(table, roles)
        constant = _constant(table, roles, accumulated)
        # The blanks of a column that is not analysed must not cost rows.
        costly = constant & (accumulated.blanks > 0)
        dropped = np.flatnonzero(costly if costly.any() else constant)
        roles = _without(roles, dict.fromkeys([roles.variables[index] for index in dropped], "constant"))
        if costly.any():
            continue
        if len(roles.variables) < FEWEST_VARIABLES:
            raise _too_few_columns(table, roles)
        accumulated = _narrowed(accumulated, ~constant) if dropped.size else accumulated
        if options.missing == "error" and accumulated.first_incomplete:
            raise DataError(
                f"{table.name or 'The table'} has missing values, the first in data row "
                f"{accumulated.first_incomplete[0] + 1:,}. {_blank_advice(table, roles, accumulated)}"
            )
        return roles, accumulated


def _sparse(roles: Roles, watched: tuple[int, ...], accumulated: Accumulation) -> dict[int, Reason]:
    positions = roles.variables + watched
    reasons = {
        positions[i]: emptiness(accumulated.blanks[i], accumulated.rows)
        for i in np.flatnonzero(accumulated.blanks)
    }
    return {p: why for p, why in reasons.items() if why and (why == "empty" or p not in roles.requested)}


def _without(roles: Roles, dropped: Mapping[int, Reason], back: tuple[int, ...] = ()) -> Roles:
    if not dropped and not back:
        return roles
    variables = tuple(position for position in roles.variables if position not in dropped)
    excluded = {p: reason for p, reason in sorted({**roles.excluded, **dropped}.items()) if p not in back}
    return replace(roles, variables=tuple(sorted(variables + back)) if back else variables, excluded=excluded)


@np.errstate(over="ignore", invalid="ignore")
def _constant(table: Table, roles: Roles, accumulated: Accumulation) -> Mask:
    summary = accumulated.total
    if (incomplete := accumulated.incomplete_rows).size:
        summary = merge(summary, summarize(imputation.fill_with_means(summary, incomplete)))
    if summary.count < FEWEST_ROWS:
        raise _too_few_rows(table, roles, accumulated)
    sd, size = summary.sd, np.abs(summary.mean)
    if (unusable := np.flatnonzero(~(sd < 1e150) | ((size > 0) & (np.maximum(sd, size) < 1e-140)))).size:
        raise DataError(
            f'The values of "{table.names[roles.variables[unusable[0]]]}" are too large or too small to '
            "square. Change their unit, or leave the column out with --exclude."
        )
    constant = is_constant(sd, size)
    if (
        doubtful := np.flatnonzero(~constant & is_constant(sd, size, float(np.finfo(np.float32).eps) / 2))
    ).size:
        dtypes = table.head([roles.variables[index] for index in doubtful]).numbers.dtypes
        constant[doubtful] = [dtype == pl.Float32 for dtype in dtypes]
    return constant


def _narrowed(accumulated: Accumulation, keep: Mask) -> Accumulation:
    return replace(
        accumulated,
        blanks=accumulated.blanks[keep],
        complete={key: summary.select(keep) for key, summary in accumulated.complete.items()},
        incomplete=tuple((key, values[:, keep]) for key, values in accumulated.incomplete),
    )


def _too_few_columns(table: Table, roles: Roles) -> DataError:
    usable = f" ({quoted(table.names[p] for p in roles.variables)})" if roles.variables else ""
    reasons = [f'"{table.names[p]}" ({why.replace("_", " ")})' for p, why in roles.excluded.items()]
    left_out = f" Left out: {', '.join(reasons[:8])}{', ...' * (len(reasons) > 8)}." if reasons else ""
    return DataError(
        f"{table.name or 'The table'} has {len(roles.variables)} usable numeric column"
        f"{'' if usable else 's'}{usable}, and PCA needs at least {FEWEST_VARIABLES}.{left_out} "
        "Add measurements that vary, or name the ones to analyse with --column."
    )


def _too_few_rows(table: Table, roles: Roles, accumulated: Accumulation) -> DataError:
    name = table.name or "The table"
    if accumulated.rows < FEWEST_ROWS:
        return DataError(
            f"PCA needs at least {FEWEST_ROWS} rows, and {name} has {accumulated.rows}. Add rows."
        )
    return DataError(
        f"PCA needs at least {FEWEST_ROWS} complete rows, and {name} has {accumulated.total.count} among its "
        f"{accumulated.rows:,}. {_blank_advice(table, roles, accumulated)}"
    )


def _blank_advice(table: Table, roles: Roles, accumulated: Accumulation) -> str:
    worst = [
        index for index in np.argsort(-accumulated.blanks, kind="stable")[:3] if accumulated.blanks[index]
    ]
    listed = ", ".join(f'"{table.names[roles.variables[i]]}" ({accumulated.blanks[i]:,})' for i in worst)
    return f"Most blanks are in {listed}. Fill them in, --exclude those columns, or use --missing impute."
