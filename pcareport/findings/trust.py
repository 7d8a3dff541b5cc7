"""How far the components can be relied on."""

from collections.abc import Sequence

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.outliers import Cause, UnusualRow
from pcareport.data.column_names import names_a_level
from pcareport.data.numbering import are_places
from pcareport.data.values.notation import LONGEST_SCALE
from pcareport.findings.meaning import (
    MOST_LED,
    SIGNIFICANT,
    against_average,
    naming_drivers,
    quantity,
    row_name,
)
from pcareport.model.frames import component_keys
from pcareport.notes import Note, note
from pcareport.stats.arrays import Mask
from pcareport.stats.stability import too_close

# Kaiser's scale, in four steps.
KMO_GRADES = {0.8: "adequacy.good", 0.6: "adequacy.adequate", 0.5: "adequacy.marginal", 0.0: "adequacy.poor"}
LIMITS = {"t2": "unusual.limit_t2", "spe": "unusual.limit_spe", "mahalanobis": "unusual.limit_mahalanobis"}
# Tucker's congruence from which two axes count as fairly similar (Lorenzo-Seva and ten Berge, 2006).
STABLE = 0.85
LEADS, NEARLY_ALWAYS = 0.4, 0.85
POOR_COMMUNALITY = 0.5
FEW_ROWS = 20
# In standard deviations.
FAR = 4
# Cohen (1988) calls this a medium effect.
WEAK_CORRELATION = 0.3
# A standard deviation, in means. Marks and heights vary less.
WIDE_SPREAD = 0.5
# With more than this share of rows past the limits, it is the data that is not normal.
WIDESPREAD = 0.05


def adequacy(analysis: Analysis) -> list[Note]:
    kmo, bartlett, pca = analysis.kmo, analysis.bartlett, analysis.model.pca
    if pca.levels:
        return [note("adequacy.categories")]
    if kmo is None or bartlett is None:
        return [note("adequacy.few_rows" if analysis.effective_rows <= pca.width else "adequacy.collinear")]
    if bartlett.p_value >= SIGNIFICANT:
        verdict = note("adequacy.unrelated" if has_no_structure(analysis) else "adequacy.undecided")
    elif pca.width == 2:
        verdict = note("adequacy.two_variables")  # KMO is then 0.5 whatever the data
    else:
        verdict = note(KMO_GRADES[max(floor for floor in KMO_GRADES if kmo.overall >= floor)])
    notes = [verdict, note("adequacy.bartlett", chi2=bartlett.chi2, df=bartlett.df, p=bartlett.p_value)]
    return [*notes, note("adequacy.kmo", kmo=kmo.overall)] if pca.width > 2 else notes


def independence(analysis: Analysis) -> list[Note]:
    if not analysis.repeated:
        return []
    counts = {
        "rows": analysis.rows_used,
        "subjects": analysis.scan.subjects,
        "effective": analysis.effective_rows,
    }
    return [note("trust.repeated", column=analysis.model.label, **counts)]


def has_no_structure(analysis: Analysis) -> bool:
    """Neither the table as a whole nor its first component is beyond chance, with rows enough to show it."""
    pca = analysis.model.pca
    if analysis.above_chance or analysis.effective_rows < FEW_ROWS:
        return False
    if analysis.bartlett:
        return analysis.bartlett.p_value >= SIGNIFICANT
    return (
        pca.rank == min(pca.dimensions, pca.count - 1) and not analysis.beats_chance[: analysis.model.k].any()
    )


def standing_out(analysis: Analysis) -> int:
    """The kept components up to the last that beats chance. Two alike in size can hide the first of them."""
    return int(np.flatnonzero(analysis.beats_chance[: analysis.model.k]).max(initial=-1)) + 1


def stands(analysis: Analysis, index: int) -> bool:
    """Whether a component is larger than chance, or else points the same way in other samples."""
    congruence = analysis.intervals.congruence if analysis.intervals else np.empty(0)
    stable = index < len(congruence) and congruence[index] >= STABLE
    return bool(index < standing_out(analysis) or stable) and not has_no_structure(analysis)


def chance(analysis: Analysis) -> Note:
    """Size alone: a small component may still be stable, or tell groups apart."""
    k = analysis.model.k
    small = tuple(component_keys(k)[standing_out(analysis) :])
    if small:
        return note("chance.some", count=len(small), keys=as_span(small))
    return note(
        "chance.more" if analysis.above_chance > k else "chance.all", count=k, real=analysis.above_chance
    )


