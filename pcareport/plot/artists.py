"""Marks and text as matplotlib's artists."""

from pathlib import Path
from typing import Any

from matplotlib.font_manager import FontProperties

from pcareport.plot.canvas import Mark, Style
from pcareport.text.fonts import Fonts


class FontFiles(FontProperties):
    """Families that stand for font files, so that none has to be registered with matplotlib.

    Matplotlib finds each fallback by asking a copy with that one family for its file. It does not
    promise to, so pyproject.toml bounds its version.
    """

    files: tuple[tuple[str, str], ...] = ()

    def __copy__(self) -> "FontFiles":
        copied = FontFiles()
        vars(copied).update(vars(self))
        return copied

    def get_file(self) -> Any:
        return dict(self.files).get(self.get_family()[0])


def font_for(
    text: str, fonts: Fonts, size: float | str, first: tuple[str, ...] = (), bold: bool = False
) -> FontProperties:
    """With the faces that this text needs, after the families `first`."""
    paths: list[Path] = [face.path for face in fonts.faces_for(text, bold)]
    font = FontFiles(family=[*first, *(path.stem for path in paths)], size=size)
    font.files = tuple((path.stem, str(path)) for path in paths)
    return font


def line_style(mark: Mark) -> Style:
    """The keywords of a Line2D. Matplotlib multiplies dashes by the line's width."""
    style = {"markeredgewidth": 0, "marker": "", "linestyle": "-" if mark.kind == "line" else "none"}
    style |= mark.style
    if isinstance(dashes := style["linestyle"], tuple):
        style["linestyle"] = 0, tuple(dash / mark.style.get("linewidth", 1) for dash in dashes[1])
    return style
