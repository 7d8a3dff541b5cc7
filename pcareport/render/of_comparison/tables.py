"""The tables of a comparison."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.comparison import Comparison
from pcareport.findings.comparison import Findings
from pcareport.findings.meaning import leading_variables
from pcareport.notes import Note, note
from pcareport.render import digits
from pcareport.render.fonts import Fonts
from pcareport.render.grid import Column, Grid, heat, lay_out, numbers, texts
from pcareport.render.of_analysis.tables.base import BLOCK
from pcareport.render.of_analysis.tables.variables import MOST_COMPONENTS, MOST_VARIABLES
from pcareport.render.words import Words

MOST_CHANGES = 60


@dataclass(frozen=True)
class ComparisonTables:
    comparison: Comparison
    findings: Findings
    words: Words
    fonts: Fonts

    def changes(self) -> Grid:
        listed, words = (self.findings.changes + self.findings.resolved)[:MOST_CHANGES], self.words
        chances = [told.change.p_value for told in listed]
        columns = [
            Column(words("column.finding"), [words(told.headline) for told in listed], "text"),
            Column(
                words("column.drivers"), [words.value(told.drivers, "clauses") for told in listed], "text"
            ),
            Column(words("column.status"), [words(told.status) for told in listed], "text"),
            Column(words("column.p_value"), ["<0.001" if p < 0.001 else digits.fixed(p, 3) for p in chances]),
        ]
        return lay_out(self.fonts, columns)

    def levels_caption(self, most: int = MOST_VARIABLES) -> Note:
        if not self.comparison.baseline_rows:
            return note("caption.first_levels")
        return note(
            "caption.levels" if len(self.comparison.variables) <= most else "caption.some_levels", shown=most
        )

    def levels(self, most: int = MOST_VARIABLES) -> Grid:
        summary, words = most_moved(self.comparison.summary, most), self.words
        pairs = summary.select("value", "usual").rows()
        scales = [max(abs(value or 0), abs(usual or 0)) for value, usual in pairs]
        columns = [texts(words("column.variable"), summary["variable"])]
        for key in ("value", "usual")[: 1 + bool(self.comparison.baseline_rows)]:
            cells = [
                digits.to_scale(value, scale, 4) for value, scale in zip(summary[key], scales, strict=True)
            ]
            columns.append(Column(words(f"column.{key}"), digits.align_points(cells)))
        if self.comparison.baseline_rows:
            changes = [
                digits.ABSENT if c is None else "+" * (c >= 0.0005) + digits.fixed(100 * c, 1)
                for c in summary["change"]
            ]
            columns.append(Column(words("column.change_percent"), changes))
        return lay_out(self.fonts, columns, ["over" * changed for changed in summary["changed"]])

    def eigenvalues(self) -> Grid:
        week, words = self.comparison.week_components, self.words
        assert week is not None
        table = week.eigenvalues.head(MOST_COMPONENTS)
        named = [
            words("plot.named_axis", key=found.key, name=found.name) for found in self.findings.components
        ]
        columns = [Column(words("column.component"), named[: table.height], "text")]
        for key in ("baseline", "week"):
            band = words("column.baseline" if key == "baseline" else "column.value")
            shares = [
                digits.ABSENT if share is None else digits.percent(share)
                for share in table[f"{key}_proportion"]
            ]
            values = digits.align_points([digits.significant(value) for value in table[key]])
            columns += [
                Column(words("column.eigenvalue"), values, band=band),
                Column(words("column.proportion"), shares, band=band),
            ]
        return lay_out(self.fonts, [*columns, numbers(words("column.congruence"), table["congruence"], 2)])

    def loadings(self) -> Grid:
        baseline, week, words = self.comparison.components, self.comparison.week_components, self.words
        assert baseline is not None and week is not None
        keys = baseline.loadings.columns[1 : BLOCK + 1]
        shown = leading_variables(baseline.loadings.select(keys).to_numpy(), MOST_VARIABLES)
        columns = [texts(words("column.variable"), baseline.loadings["variable"].gather(shown))]
        for key in keys:
            for title, table in (("column.before", baseline.loadings), ("column.now", week.loadings)):
                columns.append(heat(words(title), table[key].gather(shown), band=key))
        return lay_out(self.fonts, columns)


def most_moved(summary: pl.DataFrame, most: int) -> pl.DataFrame:
    """In the table's order."""
    moves = summary["z"].abs().fill_null(0).to_numpy()
    return summary[np.sort(np.argsort(-moves, kind="stable")[:most])]
