"""A plot as a PNG or SVG file that needs no font, drawn by matplotlib."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import matplotlib
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from pcareport.plot.artists import font_for, line_style
from pcareport.plot.canvas import Plot, pieces
from pcareport.plot.layout import lay_out
from pcareport.plot.scale import Span

MAIL_DPI, MARGIN = 200, 5
# Half of a 16:9 slide's 13⅓ × 7½ inches. Drawn at twice that, its text is 14 points.
SLIDE, SLIDE_ZOOM, SLIDE_DPI = (480.0, 270.0), 2, 144
_LOCK = RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Matplotlib's own defaults, whatever the caller has set. They are global, hence the lock."""
    defaults: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _LOCK, matplotlib.rc_context(defaults | {"text.parse_math": False, "svg.hashsalt": "pcareport"}):
        yield


def as_png(plot: Plot) -> bytes:
    with house_style():
        return _saved(_figure(plot, plot.size, 1), "png", MAIL_DPI)


def as_slide(plot: Plot) -> dict[str, bytes]:
    """By suffix. A plot with too many lines for the slide is drawn smaller."""
    shrink = max(plot.size[1] / SLIDE[1], 1)
    with house_style():
        figure = _figure(plot, (SLIDE[0] * shrink, SLIDE[1] * shrink), SLIDE_ZOOM / shrink)
        return {f".{kind}": _saved(figure, kind, SLIDE_DPI) for kind in ("png", "svg")}


def _figure(plot: Plot, size: Span, zoom: float) -> Figure:
    scene = lay_out(plot, size, MARGIN)
    figure = Figure((scene.width * zoom / 72, scene.height * zoom / 72))
    points = Affine2D().scale(zoom / 72) + figure.dpi_scale_trans
    for mark in scene.marks:
        look: dict[str, Any] = {"transform": points, "zorder": 1}
        if mark.kind == "area":
            figure.add_artist(PolyCollection(pieces(mark.points), linewidth=0, **mark.style, **look))
        else:
            style = line_style(mark)
            style |= {key: style[key] * zoom for key in ("linewidth", "markersize") if key in style}
            figure.add_artist(Line2D(mark.points[:, 0], mark.points[:, 1], **style, **look))
    for text in scene.letterings:
        shown = plot.fonts.drawable(text.text)
        font = font_for(shown, plot.fonts, text.size * zoom, bold=text.bold)
        turn: dict[str, Any] = {"rotation": 0 if text.upright else 90, "rotation_mode": "anchor"}
        figure.text(text.x, text.y, shown, color=text.colour, font=font, transform=points, **turn)
    return figure


def _saved(figure: Figure, kind: str, dpi: int) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else None)
    return stream.getvalue()
