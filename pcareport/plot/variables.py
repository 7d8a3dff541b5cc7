"""Plots of the variables: their loadings and their correlations."""

import re

import numpy as np

from pcareport.findings import captions
from pcareport.findings.meaning import strongest_first
from pcareport.notes import Note
from pcareport.plot.base import Plots, plane
from pcareport.plot.canvas import BLUE, DASHED, FULL, GRID, HALF, INK, ORANGE, RED, RULE, SMALL, Plot, Style
from pcareport.plot.ordering import by_similarity, evenly, numbered_run, shown_variables
from pcareport.plot.scale import Span, Ticks, padded
from pcareport.stats.arrays import Indices
from pcareport.text import digits
from pcareport.text.abbreviation import LONGEST_LABEL
from pcareport.width import length

FEWEST_ARROWS, MOST_ARROWS = 10, 14
# As many as the labels of a half-page circle have room for.
MOST_LETTERS = 230
SHORTEST_ARROW = 0.35
SECTORS = 16
MOST_BARS, MOST_BAR_LINES, BAR_NAME_WIDTH = 13, 18, 118
MOST_CURVE_POINTS = 300
MOST_CORRELATED = 60
# The narrowest cell that holds −0.00, and the size of a cell where there is room.
NUMBERED_CELL, CELL = 21, (40, 13.5)
# For correlations of 0.2, 0.4 ... 1 and their negatives, as in report.css.
POSITIVE = ("#eef5fa", "#d9e9f5", "#bddaee", "#9fc9e6", "#82b7de")
NEGATIVE = ("#fdf4ea", "#fbe4cb", "#f9d4ab", "#f5c088", "#f0ab64")
# Without numbers over them, the tints can be stronger.
DEEP_POSITIVE = ("#d9e9f5", "#9fc9e6", "#5ba3d2", "#1f7db9", "#0b4f7c")
DEEP_NEGATIVE = ("#fbe4cb", "#f5c088", "#e9953f", "#cc6a10", "#8f3d00")
LONGEST_TICK = 14
COMPONENT_LINES: tuple[Style, ...] = (
    {"color": INK, "linestyle": "-"},
    {"color": RED, "linestyle": "-"},
    {"color": BLUE, "linestyle": DASHED},
)


