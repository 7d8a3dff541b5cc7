"""Who stands at each end of the first component, as far as their own values bear the headline out."""

from collections.abc import Sequence

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.findings.categories import Link
from pcareport.findings.meaning import row_name
from pcareport.notes import Note, note
from pcareport.stats.arrays import Indices

# A category stands for the ends when it accounts for this much of the component: less where rows have names.
SHARE_FOR_NUMBERED, SHARE_FOR_NAMED = 0.2, 0.6
# Beyond these, a row's bare number, or its code, means nothing to a reader.
MOST_NUMBERED_ROWS, MOST_CODED_ROWS = 50, 500
# So many rows within so many standard deviations of each other.
CROWD, TIED = 5, 0.01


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
        and _groups_fit(analysis, link, leading)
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
        _count_fitting(analysis, end, leading[:3], sign, two_sided)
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


def _groups_fit(analysis: Analysis, link: Link, leading: Indices) -> bool:
    """Whether the group at each end is on that side of the average in the variables that are named."""
    assert analysis.groups is not None
    levels, named = analysis.groups.levels, leading[:3]
    if not {link.top, link.bottom} <= set(levels):
        return True
    means = (
        analysis.groups.means[[levels.index(link.top), levels.index(link.bottom)]] - analysis.model.pca.mean
    )
    return bool((means[:, named] * analysis.components.loadings[named, 0] * [[1], [-1]] > 0).all())


def _count_fitting(analysis: Analysis, end: Rows, named: Indices, sign: int, fitted: bool) -> int:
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
