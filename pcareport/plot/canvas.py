"""A plot as data: its axes, its legend and its marks, in the units of what it shows.

layout.py sets it out for a page or a slide, and axes.py draws it on matplotlib's Axes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from pcareport.plot.scale import EVEN, Scale, Span, Ticks
from pcareport.stats.arrays import Indices, Matrix
from pcareport.text.fonts import Fonts
from pcareport.text.lines import one_line

INK, GREY, RULE, GRID, WHITE = "#1f2933", "#56626e", "#9aa5b1", "#e8ecf0", "#ffffff"
# After Okabe and Ito. Each series also has its own marker, for a grey printer.
BLUE, ORANGE, RED = "#0072b2", "#e69f00", "#b84a00"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", RED, "#56b4e9", "#333333", "#7b52ab", "#8a9a1b", "#8c6d4f")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "<", ">", "*")
DASHED, DOTTED = (0, (4, 2.5)), (0, (1, 2))
TEXT, SMALL, LINE = 7.5, 6.8, 11.0
# Widths of a column of the page, and of the whole page.
HALF, FULL = 240.0, 493.0
MOST_VECTOR_POINTS = 600

Style = dict[str, Any]
"""Some of the keywords of matplotlib's Line2D: color, alpha, linewidth, linestyle, marker and markersize."""


@dataclass(frozen=True)
class Mark:
    kind: Literal["area", "line", "points", "cloud", "arrows"]
    """A cloud is so many points that a page shows them as a picture."""
    points: Matrix
    """NaN parts one line or area from the next. Arrows are a tail, then a tip, for each."""
    style: Style
    avoid: bool = False
    """Whether labels keep off it."""


@dataclass(frozen=True)
class Label:
    point: Matrix
    text: str
    colour: str
    insist: bool = False
    align: float | None = None
    """The share of the text that lies left of its point. With None, it goes wherever there is room."""
    bold: bool = False


@dataclass(frozen=True, eq=False)
class NamedRows:
    """What pointing at a row tells. The plots of one report share it."""

    names: Sequence[str]
    details: Sequence[str]
    entries: Indices
    """Each row's place in the legend."""


RowSource = Callable[[], NamedRows]
"""Only a page with a script asks for them."""


@dataclass(eq=False)
class Plot:
    """Sizes are in points. An axis without given ticks gets round numbers."""

    fonts: Fonts
    size: Span
    titles: tuple[str, str]
    spans: tuple[Span, Span]
    legend: Sequence[tuple[str, Style]] = ()
    x_ticks: Ticks | None = None
    y_ticks: Ticks | None = None
    same_scale: bool = False
    legend_title: str = ""
    scales: tuple[Scale, Scale] = (EVEN, EVEN)
    framed: bool = True
    marks: list[Mark] = field(default_factory=list)
    lettering: list[Label] = field(default_factory=list)
    rows: tuple[RowSource, Matrix] | None = None
    name: str = ""
    """For its file, where the method that makes it has no telling name."""
    companion: "Callable[[float, float], Plot] | None" = None
    """Makes a second plot that shares the figure, given its width and height."""

    def line(self, points: ArrayLike, avoid: bool = False, **style: Any) -> None:
        """NaN breaks the line. Labels keep off one that is to be avoided."""
        self.marks.append(
            Mark("line", _pairs(points), {"color": BLUE, "linewidth": 1.1, "markersize": 4} | style, avoid)
        )

    def rule(self, x: float | None = None, y: float | None = None, **style: Any) -> None:
        """Right across the plot."""
        (left, right), (bottom, top) = self.spans
        look: Style = {"color": RULE, "linewidth": 0.6} | style
        if x is not None and left <= x <= right:
            self.line([(x, -np.inf), (x, np.inf)], **look)
        if y is not None and bottom <= y <= top:
            self.line([(-np.inf, y), (np.inf, y)], **look)

    def area(self, outline: ArrayLike, color: str, alpha: float = 1) -> None:
        self.marks.append(Mark("area", _pairs(outline), {"color": color, "alpha": alpha}))

    def boxes(self, corners: Matrix, color: str) -> None:
        """Each row is a box's left, bottom, right and top."""
        outlines = corners[:, [0, 1, 2, 1, 2, 3, 0, 3]]
        self.area(np.column_stack([outlines, np.full((len(corners), 2), np.nan)]), color)

    def points(self, points: ArrayLike, among: int = 0, avoid: bool = True, **style: Any) -> None:
        """`among` is how many points the whole plot has, which sets their size."""
        crowded = among > MOST_VECTOR_POINTS
        size = 2.2 if crowded else 3.3 if among > 150 else 4.2
        look = {"marker": "o", "color": BLUE, "markersize": size, "alpha": 0.45 if crowded else 1} | style
        self.marks.append(Mark("cloud" if crowded else "points", _pairs(points), look, avoid))

    def arrows(self, tips: Matrix, tails: Matrix | None = None, avoid: bool = True, **style: Any) -> None:
        ends = np.hstack([np.zeros_like(tips) if tails is None else tails, tips])
        self.marks.append(Mark("arrows", _pairs(ends), {"linewidth": 0.8, "color": RED} | style, avoid))

    def labels(
        self,
        points: ArrayLike,
        texts: Sequence[object],
        color: str = INK,
        insist: bool = False,
        align: float | None = None,
        bold: bool = False,
    ) -> None:
        """Beside their points, in order of priority. One that has no clear place is left out."""
        pairs = zip(_pairs(points), texts, strict=True)
        self.lettering += [Label(point, one_line(text), color, insist, align, bold) for point, text in pairs]


def series(index: int) -> Style:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def pieces(points: Matrix) -> list[Matrix]:
    """The runs between rows of NaN."""
    gaps = np.flatnonzero(np.isnan(points).any(axis=1))
    runs = zip([0, *(gaps + 1)], [*gaps, len(points)], strict=True)
    return [points[start:stop] for start, stop in runs if stop > start]


def _pairs(points: ArrayLike) -> Matrix:
    return np.asarray(points, float).reshape(-1, 2)
