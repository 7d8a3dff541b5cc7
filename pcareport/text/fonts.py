"""The fonts of a report: measuring text in them, and embedding only the glyphs that it uses."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import uharfbuzz

from pcareport.errors import OptionError
from pcareport.text.resources import data_uri

ALWAYS_EMBEDDED = set("0123456789 ./–•…")


class FontWarning(UserWarning):
    """Some characters are in no available font."""


def _package_folder(name: str) -> Path:
    # Not imported: matplotlib_fontja would change the caller's matplotlib settings.
    spec = find_spec(name)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


MATPLOTLIB_FONTS = _package_folder("matplotlib") / "mpl-data" / "fonts" / "ttf"


@dataclass(frozen=True)
class Face:
    family: str
    path: Path
    weight: int = 400

    def advance(self, character: str) -> float | None:
        """In ems; None where the face lacks the character."""
        font = _open(self.path)
        glyph = font.get_nominal_glyph(ord(character))
        return font.get_glyph_h_advance(glyph) / font.face.upem if glyph else None

    def rule(self, characters: Iterable[str]) -> str:
        """The CSS that embeds those of the characters that this face has."""
        wanted = uharfbuzz.SubsetInput()
        if not (codes := {ord(character) for character in characters if self.advance(character) is not None}):
            return ""
        # Pango sets a space in the font of the text around it, and draws a box if that has none.
        wanted.unicode_set.update(codes | {ord(" ")})
        wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING | uharfbuzz.SubsetFlags.NOTDEF_OUTLINE
        source = data_uri(uharfbuzz.subset(_open(self.path).face, wanted).blob.data, "font/ttf")
        return f'@font-face{{font-family:"{self.family}";font-weight:{self.weight};src:url({source})}}'


LATIN = Face("pca-sans", MATPLOTLIB_FONTS / "DejaVuSans.ttf")
LATIN_BOLD = Face("pca-sans", MATPLOTLIB_FONTS / "DejaVuSans-Bold.ttf", 700)
JAPANESE = Face("pca-japanese", _package_folder("matplotlib_fontja") / "fonts" / "ipaexg.ttf")
SYMBOLS = Face("pca-STIXGeneralItalic", MATPLOTLIB_FONTS / "STIXGeneralItalic.ttf")


class Fonts:
    """The text faces, in the order in which they are tried."""

    def __init__(self, extra: Sequence[str | os.PathLike[str]] = ()) -> None:
        given = [Face(f"pca-extra-{index}", Path(path)) for index, path in enumerate(extra)]
        for face in given:
            if not face.path.is_file() or not _open(face.path).face.glyph_count:
                raise OptionError(f"{face.path} is not a font file. Give --font a .ttf, .otf or .ttc file.")
        self.faces = [LATIN, *given, JAPANESE]
        self._found: dict[str, tuple[Face | None, float]] = {}

    @property
    def families(self) -> str:
        return ", ".join(face.family for face in self.faces) + ", sans-serif"

    def width(self, text: str, size: float) -> float:
        return size * sum(self._find(character)[1] for character in text)

    def fitted(self, text: str, size: float, room: float) -> str:
        """Shortened in the middle until it fits."""
        keep = len(text)
        shown = text
        while self.width(shown, size) > room and keep > 2:
            keep = min(keep - 1, int(room / size * 4))
            shown = f"{text[: keep - keep // 3].rstrip()}…{text[len(text) - keep // 3 :].lstrip()}"
        return shown

    def runs(self, text: str) -> list[tuple[Face | None, str]]:
        return [
            (face, "".join(run)) for face, run in groupby(text, lambda character: self._find(character)[0])
        ]

    def lacking(self, characters: Iterable[str]) -> set[str]:
        visible = (c for c in characters if unicodedata.category(c) not in ("Cc", "Cf", "Zs"))
        return {character for character in visible if self._find(character)[0] is None}

    def rules(self, characters: set[str]) -> str:
        characters = characters | ALWAYS_EMBEDDED
        rules = [face.rule(c for c in characters if self._find(c)[0] == face) for face in self.faces]
        return "".join([*rules, LATIN_BOLD.rule(characters)])

    def _find(self, character: str) -> tuple[Face | None, float]:
        if character not in self._found:
            advances = ((face, face.advance(character)) for face in self.faces)
            self._found[character] = next(((f, ems) for f, ems in advances if ems is not None), (None, 1.0))
        return self._found[character]


@cache
def _open(path: Path) -> uharfbuzz.Font:
    return uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(path)))
