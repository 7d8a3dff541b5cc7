"""From a report's content to its PDF, whichever the engine."""

import warnings

from pcareport.errors import OptionError
from pcareport.render.content import Content
from pcareport.render.page import Page
from pcareport.render.pdf.printer import FetchRefused, Printer, Printout
from pcareport.render.pdf.worker import printer_for
from pcareport.text.fonts import FontWarning

SHORTEST_KEY_PLOT, TALLEST_KEY_PLOT = 165, 370
MOST_BREVITY = 4


def to_pdf(content: Content) -> bytes:
    printer = printer_for(content.options.pdf_engine)
    try:
        page = (
            _fit_page_one(content, printer) if "summary" in content.sections else Page(content, printed=True)
        )
        html = page.html()
        pdf, absent = printer.write(
            Printout(html, content.title, content.options.author, page.zoom, content.fonts.lacking(set(html)))
        )
    except FetchRefused as address:
        raise OptionError(
            f"A template refers to a file or address ({address}), and a report opens none. "
            "Put the file in the templates folder and use embed('name')."
        ) from None
    if absent:
        warnings.warn(
            f"No font has the characters {' '.join(sorted(absent)[:20])}, so the PDF shows boxes for them. "
            "Give --font a font file that has them.",
            FontWarning,
            stacklevel=5,
        )
    return pdf


def _fit_page_one(content: Content, printer: Printer) -> Page:
    """Lay out page one without its plot, shorten it until a plot fits, and give the plot the room left."""
    for brevity in range(MOST_BREVITY + 1):
        trial = Page(content, printed=True, key_height=None, brevity=brevity)
        trial.sections = ("summary",)
        if (end := printer.end_of_summary(trial.html())) is None:
            continue
        if (room := trial.height - end - trial.foot - 8) >= SHORTEST_KEY_PLOT:
            return Page(content, printed=True, key_height=round(min(room, TALLEST_KEY_PLOT)), brevity=brevity)
    return Page(content, printed=True, key_height=SHORTEST_KEY_PLOT, brevity=MOST_BREVITY)
