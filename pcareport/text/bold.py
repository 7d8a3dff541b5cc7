"""A bold face made from a regular one, by HarfBuzz's thickening of its outlines."""

import io
from collections.abc import Iterable

import uharfbuzz
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

# In ems: enough to stand beside DejaVu Sans Bold, while a dense kanji such as 量 stays open.
THICKENING = 0.028
# Fixed, so that a report's bytes repeat: 1970, in seconds from 1904.
_CREATED = 2_082_844_800


def embolden(face: uharfbuzz.Face, family: str, codes: Iterable[int]) -> bytes:
    """A TrueType font of just those characters, as wide as they were."""
    font = uharfbuzz.Font(face)
    font.synthetic_bold = (THICKENING, THICKENING, True)
    names = {code: f"u{code:04X}" for code in sorted(codes)}
    glyphs, metrics = {}, {}
    for code, name in ({0: ".notdef"} | names).items():
        pen, glyph = TTGlyphPen(None), font.get_nominal_glyph(code) or 0
        font.draw_glyph_with_pen(glyph, pen)
        glyphs[name] = pen.glyph()
        glyphs[name].recalcBounds(None)
        metrics[name] = font.get_glyph_h_advance(glyph), glyphs[name].xMin
    extents = font.get_font_extents("ltr")
    builder = FontBuilder(face.upem)
    builder.setupHead(unitsPerEm=face.upem, created=_CREATED, modified=_CREATED, macStyle=1)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(names)
    builder.setupGlyf(glyphs, calcGlyphBounds=False)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=extents.ascender, descent=extents.descender)
    builder.setupNameTable({"familyName": family, "styleName": "Bold", "psName": family})
    builder.setupOS2(usWeightClass=700, fsSelection=0x20, fsType=0)
    builder.setupPost(keepGlyphNames=False)
    stream = io.BytesIO()
    builder.save(stream)
    return stream.getvalue()
