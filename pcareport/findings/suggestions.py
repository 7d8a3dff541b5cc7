"""The options that the analyst might try next. They are no concern of page one's reader."""

import shlex
from collections.abc import Sequence
from itertools import compress

import numpy as np

from pcareport.analysis import Analysis
from pcareport.data.measurements import doubtful_columns
from pcareport.findings.cautions import Caution
from pcareport.notes import Note, note

FEW_MEASUREMENTS = 4
MOST_SPARSE, GOOD_PART = 40, 0.2
REMEDIES = {
    "off_scale": "suggestion.off_scale",
    "trend": "suggestion.trend",
    "skewed": "suggestion.skewed",
    "rows_lost": "suggestion.impute",
}


def suggestions(analysis: Analysis, warnings: Sequence[Caution]) -> list[Note]:
    """First the choice of columns, then each caution's remedy, or else what such tables usually call for."""
    roles, notes = analysis.fit.roles, []
    unasked = [position for position in roles.variables if position not in roles.requested]
    if not roles.rating_scale and (doubtful := doubtful_columns(analysis.table, unasked)):
        notes.append(
            note(
                "suggestion.doubtful",
                count=len(doubtful),
                names=doubtful,
                option=_option("--exclude", doubtful),
            )
        )
    if sparse := _sparse(analysis):
        notes.append(note("suggestion.sparse", option=_option("--column", sparse)))
    for caution in warnings:
        if caution.code in ("totals", "copies"):
            notes.append(
                note("suggestion.exclude", option=_option("--exclude", caution.particulars["variables"]))
            )
        elif caution.code in REMEDIES:
            notes.append(note(REMEDIES[caution.code], **caution.particulars))
    return notes if any("option" in one.particulars for one in warnings) else notes + _usual(analysis)


def _usual(analysis: Analysis) -> list[Note]:
    model, describing = analysis.model, len(analysis.categories)
    if analysis.fit.roles.rating_scale and model.k > 2 and not model.rotation_method:
        return [note("suggestion.rotate")]
    if (
        not analysis.indicators
        and model.pca.standardized
        and describing >= model.pca.width <= FEW_MEASUREMENTS
    ):
        return [note("suggestion.categories", variables=model.pca.width, categories=describing)]
    return []


def _sparse(analysis: Analysis) -> list[str]:
    """Where most measurements were left out as mostly empty: those that a good part of the rows have."""
    roles, table = analysis.fit.roles, analysis.table
    sparse = [position for position, why in roles.excluded.items() if why == "mostly_empty"][:MOST_SPARSE]
    if len(sparse) <= len(roles.variables) or analysis.time_name:  # series of other years would be invented
        return []
    shares = np.isfinite(table.head(sparse).values).mean(axis=0)
    return [table.names[position] for position in compress(sparse, shares > GOOD_PART)]


def _option(flag: str, names: Sequence[str]) -> str:
    """As it can be pasted into a shell."""
    return " ".join(f"{flag} {name if name.isalnum() else shlex.quote(name)}" for name in names)
