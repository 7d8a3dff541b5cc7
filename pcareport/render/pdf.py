"""Printing a page with WeasyPrint."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pcareport.errors import OptionError
from pcareport.render.content import Content
from pcareport.render.page import Page
from pcareport.render.pango import load_weasyprint
from pcareport.text.fonts import FontWarning

POINTS_PER_PIXEL = 0.75
SHORTEST_KEY_PLOT, TALLEST_KEY_PLOT = 165, 370
MOST_BREVITY = 4


def to_pdf(content: Content) -> bytes:
    weasyprint = load_weasyprint()
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)

    def lay_out(html: str) -> Any:
        return weasyprint.HTML(string=html, url_fetcher=fetcher).render()

    try:
        page = (
            _fit_page_one(content, lay_out) if "summary" in content.sections else Page(content, printed=True)
        )
        html = page.html()
        lacking = content.fonts.lacking(set(html))
        with _warning_of_missing_glyphs(lacking):
            # The embedded fonts are subsets already; one from the system is not.
            return bytes(lay_out(html).write_pdf(zoom=page.zoom, full_fonts=not lacking))
    except weasyprint.urls.FatalURLFetchingError as error:
        raise OptionError(
            f"A template refers to a file or address ({error}), and a report opens none. "
            "Put the file in the templates folder and use embed('name')."
        ) from None


def _fit_page_one(content: Content, lay_out: Callable[[str], Any]) -> Page:
    """Lay out page one without its plot, shorten it until a plot fits, and give the plot the room left."""
    for brevity in range(MOST_BREVITY + 1):
        trial = Page(content, printed=True, key_height=None, brevity=brevity)
        trial.sections = ("summary",)
        pages = lay_out(trial.html()).pages
        if not (end := pages[0].anchors.get("end-of-summary")):
            continue
        room = (pages[0].height - end[1]) * POINTS_PER_PIXEL - trial.foot - 8
        if room >= SHORTEST_KEY_PLOT:
            return Page(content, printed=True, key_height=round(min(room, TALLEST_KEY_PLOT)), brevity=brevity)
    return Page(content, printed=True, key_height=SHORTEST_KEY_PLOT, brevity=MOST_BREVITY)


@contextmanager
def _warning_of_missing_glyphs(lacking: set[str]) -> Iterator[None]:
    """Only WeasyPrint knows whether a system font stood in, and it tells only its logger."""
    messages: list[str] = []
    listener = logging.Handler()
    listener.emit = lambda record: messages.append(record.getMessage())  # type: ignore[method-assign]
    logger = logging.getLogger("weasyprint")
    logger.addHandler(listener)
    try:
        yield
    finally:
        logger.removeHandler(listener)
    if absent := sorted(
        c for c in lacking if any(".notdef" in message and c in message for message in messages)
    ):
        warnings.warn(
            f"No font has the characters {' '.join(absent[:20])}, so the PDF shows boxes for them. "
            "Give --font a font file that has them.",
            FontWarning,
            stacklevel=5,
        )
