"""What the groups show."""

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.groups import Groups
from pcareport.findings.meaning import SIGNIFICANT
from pcareport.notes import Note, note

# By the share of variation, along the directions that separate the groups, that lies between them.
STRENGTHS = ((0.6, "clear"), (0.14, "overlap"), (0.0, "slight"))
# In multiples of the rows that a group needs at the least.
AMPLE = 4


def verdict(analysis: Analysis, groups: Groups) -> Note:
    test = groups.wilks or groups.wilks_on_scores
    if test is None:
        return note("groups.untestable", column=groups.column)
    if test.p_value >= SIGNIFICANT:
        return note("groups.alike", column=groups.column)
    directions = min(test.df1 / (len(groups.levels) - 1), len(groups.levels) - 1)
    # Less what groups drawn at random would show, which is much when there are few rows.
    between = 1 - test.value ** (1 / directions) * (test.df1 + test.df2) / test.df2
    strength = next((name for floor, name in STRENGTHS if between >= floor), "slight")
    along = [
        (1 - found.value, index)
        for index, found in enumerate(groups.by_component[: analysis.model.k])
        if found and found.p_value < SIGNIFICANT / analysis.model.k
    ]
    if not along:
        return note("groups.elsewhere", column=groups.column)
    index = max(along)[1]
    order = np.argsort([cloud.centre[index] for cloud in groups.on_scores])
    top, bottom = groups.levels[order[-1]], groups.levels[order[0]]
    return note(f"groups.{strength}", column=groups.column, key=f"PC{index + 1}", top=top, bottom=bottom)


def evidence(groups: Groups) -> list[Note]:
    test = groups.wilks or groups.wilks_on_scores
    if test is None:
        return []
    figures = {"value": test.value, "f": test.f, "df1": test.df1, "df2": test.df2, "p": test.p_value}
    return [
        note("groups.wilks" if groups.wilks else "groups.wilks_on_scores", **figures),
        note("groups.wilks_scale"),
    ]


def nearness(analysis: Analysis, groups: Groups) -> list[Note]:
    notes = []
    counts = analysis.scan.nearest_counts
    if judged := int(counts.sum()):
        strays = judged - int(np.trace(counts))
        notes.append(note("groups.strays" if strays else "groups.no_strays", count=strays, judged=judged))
        if any(groups.on_scores[code].count < AMPLE * groups.rows_needed for code in groups.own_whitening):
            notes.append(note("groups.flattered"))
    lacking = [code for code in range(len(groups.levels)) if code not in groups.own_whitening]
    small = tuple(
        groups.levels[code] for code in lacking if groups.on_scores[code].count < groups.rows_needed
    )
    flat = tuple(groups.levels[code] for code in lacking if groups.levels[code] not in small)
    if small:
        notes.append(note("groups.small", count=len(small), names=small, needed=groups.rows_needed))
    if flat:
        notes.append(note("groups.flat", names=flat))
    return notes
