"""Choosing the steps of a preparation from the options and from what the columns hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.data.analysis_roles import AnalysisRoles
from pcareport.data.categories import Category, count_levels
from pcareport.data.names import require
from pcareport.data.prefetch import prefetch_batches
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError, OptionError
from pcareport.model.changes import Changes
from pcareport.model.logarithm import Logarithm
from pcareport.model.prepare import Preparation
from pcareport.options import Options


@dataclass(frozen=True)
class Steps:
    """By position in the table, so that screening can drop and restore columns."""

    logs: Mapping[int, Logarithm]
    changes: Changes | None
    categories: Mapping[int, Category]

    def preparation(self, table: Table, roles: AnalysisRoles) -> Preparation:
        return Preparation(
            tuple(table.names[position] for position in roles.variables),
            {table.names[p]: self.logs[p] for p in (roles.variables if self.logs else ()) if p in self.logs},
            self.changes,
            tuple(self.categories[position] for position in roles.analysed_categories),
        )


def plan_steps(table: Table, roles: AnalysisRoles, options: Options, watched: Sequence[int]) -> Steps:
    """Logarithms and levels take a pass of their own. `watched` columns may yet become variables."""
    if roles.analysed_categories and options.method == "covariance":
        raise OptionError("Categories have no units to keep. Analyse them with --method correlation.")
    measured = (*roles.variables, *watched)
    named = require(options.log, table.names, table.name)
    if stray := [position for position in named if position not in measured]:
        raise OptionError(
            f'"{table.names[stray[0]]}" is not among the measurements analysed. Leave it out of --log.'
        )
    candidates = list(measured if options.transform in ("log", "change") else dict.fromkeys(named))
    least, counts = np.full(len(candidates), np.inf), [Counter[str]() for _ in roles.analysed_categories]
    for batch in (
        prefetch_batches(table, candidates, roles.analysed_categories) if candidates or counts else ()
    ):
        values = matrix(batch.numbers)
        least = np.minimum(least, np.where(np.isfinite(values), values, np.inf).min(axis=0, initial=np.inf))
        for counted, cells in zip(counts, batch.texts, strict=True):
            counted.update(count_levels(cells))
    logs = {}
    for position, low in zip(candidates, least, strict=True):
        if low > 0 or position in named or (low == 0 and options.transform == "log"):
            sample = table.head([position]).values[:, 0] if low < 0 else least[:0]
            logs[position] = Logarithm.suiting(low, sample)
    categories = {
        p: Category.of(table.names[p], c) for p, c in zip(roles.analysed_categories, counts, strict=True)
    }
    return Steps(
        logs, changes_for(table, roles, options) if options.transform == "change" else None, categories
    )


def changes_for(table: Table, roles: AnalysisRoles, options: Options) -> Changes:
    dates = [p for p, why in roles.excluded.items() if why == "date" and table.kinds[p] == "date"]
    if dates and not roles.timeline and options.transform == "change":
        raise DataError(
            f'"{table.names[dates[0]]}" does not put the rows in one order: its dates repeat, or could be '
            "read in two ways. Give --label the column that tells one date's rows apart, give --date-order, "
            "or --exclude it to take changes in the order of the file."
        )
    subject = table.names[roles.label] if roles.repeated and roles.label is not None else None
    return Changes(subject, roles.timeline, options.date_order)
