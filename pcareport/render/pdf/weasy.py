"""WeasyPrint, the default engine."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import weasyprint

from pcareport.render.pdf.printer import FetchRefused, Printout

POINTS_PER_PIXEL = 0.75


class WeasyPrinter:
    def end_of_summary(self, html: str) -> float | None:
        with _fetching_nothing() as fetcher:
            end = (
                weasyprint.HTML(string=html, url_fetcher=fetcher)
                .render()
                .pages[0]
                .anchors.get("end-of-summary")
            )
        return end[1] * POINTS_PER_PIXEL if end else None

    def write(self, printout: Printout) -> tuple[bytes, set[str]]:
        with _fetching_nothing() as fetcher, _logged() as messages:
            document = weasyprint.HTML(string=printout.html, url_fetcher=fetcher).render()
            # The embedded fonts are subsets already; one from the system is not.
            pdf = document.write_pdf(zoom=printout.zoom, full_fonts=not printout.lacking, pdf_tags=True)
        return pdf, {
            c for c in printout.lacking if any(".notdef" in message and c in message for message in messages)
        }


@contextmanager
def _fetching_nothing() -> Iterator[Any]:
    try:
        yield weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    except weasyprint.urls.FatalURLFetchingError as error:
        raise FetchRefused(str(error)) from None


@contextmanager
def _logged() -> Iterator[list[str]]:
    """Only WeasyPrint knows whether a system font stood in, and it tells only its logger."""
    messages: list[str] = []
    listener = logging.Handler()
    listener.emit = lambda record: messages.append(record.getMessage())  # type: ignore[method-assign]
    logger = logging.getLogger("weasyprint")
    logger.addHandler(listener)
    try:
        yield messages
    finally:
        logger.removeHandler(listener)
