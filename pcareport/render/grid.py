"""A table of text, with column widths that are sure to fit the page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pcareport.render import digits
from pcareport.render.fonts import Fonts
from pcareport.render.plot import FULL
from pcareport.render.words import clip

SIZE = 7.8
PADDING = 9.0
NARROWEST_TEXT, WIDEST_TEXT = 62.0, 260.0
LONGEST_CELL = 70
HEAT_STEPS = 5


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[str]
    kind: str = "number"
    """`number` is set right and never wraps; `text` is set left; `mark` is centred."""
    tints: Sequence[str] = ()
    band: str = ""
    """A heading shared with the neighbouring columns."""


@dataclass(frozen=True)
class Grid:
    columns: Sequence[Column]
    widths: Sequence[float]
    """In percent."""
    least_width: float
    """In points; a narrower screen scrolls the table."""
    size: float
    row_classes: Sequence[str] = field(default=())

    @property
    def height(self) -> int:
        return len(self.columns[0].cells)

    @property
    def bands(self) -> list[tuple[str, int]]:
        spans: list[tuple[str, int]] = []
        for column in self.columns:
            same = bool(spans) and spans[-1][0] == column.band
            spans[len(spans) - same :] = [(column.band, spans[-1][1] + 1 if same else 1)]
        return spans if any(title for title, _ in spans) else []


def texts(title: str, values: Iterable[object]) -> Column:
    return Column(
        title, [digits.ABSENT if value is None else clip(value, LONGEST_CELL) for value in values], "text"
    )


def numbers(title: str, values: Iterable[float | None], decimals: int = 3, band: str = "") -> Column:
    return Column(title, [digits.fixed(value, decimals) for value in values], band=band)


def scaled(title: str, values: Iterable[float | None], scale: float, band: str = "") -> Column:
    """With the decimals that suit numbers of about the size `scale`."""
    return Column(title, [digits.to_scale(value, scale) for value in values], band=band)


def heat(title: str, values: Iterable[float | None], decimals: int = 2, band: str = "") -> Column:
    """Correlations, tinted by their sign and size."""
    listed = list(values)
    tints = ["" if r is None else f"{'hp' if r > 0 else 'hn'}{round(abs(r) * HEAT_STEPS)}" for r in listed]
    return Column(
        title, ["" if r is None else digits.fixed(r, decimals) for r in listed], tints=tints, band=band
    )


def lay_out(
    fonts: Fonts, columns: Sequence[Column], row_classes: Sequence[str] = (), room: float = FULL
) -> Grid:
    is_text = np.array([column.kind == "text" for column in columns])
    wanted = np.array([_wanted(fonts, column) for column in columns])
    least = np.where(is_text, np.minimum(wanted, NARROWEST_TEXT), wanted)
    if wanted.sum() <= room:
        takers = ~is_text if not is_text.all() else is_text
        widths = wanted + (room - wanted.sum()) * np.where(takers, 1, 0.5) / np.where(takers, 1, 0.5).sum()
    else:
        slack = wanted - least
        widths = least + slack * max(room - least.sum(), 0) / max(slack.sum(), 1)
    size = SIZE * min(1, room / widths.sum())
    shares = widths / widths.sum()
    least_width = min(float((least / shares).max()), room)
    return Grid(columns, (100 * shares).round(2).tolist(), round(least_width), round(size, 1), row_classes)


def _wanted(fonts: Fonts, column: Column) -> float:
    longest = max((fonts.width(_visible(cell), SIZE) for cell in column.cells), default=0)
    # A title may wrap between words; a Japanese one, which has none, onto two lines.
    title = _visible(column.title)
    word = max((fonts.width(part, SIZE) for part in title.split()), default=0)
    heading = min(word if len(title) < 7 or title.isascii() else word * 0.6, 75)
    return PADDING + max(min(longest, WIDEST_TEXT), heading * 1.05)


def _visible(cell: str) -> str:
    return re.sub(r"<[^>]*>", "", cell) if hasattr(cell, "__html__") else cell
