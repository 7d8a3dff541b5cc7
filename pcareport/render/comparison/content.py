"""A comparison, as the content of a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pcareport.findings.comparison import Findings, find
from pcareport.monitor import Comparison
from pcareport.notes import Note
from pcareport.options import ComparisonSection, ReportOptions
from pcareport.render.analysis.content import AnalysisContent
from pcareport.render.comparison import exports
from pcareport.render.comparison.lines import Lines
from pcareport.render.content import Content
from pcareport.text.translator import Translator

if TYPE_CHECKING:
    from pcareport.render.workbook import Book


@dataclass(frozen=True)
class ComparisonContent(Content):
    comparison: Comparison

    kind = "comparison"
    all_sections = get_args(ComparisonSection)

    @cached_property
    def findings(self) -> Findings:
        return find(self.comparison, self.options.lang)

    @cached_property
    def own(self) -> AnalysisContent | None:
        """The week's own analysis."""
        analysis, given = self.comparison.analysis, self.options
        options = ReportOptions(lang=given.lang, templates=given.templates, fonts=given.fonts)
        return AnalysisContent(options, analysis) if analysis else None

    @property
    def source(self) -> str:
        return self.comparison.history.name

    @cached_property
    def translate(self) -> Translator:
        rules = self.comparison.options
        return self._translator(rules.min_eigenvalue, rules.min_cumulative, self.comparison.variables)

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self.comparison.history.paths

    @property
    def title(self) -> str:
        """With the period, so that subjects and attachments differ from one to the next."""
        if (start := self.comparison.start) is None:
            return super().title
        monthly = self.comparison.history.calendar.period == "month"
        return self.translate.plain(
            "title.with_month" if monthly else "title.with_week", title=super().title, week=start
        )

    @property
    def verdict(self) -> Note:
        return self.findings.verdict

    @property
    def doubts(self) -> list[Note]:
        return self.findings.gaps

    @property
    def context(self) -> Mapping[str, Any]:
        return {"comparison": self.comparison, "findings": self.findings}

    @cached_property
    def visuals(self) -> Mapping[str, Any]:
        from pcareport.plot.comparison import ComparisonPlots
        from pcareport.render.comparison.tables import ComparisonTables

        return {
            "plots": ComparisonPlots(self.comparison, self.findings, self.translate.plain, self.fonts),
            "lines": Lines(self.comparison, self.translate),
            "tables": ComparisonTables(self.comparison, self.findings, self.translate, self.fonts),
        }

    @property
    def plain_lines(self) -> Lines:
        return Lines(self.comparison, self.translate.plain)

    def has(self, section: str) -> bool:
        if section == "trends":
            return bool(self.comparison.variables and self.comparison.period.now)
        return section != "structure" or self.comparison.week_components is not None

    def as_json(self) -> dict[str, Any]:
        return exports.as_json(self.comparison, self.findings, self.translate.plain)

    def fill_workbook(self, book: "Book") -> None:
        exports.write_sheets(book, self.comparison, self.findings)
