"""The JSON result of an analysis."""

from dataclasses import asdict
from typing import Any

from pcareport.analysis import Analysis
from pcareport.analysis.groups import Groups
from pcareport.findings.analysis import Findings
from pcareport.stats.groups import Wilks
from pcareport.text.translator import Translator

VERSION = 1
# Beyond this many variables, only the kept components are written, and no matrix.
MOST_IN_FULL = 300


def as_json(analysis: Analysis, findings: Findings, translate: Translator) -> dict[str, Any]:
    """What does not apply is left out, and `absent` says why."""
    model, pca, k = analysis.model, analysis.model.pca, analysis.model.k
    small = pca.width <= MOST_IN_FULL
    written = pca.rank if small else k
    kmo, bartlett, intervals = analysis.kmo, analysis.bartlett, analysis.intervals
    result = {
        "format_version": VERSION,
        "source": analysis.table.name,
        "method": model.method,
        "rows_read": analysis.fit.accumulated.rows,
        "rows_used": pca.count,
        "variables": model.variables,
        "label": model.label,
        "group": analysis.groups and analysis.groups.column,
        "excluded_columns": analysis.excluded_columns.to_dicts(),
        "notes": [translate(found) for found in findings.reading + findings.account],
        "missing_cells": analysis.fit.accumulated.blanks,
        "means": pca.mean,
        "sds": pca.sd,
        "correlation_matrix": analysis.correlations() if small else None,
        "eigenvalues": pca.values,
        "proportion": pca.proportion,
        "cumulative": pca.cumulative,
        "selection": asdict(model.selection) | {"parallel": analysis.above_chance},
        "chance_eigenvalues": analysis.chance,
        "names": [translate(component.name) for component in findings.components[:k]],
        "eigenvectors": pca.vectors[:, :written],
        "loadings": pca.loadings(written),
        "intercepts": analysis.equations.drop("variable").row(-1),
        "communalities": analysis.communalities["communality"].to_numpy(),
        "supplementary": analysis.supplementary.to_dicts() or None,
        "varimax": _varimax(analysis, findings, translate),
        "kmo": kmo and asdict(kmo),
        "bartlett": bartlett and asdict(bartlett),
        "intervals": intervals and asdict(intervals),
        "wilks": _wilks(analysis.groups.wilks if analysis.groups else None),
        "groups": analysis.groups and _groups(analysis.groups, k),
        "limits": analysis.control.limits,
        "unusual_count": analysis.scan.unusual_count,
        "unusual_rows": [
            {"label": row.label, "variables": [model.variables[cause.variable] for cause in row.causes]}
            | {name: getattr(row, name) for name in analysis.control.limits}
            for row in analysis.unusual
        ],
        "checks": [asdict(check) | {"passed": check.passed} for check in analysis.checks],
    }
    reasons = {
        "kmo": "singular_matrix",
        "bartlett": "singular_matrix",
        "intervals": "too_few_rows",
        "wilks": "singular_within_groups" if analysis.groups else "no_groups",
        "varimax": "one_component" if analysis.options.rotate else "not_requested",
    }
    absent = {key: reason for key, reason in reasons.items() if result[key] is None}
    if "spe" not in analysis.control.limits:
        absent["spe"] = "nothing_discarded"
    return {key: value for key, value in result.items() if value is not None} | {"absent": absent}


def _varimax(analysis: Analysis, findings: Findings, translate: Translator) -> dict[str, Any] | None:
    model = analysis.model
    if model.rotation is None:
        return None
    return {
        "loadings": model.pca.loadings(model.k) @ model.rotation,
        "rotation": model.rotation,
        "proportion": [component.share for component in findings.rotated],
        "names": [translate(component.name) for component in findings.rotated],
    }


def _wilks(test: Wilks | None) -> dict[str, float] | None:
    if test is None:
        return None
    return {"lambda": test.value, "f": test.f, "df1": test.df1, "df2": test.df2, "p_value": test.p_value}


def _groups(groups: Groups, k: int) -> list[dict[str, Any]]:
    pairs = zip(groups.levels, groups.on_scores, strict=True)
    return [{"name": level, "rows": cloud.count, "centroid": cloud.centre[:k]} for level, cloud in pairs]
