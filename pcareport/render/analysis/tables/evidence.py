"""Tables and sums that show how far the result can be trusted."""

import numpy as np

from pcareport.findings import trust
from pcareport.model.frames import component_keys
from pcareport.plot.ordering import shown_variables
from pcareport.render.analysis.tables.base import MOST_CORRELATED, MOST_LISTED, Tables
from pcareport.render.grid import Column, Grid, numbers, texts
from pcareport.stats.arrays import Matrix, Vector
from pcareport.text import digits
from pcareport.text.lines import clip

MOST_TERMS = 4


class EvidenceTables(Tables):
    def intervals(self) -> Grid:
        """The first row is for the eigenvalues, the rest for the loadings."""
        pca, found = self.analysis.model.pca, self.analysis.intervals
        assert found is not None
        among, count = shown_variables(self.analysis, MOST_CORRELATED), min(self.analysis.model.k, 3)
        columns = [texts("", [self.translate.plain("column.eigenvalue"), *(self._name(i) for i in among)])]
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
            spans = [self.translate("format.interval", low=low, high=high) for low, high in ends]
            columns.append(Column(self._title("interval"), spans, band=f"PC{m + 1}"))
        return self._grid(columns, ["kept"] + [""] * len(among))

    def methods(self) -> Grid:
        both = {"correlation": self.analysis.control.correlation, "covariance": self.analysis.by_covariance}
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
                    [self.translate.value(v, "pct") for v in pca.proportion[:count]],
                    band=band,
                ),
                Column(
                    self._title("leader"),
                    [clip(self._name(i)) for i in leaders],
                    "text",
                    band=band,
                ),
            ]
        return self._grid(columns)

    def unusual(self) -> Grid:
        rows, limits = self.analysis.unusual[:MOST_LISTED], self.analysis.control.limits
        columns = [texts(self._label_title, (row.label for row in rows))]
        for name, limit in limits.items():
            values = [getattr(row, name) for row in rows]
            tints = ["over" * bool(value > limit) for value in values]
            columns.append(
                Column(self._title(name), [digits.to_scale(v, limit) for v in values], tints=tints)
            )
        causes = [self.translate.value(trust.causes(self.analysis, row), "clauses") for row in rows]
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
        checks, translate = self.analysis.checks, self.translate
        verdicts = [translate("checks.passed" if check.passed else "checks.failed") for check in checks]
        return self._grid(
            [
                Column(self._title("check"), [translate(f"checks.{check.code}") for check in checks], "text"),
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


def _worked(value: float) -> str:
    return digits.fixed(value, 4) if 0.01 <= abs(value) < 10 else digits.exact(value, 4)


def _sum(terms: list[str], count: int) -> str:
    return " + ".join(terms + ["…"] * (count > len(terms)))
