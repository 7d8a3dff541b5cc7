"""Page one's finding: what mainly sets the rows apart, and who stands at each end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.findings import trust
from pcareport.findings.categories import Link
from pcareport.findings.cautions import MOSTLY, DominantRow
from pcareport.findings.interpretation import levels
from pcareport.findings.meaning import (
    MOST_LED,
    Meaning,
    how_many,
    naming_drivers,
    row_name,
    sides,
    sole_leaders,
)
from pcareport.notes import Note, note
from pcareport.stats.arrays import Indices

# A category stands for the ends when it accounts for this much of the component: less where rows have names.
SHARE_FOR_NUMBERED, SHARE_FOR_NAMED = 0.2, 0.6
# Beyond these, a row's bare number, or its code, means nothing to a reader.
MOST_NUMBERED_ROWS, MOST_CODED_ROWS = 50, 500
NAME_CHARACTERS, NEARLY_AS_FAR = 60, 0.8
# So many rows within so many standard deviations of each other.
CROWD, TIED = 5, 0.01
DIFFERENCES = {
    "single": "headline.single",
    "loose": "headline.single",
    "inverse": "headline.single",
    "level": "headline.level",
    "overall": "headline.overall",
    "contrast": "headline.contrast",
}


@dataclass(frozen=True)
class Headline:
    sentence: Note
    rows: tuple[int, ...] = ()
    """The positions of those that it names."""


def headline(
    analysis: Analysis, first: Meaning, links: Sequence[Link], dominant: Mapping[int, DominantRow]
) -> Headline:
    if trust.has_no_structure(analysis):
        return Headline(note("headline.no_structure"))
    if 0 in dominant and dominant[0].share > MOSTLY:
        row, variable = dominant[0].row, analysis.variables[dominant[0].variable]
        sizes = np.abs(analysis.control.correlation.standardize(row.values[0]))
        alike = int((sizes > NEARLY_AS_FAR * sizes.max()).sum())
        where = {"row": row_name(analysis, row.labels[0]), "variable": variable}
        sentence = note("headline.one_row", **where)
        if alike > 2:
            sentence = note("headline.one_row_in_many", row=where["row"], many=how_many(alike, len(sizes)))
        return Headline(sentence, tuple(row.positions.tolist()))
    leading = _leading(analysis)
    difference, two_sided = _difference(analysis, first, leading)
    if trust.written_below_zero(analysis)[leading[0]]:
        return Headline(difference)  # its "highest" would be the row with least
    ends, rows = _ends(analysis, links, leading, two_sided)
    return Headline(
        note("headline.with_ends", difference=difference, ends=ends) if ends else difference, rows
    )


def _leading(analysis: Analysis) -> Indices:
    sole = sole_leaders(analysis.model, 1)[0]
    if sole and not analysis.components.rotated:
        return np.array([analysis.variables.index(sole[0])])
    return naming_drivers(analysis.components.loadings[:, 0])


def _difference(analysis: Analysis, first: Meaning, leading: Indices) -> tuple[Note, bool]:
    """The sentence, and whether it names two sides."""
    if first.name.code == "name.given":
        return note("headline.given", name=first.name), False
    loadings = analysis.components.loadings[:, 0]
    shape, high, low = sides(analysis.variables, loadings, leading)
    # Income against spending that is written below zero is no contrast: both are large together.
    by_size = loadings * np.where(trust.written_below_zero(analysis), -1, 1)
    if shape == "contrast" and (by_size[leading] > 0).all():
        shape, high, low = sides(analysis.variables, by_size, leading)
    many = len(high)
    high, low = _few(high or low, 2 if low else 3), _few(low, 2)
    two_sided = shape == "contrast"
    if analysis.components.rotated:
        return note(
            "headline.opposed_themes" if two_sided else "headline.themes",
            count=analysis.model.k,
            high=high,
            low=low,
        ), two_sided
    if analysis.trend:
        values = {"high": high, "low": low}
        along = note("headline.over_time" if analysis.time_name else "headline.down_the_rows")
        return note(
            "headline.opposed_trend" if two_sided else "headline.trend", along=along, **values
        ), two_sided
    if levels(analysis).intersection(high + low):
        return note("headline.kinds" if two_sided else "headline.kind", high=high, low=low), two_sided
    if analysis.model.preparation.changes:
        return note(
            "headline.opposed_moves" if two_sided else "headline.moves", high=high, low=low
        ), two_sided
    if shape == "overall" and many > MOST_LED:
        return note("headline.together", many=how_many(many, len(analysis.variables))), False
    if shape == "level" and many > len(high):
        return note("headline.several", count=many, high=high), False
    shape = "level" if shape == "overall" and many <= 3 else shape
    return note(DIFFERENCES[shape], high=high, low=low), two_sided


def _few(names: tuple[str, ...], most: int) -> tuple[str, ...]:
    """Fewer where they are long."""
    fitting = int((np.cumsum([len(name) for name in names[:most]]) <= NAME_CHARACTERS).sum())
    return names[: max(fitting, 2 if most > 2 else 1)]


def _ends(
    analysis: Analysis, links: Sequence[Link], leading: Indices, two_sided: bool
) -> tuple[Note | None, tuple[int, ...]]:
    """The groups of the map if they tell enough, or else rows; and those rows' positions."""
    ends, roles = (analysis.scan.highest[0], analysis.scan.lowest[0]), analysis.fit.roles
    coded = roles.label is None or roles.excluded.get(roles.label) in ("row_number", "identifier", "date")
    named = bool(analysis.time_name) or not (coded or all(str(end.subjects[0]).isdecimal() for end in ends))
    coloured = analysis.groups and analysis.groups.column
    link = next((one for one in links if one.component == 0 and one.category.name == coloured), None)
    if (
        link
        and link.share >= (SHARE_FOR_NAMED if named else SHARE_FOR_NUMBERED)
        and not link.category.analysed
        and _bears_out(analysis, link, leading)
    ):
        column = link.category.name
        if column.casefold() in link.top.casefold():
            return _at_the_ends(
                two_sided, 1, note("row.named", label=link.top), note("row.named", label=link.bottom)
            ), ()
        groups = {"column": column, "top": link.top, "bottom": link.bottom}
        return note("headline.groups_two_ends" if two_sided else "headline.groups_high_and_low", **groups), ()
    if not named and analysis.scan.by_segment and not coloured:
        centres = [segment.mean[0] for segment in analysis.scan.by_segment]
        first, last = (note("headline.segment", number=centres.index(end(centres)) + 1) for end in (max, min))
        return _at_the_ends(two_sided, 1, first, last), ()
    if not named and analysis.rows_used > (MOST_CODED_ROWS if analysis.label_name else MOST_NUMBERED_ROWS):
        return None, ()
    if two_sided:
        ends = (_fitting(analysis, ends[0], leading, 1), _fitting(analysis, ends[1], leading, -1))
    measured = [
        _borne_out(analysis, end, leading[:3], sign, two_sided)
        for end, sign in zip(ends, (1, -1), strict=True)
    ]
    if not two_sided and measured[0] and (not measured[1] or _is_crowded(analysis, ends[1])):
        ends = (ends[0], ends[1][np.arange(0)])
    elif not all(measured):
        return None, ()
    longest = max(len(str(label)) for end in ends for label in end.labels[:2])
    count = 2 if named and longest <= 16 and analysis.rows_used >= 12 and not analysis.time_name else 1
    count = min(count, *measured[: 1 + bool(len(ends[1]))])
    top, bottom = (tuple(row_name(analysis, label) for label in end.labels[:count]) for end in ends)
    positions = tuple(position for end in ends for position in end.positions[:count].tolist())
    if not bottom:
        return note("headline.highest", count=count, top=top), positions
    if (
        analysis.time_name
        and not analysis.repeated
        and not two_sided
        and analysis.time_name == analysis.model.label
    ):
        return note("headline.peak_and_trough", top=top, bottom=bottom), positions
    return _at_the_ends(two_sided, count, top, bottom), positions


