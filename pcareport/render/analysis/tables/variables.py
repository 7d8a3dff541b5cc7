"""Tables with a row for each variable or component."""

from functools import cached_property

import numpy as np

from pcareport.findings import captions
from pcareport.model.frames import component_keys
from pcareport.notes import Note
from pcareport.plot.canvas import FULL
from pcareport.plot.ordering import by_component, is_ordered, shown_variables
from pcareport.render.analysis.equations import Equation, equations, is_short
from pcareport.render.analysis.tables.base import Tables
from pcareport.render.grid import Column, Grid, fits, heat, numbers, texts
from pcareport.stats.arrays import Indices
from pcareport.text import digits
from pcareport.text.lines import clip

# A table of up to WHOLE variables shows them all; of more, the leading ones.
WHOLE, MOST_VARIABLES = 40, 25
MOST_EIGENVALUES = 14
MOST_COMPONENTS = 10
MOST_NAMES, LONGEST_FULL_NAME = 80, 600
SMALLEST_TYPE = 0.75
"""As a share of the usual size."""
YES = "●"


class VariableTables(Tables):
    @cached_property
    def shown(self) -> Indices:
        return shown_variables(
            self.analysis, WHOLE if len(self.analysis.variables) <= WHOLE else MOST_VARIABLES
        )

    @property
    def keys(self) -> list[str]:
        """Of the kept components, as many as fit the page."""
        return list(self.analysis.components.keys[: min(self.analysis.model.k, MOST_COMPONENTS)])

    @cached_property
    def equations(self) -> list[Equation]:
        """As many as one table holds in readable type."""
        found = equations(self.analysis, self.shown)
        while len(found) > 1 and not fits(self.fonts, self._coefficients(found), FULL / SMALLEST_TYPE):
            found.pop()
        return found

    @cached_property
    def terms(self) -> list[str]:
        """Of the variables shown."""
        return [self._term(i) for i in self.shown]

    @property
    def written(self) -> list[Equation]:
        return self.equations if is_short(self.analysis.terms) else []

    def full_names(self, variables: Indices) -> Grid | None:
        """The legend to the names that are shortened, among those variables and the groups."""
        analysis = self.analysis
        names = [analysis.variables[i] for i in np.union1d(variables, self.shown)]
        listed = self.translate.short_names.legend(
            [*names, *(analysis.groups.levels if analysis.groups else ())]
        )
        if not listed:
            return None
        short, whole = zip(*listed[:MOST_NAMES], strict=True)
        in_full = Column(self._title("full_name"), [clip(name, LONGEST_FULL_NAME) for name in whole], "text")
        return self._grid([texts(self._title("short_name"), short), in_full])

    def summary(self) -> Grid:
        summary = self.analysis.summary[self.shown]
        columns = [texts(self._title("variable"), map(self._measured_as, self.shown))]
        spreads = summary["sd"].to_numpy()
        if spreads.max() < 10 * spreads.min():  # alike enough to share their decimals
            spreads = np.full_like(spreads, spreads.max())
        for key in ("mean", "sd", "minimum", "maximum"):
            cells = [digits.to_scale(value, sd) for value, sd in zip(summary[key], spreads, strict=True)]
            columns.append(Column(self._title(key), digits.align_points(cells)))
        if summary["missing"].sum():
            columns.append(numbers(self._title("missing"), summary["missing"], 0))
        return self._grid(columns)

    def eigenvalues(self) -> Grid:
        pca, chosen, translate = self.analysis.model.pca, self.analysis.selection, self.translate
        rows = np.arange(pca.rank)
        if pca.rank > MOST_EIGENVALUES:
            # The leading ones, and both sides of each rule's cut.
            cuts = np.array([chosen.eigenvalue, chosen.cumulative, chosen.kept])
            rows = np.intersect1d(rows, [*range(MOST_EIGENVALUES - 4), *(cuts - 1), *cuts])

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
            Column(
                self._title("above_chance"), [YES * bool(b) for b in self.analysis.beats_chance[rows]], "mark"
            ),
            marks(self._title("kept"), chosen.kept),
        ]
        gaps = np.diff(rows, prepend=-1) > 1
        return self._grid(
            columns,
            ["kept" * bool(r < chosen.kept) + " gap" * bool(g) for r, g in zip(rows, gaps, strict=True)],
        )

    def loadings(self) -> Grid:
        """Sorted by component. More is said of each variable where there is room."""
        analysis, keys = self.analysis, self.keys
        loadings = analysis.components.loadings[:, : len(keys)]
        ordered = is_ordered(analysis)
        rows = self.shown if ordered else self.shown[by_component(loadings[self.shown])]
        columns = [
            texts(self._title("variable"), (self.translate.short_name(analysis.variables[i]) for i in rows)),
            *(heat(key, loadings[rows, m], 3, self._title("loading")) for m, key in enumerate(keys)),
        ]
        last = numbers(self._title("communality"), analysis.communalities[rows]["communality"], 2)
        for more in self._beside_loadings(rows):
            if fits(self.fonts, [*columns, *more, last]):
                columns += more
        homes = np.abs(loadings[rows]).round(9).argmax(axis=1) * (not ordered)
        return self._grid([*columns, last], ["gap" * bool(step) for step in np.diff(homes, prepend=homes[0])])

    def loadings_guide(self, table: Grid) -> list[Note]:
        bands = {column.band for column in table.columns}
        shown = self._title("contribution") in bands, self._title("cos2") in bands
        return captions.loadings(self.analysis, len(self.shown), len(self.keys), *shown)

    @property
    def coefficients_guide(self) -> list[Note]:
        return captions.coefficients(self.analysis, len(self.shown), len(self.equations))

    def coefficients(self) -> Grid:
        """A row for each variable, and the last for the intercept."""
        return self._grid(self._coefficients(self.equations), [""] * len(self.shown) + ["gap"])

    def supplementary(self) -> Grid:
        found = self.analysis.supplementary.head(MOST_VARIABLES)
        return self._grid(
            [texts(self._title("variable"), found["variable"]), *(heat(k, found[k], 3) for k in self.keys)]
        )

    def _coefficients(self, found: list[Equation]) -> list[Column]:
        weights = self._title("weight" if self.analysis.components.rotated else "eigenvector")
        return [
            texts(self._title("variable"), [*self.terms, self.translate.plain("column.intercept")]),
            *(Column(one.key, [*one.analysed, ""], band=weights) for one in found),
            *(Column(one.key, [*one.original, one.intercept], band=self._title("in_units")) for one in found),
        ]

    def _beside_loadings(self, rows: Indices) -> list[list[Column]]:
        analysis = self.analysis
        keys = component_keys(len(self.keys))
        if analysis.components.rotated:
            return [[heat(key, analysis.loadings[rows][key], 3, self._title("unrotated")) for key in keys]]
        contributions, cos2 = analysis.contributions[rows], analysis.cos2[rows]
        return [
            [numbers(key, contributions[key], 1, self._title("contribution")) for key in keys],
            [numbers(key, cos2[key], 2, self._title("cos2")) for key in keys],
        ]
