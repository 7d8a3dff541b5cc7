"""Page one's finding: what mainly sets the rows apart, and who stands at each end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.findings import trust
from pcareport.findings.categories import Link
from pcareport.findings.cautions import DominantRow
from pcareport.findings.ends import who_stands_at_the_ends
from pcareport.findings.interpretation import levels
from pcareport.findings.meaning import (
    MOST_LED,
    Meaning,
    how_many,
    naming_drivers,
    row_name,
    sides,
    sole_leaders,
)
from pcareport.notes import Note, note
from pcareport.stats.arrays import Indices, Mask
from pcareport.stats.levels import level_sums
from pcareport.width import length

NAME_CHARACTERS, NEARLY_AS_FAR = 60, 0.8
# The least correlation of two variables that go together.
RELATED = 0.15
# A steady trend ends this share of its range from where it began, in the means of so many stretches of time.
STEADY, ERAS = 0.8, 10
DIFFERENCES = {
    "single": "headline.single",
    "loose": "headline.single",
    "inverse": "headline.single",
    "level": "headline.level",
    "overall": "headline.overall",
    "contrast": "headline.contrast",
}


@dataclass(frozen=True)
class Headline:
    sentence: Note
    rows: tuple[int, ...] = ()
    """The positions of those that it names."""


def headline(
    analysis: Analysis, first: Meaning, links: Sequence[Link], dominant: Mapping[int, DominantRow]
) -> Headline:
    if trust.has_no_structure(analysis):
        return Headline(note("headline.no_structure"))
    if 0 in dominant and dominant[0].alone:
        row, variable = dominant[0].row, analysis.variables[dominant[0].variable]
        sizes = np.abs(analysis.control.correlation.standardize(row.values[0]))
        alike = int((sizes > NEARLY_AS_FAR * sizes.max()).sum())
        name = row_name(analysis, row.labels[0])
        if alike > 2:
            sentence = note("headline.one_row_in_many", row=name)
        else:
            sentence = note("headline.one_row", row=name, variable=variable)
        return Headline(sentence, tuple(row.positions.tolist()))
    leading = _leading(analysis)
    negative = trust.written_below_zero(analysis)
    difference, two_sided = _difference(analysis, first, leading, negative)
    if negative[leading[0]]:
        return Headline(difference)  # its "highest" would be the row with least
    ends, rows = who_stands_at_the_ends(analysis, links, leading, two_sided)
    return Headline(
        note("headline.with_ends", difference=difference, ends=ends) if ends else difference, rows
    )


def _leading(analysis: Analysis) -> Indices:
    sole = sole_leaders(analysis.model, 1)[0]
    if sole and not analysis.components.rotated:
        return np.array([analysis.variables.index(sole[0])])
    loadings = analysis.components.loadings[:, 0]
    leading = naming_drivers(loadings)
    # Two variables can lie on one side and yet be unrelated, or opposed. Those are not named together.
    first = leading[:MOST_LED]
    apart = (np.outer(loadings[first], loadings[first]) > 0) & (analysis.correlations(first) < RELATED)
    kept: list[int] = []
    for at in range(len(first)):
        kept += [] if apart[at, kept[:3]].any() else [at]
    return np.append(first[kept], leading[MOST_LED:])


def _difference(analysis: Analysis, first: Meaning, leading: Indices, negative: Mask) -> tuple[Note, bool]:
    """The sentence, and whether it names two sides."""
    if first.name.code == "name.given":
        return note("headline.given", name=first.name), False
    loadings = analysis.components.loadings[:, 0]
    shape, high, low = sides(analysis.variables, loadings, leading)
    # Income against spending that is written below zero is no contrast: both are large together.
    by_size = loadings * np.where(negative, -1, 1)
    if shape == "contrast" and (by_size[leading] > 0).all():
        shape, high, low = sides(analysis.variables, by_size, leading)
    many = len(high)
    high, low = _few(high or low, 2 if low else 3), _few(low, 2)
    two_sided = shape == "contrast"
    if analysis.components.rotated:
        return note(
            "headline.opposed_themes" if two_sided else "headline.themes",
            count=analysis.model.k,
            high=high,
            low=low,
        ), two_sided
    if analysis.trend and analysis.time_name:
        values = {"high": high, "low": low}
        if direction := _direction(analysis, high + low):
            if two_sided:
                return note(
                    "headline.rise_and_fall" if direction > 0 else "headline.fall_and_rise", **values
                ), True
            return note("headline.rise" if direction > 0 else "headline.fall", high=high), False
        return note("headline.opposed_trend" if two_sided else "headline.trend", **values), two_sided
    if levels(analysis).intersection(high + low):
        return note("headline.kinds" if two_sided else "headline.kind", high=high, low=low), two_sided
    if analysis.model.preparation.changes:
        return note(
            "headline.opposed_moves" if two_sided else "headline.moves", high=high, low=low
        ), two_sided
    if shape == "overall" and many > MOST_LED:
        return note("headline.together", many=how_many(many, len(analysis.variables))), False
    if shape == "level" and many > len(high):
        return note("headline.several", high=high), False
    shape = "level" if shape == "overall" and many <= 3 else shape
    return note(DIFFERENCES[shape], high=high, low=low), two_sided


def _direction(analysis: Analysis, names: tuple[str, ...]) -> int:
    """1 or -1 where each of these keeps moving one way with time, and has not turned back; otherwise 0."""
    sample, named = analysis.scan.sample, [analysis.variables.index(name) for name in names]
    if (times := analysis.times(sample)) is None or np.isnan(times).any():
        return 0
    values = sample.values[:, named] * np.sign(analysis.components.loadings[named, 0])
    counts, sums = level_sums((np.argsort(np.argsort(times)) * ERAS // len(times)), values, ERAS)
    means = sums[counts > 0] / counts[counts > 0, None]
    gains = (means[-1] - means[0]) / np.ptp(means, axis=0)
    return int(np.sign(gains[0])) if (gains * np.sign(gains[0]) > STEADY).all() else 0


def _few(names: tuple[str, ...], most: int) -> tuple[str, ...]:
    """Fewer where they are long."""
    fitting = int((np.cumsum([length(name) for name in names[:most]]) <= NAME_CHARACTERS).sum())
    return names[: max(fitting, 2 if most > 2 else 1)]
