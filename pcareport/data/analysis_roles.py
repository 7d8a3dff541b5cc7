"""What an analysis also asks of the columns: categories, a survey's items, and subjects that repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data import column_names, gaps, numbering, small_numbers
from pcareport.data.categories import Category, count_levels
from pcareport.data.measurements import Reason
from pcareport.data.names import require
from pcareport.data.roles import Roles, assign_roles
from pcareport.data.row_names import name_rows
from pcareport.data.table import Table
from pcareport.data.timeline import Timeline
from pcareport.errors import DataError, OptionError
from pcareport.options import Options

MOST_LEVELS = 60
MOST_DESCRIBED = 40
BESIDE_PLACES = 3
# Of a category that only describes, none of whose levels is pooled.
MOST_DESCRIBING_LEVELS = 200


@dataclass(frozen=True)
class AnalysisRoles(Roles):
    categories: tuple[int, ...] = ()
    """Every category column, whether it shapes the components or only describes them."""
    analysed_categories: tuple[int, ...] = ()
    timeline: Timeline | None = None
    """Only where time, alone or with the label, tells the rows apart."""
    repeated: bool = False
    """Whether the label names a subject that has several rows."""
    qualifier: int | None = None
    """The column that tells a subject's rows apart, where no time does."""
    rating_scale: tuple[int, int] | None = None
    """Where the variables were chosen as a survey's items."""


def analysis_roles(table: Table, options: Options) -> AnalysisRoles:
    named = require(options.columns, table.names, table.name)
    texts = [p for p in dict.fromkeys(named) if table.kinds[p] == "text"]
    numbers = tuple(name for name, p in zip(options.columns, named, strict=True) if p not in texts)
    base = assign_roles(table, structs.replace(options, columns=numbers))
    roles = AnalysisRoles(**vars(base))
    if len(texts) > 1 and not numbers:
        roles = _set_aside(roles, roles.variables, "not_chosen")
    chosen = "not_chosen" in roles.excluded.values() or (
        bool(numbers) and set(roles.variables) <= roles.requested
    )
    if not chosen:
        roles = _with_small_numbers(table, _without_places(table, _with_sparse(roles)), options)
    roles = replace(roles, **vars(name_rows(table, roles, options)))
    if roles.rating_scale and not roles.repeated and options.transform != "change":
        roles = replace(roles, timeline=None)  # when each person sent the form is no series
    if roles.label is not None and roles.excluded.get(roles.label) == "text":
        roles = _set_aside(roles, [roles.label], "label")
    if not chosen and options.missing == "auto" and roles.variables:
        if roles.timeline and not roles.repeated:
            roles = _set_aside(roles, gaps.short_series(table, roles.variables), "part_of_period")
        kinds = [p for p, why in roles.excluded.items() if why in ("text", "category", "group", "date")]
        roles = _set_aside(roles, gaps.for_some_kinds(table, roles.variables, kinds), "part_of_rows")
    return _with_categories(table, roles, options, texts, chosen)


def _set_aside(roles: AnalysisRoles, positions: Sequence[int], reason: Reason) -> AnalysisRoles:
    """What the user asked for stays."""
    aside = {position: reason for position in positions if position not in roles.requested}
    if not aside:
        return roles
    excluded = dict(sorted({**roles.excluded, **aside}.items()))
    return replace(roles, variables=tuple(p for p in roles.variables if p not in excluded), excluded=excluded)


def _with_sparse(roles: AnalysisRoles) -> AnalysisRoles:
    """Where every measurement is mostly empty, it is the rows that lack values, and some of them may not."""
    sparse = tuple(position for position, why in roles.excluded.items() if why == "mostly_empty")
    if roles.variables or len(sparse) < 2:
        return roles
    excluded = {position: why for position, why in roles.excluded.items() if position not in sparse}
    return replace(roles, variables=sparse, requested=frozenset(sparse), excluded=excluded)


def _with_small_numbers(table: Table, roles: AnalysisRoles, options: Options) -> AnalysisRoles:
    """Beside a survey's items, the other columns only describe the respondents."""
    survey = small_numbers.survey_items(table, roles.variables)
    if survey and "" not in options.supplementary:
        others = tuple(p for p in roles.variables if p not in survey[1] and p not in roles.requested)
        roles = _set_aside(roles, others, "supplementary")
        roles = replace(roles, supplementary=roles.supplementary + others, rating_scale=survey[0])
    texts = [p for p, why in roles.excluded.items() if why in ("text", "group")]
    return _set_aside(
        roles, small_numbers.coded_columns(table, roles.variables, texts, bool(survey)), "category"
    )


def _without_places(table: Table, roles: AnalysisRoles) -> AnalysisRoles:
    """Beside enough measurements, where a row lies on a map, or in a ranking, is not one of them."""
    first = roles.variables[:200]
    located = [p for p in first if column_names.names_a_coordinate(table.names[p])]
    ranked = [p for p in first if column_names.names_a_rank(table.names[p])]
    ranked = [p for p in ranked if numbering.are_places(table.head([p]).values[:, 0])]
    if len(roles.variables) - len(located + ranked) < max(BESIDE_PLACES, len(ranked) + 1):
        return roles
    return _set_aside(_set_aside(roles, ranked, "ranking"), located * (len(located) > 1), "location")


def _with_categories(
    table: Table, roles: AnalysisRoles, options: Options, named: list[int], chosen: bool
) -> AnalysisRoles:
    for position in named:
        if roles.excluded[position] == "by_request":
            raise OptionError(f'"{table.names[position]}" is both chosen and set aside. Name it once.')
        if not _has_levels(table, position, 2):
            raise DataError(
                f'Column "{table.names[position]}" holds text that does not fall into 2 to {MOST_LEVELS} '
                "recurring levels, so it cannot be analysed. Leave it out, or give it to --label."
            )
    candidates = [
        p
        for p, why in roles.excluded.items()
        if why in ("text", "category", "group")
        or (why == "identifier" and column_names.names_a_group(table.names[p]))
        or (p == roles.label and roles.repeated)
    ]
    found = [p for p in candidates if p in named or _has_levels(table, p, 3)]
    analysed = named
    if not chosen and (options.categories == "analyse" or _varying(table, roles) + len(named) < 2):
        analysed = [p for p in found if p in named or p not in (roles.label, roles.group)]
    found = [p for p in found if _are_few(table.head_text(p))]
    described = sorted({*analysed, *found[:MOST_DESCRIBED]})
    excluded = {p: why for p, why in roles.excluded.items() if p not in analysed}
    return replace(roles, categories=tuple(described), analysed_categories=tuple(analysed), excluded=excluded)


def _varying(table: Table, roles: Roles) -> int:
    """How many of the first few measurements vary."""
    values = table.head(roles.variables[:50]).values
    return int((np.fmax.reduce(values) > np.fmin.reduce(values)).sum()) if values.size else 0


def _has_levels(table: Table, position: int, rows_each: int) -> bool:
    """A few levels of several rows each, which between them hold most of the rows."""
    cells = table.head_text(position)
    if cells.n_unique() > len(cells) / 2 + 1:
        return False
    counts = count_levels(cells)
    category = Category.of("", counts)
    held = sum(counts[level] for level in category.levels)
    return 2 <= len(category.shown) <= min(MOST_LEVELS, held / rows_each) and 2 * held >= len(cells)


def _are_few(cells: pl.Series) -> bool:
    return cells.n_unique() <= min(MOST_DESCRIBING_LEVELS, cells.count() / 3 + 1)
