"""A component's paragraph: what drives it, and who stands at its ends."""

import numpy as np

from pcareport.analysis import Analysis
from pcareport.findings.meaning import SIGNIFICANT, drivers, row_name, sides
from pcareport.notes import Note, note
from pcareport.stats.arrays import Vector, rounded

WEAK_LOADING = 0.5
DRIVERS_QUOTED = 5
GROUP_SHARE = 0.1
# A value is quoted only if it bears the sentence out, by this many standard deviations.
TELLING_GAP = 0.2
RELATED, CLOSELY_RELATED = 0.4, 0.7


def paragraph(analysis: Analysis, index: int) -> tuple[Note, ...]:
    variables, loadings = analysis.variables, analysis.model.pca.loadings(index + 1)[:, index]
    leading = drivers(loadings)
    quoted = tuple(
        note("meaning.driver", variable=variables[i], loading=loadings[i]) for i in leading[:DRIVERS_QUOTED]
    )
    kind = sides(variables, loadings, leading)[0]
    notes = [note(f"meaning.{kind}"), note("meaning.drivers", count=len(quoted), drivers=quoted)]
    if abs(loadings[leading[0]]) < WEAK_LOADING:
        notes.append(note("meaning.weak"))
    notes += _rows(analysis, index, loadings) + _groups(analysis, index, loadings)
    if related := _related(analysis, index, RELATED):
        listed = tuple(note("meaning.driver", variable=name, loading=r) for name, r in related)
        notes.append(note("meaning.supplementary", drivers=listed))
    return tuple(notes)


def outside_link(analysis: Analysis) -> list[Note]:
    """A supplementary variable that follows PC1 closely says best what PC1 is."""
    return [
        note("caution.with_high" if r > 0 else "caution.with_low", key="PC1", variable=name, r=r)
        for name, r in _related(analysis, 0, CLOSELY_RELATED)[:1]
    ]


def _related(analysis: Analysis, index: int, least: float) -> list[tuple[str, float]]:
    pairs = analysis.supplementary.select("variable", f"PC{index + 1}").drop_nulls().rows()
    return sorted(((name, r) for name, r in pairs if abs(r) >= least), key=lambda pair: -abs(pair[1]))


def _rows(analysis: Analysis, index: int, loadings: Vector) -> list[Note]:
    mean, many = analysis.model.pca.mean, min(3, analysis.rows_used // 3)
    ends = {"highest": analysis.scan.highest[index], "lowest": analysis.scan.lowest[index]}
    names = {
        end: tuple(row_name(analysis, label) for label in rows.labels[:many]) for end, rows in ends.items()
    }
    values = {end: rows.values[0] for end, rows in ends.items()}
    if not (shown := _telling(analysis, loadings, values["highest"] - mean, mean - values["lowest"])):
        return [note("meaning.ends", count=many, **names)]
    notes = [
        note(
            f"meaning.{end}",
            count=many,
            rows=rows,
            first=rows[0],
            values=_readings(analysis, shown, values[end]),
        )
        for end, rows in names.items()
    ]
    return [*notes, note("meaning.average", values=_readings(analysis, shown, mean))]


def _groups(analysis: Analysis, index: int, loadings: Vector) -> list[Note]:
    groups = analysis.groups
    test = groups.by_component[index] if groups else None
    if (
        not groups
        or not test
        or test.p_value >= SIGNIFICANT / analysis.model.k
        or 1 - test.value < GROUP_SHARE
    ):
        return []
    order = np.argsort([cloud.centre[index] for cloud in groups.on_scores])
    ends = {"top": groups.levels[order[-1]], "bottom": groups.levels[order[0]]}
    top, bottom = groups.means[order[-1]], groups.means[order[0]]
    if not (shown := _telling(analysis, loadings, (top - bottom) / 2)):
        return [note("meaning.group_ends", **ends)]
    values = {
        "top_values": _readings(analysis, shown, top),
        "bottom_values": _readings(analysis, shown, bottom),
    }
    return [note("meaning.groups", **ends, **values)]


def _telling(analysis: Analysis, loadings: Vector, *gaps: Vector) -> list[int]:
    """Two of the drivers on which every gap points the component's way; of a contrast, one from each side."""
    least = (np.array(gaps) * np.sign(loadings)).min(axis=0) / analysis.model.pca.sd
    able = [int(i) for i in drivers(loadings) if least[i] >= TELLING_GAP]
    opposed = [i for i in able if loadings[i] * loadings[able[0]] < 0]
    return able[:1] + (opposed or able[1:])[:1]


def _readings(analysis: Analysis, shown: list[int], values: Vector) -> tuple[Note, ...]:
    sd = analysis.model.pca.sd
    return tuple(
        note("meaning.value", variable=analysis.variables[i], value=rounded(values[i], sd[i])) for i in shown
    )