def limits(analysis: Analysis) -> tuple[Note, ...]:
    return tuple(note(LIMITS[name], limit=at) for name, at in analysis.control.limits.items())


def close_runs(analysis: Analysis, among: int) -> list[Note]:
    """Runs of components too alike in size to tell apart, that start within the first `among`."""
    pca = analysis.model.pca
    close = too_close(pca.values[: among + 1], analysis.effective_rows)
    edges = np.flatnonzero(np.diff(close, prepend=False, append=False))
    return [
        note("close.run", keys=as_span(component_keys(last + 1)[first:]))
        for first, last in edges.reshape(-1, 2)
    ]


def closeness(analysis: Analysis) -> list[Note]:
    runs = close_runs(analysis, analysis.model.k)[:2]
    return runs or [note("close.none")] * bool(analysis.above_chance)


def dominance(analysis: Analysis) -> Note | None:
    variances = analysis.model.pca.sd**2
    largest = int(variances.argmax())
    share = variances[largest] / variances.sum()
    # Over half, by a margin that is wider where there are few columns to share with.
    if share < 0.5 + 0.6 / len(variances):
        return None
    return note(
        "units.correlation" if analysis.model.pca.standardized else "units.covariance",
        variable=analysis.variables[largest],
        share=share,
    )


def written_below_zero(analysis: Analysis) -> Mask:
    """The variables that are amounts with a minus sign, as outflows and drops often are."""
    if analysis.model.preparation.changes:
        return np.zeros(len(analysis.variables), bool)
    values = analysis.original(analysis.scan.sample.values)
    # By count and by size, as a standardized column of rare things is mostly just below zero.
    below = (values < 0).sum(axis=0) > NEARLY_ALWAYS * (values != 0).sum(axis=0)
    below &= -values.clip(max=0).sum(axis=0) > NEARLY_ALWAYS * np.abs(values).sum(axis=0)
    below &= ~np.isin(values, (-1, 0, 1)).all(axis=0)
    for at in np.flatnonzero(below):
        below[at] = not names_a_level(analysis.variables[at])
    return np.asarray(below)


def negative_amounts(analysis: Analysis, components: int) -> list[Note]:
    leads = (np.abs(analysis.components.loadings[:, :components]) >= LEADS).any(axis=1)
    names = tuple(np.compress(leads & written_below_zero(analysis), analysis.variables).tolist())
    return [note("units.negative", count=len(names), names=names)] * bool(names)


def ranks(analysis: Analysis) -> list[Note]:
    """A reader takes high for good, and a high rank is the opposite."""
    leading = naming_drivers(analysis.components.loadings[:, 0])[:3]
    values, rows = analysis.original(analysis.scan.sample.values)[:, leading], analysis.rows_used
    ranked = rows >= FEW_ROWS and all(
        are_places(column) and 0.9 * rows < len(np.unique(column)) and column.max() < 1.2 * rows
        for column in values.T
    )
    return [note("units.ranks")] * ranked


def only_size(analysis: Analysis) -> list[Note]:
    """Counts that all grow together may show no more than how large each row is."""
    loadings, sample = analysis.components.loadings[:, 0], analysis.scan.sample
    leading = naming_drivers(loadings)[:MOST_LED]
    if (
        analysis.time_name
        or analysis.trend
        or analysis.indicators
        or len(leading) < 3
        or (loadings[leading] < 0).any()
    ):
        return []
    values = analysis.original(sample.values)[:, leading]
    whole = (np.isclose(values, np.rint(values), rtol=1e-12) | sample.filled[:, leading]).all(axis=0)
    counts = whole & (values.min(axis=0) >= 0) & (values.std(axis=0) > WIDE_SPREAD * values.mean(axis=0))
    counts &= values.max(axis=0) > LONGEST_SCALE
    return [note("units.size", key=analysis.components.keys[0])] * bool(
        counts[:3].all() and counts.mean() > 0.5
    )


def weakly_related(analysis: Analysis) -> list[Note]:
    """In a long table, a pattern can be beyond chance and yet too faint to matter."""
    pca = analysis.control.correlation
    if pca.values[0] >= 2 or pca.levels or has_no_structure(analysis):
        return []
    strongest = np.abs(np.tril(analysis.correlations(), -1)).max()
    return [note("adequacy.weak", r=strongest)] * bool(strongest < WEAK_CORRELATION)


