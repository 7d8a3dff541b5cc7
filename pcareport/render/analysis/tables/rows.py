"""Tables of rows."""

import numpy as np

from pcareport.analysis.rows import Rows
from pcareport.findings.meaning import drivers
from pcareport.plot.canvas import HALF
from pcareport.render.analysis.tables.base import Tables
from pcareport.render.grid import Column, Grid, fits, lay_out, measured, numbers, scaled, texts
from pcareport.stats.arrays import Indices
from pcareport.width import length

MOST_RANKED, RANKED_AT_EACH_END = 50, 6
RANKED_COMPONENTS = 3
ROWS_AT_EACH_END = 3
# A longer name would make a column's title taller than its table.
LONGEST_TITLE, MOST_TRIED = 30, 200


class RowTables(Tables):
    def ranking(self) -> Grid:
        analysis, sample, n = self.analysis, self.analysis.scan.sample, self.analysis.rows_used
        if n <= MOST_RANKED:
            rows, ranks = sample[np.argsort(-analysis.project(sample)[:, 0], kind="stable")], np.arange(n)
        else:
            rows, ranks = self._ends(0, RANKED_AT_EACH_END)
        columns = [numbers(self._title("rank"), ranks + 1, 0), *self._identify(rows)]
        for index in range(min(analysis.model.k, RANKED_COMPONENTS)):
            columns.append(self._scores(rows, index, analysis.components.keys[index]))
        return self._grid(columns, _gaps(ranks))

    def ends(self, index: int) -> Grid:
        """The rows at both ends of a component, with their values of what drives it."""
        analysis = self.analysis
        rows, ranks = self._ends(index, max(min(ROWS_AT_EACH_END, analysis.rows_used // 3), 1))
        columns = [texts(self._label_title, rows.labels), self._scores(rows, index, self._title("score"))]
        loadings = analysis.components.loadings[:, index]
        measurements = len(loadings) - analysis.indicators
        candidates = drivers(loadings)[:MOST_TRIED]
        leading = [i for i in candidates if i < measurements and length(self._name(i)) <= LONGEST_TITLE]
        values = np.where(rows.filled, np.nan, analysis.original(rows.values))
        opposed = [i for i in leading if loadings[i] * loadings[leading[0]] < 0]
        for i in leading[:1] + (opposed or leading[1:])[:1]:
            column = measured(self._measured_as(i), values[:, i])
            if fits(self.fonts, [*columns, column], HALF):
                columns.append(column)
        return lay_out(self.fonts, columns, _gaps(ranks), HALF)

    def _ends(self, index: int, each: int) -> tuple[Rows, Indices]:
        """From the highest to the lowest, with their ranks from 0."""
        scan = self.analysis.scan
        ends = np.arange(min(each, len(scan.highest[index])))
        rows = Rows.joined([scan.highest[index][ends], scan.lowest[index][ends[::-1]]])
        return rows, np.concatenate([ends, self.analysis.rows_used - 1 - ends[::-1]])

    def _scores(self, rows: Rows, index: int, title: str) -> Column:
        spread = max(
            float(np.sqrt(self.analysis.components.variances[index])), self.analysis.model.pca.standardized
        )
        return scaled(title, self.analysis.project(rows)[:, index], spread)


def _gaps(ranks: Indices) -> list[str]:
    return ["gap" * bool(gap) for gap in np.diff(ranks, prepend=-1) > 1]
