"""Tables with a row for each variable or component."""

from functools import cached_property

import numpy as np

from pcareport.model.frames import component_keys
from pcareport.render.analysis.tables.base import BLOCK, MOST_CORRELATED, Tables
from pcareport.render.grid import Column, Grid, heat, numbers, texts
from pcareport.stats.arrays import Indices
from pcareport.text import digits
from pcareport.text.translator import clip

MOST_VARIABLES = 26
MOST_EIGENVALUES = 20
MOST_COMPONENTS = 10
YES = "●"


class VariableTables(Tables):
    @cached_property
    def shown(self) -> Indices:
        return self._leading(MOST_VARIABLES)

    @property
    def blocks(self) -> list[range]:
        """The kept components, as many to a table as fit the page."""
        every_variable = len(self.shown) == len(self.analysis.variables)
        stop = min(self.analysis.model.k, MOST_COMPONENTS if every_variable else BLOCK)
        return [range(start, min(start + BLOCK, stop)) for start in range(0, stop, BLOCK)]

    def summary(self) -> Grid:
        summary = self.analysis.summary[self.shown]
        columns = [texts(self._title("variable"), summary["variable"])]
        spreads = summary["sd"].to_numpy()
        if spreads.max() < 10 * spreads.min():  # alike enough to share their decimals
            spreads = np.full_like(spreads, spreads.max())
        for key in ("mean", "sd", "minimum", "maximum"):
            cells = [digits.to_scale(value, sd) for value, sd in zip(summary[key], spreads, strict=True)]
            columns.append(Column(self._title(key), digits.align_points(cells)))
        if summary["missing"].sum():
            columns.append(numbers(self._title("missing"), summary["missing"], 0))
        return self._grid(columns)

    def correlations(self) -> Grid:
        among = self._leading(MOST_CORRELATED)
        matrix = self.analysis.correlations(among)
        names = [f"{number}\u2002{clip(self._name(i))}" for number, i in enumerate(among, 1)]
        columns = [
            heat(str(j + 1), [r if i >= j else None for i, r in enumerate(column)])
            for j, column in enumerate(matrix.T)
        ]
        return self._grid([Column(self._title("variable"), names, "text"), *columns])

    def eigenvalues(self) -> Grid:
        pca, chosen, translate = self.analysis.model.pca, self.analysis.selection, self.translate
        rows = np.arange(pca.rank)
        if pca.rank > MOST_EIGENVALUES:
            # The leading ones, and both sides of each rule's cut.
            cuts = np.array([chosen.eigenvalue, chosen.cumulative, chosen.kept])
            rows = np.intersect1d(rows, [*range(MOST_EIGENVALUES - 6), *(cuts - 1), *cuts])

        def marks(title: str, count: int) -> Column:
            return Column(title, [YES * bool(row < count) for row in rows], "mark")

        columns = [
            texts(self._title("component"), (f"PC{row + 1}" for row in rows)),
            Column(
                self._title("eigenvalue"),
                digits.align_points([translate.value(v, "eigenvalue") for v in pca.values[rows]]),
            ),
            Column(self._title("proportion"), [translate.value(v, "pct") for v in pca.proportion[rows]]),
            Column(
                self._title("cumulative"), [translate.value(v, "cumulative") for v in pca.cumulative[rows]]
            ),
            marks(translate("column.by_size", size=chosen.eigenvalue_threshold), chosen.eigenvalue),
            marks(translate("column.by_share", target=chosen.cumulative_threshold), chosen.cumulative),
            marks(self._title("above_chance"), self.analysis.above_chance),
            marks(self._title("recommended"), chosen.recommended),
        ]
        if chosen.kept != chosen.recommended:
            columns.append(marks(self._title("kept"), chosen.kept))
        gaps = np.diff(rows, prepend=-1) > 1
        return self._grid(
            columns,
            ["kept" * bool(r < chosen.kept) + " gap" * bool(g) for r, g in zip(rows, gaps, strict=True)],
        )

    def vectors(self, block: range) -> Grid:
        pca = self.analysis.model.pca
        vectors, loadings = pca.vectors[self.shown], pca.loadings(block.stop)[self.shown]
        return self._grid(
            [
                self._variables(),
                *(numbers(f"PC{m + 1}", vectors[:, m], 3, self._title("eigenvector")) for m in block),
                *(heat(f"PC{m + 1}", loadings[:, m], 3, self._title("loading")) for m in block),
            ]
        )

    def quality(self) -> Grid:
        analysis, keys = self.analysis, component_keys(self.blocks[0].stop)
        contributions, cos2 = analysis.contributions[self.shown], analysis.cos2[self.shown]
        return self._grid(
            [
                self._variables(),
                *(numbers(key, contributions[key], 1, self._title("contribution")) for key in keys),
                *(numbers(key, cos2[key], 2, self._title("cos2")) for key in keys),
                numbers(self._title("communality"), analysis.communalities[self.shown]["communality"], 2),
            ]
        )

    def rotated(self, block: range) -> Grid:
        plain, turned = self.analysis.loadings[self.shown], self.analysis.rotated_loadings
        assert turned is not None
        return self._grid(
            [
                self._variables(),
                *(heat(f"PC{m + 1}", plain[f"PC{m + 1}"], 3, self._title("unrotated")) for m in block),
                *(
                    heat(f"RC{m + 1}", turned[self.shown][f"RC{m + 1}"], 3, self._title("rotated"))
                    for m in block
                ),
            ]
        )

    def supplementary(self) -> Grid:
        found = self.analysis.supplementary.head(MOST_VARIABLES)
        keys = component_keys(min(self.analysis.model.k, MOST_COMPONENTS))
        return self._grid(
            [texts(self._title("variable"), found["variable"]), *(heat(k, found[k], 3) for k in keys)]
        )

    def _variables(self) -> Column:
        return texts(self._title("variable"), (self._name(i) for i in self.shown))
