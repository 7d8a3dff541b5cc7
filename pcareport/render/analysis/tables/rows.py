"""Tables of rows and of groups."""

import numpy as np

from pcareport.analysis.rows import Rows
from pcareport.model.frames import component_keys
from pcareport.render.analysis.tables.base import BLOCK, MOST_LISTED, Tables
from pcareport.render.grid import Grid, numbers, scaled, texts
from pcareport.text import digits

MOST_RANKED = 50
MOST_GROUPS = 15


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

    def groups(self) -> Grid:
        groups, model = self.analysis.groups, self.analysis.model
        assert groups is not None
        clouds = groups.on_scores
        largest = sorted(sorted(range(len(clouds)), key=lambda code: -clouds[code].count)[:MOST_GROUPS])
        columns = [
            texts(self._title("group"), (groups.levels[code] for code in largest)),
            numbers(self._title("rows"), (clouds[code].count for code in largest), 0),
        ]
        for m in range(min(model.k, BLOCK)):
            spread = max(float(np.sqrt(model.pca.values[m])), model.pca.standardized)
            centres = (clouds[code].centre[m] for code in largest)
            columns.append(scaled(f"PC{m + 1}", centres, spread, self._title("centroid")))
        if (counts := self.analysis.scan.nearest_counts).any():
            strays = (counts[c].sum() - counts[c, c] if c in groups.own_whitening else None for c in largest)
            columns.append(numbers(self._title("strays"), strays, 0))
        return self._grid(columns)

    def strays(self) -> Grid:
        groups, rows = self.analysis.groups, self.analysis.scan.misplaced
        assert groups is not None
        rows = rows[np.arange(min(len(rows), MOST_LISTED))]
        squared = groups.distances(rows.values)
        own, nearest = groups.codes(rows.texts["group"]), np.nanargmin(squared, axis=1)
        each = np.arange(len(rows))
        return self._grid(
            [
                *self._identify(rows),
                numbers(self._title("to_own"), squared[each, own], 1),
                numbers(self._title("to_nearest"), squared[each, nearest], 1),
                texts(self._title("nearest"), (groups.levels[code] for code in nearest)),
            ]
        )
