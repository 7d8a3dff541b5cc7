"""The options that the analyst might try next. They are no concern of page one's reader."""

import shlex
from collections.abc import Sequence

from pcareport.analysis import Analysis
from pcareport.data.measurements import doubtful_columns
from pcareport.findings.cautions import Caution
from pcareport.notes import Note, note

FEW_MEASUREMENTS = 4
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
            note("suggestion.doubtful", count=len(doubtful), names=doubtful, option=_exclude(doubtful))
        )
    for caution in warnings:
        if caution.code in ("totals", "copies"):
            notes.append(note("suggestion.exclude", option=_exclude(caution.particulars["variables"])))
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


def _exclude(names: Sequence[str]) -> str:
    """As it can be pasted into a shell."""
    return " ".join(f"--exclude {name if name.isalnum() else shlex.quote(name)}" for name in names)
