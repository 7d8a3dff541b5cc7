"""Maps of the rows, by their scores on two components."""

from dataclasses import replace
from functools import cached_property
from itertools import permutations

import numpy as np

from pcareport.findings import captions
from pcareport.findings.captions import Companion, MapStyle
from pcareport.findings.meaning import drivers
from pcareport.notes import Note
from pcareport.plot.base import plane
from pcareport.plot.canvas import BLUE, FULL, GREY, HALF, INK, RULE, WHITE, Plot, series
from pcareport.plot.layout import NARROWEST_PAIR, shared
from pcareport.plot.scale import EVEN, Scale, Span, padded, roomy_scale
from pcareport.plot.timeline import TimePlots
from pcareport.plot.variables import VariablePlots
from pcareport.stats.arrays import Indices, Matrix
from pcareport.stats.groups import Cloud, ellipse
from pcareport.text.abbreviation import LONGEST_LABEL
from pcareport.text.lines import clip
from pcareport.width import length

MOST_STRETCH = 2
FEWEST_FOR_CENTRE, FEWEST_FOR_ELLIPSE = 3, 5
# More ellipses than this are a tangle, unless the groups stand apart.
MOST_OVERLAPPING = 3
# The longest arrow of page one's map, as a share of the points' extent.
ARROW_REACH = 0.42
MOST_LEVELS = 12
# Page one has few arrows, and its reader no legend, so their labels may take three lines.
LONGEST_KEY_LABEL = 72
# A label, or a letter of an arrow's, to about this many square points of plot keeps it readable.
AREA_PER_LABEL, AREA_PER_LETTER = 3200, 600
MOST_ALL_NAMED = 60
# The squared Mahalanobis distance that holds 95% in a plane.
INSIDE_ELLIPSE = 5.99
ARROW = "#3d4852"


