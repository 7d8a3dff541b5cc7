"""What all the plots of an analysis share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.findings.analysis import Findings
from pcareport.findings.meaning import Meaning, row_name
from pcareport.plot.canvas import NamedRows
from pcareport.plot.ordering import is_ordered
from pcareport.stats.arrays import Indices, Matrix
from pcareport.text import digits
from pcareport.text.abbreviation import LONGEST_LABEL
from pcareport.text.fonts import Fonts
from pcareport.text.lines import clip
from pcareport.text.translator import Translator
from pcareport.width import length

MOST_COLOURED_GROUPS = 10
MOST_MAPPED = 6
LONGEST_TITLE = 66


def axis_title(translate: Translator, components: list[Meaning], index: int, named: bool) -> str:
    if index >= len(components):
        return ""
    found = components[index]
    title = translate("plot.named_axis", key=found.key, name=found.name)
    return (
        title
        if named and length(title) <= LONGEST_TITLE
        else translate("plot.axis", key=found.key, share=found.share)
    )


def plane(values: Matrix, x: int, y: int) -> Matrix:
    """Two columns. Data of rank one has no second, and lies along the first."""
    return np.column_stack([values[:, x], values[:, y] if y < values.shape[1] else np.zeros(len(values))])


@dataclass(frozen=True)
class Plots:
    analysis: Analysis
    findings: Findings
    translate: Translator
    fonts: Fonts

    @property
    def planes(self) -> list[tuple[int, int]]:
        """Pairs of components that show each kept one. An odd one out goes with the first."""
        count = min(self.analysis.model.k, MOST_MAPPED)
        return [(0, 1)] + [(x, x + 1) if x + 1 < count else (0, x) for x in range(2, count, 2)]

    def keys(self, x: int, y: int) -> dict[str, str]:
        components = self.findings.components
        return {"x": components[x].key, "y": components[y].key if y < len(components) else f"PC{y + 1}"}

    @cached_property
    def ordered(self) -> bool:
        return is_ordered(self.analysis)

    @cached_property
    def _loadings(self) -> Matrix:
        return self.analysis.components.loadings

    @cached_property
    def _rows(self) -> Rows:
        """The sample, and the extreme rows that a sample would miss."""
        scan = self.analysis.scan
        if len(scan.sample) == self.analysis.rows_used:
            return scan.sample
        rows = Rows.joined([scan.sample, scan.unusual, *scan.highest, *scan.lowest])
        return rows[np.unique(rows.positions, return_index=True)[1]]

    @cached_property
    def _scores(self) -> Matrix:
        return self.analysis.project(self._rows)

    @cached_property
    def _row_names(self) -> list[str]:
        numbered = self.translate("row.numbered", label="{}")
        if self.analysis.date_step != "day":
            return [self.translate(row_name(self.analysis, label)) for label in self._rows.labels]
        return [
            clip(str(self.analysis.day(label) or label))
            if isinstance(label, str)
            else numbered.replace("{}", str(label))
            for label in self._rows.labels
        ]

    @cached_property
    def _coloured(self) -> list[int]:
        """The largest groups, by their place in `groups.levels`."""
        clouds = self.analysis.groups.on_scores if self.analysis.groups else ()
        return sorted(sorted(range(len(clouds)), key=lambda code: -clouds[code].count)[:MOST_COLOURED_GROUPS])

    @cached_property
    def _entries(self) -> Indices:
        """Each row's place in the legend. The last is for the groups that have no colour."""
        groups, others = self.analysis.groups, len(self._coloured)
        if groups is None:
            return np.zeros(len(self._rows), int)
        places = np.full(len(groups.levels) + 1, others)
        places[self._coloured] = range(others)
        return places[groups.codes(self._rows.texts["group"])]

    def _named_rows(self) -> NamedRows:
        count = min(self._scores.shape[1], MOST_MAPPED)
        columns = []
        for found, scores in zip(self.findings.components, self._scores.T[:count], strict=False):
            spread = max(float(scores.std()), self.analysis.model.pca.standardized)
            columns.append([f"{found.key} {digits.to_scale(score, spread)}" for score in scores.tolist()])
        groups = [self.translate.short_name(group or "") for group in self._rows.texts["group"]]
        details = [" · ".join(filter(None, parts)) for parts in zip(groups, *columns, strict=True)]
        return NamedRows(self._row_names, details, self._entries)

    def _names(self, variables: Indices, most: int = LONGEST_LABEL) -> list[str]:
        return [self.translate.short_name(self.analysis.variables[i], most) for i in variables]

    def _titles(self, x: int, y: int, named: bool = False) -> tuple[str, str]:
        first, second = (axis_title(self.translate, self.findings.components, m, named) for m in (x, y))
        return first, second
