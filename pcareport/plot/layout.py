"""Setting a plot out in points, inside margins worked out from measured text.

Matplotlib's Axes and automatic layout would take most of a report's time.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from pcareport.plot.canvas import (
    GREY,
    GRID,
    INK,
    LINE,
    RULE,
    SMALL,
    TEXT,
    WHITE,
    Label,
    Mark,
    Plot,
    RowSource,
    Style,
)
from pcareport.plot.placement import Place, Placer
from pcareport.plot.scale import Span, Ticks, equalized
from pcareport.stats.arrays import Matrix, Vector
from pcareport.text.fonts import Fonts
from pcareport.text.lines import one_line

LONGEST_LABEL, LABEL_LINES, LEADING = 105.0, 4, 1.12
ARROW_HEAD = 4
# A plot takes this share of a figure that it shares: above its companion if there is height, else beside it.
MAIN_SHARE, LOWEST_STACK, NARROWEST_PAIR, GUTTER = 0.6, 300, 330, 8
GAP = np.nan, np.nan


@dataclass(frozen=True)
class Lettering:
    """One line of text, whose baseline starts at (x, y)."""

    text: str
    x: float
    y: float
    size: float
    colour: str
    upright: bool = True
    bold: bool = False


@dataclass(frozen=True)
class Targets:
    """What a reader can point at."""

    rows: RowSource
    points: Matrix
    frame: Vector
    legend: list[tuple[Vector, str, str]]
    """Each entry's box, colour and name."""


@dataclass
class Scene:
    """Areas, lines, points and text in the order of drawing, in points from the bottom left."""

    width: float
    height: float
    marks: list[Mark] = field(default_factory=list)
    letterings: list[Lettering] = field(default_factory=list)
    targets: Targets | None = None


def lay_out(plot: Plot, size: Span | None = None, margin: float = 0) -> Scene:
    scene = Scene(*(size or plot.size))
    width, height = scene.width - 2 * margin, scene.height - 2 * margin
    if plot.companion is None:
        _Panel(plot, scene, (margin, margin), (width, height))
        return scene
    main, second = shared((width, height))
    stacked = main[0] == width
    _Panel(plot, scene, (margin, margin + height - main[1]), main)
    _Panel(plot.companion(*second), scene, (margin + (0 if stacked else width - second[0]), margin), second)
    return scene


def shared(size: Span) -> tuple[Span, Span]:
    """The sizes of a plot and of its companion."""
    width, height = size
    if height >= LOWEST_STACK or width < NARROWEST_PAIR:
        return (width, MAIN_SHARE * height), (width, (1 - MAIN_SHARE) * height - GUTTER)
    return (MAIN_SHARE * width, height), ((1 - MAIN_SHARE) * width - GUTTER, height)


