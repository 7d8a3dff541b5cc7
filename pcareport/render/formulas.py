"""Typesetting: matplotlib places the glyphs, and they are written as SVG text in its STIX fonts."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup, escape
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser

from pcareport.plot.drawing import Drawing
from pcareport.text.fonts import Face

SIZE = 11
MARGIN = 2
# The parser rounds to whole units, so it works larger than the page.
ZOOM = 10


@dataclass(frozen=True)
class Formula:
    drawing: Drawing
    glyphs: frozenset[tuple[Face, str]]


@lru_cache(maxsize=256)
def typeset(tex: str) -> Formula:
    font = FontProperties(size=SIZE * ZOOM, math_fontfamily="stix")
    parsed = MathTextParser("path").parse(f"${tex}$", 72, font)
    baseline = (parsed.height - parsed.depth) / ZOOM + MARGIN
    runs = defaultdict(list)
    for face_file, size, code, _, x, y in parsed.glyphs:
        path = Path(str(face_file.fname))
        runs[Face(f"pca-{path.stem}", path), size / ZOOM].append(
            (chr(code), x / ZOOM + MARGIN, baseline - y / ZOOM)
        )
    shapes = []
    for (face, size), run in runs.items():
        text, xs, ys = zip(*(glyph for glyph in run if not glyph[0].isspace()), strict=True)
        shapes.append(
            f'<text font-family="{face.family}" font-size="{size:.2f}" x="{_listed(xs)}" y="{_listed(ys)}">'
            f"{escape(''.join(text))}</text>"
        )
    if rules := [(x / ZOOM + MARGIN, baseline - y / ZOOM, w / ZOOM, h / ZOOM) for x, y, w, h in parsed.rects]:
        steps = "".join(f"M{x:.2f} {y:.2f}h{w:.2f}v{-h:.2f}h{-w:.2f}Z" for x, y, w, h in rules)
        shapes.append(f'<path d="{steps}"/>')
    width, height = (round(float(extent) / ZOOM + 2 * MARGIN, 1) for extent in (parsed.width, parsed.height))
    glyphs = frozenset((face, glyph[0]) for (face, _), run in runs.items() for glyph in run)
    return Formula(Drawing(width, height, Markup("".join(shapes))), glyphs)


def _listed(positions: tuple[float, ...]) -> str:
    return " ".join(f"{position:.2f}" for position in positions)
