"""The tables of an analysis. Of a large one they show the most important part; the workbook has it all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.findings import trust
from pcareport.findings.meaning import leading_variables
from pcareport.frames import component_keys
from pcareport.render import digits
from pcareport.render.fonts import Fonts
from pcareport.render.grid import Column, Grid, heat, lay_out, numbers, scaled, texts
from pcareport.render.words import Words, clip
from pcareport.stats.arrays import Indices, Matrix, Vector

MOST_VARIABLES = 26
MOST_CORRELATED = 13
MOST_EIGENVALUES = 20
MOST_COMPONENTS = 10
BLOCK = 5
MOST_RANKED = 50
MOST_LISTED = 10
MOST_GROUPS = 15
MOST_TERMS = 4
YES = "●"


@dataclass(frozen=True)
class AnalysisTables:
    analysis: Analysis
    words: Words
    fonts: Fonts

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
        columns = [self._variables()]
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
        names = [f"{number}\u2002{clip(self.analysis.variables[i])}" for number, i in enumerate(among, 1)]
        columns = [
            heat(str(j + 1), [r if i >= j else None for i, r in enumerate(column)])
            for j, column in enumerate(matrix.T)
        ]
        return self._grid([Column(self._title("variable"), names, "text"), *columns])

    def eigenvalues(self) -> Grid:
        pca, chosen, words = self.analysis.model.pca, self.analysis.selection, self.words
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
                digits.align_points([words.value(v, "eigenvalue") for v in pca.values[rows]]),
            ),
            Column(self._title("proportion"), [words.value(v, "pct") for v in pca.proportion[rows]]),
            Column(self._title("cumulative"), [words.value(v, "cumulative") for v in pca.cumulative[rows]]),
            marks(words("column.by_size", size=chosen.eigenvalue_threshold), chosen.eigenvalue),
            marks(words("column.by_share", target=chosen.cumulative_threshold), chosen.cumulative),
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
        for m in self.blocks[0]:
            spread = max(float(np.sqrt(model.pca.values[m])), model.pca.standardized)
            centres = (clouds[code].centre[m] for code in largest)
            columns.append(scaled(f"PC{m + 1}", centres, spread, self._title("centroid")))
        if (counts := self.analysis.scan.nearest_counts).any():
            strays = (counts[c].sum() - counts[c, c] if c in groups.own_whitening else None for c in largest)
            columns.append(numbers(self._title("strays"), strays, 0))
        return self._grid(columns)

    def strays(self) -> Grid:
        groups, rows = self.analysis.groups, self.analysis.scan.strays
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

    def intervals(self) -> Grid:
        """The first row is for the eigenvalues, the rest for the loadings."""
        pca, found = self.analysis.model.pca, self.analysis.intervals
        assert found is not None
        among, count = self._leading(MOST_CORRELATED), min(self.analysis.model.k, 3)
        columns = [
            texts("", [self.words.plain("column.eigenvalue"), *(self.analysis.variables[i] for i in among)])
        ]
        for m in range(count):
            low, high = (digits.significant(end[m], 3) for end in found.eigenvalues)
            ends = [
                (low, high),
                *(
                    (digits.fixed(found.loadings[0][i, m]), digits.fixed(found.loadings[1][i, m]))
                    for i in among
                ),
            ]
            estimates = [
                digits.significant(pca.values[m], 3),
                *map(digits.fixed, pca.loadings(count)[among, m]),
            ]
            columns.append(Column(self._title("estimate"), estimates, band=f"PC{m + 1}"))
            spans = [self.words("format.interval", low=low, high=high) for low, high in ends]
            columns.append(Column(self._title("interval"), spans, band=f"PC{m + 1}"))
        return self._grid(columns, ["kept"] + [""] * len(among))

    def methods(self) -> Grid:
        both = {"correlation": self.analysis.ruler.correlation, "covariance": self.analysis.by_covariance}
        columns = [
            texts(
                self._title("component"),
                component_keys(count := min(4, *(pca.rank for pca in both.values()))),
            )
        ]
        for method, pca in both.items():
            band = self._title(method)
            leaders = np.abs(pca.vectors[:, :count]).round(9).argmax(axis=0)
            values = [digits.significant(value) for value in pca.values[:count]]
            columns += [
                Column(self._title("eigenvalue"), digits.align_points(values), band=band),
                Column(
                    self._title("proportion"),
                    [self.words.value(v, "pct") for v in pca.proportion[:count]],
                    band=band,
                ),
                Column(
                    self._title("leader"),
                    [clip(self.analysis.variables[i]) for i in leaders],
                    "text",
                    band=band,
                ),
            ]
        return self._grid(columns)

    def unusual(self) -> Grid:
        rows, limits = self.analysis.unusual[:MOST_LISTED], self.analysis.ruler.limits
        columns = [texts(self._label_title, (row.label for row in rows))]
        for name, limit in limits.items():
            values = [getattr(row, name) for row in rows]
            tints = ["over" * bool(value > limit) for value in values]
            columns.append(
                Column(self._title(name), [digits.to_scale(v, limit) for v in values], tints=tints)
            )
        causes = [self.words.value(trust.causes(self.analysis, row), "clauses") for row in rows]
        return self._grid([*columns, Column(self._title("causes"), causes, "text")])

    def power_steps(self) -> Grid:
        steps = self.analysis.power[0].run.first_steps
        vectors: Matrix = np.array([vector for _, vector in steps])
        return self._grid(
            [
                numbers(self._title("step"), range(1, len(steps) + 1), 0),
                *(
                    numbers(str(i), column, 4, self._title("entries"))
                    for i, column in enumerate(vectors.T[:6], 1)
                ),
                Column(self._title("power_value"), [digits.significant(value, 7) for value, _ in steps]),
            ]
        )

    def power(self) -> Grid:
        checks = self.analysis.power
        return self._grid(
            [
                texts(self._title("component"), component_keys(len(checks))),
                numbers(self._title("steps"), (check.run.steps for check in checks), 0),
                Column(self._title("by_power"), [digits.significant(check.run.value, 9) for check in checks]),
                Column(
                    self._title("by_solver"), [digits.significant(check.solver_value, 9) for check in checks]
                ),
                numbers(self._title("angle"), (check.angle for check in checks), 5),
            ]
        )

    def checks(self) -> Grid:
        checks, words = self.analysis.checks, self.words
        verdicts = [words("checks.passed" if check.passed else "checks.failed") for check in checks]
        return self._grid(
            [
                Column(self._title("check"), [words(f"checks.{check.code}") for check in checks], "text"),
                Column(
                    self._title("deviation"),
                    [digits.significant(check.deviation, 2) if check.deviation else "0" for check in checks],
                ),
                Column(
                    self._title("result"), verdicts, "mark", ["over" * (not check.passed) for check in checks]
                ),
            ]
        )

    def products(self, first: Vector, second: Vector) -> str:
        """A sum of products, written out."""
        ends = zip(
            *(map(digits.factor, map(_worked, side[:MOST_TERMS])) for side in (first, second)), strict=True
        )
        return _sum([f"{a}\u00a0×\u00a0{b}" for a, b in ends], len(first))

    def total(self, values: Vector) -> str:
        return _sum([digits.significant(value) for value in values[:MOST_TERMS]], len(values))

    def _leading(self, most: int) -> Indices:
        if len(self.analysis.variables) <= most:
            return np.arange(len(self.analysis.variables))
        return leading_variables(self.analysis.model.pca.loadings(min(self.analysis.plotted, BLOCK)), most)

    @property
    def _label_title(self) -> str:
        label = self.analysis.model.label
        unnamed = label is None or self.analysis.fit.roles.label in self.analysis.table.unnamed
        return self._title("row") if unnamed else clip(label)

    def _identify(self, rows: Rows) -> list[Column]:
        groups = self.analysis.groups
        label = texts(self._label_title, rows.labels)
        return [label, texts(clip(groups.column), rows.texts["group"])] if groups else [label]

    def _variables(self) -> Column:
        return texts(self._title("variable"), (self.analysis.variables[i] for i in self.shown))

    def _title(self, key: str) -> str:
        return self.words(f"column.{key}")

    def _grid(self, columns: Sequence[Column], row_classes: Sequence[str] = ()) -> Grid:
        return lay_out(self.fonts, columns, row_classes)


def _worked(value: float) -> str:
    return digits.fixed(value, 4) if 0.01 <= abs(value) < 10 else digits.exact(value, 4)


def _sum(terms: list[str], count: int) -> str:
    return " + ".join(terms + ["…"] * (count > len(terms)))
