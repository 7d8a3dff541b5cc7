"""Who stands at each end of the first component, as far as their own values bear the headline out."""

from collections.abc import Mapping, Sequence

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.findings.categories import Link
from pcareport.findings.meaning import row_name
from pcareport.notes import Note, note
from pcareport.stats.arrays import Indices
from pcareport.width import length

# A category stands for the ends when it accounts for this much of the component: less where rows have names.
SHARE_FOR_NUMBERED, SHARE_FOR_NAMED = 0.2, 0.6
# Beyond these, a row's bare number, or its code, means nothing to a reader.
MOST_NUMBERED_ROWS, MOST_CODED_ROWS = 50, 500
# So many rows within so many standard deviations of each other.
CROWD, TIED = 5, 0.01
LONGEST_SIDES, WITHIN_REACH = 50, 0.8


def who_stands_at_the_ends(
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
        and _groups_fit(analysis, link, leading, two_sided)
    ):
        column = link.category.name
        if column.casefold() in link.top.casefold():
            return _at_the_ends(
                analysis,
                leading,
                two_sided,
                1,
                note("row.named", label=link.top),
                note("row.named", label=link.bottom),
            ), ()
        groups = {"column": column, "top": link.top, "bottom": link.bottom}
        if two_sided:
            return _two_ends(analysis, leading, groups), ()
        return note("headline.groups_high_and_low", **groups), ()
    if not named and analysis.scan.by_segment and not coloured:
        centres = [segment.mean[0] for segment in analysis.scan.by_segment]
        first, last = (note("headline.segment", number=centres.index(end(centres)) + 1) for end in (max, min))
        return _at_the_ends(analysis, leading, two_sided, 1, first, last), ()
    if not named and analysis.rows_used > (MOST_CODED_ROWS if analysis.label_name else MOST_NUMBERED_ROWS):
        return None, ()
    ends = (
        _fitting(analysis, ends[0], leading, 1, two_sided),
        _fitting(analysis, ends[1], leading, -1, two_sided),
    )
    if not len(ends[0]) or (two_sided and not len(ends[1])):
        return None, ()
    longest = max(len(str(label)) for end in ends for label in end.labels[:2])
    count = 2 if named and longest <= 16 and analysis.rows_used >= 12 and not analysis.time_name else 1
    count = min(count, len(ends[0]), len(ends[1]) or count)
    top, bottom = (tuple(row_name(analysis, label) for label in end.labels[:count]) for end in ends)
    positions = tuple(position for end in ends for position in end.positions[:count].tolist())
    return _at_the_ends(analysis, leading, two_sided, count, top, bottom), positions


def _groups_fit(analysis: Analysis, link: Link, leading: Indices, two_sided: bool) -> bool:
    """Whether the group at each end is on that side of the average in the variables that are named.

    At an end of a contrast, it must also be within reach of the highest in that end's own variable.
    """
    assert analysis.groups is not None
    levels, named = analysis.groups.levels, leading[:3]
    if not {link.top, link.bottom} <= set(levels):
        return True
    means = analysis.groups.means - analysis.model.pca.mean
    ends = [levels.index(link.top), levels.index(link.bottom)]
    if two_sided:
        own = means[:, _sides(analysis, leading)]
        if (np.diag(own[ends]) < WITHIN_REACH * np.nanmax(own, axis=0)).any():
            return False
    return bool((means[ends][:, named] * analysis.components.loadings[named, 0] * [[1], [-1]] > 0).all())


def _sides(analysis: Analysis, leading: Indices) -> list[int]:
    """The variable that leads each side of a contrast."""
    upward = analysis.components.loadings[leading, 0] > 0
    return [int(leading[side][0]) for side in (upward, ~upward)]


def _fitting(analysis: Analysis, end: Rows, leading: Indices, sign: int, two_sided: bool) -> Rows:
    """The rows at an end that have the named variables measured, and in the outer third on that side.

    The end of a contrast is called after one variable, in which they must be in the outer tenth.
    """
    pulls = sign * analysis.components.loadings[:, 0]
    named = leading[pulls[leading] > 0][:2] if two_sided else leading[:3]
    third, tenth = np.quantile(analysis.scan.sample.values[:, named] * pulls[named], (2 / 3, 0.9), axis=0)
    bounds = np.append(tenth[0], third[1:]) if two_sided else third
    fits = ((end.values[:, named] * pulls[named] >= bounds) & ~end.filled[:, named]).all(axis=1)
    if two_sided:
        return end[np.flatnonzero(fits)]
    # These are called the highest or the lowest, so none may be passed over, and they must not all but tie.
    scores = analysis.project(end)[:CROWD, 0]
    crowded = len(scores) == CROWD and np.ptp(scores) < TIED * np.sqrt(analysis.components.variances[0])
    return end[np.flatnonzero(np.logical_and.accumulate(fits) & (not crowded))]


def _at_the_ends(
    analysis: Analysis, leading: Indices, two_sided: bool, count: int, top: object, bottom: object
) -> Note:
    ends = {"count": count, "top": top, "bottom": bottom}
    if two_sided:
        return _two_ends(analysis, leading, ends)
    if analysis.model.preparation.changes:
        return note("headline.changes" if bottom else "headline.highest_change", **ends)
    if analysis.time_name == analysis.model.label and analysis.time_name and bottom and not analysis.repeated:
        return note("headline.peak_and_trough", **ends)
    return note("headline.high_and_low" if bottom else "headline.highest", **ends)


def _two_ends(analysis: Analysis, leading: Indices, ends: Mapping[str, object]) -> Note:
    """Each end of a contrast is called after its leading variable, unless that is too long to say again."""
    high, low = (analysis.variables[at] for at in _sides(analysis, leading))
    if length(high + low) > LONGEST_SIDES:
        return note("headline.groups_at_ends" if "column" in ends else "headline.at_ends", **ends)
    return note(
        "headline.groups_two_ends" if "column" in ends else "headline.two_ends", high=high, low=low, **ends
    )
