"""From a table to a model, with the record of what was left out on the way."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from pcareport.data.roles import Roles, assign_roles
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.errors import OptionError
from pcareport.model.accumulate import Accumulation, Plan, accumulate_files, accumulate_table
from pcareport.model.model import Model
from pcareport.model.screen import screen
from pcareport.options import Options, build, keywords
from pcareport.options.fields import doc
from pcareport.stats import imputation, retention
from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import Decomposition, decompose
from pcareport.stats.moments import Summary, merge, summarize
from pcareport.stats.rotation import varimax


@dataclass(frozen=True)
class Fit:
    model: Model
    roles: Roles
    accumulated: Accumulation
    """With imputed rows counted among the complete ones."""
    summary: Summary
    fill: Callable[[Matrix], Matrix] | None
    """Repeats the imputation on rows of the table."""


class FitOptions(Options, frozen=True, kw_only=True):
    executor: Annotated[Executor | None, doc("Where to read each of several files.")] = None


@keywords(FitOptions)
def fit(data: Source, *, executor: Executor | None = None, **options: Any) -> Model:
    """The decomposition alone, in one pass.

    Example:
        model = pcareport.fit("wine.csv", components=3)
        scores = model.transform("new-wines.csv")
    """
    settings = build(Options, options)
    table = open_table(data, settings)
    if executor is not None and not (table.paths and isinstance(executor, Executor)):
        raise OptionError("To share out the work, pass paths of files and a concurrent.futures.Executor.")
    count = partial(accumulate_files, table, options=settings, executor=executor) if executor else None
    roles = assign_roles(table, settings)
    return fit_table(table, replace(roles, group=None), settings, count).model


def fit_table(
    table: Table, roles: Roles, options: Options, count: Callable[[Plan], Accumulation] | None = None
) -> Fit:
    roles, accumulated = screen(table, roles, options, count or partial(accumulate_table, table))
    names = tuple(table.names[position] for position in roles.variables)
    standardized = options.method == "correlation"
    fill = _imputer(accumulated, options) if accumulated.incomplete_rows.size else None
    if fill:
        accumulated = _filled(accumulated, fill)
    summary = accumulated.total
    pca = decompose(summary, standardized, names)
    selection = select(pca, options)
    k = selection.kept
    if len(options.names) > k:
        raise OptionError(f"{len(options.names)} component names were given, but {k} kept. Give at most {k}.")
    rotation = varimax(pca.loadings(k), names) if options.rotate and k > 1 else None
    label = None if roles.label is None else table.names[roles.label]
    model = Model(
        names,
        pca,
        selection,
        label,
        tuple(options.names),
        rotation,
        options.seed,
        tuple(options.missing_values),
    )
    return Fit(model, roles, accumulated, summary, fill)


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


def _imputer(accumulated: Accumulation, options: Options) -> Callable[[Matrix], Matrix]:
    """Imputes with as many components as the rule keeps of the mean-filled table."""
    complete, incomplete = accumulated.total, accumulated.incomplete_rows
    standardized = options.method == "correlation"
    rough = decompose(
        merge(complete, summarize(imputation.fill_with_means(complete, incomplete))), standardized
    )
    # With nothing discarded there is no noise to shrink by, and the blanks would stay at the means.
    k = max(1, min(select(rough, options).kept, rough.rank - 1))
    return partial(imputation.fill, imputation.converge(rough, complete, incomplete, k), k)


def _filled(accumulated: Accumulation, fill: Callable[[Matrix], Matrix]) -> Accumulation:
    complete = dict(accumulated.complete)
    for key, values in accumulated.incomplete:
        home = key if key in complete else None
        complete[home] = merge(complete[home], summarize(fill(values)))
    return replace(accumulated, complete=complete, incomplete=())
