"""What the category columns say about the components."""

from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.analysis.categories import CategoryEffect
from pcareport.data.categories import POOLED
from pcareport.data.names import fold
from pcareport.findings.meaning import SIGNIFICANT
from pcareport.notes import Note, note
from pcareport.stats.levels import share_of_levels

FEWEST_ROWS = 3
"""Nothing is claimed of a smaller group."""
# Of a component's variation. Cohen (1988) calls 6% a medium effect.
TELLING_SHARE = 0.06
AMPLE_ROWS = 30
ROWS_FOR_FIFTHS = 200
# A category that fixes a component's leading variable only says that variable again.
RESTATES = 0.999


@dataclass(frozen=True)
class Link:
    """A category that differs along a component."""

    category: CategoryEffect
    component: int
    share: float
    top: str
    bottom: str


def links(analysis: Analysis) -> list[Link]:
    """Those that account for most of the whole variation first."""
    k, found = analysis.model.k, []
    level = SIGNIFICANT / max(k * len(analysis.categories), 1)
    for category in analysis.categories:
        # Of "Rivalry" and "rivalry", the rarer is a slip, unless it is common too.
        usual = {fold(category.levels[i]): i for i in np.argsort(category.counts, kind="stable").tolist()}
        large = [
            i
            for i, level in enumerate(category.levels)
            if category.counts[i] >= (_fewest(category) if i in usual.values() else AMPLE_ROWS)
            and level != POOLED
        ]
        # A subject is the rows' own name, and an analysed category is part of the components.
        if len(large) < 2 or (analysis.repeated and category.name == analysis.model.label):
            continue
        codes = analysis.scan.sample.codes[:, analysis.categories.index(category)]
        leaders = np.abs(analysis.components.loadings[:, :k]).argmax(axis=0)
        restates = share_of_levels(codes, analysis.scan.sample.values[:, leaders]) > RESTATES
        # A share that a few odd rows in tiny levels make up says nothing of the levels that are named.
        between = category.counts[:, None] * np.nan_to_num(category.centres[:, :k]) ** 2
        of_large = between[large].sum(axis=0) > between.sum(axis=0) / 2
        for index in np.flatnonzero((~restates & of_large) | category.analysed).tolist():
            if category.shares[index] >= TELLING_SHARE and (
                category.analysed or category.p_values[index] < level
            ):
                order = sorted(large, key=category.centres[:, index].__getitem__)
                top, bottom = category.levels[order[-1]], category.levels[order[0]]
                found.append(Link(category, index, float(category.shares[index]), top, bottom))
    return sorted(found, key=lambda link: -link.share * analysis.components.shares[link.component])


def sentence(analysis: Analysis, link: Link) -> Note:
    """Of two levels, such as yes and no, the rarer one's rate at each end says more than a mean score."""
    category, key, sample = link.category, analysis.components.keys[link.component], analysis.scan.sample
    if len(category.levels) == 2 and len(sample) >= ROWS_FOR_FIFTHS and link.share < 0.5:
        codes = sample.codes[:, analysis.categories.index(category)]
        ordered = codes[np.argsort(analysis.project(sample)[:, link.component], kind="stable")]
        rarer = int(category.counts.argmin())
        low, *_, high = (part.mean() for part in np.array_split(ordered[ordered >= 0] == rarer, 5))
        sampled = len(sample) < analysis.rows_used
        low, high = (
            note("format.about", value=round(rate * 20) / 20)
            if sampled and 0.05 < rate < 0.95
            else note("format.share", value=rate)
            for rate in (low, high)
        )
        return note(
            "categories.rates",
            key=key,
            column=category.name,
            level=category.levels[rarer],
            low=low,
            high=high,
        )
    every = POOLED not in category.levels and category.counts[category.counts > 0].min() >= _fewest(category)
    return note(
        "categories.link" if every else "categories.link_among_large",
        key=key,
        column=category.name,
        share=link.share,
        top=link.top,
        bottom=link.bottom,
        fewest=_fewest(category),
    )


def _fewest(category: CategoryEffect) -> int:
    """The rows that a level needs to be named as the highest or the lowest."""
    return int(np.clip(category.counts.sum() // 1000 * 10, FEWEST_ROWS, AMPLE_ROWS))


def highlights(analysis: Analysis, found: list[Link], most: int) -> list[Note]:
    """The map's category first, then the strongest links, one to a category and to a component."""
    coloured = analysis.groups and analysis.groups.column
    chosen: list[Link] = []
    # What a table was collected to explain usually stands in its first or last column.
    outer = (analysis.table.names[0], analysis.table.names[-1])
    for link in sorted(
        found, key=lambda link: (link.category.name != coloured, link.category.name not in outer)
    ):
        told = any(link.category is one.category or link.component == one.component for one in chosen)
        chosen += [] if told or link.category.analysed else [link]
    return [sentence(analysis, link) for link in chosen[:most]]
