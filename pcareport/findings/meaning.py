"""What each component stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pcareport.analysis import Analysis
from pcareport.frames import component_keys
from pcareport.notes import Note, note
from pcareport.stats.arrays import Indices, Matrix, Vector, rounded

DRIVING_LOADING = 0.4
# Where no loading is that strong, those near the strongest drive the component.
NEAR_STRONGEST = 0.7
WEAK_LOADING = 0.5
OVERALL_SHARE = 0.75
DRIVERS_QUOTED = 5
GROUP_SHARE, GROUP_GAP = 0.1, 0.3
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Meaning:
    key: str
    name: Note
    gist: Note
    share: float
    paragraph: tuple[Note, ...] = ()


def strongest_first(loadings: Vector) -> Indices:
    return np.argsort(-np.abs(loadings).round(9), kind="stable")


def drivers(loadings: Vector) -> Indices:
    order = strongest_first(loadings)
    sizes = np.abs(loadings[order])
    return order[sizes >= min(DRIVING_LOADING, NEAR_STRONGEST * sizes[0])]


def summarize(
    variables: Sequence[str],
    loadings: Matrix,
    shares: Vector,
    given: Sequence[str] = (),
    prefix: str = "PC",
    leaders: Sequence[Sequence[str]] = (),
) -> list[Meaning]:
    """A name and one plain sentence for each column of loadings. `leaders` fix whom it is named after."""
    meanings = []
    for index, key in enumerate(component_keys(loadings.shape[1], prefix)):
        column = loadings[:, index]
        kind, high, low = _sides(variables, column, drivers(column))
        gist = note(f"gist.{kind}", high=high, low=low)
        if leaders:
            kind, high, low = _sides(variables, column, [variables.index(name) for name in leaders[index]])
        name = note(f"name.{kind}", high=high[: 2 if kind == "level" else 1], low=low[:1])
        if index < len(given) and given[index]:
            name = note("name.given", name=given[index])
        meanings.append(Meaning(key, name, gist, float(shares[index])))
    return meanings


def _sides(
    variables: Sequence[str], loadings: Vector, chosen: Iterable[int]
) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The shape of a component, and its variables on each side."""
    high, low = (tuple(variables[i] for i in chosen if sign * loadings[i] > 0) for sign in (1, -1))
    if low:
        return "contrast" if high else "inverse", high, low
    kind = (
        "single" if len(high) == 1 else "overall" if len(high) >= OVERALL_SHARE * len(variables) else "level"
    )
    return kind, high, low


def paragraph(analysis: Analysis, index: int) -> tuple[Note, ...]:
    pca, variables = analysis.model.pca, analysis.variables
    loadings = pca.loadings(index + 1)[:, index]
    leading = drivers(loadings)
    quoted = tuple(
        note("meaning.driver", variable=variables[i], loading=loadings[i]) for i in leading[:DRIVERS_QUOTED]
    )
    notes = [
        note(f"meaning.{_sides(variables, loadings, leading)[0]}"),
        note("meaning.drivers", count=len(quoted), drivers=quoted),
    ]
    if abs(loadings[leading[0]]) < WEAK_LOADING:
        notes.append(note("meaning.weak"))

    # A contrast is shown by the leading variable of each side.
    opposed = leading[np.sign(loadings[leading]) != np.sign(loadings[leading[0]])]
    shown = [leading[0], *(opposed if opposed.size else leading[1:])[:1]]

    def readings(values: Vector) -> tuple[Note, ...]:
        return tuple(
            note("meaning.value", variable=variables[i], value=rounded(values[i], pca.sd[i])) for i in shown
        )

    many = min(3, pca.count // 3)
    for end, rows in (("highest", analysis.scan.highest[index]), ("lowest", analysis.scan.lowest[index])):
        labels = tuple(row_name(analysis, label) for label in rows.labels[:many])
        notes.append(
            note(f"meaning.{end}", count=many, rows=labels, first=labels[0], values=readings(rows.values[0]))
        )
    notes.append(note("meaning.average", values=readings(pca.mean)))

    if (groups := analysis.groups) and (test := groups.by_component[index]):
        order = np.argsort([cloud.centre[index] for cloud in groups.on_scores])
        top, bottom = order[-1], order[0]
        # The values that are quoted must bear the difference out.
        gap = (
            (groups.means[top] - groups.means[bottom])[shown[0]]
            / pca.sd[shown[0]]
            * np.sign(loadings[shown[0]])
        )
        if (
            test.p_value < SIGNIFICANT / analysis.model.k
            and 1 - test.value >= GROUP_SHARE
            and gap >= GROUP_GAP
        ):
            ends = {"top": groups.levels[top], "bottom": groups.levels[bottom]}
            values = {
                "top_values": readings(groups.means[top]),
                "bottom_values": readings(groups.means[bottom]),
            }
            notes.append(note("meaning.groups", **ends, **values))
    related = [
        note("meaning.driver", variable=name, loading=r)
        for name, r in analysis.supplementary.select("variable", f"PC{index + 1}").rows()
        if r is not None and abs(r) >= DRIVING_LOADING
    ]
    if related:
        notes.append(note("meaning.supplementary", drivers=tuple(related)))
    return tuple(notes)


def row_name(analysis: Analysis, label: str | int) -> Note:
    """A bare number in a sentence would not read as a row, and store 5 need not be row 5."""
    if isinstance(label, str) and not label.isdecimal():
        return note("row.named", label=label)
    if isinstance(label, str) and (column := analysis.label_name):
        return note("who.keyed", column=column, name=label)
    return note("row.numbered", label=str(label))


def leading_variables(loadings: Matrix, most: int) -> Indices:
    """Those that matter most to the components, which take turns to choose; in the table's order."""
    turns = np.column_stack([strongest_first(column)[:most] for column in loadings.T]).ravel()
    return np.sort(list(dict.fromkeys(turns))[:most])
