"""The plots of a comparison."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pcareport.comparison import Comparison
from pcareport.comparison.robust import mean
from pcareport.findings.comparison import ChangeText, Findings, most_moved, who
from pcareport.notes import Note, note
from pcareport.plot.analysis import MOST_COLOURED_GROUPS, axis_title, plane
from pcareport.plot.canvas import (
    BLUE,
    DASHED,
    FULL,
    GREY,
    HALF,
    INK,
    RED,
    RULE,
    SMALL,
    Plot,
    Span,
    Style,
    padded,
    round_ticks,
    series,
)
from pcareport.stats.arrays import Matrix, Vector
from pcareport.text.fonts import Fonts
from pcareport.text.translator import Translator, clip

MOST_TRENDS = 4
MOST_MOVES = 12
MOST_ARROWS = 80
MOST_POINTS = 5000
NAMED_MOVES = 8
USUAL_RANGE = 2
TALLEST_KEY = 300


@dataclass(frozen=True)
class ComparisonPlots:
    comparison: Comparison
    findings: Findings
    translate: Translator
    fonts: Fonts

    @property
    def key_caption(self) -> Note | None:
        """None where page one has nothing to plot."""
        if lead := self._lead:
            change = lead.change
            subject = who(self.comparison, change.kind, change.subject)
            return note("caption.lead", variable=change.drivers[0].variable, who=subject)
        if self._any_moves:
            return note("caption.moves")
        return note("caption.plain_map") if self.comparison.components else None

    @property
    def trended(self) -> range:
        components = self.comparison.components
        several_weeks = components is not None and len(self.comparison.window.weeks) > 1
        return range(min(len(self.findings.components), MOST_TRENDS) if several_weeks else 0)

    def key(self, width: float = FULL, height: float = 200) -> Plot:
        size = (width, min(height, TALLEST_KEY))
        if lead := self._lead:
            return self._history(lead, size)
        return self._moves(size) if self._any_moves else self.map(*size)

    def trend(self, index: int) -> Plot:
        assert self.comparison.components is not None
        trends, key = self.comparison.components.trends, f"PC{index + 1}"
        groups = self.comparison.window.panel.groups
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
        plot = self._over_time((HALF, 175), title, padded(pl.concat(drawn)[key].to_numpy()), legend)
        times = self.comparison.window.panel.times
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
        legend += [(self.translate("plot.changed"), {"color": RED, "marker": "D"})] * bool(named)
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
        plot.points(tips[changed], color=RED, marker="D", markersize=5)
        labels = both["label"].gather(order[:NAMED_MOVES]).to_list()
        plot.labels(tips[order[:NAMED_MOVES]], labels)
        return plot

    @property
    def _any_moves(self) -> bool:
        return self.comparison.summary["z"].is_not_null().any()

    @property
    def _lead(self) -> ChangeText | None:
        """The change that the verdict names, if it has a history to show."""
        lead = self.findings.lead
        return (
            lead
            if lead and lead.change.kind != "structure" and len(self.comparison.window.weeks) > 2
            else None
        )

    def _history(self, lead: ChangeText, size: Span) -> Plot:
        change, driver, translate = lead.change, lead.change.drivers[0], self.translate
        panel = self.comparison.window.panel
        members = panel.members(change.kind, panel.subjects(change.kind).index(change.subject))
        own = mean(panel.values[:, members, panel.variables.index(driver.variable)].T)
        by_own: Style = {"color": BLUE, "marker": "o", "linestyle": "-"}
        by_usual: Style = {"color": GREY, "linestyle": DASHED, "linewidth": 0.8}
        legend = [
            (translate(who(self.comparison, change.kind, change.subject)), by_own),
            (translate("column.usual"), by_usual),
        ]
        plot = self._over_time(size, clip(driver.variable), padded([*own, driver.usual], 0.15), legend)
        points = np.column_stack([panel.times, own])
        plot.rule(y=driver.usual, avoid=True, **by_usual)
        plot.line(points, avoid=True, **by_own)
        plot.points(points[-1], color=RED, marker="D", markersize=6)
        plot.labels(points[-1], [translate.value(own[-1], "short")], RED, insist=True)
        return plot

    def _moves(self, size: Span) -> Plot:
        summary = most_moved(self.comparison.summary.drop_nulls("z"), min(MOST_MOVES, int(size[1] / 15)))
        moves: Vector = summary["z"].to_numpy()
        heights = -np.arange(len(moves), dtype=float)
        names = [self.fonts.fitted(clip(name), SMALL, size[0] * 0.3) for name in summary["variable"]]
        reach, low = max(2 * USUAL_RANGE, np.abs(moves).max() * 1.1), heights[-1] - 0.6
        size = (size[0], min(size[1], 70 + 36 * len(moves)))
        spans = (-reach, reach), (low, 0.6)
        plot = Plot(
            self.fonts,
            size,
            (self.translate("plot.moves"), ""),
            spans,
            y_ticks=list(zip(heights, names, strict=True)),
        )
        plot.area(
            [(-USUAL_RANGE, low), (USUAL_RANGE, low), (USUAL_RANGE, 0.6), (-USUAL_RANGE, 0.6)], BLUE, 0.09
        )
        plot.rule(x=0)
        points, changed = np.column_stack([moves, heights]), summary["changed"].to_numpy()
        plot.line([end for x, y in points for end in ((0, y), (x, y), (np.nan, np.nan))], color=RULE)
        plot.points(points[~changed], markersize=6)
        plot.points(points[changed], color=RED, marker="D", markersize=6)
        return plot

    def _over_time(self, size: Span, title: str, span: Span, legend: list[tuple[str, Style]]) -> Plot:
        window, translate = self.comparison.window, self.translate
        times = window.panel.times
        ticks: list[tuple[float, str]] = []
        # From the judged week backwards, as many as have room.
        for time, week in zip(times[::-1], window.weeks[::-1], strict=True):
            if not ticks or (ticks[-1][0] - time) / np.ptp(times) > 42 / size[0]:
                undated = translate("plot.previous" if ticks else "plot.current")
                ticks.append((time, translate.value(week, "day") if self.comparison.week else undated))
        values = round_ticks(span, size[1] - 40)
        if max(map(abs, span)) >= 1e5 and np.ptp(span) > 0.05 * max(map(abs, span)):
            values = [(value, translate.value(value, "short")) for value, _ in values]
        return Plot(self.fonts, size, ("", title), (padded(times, 0.05), span), legend, ticks, values)


def _points(scores: pl.DataFrame, suffix: str = "") -> Matrix:
    return plane(scores.select(key + suffix for key in ("PC1", "PC2") if key in scores).to_numpy(), 0, 1)