class ScoreMaps(VariablePlots, TimePlots):
    @property
    def key_caption(self) -> list[Note]:
        style = replace(self._style(0, 1), arrows=bool(len(self._leading)), levels=bool(self._levels[1]))
        return captions.key_map(self.analysis, style, self.companion)

    @property
    def key_alt(self) -> str:
        return self.translate("alt.biplot", **self.keys(0, 1))

    @property
    def score_guide(self) -> list[Note]:
        styles = [self._style(*axes) for axes in self.planes]
        style = MapStyle(
            centres=styles[0].centres,
            ellipses=any(one.ellipses for one in styles),
            compressed=any(one.compressed for one in styles),
        )
        return captions.score_maps(self.analysis, style)

    def key(self, width: float = FULL, height: float = 230) -> Plot:
        """Page one's figure. A companion needs more height on a phone."""
        whole = width, height * (1.6 if self.companion and width < NARROWEST_PAIR else 1)
        size = shared(whole)[0] if self.companion else whole
        names = self._names(self._leading, LONGEST_KEY_LABEL)
        fitting = max(
            int((np.cumsum(list(map(length, names))) <= size[0] * size[1] / AREA_PER_LETTER).sum()), 2
        )
        tips = self._directions(self._leading[:fitting])
        levels, level_names = self._levels
        plot, points = self._map(0, 1, size, np.vstack([tips, levels]), named=True)
        self._draw_arrows(plot, tips, names[:fitting])
        plot.points(levels, color=INK, marker="P", markersize=6)
        told = np.flatnonzero(np.isin(self._rows.positions, self.findings.named_rows))
        self._name_rows(plot, points, told, insist=True)
        plot.labels(levels, level_names, ARROW, insist=True)
        room = int(size[0] * size[1] / AREA_PER_LABEL) - len(plot.lettering)
        others = self._outermost(points, room if self._has_names else 0)
        self._name_rows(plot, points, others[~np.isin(others, told)], GREY)
        if self.companion:
            plot.companion = self.curves if self.companion == "curves" else self.timeline
        plot.name, plot.size = "map", whole
        return plot

    def scores(self, x: int, y: int) -> Plot:
        plot, points = self._map(x, y, (HALF, 200))
        self._name_rows(plot, points, self._outermost(points, 8 if self._has_names else 3))
        return plot

    def biplot(self, width: float = FULL, height: float = 270, x: int = 0, y: int = 1) -> Plot:
        """The textbook's: both axes in one unit, and the arrows a multiple of the loadings."""
        loadings, scores = plane(self._loadings, x, y), plane(self._scores, x, y)
        strongest = self._arrowed(x, y)
        even = self._scales(x, y) == (EVEN, EVEN)
        reach = np.quantile(np.hypot(*scores.T), 0.97)
        tips = loadings[strongest] * reach if even else self._directions(strongest, x, y)
        plot, points = self._map(x, y, (width, height), tips, ellipses=False)
        plot.same_scale = even
        self._draw_arrows(plot, tips, self._names(strongest))
        self._name_rows(plot, points, self._outermost(points, 8 * self._has_names), GREY)
        return plot

    @property
    def companion(self) -> Companion | None:
        """What page one shows with its map."""
        return self.timeline_kind or ("curves" if self.ordered else None)

    @cached_property
    def _has_names(self) -> bool:
        """Whether labels would tell the reader anything: among many rows, numbers do not."""
        return len(self._rows) <= 25 or not all(str(label).isdecimal() for label in self._rows.labels)

    @property
    def _measurements(self) -> int:
        return len(self._loadings) - self.analysis.indicators

    @cached_property
    def _leading(self) -> Indices:
        """The strongest measurements on each side of the kept components, the sides taking turns."""
        ranks: dict[int, int] = {}
        for axis, column in enumerate(plane(self._loadings, 0, 1).T[: self.analysis.model.k]):
            leading = [int(i) for i in drivers(column) if i < self._measurements and column[i]]
            for side in ([i for i in leading if sign * column[i] > 0] for sign in (1, -1)):
                # The headline names up to three that go together, or two on each side.
                alone = len(side) == len(leading) or (not axis and side[:3] == leading[:3])
                for rank, variable in enumerate(side[: 1 if self.curved else 3 if alone else 2]):
                    ranks.setdefault(variable, rank)
        return np.array(sorted(ranks, key=ranks.__getitem__), int)

    @cached_property
    def _levels(self) -> tuple[Matrix, list[str]]:
        """The mean scores of the analysed categories' most telling levels. Groups have their centres."""
        coloured = self.analysis.groups and self.analysis.groups.column
        listed = [
            (f"{category.name}={level}", count, centre)
            for category in self.analysis.categories
            for level, count, centre in zip(
                category.levels, category.counts, plane(category.centres, 0, 1), strict=True
            )
            if category.analysed and category.name != coloured and count >= FEWEST_FOR_CENTRE
        ]
        # A level's contribution to the two components.
        variances = np.resize(self.analysis.components.variances, 2)
        listed.sort(key=lambda one: -round(one[1] * (one[2] ** 2 / variances).sum(), 6))
        centres = np.reshape([centre for _, _, centre in listed[:MOST_LEVELS]], (-1, 2))
        return centres, [
            self.translate.short_name(name, LONGEST_LABEL) for name, _, _ in listed[:MOST_LEVELS]
        ]

    def _scales(self, x: int, y: int) -> tuple[Scale, Scale]:
        across, up = plane(self._scores, x, y).T
        return roomy_scale(across), roomy_scale(up)

    def _style(self, x: int, y: int) -> MapStyle:
        clouds = self._clouds(x, y)
        large = [cloud for cloud in clouds if cloud.count >= FEWEST_FOR_ELLIPSE]
        tangled = len(large) > MOST_OVERLAPPING and any(
            (gap := other.centre - one.centre) @ np.linalg.pinv(one.covariance) @ gap < INSIDE_ELLIPSE
            for one, other in permutations(large, 2)
        )
        # Far points mean that a group is nothing like normal, and its ellipse would mislead.
        compressed = self._scales(x, y) != (EVEN, EVEN)
        return MapStyle(
            centres=any(cloud.count >= FEWEST_FOR_CENTRE for cloud in clouds),
            ellipses=bool(large) and not tangled and not compressed,
            compressed=compressed,
        )

    def _clouds(self, x: int, y: int) -> list[Cloud]:
        groups = self.analysis.groups
        if groups is None or y >= self.analysis.plotted:
            return []
        return [groups.on_scores[code].along(x, y) for code in self._coloured]

    def _directions(self, variables: Indices, x: int = 0, y: int = 1) -> Matrix:
        """Tips of arrows that point as the loadings do, were the map as high as it is wide."""
        loadings = plane(self._loadings, x, y)[variables]
        shares = loadings * ARROW_REACH / np.abs(loadings).max(initial=1e-9)
        axes = zip(self._scales(x, y), plane(self._scores, x, y).T, shares.T, strict=True)
        return np.column_stack(
            [
                scale.inverse(scale.forward(0) + share * np.ptp(scale.forward(scores)))
                for scale, scores, share in axes
            ]
        )

    def _draw_arrows(self, plot: Plot, tips: Matrix, names: list[str]) -> None:
        plot.arrows(tips, color=ARROW)
        plot.labels(tips, names, ARROW, insist=True, bold=True)

    def _map(
        self,
        x: int,
        y: int,
        size: Span,
        extra: Matrix | None = None,
        named: bool = False,
        ellipses: bool = True,
    ) -> tuple[Plot, Matrix]:
        """The rows and their groups, on axes that also hold the `extra` points."""
        groups, points, style = self.analysis.groups, plane(self._scores, x, y), self._style(x, y)
        others = self._entries == len(self._coloured)
        legend = [
            (self.translate.short_name(groups.levels[code]), series(index))
            for index, code in enumerate(self._coloured)
            if groups
        ]
        if groups and others.any():
            legend.append((self.translate("plot.other_groups"), {"color": RULE, "marker": "o"}))
        clouds = self._clouds(x, y)
        rings = {
            index: ellipse(cloud.centre, cloud.covariance, points=37)
            for index, cloud in enumerate(clouds)
            if ellipses and style.ellipses and cloud.count >= FEWEST_FOR_ELLIPSE
        }
        extent = np.vstack([points, *rings.values(), *([] if extra is None else [extra])])
        scales = self._scales(x, y)
        # A component that explains next to nothing must not be stretched to look as large as the other.
        least = 0 if style.compressed else np.ptp(extent[:, 0]) * size[1] / size[0] / (2 * MOST_STRETCH)
        spans = padded(extent[:, 0], scale=scales[0]), padded([*extent[:, 1], -least, least], scale=scales[1])
        title = self.translate(self.findings.group_title) if groups else ""
        plot = Plot(
            self.fonts, size, self._titles(x, y, named), spans, legend, legend_title=title, scales=scales
        )
        plot.rows = self._named_rows, points
        plot.rule(0, 0)
        for index, ring in rings.items():
            plot.area(ring, series(index)["color"], alpha=0.06)
            plot.line(ring, color=series(index)["color"], linewidth=0.5)
        plot.points(points[others], among=len(points), color=RULE if groups else BLUE)
        for index in range(len(self._coloured)):
            plot.points(points[self._entries == index], among=len(points), **series(index))
        for index, cloud in enumerate(clouds):
            if cloud.count >= FEWEST_FOR_CENTRE:
                plot.points(cloud.centre, markersize=9, color=INK, marker=series(index)["marker"])
                plot.points(cloud.centre, markersize=6, **series(index))
        return plot, points

    def _outermost(self, points: Matrix, most: int) -> Indices:
        """Of many rows, a few are enough."""
        spread = np.maximum(points.std(axis=0), 1e-300)
        most = max(most if len(points) <= MOST_ALL_NAMED else min(most, 6), 0)
        order = np.argsort(-((points / spread) ** 2).sum(axis=1), kind="stable")
        if self.analysis.repeated:  # one subject's rows lie together, and would take every label
            order = order[self._rows.subjects.gather(order).is_first_distinct().to_numpy()]
        return order[:most]

    def _name_rows(
        self, plot: Plot, points: Matrix, chosen: Indices, color: str = INK, insist: bool = False
    ) -> None:
        """A row that must be named gets a ring, which shows which point is meant."""
        if insist:
            plot.points(points[chosen], color=INK, markersize=6.4)
            plot.points(points[chosen], color=WHITE, markersize=5.2, avoid=False)
        for entry in np.unique(self._entries[chosen]) if insist or len(points) > 150 else ():
            look = (
                series(entry) if entry < len(self._coloured) else {"color": GREY if self._coloured else BLUE}
            )
            plot.points(points[chosen[self._entries[chosen] == entry]], color=look["color"], markersize=3.4)
        plot.labels(
            points[chosen], [clip(self._row_names[index], LONGEST_LABEL) for index in chosen], color, insist
        )