class VariablePlots(Plots):
    @property
    def circle_guide(self) -> list[Note]:
        drawn = min(len(self._arrowed(*axes)) for axes in self.planes)
        return captions.circles(self.analysis, drawn < len(self._loadings))

    @property
    def correlated(self) -> Indices:
        return shown_variables(self.analysis, MOST_CORRELATED)

    @property
    def curved(self) -> bool:
        """Whether a component is shown as a curve. Bars for a few neighbours in a spectrum tell nothing."""
        return self.ordered and len(self._loadings) > MOST_BARS

    def loadings(self, x: int, y: int) -> Plot:
        tips = plane(self._loadings, x, y)
        ticks, reach = self._unit_ticks, 1.12 * max(np.abs(tips).max(), 1)
        spans = (-reach, reach), (-reach, reach)
        plot = Plot(self.fonts, (HALF, 200), self._titles(x, y), spans, (), ticks, ticks, True)
        plot.rule(0, 0)
        angles = np.linspace(0, 2 * np.pi, 49)
        plot.line(np.column_stack([np.cos(angles), np.sin(angles)]), color=RULE, linewidth=0.7)
        strongest = self._arrowed(x, y)
        plot.points(np.delete(tips, strongest, axis=0), among=max(len(tips), 151), avoid=False, color=RULE)
        plot.arrows(tips[strongest], color=BLUE)
        plot.labels(tips[strongest], self._names(strongest), insist=True)
        extra = self.analysis.supplementary.drop_nulls().head(MOST_ARROWS)
        extra_tips = plane(extra.select(found.key for found in self.findings.components).to_numpy(), x, y)
        plot.arrows(extra_tips, color=RED, linestyle=(0, (2.5, 1.2)))
        names = [self.translate.short_name(name, LONGEST_LABEL) for name in extra["variable"]]
        plot.labels(extra_tips, names, RED, insist=True)
        return plot

    def component(self, index: int) -> Plot:
        """The strongest loadings as bars, from the highest down."""
        loadings = self._loadings[:, index]
        title = self.translate("plot.loading_on", key=self.findings.components[index].key)
        if self.curved and strongest_first(loadings)[0] in numbered_run(self.analysis):
            return self._curves([index], (HALF, 150), title)
        chosen = strongest_first(loadings)[:MOST_BARS]
        names = [self.translate.short_name(self.analysis.variables[i]) for i in chosen]
        wrapped = np.array([self.fonts.wrapped(name, SMALL, BAR_NAME_WIDTH, 6) for name in names])
        lines = np.char.count(wrapped, "\n") + 1
        order = np.argsort(-loadings[chosen[lines.cumsum() <= MOST_BAR_LINES]], kind="stable")
        values = loadings[chosen[order]]
        heights = 7.7 * lines[order] + max(2, min(100 / len(order) - 7.7, 12))
        middles = heights / 2 - heights.cumsum()
        reach = max(np.abs(values).max(), 1)
        plot = Plot(
            self.fonts,
            (HALF, heights.sum() + 34),
            (title, ""),
            ((-reach, reach), (-heights.sum() - 1, 1)),
            x_ticks=self._unit_ticks,
            y_ticks=list(zip(middles, wrapped[order].tolist(), strict=True)),
        )
        half = min(0.34 * heights.min(), 5.5)
        bars = np.column_stack([np.zeros(len(values)), middles - half, values, middles + half])
        plot.boxes(bars[values >= 0], BLUE)
        plot.boxes(bars[values < 0], ORANGE)
        plot.rule(x=0)
        return plot

    def curves(self, width: float = FULL, height: float = 230) -> Plot:
        count = min(max(self.analysis.model.k, 2), self._loadings.shape[1], len(COMPONENT_LINES))
        return self._curves(list(range(count)), (width, height), self.translate("column.loading"))

    def correlations(self, width: float = FULL, height: float = 0) -> Plot:
        """The lower triangle, as high as its rows need. Each name stands on the diagonal."""
        among = self.correlated
        matrix = self.analysis.correlations(among)
        order = np.arange(len(among)) if self.ordered else by_similarity(matrix)
        matrix, names, count = matrix[np.ix_(order, order)], self._names(among[order]), len(among)
        rooms = [(width - 10 - self.fonts.width(name, SMALL)) / max(i, 1) for i, name in enumerate(names)]
        cell = max(min(*rooms, CELL[0]), width / 4 / count)
        numbered = cell >= NUMBERED_CELL
        height = count * CELL[1] + 6 if numbered else count * min(max(cell, 7.4), CELL[1]) + 17
        tints = (NEGATIVE, POSITIVE) if numbered else (DEEP_NEGATIVE, DEEP_POSITIVE)
        by_step = {
            sign * (i + 1): tint
            for sign, side in zip((-1, 1), tints, strict=True)
            for i, tint in enumerate(side)
        }
        legend = [
            (digits.exact(step / 5), {"color": by_step[step], "marker": "s", "markersize": 7})
            for step in sorted(by_step)
            if not numbered
        ]
        spans = (0, (width - 6) / cell), (-count, 0)
        title = self.translate("plot.correlation")
        plot = Plot(self.fonts, (width, height), ("", ""), spans, legend, legend_title=title, framed=False)
        row, column = np.tril_indices(count, -1)
        values = matrix[row, column]
        cells = np.column_stack([column, -row - 1, column + 1, -row])
        for step, tint in by_step.items():
            plot.boxes(cells[(values * 5).round() == step], tint)
        stairs = [(i + right, -i - 1) for i in range(count - 1) for right in (0, 1)]
        plot.line(
            [*stairs, (count - 1, -count), (0, -count), (0, -1)],
            color=RULE if not numbered else GRID,
            linewidth=0.5,
        )
        plot.labels([(i + 2.5 / cell, -i - 0.5) for i in range(count)], names, align=0)
        if numbered:
            plot.labels(cells[:, :2] + 0.5, [digits.fixed(r) for r in values], align=0.5)
        return plot

    def _arrowed(self, x: int, y: int) -> Indices:
        """The variables that get arrows: among many, the longest in each direction, and no short ones."""
        tips = plane(self._loadings, x, y)
        lengths = np.hypot(*tips.T)
        order = np.argsort(-lengths.round(9), kind="stable")
        letters = float(np.mean([length(name) for name in self._names(order[:MOST_ARROWS])]))
        most = min(MOST_ARROWS, int(MOST_LETTERS / max(letters, 1)))
        if len(order) > most:
            sectors = (np.arctan2(*tips[order].T) / (2 * np.pi) * SECTORS).round() % SECTORS
            first = [
                *np.abs(tips[order]).argmax(axis=0),
                *np.sort(np.unique(sectors, return_index=True)[1]),
                1,
                2,
            ]
            order = order[np.sort(list(dict.fromkeys(first))[:most])]
        return order[: max(int((lengths[order] >= SHORTEST_ARROW).sum()), FEWEST_ARROWS)]

    @property
    def _unit_ticks(self) -> Ticks:
        return [(-1, "−1"), (-0.5, ""), (0, "0"), (0.5, ""), (1, "1")]

    def _curves(self, indices: list[int], size: Span, title: str) -> Plot:
        run = numbered_run(self.analysis)
        count = len(run)
        places = evenly(np.arange(count), MOST_CURVE_POINTS)
        room = size[0] - 50
        names = self._names(run)
        if max(map(len, names)) > LONGEST_TICK:  # only what tells them apart
            words = [re.findall(r"[\d.]+|[^\W\d]+", name) for name in names]
            shared = set(words[0]).intersection(*words)
            names = [" ".join(word for word in each if word not in shared) for each in words]
        widest = max(self.fonts.width(names[i], SMALL) for i in places)
        named = np.arange(0, count, int(np.ceil(count * min(widest + 9, room / 2) / room)))
        ticks = [(float(i), self.fonts.fitted(names[i], SMALL, room / 2.2)) for i in named]
        values = self._loadings[run[places]][:, indices]
        styles = COMPONENT_LINES[: len(indices)]
        legend = [(self.findings.components[m].key, style) for m, style in zip(indices, styles, strict=True)]
        spans = (-0.03 * count, 1.03 * count - 1), padded(np.append(values, 0))
        titles = self.translate("plot.in_order"), title
        plot = Plot(
            self.fonts,
            size,
            titles,
            spans,
            legend * (len(indices) > 1),
            ticks,
            name="curves" * (len(indices) > 1),
        )
        plot.rule(y=0)
        for column, style in zip(values.T, styles, strict=True):
            plot.line(np.column_stack([places, column]), **style)
        return plot
