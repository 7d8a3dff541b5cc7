"""What all the tables of an analysis share."""

from collections.abc import Sequence
from dataclasses import dataclass

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.render.grid import Column, Grid, lay_out, texts
from pcareport.text.abbreviation import LONGEST_LABEL
from pcareport.text.fonts import Fonts
from pcareport.text.lines import clip
from pcareport.text.translator import Translator

MOST_CORRELATED = 13
BLOCK = 5
MOST_LISTED = 10


@dataclass(frozen=True)
class Tables:
    """Of a large analysis, a table shows the most important part; the workbook has it all."""

    analysis: Analysis
    translate: Translator
    fonts: Fonts

    @property
    def _label_title(self) -> str:
        return clip(self.analysis.label_name or "", LONGEST_LABEL) or self._title("row")

    def _identify(self, rows: Rows) -> list[Column]:
        groups = self.analysis.groups
        label = texts(self._label_title, rows.labels)
        if groups is None:
            return [label]
        title = clip(groups.column or "", LONGEST_LABEL) or self._title("segment")
        return [
            label,
            texts(title, (group and self.translate.short_name(group) for group in rows.texts["group"])),
        ]

    def _name(self, variable: int) -> str:
        return self.translate.short_name(self.analysis.variables[variable], LONGEST_LABEL)

    def _measured_as(self, variable: int) -> str:
        """The title for its values in original units. Logarithms are undone, but a change stays a change."""
        analysis, name = self.analysis, self.analysis.variables[variable]
        if analysis.model.preparation.changes:
            return self._term(variable)
        return self.translate.short_name(name) + " (%)" * (
            name in analysis.percent and not {"%", "％"} & set(name)
        )

    def _term(self, variable: int) -> str:
        """As the equations take it."""
        return self.analysis.terms[variable].replace(
            self.analysis.variables[variable], self._name(variable), 1
        )

    def _title(self, key: str) -> str:
        return self.translate(f"column.{key}")

    def _grid(self, columns: Sequence[Column], row_classes: Sequence[str] = ()) -> Grid:
        return lay_out(self.fonts, columns, row_classes)
