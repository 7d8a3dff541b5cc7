"""`Report`: one result, in every format."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from pcareport.analysis import Analysis
from pcareport.atomic import check_suffix, check_target, write_bytes
from pcareport.errors import NoPdfEngine, OptionError
from pcareport.options import ReportOptions, build, keywords
from pcareport.render.analysis.content import AnalysisContent
from pcareport.render.content import Content

if TYPE_CHECKING:
    from email.message import EmailMessage

    from pcareport.monitor import Comparison

# A saved message is not valid without a From header.
NO_SENDER = "pcareport <no-reply@pcareport.invalid>"


class Report:
    """The report of an analysis or a comparison. Each format loads its libraries only when asked for.

    Example:
        pcareport.Report(pcareport.analyze("wine.csv"), lang="ja").write("wine.pdf")
    """

    @keywords(ReportOptions).after_two
    def __init__(self, result: "Analysis | Comparison", **options: Any) -> None:
        """`result` is what `analyze` or `compare` gave."""
        self._content = _content(result, build(ReportOptions, options))

    def __repr__(self) -> str:
        return f"<Report: {self.title}. {self.verdict}>"

    def _repr_html_(self) -> str:
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        frame = 'sandbox="allow-scripts" style="width:100%;height:80vh;min-height:600px;border:0"'
        page = self.to_html().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe title="{escape(self.title)}" {frame} srcdoc="{escape(page)}"></iframe>'

    @property
    def title(self) -> str:
        return self._content.title

    @property
    def verdict(self) -> str:
        """Page one's conclusion, in a sentence."""
        return self._content.translate.plain(self._content.verdict)

    @property
    def doubts(self) -> list[str]:
        """Signs that a compared period's data is not all there, or is there twice."""
        return [self._content.translate.plain(found) for found in self._content.doubts]

    def to_text(self) -> str:
        """The short summary that the command prints."""
        return self._content.fill(f"{self._content.kind}/console.txt")

    def to_html(self) -> str:
        from pcareport.render.page import Page

        return Page(self._content, printed=False).html()

    def to_pdf(self) -> bytes:
        return self._pdf

    def to_json(self) -> str:
        encoded = msgspec.json.encode(self._content.as_json(), enc_hook=lambda array: array.tolist())
        return msgspec.json.format(encoded, indent=1).decode() + "\n"

    def to_xlsx(self) -> bytes:
        from pcareport.render.workbook import to_xlsx

        content = self._content
        return to_xlsx(content.fill_workbook, content.translate.plain, content.title, content.options.author)

    def to_email(
        self,
        sender: str | None = None,
        to: str | Sequence[str] = (),
        cc: str | Sequence[str] = (),
        workbook: bool = False,
        filename: str | None = None,
    ) -> "EmailMessage":
        """Page one as a message, with the PDF attached under `filename`, by default the title."""
        from pcareport.render.message import compose

        try:
            attachments = {".pdf": self.to_pdf()}
        except NoPdfEngine as error:
            warnings.warn(f"The report is attached as HTML. {error}", stacklevel=2)
            attachments = {".html": self.to_html().encode()}
        if workbook:
            attachments[".xlsx"] = self.to_xlsx()
        to, cc = ([given] if isinstance(given, str) else given for given in (to, cc))
        return compose(self._content, attachments, filename, sender, to, cc)

    def write(self, path: str | os.PathLike[str]) -> Path:
        """The format follows the suffix: .pdf, .html, .xlsx, .json or .eml."""
        target = Path(path)
        makers: dict[str, Callable[[], bytes]] = {
            ".pdf": self.to_pdf,
            ".html": lambda: self.to_html().encode(),
            ".xlsx": self.to_xlsx,
            ".json": lambda: self.to_json().encode(),
            ".eml": lambda: self.to_email(NO_SENDER, filename=target.stem).as_bytes(),
        }
        suffix = check_suffix(target, tuple(makers))
        check_target(target, self._content.inputs)
        write_bytes(target, makers[suffix]())
        return target

    def write_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write every figure into `folder` as PNG and SVG, sized for a 16:9 slide, and return the paths.

        Example:
            pcareport.Report(analysis, lang="ja").write_figures("figures")
        """
        from pcareport.render.figures import figure_files

        files = {Path(folder, name): file for name, file in figure_files(self._content).items()}
        for path in files:
            check_target(path, self._content.inputs)
        for path, file in files.items():
            write_bytes(path, file)
        return list(files)

    @cached_property
    def _pdf(self) -> bytes:
        from pcareport.render.pdf.printing import to_pdf

        return to_pdf(self._content)


def _content(result: "Analysis | Comparison", options: ReportOptions) -> Content:
    if isinstance(result, Analysis):
        return AnalysisContent(options, result)
    from pcareport.monitor import Comparison
    from pcareport.render.comparison.content import ComparisonContent

    if isinstance(result, Comparison):
        return ComparisonContent(options, result)
    raise OptionError(f"Report takes the result of analyze() or compare(), not a {type(result).__name__}.")
