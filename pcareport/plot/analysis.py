"""The plots of an analysis."""

import numpy as np

from pcareport.plot.canvas import BLUE, DASHED, DOTTED, GREY, HALF, RED, WHITE, Plot, Style, series
from pcareport.plot.maps import ScoreMaps
from pcareport.plot.scale import EVEN, TICK_SPACING, padded, roomy_scale, round_ticks
from pcareport.stats.arrays import Matrix

FEWEST_SCREE_COMPONENTS = 15


class AnalysisPlots(ScoreMaps):
    """What a template sees as `plots`."""

    def scree(self) -> Plot:
        analysis, translate = self.analysis, self.translate
        threshold = analysis.selection.eigenvalue_threshold
        values = analysis.model.pca.values[: self._scree_length]
        chance = analysis.chance[: self._scree_length]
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
        far = np.maximum(points.max(axis=0), [x_limit or 0, y_limit or 0])
        scales = (roomy_scale(points[:, 0]) if "spe" in limits else EVEN), roomy_scale(points[:, 1])
        across, up = (padded([0, end], 0.05, scale) for end, scale in zip(far, scales, strict=True))
        by_limit: Style = {"color": RED, "linestyle": DASHED, "linewidth": 0.8}
        legend = [(self.translate("plot.limit"), by_limit)]
        legend += [(self.translate("plot.unusual"), {"color": RED, "marker": "D"})] * bool(flagged.any())
        titled = self.translate(titles[0]), self.translate(titles[1])
        plot = Plot(self.fonts, (HALF, 175), titled, (across, up), legend, scales=scales)
        plot.rule(x_limit, y_limit, avoid=True, **by_limit)
        plot.points(points[~flagged], among=len(rows))
        plot.points(points[flagged], color=RED, marker="D")
        reach = ((points / far) ** 2).sum(axis=1) if "spe" in limits else points[:, 1] / far[1]
        worst = np.argsort(-(reach + 10 * flagged), kind="stable")[:5]
        plot.labels(points[worst], [self._row_names[index] for index in worst])
        return plot

    @property
    def _scree_length(self) -> int:
        chosen = self.analysis.selection
        wanted = max(FEWEST_SCREE_COMPONENTS, int(1.3 * max(chosen.recommended, chosen.kept)))
        return min(wanted, self.analysis.model.pca.rank)

    def _by_component(self, title: str, top: float, legend: list[tuple[str, Style]]) -> Plot:
        span = (0.5, self._scree_length + 0.5)
        ticks = round_ticks(span, TICK_SPACING * (15 if self._scree_length <= 15 else 7), whole=True)
        return Plot(
            self.fonts,
            (HALF, 150),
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
        plot.points(points[k:], markersize=size * 0.6, color=WHITE)
