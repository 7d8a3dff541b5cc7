"""The arrays that the tests take and give. Their axes are week, subject and variable, in that order."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcareport.stats.arrays import Indices, Mask, Matrix, Vector

Kind = Literal["overall", "group", "row", "structure"]


@dataclass(frozen=True)
class Panel:
    """The baseline weeks and, last, the judged one. NaN is a blank, or a label without a row."""

    values: Matrix
    times: Vector
    """In weeks; they may have gaps."""
    variables: tuple[str, ...]
    labels: tuple[str, ...] | None
    """Without labels, the rows of different weeks have only their group in common."""
    groups: tuple[str, ...]
    group_of: Indices
    """Each row's position in `groups`; one past the end where it has none."""

    @property
    def labelled(self) -> bool:
        return self.labels is not None

    def subjects(self, kind: Kind) -> tuple[str | None, ...]:
        return self.groups if kind == "group" else (self.labels or ()) if kind == "row" else (None,)

    def find(self, kind: Kind, subject: str | None, variable: str) -> tuple[int, int] | None:
        subjects = self.subjects(kind)
        if subject not in subjects or variable not in self.variables:
            return None
        return subjects.index(subject), self.variables.index(variable)

    def members(self, kind: Kind, subject: int) -> Indices:
        if kind == "row":
            return np.array([subject])
        return np.flatnonzero(self.group_of == subject) if kind == "group" else np.arange(len(self.group_of))


@dataclass(frozen=True)
class Known:
    """What earlier reports said about the subjects of one kind."""

    spells: Mask
    """Baseline weeks that were reported as changed, and so say nothing about what is usual."""
    direction: Matrix
    """1 or -1 where a change is still open, else 0."""


@dataclass(frozen=True)
class Evidence:
    """The judged week of each subject and variable, on the transformed scale. NaN is "cannot tell"."""

    gaps: Matrix
    """Every week's distance from what was expected of the judged one."""
    z: Matrix
    chance: Matrix
    """That a quiet week shows as much anywhere among these subjects; 1 where a change is already open."""
    usual_weeks: Mask
    drifting: Mask
    shared: Matrix
    """The clear shift of a wider set, which `gaps` leave out."""

    @property
    def gap(self) -> Matrix:
        return np.asarray(self.gaps[-1])
