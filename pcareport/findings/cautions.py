"""What would mislead a reader who took the components at face value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.analysis.scan import END_ROWS
from pcareport.findings import trust
from pcareport.findings.meaning import against_average, average, row_name
from pcareport.model.screen import MOST_DROPPED
from pcareport.notes import Note, note
from pcareport.stats.totals import total_columns

# One row's share of a component: enough to warn of, and enough to name the component after it.
LEANS, MOSTLY = 0.25, 0.5
# Of the variance that a component has beyond that of one variable.
OUTLASTING = 0.8
# In a smaller table an ordinary row can hold a quarter.
ROWS_FOR_LEANING, ROWS_FOR_MOSTLY = 30, 10
# Rows that were left out differ by this many standard deviations, and by three standard errors.
DROPPED_GAP = 0.4
# The correlation from which a column only repeats another.
COPY, EXACT_COPY, MOST_COMPARED = 0.999, 1 - 1e-9, 300

Code = Literal[
    "failed_check",
    "no_structure",
    "off_scale",
    "trend",
    "dominant_rows",
    "skewed",
    "totals",
    "copies",
    "rows_lost",
    "dominant_variable",
    "few_rows",
]


@dataclass(frozen=True)
class Caution:
    code: Code
    sentence: Note
    particulars: Mapping[str, Any]


@dataclass(frozen=True)
class DominantRow:
    row: Rows
    share: float
    variable: int
    """The one in which it lies furthest out."""
    others: int
    """How many more rows lie far out on the component, and `joint_share` what all of them hold."""
    joint_share: float
    alone: bool
    """Whether the component is that row's doing, and would not be there without it."""


def cautions(analysis: Analysis, dominating: Mapping[int, DominantRow]) -> list[Caution]:
    """The gravest first."""
    model, found = analysis.model, []
    if failed := [check.code for check in analysis.checks if not check.passed]:
        found.append(Caution("failed_check", note("caution.checks"), {"checks": failed}))
    if trust.has_no_structure(analysis):
        found.append(Caution("no_structure", note("caution.no_structure"), {}))
    # Some items of any survey look so, because some people favour the extremes.
    if (scale := analysis.fit.roles.rating_scale) and 2 * analysis.off_scale > model.pca.width:
        answer = {"answer": scale[1], "items": analysis.off_scale}
        sentence = note("caution.off_scale", **answer)
        found.append(Caution("off_scale", sentence, answer | {"option": f"--missing-value {scale[1]}"}))
    if trend := analysis.trend:
        shares = {"share": model.pca.proportion[0], "share_of_changes": trend.share_of_changes}
        if analysis.time_name:
            sentence = note("caution.other_trend" if trend.other_pattern else "caution.trend", **shares)
        else:
            sentence = note("caution.undated_trend")
        found.append(Caution("trend", sentence, shares | {"option": "--transform change"}))
    for index, dominant in dominating.items():
        key = analysis.components.keys[index]
        particulars = {"component": key, "rows": dominant.row.labels, "share": dominant.share}
        found.append(Caution("dominant_rows", leaning(analysis, key, dominant), particulars))
    if not trend and (skew := analysis.skew):
        pull = dict(
            zip(analysis.variables, np.abs(analysis.components.loadings[:, :2]).max(axis=1), strict=True)
        )
        names = tuple(sorted(skew.columns, key=lambda name: -pull[name]))
        sentence = note("caution.skewed", count=len(names), names=names)
        particulars = {"variables": skew.columns, "agreement": skew.agreement, "option": "--transform auto"}
        found.append(Caution("skewed", sentence, particulars))
    # A trend, or a few huge rows, make any columns look nearly like copies.
    found += (_totals(analysis) or _copies(analysis, EXACT_COPY if found else COPY)) + _rows_lost(analysis)
    if not model.pca.standardized and (dominance := trust.dominance(analysis)):
        found.append(Caution("dominant_variable", dominance, dominance.values))
    if analysis.effective_rows < trust.FEW_ROWS:
        rows = {"rows": model.rows_used, "effective_rows": analysis.effective_rows}
        found.append(
            Caution(
                "few_rows",
                note("caution.few_subjects" if analysis.repeated else "caution.few_rows", **rows),
                rows,
            )
        )
    return found


def dominant_rows(analysis: Analysis) -> dict[int, DominantRow]:
    """By kept component, where one row, or a few, hold much of it."""
    rows, found = analysis.rows_used, {}
    least = LEANS if rows >= ROWS_FOR_LEANING else MOSTLY if rows >= ROWS_FOR_MOSTLY else np.inf
    for index, ends in enumerate(
        zip(analysis.scan.highest[: analysis.model.k], analysis.scan.lowest, strict=False)
    ):
        both = Rows.joined([end[np.arange(min(END_ROWS, len(end)))] for end in ends])
        shares = analysis.project(both)[:, index] ** 2 / (analysis.components.variances[index] * (rows - 1))
        far = shares > max(trust.FAR**2 / rows, LEANS / 4)
        if max(shares.max(), shares[far].sum()) > least:
            row = both[shares.argmax(keepdims=True)]
            pull = analysis.model.pca.standardize(row.values[0]) * analysis.components.loadings[:, index]
            variable, others = int(np.abs(pull * ~row.filled[0]).argmax()), max(int(far.sum()) - 1, 0)
            alone = bool(shares.max() > MOSTLY) and not _outlasts(analysis, index, row)
            found[index] = DominantRow(
                row, float(shares.max()), variable, others, float(shares[far].sum()), alone
            )
    return found


