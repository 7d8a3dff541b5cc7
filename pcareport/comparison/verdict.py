"""Running every test under one false-alarm budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcareport.comparison.layers import Layers, split
from pcareport.comparison.memory import Episode, View
from pcareport.comparison.panel import Evidence, Kind, Known, Panel
from pcareport.comparison.robust import only, zeroed
from pcareport.comparison.rows import judge_rows
from pcareport.comparison.scales import Scales, choose_scales, weekly_pace
from pcareport.comparison.shifts import judge_shifts
from pcareport.comparison.structure import FEWEST_ROWS, Correlations, judge_structure
from pcareport.comparison.window import Window
from pcareport.options import CompareOptions
from pcareport.stats.arrays import Matrix

FEWEST_WEEKS_FOR_MOVES = 3
NOISY_PACE = 1.25
PLAIN_Z = 5.0


@dataclass(frozen=True)
class Verdict:
    """Each chance here is scaled by its share of the budget, so all meet the same threshold."""

    scales: Scales
    layers: Layers
    past: Matrix
    """The baseline's values, without those that were reported as a row's or a group's change."""
    evidence: dict[Kind, Evidence]
    structure: dict[View, Correlations]
    shares: dict[Kind, float]

    def p_values(self, kind: Kind) -> Matrix:
        return np.minimum(self.evidence[kind].chance / self.shares[kind], 1)

    def structure_p_value(self, view: View) -> float:
        return min(self.structure[view].chance * len(self.structure) / self.shares["structure"], 1)

    @property
    def judged(self) -> tuple[Kind, ...]:
        kinds = [kind for kind, found in self.evidence.items() if np.isfinite(found.z).any()]
        return (*kinds, "structure") if self.structure else tuple(kinds)


def judge(window: Window, episodes: Sequence[Episode], options: CompareOptions) -> Verdict:
    panel, budget = window.panel, options.false_alarm
    shares = _shares(panel)
    known = {kind: _known(window, episodes, kind) for kind in ("overall", "group", "row")}
    spells = known["row"].spells.copy() if panel.labelled else np.zeros(panel.values[:-1].shape, bool)
    for group in np.flatnonzero(known["group"].spells.any(axis=(0, 2))):
        spells[:, panel.members("group", int(group))] |= known["group"].spells[:, [group]]
    past = only(panel.values[:-1], ~spells)

    scales = choose_scales(past, panel.values[-1], panel.labelled, window.wandering)
    values = scales.transform.forward(np.concatenate([past, panel.values[-1:]]))
    layers = split(panel, values, scales)
    shifts = judge_shifts(
        panel, layers, scales, known["overall"], known["group"], budget * shares.get("group", 0)
    )
    evidence: dict[Kind, Evidence] = {"overall": shifts.overall}
    views: dict[View, Matrix] = {"levels": values}
    if "group" in shares:
        evidence["group"] = shifts.groups
        # A shift that is reported as a group's must not be reported again as a change of structure.
        moved = np.vstack([zeroed(shifts.groups.gap), np.zeros(len(panel.variables))]) * shifts.apart[:, None]
        values[-1] -= moved[panel.group_of]
    if "row" in shares:
        evidence["row"] = rows = judge_rows(panel, layers, shifts, known["row"])
        if len(past) >= FEWEST_WEEKS_FOR_MOVES:
            # A trend that all labels share leaves their moves as noisy as ever.
            sticky = scales.smooth & ~(weekly_pace(rows.gaps[:-1]) > NOISY_PACE)
            views["moves"] = only(rows.gaps, ~sticky)
        changed = (rows.chance <= budget * shares["row"]) | (known["row"].direction != 0)
        for cube in views.values():
            cube[-1, changed.any(axis=1)] = np.nan

    structure = {}
    if len(panel.group_of) >= FEWEST_ROWS:
        calm = [
            not any(e.kind == "structure" and e.covers(week) for e in episodes) for week in window.weeks[:-1]
        ]
        level = budget * shares["structure"] / len(views)
        for view, cube in views.items():
            cube = cube[[*calm, True]]
            if len(cube) > 1 and (
                found := judge_structure(
                    cube, panel.labelled, scales.smooth & (view == "levels"), level, options.seed
                )
            ):
                structure[view] = found
        if any(found.chance <= level for found in structure.values()):
            # Once the variables relate differently, being odd in the light of the others means nothing.
            evidence = {
                kind: replace(found, chance=np.where(np.abs(found.z) > PLAIN_Z, found.chance, 1))
                for kind, found in evidence.items()
            }
    return Verdict(scales, layers, past, evidence, structure, shares)


def _shares(panel: Panel) -> dict[Kind, float]:
    rows = panel.values.shape[1]
    weights: dict[Kind, float] = {
        "overall": 3,
        "group": 3 * bool(panel.groups),
        "row": 3 * (panel.labelled and rows > 1),
        # Too few rows for this test leave the others less exact, so its share is then kept in reserve.
        "structure": 1.5,
    }
    return {kind: weight / sum(weights.values()) for kind, weight in weights.items() if weight}


def _known(window: Window, episodes: Sequence[Episode], kind: Kind) -> Known:
    panel = window.panel
    direction = np.zeros((len(panel.subjects(kind)), len(panel.variables)))
    spells = np.zeros((len(window.weeks) - 1, *direction.shape), bool)
    for episode in episodes:
        if episode.kind == kind and (cell := panel.find(kind, episode.subject, episode.variable)):
            spells[:, *cell] |= [episode.covers(week) for week in window.weeks[:-1]]
            if episode.state == "open":
                direction[cell] = episode.direction
    return Known(spells, direction)
