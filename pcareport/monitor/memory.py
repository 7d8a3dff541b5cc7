"""What one period's report told its readers, for the next to follow on from."""

import datetime as dt
from typing import Literal

from msgspec import Struct

Kind = Literal["overall", "group", "row", "structure"]
View = Literal["levels", "moves"]


class Episode(Struct, frozen=True, kw_only=True):
    """One measure of a reported change."""

    kind: Kind
    subject: str | None
    variable: str
    partner: str | None = None
    view: View | None = None
    value: float
    expected: float
    p_value: float
    since: dt.date
    state: Literal["open", "ended", "settled"] = "open"
    """Only version 1 kept those that are not open."""


class Axis(Struct, frozen=True):
    vector: dict[str, float]
    leaders: tuple[str, ...]


class Memory(Struct, frozen=True, kw_only=True):
    version: Literal[1, 2] = 2
    """In version 1, the total of a group or of the whole business is divided by its number of subjects."""
    week: dt.date | None
    """The first day of the period."""
    episodes: tuple[Episode, ...] = ()
    axes: tuple[Axis, ...] = ()
    kept: int = 0
