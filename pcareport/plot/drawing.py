"""A plot as a few flat SVG shapes, with its text kept apart.

WeasyPrint's time goes by the SVG element, and it sets SVG text one letter at a time, which is slow
and breaks joined scripts. So markers become one path, and a PDF gets the text as HTML over the shapes.
Nothing is clipped: a plot sets limits that hold all it draws.
"""

import io
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from markupsafe import Markup

from pcareport.plot.canvas import Mark, Plot, Style, pieces
from pcareport.plot.layout import Lettering, Targets, lay_out
from pcareport.stats.arrays import Matrix
from pcareport.text.resources import data_uri

RASTER_DPI = 170
_TRIANGLE = np.array([1j, -1 - 1j, 1 - 1j])
_TURNS = 1j ** np.arange(4)
_PLUS = np.outer(_TURNS, [1 - 1j / 3, 1 + 1j / 3, (1 + 1j) / 3]).ravel()
# Matplotlib's markers of the same names, two units wide, as complex numbers.
_OUTLINES = {
    "^": _TRIANGLE,
    "v": -_TRIANGLE,
    "<": _TRIANGLE * 1j,
    ">": _TRIANGLE * -1j,
    "s": _TURNS * (1 + 1j) * 0.9,
    "D": _TURNS * 1.3,
    "P": _PLUS,
    "X": _PLUS * np.exp(0.25j * np.pi) * 1.1,
    "*": np.exp(0.2j * np.pi * np.arange(10)) * np.tile([1.2j, 0.5j], 5),
}


@dataclass(frozen=True)
class Drawing:
    """In points from the top left."""

    width: float
    height: float
    shapes: Markup
    letterings: tuple[Lettering, ...] = ()
    targets: Targets | None = None
    """These alone are measured from the bottom left."""

    @property
    def uri(self) -> str:
        """The shapes alone, as an image."""
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {self.height:g}">'
        return data_uri(f"{opening}{self.shapes}</svg>".encode(), "image/svg+xml")


def as_drawing(plot: Plot) -> Drawing:
    scene = lay_out(plot)
    flipped = [
        replace(m, points=m.points * (1, -1) + (0, scene.height)) for m in scene.marks if len(m.points)
    ]
    shapes = []
    for crowded, marks in groupby(flipped, lambda mark: mark.kind == "cloud"):
        if crowded:
            shapes.append(_cloud(list(marks)))
            continue
        # Neighbours that are painted alike share a path.
        for paint, paths in groupby((path for mark in marks for path in _paths(mark)), lambda path: path[0]):
            if steps := "".join(steps for _, steps in paths):
                shapes.append(f'<path d="{steps}" {paint}/>')
    letterings = tuple(
        replace(text, x=round(float(text.x), 1), y=round(float(scene.height - text.y), 1))
        for text in scene.letterings
    )
    size = round(scene.width, 1), round(scene.height, 1)
    return Drawing(*size, Markup("".join(shapes)), letterings, scene.targets)


def _paths(mark: Mark) -> list[tuple[str, str]]:
    """The attributes and the steps of each path."""
    style, paths = mark.style, []
    if mark.kind == "area":
        return [(_colour("fill", style), "".join(f"{_steps(piece)}Z" for piece in pieces(mark.points)))]
    if mark.kind == "line" and (dashes := style.get("linestyle", "-")) != "none":
        paint = f'fill="none" {_colour("stroke", style)} stroke-width="{style["linewidth"]:g}"'
        paint += ' stroke-linejoin="round"'
        if dashes != "-":
            paint += f' stroke-dasharray="{" ".join(map(str, dashes[1]))}"'
        paths.append((paint, "".join(map(_steps, pieces(mark.points)))))
    if marker := style.get("marker"):
        centres, size = mark.points[np.isfinite(mark.points).all(axis=1)], style["markersize"]
        if marker in _OUTLINES:
            outline = _OUTLINES[marker].conj() * size / 2
            centres = centres + np.array([outline[0].real, outline[0].imag])
            rest = (
                "l" + " ".join(f"{step.real:.1f} {step.imag:.1f}" for step in np.diff(outline.round(1))) + "Z"
            )
            paint = _colour("fill", style)
        else:
            # A dot is a line of almost no length with round ends: far cheaper than its curves.
            rest = "h.01"
            paint = f'fill="none" {_colour("stroke", style)} stroke-width="{size:g}" stroke-linecap="round"'
        paths.append((paint, "".join(f"M{x:.1f} {y:.1f}{rest}" for x, y in centres.tolist())))
    return paths


def _steps(points: Matrix) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points.tolist())


def _colour(role: str, style: Style) -> str:
    alpha = style.get("alpha") or 1
    return f'{role}="{style["color"]}"' + f' {role}-opacity="{alpha:g}"' * (alpha < 1)


def _cloud(marks: list[Mark]) -> str:
    """Many points as one picture. Where series overlap their colours mix, so that none hides another."""
    from PIL import Image, ImageColor

    zoom, reach = RASTER_DPI / 72, 4
    everything = np.vstack([mark.points for mark in marks])
    corner = np.floor(np.nanmin(everything, axis=0) * zoom) - reach
    width, height = (np.nanmax(everything, axis=0) * zoom - corner).astype(int) + reach + 2
    across, down = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    pixels, depths, colours = [], [], []
    for mark in marks:
        cover = np.clip(mark.style["markersize"] * zoom / 2 + 0.5 - np.hypot(across, down), 0, 1)
        x, y = (mark.points[np.isfinite(mark.points).all(axis=1)] * zoom - corner).astype(int).T
        pixels.append(np.add.outer(y * width + x, (down * width + across)[cover > 0]).ravel())
        depths.append(np.tile(-np.log1p(-0.999 * mark.style["alpha"] * cover[cover > 0]), len(x)))
        colours.append(np.tile(ImageColor.getrgb(mark.style["color"]), (len(pixels[-1]), 1)))
    inked, where = np.unique(np.concatenate(pixels), return_inverse=True)
    depth = np.concatenate(depths)
    total = np.bincount(where, depth)
    mixed = [np.bincount(where, depth * channel) / total for channel in np.vstack(colours).T]
    # RGBA, because WeasyPrint paints the clear part of a palette image white. Few levels compress well.
    picture = np.zeros((height * width, 4), np.uint8)
    picture[inked] = np.column_stack(
        [*(c.round() // 8 * 8 for c in mixed), (-15 * np.expm1(-total)).round() * 17]
    )
    stream = io.BytesIO()
    Image.fromarray(picture.reshape(height, width, 4)).save(stream, "png", compress_level=3)
    x, y = corner / zoom
    return (
        f'<image x="{x:.2f}" y="{y:.2f}" width="{width / zoom:.2f}" height="{height / zoom:.2f}" '
        f'href="{data_uri(stream.getvalue(), "image/png")}"/>'
    )
