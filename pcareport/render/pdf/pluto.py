"""PlutoPrint, the engine that needs nothing from the system.

It tells nothing of where an element fell, so a trial layout paints the element, and a strip of each page
is searched for the paint.
"""

from collections.abc import Mapping, Sequence
from html import escape
from io import BytesIO
from itertools import pairwise

import plutoprint

from pcareport.render.pdf.pluto_markup import adapted, section_titles
from pcareport.render.pdf.printer import FetchRefused, Printout
from pcareport.text import resources

# Links within the page work only if it has an address. Nothing is ever fetched from it.
ADDRESS = "https://pcareport.invalid/"
# Green and blue of the paint; red numbers the element.
PAINT = (254, 1)
TOP_OF_PAGE = 90
"""Points. A heading above this has no text before it on its page."""
NONCHARACTER = "\ufdd0"


class PlutoPrinter:
    def end_of_summary(self, html: str) -> float | None:
        found = _places(adapted(html), ["#end-of-summary"], pages=1)
        return found[0][1] if found else None

    def write(self, printout: Printout) -> tuple[bytes, set[str]]:
        sections = section_titles(printout.html)
        html = adapted(printout.html)
        places = _places(html, [f"#to-{name}" for name, _ in sections]) if sections else {}
        starts = {sections[index][0]: number for index, (number, _) in places.items()}
        book = _book(html, _style(printout.title, starts, _running_heads(sections, places)))
        size, stream = book.get_page_size_at(0), BytesIO()
        size = plutoprint.PageSize(size.width * printout.zoom, size.height * printout.zoom)
        with plutoprint.PDFCanvas.create_for_stream(stream, size) as canvas:
            canvas.set_metadata(plutoprint.PDF_METADATA_TITLE, printout.title)
            canvas.set_metadata(plutoprint.PDF_METADATA_AUTHOR, printout.author or "")
            # Left alone, it is the time of day, and the same report would not give the same bytes.
            canvas.set_metadata(plutoprint.PDF_METADATA_CREATION_DATE, "")
            canvas.scale(plutoprint.UNITS_PX * printout.zoom, plutoprint.UNITS_PX * printout.zoom)
            for index in range(book.get_page_count()):
                book.render_page(canvas, index)
                canvas.show_page()
        _check_fetches(book)  # a background is asked for only as it is painted
        return stream.getvalue(), _in_no_font(printout.lacking)


class _Refusing(plutoprint.ResourceFetcher):  # type: ignore[misc, unused-ignore]
    """PlutoPrint reads `data:` by itself, and asks this for any other address."""

    def __init__(self) -> None:
        super().__init__()
        self.asked: list[str] = []

    def fetch_url(self, url: str) -> plutoprint.ResourceData:
        self.asked.append(url.removeprefix(ADDRESS))
        return plutoprint.ResourceData(b"")


def _book(html: str, style: str = "") -> plutoprint.Book:
    book = plutoprint.Book()
    book.custom_resource_fetcher = _Refusing()
    book.load_html(html, user_style=style, base_url=ADDRESS)
    book.get_page_count()  # lays it out
    _check_fetches(book)
    return book


def _check_fetches(book: plutoprint.Book) -> None:
    fetcher = book.custom_resource_fetcher
    assert isinstance(fetcher, _Refusing)
    if fetcher.asked:
        raise FetchRefused(fetcher.asked[0])


def _style(title: str = "", starts: Mapping[str, int] = {}, heads: Sequence[str] = ()) -> str:
    def quoted(text: str) -> str:
        return '"' + "".join(f"\\{ord(character):06x}" for character in text) + '"'

    template = resources.environment(None).get_template("plutoprint.css")
    return template.render(title=quoted(title), starts=starts, heads=[quoted(head) for head in heads])


def _places(html: str, selectors: Sequence[str], pages: int | None = None) -> dict[int, tuple[int, float]]:
    """By the index of each selector that is found: its page's number, and its points from that page's top."""
    paint = "".join(
        f"{selector}{{visibility:visible!important;color:transparent!important;min-height:4pt;"
        f"background:rgb({index},{PAINT[0]},{PAINT[1]})!important}}"
        for index, selector in enumerate(selectors)
    )
    book = _book(html, _style() + "html{visibility:hidden}" + paint)
    size, found = book.get_page_size_at(0), dict[int, tuple[int, float]]()
    for number in range(1, (pages or book.get_page_count()) + 1):
        with plutoprint.ImageCanvas(1, int(size.height)) as strip:
            strip.translate(-size.width / 2, 0)
            strip.scale(plutoprint.UNITS_PX, plutoprint.UNITS_PX)
            book.render_page(strip, number - 1)
            pixels = strip.get_data().cast("I").tolist()
        for y, (pixel, below) in enumerate(pairwise(pixels)):
            if pixel == below and (pixel >> 8 & 255, pixel & 255) == PAINT:  # an edge is a blend
                found.setdefault(pixel >> 16 & 255, (number, y))
    return found


def _running_heads(sections: Sequence[tuple[str, str]], places: Mapping[int, tuple[int, float]]) -> list[str]:
    """For each page, the title of the section at its top. The last holds for all later pages."""
    begun = {number + (y > TOP_OF_PAGE): sections[index][1] for index, (number, y) in sorted(places.items())}
    heads = [" "]  # an empty symbol counts as none
    for number in range(1, max(begun, default=0) + 1):
        heads.append(begun.get(number, heads[-1]))
    return heads[1:]


def _in_no_font(characters: set[str]) -> set[str]:
    """Those that are drawn as a noncharacter is: as the box of a missing glyph."""
    if not characters:
        return set()
    listed, side = [NONCHARACTER, *sorted(characters)[:1000]], 24
    lines = "".join(f'<div style="height:{side}px;overflow:hidden">{escape(c)}</div>' for c in listed)
    with plutoprint.ImageCanvas(side, side * len(listed)) as canvas:
        _book(f'<body style="margin:0;font-size:16px;line-height:{side}px">{lines}').render_document(canvas)
        pixels, step = bytes(canvas.get_data()), side * canvas.get_stride()
    box, *drawn = (pixels[start : start + step] for start in range(0, len(pixels), step))
    return {character for character, shape in zip(listed[1:], drawn, strict=True) if shape == box}
