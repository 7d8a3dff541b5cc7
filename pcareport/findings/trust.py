"""How far the components can be relied on."""

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.outliers import UnusualRow
from pcareport.findings.meaning import SIGNIFICANT, row_name
from pcareport.model.frames import component_keys
from pcareport.notes import Note, note
from pcareport.stats.arrays import rounded
from pcareport.stats.stability import too_close

# Kaiser's scale, in four steps.
KMO_GRADES = ((0.8, "good"), (0.6, "adequate"), (0.5, "marginal"), (0.0, "poor"))
POOR_COMMUNALITY = 0.5
FEW_ROWS = 20
# With more than this share of rows past the limits, it is the data that is not normal.
WIDESPREAD = 0.05


def suitability(analysis: Analysis) -> str | None:
    if analysis.kmo is None or analysis.bartlett is None:
        return None
    if analysis.bartlett.p_value >= SIGNIFICANT:
        return "unrelated" if analysis.rows_used >= FEW_ROWS else "undecided"
    if len(analysis.variables) == 2:
        return "two_variables"  # KMO is then 0.5 whatever the data
    return next(grade for floor, grade in KMO_GRADES if analysis.kmo.overall >= floor)


def adequacy(analysis: Analysis) -> list[Note]:
    kmo, bartlett, pca = analysis.kmo, analysis.bartlett, analysis.model.pca
    if kmo is None or bartlett is None:
        return [note("adequacy.few_rows" if pca.count <= pca.width else "adequacy.collinear")]
    notes = [
        note(f"adequacy.{suitability(analysis)}"),
        note("adequacy.bartlett", chi2=bartlett.chi2, df=bartlett.df, p=bartlett.p_value),
    ]
    if pca.width > 2:
        notes.append(note("adequacy.kmo", kmo=kmo.overall))
    return notes


def is_noise(analysis: Analysis) -> bool:
    """With few rows, nothing above chance is a want of evidence, and no sign of noise."""
    return not analysis.above_chance and analysis.rows_used >= FEW_ROWS


def chance(analysis: Analysis) -> Note:
    k, real = analysis.model.k, analysis.above_chance
    if not real:
        return note("chance.none" if is_noise(analysis) else "chance.few_rows", count=analysis.rows_used)
    if real < k:
        return note("chance.some", count=k - real, keys=_span(real, k))
    return note("chance.all" if real == k else "chance.more", count=k, real=real)


def close_runs(analysis: Analysis, among: int) -> list[Note]:
    """Runs of components too alike in size to tell apart, that start within the first `among`."""
    pca = analysis.model.pca
    close = too_close(pca.values[: among + 1], pca.count)
    edges = np.flatnonzero(np.diff(close, prepend=False, append=False))
    return [note("close.run", keys=_span(int(first), int(last) + 1)) for first, last in edges.reshape(-1, 2)]


def closeness(analysis: Analysis) -> list[Note]:
    first, *rest = close_runs(analysis, analysis.model.k) or [note("close.none")]
    if rest:
        return [first, note("close.also", runs=tuple(Note("close.keys", run.values) for run in rest))]
    return [first] if analysis.above_chance or first.code != "close.none" else []


def dominance(analysis: Analysis) -> Note | None:
    variances = analysis.model.pca.sd**2
    largest = int(variances.argmax())
    share = variances[largest] / variances.sum()
    # Over half, by a margin that is wider where there are few columns to share with.
    if share < 0.5 + 0.6 / len(variances):
        return None
    return note(f"units.{analysis.model.method}", variable=analysis.variables[largest], share=share)


def poorly_described(analysis: Analysis) -> Note | None:
    poor = analysis.communalities.sort("communality", maintain_order=True)
    names = tuple(poor.filter(poor["communality"] < POOR_COMMUNALITY)["variable"])
    return note("communality.poor", count=len(names), names=names) if names else None


def unusual(analysis: Analysis) -> Note:
    if not analysis.control.limits:
        return note("unusual.untestable")
    if not analysis.unusual:
        return note("unusual.none")
    rows = tuple(row_name(analysis, row.label) for row in analysis.unusual[:3])
    count = analysis.scan.unusual_count
    if count > max(WIDESPREAD * analysis.rows_used, 10):
        return note("unusual.widespread", count=count, rows=rows)
    return note("unusual.some" if count <= len(rows) else "unusual.many", count=count, rows=rows)


def causes(analysis: Analysis, row: UnusualRow) -> tuple[Note, ...]:
    sd = analysis.model.pca.sd
    return tuple(
        note(
            f"unusual.{row.kind}",
            variable=analysis.variables[cause.variable],
            value=rounded(cause.value, sd[cause.variable]),
            expected=rounded(cause.expected, sd[cause.variable]),
        )
        for cause in row.causes
    )


def power(analysis: Analysis) -> list[Note]:
    notes = [note("derivation.power_start")]
    if keys := tuple(f"PC{m}" for m, check in enumerate(analysis.power, 1) if check.run.restarted):
        notes.append(note("derivation.power_restarted", keys=keys))
    if analysis.rows_used <= len(analysis.variables):
        notes.append(note("derivation.power_gram"))
    return notes


def cautions(analysis: Analysis) -> list[Note]:
    """For page one, the gravest first."""
    model, notes = analysis.model, []
    if not all(check.passed for check in analysis.checks):
        notes.append(note("caution.checks"))
    if suitability(analysis) == "unrelated":
        notes.append(note("caution.unrelated"))
    if analysis.above_chance < model.k:
        notes.append(chance(analysis))
    if not model.pca.standardized and (dominant := dominance(analysis)):
        notes.append(dominant)
    if model.rows_used < FEW_ROWS and analysis.above_chance:
        notes.append(note("caution.few_rows", count=model.rows_used))
    elif FEW_ROWS <= model.rows_used <= model.pca.width:
        notes.append(note("caution.wide"))
    if analysis.unusual:
        notes.append(unusual(analysis))
    notes += close_runs(analysis, min(model.k, analysis.above_chance))[:1]
    if poor := poorly_described(analysis):
        notes.append(poor)
    return notes


def _span(start: int, stop: int) -> tuple[str, ...] | Note:
    keys = component_keys(stop)[start:]
    return tuple(keys) if len(keys) < 3 else note("format.span", first=keys[0], last=keys[-1])
