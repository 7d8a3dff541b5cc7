"""Tables of rows."""

import numpy as np

from pcareport.analysis.rows import Rows
from pcareport.model.frames import component_keys
from pcareport.render.analysis.tables.base import Tables
from pcareport.render.grid import Grid, numbers, scaled
from pcareport.text import digits

MOST_RANKED = 50


class RowTables(Tables):
    def ranking(self) -> Grid:
        analysis, scan, n = self.analysis, self.analysis.scan, self.analysis.rows_used
        if n <= MOST_RANKED:
            rows, ranks = (
                scan.sample[np.argsort(-analysis.project(scan.sample)[:, 0], kind="stable")],
                np.arange(n),
            )
        else:
            ends = np.arange(len(scan.highest[0]))
            rows = Rows.joined([scan.highest[0], scan.lowest[0][ends[::-1]]])
            ranks = np.concatenate([ends, n - 1 - ends[::-1]])
        model, measured = analysis.model, analysis.diagnose(rows)
        scores, k = model.score_columns(rows.values), min(model.k, 3)
        columns = [numbers(self._title("rank"), ranks + 1, 0), *self._identify(rows)]
        spread = float(np.sqrt(model.pca.values[k - 1]))
        columns += [
            scaled(key, scores[key], max(spread, model.pca.standardized), self._title("score"))
            for key in component_keys(k)
        ]
        if model.rotation is not None:
            columns += [
                numbers(key, scores[key], 2, self._title("rotated")) for key in component_keys(k, "RC")
            ]
        columns.append(numbers(self._title("cos2"), measured["cos2_PC1"], 2, self._title("on_first")))
        columns.append(
            numbers(
                self._title("contribution"),
                measured["contribution_PC1"],
                max(digits.magnitude(n) - 1, 1),
                self._title("on_first"),
            )
        )
        return self._grid(columns, ["gap" * bool(gap) for gap in np.diff(ranks, prepend=-1) > 1])
