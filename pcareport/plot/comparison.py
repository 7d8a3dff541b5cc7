"""The plots of a comparison."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.findings.comparison import Findings
from pcareport.findings.comparison_changes import measure
from pcareport.monitor import Comparison
from pcareport.monitor.period import Trend
from pcareport.plot.base import MOST_COLOURED_GROUPS, axis_title, plane
from pcareport.plot.canvas import BLUE, DASHED, FULL, GREY, HALF, INK, RED, RULE, Plot, Style, series
from pcareport.plot.scale import Span, padded, round_ticks
from pcareport.plot.sparkline import sparkline
from pcareport.stats.arrays import Matrix, Vector
from pcareport.text.fonts import Fonts
from pcareport.text.resources import data_uri
from pcareport.text.translator import Translator

MOST_TRENDS = 4
SLIDE = 220
MOST_ARROWS = 80
MOST_POINTS = 5000
NAMED_MOVES = 8


@dataclass(frozen=True)
class ComparisonPlots:
    comparison: Comparison
    findings: Findings
    translate: Translator
    fonts: Fonts

    @property
    def trended(self) -> range:
        components = self.comparison.components
        several_weeks = components is not None and bool(self.comparison.period.baseline)
        return range(min(len(self.findings.components), MOST_TRENDS) if several_weeks else 0)

    def change(self, index: int, width: float = HALF, height: float = 80) -> Plot:
        change = self.findings.changes[index].change
        trend = self.comparison.trend(change.drivers[0].variable, change.kind, change.subject)
        # On page one the words stand beside it; a figure for a slide must name itself.
        title = self.translate(self.findings.changes[index].headline) if height > SLIDE else ""
        return self._against_range(trend, (width, height), True, title)

    def level(self, row: int, width: float = HALF, height: float = 120) -> Plot:
        """Of the whole business, for that row of the summary."""
        name, changed = self.comparison.summary.select("variable", "changed").row(row)
        title = self.translate(measure(self.comparison, name))
        return self._against_range(self.comparison.trend(name), (width, height), changed, title)

    def spark(self, name: str, changed: bool) -> bytes:
        return sparkline(self.comparison.trend(name).values, changed)

    def spark_uri(self, name: str, changed: bool) -> str:
        return data_uri(self.spark(name, changed), "image/png")

    def trend(self, index: int) -> Plot:
        assert self.comparison.components is not None
        trends, key = self.comparison.components.trends, f"PC{index + 1}"
        groups = self.comparison.history.panel.groups
        lines: list[tuple[str | None, Style]] = [
            (None, {"color": INK, "marker": "o", "markersize": 3, "linewidth": 1.5})
        ]
        if len(groups) <= MOST_COLOURED_GROUPS:
            lines = [
                (name, series(i) | {"markersize": 2.8, "linewidth": 0.7}) for i, name in enumerate(groups)
            ] + lines
        legend = [
            (name or self.translate("plot.all"), style | {"linestyle": "-", "markersize": 4})
            for name, style in lines
        ]
        drawn = [trends.filter(pl.col("group").eq_missing(name)) for name, _ in lines]
        title = axis_title(self.translate, self.findings.components, index, named=True)
        periods = [
            self.comparison.period.series.panel.periods[at]
            for at in (*self.comparison.period.baseline, self.comparison.period.now)
        ]
        plot = self._over_time(periods, (HALF, 175), title, padded(pl.concat(drawn)[key].to_numpy()), legend)
        times = _days(periods)
        for (_, style), table in zip(lines, drawn, strict=True):
            plot.line(np.column_stack([times[table["position"]], table[key].to_numpy()]), **style)
        return plot

    def map(self, width: float = FULL, height: float = 270) -> Plot:
        assert self.comparison.components is not None
        scores = self.comparison.components.scores.drop_nulls("PC1")
        before, now = (scores.filter(pl.col("period") == period) for period in ("previous", "current"))
        titles = tuple(
            axis_title(self.translate, self.findings.components, axis, named=True) for axis in (0, 1)
        )
        legend: list[tuple[str, Style]] = [(self.translate("plot.current"), {"color": BLUE, "marker": "o"})]
        legend += [(self.translate("plot.previous"), {"color": RULE, "marker": "s"})] * bool(before.height)
        named = [change.subject for change in self.comparison.details if change.kind == "row"]
        marked = now.filter(pl.col("label").is_in(named))
        legend += [(self.translate("plot.changed"), {"color": RED, "marker": "D"})] * bool(marked.height)
        everything = _points(scores)
        plot = Plot(
            self.fonts,
            (width, height),
            (titles[0], titles[1]),
            (padded(everything[:, 0]), padded(everything[:, 1])),
            legend,
        )
        plot.rule(0, 0)
        among, step = scores.height, 1 + now.height // MOST_POINTS
        plot.points(_points(before)[::step], among=among, color=RULE, marker="s", markersize=2.8)
        plot.points(_points(now)[::step], among=among)

        both = now.join(before, on="label", suffix="_before", maintain_order="left")
        tips, tails = _points(both), _points(both, "_before")
        changed = both["label"].is_in(named).to_numpy()
        order = np.argsort(-(np.hypot(*(tips - tails).T) + 1e9 * changed), kind="stable")[:MOST_ARROWS]
        plot.arrows(tips[order], tails[order], avoid=False, color=GREY, linewidth=0.45)
        plot.points(_points(marked), color=RED, marker="D", markersize=5)
        moved = both[order].select(now.columns)
        labelled = pl.concat([marked, moved]).unique("label", maintain_order=True).head(NAMED_MOVES)
        plot.labels(_points(labelled), labelled["label"].to_list())
        return plot

    def _against_range(self, trend: Trend, size: Span, changed: bool, title: str = "") -> Plot:
        times, shown = _days(trend.periods), np.concatenate([trend.values, trend.usual])
        # The first periods' ranges are wide, and would flatten the line.
        bottom, top = padded(shown[np.isfinite(shown)], 0.5)
        low, high = np.clip([trend.low, trend.high], bottom, top)
        known = np.isfinite(low + high)
        legend: list[tuple[str, Style]] = [
            (self.translate("plot.actual"), {"color": BLUE, "linestyle": "-"}),
            (self.translate("column.expected_value"), {"color": GREY, "linestyle": DASHED}),
            (
                self.translate("plot.usual_range"),
                {"color": BLUE, "alpha": 0.13, "linestyle": "-", "linewidth": 6},
            ),
        ]
        plot = self._over_time(
            trend.periods,
            size,
            title,
            padded([*shown, *low[known], *high[known]]),
            legend if size[1] > SLIDE else [],
        )
        if known.any():
            # A single period's range is given some width.
            edges = (
                times[known] if known.sum() > 1 else times[known] + np.ptp(times) * np.array([-0.03, 0.03])
            )
            sides = [np.column_stack(np.broadcast_arrays(edges, side[known])) for side in (low, high)]
            plot.area(np.vstack([sides[0], sides[1][::-1]]), BLUE, 0.13)
        plot.line(np.column_stack([times, trend.usual]), color=GREY, linestyle=DASHED, linewidth=0.7)
        points = np.column_stack([times, trend.values])
        plot.line(points, color=BLUE)
        last: Style = {"color": RED, "marker": "D"} if changed else {}
        plot.points(points[-1:][np.isfinite(trend.values[-1:])], markersize=5, **last)
        return plot

    def _over_time(
        self, periods: Sequence[dt.date], size: Span, title: str, span: Span, legend: list[tuple[str, Style]]
    ) -> Plot:
        times, translate = _days(periods), self.translate
        spec = "tick" if self.comparison.history.calendar.period == "month" else "day"
        ticks: list[tuple[float, str]] = []
        # From the judged period backwards, as many as have room.
        for time, week in zip(times[::-1], periods[::-1], strict=True):
            if not ticks or (ticks[-1][0] - time) / np.ptp(times) > 50 / size[0]:
                undated = translate("plot.previous" if ticks else "plot.current")
                ticks.append((time, translate.value(week, spec) if self.comparison.week else undated))
        values = round_ticks(span, size[1] - 40)
        values = values[:: 1 + int(len(values) * 11 // max(size[1] - 25, 12))]
        if max(map(abs, span)) >= 1e5 and np.ptp(span) > 0.05 * max(map(abs, span)):
            values = [(value, translate.value(value, "short")) for value, _ in values]
        return Plot(self.fonts, size, ("", title), (padded(times, 0.05), span), legend, ticks, values)


def _days(periods: Sequence[dt.date]) -> Vector:
    return np.array([start.toordinal() for start in periods], float)


def _points(scores: pl.DataFrame, suffix: str = "") -> Matrix:
    return plane(scores.select(key + suffix for key in ("PC1", "PC2") if key in scores).to_numpy(), 0, 1)
