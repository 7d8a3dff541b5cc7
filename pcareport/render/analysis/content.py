"""An analysis, as the content of a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pcareport.analysis import Analysis
from pcareport.analysis.worked_example import work_example
from pcareport.findings.analysis import Findings, find
from pcareport.notes import Note
from pcareport.options import AnalysisSection
from pcareport.render.analysis.json_result import as_json
from pcareport.render.content import Content
from pcareport.text.translator import Translator

if TYPE_CHECKING:
    from pcareport.plot.canvas import Plot
    from pcareport.render.workbook import Book

ENTRIES_WORKED = 6


@dataclass(frozen=True)
class AnalysisContent(Content):
    analysis: Analysis

    kind = "analysis"
    all_sections = get_args(AnalysisSection)

    @cached_property
    def findings(self) -> Findings:
        return find(self.analysis)

    @property
    def source(self) -> str:
        return self.analysis.table.name

    @cached_property
    def translate(self) -> Translator:
        rules, groups = self.analysis.selection, self.analysis.groups
        names = self.analysis.variables, groups.levels if groups else ()
        return self._translator(rules.eigenvalue_threshold, rules.cumulative_threshold, *names)

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self.analysis.table.paths

    @property
    def verdict(self) -> Note:
        return self.findings.headline

    @property
    def context(self) -> Mapping[str, Any]:
        return {"analysis": self.analysis, "model": self.analysis.model, "findings": self.findings}

    @cached_property
    def visuals(self) -> Mapping[str, Any]:
        from pcareport.plot.analysis import AnalysisPlots
        from pcareport.render.analysis.tables import AnalysisTables

        return {
            "plots": AnalysisPlots(self.analysis, self.findings, self.translate.plain, self.fonts),
            "tables": AnalysisTables(self.analysis, self.translate, self.fonts),
            "worked": work_example(self.analysis, ENTRIES_WORKED),
        }

    def has(self, section: str) -> bool:
        return section != "groups" or bool(self.analysis.groups or self.analysis.categories)

    def key_plot(self) -> "Plot":
        plot: Plot = self.visuals["plots"].key(440, 270)
        return plot

    def as_json(self) -> dict[str, Any]:
        return as_json(self.analysis, self.findings, self.translate.plain)

    def fill_workbook(self, book: "Book") -> None:
        from pcareport.render.analysis.sheets import write_sheets

        write_sheets(book, self.analysis, self.findings)
