"""What one week's comparison hands to the next."""

import datetime as dt
from typing import Literal

from msgspec import Struct

from pcareport.comparison.panel import Kind

View = Literal["levels", "moves"]


class Episode(Struct, frozen=True, kw_only=True):
    """One variable of a reported change, as it stood when it was found."""

    kind: Kind
    subject: str | None
    variable: str
    partner: str | None = None
    view: View | None = None
    value: float
    expected: float
    p_value: float
    since: dt.date
    until: dt.date
    """The last week in which it was seen."""
    state: Literal["open", "ended", "settled"] = "open"
    """A settled change never went away, but has become the usual level."""

    @property
    def direction(self) -> int:
        return 1 if self.value > self.expected else -1

    def covers(self, week: dt.date) -> bool:
        return self.state != "settled" and self.since <= week and (self.state == "open" or week <= self.until)


class Axis(Struct, frozen=True):
    vector: dict[str, float]
    leaders: tuple[str, ...]


class Memory(Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    week: dt.date | None
    episodes: tuple[Episode, ...] = ()
    axes: tuple[Axis, ...] = ()
    kept: int = 0
