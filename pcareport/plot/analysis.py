"""The plots of an analysis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.rows import Rows
from pcareport.findings.analysis import Findings
from pcareport.findings.meaning import Meaning
from pcareport.notes import Note, note
from pcareport.plot.canvas import (
    BLUE,
    DASHED,
    DOTTED,
    FULL,
    GREY,
    HALF,
    INK,
    MOST_VECTOR_POINTS,
    RED,
    RULE,
    Plot,
    Style,
    padded,
    round_ticks,
    series,
)
from pcareport.stats.arrays import Indices, Matrix
from pcareport.stats.groups import ellipse
from pcareport.text.fonts import Fonts
from pcareport.text.translator import Translator

MOST_COLOURED_GROUPS = 10
FEWEST_ARROWS, MOST_ARROWS = 10, 14
SHORTEST_ARROW = 0.35
SECTORS = 16
MOST_STRETCH = 2
FEWEST_SCREE_COMPONENTS = 15
FEWEST_FOR_ELLIPSE = 4
# A label to about this many square points of plot keeps it readable.
AREA_PER_LABEL = 3200


def axis_title(translate: Translator, components: list[Meaning], index: int, named: bool) -> str:
    if index >= len(components):
        return ""
    found = components[index]
    if named and found.name.code == "name.contrast":
        return translate("plot.two_ends", key=found.key, **found.name.values)
    return translate(
        "plot.named_axis" if named else "plot.axis", key=found.key, name=found.name, share=found.share
    )


def plane(values: Matrix, x: int, y: int) -> Matrix:
    """Two columns. Data of rank one has no second, and lies along the first."""
    return np.column_stack([values[:, x], values[:, y] if y < values.shape[1] else np.zeros(len(values))])


def _longest(tips: Matrix) -> Indices:
    """The variables that get arrows: among many, the longest in each direction, and no short ones."""
    lengths = np.hypot(*tips.T)
    order = np.argsort(-lengths, kind="stable")
    if len(order) > MOST_ARROWS:
        sectors = (np.arctan2(*tips[order].T) / (2 * np.pi) * SECTORS).round() % SECTORS
        order = order[np.union1d(np.unique(sectors, return_index=True)[1], range(3))][:MOST_ARROWS]
    return order[: max(int((lengths[order] >= SHORTEST_ARROW).sum()), FEWEST_ARROWS)]


@dataclass(frozen=True)
class AnalysisPlots:
    analysis: Analysis
    findings: Findings
    translate: Translator
    fonts: Fonts

    @property
    def sampled(self) -> bool:
        return len(self.analysis.scan.sample) < self.analysis.rows_used

    @property
    def key_caption(self) -> list[Note]:
        return [note("guide.key"), *self._conventions]

    @property
    def score_guide(self) -> list[Note]:
        return [note("guide.scores"), *self._conventions]

    @property
    def circle_guide(self) -> list[Note]:
        notes = [note("guide.circle")]
        if any(len(_longest(plane(self._loadings, *axes))) < len(self._loadings) for axes in self.planes):
            notes.append(note("guide.some_arrows"))
        if self.analysis.supplementary.height:
            notes.append(note("guide.supplementary"))
        return notes

    @property
    def _conventions(self) -> list[Note]:
        analysis = self.analysis
        notes = [note("guide.groups")] if analysis.groups else []
        if analysis.model.k == 1:
            notes.append(note("guide.second_not_kept" if analysis.plotted > 1 else "guide.one_line"))
        if self.sampled:
            notes.append(note("guide.sampled", shown=len(analysis.scan.sample), rows=analysis.rows_used))
        return notes

    @property
    def planes(self) -> list[tuple[int, int]]:
        return [(0, 1), (0, 2), (1, 2)] if self.analysis.model.k > 2 else [(0, 1)]

    def key(self, width: float = FULL, height: float = 230) -> Plot:
        plot, points = self._score_map(0, 1, (width, height), named=True)
        self._name_rows(plot, points, int(width * height / AREA_PER_LABEL))
        return plot

    def scores(self, x: int, y: int) -> Plot:
        plot, points = self._score_map(x, y, (HALF, 206), named=False)
        self._name_rows(plot, points, 10)
        return plot

    def biplot(self, width: float = FULL, height: float = 270) -> Plot:
        loadings = plane(self._loadings, 0, 1)
        strongest = _longest(loadings)
        reach = np.quantile(np.hypot(*plane(self.analysis.project(self._rows), 0, 1).T), 0.97)
        tips = loadings[strongest] * reach
        plot, points = self._score_map(0, 1, (width, height), named=False, tips=tips)
        plot.arrows(tips, color=INK, linewidth=0.7)
        plot.labels(tips, self._names(strongest), insist=True)
        self._name_rows(plot, points, 8, GREY)
        return plot

    def loadings(self, x: int, y: int) -> Plot:
        tips = plane(self._loadings, x, y)
        ticks = [(value, self.translate.value(value, "")) for value in (-1.0, -0.5, 0.0, 0.5, 1.0)]
        span = (-1.12, 1.12)
        plot = Plot(self.fonts, (HALF, 206), self._titles(x, y, False), (span, span), (), ticks, ticks, True)
        plot.rule(0, 0)
        angles = np.linspace(0, 2 * np.pi, 73)
        plot.line(np.column_stack([np.cos(angles), np.sin(angles)]), color=RULE, linewidth=0.7)
        strongest = _longest(tips)
        plot.points(np.delete(tips, strongest, axis=0), among=max(len(tips), 151), avoid=False, color=RULE)
        plot.arrows(tips[strongest], color=BLUE)
        extra = self.analysis.supplementary.drop_nulls().head(MOST_ARROWS)
        extra_tips = plane(extra.drop("variable").to_numpy(), x, y)
        plot.arrows(extra_tips, color=RED, linestyle=(0, (2.5, 1.2)))
        plot.labels(tips[strongest], self._names(strongest), insist=True)
        plot.labels(extra_tips, extra["variable"].to_list(), RED, insist=True)
        return plot

    def scree(self) -> Plot:
        analysis, translate = self.analysis, self.translate
        threshold = analysis.selection.eigenvalue_threshold
        values, chance = (
            analysis.model.pca.values[: self._scree_length],
            analysis.chance[: self._scree_length],
        )
        by_chance: Style = {"color": GREY, "linestyle": DOTTED}
        by_rule: Style = {"color": RED, "linestyle": DASHED, "linewidth": 0.8}
        legend = [
            (translate("plot.threshold", size=threshold), by_rule),
            (translate("plot.chance"), by_chance),
        ]
        top = max(values[0], chance[0], threshold) * 1.08
        plot = self._by_component(translate("plot.eigenvalue"), top, legend)
        plot.rule(y=threshold, **by_rule)
        plot.line(np.column_stack([np.arange(len(chance)) + 1, chance]), **by_chance)
        self._trace(plot, values)
        return plot

    def cumulative(self) -> Plot:
        target = self.analysis.selection.cumulative_threshold
        by_rule: Style = {"color": RED, "linestyle": DASHED, "linewidth": 0.8}
        legend = [
            (self.translate("plot.target", target=target), by_rule),
            (self.translate("plot.kept"), series(0)),
        ]
        plot = self._by_component(self.translate("plot.cumulative"), 105, legend)
        plot.rule(y=100 * target, **by_rule)
        self._trace(plot, 100 * self.analysis.model.pca.cumulative[: self._scree_length])
        return plot

    def distances(self) -> Plot:
        """T² against SPE; against the row number where nothing is discarded."""
        analysis, limits = self.analysis, self.analysis.control.limits
        rows = self._rows
        measured = analysis.diagnose(rows)
        flagged = measured["unusual"].to_numpy()
        if "spe" in limits:
            points, titles = measured.select("t2", "spe").to_numpy(), ("plot.t2", "plot.spe")
            x_limit, y_limit = limits.get("t2"), limits.get("spe")
        else:
            points, titles = np.column_stack([rows.positions + 1, measured["t2"]]), ("plot.row", "plot.t2")
            x_limit, y_limit = None, limits.get("t2")
        right, top = np.maximum(points.max(axis=0), [x_limit or 0, y_limit or 0]) * 1.1
        by_limit: Style = {"color": RED, "linestyle": DASHED, "linewidth": 0.8}
        legend = [(self.translate("plot.limit"), by_limit)]
        legend += [(self.translate("plot.unusual"), {"color": RED, "marker": "D"})] * bool(flagged.any())
        spans = (-0.02 * right, right), (-0.02 * top, top)
        plot = Plot(
            self.fonts, (HALF, 185), (self.translate(titles[0]), self.translate(titles[1])), spans, legend
        )
        plot.rule(x_limit, y_limit, avoid=True, **by_limit)
        plot.points(points[~flagged], among=len(rows))
        plot.points(points[flagged], color=RED, marker="D")
        reach = ((points / [right, top]) ** 2).sum(axis=1) if "spe" in limits else points[:, 1] / top
        worst = np.argsort(-(reach + 10 * flagged), kind="stable")[:6]
        plot.labels(points[worst], rows[worst].labels)
        return plot

    @cached_property
    def _loadings(self) -> Matrix:
        return self.analysis.model.pca.loadings(self.analysis.plotted)

    @cached_property
    def _rows(self) -> Rows:
        """The sample, and the extreme rows that a sample would miss."""
        scan = self.analysis.scan
        if not self.sampled:
            return scan.sample
        rows = Rows.joined([scan.sample, scan.unusual, *scan.highest[:3], *scan.lowest[:3]])
        return rows[np.unique(rows.positions, return_index=True)[1]]

    @property
    def _scree_length(self) -> int:
        chosen = self.analysis.selection
        wanted = max(FEWEST_SCREE_COMPONENTS, int(1.3 * max(chosen.recommended, chosen.kept)))
        return min(wanted, self.analysis.model.pca.rank)

    def _names(self, variables: Indices) -> list[str]:
        return [self.translate.short_name(self.analysis.variables[index]) for index in variables]

    def _by_component(self, title: str, top: float, legend: list[tuple[str, Style]]) -> Plot:
        span = (0.5, self._scree_length + 0.5)
        ticks = round_ticks(span, 36 * (15 if self._scree_length <= 15 else 7), whole=True)
        return Plot(
            self.fonts,
            (HALF, 170),
            (self.translate("plot.component"), title),
            (span, (0, top)),
            legend,
            ticks,
        )

    def _trace(self, plot: Plot, values: Matrix) -> None:
        points, k = np.column_stack([np.arange(len(values)) + 1, values]), self.analysis.model.k
        size = 5 if len(points) <= 30 else 2.5
        plot.line(points, color=BLUE)
        plot.points(points, markersize=size)
        plot.points(points[k:], markersize=size * 0.6, color="#ffffff")

    def _titles(self, x: int, y: int, named: bool) -> tuple[str, str]:
        components = self.findings.components
        return axis_title(self.translate, components, x, named), axis_title(
            self.translate, components, y, named
        )

    def _score_map(
        self,
        x: int,
        y: int,
        size: tuple[float, float],
        named: bool,
        tips: Matrix | None = None,
    ) -> tuple[Plot, Matrix]:
        groups, rows = self.analysis.groups, self._rows
        points = plane(self.analysis.project(rows), x, y)
        codes = groups.codes(rows.texts["group"]) if groups else np.full(len(rows), -1)
        clouds = groups.on_scores if groups else ()
        coloured = sorted(
            sorted(range(len(clouds)), key=lambda code: -clouds[code].count)[:MOST_COLOURED_GROUPS]
        )
        others = ~np.isin(codes, coloured)
        legend = [(groups.levels[code], series(index)) for index, code in enumerate(coloured) if groups]
        if groups and others.any():
            legend.append((self.translate("plot.other_groups"), {"color": RULE, "marker": "o"}))
        flat = [clouds[code].along(x, y) for code in coloured if tips is None and y < self.analysis.plotted]
        rings = {
            i: ellipse(c.centre, c.covariance) for i, c in enumerate(flat) if c.count >= FEWEST_FOR_ELLIPSE
        }
        extent = np.vstack([points, *rings.values(), *([] if tips is None else [tips * 1.1])])
        # A component that explains next to nothing must not be stretched to look as large as the other.
        least = np.ptp(extent[:, 0]) * size[1] / size[0] / (2 * MOST_STRETCH)
        spans = padded(extent[:, 0]), padded([*extent[:, 1], -least, least])
        plot = Plot(self.fonts, size, self._titles(x, y, named), spans, legend, same_scale=tips is not None)
        plot.rule(0, 0)
        for index, ring in rings.items():
            plot.area(ring, series(index)["color"], alpha=0.06)
            plot.line(ring, color=series(index)["color"], linewidth=0.6)
        plot.points(points[others], among=len(rows), color=RULE if groups else BLUE)
        for index, code in enumerate(coloured):
            plot.points(points[codes == code], among=len(rows), **series(index))
        for index, cloud in enumerate(flat):
            plot.points(cloud.centre, markersize=9.5, color=INK, marker=series(index)["marker"])
            plot.points(cloud.centre, markersize=6.5, **series(index))
        return plot, points

    def _name_rows(self, plot: Plot, points: Matrix, most: int, color: str = INK) -> None:
        """The outermost first. Where rows have only numbers, a few are enough."""
        labels = self._rows.labels
        if len(labels) > 60 or (len(labels) > 25 and all(str(label).isdecimal() for label in labels)):
            most = min(most, 12)
        spread = np.maximum(points.std(axis=0), 1e-300)
        outermost = np.argsort(-((points / spread) ** 2).sum(axis=1), kind="stable")[:most]
        if len(points) > MOST_VECTOR_POINTS:
            plot.points(points[outermost], color=INK, markersize=2.6)
        plot.labels(points[outermost], [labels[index] for index in outermost], color)