class _Panel:
    """Adds one plot to a part of a scene."""

    def __init__(self, plot: Plot, scene: Scene, origin: Span, size: Span) -> None:
        self.plot, self.scene, self.fonts = plot, scene, plot.fonts
        self.origin, self.size = np.array(origin), size
        self.legend: list[tuple[Vector, str, str]] = []
        x_title = self.fonts.wrapped(plot.titles[0], TEXT, size[0] - 45, 2).splitlines()
        y_title = self.fonts.wrapped(plot.titles[1], TEXT, size[1] - 50, 2).splitlines()
        y_ticks = self._ticks(1, plot.spans[1], size[1])
        tick_width = max(
            (self.fonts.width(line, SMALL) for _, t in y_ticks for line in t.split("\n")), default=0
        )
        # A widened span may bring a longer label.
        left = 7 + 3 * bool(y_title) + 9 * len(y_title) + tick_width + 4 * plot.same_scale
        inset = np.array([left, 15 + 3 * bool(x_title) + 9 * len(x_title)] if plot.framed else [1, 1])
        self.corner = self.origin + inset
        self.room = np.array([size[0] - 5, size[1] - 5 - self._flow_legend(min(inset[0], 40))]) - inset
        self.spaced = np.array(
            [scale.forward(span) for scale, span in zip(plot.scales, plot.spans, strict=True)]
        )
        if plot.same_scale:
            self.spaced = equalized(self.spaced, self.room)
        marks = [replace(mark, points=self._place(mark.points)) for mark in plot.marks]
        if plot.framed:
            self._frame(x_title, y_title)
        for mark in sorted(marks, key=lambda mark: mark.kind != "area"):
            scene.marks.append(_with_heads(mark) if mark.kind == "arrows" else mark)
        frame = np.concatenate([self.corner, self.corner + self.room])
        placer = Placer(frame + np.array([1, 1, 4, 3]), marks)
        for label in plot.lettering:
            self._label(label, placer)
        if plot.rows:
            scene.targets = Targets(plot.rows[0], self._place(plot.rows[1]), frame, self.legend)

    def _place(self, points: ArrayLike) -> Matrix:
        """Infinity is the edge."""
        columns = np.asarray(points, float).reshape(-1, 2).T
        spaced = np.column_stack([s.forward(c) for s, c in zip(self.plot.scales, columns, strict=True)])
        shares = (spaced - self.spaced[:, 0]) / np.ptp(self.spaced, axis=1)
        return np.asarray(self.corner + np.where(np.isinf(shares), shares > 0, shares) * self.room)

    def _ticks(self, axis: int, span: Span, length: float) -> Ticks:
        given = (self.plot.x_ticks, self.plot.y_ticks)[axis]
        return self.plot.scales[axis].ticks(span, length) if given is None else given

    def _line(self, points: ArrayLike, **style: object) -> None:
        self.scene.marks.append(Mark("line", np.asarray(points, float).reshape(-1, 2), style))

    def _write(
        self, text: str, x: float, y: float, colour: str, align: float = 0, bold: bool = False
    ) -> None:
        """Its lines are centred on the height `y`."""
        lines = text.splitlines()
        for index, line in enumerate(lines):
            rise = ((len(lines) - 1) / 2 - index) * SMALL * LEADING - 0.34 * SMALL
            start = x - align * self.fonts.width(line, SMALL, bold)
            self.scene.letterings.append(Lettering(line, start, y + rise, SMALL, colour, bold=bold))

    def _label(self, label: Label, placer: Placer) -> None:
        anchor = self._place(label.point)[0]
        if label.align is not None:
            room = placer.bounds[2] - anchor[0] if label.align == 0 else self.room[0]
            self._write(
                self.fonts.fitted(label.text, SMALL, room), anchor[0], anchor[1], label.colour, label.align
            )
            return
        if (found := place_label(label, anchor, placer, self.fonts, SMALL)) is None:
            return
        text, place = found
        left, bottom, right, top = place.box
        if place.covers:
            outline = np.array([(left - 1, bottom), (right + 1, bottom), (right + 1, top), (left - 1, top)])
            self.scene.marks.append(Mark("area", outline, {"color": WHITE, "alpha": 0.78}))
        if place.leader is not None:
            self._line(place.leader, color=GREY, linewidth=0.35)
        align = float(right <= anchor[0])
        self._write(text, right if align else left, (bottom + top) / 2, label.colour, align, label.bold)

    def _frame(self, x_title: list[str], y_title: list[str]) -> None:
        (left, bottom), (right, top) = self.corner, self.corner + self.room
        spans = [scale.inverse(span) for scale, span in zip(self.plot.scales, self.spaced, strict=True)]
        grid: list[Span] = []
        for value, text in self._ticks(0, tuple(spans[0]), self.size[0]):
            x = self._place((value, 0))[0, 0]
            grid += [(x, bottom), (x, top), GAP]
            self._write(text, min(x, right + 5 - self.fonts.width(text, SMALL) / 2), bottom - 7.7, GREY, 0.5)
        for value, text in self._ticks(1, tuple(spans[1]), self.room[1]):
            y = self._place((0, value))[0, 1]
            grid += [(left, y), (right, y), GAP]
            self._write(text, left - 4, y, GREY if self.plot.titles[1] else INK, 1)
        self._line(grid, color=GRID, linewidth=0.5)
        self._line([(left, top), (left, bottom), (right, bottom)], color=RULE, linewidth=0.6)
        for axis, lines in enumerate((x_title, y_title)):
            for index, line in enumerate(lines):
                length = self.fonts.width(line, TEXT)
                along = self.corner[axis] + min((self.room[axis] - length) / 2, self.room[axis] + 4 - length)
                across = self.origin[1 - axis] + (8.5 + 9 * index if axis else 9 * (len(lines) - index) - 5)
                x, y = (across, along) if axis else (along, across)
                self.scene.letterings.append(Lettering(line, x, y, TEXT, INK, not axis))

    def _flow_legend(self, indent: float) -> float:
        """Flows the title and the entries above the plot, and returns the height that they take."""
        left, (right, top) = self.origin[0] + indent, self.origin + self.size
        entries: list[tuple[str, Style]] = [*self.plot.legend]
        if not entries:
            return 0
        room = min(right - left - 25, 2600 / len(entries) ** 1.5 + 60)
        x, lines = left, 1
        for text, style in [(self.plot.legend_title, {})] * bool(self.plot.legend_title) + entries:
            shown = self.fonts.fitted(one_line(text), SMALL, room if style else right - left)
            key = 17 if "linestyle" in style else 9 if style else 0
            length = key + self.fonts.width(shown, SMALL)
            if x > left and x + length > right:
                x, lines = left, lines + 1
            y = top - LINE * lines + 5.3
            if "linestyle" in style:
                self._line([(x, y), (x + key - 3, y)], **{"linewidth": 1.1} | style | {"marker": ""})
            if "marker" in style:
                centre = np.array([(x + (key - 3) / 2, y)])
                self.scene.marks.append(Mark("points", centre, {"markersize": 4.5} | style))
            if style:
                box = np.array([x - 2, y - LINE / 2, x + length + 2, y + LINE / 2])
                self.legend.append((box, style.get("color", INK), text))
            self._write(shown, x + key, y, INK if style else GREY)
            x += length + (10 if style else 6)
        return LINE * lines


def place_label(
    label: Label, anchor: Vector, placer: Placer, fonts: Fonts, size: float
) -> tuple[str, Place] | None:
    """Its wrapped text and its place. One that is insisted on is tried narrower too."""
    widest = min(LONGEST_LABEL * size / SMALL, 0.45 * (placer.bounds[2] - placer.bounds[0]))
    for room, most in ((widest, LABEL_LINES), (0.6 * widest, 2 * LABEL_LINES))[: 1 + label.insist]:
        text = fonts.wrapped(label.text, size, room, most)
        lines = text.split("\n")
        extent = max(fonts.width(line, size, label.bold) for line in lines), len(lines) * size * LEADING
        if text and (place := placer.place(anchor, extent, label.insist)):
            return text, place
    return None


def _with_heads(arrows: Mark) -> Mark:
    tails, tips = (arrows.points @ [1, 1j]).reshape(-1, 2).T
    back = (tails - tips) / np.maximum(np.abs(tails - tips), ARROW_HEAD) * ARROW_HEAD
    gap = np.full_like(tips, np.nan)
    barbs = tips + back * np.exp(0.4j), tips + back * np.exp(-0.4j)
    strokes = np.column_stack([tails, tips, gap, barbs[0], tips, barbs[1], gap]).ravel()
    return Mark("line", np.column_stack([strokes.real, strokes.imag]), arrows.style)
