"""From the evidence to changes that a manager can read: new, continuing and resolved."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from msgspec.structs import replace

from pcareport.comparison.changes import Change, Driver, Status
from pcareport.comparison.memory import Episode
from pcareport.comparison.panel import Kind
from pcareport.comparison.robust import mean, only
from pcareport.comparison.verdict import Verdict
from pcareport.comparison.window import Window
from pcareport.notes import Note, note
from pcareport.stats.arrays import Vector

Outcome = Literal["continuing", "resolved", "settled", "unseen"]
MOST_DRIVERS = 5
DRIVING_Z = 3.5
LASTING_Z, LASTING_DRIFT_Z = 3.0, 6.0
# What a change of 1 in a correlation is worth beside shifts, which are in a row's standard deviations.
STRUCTURE_WEIGHT = 2.0


@dataclass
class Ledger:
    """Gathers one week's changes, and the episodes to remember."""

    window: Window
    verdict: Verdict
    budget: float
    changes: list[Change] = field(default_factory=list)
    resolved: list[Change] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def follow(self, earlier: Sequence[Episode]) -> None:
        """Decides what became of each open change. One is resolved only when all its variables are back."""
        reported = defaultdict(list)
        for episode in earlier:
            if episode.state == "open":
                reported[episode.kind, episode.subject, episode.since].append(episode)
            else:
                self.episodes.append(episode)
        for parts in reported.values():
            outcomes = defaultdict(list)
            for episode in parts:
                outcome = self._outcome(episode)
                outcomes[outcome].append(episode)
                state = {"resolved": "ended", "settled": "settled"}.get(outcome, "open")
                until = self.window.weeks[-1] if outcome in ("continuing", "settled") else episode.until
                self.episodes.append(replace(episode, state=state, until=until))
            if lasting := outcomes["continuing"]:
                self.changes.append(self._describe(lasting, "continuing"))
            elif rest := outcomes["unseen"] or outcomes["settled"]:
                self.notes.append(
                    episode_note("change_unseen" if outcomes["unseen"] else "change_settled", rest[0])
                )
            else:
                self.resolved.append(self._describe(parts, "resolved"))

    def find(self, look_back: bool) -> None:
        """Adds the new changes. With `look_back`, the baseline's last weeks say whether each is new."""
        for found in [*self._shifts(look_back), *self._structure()]:
            self.episodes += found
            self.changes.append(
                self._describe(found, "new" if found[0].since == found[0].until else "continuing")
            )
            # What has swung from too high to too low is not back to normal.
            swung = (found[0].kind, found[0].subject, found[0].variable)
            self.resolved = [c for c in self.resolved if (c.kind, c.subject, c.drivers[0].variable) != swung]
        self.changes.sort(key=lambda change: -change.importance)

    def levels(self, kind: Kind, subject: int) -> tuple[Vector, Vector]:
        """Each variable's mean this week and usually, over the same labels."""
        panel = self.window.panel
        rows = panel.members(kind, subject)
        now = panel.values[-1, rows]
        past = only(self.verdict.past[:, rows], self.verdict.evidence[kind].usual_weeks[:, [subject]])
        if not panel.labelled:
            return mean(now), mean(past, (0, 1))
        usual = mean(past)
        return mean(only(now, np.isfinite(usual))), mean(only(usual, np.isfinite(now)))

    def _shifts(self, look_back: bool) -> Iterator[list[Episode]]:
        panel, week = self.window.panel, self.window.weeks[-1]
        settled = {
            (e.kind, e.subject, e.variable, e.direction) for e in self.episodes if e.state == "settled"
        }
        lasting = {(e.kind, e.subject, e.variable) for e in self.episodes if e.state == "open"}
        for kind, evidence in self.verdict.evidence.items():
            p_values = self.verdict.p_values(kind)
            for at in map(int, np.flatnonzero((p_values <= self.budget).any(axis=1))):
                subject, sizes = panel.subjects(kind)[at], np.nan_to_num(np.abs(evidence.z[at]))
                chosen = [
                    int(column)
                    for column in np.lexsort((-sizes, np.where(p_values[at] <= self.budget, p_values[at], 1)))
                    if (p_values[at, column] <= self.budget or sizes[column] >= DRIVING_Z)
                    and (kind, subject, name := panel.variables[column]) not in lasting
                    and not (
                        (kind, subject, name, np.sign(evidence.gap[at, column])) in settled
                        and self._began(kind, at, int(column)) < week
                    )
                ]
                if chosen and (p_value := float(p_values[at, chosen[0]])) <= self.budget:
                    since = self._began(kind, at, chosen[0]) if look_back else week
                    yield [
                        Episode(
                            kind=kind,
                            subject=subject,
                            variable=driver.variable,
                            value=driver.value,
                            expected=driver.expected,
                            p_value=p_value,
                            since=since,
                            until=week,
                        )
                        for driver in self._drivers(kind, at, chosen)
                    ]

    def _structure(self) -> Iterator[list[Episode]]:
        """One change of structure at a time: the next pair would only tell the same story."""
        names, week, verdict = self.window.panel.variables, self.window.weeks[-1], self.verdict
        lasting = any(change.kind == "structure" for change in self.changes)
        views = [view for view in verdict.structure if verdict.structure_p_value(view) <= self.budget]
        if views and not lasting:
            found = verdict.structure[views[0]]
            yield [
                Episode(
                    kind="structure",
                    subject=None,
                    variable=names[first],
                    partner=names[second],
                    view=views[0],
                    value=float(found.now[first, second]),
                    expected=float(found.before[first, second]),
                    p_value=verdict.structure_p_value(views[0]),
                    since=week,
                    until=week,
                )
                for first, second in found.pairs(3)
            ]

    def _began(self, kind: Kind, subject: int, column: int) -> dt.date:
        """The first of the unbroken weeks that lie at least half as far out as this one."""
        evidence = self.verdict.evidence[kind]
        gaps = evidence.gaps[:, subject, column]
        run = int(np.cumprod(gaps[::-1] * np.sign(gaps[-1]) >= abs(gaps[-1]) / 2).sum())
        return min(self.window.weeks[-run], self.window.weeks[-1])

    def _outcome(self, episode: Episode) -> Outcome:
        if episode.kind == "structure":
            pair = self._pair(episode)
            if pair is None:
                return "unseen"
            return (
                "continuing"
                if (pair.value - pair.usual) / (episode.value - episode.expected) >= 0.5
                else "resolved"
            )
        cell = self.window.panel.find(episode.kind, episode.subject, episode.variable)
        evidence = self.verdict.evidence.get(episode.kind)
        if cell is None or evidence is None or np.isnan(evidence.gap[cell]):
            return "unseen"
        value, usual = (part[cell[1]] for part in self.levels(episode.kind, cell[0]))
        if np.isnan(value):
            return "unseen"
        first = np.outer([episode.expected, episode.value], np.ones(evidence.gap.shape[1]))
        half = abs(np.diff(self.verdict.scales.transform.forward(first)[:, cell[1]])[0]) / 2
        gap, z = evidence.gap[cell] * episode.direction, evidence.z[cell] * episode.direction
        drifts = evidence.drifting[cell] or self.verdict.scales.slow[cell[1]]
        if z >= (LASTING_DRIFT_Z if drifts else LASTING_Z) and gap >= half / 2:
            return "continuing"
        if gap >= half or (
            evidence.drifting[cell] and (value - usual) / (episode.value - episode.expected) >= 0.5
        ):
            # What drifts anyway has no level to come back to.
            return "settled" if drifts else "continuing"
        # It has not recovered if the others have merely joined it.
        return "unseen" if gap + evidence.shared[cell] * episode.direction >= half else "resolved"

    def _pair(self, episode: Episode) -> Driver | None:
        names = self.window.panel.variables
        found = self.verdict.structure.get(episode.view or "levels")
        if found is None or episode.variable not in names or episode.partner not in names:
            return None
        cell = names.index(episode.variable), names.index(episode.partner)
        now, before = float(found.now[cell]), float(found.before[cell])
        return (
            None if np.isnan(now + before) else Driver(episode.variable, now, before, before, episode.partner)
        )

    def _drivers(self, kind: Kind, subject: int, columns: Sequence[int]) -> list[Driver]:
        transform, names = self.verdict.scales.transform, self.window.panel.variables
        value, usual = self.levels(kind, subject)
        expected = transform.inverse(transform.forward(value) - self.verdict.evidence[kind].gap[subject])
        rows = np.array([value, usual, expected]).T
        return [Driver(names[at], *rows[at].tolist()) for at in columns if np.isfinite(rows[at]).all()]

    def _describe(self, parts: Sequence[Episode], status: Status) -> Change:
        """Importance is the size in a row's usual weekly movements, times the root of the share affected."""
        panel, first = self.window.panel, parts[0]
        if first.kind == "structure":
            drivers = [pair for part in parts if (pair := self._pair(part))]
            importance = STRUCTURE_WEIGHT * abs(drivers[0].value - drivers[0].usual)
        else:
            cells = [cell for part in parts if (cell := panel.find(part.kind, part.subject, part.variable))]
            subject, column = cells[0]
            drivers = self._drivers(first.kind, subject, [cell[1] for cell in cells[:MOST_DRIVERS]])
            present, layers = self.window.present[-1], self.verdict.layers
            unit = np.fmax(np.sqrt(layers.variance), layers.floor)[column]
            size = abs(self.verdict.evidence[first.kind].gap[subject, column]) / unit
            importance = size * np.sqrt(present[panel.members(first.kind, subject)].sum() / present.sum())
        importance /= 1 if status == "new" else 2
        return Change(
            first.kind,
            first.subject,
            status,
            first.since,
            first.p_value,
            tuple(drivers),
            first.view,
            float(importance),
        )


def still_relevant(episodes: Sequence[Episode], weeks: Sequence[dt.date]) -> tuple[list[Episode], list[Note]]:
    """Forgets what the baseline has rolled past. A change that fills the baseline is now the usual level."""
    kept: list[Episode] = []
    notes: dict[tuple[Kind, str | None], Note] = {}
    for episode in episodes:
        if episode.state != "open":
            kept += [episode] * (episode.until >= weeks[0])
        elif episode.since > weeks[0] or len(weeks) == 1:
            kept.append(episode)
        elif episode.until >= weeks[-2]:
            notes.setdefault((episode.kind, episode.subject), episode_note("change_settled", episode))
    return kept, list(notes.values())


def episode_note(code: str, episode: Episode) -> Note:
    return note(
        code, kind=episode.kind, subject=episode.subject, variable=episode.variable, since=episode.since
    )
