"""A plot in the report's style.

Artists go straight on the figure, inside margins worked out from measured text. Matplotlib's Axes
and automatic layout would take most of a report's time.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from pcareport.plot.placement import place
from pcareport.stats.arrays import Matrix
from pcareport.text import digits
from pcareport.text.fonts import Fonts
from pcareport.text.translator import clip

INK, GREY, RULE, GRID = "#1f2933", "#56626e", "#9aa5b1", "#e8ecf0"
# After Okabe and Ito. Each series also has its own marker, for a grey printer.
BLUE, RED = "#0072b2", "#b84a00"
COLOURS = (BLUE, "#e69f00", "#009e73", "#cc79a7", RED, "#56b4e9", "#333333")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "<", ">", "*")
DASHED, DOTTED = (0, (4, 2.5)), (0, (1, 2))
TEXT, SMALL, LINE = 7.5, 6.8, 11.0
# Widths of a column of the page, and of the whole page.
HALF, FULL = 240.0, 493.0
MOST_VECTOR_POINTS = 600
LONGEST_LABEL = 105.0

Style = dict[str, Any]
Ticks = Sequence[tuple[float, str]]
Span = tuple[float, float]
_LOCK = RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Matplotlib's own defaults, whatever the caller has set. They are global, hence the lock."""
    defaults: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    ours = {"text.parse_math": False, "lines.markeredgewidth": 0, "lines.scale_dashes": False}
    with _LOCK, matplotlib.rc_context(defaults | ours):
        yield


def series(index: int) -> Style:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def padded(values: ArrayLike, share: float = 0.08) -> Span:
    numbers = np.asarray(values, float)
    low, high = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    margin = (high - low) * share or abs(high) * share or 1
    return low - margin, high + margin


def round_ticks(span: Span, length: float, whole: bool = False) -> Ticks:
    locator = MaxNLocator(max(int(length / 36), 5), steps=[1, 2, 5, 10], integer=whole)
    ticks = np.asarray(locator.tick_values(*span))
    step = ticks[1] - ticks[0]
    return [(tick, digits.to_scale(tick, step * 1.01, 1)) for tick in ticks if span[0] <= tick <= span[1]]


