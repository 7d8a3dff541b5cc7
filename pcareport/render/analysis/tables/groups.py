"""Tables of groups."""

import numpy as np

from pcareport.render.analysis.tables.base import BLOCK, MOST_LISTED, Tables
from pcareport.render.grid import Grid, numbers, scaled, texts

MOST_GROUPS = 15


class GroupTables(Tables):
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

    def misplaced(self) -> Grid:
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
