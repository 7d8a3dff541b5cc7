"""The tables of a comparison."""

from dataclasses import dataclass

from pcareport.findings.comparison import Findings
from pcareport.findings.meaning import leading_variables
from pcareport.monitor import Comparison
from pcareport.render.analysis.tables.base import BLOCK
from pcareport.render.analysis.tables.variables import MOST_COMPONENTS, MOST_VARIABLES
from pcareport.render.grid import Column, Grid, heat, lay_out, numbers, texts
from pcareport.text import digits
from pcareport.text.fonts import Fonts
from pcareport.text.translator import Translator

MOST_CHANGES = 60


@dataclass(frozen=True)
class ComparisonTables:
    comparison: Comparison
    findings: Findings
    translate: Translator
    fonts: Fonts

    def changes(self) -> Grid:
        listed = (self.findings.changes + self.findings.resolved + self.findings.settled)[:MOST_CHANGES]
        translate = self.translate
        chances = [told.change.p_value for told in listed]
        columns = [
            Column(translate("column.finding"), [translate(told.headline) for told in listed], "text"),
            Column(
                translate("column.drivers"),
                [translate.value(told.drivers, "clauses") for told in listed],
                "text",
            ),
            Column(translate("column.status"), [translate(told.status) for told in listed], "text"),
            Column(
                translate("column.p_value"), ["<0.001" if p < 0.001 else digits.fixed(p, 3) for p in chances]
            ),
        ]
        return lay_out(self.fonts, columns)

    def eigenvalues(self) -> Grid:
        week, translate = self.comparison.week_components, self.translate
        assert week is not None
        table = week.eigenvalues.head(MOST_COMPONENTS)
        named = [
            translate("plot.named_axis", key=found.key, name=found.name) for found in self.findings.components
        ]
        columns = [Column(translate("column.component"), named[: table.height], "text")]
        for key in ("baseline", "week"):
            band = translate("column.baseline" if key == "baseline" else "column.value")
            shares = [
                digits.ABSENT if share is None else digits.percent(share)
                for share in table[f"{key}_proportion"]
            ]
            values = digits.align_points([digits.significant(value) for value in table[key]])
            columns += [
                Column(translate("column.eigenvalue"), values, band=band),
                Column(translate("column.proportion"), shares, band=band),
            ]
        return lay_out(
            self.fonts, [*columns, numbers(translate("column.congruence"), table["congruence"], 2)]
        )

    def loadings(self) -> Grid:
        baseline = self.comparison.components
        week = self.comparison.week_components
        translate = self.translate
        assert baseline is not None and week is not None
        keys = baseline.loadings.columns[1 : BLOCK + 1]
        shown = leading_variables(baseline.loadings.select(keys).to_numpy(), MOST_VARIABLES)
        columns = [texts(translate("column.variable"), baseline.loadings["variable"].gather(shown))]
        for key in keys:
            for title, table in (("column.before", baseline.loadings), ("column.now", week.loadings)):
                columns.append(heat(translate(title), table[key].gather(shown), band=key))
        return lay_out(self.fonts, columns)
