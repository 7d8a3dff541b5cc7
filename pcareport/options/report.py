"""The options of a report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Struct

from pcareport.options.comparison import ComparisonSection
from pcareport.options.fields import Paths, PathText, doc

AnalysisSection = Literal[
    "summary", "data", "components", "meaning", "variables", "rows", "groups", "trust", "derivation", "checks"
]
Section = Literal[AnalysisSection, ComparisonSection]


if TYPE_CHECKING:
    Sections = Sequence[Section]
else:
    Sections = tuple[Section, ...]


class ReportOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a report looks."""

    lang: Annotated[Literal["en", "ja"], doc("Language of the report.")] = "en"
    title: Annotated[str | None, doc("Title on page one.")] = None
    author: Annotated[str | None, doc("Author on page one.")] = None
    paper: Annotated[Literal["A4", "A3", "A5", "B4", "B5", "letter", "legal"], doc("Paper size.")] = "A4"
    pdf_engine: Annotated[
        Literal["auto", "weasyprint", "plutoprint"],
        doc("What prints the PDF; auto is WeasyPrint if it loads."),
    ] = "auto"
    sections: Annotated[Sections, doc("Include this section; by default, all.", "section")] = ()
    templates: Annotated[PathText | None, doc("Folder of templates and CSS that override the built-in.")] = (
        None
    )
    fonts: Annotated[Paths, doc("Font file for scripts that the bundled fonts lack.", "font")] = ()
