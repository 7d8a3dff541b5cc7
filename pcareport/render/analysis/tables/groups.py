"""Tables of groups, segments and categories."""

from collections.abc import Sequence

import numpy as np

from pcareport.analysis.categories import CategoryEffect
from pcareport.findings.categories import FEWEST_ROWS
from pcareport.findings.groups import ProfileText
from pcareport.render.analysis.tables.base import BLOCK, MOST_LISTED, Tables
from pcareport.render.grid import Column, Grid, numbers, scaled, texts
from pcareport.text.lines import clip

MOST_GROUPS = 20
MOST_LEVELS = 16


class GroupTables(Tables):
    def profiles(self, described: Sequence[ProfileText], title: str) -> Grid:
        least = sorted((one.profile.rows for one in described), reverse=True)[:MOST_GROUPS][-1]
        listed = [one for one in described if one.profile.rows >= least][:MOST_GROUPS]
        translate = self.translate
        return self._grid(
            [
                texts(clip(title), (one.profile.name for one in listed)),
                numbers(self._title("rows"), (one.profile.rows for one in listed), 0),
                Column(
                    self._title("traits"), [translate.value(one.traits, "clauses") for one in listed], "text"
                ),
                Column(
                    self._title("typical"),
                    [translate.value(one.typical[:2], "clauses") for one in listed],
                    "text",
                ),
            ]
        )

    def category_shares(self) -> Grid:
        listed = self._telling[:MOST_GROUPS]
        return self._grid(
            [
                texts(self._title("category"), (self.translate.short_name(one.name) for one in listed)),
                numbers(self._title("levels"), (len(one.levels) for one in listed), 0),
                *(
                    numbers(key, (100 * one.shares[m] for one in listed), 0, self._title("accounted"))
                    for m, key in enumerate(self._keys)
                ),
            ]
        )

    def category_levels(self) -> Grid:
        """Of a category with many levels, those at the ends of the component that it tells most of."""
        listed: list[tuple[CategoryEffect, int]] = []
        for category in self._telling:
            order = np.argsort(
                -category.centres[:, category.shares[: len(self._keys)].argmax()], kind="stable"
            )
            order = order[category.counts[order] >= FEWEST_ROWS]
            order = (
                order
                if len(order) <= MOST_LISTED
                else np.delete(order, slice(MOST_LISTED // 2, -MOST_LISTED // 2))
            )
            if not listed or len(listed) + len(order) <= MOST_LEVELS:
                listed += [(category, level) for level in order]
            else:
                break
        firsts = [not row or category is not listed[row - 1][0] for row, (category, _) in enumerate(listed)]
        names = (
            self.translate.short_name(one.name) * first
            for (one, _), first in zip(listed, firsts, strict=True)
        )
        columns = [
            texts(self._title("category"), names),
            texts(self._title("level"), (category.levels[level] for category, level in listed)),
            numbers(self._title("rows"), (category.counts[level] for category, level in listed), 0),
        ]
        for m, key in enumerate(self._keys):
            spread = max(
                float(np.sqrt(self.analysis.components.variances[m])), self.analysis.model.pca.standardized
            )
            centres = (category.centres[level, m] for category, level in listed)
            columns.append(scaled(key, centres, spread, self._title("centroid")))
        return self._grid(columns)

    def misplaced(self) -> Grid:
        groups, rows = self.analysis.groups, self.analysis.scan.misplaced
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

    @property
    def _keys(self) -> tuple[str, ...]:
        return self.analysis.components.keys[: min(self.analysis.model.k, BLOCK)]

    @property
    def _telling(self) -> list[CategoryEffect]:
        shares = self.analysis.components.shares[: self.analysis.model.k]
        return sorted(
            self.analysis.categories, key=lambda one: -round(float(one.shares[: len(shares)] @ shares), 9)
        )
