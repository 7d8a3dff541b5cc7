"""What each component stands for."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcareport.analysis import Analysis
from pcareport.model.frames import component_keys
from pcareport.model.model import Model
from pcareport.notes import Note, note
from pcareport.stats.arrays import Indices, Matrix, Vector, rounded

DRIVING_LOADING = 0.4
# Where no loading is that strong, those near the strongest drive the component.
NEAR_STRONGEST = 0.7
CLOSE_LOADING = 0.7
# The weaker side of a contrast enters its name only at this share of the stronger.
NAMING_SIDE = 0.6
SOLE_CONTRIBUTION = 0.85
OVERALL_SHARE = 0.8
FEW_OPPOSED = 0.1
# Among more variables that all move together, which few lead is an accident.
MOST_LED = 15
SIGNIFICANT = 0.05
LARGE = 1e8

Shape = Literal["single", "loose", "inverse", "level", "overall", "contrast"]
NAMES = {
    "single": "name.level",
    "loose": "name.level",
    "level": "name.level",
    "inverse": "name.inverse",
    "overall": "name.overall",
    "contrast": "name.contrast",
}
DATED = {"day": "row.dated", "month": "row.month", "year": "row.year"}
GISTS = {
    "single": "gist.single",
    "loose": "gist.loose",
    "level": "gist.level",
    "inverse": "gist.inverse",
    "overall": "gist.overall",
    "contrast": "gist.contrast",
}


@dataclass(frozen=True)
class Meaning:
    key: str
    name: Note
    gist: Note
    share: float
    paragraph: tuple[Note, ...] = ()
    tentative: bool = False
    """Whether nothing speaks for it: not its size, its stability, or a category that it tells apart."""
    leans: bool = False
    """Whether its gist warns that a few rows make much of it."""


def strongest_first(loadings: Vector) -> Indices:
    return np.argsort(-np.abs(loadings).round(9), kind="stable")


def drivers(loadings: Vector) -> Indices:
    order = strongest_first(loadings)
    sizes = np.abs(loadings[order])
    return order[sizes >= min(DRIVING_LOADING, NEAR_STRONGEST * sizes[0])]


def naming_drivers(loadings: Vector) -> Indices:
    """The drivers, without a side that is much the weaker or much the smaller."""
    leading = drivers(loadings)
    along = loadings[leading] * loadings[leading[0]] > 0
    weak = min(loadings.max(), -loadings.min()) < NAMING_SIDE * np.abs(loadings).max()
    return leading[along] if weak or (~along).sum() <= FEW_OPPOSED * along.sum() else leading


def summarize(
    variables: Sequence[str],
    loadings: Matrix,
    shares: Vector,
    given: Sequence[str] = (),
    prefix: str = "PC",
    leaders: Sequence[Sequence[str]] = (),
    levels: Collection[str] = (),
) -> list[Meaning]:
    """A name and one plain sentence for each column of loadings.

    `leaders` fix whom it is named after. `levels` are the variables that are levels of categories.
    """
    meanings = []
    for index, key in enumerate(component_keys(loadings.shape[1], prefix)):
        column = loadings[:, index]
        leading = drivers(column)
        gist = _gist(*sides(variables, column, leading, first=not index), len(variables), levels)
        if leaders and leaders[index]:
            leading = np.array([variables.index(name) for name in leaders[index]])
        else:
            leading = naming_drivers(column)
        kind, high, low = sides(variables, column, leading, first=not index)
        name = note(NAMES[kind], high=high[: 2 if kind == "level" else 1], low=low[:1])
        if index < len(given) and given[index]:
            name = note("name.given", name=given[index])
        meanings.append(Meaning(key, name, gist, float(shares[index])))
    return meanings


def how_many(count: int, variables: int) -> Note:
    return note("gist.all" if count == variables else "gist.most", many=count, variables=variables)


def _gist(
    shape: Shape, high: tuple[str, ...], low: tuple[str, ...], width: int, levels: Collection[str]
) -> Note:
    if shape == "overall" and len(high) > MOST_LED:
        return note("gist.together", many=how_many(len(high), width))
    if not any(name in levels for name in high + low):
        return note(GISTS[shape], high=high, low=low)
    # A level is had or not; it is not high or low.
    top, bottom = (
        tuple(note("gist.is" if name in levels else "gist.high", name=name) for name in names)
        for names in (high, low)
    )
    return note(
        "gist.both_ends" if top and bottom else "gist.high_end" if top else "gist.low_end",
        high=top,
        low=bottom,
    )


def sides(
    variables: Sequence[str], loadings: Vector, chosen: Iterable[int], first: bool = True
) -> tuple[Shape, tuple[str, ...], tuple[str, ...]]:
    """The shape of a component, and its variables on each side. Only the first can be the overall level."""
    high, low = (tuple(variables[i] for i in chosen if sign * loadings[i] > 0) for sign in (1, -1))
    if low:
        return "contrast" if high else "inverse", high, low
    if len(high) == 1:
        return "single" if loadings.max() >= CLOSE_LOADING else "loose", high, low
    opposed = (loadings[drivers(loadings)] < 0).sum() > FEW_OPPOSED * len(high)
    overall = first and len(high) >= OVERALL_SHARE * len(variables) and not opposed
    return "overall" if overall else "level", high, low


def sole_leaders(model: Model, components: int) -> list[tuple[str, ...]]:
    """Under the covariance method one variable can be nearly all of a component, whatever else follows it."""
    shares = model.pca.vectors[:, :components] ** 2
    alone = (shares.max(axis=0) >= SOLE_CONTRIBUTION) & (not model.pca.standardized)
    return [
        (model.variables[i],) if is_alone else ()
        for i, is_alone in zip(shares.argmax(axis=0), alone, strict=True)
    ]


def row_name(analysis: Analysis, label: str | int) -> Note:
    """A bare number in a sentence would not read as a row, and store 5 need not be row 5."""
    if (
        isinstance(label, str)
        and analysis.repeated
        and label.partition(" ")[0].isdecimal()
        and analysis.label_name
    ):
        return note("who.keyed", column=analysis.label_name, name=label)
    if isinstance(label, str) and (day := analysis.day(label)):
        return note(DATED[analysis.date_step], day=day, year=str(day.year))
    if isinstance(label, str) and (
        not label.isdecimal() or analysis.label_name == analysis.time_name is not None
    ):
        return note("row.named", label=label)
    if isinstance(label, str) and (column := analysis.label_name):
        return note("who.keyed", column=column, name=label)
    return note("row.numbered", label=str(label))


def leading_variables(loadings: Matrix, most: int) -> Indices:
    """Those that matter most to the components, which take turns to choose; in the table's order."""
    turns = np.column_stack([strongest_first(column)[:most] for column in loadings.T]).ravel()
    return np.sort(list(dict.fromkeys(turns))[:most])


