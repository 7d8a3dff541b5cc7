"""A table of text, with column widths that are sure to fit the page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from markupsafe import Markup

from pcareport.plot.canvas import FULL
from pcareport.stats.arrays import Vector
from pcareport.text import digits
from pcareport.text.fonts import Fonts
from pcareport.text.lines import clip

SIZE = 7.8
PADDING, INDENT = 9.0, 5.0
NARROWEST_TEXT, WIDEST_TEXT = 88.0, 300.0
# A table of few columns stays narrow, so that the eye can follow a row.
USUAL_SLACK = 44.0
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
    width: float
    """In points."""
    size: float
    row_classes: Sequence[str] = ()

    @property
    def height(self) -> int:
        return len(self.columns[0].cells)

    @property
    def bands(self) -> list[tuple[str, int]]:
        spans = [(band, len(list(run))) for band, run in groupby(column.band for column in self.columns)]
        return spans if any(title for title, _ in spans) else []


def texts(title: str, values: Iterable[object]) -> Column:
    return Column(title, [digits.ABSENT if value is None else clip(value) for value in values], "text")


def numbers(title: str, values: Iterable[float | None], decimals: int = 3, band: str = "") -> Column:
    return Column(title, [digits.fixed(value, decimals) for value in values], band=band)


def scaled(title: str, values: Iterable[float | None], scale: float, band: str = "") -> Column:
    """With the decimals that suit numbers of about the size `scale`."""
    return Column(title, [digits.to_scale(value, scale) for value in values], band=band)


def measured(title: str, values: Vector) -> Column:
    """With the decimals that the values were given in, up to four digits of the middling one."""
    known = values[np.isfinite(values)].tolist()
    if not known or not digits.PLAIN_RANGE[0] <= max(map(abs, known)) < digits.PLAIN_RANGE[1]:
        return Column(title, [digits.significant(value, 3) if value != 0 else "0" for value in values])
    most = max(3 - digits.magnitude(float(np.median([abs(value) for value in known if value]))), 0)
    enough = (places for places in range(most) if np.allclose(np.round(known, places), known, 1e-9, 0))
    return numbers(title, values, next(enough, most))


def heat(title: str, values: Iterable[float | None], decimals: int = 2, band: str = "") -> Column:
    """Correlations, tinted by their sign and size."""
    listed = list(values)
    tints = ["" if r is None else f"{'hp' if r > 0 else 'hn'}{round(abs(r) * HEAT_STEPS)}" for r in listed]
    return Column(
        title, ["" if r is None else digits.fixed(r, decimals) for r in listed], tints=tints, band=band
    )


def fits(fonts: Fonts, columns: Sequence[Column], room: float = FULL) -> bool:
    """Without smaller type."""
    return bool(_least(columns, np.array([_wanted(fonts, column) for column in columns])).sum() <= room)


def lay_out(
    fonts: Fonts, columns: Sequence[Column], row_classes: Sequence[str] = (), room: float = FULL
) -> Grid:
    is_text = np.array([column.kind == "text" for column in columns])
    wanted = np.array([_wanted(fonts, column) for column in columns])
    least = _least(columns, wanted)
    # Figures read best in columns of one width.
    usual = 0 if is_text.all() else np.quantile(wanted[~is_text], 0.75, method="lower")
    even = np.where(is_text, wanted, np.maximum(wanted, usual))
    if wanted.sum() <= room:
        wanted = even if even.sum() <= room else wanted
        takers = np.where(is_text, 0.5, 1)
        slack = (room - wanted.sum()) / takers.sum()
        widths = wanted + takers * (slack if slack < 1.6 * USUAL_SLACK else USUAL_SLACK)
    else:
        give = wanted - least
        widths = least + give * max(room - least.sum(), 0) / max(give.sum(), 1)
    size = SIZE * min(1, room / widths.sum())
    percents = (100 * widths / widths.sum()).round(2).tolist()
    return Grid(columns, percents, round(min(widths.sum(), room)), round(size, 1), row_classes)


def _least(columns: Sequence[Column], wanted: Vector) -> Vector:
    """Text may wrap, to about two lines."""
    wrapped = np.minimum(wanted, np.maximum(wanted / 2, NARROWEST_TEXT))
    return np.where([column.kind == "text" for column in columns], wrapped, wanted)


def _wanted(fonts: Fonts, column: Column) -> float:
    longest = max((fonts.width(_visible(cell), SIZE) for cell in column.cells), default=0)
    # A title may wrap at its spaces.
    heading = max((fonts.width(word, SIZE) for word in _visible(column.title).split(" ")), default=0)
    return (
        PADDING + (INDENT if column.kind == "text" else 0) + max(min(longest, WIDEST_TEXT), min(heading, 100))
    )


def _visible(cell: str) -> str:
    return re.sub(r"<[^>]*>", "", cell) if isinstance(cell, Markup) else cell
