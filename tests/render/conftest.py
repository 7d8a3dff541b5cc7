import logging
import platform
import sys

import pypdfium2
import pytest


@pytest.fixture(params=["weasyprint", "plutoprint"])
def engine(request):
    if request.param == "plutoprint" and (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.importorskip("plutoprint", reason="the test extra brings it only on Linux x64")
    return request.param


@pytest.fixture
def printed(caplog):
    """A report's PDF, opened. Anything that WeasyPrint complains of fails the test."""
    opened = []

    def open_pdf(report):
        with caplog.at_level(logging.WARNING):
            opened.append(pypdfium2.PdfDocument(report.to_pdf()))
        assert [message for message in caplog.messages if "HarfBuzz-Subset" not in message] == []
        return opened[-1]

    yield open_pdf
    for document in opened:
        document.close()


@pytest.fixture
def text_of():
    return lambda page: " ".join(page.get_textpage().get_text_range().split())