def average(analysis: Analysis, variable: int, mean: float) -> Note:
    """Of a column of 0 and 1, a percentage."""
    sample = analysis.scan.sample
    if np.isin(sample.values[~sample.filled[:, variable], variable], (0, 1)).all():
        return note("format.share", value=mean)
    return quantity(analysis, variable, mean)


def quantity(analysis: Analysis, variable: int, value: float, apart_from: float | None = None) -> Note:
    """A value in its original unit, to the places that are worth reading."""
    spread = analysis.scan.units[1][variable]
    if apart_from is not None and apart_from != value:
        spread = min(spread, 10 * abs(value - apart_from))
    # A skewed column's spread says nothing about its small values.
    shown = rounded(value, min(spread, abs(value) * 10) if abs(value) > spread * 1e-4 else spread)
    if unit := analysis.model.preparation.conventions.column(analysis.variables[variable]).suffix:
        return note("format.with_unit", value=shown, unit=unit)
    if abs(shown) >= LARGE and spread >= abs(shown) / 100:
        return note("format.large", value=shown)
    return note(
        "format.percent" if analysis.variables[variable] in analysis.percent else "format.number", value=shown
    )


def against_average(analysis: Analysis, variable: int, value: float) -> Note:
    mean = analysis.scan.measured[variable]
    figures = {
        "value": quantity(analysis, variable, value, mean),
        "mean": quantity(analysis, variable, mean, value),
    }
    name, done = analysis.variables[variable], analysis.model.preparation
    if done.changes and name in done.logs:
        figures = {
            "value": note("format.share", value=np.expm1(value)),
            "mean": note("format.share", value=np.expm1(mean)),
        }
    return note("caution.change" if done.changes else "caution.value", variable=name, **figures)