def _bears_out(analysis: Analysis, link: Link, leading: Indices) -> bool:
    """Whether the group at each end is on that side of the average in the variables that are named."""
    assert analysis.groups is not None
    levels, named = analysis.groups.levels, leading[:3]
    if not {link.top, link.bottom} <= set(levels):
        return True
    means = (
        analysis.groups.means[[levels.index(link.top), levels.index(link.bottom)]] - analysis.model.pca.mean
    )
    return bool((means[:, named] * analysis.components.loadings[named, 0] * [[1], [-1]] > 0).all())


def _borne_out(analysis: Analysis, end: Rows, named: Indices, sign: int, fitted: bool) -> int:
    """How many rows, from the furthest, have the named variables measured and on that side of the median."""
    gaps = end.values[:, named] - np.median(analysis.scan.sample.values[:, named], axis=0)
    wrong = (sign * gaps * analysis.components.loadings[named, 0] < 0) & (not fitted)
    return int(np.append((wrong | end.filled[:, named]).any(axis=1), True).argmax())


def _is_crowded(analysis: Analysis, end: Rows) -> bool:
    """Whether many rows all but tie there, as at the low end of sales."""
    scores = analysis.project(end)[:CROWD, 0]
    return len(scores) == CROWD and bool(np.ptp(scores) < TIED * np.sqrt(analysis.components.variances[0]))


def _fitting(analysis: Analysis, end: Rows, contrast: Indices, sign: int) -> Rows:
    """The rows at an end whose own cells bear out "high in" the variables that are named."""
    named, pca = contrast[sign * analysis.components.loadings[contrast, 0] > 0][:2], analysis.model.pca
    high = end.values[:, named] > pca.mean[named] + pca.sd[named] / 4
    return end[np.flatnonzero((high & ~end.filled[:, named]).all(axis=1))]


def _at_the_ends(two_sided: bool, count: int, top: object, bottom: object) -> Note:
    return note(
        "headline.two_ends" if two_sided else "headline.high_and_low", count=count, top=top, bottom=bottom
    )
