"""What an analysis also asks of the columns: categories, a survey's items, and subjects that repeat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data import column_names, keys
from pcareport.data.categories import Category, count_levels
from pcareport.data.measurements import Reason
from pcareport.data.names import require
from pcareport.data.roles import Roles, assign_roles
from pcareport.data.table import Table
from pcareport.data.timeline import Timeline, timelines
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError, OptionError
from pcareport.options import Options
from pcareport.stats.arrays import Mask, Matrix

MOST_LEVELS = 60
MOST_DESCRIBED = 40
FEWEST_ITEMS = 5
SCALE_POINTS = range(3, 12)
MOST_SURVEY_COLUMNS = 1000
# Answers average at least this far up their scale. Counts of rare things, such as dishes ordered, do not.
LEAST_USE = 0.1
FEWEST_CODED_ROWS = 20
MOST_OUTSIDE = 0.1
KEYS = ("text", "identifier", "category", "group", "row_number")
FEWEST_SUBJECTS = 20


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
        roles = _with_sparse(roles)
    if not chosen and "" not in options.supplementary:
        roles = _with_items(table, roles)
    if not chosen:
        roles = _without_two_codes(table, roles)
    roles = _with_time(table, roles, options)
    if roles.label is not None and roles.excluded.get(roles.label) == "text":
        roles = _set_aside(roles, [roles.label], "label")
    if not chosen and options.missing == "auto" and roles.timeline and not roles.repeated:
        roles = _without_short_series(table, roles)
    return _with_categories(table, roles, options, texts, chosen)


def _set_aside(roles: AnalysisRoles, positions: Sequence[int], reason: Reason) -> AnalysisRoles:
    excluded = dict(sorted({**roles.excluded, **dict.fromkeys(positions, reason)}.items()))
    return replace(roles, variables=tuple(p for p in roles.variables if p not in excluded), excluded=excluded)


def _without_two_codes(table: Table, roles: AnalysisRoles) -> AnalysisRoles:
    """Beside real measurements, a column of 1 and 2 stands for two kinds. A flag would be 0 and 1."""
    if not 2 < len(roles.variables) <= MOST_SURVEY_COLUMNS:
        return roles
    numbers = table.head(roles.variables).numbers
    first = matrix(numbers.head(FEWEST_CODED_ROWS))
    maybe = np.flatnonzero((np.isin(first, (1, 2)) | np.isnan(first)).all(axis=0)).tolist()
    coded = [
        roles.variables[i] for i in maybe if set(numbers.to_series(i).drop_nulls().drop_nans()) == {1, 2}
    ]
    if len(first) < FEWEST_CODED_ROWS or len(roles.variables) - len(coded) < max(len(coded), 2):
        return roles
    return _set_aside(roles, [p for p in coded if p not in roles.requested], "category")


def _without_short_series(table: Table, roles: AnalysisRoles) -> AnalysisRoles:
    """To fill in the years before a series began, or after it ended, would invent them."""
    if len(roles.variables) < 3:
        return roles
    known = np.isfinite(table.head(roles.variables).values)
    known = known[2 * known.sum(axis=1) >= known.sum(axis=1).max()]
    outside = (known.argmax(axis=0) + known[::-1].argmax(axis=0)) / len(known)
    short = [p for p, share in zip(roles.variables, outside, strict=True) if share > MOST_OUTSIDE]
    if 2 * len(short) > len(roles.variables):
        return roles
    return _set_aside(roles, [p for p in short if p not in roles.requested], "part_of_period")


def _with_sparse(roles: AnalysisRoles) -> AnalysisRoles:
    """Where every measurement is mostly empty, it is the rows that lack values, and some of them may not."""
    sparse = tuple(position for position, why in roles.excluded.items() if why == "mostly_empty")
    if roles.variables or len(sparse) < 2:
        return roles
    excluded = {position: why for position, why in roles.excluded.items() if position not in sparse}
    return replace(roles, variables=sparse, requested=frozenset(sparse), excluded=excluded)


def _with_items(table: Table, roles: AnalysisRoles) -> AnalysisRoles:
    """Where most columns share one rating scale, the others only describe the respondents."""
    if not FEWEST_ITEMS <= len(roles.variables) <= MOST_SURVEY_COLUMNS:
        return roles
    numbers = table.head(roles.variables).numbers
    first = matrix(numbers.head(8))
    if 2 * _is_whole(first).all(axis=0).sum() <= len(roles.variables):
        return roles  # which spares most tables the search
    values = matrix(numbers)
    values = np.where(np.isinf(values), np.nan, values)
    whole = _is_whole(values).all(axis=0)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    spans = Counter(zip(low[whole].tolist(), high[whole].tolist(), strict=True))
    scales = [(a, b) for a, b in spans if b - a + 1 in SCALE_POINTS and a in (0, 1, -b)]
    if not scales:
        return roles
    bottom, top = max(scales, key=spans.__getitem__)
    full = whole & (low == bottom) & (high == top)
    # An item on which nobody chose an end is known by the full ones in its unbroken run of columns.
    inside = whole & (low >= bottom) & (high <= top) & (2 * (high - low) >= top - bottom)
    run = np.cumsum(~inside | (np.diff(roles.variables, prepend=-1) != 1))
    items = inside & np.isin(run, run[full])
    if items.sum() < max(FEWEST_ITEMS, 2 * len(items) / 3) or 2 * full.sum() < items.sum():
        return roles
    if np.nanmean(values[:, items]) < bottom + LEAST_USE * (top - bottom):
        return roles
    others = tuple(
        p for p, item in zip(roles.variables, items, strict=True) if not item and p not in roles.requested
    )
    roles = _set_aside(roles, others, "supplementary")
    return replace(roles, supplementary=roles.supplementary + others, rating_scale=(int(bottom), int(top)))


def _is_whole(values: Matrix) -> Mask:
    return np.asarray((values == np.rint(values)) | np.isnan(values))


def _with_time(table: Table, roles: AnalysisRoles, options: Options) -> AnalysisRoles:
    """A subject and its time are preferred to any label but a name of the row's own."""
    label = roles.label
    dated = [
        p for p, why in roles.excluded.items() if why == "date" or (p == label and table.kinds[p] == "date")
    ]
    subjects = [] if label is None or label in dated else [label]
    if options.label is None and (
        label is None or roles.excluded.get(label) != "label" or column_names.names_a_code(table.names[label])
    ):
        subjects = [p for p, why in roles.excluded.items() if why in KEYS]
    for timeline in timelines(table, dated, options):
        when = timeline.text(table.head(texts=require(timeline.columns, table.names, table.name)).texts)
        if keys.is_label(when):
            keep = options.label is not None or (label is not None and roles.excluded.get(label) == "label")
            return replace(
                roles, timeline=timeline, label=label if keep else table.names.index(timeline.columns[0])
            )
        for subject in subjects if when.n_unique() > 1 else []:
            if keys.is_label(_head(table, subject), when) and _is_panel(_head(table, subject), when):
                return replace(roles, label=subject, timeline=timeline, repeated=True)
    return _with_subject(table, roles, options)


