"""A plot on matplotlib's Axes, in the caller's style and at the caller's size."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text

from pcareport.plot.artists import font_for, line_style
from pcareport.plot.canvas import GREY, SMALL, WHITE, Mark, Plot, Style, pieces
from pcareport.plot.layout import LEADING, place_label
from pcareport.plot.placement import Placer
from pcareport.plot.scale import equalized
from pcareport.stats.arrays import Matrix

# Marks are sized for the report's small text. Matplotlib's is this much larger.
ZOOM = 1.3


def draw(plot: Plot, ax: Axes) -> Axes:
    _set_axes(plot, ax)
    for mark in plot.marks:
        if len(mark.points):
            _draw_mark(mark, ax)
    if plot.legend:
        handles = [
            Line2D(
                [], [], **line_style(Mark("line" if "linestyle" in style else "points", np.empty(0), style))
            )
            for _, style in plot.legend
        ]
        # Given afterwards: a legend skips a name that starts with an underscore, and reads $ as TeX.
        legend = ax.legend(
            handles, ["-"] * len(handles), title="-" * bool(plot.legend_title), fontsize="small"
        )
        names = [plot.legend_title, *(name for name, _ in plot.legend)]
        for text, name in zip([legend.get_title(), *legend.get_texts()], names, strict=True):
            _set_text(text, name, plot)
    _place_labels(plot, ax)
    return ax


def _set_axes(plot: Plot, ax: Axes) -> None:
    for name, axis, title, span, scale, ticks in zip(
        "xy",
        (ax.xaxis, ax.yaxis),
        plot.titles,
        plot.spans,
        plot.scales,
        (plot.x_ticks, plot.y_ticks),
        strict=True,
    ):
        if scale.width is not None:
            getattr(ax, f"set_{name}scale")("function", functions=(scale.forward, scale.inverse))
            ticks = scale.ticks(span, 220)
        if ticks:
            axis.set_ticks([value for value, _ in ticks], [text for _, text in ticks])
        ax.set(**{f"{name}lim": span})
        _set_text(axis.label, title, plot)
    if plot.same_scale:
        across, up = equalized(np.array(plot.spans), np.array(ax.bbox.size)).tolist()
        ax.set(xlim=across, ylim=up, aspect="equal")


def _draw_mark(mark: Mark, ax: Axes) -> None:
    style, (x, y) = mark.style, mark.points.T
    if mark.kind == "area":
        for piece in pieces(mark.points):
            ax.fill(*piece.T, linewidth=0, **style)
    elif mark.kind == "arrows":
        look: Style = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0} | style
        for x0, y0, x1, y1 in mark.points.reshape(-1, 4).tolist():
            ax.annotate("", (x1, y1), (x0, y0), arrowprops=look)
    elif mark.kind != "line":
        look = {key: style[key] for key in ("color", "marker", "alpha")}
        ax.scatter(x, y, (ZOOM * style["markersize"]) ** 2, linewidths=0, zorder=2, **look)
    elif np.isinf(y).all():
        ax.axvline(x[0], **line_style(mark))
    elif np.isinf(x).all():
        ax.axhline(y[0], **line_style(mark))
    else:
        ax.plot(x, y, **line_style(mark))


def _place_labels(plot: Plot, ax: Axes) -> None:
    """For the size that the Axes have now. Each label then keeps its offset from its point."""
    ax.apply_aspect()
    per_pixel, size = 72 / ax.figure.dpi, SMALL * ZOOM

    def in_points(points: Matrix) -> Matrix:
        return np.asarray(ax.transData.transform(points) * per_pixel)

    marks = [replace(m, points=in_points(m.points)) for m in plot.marks if np.isfinite(m.points).all()]
    placer = Placer(np.array(ax.bbox.extents) * per_pixel, marks)
    if legend := ax.get_legend():
        box = np.array(legend.get_window_extent().extents)
        placer.boxes = np.vstack([placer.boxes, box * per_pixel])
        # It stays where the labels have left room for it.
        legend.set_loc(tuple(ax.transAxes.inverted().transform(box[:2])))
    for label in plot.lettering:
        anchor = in_points(label.point)
        if (found := place_label(replace(label, bold=False), anchor, placer, plot.fonts, size)) is None:
            continue
        shown, place = found
        extent = place.box[2:] - place.box[:2]
        look: dict[str, Any] = {"color": label.colour, "size": size, "va": "bottom", "linespacing": LEADING}
        if place.leader is not None:
            start = (place.leader[1] - place.box[:2]) / extent
            look["arrowprops"] = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "shrinkA": 0, "relpos": start}
        if place.covers:
            look["bbox"] = {"facecolor": WHITE, "alpha": 0.75, "linewidth": 0, "pad": 0.5}
        offset = tuple(place.box[:2] - anchor)
        _set_text(
            ax.annotate("", tuple(label.point), offset, textcoords="offset points", **look), shown, plot
        )


def _set_text(text: Text, shown: str, plot: Plot) -> None:
    """In the caller's font, with the report's behind it for what that may lack."""
    text.set(text=shown, parse_math=False, usetex=False)
    if not shown.isascii():
        given: FontProperties = text.get_fontproperties()
        text.set_fontproperties(font_for(shown, plot.fonts, given.get_size(), tuple(given.get_family())))
