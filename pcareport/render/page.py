"""Filling the templates: one page of HTML, for the screen or for print."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from html import unescape
from typing import Any

from markupsafe import Markup

from pcareport.plot.canvas import FULL, HALF, Plot
from pcareport.plot.drawing import Drawing, as_drawing
from pcareport.render.content import Content
from pcareport.render.formulas import formula_for, sources
from pcareport.render.script import ScriptData, digest
from pcareport.text.fonts import SYMBOLS, Face

# Width and height in points, and the zoom. Other A and B sizes are the A4 page, enlarged or reduced.
PAPERS = {
    "A4": (595.276, 841.89, 1.0),
    "A3": (595.276, 841.89, 297 / 210),
    "A5": (595.276, 841.89, 148 / 210),
    "B4": (595.276, 841.89, 257 / 210),
    "B5": (595.276, 841.89, 182 / 210),
    "letter": (612.0, 792.0, 1.0),
    "legal": (612.0, 1008.0, 1.0),
}
# What report.css sets in bold, up to the end of its element.
_BOLD = re.compile(
    r'<(h[123]|b|strong|th)[ >].*?</\1>|class="[^"]*(?:headline|tagline|new)[ "].*?</(?:p|td)>', re.S
)


class Page:
    """What a template sees as `page`. It numbers figures, tables and equations, and notes their glyphs."""

    half, full = HALF, FULL
    mailed = None
    slides = False
    """Whether the page is filled only for its figures."""
    foot = 54.0
    """The bottom margin, in points."""

    def __init__(
        self, content: Content, printed: bool, key_height: float | None = 310, brevity: int = 0
    ) -> None:
        self.content, self.printed = content, printed
        self.key_height, self.brevity = key_height, brevity
        self.sections = content.sections
        self.width, self.height, self.zoom = PAPERS[content.options.paper]
        self.equations: dict[str, int] = {}
        self.script = ScriptData()
        self._counts: Counter[str] = Counter()
        self._glyphs: defaultdict[Face, set[str]] = defaultdict(set)
        self._drawings: dict[tuple[Any, ...], Drawing] = {}

    def number(self, kind: str) -> int:
        self._counts[kind] += 1
        return self._counts[kind]

    def draw(self, plot: Callable[..., Plot], *arguments: Any) -> Drawing:
        if (key := (plot.__qualname__, *arguments)) not in self._drawings:
            self._drawings[key] = as_drawing(plot(*arguments))
        return self._drawings[key]

    def formula(self, key: str, variant: str = "") -> tuple[Drawing, str, int]:
        """The drawing, its text alternative and its number."""
        tex, spoken = sources(key, variant, self.content.folder)
        formula = formula_for(tex)
        for face, character in formula.glyphs:
            self._glyphs[face].add(character)
        self.equations[key] = self.number("equation")
        return formula.drawing, spoken, self.equations[key]

    def body(self) -> Markup:
        return Markup(self.content.fill("body.html", page=self, **self.content.visuals))

    def styles(self, body: str) -> Markup:
        self._glyphs[SYMBOLS].update(*re.findall("<var>([^<]*)", body))
        # A browser makes up a bold face by itself.
        bold = "".join(found[0] for found in _BOLD.finditer(body)) if self.printed else ""
        faces = self.content.fonts.rules(set(unescape(body)), bold) + "".join(
            face.rule(used) for face, used in self._glyphs.items()
        )
        return Markup(faces + self.content.fill("report.css", page=self))

    def html(self) -> str:
        body = self.body()
        script = self.content.fill("points.js") if self.script.sources else ""
        return self.content.fill(
            "page.html", body=body, styles=self.styles(body), script=Markup(script), digest=digest(script)
        )
