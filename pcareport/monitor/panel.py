"""The data as arrays, whose axes are period, subject and measure, in that order."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Self

from pcareport.stats.arrays import Indices, Mask, Matrix


@dataclass(frozen=True, eq=False)
class Panel:
    """Without a label, each group stands in as one subject."""

    periods: tuple[dt.date, ...]
    """Those that have rows."""
    measures: tuple[str, ...]
    summed: Mask
    labelled: bool
    subjects: tuple[str, ...]
    keys: tuple[tuple[str, ...], ...]
    """Each subject's value in each column of the label."""
    groups: tuple[str, ...]
    group_of: Indices
    """By period and subject; one past the last group for none."""
    rows: Matrix
    """By period and subject."""
    subject_days: Matrix
    """By period and subject: the days that have rows."""
    days: Indices
    """By period."""
    usual_days: Indices
    """By period: how many days would have rows, where it has fewer than usual; else 0."""
    covered: Matrix
    """By period, for each measure and the count of rows: the share of a whole one that its days bring."""
    counts: Matrix
    """Cells that are not blank."""
    means: Matrix
    variances: Matrix
    """Of the rows about their mean, dividing by n."""

    def select(self, periods: slice | list[int]) -> Self:
        arrays = (
            "group_of",
            "rows",
            "subject_days",
            "days",
            "usual_days",
            "covered",
            "counts",
            "means",
            "variances",
        )
        days = self.periods[periods] if isinstance(periods, slice) else [self.periods[at] for at in periods]
        return replace(self, periods=tuple(days), **{name: getattr(self, name)[periods] for name in arrays})
