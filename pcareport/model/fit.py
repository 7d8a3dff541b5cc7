"""From a table to a model, with the record of what was left out on the way."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from msgspec import structs

from pcareport.data.analysis_roles import AnalysisRoles, analysis_roles
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.errors import OptionError
from pcareport.model import preview
from pcareport.model.accumulate import Accumulation, Plan, accumulate_files, accumulate_table
from pcareport.model.model import Model
from pcareport.model.plan import changes_for
from pcareport.model.sample import draw_sample
from pcareport.model.screen import screen
from pcareport.model.selection import select
from pcareport.options import Options, build, keywords
from pcareport.options.fields import doc
from pcareport.stats import clusters
from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import decompose
from pcareport.stats.moments import Summary
from pcareport.stats.rotation import promax, varimax

ROTATIONS = {"varimax": varimax, "promax": promax}


@dataclass(frozen=True)
class Fit:
    model: Model
    roles: AnalysisRoles
    accumulated: Accumulation
    summary: Summary


class FitOptions(Options, frozen=True, kw_only=True):
    executor: Annotated[Executor | None, doc("Where to read each of several files.")] = None


@keywords(FitOptions)
def fit(data: Source, *, executor: Executor | None = None, **options: Any) -> Model:
    """The decomposition alone, with no diagnostics.

    Example:
        model = pcareport.fit("wine.csv", components=3)
        scores = model.transform("new-wines.csv")
    """
    settings = build(Options, options)
    table = open_table(data, settings)
    if executor is not None and not (table.paths and isinstance(executor, Executor)):
        raise OptionError("To share out the work, pass paths of files and a concurrent.futures.Executor.")

    def count(plan: Plan) -> Accumulation:
        # A change needs the row before it, which may lie in another file.
        if executor and not plan.preparation.changes:
            return accumulate_files(table, plan, settings, executor)
        return accumulate_table(table, plan)

    return fit_table(table, settings, count, grouped=False).model


def fit_table(
    table: Table, options: Options, count: Callable[[Plan], Accumulation] | None = None, grouped: bool = True
) -> Fit:
    screened = partial(
        screen,
        table,
        analysis_roles(table, options),
        count=count or partial(accumulate_table, table),
        grouped=grouped,
    )
    found = screened(options)
    standardized = options.method == "correlation"
    if options.transform == "auto":
        if preview.find_trend(
            table, found.preparation, changes_for(table, found.roles, options), standardized
        ):
            found = screened(structs.replace(options, transform="change"))
        elif skew := preview.find_skew(table, found.preparation, standardized):
            found = screened(structs.replace(options, log=(*options.log, *skew.columns)))
    roles, preparation, summary = found.roles, found.preparation, found.accumulated.total
    conventions = table.conventions(roles.variables + roles.analysed_categories)
    preparation = replace(preparation, conventions=conventions)
    names = preparation.variables
    pca = decompose(summary, standardized, names, preparation.levels)
    selection = select(pca, options)
    k = selection.kept
    if len(options.names) > k:
        raise OptionError(f"{len(options.names)} component names were given, but {k} kept. Give at most {k}.")
    method = options.rotate if k > 1 else None
    model = Model(
        preparation=preparation,
        pca=pca,
        selection=selection,
        label=None if roles.label is None else table.names[roles.label],
        names=tuple(options.names),
        rotation=ROTATIONS[method](pca.loadings(k), names) if method else None,
        rotation_method=method,
        seed=options.seed,
    )
    if options.segments:
        model = replace(model, centres=_segment_centres(table, model, found.accumulated.rows, options))
    return Fit(model, roles, found.accumulated, summary)


def _segment_centres(table: Table, model: Model, rows: int, options: Options) -> Matrix | None:
    sample = draw_sample(table, model.preparation, rows, options.seed).values
    scores = model.pca.standardize(model.imputer.fill(sample)) @ model.pca.vectors[:, : model.k]
    if not isinstance(options.segments, int):
        return clusters.natural_centres(scores, options.seed)
    if (centres := clusters.k_means(scores, options.segments, options.seed)) is None:
        raise OptionError(
            f"The rows are too few or too alike for {options.segments} segments. Ask for fewer."
        )
    return centres
