"""What each engine's adapter does."""

from typing import NamedTuple, Protocol


class Printout(NamedTuple):
    html: str
    title: str
    author: str | None
    zoom: float
    lacking: set[str]
    """The characters that the embedded fonts lack."""


class Printer(Protocol):
    """Anything that the page asks it to fetch is a FetchRefused."""

    def end_of_summary(self, html: str) -> float | None:
        """In points from the top of page one; None if it is on a later page."""

    def write(self, printout: Printout) -> tuple[bytes, set[str]]:
        """The PDF, and the characters that no font of the system has either."""


class FetchRefused(Exception):
    """Holds the address."""
