"""The rows of page one's tables, as text."""

from dataclasses import dataclass
from itertools import accumulate
from math import ceil

from pcareport.findings.comparison import listed_name, most_moved
from pcareport.findings.comparison_changes import are_close, figure, mover_name, signed_gap
from pcareport.monitor import Comparison
from pcareport.notes import Note
from pcareport.text import digits
from pcareport.text.translator import Translator
from pcareport.width import length

LINE_HEIGHT, NAME_COLUMNS = 12, 22


@dataclass(frozen=True)
class Line:
    name: str
    variable: str
    cells: list[str]
    """Now, expected and their difference; for a measure also the period before and last year."""
    changed: bool


@dataclass(frozen=True)
class Lines:
    comparison: Comparison
    translate: Translator

    def measures(self, most: int) -> list[Line]:
        keys = ("value", "usual", "previous", "last_year")
        return [
            self._line(
                listed_name(self.comparison, row["variable"]),
                row["variable"],
                [row[key] for key in keys],
                row["changed"],
            )
            for row in most_moved(self.comparison, most).to_dicts()
        ]

    def movers(self, most: int, room: float | None = None) -> list[Line]:
        """`room` is the height, in points, that they may take in half the page's width."""
        comparison = self.comparison
        listed = {(change.kind, change.subject) for change in comparison.details}
        lines = [
            self._line(
                mover_name(comparison, one),
                one.variable,
                [one.value, one.usual],
                (one.kind, one.subject) in listed,
            )
            for one in comparison.movers[:most]
        ]
        heights = accumulate(LINE_HEIGHT * ceil(length(line.name) / NAME_COLUMNS) for line in lines)
        return lines[: max(sum(height <= room for height in heights), 1)] if room else lines

    def _line(self, name: Note, variable: str, values: list[float | None], changed: bool) -> Line:
        value, usual = values[:2]
        close = are_close(value, usual)
        cells = [
            digits.ABSENT if one is None else self.translate(figure(self.comparison, variable, one, close))
            for one in values
        ]
        move = (
            digits.ABSENT
            if value is None or usual is None
            else self.translate(signed_gap(self.comparison, variable, value, usual))
        )
        return Line(self.translate(name), variable, [*cells[:2], move, *cells[2:]], changed)
