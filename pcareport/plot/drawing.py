"""Matplotlib back ends that write a figure as a few flat SVG shapes with its text kept apart, or as PNG.

WeasyPrint's time goes by the SVG element, and it sets SVG text one letter at a time, which is slow
and breaks joined scripts. So markers become one path, and a PDF gets the text as HTML over the shapes.
"""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from PIL import Image

from pcareport.text.fonts import LATIN, Fonts
from pcareport.text.resources import data_uri

ASCENT, DESCENT = 0.76, 0.24
RASTER_DPI = 200
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


@dataclass(frozen=True)
class Lettering:
    """One line of text. Its baseline starts at (x, y), in points from the top left."""

    text: str
    x: float
    y: float
    size: float
    colour: str
    upright: bool


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    shapes: Markup
    letterings: tuple[Lettering, ...] = ()

    @property
    def uri(self) -> str:
        """The shapes alone, as an image."""
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {self.height:g}">'
        return data_uri(f"{opening}{self.shapes}</svg>".encode(), "image/svg+xml")


def as_drawing(figure: Figure, fonts: Fonts) -> Drawing:
    width, height = figure.bbox.size
    renderer: Any = _FlatSvg(fonts, width, height)
    flat = renderer
    if any(artist.get_rasterized() for artist in figure.artists):
        renderer = MixedModeRenderer(figure, width / 72, height / 72, RASTER_DPI, flat)
    figure.draw(renderer)
    return Drawing(round(width, 1), round(height, 1), Markup("".join(flat.shapes)), tuple(flat.letterings))


def as_png(figure: Figure, fonts: Fonts) -> bytes:
    figure.set_dpi(RASTER_DPI)
    figure.set_frameon(True)
    renderer = _Raster(int(figure.bbox.width), int(figure.bbox.height), RASTER_DPI)
    renderer.fonts = fonts
    figure.draw(renderer)
    return _png(Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB"))


def _png(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "png")
    return stream.getvalue()


class _Measuring:
    fonts: Fonts
    dpi: float = 72

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        size = prop.get_size_in_points() * self.dpi / 72
        return self.fonts.width(s, size), size * (ASCENT + DESCENT), size * DESCENT


class _Raster(_Measuring, RendererAgg):
    """Sets each run of text in its own font file, so that no font is registered with matplotlib."""

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *_: Any, **__: Any
    ) -> None:
        size = prop.get_size_in_points()
        for face, run in self.fonts.runs(s):
            font = FontProperties(fname=(face or LATIN).path, size=size)
            super().draw_text(gc, x, y, run if face else "□" * len(run), font, angle)
            advance = self.fonts.width(run, size) * self.dpi / 72
            x, y = (x, y - advance) if angle else (x + advance, y)


class _FlatSvg(_Measuring, RendererBase):
    """It does not clip: a plot sets limits that hold all it draws."""

    def __init__(self, fonts: Fonts, width: float, height: float) -> None:
        super().__init__()
        self.fonts, self.width, self.height = fonts, width, height
        self.shapes: list[str] = []
        self.letterings: list[Lettering] = []

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def get_image_magnification(self) -> float:
        return RASTER_DPI / 72

    def draw_path(self, gc: Any, path: Path, transform: Any, rgbFace: Any = None) -> None:
        steps = []
        for points, code in path.iter_segments(transform, simplify=False):
            pairs = (f"{x:.1f} {self.height - y:.1f}" for x, y in points.reshape(-1, 2))
            steps.append("Z" if code == Path.CLOSEPOLY else _COMMANDS[code] + " ".join(pairs))
        self._add("".join(steps), _paint(gc, rgbFace))

    def draw_markers(
        self, gc: Any, marker_path: Path, marker_trans: Any, path: Path, trans: Any, rgbFace: Any = None
    ) -> None:
        outline = marker_trans.transform(marker_path.vertices) * (1, -1)
        centres = trans.transform(path.vertices) * (1, -1) + (0, self.height)
        centres = centres[np.isfinite(centres).all(axis=1)]
        if (np.asarray(marker_path.codes) == Path.CURVE4).any():
            # A dot is a line of almost no length with round ends: far cheaper than its curves.
            width = f'stroke-width="{np.ptp(outline[:, 0]):.1f}" stroke-linecap="round"'
            rest, paint = "h.01", f'fill="none" {_colour("stroke", rgbFace)} {width}'
        else:
            centres = centres + outline[0]
            rest = "".join(f"l{x:.2f} {y:.2f}" for x, y in np.diff(outline[:-1], axis=0)) + "Z"
            paint = _paint(gc, rgbFace)
        self._add("".join(f"M{x:.1f} {y:.1f}{rest}" for x, y in centres.tolist()), paint)

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        height, width = np.array(im.shape[:2]) * 72 / RASTER_DPI
        picture = Image.fromarray(np.asarray(im)[::-1]).quantize(128, Image.Quantize.FASTOCTREE)
        top = self.height - y - height
        self.shapes.append(
            f'<image x="{x:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'href="{data_uri(_png(picture), "image/png")}"/>'
        )

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *_: Any, **__: Any
    ) -> None:
        size, colour = prop.get_size_in_points(), to_hex(gc.get_rgb())
        self.letterings.append(Lettering(s, round(float(x), 1), round(float(y), 1), size, colour, not angle))

    def _add(self, steps: str, paint: str) -> None:
        if steps:
            self.shapes.append(f'<path d="{steps}" {paint}/>')


def _paint(gc: Any, face: Any) -> str:
    paint = 'fill="none"' if face is None else _colour("fill", face)
    if gc.get_linewidth() and gc.get_rgb()[3]:
        paint += f' {_colour("stroke", gc.get_rgb())} stroke-width="{gc.get_linewidth():g}"'
        if dashes := gc.get_dashes()[1]:
            paint += f' stroke-dasharray="{" ".join(f"{dash:.1f}" for dash in dashes)}"'
    return paint


def _colour(role: str, rgba: Any) -> str:
    faint = f' {role}-opacity="{rgba[3]:.2f}"' if len(rgba) > 3 and rgba[3] < 1 else ""
    return f'{role}="{to_hex(rgba)}"{faint}'
