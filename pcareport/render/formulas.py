"""Typesetting: matplotlib places the glyphs, and they are written as SVG text in its STIX fonts.

The built-in formulas never change, so they are stored ready set. After editing templates/formulas.toml,
run `python -m pcareport.render.formulas`.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import msgspec
from markupsafe import Markup, escape

from pcareport.plot.drawing import Drawing
from pcareport.text import resources
from pcareport.text.fonts import MATPLOTLIB_FONTS, Face

SIZE = 11
MARGIN = 2
# The parser rounds to whole units, so it works larger than the page.
ZOOM = 10
STORE = resources.BUILT_IN / "typeset.json"


class Run(msgspec.Struct, frozen=True, array_like=True):
    """Glyphs of one font and size. Places are in points from the top left."""

    font: str
    size: float
    text: str
    xs: tuple[float, ...]
    ys: tuple[float, ...]

    @property
    def face(self) -> Face:
        return Face(f"pca-{self.font}", MATPLOTLIB_FONTS / f"{self.font}.ttf")


@dataclass(frozen=True)
class Formula:
    width: float
    height: float
    runs: tuple[Run, ...]
    rules: str
    """The steps of an SVG path."""

    @property
    def glyphs(self) -> set[tuple[Face, str]]:
        return {(run.face, character) for run in self.runs for character in run.text}

    @property
    def drawing(self) -> Drawing:
        shapes = [
            f'<text font-family="{run.face.family}" font-size="{run.size}" x="{" ".join(map(str, run.xs))}" '
            f'y="{" ".join(map(str, run.ys))}">{escape(run.text)}</text>'
            for run in self.runs
        ]
        shapes += [f'<path d="{self.rules}"/>'] * bool(self.rules)
        return Drawing(self.width, self.height, Markup("".join(shapes)))


def sources(key: str, variant: str, folder: Path | None) -> tuple[str, str]:
    """A formula's mathtext, and its text alternative."""
    source = resources.entries("formulas.toml", folder)
    entry = f"{key}.{variant}" if f"{key}.{variant}.tex" in source else key
    symbol = "S" if variant == "covariance" else "R"
    return source[f"{entry}.tex"].replace("@", symbol), source[f"{entry}.text"].replace("@", symbol)


def formula_for(tex: str) -> Formula:
    return stored().get(tex) or typeset(tex)


@cache
def stored() -> dict[str, Formula]:
    return msgspec.json.decode(STORE.read_bytes(), type=dict[str, Formula])


def built_in() -> list[str]:
    written = [tex for key, tex in resources.entries("formulas.toml", None).items() if key.endswith(".tex")]
    return list(dict.fromkeys(tex.replace("@", symbol) for tex in written for symbol in "RS"))


@lru_cache(maxsize=256)
def typeset(tex: str) -> Formula:
    """The form of the parser's glyphs is not promised, so pyproject.toml bounds matplotlib's version."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    from pcareport.plot.image import house_style

    with house_style():
        font = FontProperties(size=SIZE * ZOOM, math_fontfamily="stix")
        parsed = MathTextParser("path").parse(f"${tex}$", 72, font)

    def placed(x: float, y: float) -> tuple[float, float]:
        below = parsed.height - parsed.depth - y
        return round(float(x) / ZOOM + MARGIN, 2), round(float(below) / ZOOM + MARGIN, 2)

    glyphs = defaultdict(list)
    for face_file, size, code, _, x, y in parsed.glyphs:
        if not chr(code).isspace():
            glyphs[Path(str(face_file.fname)).stem, round(size / ZOOM, 2)].append((chr(code), *placed(x, y)))
    runs = []
    for (name, size), run in glyphs.items():
        text, xs, ys = zip(*run, strict=True)
        runs.append(Run(name, size, "".join(text), xs, ys))
    rules = "".join(
        "M{} {}".format(*placed(x, y)) + f"h{w / ZOOM:.2f}v{-h / ZOOM:.2f}h{-w / ZOOM:.2f}Z"
        for x, y, w, h in parsed.rects
    )
    width, height = (round(float(extent) / ZOOM + 2 * MARGIN, 1) for extent in (parsed.width, parsed.height))
    return Formula(width, height, tuple(runs), rules)


if __name__ == "__main__":
    lines = [msgspec.json.encode({tex: typeset(tex)})[1:-1] for tex in built_in()]
    STORE.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")
