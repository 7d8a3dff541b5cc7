"""The fonts of a report: measuring text in them, and embedding only the glyphs that it uses."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import uharfbuzz

from pcareport.errors import OptionError
from pcareport.text.lines import one_line, wrap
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
    thickened: bool = False

    def advance(self, character: str) -> float | None:
        """In ems; None where the face lacks the character."""
        font = _open(self.path)
        glyph = font.get_nominal_glyph(ord(character))
        return font.get_glyph_h_advance(glyph) / font.face.upem if glyph else None

    def rule(self, characters: Iterable[str]) -> str:
        """The CSS that embeds those of the characters that this face has."""
        if not (codes := {ord(character) for character in characters if self.advance(character) is not None}):
            return ""
        # Pango sets a space in the font of the text around it, and draws a box if that has none.
        codes.add(ord(" "))
        if self.thickened:
            from pcareport.text.bold import embolden

            subset = embolden(_open(self.path).face, self.family, codes)
        else:
            wanted = uharfbuzz.SubsetInput()
            wanted.unicode_set.update(codes)
            wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING | uharfbuzz.SubsetFlags.NOTDEF_OUTLINE
            subset = uharfbuzz.subset(_open(self.path).face, wanted).blob.data
        source = data_uri(subset, "font/ttf")
        return f'@font-face{{font-family:"{self.family}";font-weight:{self.weight};src:url({source})}}'


LATIN = Face("pca-sans", MATPLOTLIB_FONTS / "DejaVuSans.ttf")
LATIN_BOLD = Face("pca-sans", MATPLOTLIB_FONTS / "DejaVuSans-Bold.ttf", 700)
JAPANESE = Face("pca-japanese", _package_folder("matplotlib_fontja") / "fonts" / "ipaexg.ttf")
JAPANESE_BOLD = Face("pca-japanese-bold", JAPANESE.path, 700, thickened=True)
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

    @property
    def bold_families(self) -> str:
        return self.families.replace(JAPANESE.family, f"{JAPANESE_BOLD.family}, {JAPANESE.family}")

    def width(self, text: str, size: float, bold: bool = False) -> float:
        if bold:
            return size * sum(LATIN_BOLD.advance(character) or self._find(character)[1] for character in text)
        return size * sum(self._find(character)[1] for character in text)

    def fitted(self, text: str, size: float, room: float) -> str:
        """On one line, cut short at its end if need be."""
        return self.wrapped(text, size, room, 1)

    def wrapped(self, text: str, size: float, room: float, lines: int) -> str:
        return "\n".join(wrap(one_line(text), lambda part: self.width(part, size), room, lines))

    def faces_for(self, text: str, bold: bool = False) -> list[Face]:
        needed = {self._find(character)[0] for character in text}
        return [LATIN_BOLD] * bold + [face for face in self.faces if face in needed or face == LATIN]

    def drawable(self, text: str) -> str:
        """With a box for each character that no face has."""
        return "".join(character if self._find(character)[0] else "□" for character in text)

    def lacking(self, characters: Iterable[str]) -> set[str]:
        visible = (c for c in characters if unicodedata.category(c) not in ("Cc", "Cf", "Zs"))
        return {character for character in visible if self._find(character)[0] is None}

    def rules(self, characters: set[str], bold: Iterable[str] = ()) -> str:
        """Thickening is slow, so only the Japanese characters in `bold` get a bold glyph."""
        characters = characters | ALWAYS_EMBEDDED
        rules = [face.rule(c for c in characters if self._find(c)[0] == face) for face in self.faces]
        thickened = JAPANESE_BOLD.rule(c for c in set(bold) if self._find(c)[0] == JAPANESE)
        return "".join([*rules, LATIN_BOLD.rule(characters), thickened])

    def _find(self, character: str) -> tuple[Face | None, float]:
        if character not in self._found:
            advances = ((face, face.advance(character)) for face in self.faces)
            self._found[character] = next(((f, ems) for f, ems in advances if ems is not None), (None, 1.0))
        return self._found[character]


@cache
def _open(path: Path) -> uharfbuzz.Font:
    return uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(path)))