def _outlasts(analysis: Analysis, index: int, row: Rows) -> bool:
    """Whether its variables go together nearly as much without that row, as counts do without a capital."""
    sample, loadings = analysis.scan.sample, analysis.components.loadings[:, index]
    rest = sample.values[sample.positions != row.positions[0]]
    spread = rest.std(axis=0)
    variance = (rest / np.where(spread > 0, spread, np.inf) @ loadings).var() / (loadings @ loadings)
    return bool(variance - 1 > OUTLASTING * (loadings @ loadings - 1) > OUTLASTING)


def _extreme_value(analysis: Analysis, dominant: DominantRow) -> Note:
    at, name = dominant.variable, analysis.variables[dominant.variable]
    if at >= len(analysis.variables) - analysis.indicators:
        return note("gist.is", name=name)
    return against_average(analysis, at, analysis.original(dominant.row.values[0])[at])


def leaning(analysis: Analysis, key: str, dominant: DominantRow) -> Note:
    told = {
        "key": key,
        "row": row_name(analysis, dominant.row.labels[0]),
        "value": _extreme_value(analysis, dominant),
    }
    if dominant.alone:
        return note("caution.mostly_one_row", share=dominant.share, **told)
    if dominant.others:
        return note("caution.leans_on_rows", share=dominant.joint_share, count=dominant.others + 1, **told)
    return note("caution.leans_on_one_row", share=dominant.share, **told)


def _copies(analysis: Analysis, least: float) -> list[Caution]:
    """Unless most columns are, as in a spectrum."""
    width = len(analysis.variables) - analysis.indicators
    if not 3 < width <= MOST_COMPARED or analysis.rows_used < trust.FEW_ROWS:
        return []
    alike = np.tril(np.abs(analysis.correlations(slice(width))) >= least, -1)
    repeating = alike.any(axis=1)
    if not 0 < 2 * repeating.sum() <= width:
        return []
    alike[:, repeating] = False  # a copy is not itself an original
    copies = np.flatnonzero(alike.any(axis=1))
    names, originals = (
        tuple(dict.fromkeys(analysis.variables[i] for i in each))
        for each in (copies, alike[copies].argmax(axis=1))
    )
    sentence = note("caution.copies", count=len(names), names=names, originals=originals)
    return [Caution("copies", sentence, {"variables": names, "originals": originals})]


def _totals(analysis: Analysis) -> list[Caution]:
    width, sample = len(analysis.variables) - analysis.indicators, analysis.scan.sample
    complete = ~sample.filled.any(axis=1)
    if not (3 < width <= MOST_COMPARED and complete.any()) or analysis.model.preparation.changes:
        return []
    totals = total_columns(analysis.original(sample.values)[complete, :width])
    if not (names := tuple(analysis.variables[at] for at in totals)):
        return []
    return [Caution("totals", note("caution.totals", count=len(names), names=names), {"variables": names})]


def _rows_lost(analysis: Analysis) -> list[Caution]:
    accumulated = analysis.fit.accumulated
    (counts, sums), mean, sd = analysis.scan.dropped, analysis.scan.measured, analysis.scan.units[1]
    theirs = sums / np.maximum(counts, 1)
    gaps = np.abs(theirs - mean) / sd
    gaps *= (counts >= 3) & (gaps >= DROPPED_GAP) & (gaps**2 * counts > 9 * (1 + counts / analysis.rows_used))
    gaps = gaps[: 0 if analysis.model.preparation.changes else len(gaps) - analysis.indicators]
    differing = [int(i) for i in np.argsort(-gaps, kind="stable")[:2] if gaps[i]]
    share = accumulated.dropped / accumulated.rows_with_values
    if not differing and share <= MOST_DROPPED:
        return []
    differences = tuple(
        note(
            "caution.against",
            variable=analysis.variables[i],
            value=average(analysis, i, theirs[i]),
            rest=average(analysis, i, mean[i]),
        )
        for i in differing
    )
    sentence = note(
        "caution.lost_rows_differ" if differing else "caution.rows_lost",
        count=accumulated.dropped,
        share=share,
        differences=differences,
    )
    listed = [
        {"variable": analysis.variables[i], "dropped": theirs[i], "analysed": mean[i]} for i in differing
    ]
    return [
        Caution("rows_lost", sentence, {"rows": accumulated.dropped, "share": share, "differences": listed})
    ]
