"""What the reader must be told of how a figure or a table was made."""

from dataclasses import dataclass
from typing import Literal

from pcareport.analysis import Analysis
from pcareport.notes import Note, note

Companion = Literal["series", "means", "subjects", "curves"]
_COMPANIONS = {
    "series": "guide.series",
    "means": "guide.means",
    "subjects": "guide.subjects",
    "curves": "guide.curves",
}


@dataclass(frozen=True)
class MapStyle:
    """What a score map holds besides its points."""

    arrows: bool = False
    levels: bool = False
    centres: bool = False
    ellipses: bool = False
    compressed: bool = False


def key_map(analysis: Analysis, style: MapStyle, companion: Companion | None) -> list[Note]:
    notes = [note("guide.key"), *_conventions(analysis, style)]
    return [*notes, note(_COMPANIONS[companion])] if companion else notes


def score_maps(analysis: Analysis, style: MapStyle) -> list[Note]:
    return [note("guide.scores"), *_conventions(analysis, style)]


def circles(analysis: Analysis, thinned: bool) -> list[Note]:
    notes = [note("guide.circle")] + [note("guide.some_arrows")] * thinned
    return notes + [note("guide.supplementary")] * bool(analysis.supplementary.height)


def loadings(
    analysis: Analysis, variables: int, components: int, contributions: bool, cos2: bool
) -> list[Note]:
    """Of a table that has room for so many variables and components, and perhaps for the last two."""
    return [
        note("variables.pattern" if analysis.model.rotation_method == "promax" else "variables.loading"),
        *[note("variables.contribution")] * contributions,
        *[note("variables.cos2")] * cos2,
        note("variables.communality"),
        *_part(analysis, variables, components),
    ]


def coefficients(analysis: Analysis, variables: int, components: int) -> list[Note]:
    standardized = analysis.model.pca.standardized
    return [
        note("variables.equations_correlation" if standardized else "variables.equations_covariance"),
        *[note("variables.indicators")] * bool(analysis.indicators),
        *_part(analysis, variables, components),
    ]


def _part(analysis: Analysis, variables: int, components: int) -> list[Note]:
    width, kept = len(analysis.variables), analysis.model.k
    notes = [note("variables.some", shown=variables, variables=width)] * (variables < width)
    notes += [note("variables.some_components", shown=components, kept=kept)] * (components < kept)
    return notes + [note("variables.workbook")] * bool(notes)


def _conventions(analysis: Analysis, style: MapStyle) -> list[Note]:
    notes = [note("guide.arrows")] * style.arrows + [note("guide.levels")] * style.levels
    if style.centres:
        notes.append(note("guide.groups" if style.ellipses else "guide.centres"))
    if style.compressed:
        notes.append(note("guide.compressed"))
    if analysis.model.k == 1:
        notes.append(note("guide.second_not_kept" if analysis.plotted > 1 else "guide.one_line"))
    if len(analysis.scan.sample) < analysis.rows_used:
        notes.append(note("guide.sampled", shown=len(analysis.scan.sample), rows=analysis.rows_used))
    return notes