def uneven_steps(analysis: Analysis) -> list[Note]:
    """A weekend is three days. Steps further apart than that make changes hard to compare."""
    sample = analysis.scan.sample
    times = analysis.times(sample) if analysis.model.preparation.changes else None
    if (
        times is None
        or len(sample) < analysis.rows_used
        or len(steps := np.diff(np.unique(times[np.isfinite(times)]))) < 3
    ):
        return []
    short, long = np.quantile(steps, (0.1, 0.9))
    return [note("prepared.uneven")] * bool(long > 4 * short)


def poorly_described(analysis: Analysis) -> Note | None:
    measured = analysis.communalities.head(len(analysis.variables) - analysis.indicators)
    poor = measured.sort("communality", maintain_order=True)
    names = tuple(poor.filter(poor["communality"] < POOR_COMMUNALITY)["variable"])
    return note("communality.poor", count=len(names), names=names) if names else None


def is_plainly_unusual(analysis: Analysis) -> bool:
    """Whether the most unusual row has a value that a reader would see to be off: by a standard deviation."""
    if not analysis.unusual:
        return False
    row = analysis.unusual[0]
    return row.kind == "extreme" or any(
        abs(cause.value - cause.expected) > analysis.model.pca.sd[cause.variable]
        and not _is_bound(analysis, cause.variable)
        for cause in row.causes
    )


def _is_bound(analysis: Analysis, variable: int) -> bool:
    """A total and its parts suggest each other exactly, whatever the components say."""
    return bool((analysis.control.correlation.vectors[variable] ** 2).sum() < 1 - 1e-6)


def unusual(analysis: Analysis) -> Note:
    if not analysis.control.limits:
        return note("unusual.categories" if analysis.indicators else "unusual.untestable")
    if not analysis.unusual:
        return note("unusual.none")
    rows = tuple(row_name(analysis, row.label) for row in analysis.unusual[:3])
    count = analysis.scan.unusual_count
    # Of a row that is far out, the plainest cause is told. One that breaks a pattern may be nowhere far out.
    first = analysis.unusual[0]
    suggested = (cause for cause in causes(analysis, first) if cause.code == "unusual.pattern")
    row = analysis.scan.unusual
    sizes = np.abs(analysis.control.correlation.standardize(row.values[0])) * ~row.filled[0]
    at = int(sizes.argmax())
    furthest = against_average(analysis, at, analysis.original(row.values[0])[at])
    cause = furthest if first.kind == "extreme" or sizes[at] > FAR else next(suggested, note("unusual.mix"))
    told = {"count": count, "rows": rows, "cause": cause}
    if count > max(WIDESPREAD * analysis.rows_used, 10):
        return note("unusual.widespread", **told)
    return note("unusual.some" if count <= len(rows) else "unusual.many", **told)


def causes(analysis: Analysis, row: UnusualRow) -> tuple[Note, ...]:
    def describe(cause: Cause) -> Note:
        at = cause.variable
        pair = np.zeros((2, len(analysis.variables)))
        pair[:, at] = cause.value, cause.expected
        value, expected = analysis.original(pair)[:, at]
        changes = analysis.model.preparation.changes
        if row.kind == "extreme" or _is_bound(analysis, at) or changes or value == expected:
            return against_average(analysis, at, value)
        figures = {
            "value": quantity(analysis, at, value, expected),
            "expected": quantity(analysis, at, expected, value),
        }
        return note("unusual.pattern", variable=analysis.variables[at], **figures)

    return tuple(map(describe, row.causes))


def power(analysis: Analysis) -> list[Note]:
    notes = [note("derivation.power_start")]
    if keys := tuple(f"PC{m}" for m, check in enumerate(analysis.power, 1) if check.run.restarted):
        notes.append(note("derivation.power_restarted", keys=keys))
    if analysis.rows_used <= len(analysis.variables):
        notes.append(note("derivation.power_gram"))
    return notes


def as_span(keys: Sequence[str]) -> tuple[str, ...] | Note:
    """PC3 to PC7, where they run unbroken."""
    unbroken = 3 <= len(keys) == int(keys[-1][2:]) - int(keys[0][2:]) + 1
    return note("format.span", first=keys[0], last=keys[-1]) if unbroken else tuple(keys)
