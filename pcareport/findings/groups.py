"""What the groups and the segments show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.groups import Groups
from pcareport.analysis.profiles import Profile, Trait
from pcareport.findings.categories import FEWEST_ROWS
from pcareport.findings.meaning import SIGNIFICANT, average, row_name
from pcareport.notes import Note, note

# By the share of variation, along the directions that separate the groups, that lies between them.
CLEAR, OVERLAPPING = 0.6, 0.14
# In multiples of the rows that a group needs at the least.
AMPLE = 4


@dataclass(frozen=True)
class ProfileText:
    profile: Profile
    traits: tuple[Note, ...]
    typical: tuple[Note, ...]


def verdict(groups: Groups) -> Note:
    test = groups.wilks or groups.wilks_on_scores
    if test is None or sum(cloud.count >= FEWEST_ROWS for cloud in groups.on_scores) < 2:
        return note("groups.untestable", column=groups.column)
    if test.p_value >= SIGNIFICANT:
        return note("groups.alike", column=groups.column)
    directions = min(test.df1 / (len(groups.levels) - 1), len(groups.levels) - 1)
    # Less what groups drawn at random would show, which is much when there are few rows.
    between = 1 - test.value ** (1 / directions) * (test.df1 + test.df2) / test.df2
    if between >= CLEAR:
        return note("groups.clear", column=groups.column)
    return note("groups.overlap" if between >= OVERLAPPING else "groups.slight", column=groups.column)


def segment_verdict(analysis: Analysis) -> Note | None:
    if not analysis.segments:
        return note("segments.none") if analysis.options.segments else None
    return note(
        "segments.apart" if analysis.segments_stand_apart else "segments.slices", count=len(analysis.segments)
    )


def describe(analysis: Analysis, profiles: Sequence[Profile]) -> list[ProfileText]:
    def trait(one: Trait) -> Note:
        if one.level is not None:
            return note(
                "profile.level", column=one.column, level=one.level, share=one.value, overall=one.overall
            )
        at = analysis.variables.index(one.column)
        value, overall = average(analysis, at, one.value), average(analysis, at, one.overall)
        return note(
            "profile.high" if one.gap > 0 else "profile.low",
            variable=one.column,
            value=value,
            overall=overall,
        )

    return [
        ProfileText(
            profile,
            (tuple(map(trait, profile.traits)) or (note("profile.average"),))
            if profile.rows >= FEWEST_ROWS
            else (note("profile.too_few"),),
            tuple(row_name(analysis, label) for label in profile.typical.labels),
        )
        for profile in profiles
    ]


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