def _with_subject(table: Table, roles: AnalysisRoles, options: Options) -> AnalysisRoles:
    """With no time, it is the user's label, an identifier in front, or the first column of many names."""
    subject = roles.label
    if options.label is None and subject is None:
        coded = roles.excluded.get(0) == "identifier" and column_names.names_a_code(table.names[0])
        names = [p for p, why in roles.excluded.items() if why == "text"][: keys.MOST_CANDIDATES]
        names.sort(key=lambda p: column_names.names_a_code(table.names[p]))
        subject = 0 if coded else next((p for p in names if _names_subjects(table, roles, p)), None)
    elif not options.label:
        return roles
    if subject is None:
        return roles
    cells = _head(table, subject).drop_nulls()
    if not 1 < cells.n_unique() <= 0.7 * len(cells):
        return replace(roles, label=subject) if roles.excluded.get(subject) == "text" else roles
    return replace(roles, label=subject, repeated=True, qualifier=_qualifier(table, roles, subject))


def _names_subjects(table: Table, roles: AnalysisRoles, position: int) -> bool:
    """It has too many values for a category, or tells the rows apart together with one more column."""
    cells = _head(table, position)
    count = cells.n_unique()
    if count < FEWEST_SUBJECTS or not keys.is_label(cells.unique()) or 10 * cells.null_count() > len(cells):
        return False
    return count > MOST_LEVELS or _qualifier(table, roles, position) is not None


def _qualifier(table: Table, roles: AnalysisRoles, subject: int) -> int | None:
    others = [p for p, why in roles.excluded.items() if why in ("text", "category", "group") and p != subject]
    names = _head(table, subject)
    return next((p for p in others[: keys.MOST_CANDIDATES] if _is_panel(names, _head(table, p))), None)


def _is_panel(subject: pl.Series, when: pl.Series) -> bool:
    """Times recur among subjects. With birthdays, any column would tell the rows of one day apart."""
    pairs = pl.DataFrame({"subject": subject, "when": when}).n_unique()
    return when.n_unique() <= 0.7 * len(when) and pairs >= 0.98 * len(when)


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
    described = sorted({*analysed, *named, *found[:MOST_DESCRIBED]})
    excluded = {p: why for p, why in roles.excluded.items() if p not in analysed}
    return replace(roles, categories=tuple(described), analysed_categories=tuple(analysed), excluded=excluded)


def _varying(table: Table, roles: Roles) -> int:
    """How many of the first few measurements vary."""
    values = table.head(roles.variables[:50]).values
    return int((np.fmax.reduce(values) > np.fmin.reduce(values)).sum()) if values.size else 0


def _has_levels(table: Table, position: int, rows_each: int) -> bool:
    """A few levels of several rows each, which between them hold most of the rows."""
    cells = _head(table, position)
    if cells.n_unique() > len(cells) / 2 + 1:
        return False
    counts = count_levels(cells)
    category = Category.of("", counts)
    held = sum(counts[level] for level in category.levels)
    return 2 <= len(category.shown) <= min(MOST_LEVELS, held / rows_each) and 2 * held >= len(cells)


def _head(table: Table, position: int) -> pl.Series:
    return table.head(texts=[position]).texts.to_series()
