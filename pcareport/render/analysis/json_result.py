"""The JSON result of an analysis."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.categories import CategoryEffect
from pcareport.analysis.profiles import Profile
from pcareport.findings.analysis import Findings
from pcareport.model.fit import ROTATIONS
from pcareport.stats.arrays import Vector
from pcareport.stats.groups import Wilks
from pcareport.stats.rotation import correlations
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
    grouped = analysis.groups if analysis.groups and analysis.groups.column else None
    result = {
        "format_version": VERSION,
        "source": analysis.table.name,
        "method": model.method,
        "rows_read": analysis.fit.accumulated.rows,
        "rows_used": pca.count,
        "variables": model.variables,
        "label": model.label,
        "group": grouped and grouped.column,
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
        "names": [translate(component.name) for component in findings.principal[:k]],
        "eigenvectors": pca.vectors[:, :written],
        "loadings": pca.loadings(written),
        "intercepts": analysis.equations.drop("variable").row(-1),
        "communalities": analysis.communalities["communality"].to_numpy(),
        "supplementary": analysis.supplementary.to_dicts() or None,
        model.rotation_method or "varimax": _rotation(analysis, findings, translate),
        "terms": analysis.terms,
        "filled_cells": sum(analysis.filled.values()),
        "effective_rows": analysis.effective_rows,
        "headline": translate(findings.headline),
        "cautions": [
            {"code": one.code, **one.particulars, "text": translate(one.sentence)}
            for one in findings.cautions
        ],
        "categories": [_category(one, k) for one in analysis.categories],
        "segments": _profiles(analysis, analysis.segments, [one.mean for one in analysis.scan.by_segment]),
        "kmo": kmo and asdict(kmo),
        "bartlett": bartlett and asdict(bartlett),
        "intervals": intervals and asdict(intervals),
        "wilks": _wilks(analysis.groups.wilks if analysis.groups else None),
        "groups": grouped
        and _profiles(analysis, analysis.group_profiles, [c.centre for c in grouped.on_scores]),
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
        **dict.fromkeys(("kmo", "bartlett"), "categories" if pca.levels else "singular_matrix"),
        "intervals": "too_few_rows",
        "wilks": "singular_within_groups" if grouped else "no_groups",
        **{
            name: "one_component" if analysis.options.rotate == name else "not_requested"
            for name in ROTATIONS
        },
    }
    absent = {key: reason for key, reason in reasons.items() if result.get(key) is None}
    if "spe" not in analysis.control.limits:
        absent["spe"] = "categories" if pca.levels else "nothing_discarded"
    return {key: value for key, value in result.items() if value is not None} | {"absent": absent}


def _rotation(analysis: Analysis, findings: Findings, translate: Translator) -> dict[str, Any] | None:
    model = analysis.model
    if model.rotation is None:
        return None
    return {
        "loadings": model.pca.loadings(model.k) @ model.rotation,
        "rotation": model.rotation,
        "correlations": correlations(model.rotation),
        "proportion": analysis.components.shares,
        "names": [translate(component.name) for component in findings.components],
    }


def _wilks(test: Wilks | None) -> dict[str, float] | None:
    if test is None:
        return None
    return {"lambda": test.value, "f": test.f, "df1": test.df1, "df2": test.df2, "p_value": test.p_value}


def _profiles(
    analysis: Analysis, profiles: Sequence[Profile], centres: Sequence[Vector]
) -> list[dict[str, Any]]:
    """`centres` are on the reported components."""
    k, components = analysis.model.k, analysis.components
    return [
        {
            "name": profile.name,
            "rows": profile.rows,
            "centroid": np.linalg.solve(components.turn.T, centre)[:k],
            **({"rotated_centroid": centre} if components.rotated else {}),
            "means": profile.means,
            "traits": [asdict(trait) for trait in profile.traits],
            "typical_rows": profile.typical.labels,
        }
        for profile, centre in zip(profiles, centres, strict=True)
    ]


def _category(category: CategoryEffect, k: int) -> dict[str, Any]:
    levels = zip(category.levels, category.counts, category.centres[:, :k], strict=True)
    return {
        "name": category.name,
        "analysed": category.analysed,
        "shares": category.shares[:k],
        "levels": [{"name": name, "rows": rows, "centroid": centre} for name, rows, centre in levels if rows],
    }
