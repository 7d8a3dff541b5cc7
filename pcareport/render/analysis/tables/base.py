"""What all the tables of an analysis share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.findings.meaning import leading_variables
from pcareport.render.grid import Column, Grid, lay_out, texts
from pcareport.stats.arrays import Indices
from pcareport.text.fonts import Fonts
from pcareport.text.translator import Translator, clip

MOST_CORRELATED = 13
BLOCK = 5
MOST_LISTED = 10


@dataclass(frozen=True)
class Tables:
    """Of a large analysis, a table shows the most important part; the workbook has it all."""

    analysis: Analysis
    translate: Translator
    fonts: Fonts

    def _leading(self, most: int) -> Indices:
        if len(self.analysis.variables) <= most:
            return np.arange(len(self.analysis.variables))
        return leading_variables(self.analysis.model.pca.loadings(min(self.analysis.plotted, BLOCK)), most)

    @property
    def _label_title(self) -> str:
        return clip(self.analysis.label_name or "") or self._title("row")

    def _identify(self, rows: Rows) -> list[Column]:
        groups = self.analysis.groups
        label = texts(self._label_title, rows.labels)
        return [label, texts(clip(groups.column), rows.texts["group"])] if groups else [label]

    def _name(self, variable: int) -> str:
        return self.translate.short_name(self.analysis.variables[variable])

    def _title(self, key: str) -> str:
        return self.translate(f"column.{key}")

    def _grid(self, columns: Sequence[Column], row_classes: Sequence[str] = ()) -> Grid:
        return lay_out(self.fonts, columns, row_classes)