class Plot:
    """Sizes are in points. An axis without given ticks gets round numbers."""

    def __init__(
        self,
        fonts: Fonts,
        size: Span,
        titles: tuple[str, str],
        spans: tuple[Span, Span],
        legend: Sequence[tuple[str, Style]] = (),
        x_ticks: Ticks | None = None,
        y_ticks: Ticks | None = None,
        same_scale: bool = False,
    ) -> None:
        width, height = size
        self.fonts = fonts
        self.figure = Figure((width / 72, height / 72), dpi=72, frameon=False)
        self._transform = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        left = 19 + max(fonts.width(text, SMALL) for _, text in y_ticks or round_ticks(spans[1], height))
        left += 4 * same_scale  # a widened span may bring a longer label
        self._corner = np.array([left, 27 if titles[0] else 15])
        self._room = np.array([width - 5, height - 5 - self._legend(legend, left, size)]) - self._corner
        self._spans = np.array(spans)
        if same_scale:
            half = self._room * (np.ptp(self._spans, axis=1) / self._room).max() / 2
            self._spans = self._spans.mean(axis=1, keepdims=True) + np.outer(half, [-1, 1])
        self._dots, self._strokes, self._boxes = np.empty((0, 2)), np.empty((0, 4)), np.empty((0, 4))
        x_span, y_span = self._spans
        self._frame(
            titles, x_ticks or round_ticks(x_span, width), y_ticks or round_ticks(y_span, self._room[1])
        )

    def line(self, points: ArrayLike, avoid: bool = False, **style: Any) -> None:
        """NaN breaks the line. Labels keep off one that is to be avoided."""
        placed = self._place(points)
        self._draw(placed, **{"linewidth": 1.1, "markersize": 4} | style)
        if avoid:
            pieces = np.hstack([placed[:-1], placed[1:]])
            self._strokes = np.vstack([self._strokes, pieces[np.isfinite(pieces).all(axis=1)]])

    def rule(self, x: float | None = None, y: float | None = None, **style: Any) -> None:
        (left, right), (bottom, top) = self._spans
        look: Style = {"color": RULE, "linewidth": 0.6} | style
        if x is not None and left <= x <= right:
            self.line([(x, bottom), (x, top)], **look)
        if y is not None and bottom <= y <= top:
            self.line([(left, y), (right, y)], **look)

    def area(self, outline: ArrayLike, color: str, alpha: float = 1) -> None:
        corners = self._place(outline)
        self.figure.add_artist(
            Polygon(corners, facecolor=color, alpha=alpha, linewidth=0, transform=self._transform)
        )

    def points(self, points: ArrayLike, among: int = 0, avoid: bool = True, **style: Any) -> None:
        """`among` is how many points the whole plot has, which sets their size."""
        placed = self._place(points)
        crowded = among > MOST_VECTOR_POINTS
        size = 2.2 if crowded else 3.3 if among > 150 else 4.2
        look = {"marker": "o", "color": BLUE, "markersize": size, "alpha": 0.45 if crowded else None} | style
        self._draw(placed, linestyle="none", rasterized=crowded, **look)
        if avoid:
            self._dots = np.vstack([self._dots, placed[:: 1 + among // MOST_VECTOR_POINTS]])

    def arrows(self, tips: Matrix, tails: Matrix | None = None, avoid: bool = True, **style: Any) -> None:
        ends = self._place(tips)
        starts = self._place(np.zeros_like(tips) if tails is None else tails)
        shafts = (starts - ends) @ [1, 1j]
        back = shafts / np.maximum(np.abs(shafts), 4) * 4
        left, right = (
            ends + np.column_stack([b.real, b.imag]) for b in (back * np.exp(0.4j), back * np.exp(-0.4j))
        )
        gap = np.full_like(ends, np.nan)
        strokes = np.stack([starts, ends, gap, left, ends, right, gap], axis=1).reshape(-1, 2)
        self._draw(strokes, **{"linewidth": 0.8, "color": RED} | style)
        if avoid:
            self._strokes = np.vstack([self._strokes, np.hstack([starts, ends])])

    def labels(
        self, points: ArrayLike, texts: Sequence[object], color: str = INK, insist: bool = False
    ) -> None:
        """Beside their points, in order of priority. One that has no clear place is left out."""
        bounds = (*self._corner, *(self._corner + self._room))
        for anchor, text in zip(self._place(points), texts, strict=True):
            shown = self.fonts.fitted(clip(text), SMALL, min(LONGEST_LABEL, self._room[0] * 0.42))
            size = (self.fonts.width(shown, SMALL), SMALL + 0.4)
            box = place(anchor, size, bounds, self._dots, self._strokes, self._boxes, insist)
            if box is None:
                continue
            self._boxes = np.vstack([self._boxes, box])
            self._write(shown, box[0], box[1] + 1.4, SMALL, color)
            nearest = np.clip(anchor, box[:2], box[2:])
            if np.hypot(*(nearest - anchor)) > 6.5:
                self._draw(np.array([anchor, nearest]), color=GREY, linewidth=0.35)
                self._strokes = np.vstack([self._strokes, [*anchor, *nearest]])

    def _place(self, points: ArrayLike) -> Matrix:
        shares = (np.asarray(points, float).reshape(-1, 2) - self._spans[:, 0]) / np.ptp(self._spans, axis=1)
        return np.asarray(self._corner + shares * self._room)

    def _draw(self, placed: Matrix, **style: Any) -> None:
        self.figure.add_artist(Line2D(*placed.T, transform=self._transform, **style))

    def _write(self, text: str, x: float, y: float, size: float, color: str, rotation: int = 0) -> None:
        look: Style = {"size": size, "color": color, "rotation": rotation, "rotation_mode": "anchor"}
        self.figure.add_artist(Text(x, y, text, transform=self._transform, **look))

    def _frame(self, titles: tuple[str, str], x_ticks: Ticks, y_ticks: Ticks) -> None:
        (left, right), (bottom, top) = self._spans
        gap = (np.nan, np.nan)
        grid = [point for x, _ in x_ticks for point in ((x, bottom), (x, top), gap)]
        grid += [point for y, _ in y_ticks for point in ((left, y), (right, y), gap)]
        self.line(grid, color=GRID, linewidth=0.5, zorder=0)
        self.line([(left, top), (left, bottom), (right, bottom)], color=RULE, linewidth=0.6)
        edge = (self._corner + self._room)[0] + 5
        for value, text in x_ticks:
            (x, y), length = self._place((value, bottom))[0], self.fonts.width(text, SMALL)
            self._write(text, min(x - length / 2, edge - length), y - 10, SMALL, GREY)
        for value, text in y_ticks:
            x, y = self._place((left, value))[0]
            self._write(text, x - 4 - self.fonts.width(text, SMALL), y - 2.3, SMALL, GREY)
        for axis, title in enumerate(titles):
            if shown := self.fonts.fitted(title, TEXT, self._room[axis]):
                start = self._corner[axis] + (self._room[axis] - self.fonts.width(shown, TEXT)) / 2
                self._write(shown, 8.5 if axis else start, start if axis else 4, TEXT, INK, 90 * axis)

    def _legend(self, entries: Sequence[tuple[str, Style]], left: float, size: Span) -> float:
        """Flows the entries above the plot, and returns the height that they take."""
        x, lines = left, 1
        for text, style in entries:
            shown = self.fonts.fitted(
                clip(text), SMALL, min(size[0] - left - 25, 2000 / len(entries) ** 1.5 + 45)
            )
            key = 14 if "linestyle" in style else 6
            length = key + 3 + self.fonts.width(shown, SMALL)
            if x > left and x + length > size[0]:
                x, lines = left, lines + 1
            y = size[1] - LINE * lines + 3
            if "linestyle" in style:
                self._draw(
                    np.array([(x, y + 2.3), (x + key, y + 2.3)]),
                    **{"linewidth": 1.1} | style | {"marker": ""},
                )
            if "marker" in style:
                self._draw(
                    np.array([(x + key / 2, y + 2.3)]), **{"markersize": 4.5} | style | {"linestyle": "none"}
                )
            self._write(shown, x + key + 3, y, SMALL, INK)
            x += length + 10
        return LINE * lines if entries else 0
