"""A change as it is reported."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal

from pcareport.comparison.memory import View
from pcareport.comparison.panel import Kind

Status = Literal["new", "continuing", "resolved"]


@dataclass(frozen=True)
class Driver:
    """In original units, as a mean per row; for a change of structure, a correlation."""

    variable: str
    value: float
    usual: float
    expected: float
    """What it would be, had the subject moved with the rest."""
    partner: str | None = None

    @property
    def change(self) -> float | None:
        """As a fraction of the usual value, where that means something."""
        return self.value / self.usual - 1 if self.partner is None and self.value >= 0 < self.usual else None


@dataclass(frozen=True)
class Change:
    kind: Kind
    subject: str | None
    status: Status
    since: dt.date | None
    p_value: float
    """The chance of so strong a finding anywhere in a quiet report, as of the week in which it was found."""
    drivers: tuple[Driver, ...]
    view: View | None
    """For structure: whether the rows' values, or their moves from their own usual, relate differently."""
    importance: float
