"""Everything that the pages of a comparison show."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pcareport.comparison.changes import Change
from pcareport.comparison.components import Components, WeekComponents, describe, set_against
from pcareport.comparison.memory import Episode, Memory
from pcareport.comparison.panel import Kind
from pcareport.comparison.window import Window
from pcareport.data.read_log import ReadLog
from pcareport.errors import DataError
from pcareport.model import frames
from pcareport.model.screen import FEWEST_ROWS, FEWEST_VARIABLES
from pcareport.notes import Note, note
from pcareport.options import CompareOptions

if TYPE_CHECKING:
    from pcareport.analysis import Analysis

_OWN_OPTIONS = ("method", "rule", "min_eigenvalue", "min_cumulative", "rotate", "seed")
_TEXT, _NUMBER = pl.String(), pl.Float64()
_SCHEMA = {
    **dict.fromkeys(("kind", "subject", "variable"), _TEXT),
    "p_value": _NUMBER,
    "status": _TEXT,
    "since": pl.Date(),
    **dict.fromkeys(("value", "usual", "expected", "change"), _NUMBER),
    **dict.fromkeys(("partner", "view"), _TEXT),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """One week set against its baseline. Components and the week's own analysis are computed on request.

    Example:
        comparison = pcareport.compare("before.csv", "this-week.csv")
        print(comparison.changes, comparison.summary)
    """

    name: str
    paths: tuple[Path, ...]
    options: CompareOptions
    date: str | None
    label: str | None
    group: str | None
    week: dt.date | None
    """Its first day; None without a date column."""
    baseline_weeks: tuple[dt.date, ...]
    rows: int
    baseline_rows: int
    """Both counts are after a label's rows of one week were merged."""
    judged: tuple[Kind, ...]
    """The kinds of change that could be tested. Without any, no change does not mean a quiet week."""
    details: tuple[Change, ...]
    """`changes`, each with all its drivers."""
    resolved_details: tuple[Change, ...]
    summary: pl.DataFrame
    """variable, value, usual, change, z, changed, scale: each variable's mean this week against usual."""
    notes: tuple[Note, ...]
    log: ReadLog
    window: Window
    episodes: tuple[Episode, ...]
    previous: Memory | None

    def __repr__(self) -> str:
        found = f"{len(self.details)} changed" if self.judged else "not judged"
        return f"<Comparison: {self.week or 'one period'}, {self.rows:,} rows, {found}>"

    @property
    def variables(self) -> tuple[str, ...]:
        return self.window.panel.variables

    @property
    def changes(self) -> pl.DataFrame:
        """Most important first, each with its main driver."""
        return _table(self.details)

    @property
    def resolved(self) -> pl.DataFrame:
        return _table(self.resolved_details)

    @property
    def excluded_columns(self) -> pl.DataFrame:
        return pl.DataFrame(
            list(self.window.excluded.items()), {"name": _TEXT, "reason": _TEXT}, orient="row"
        )

    @cached_property
    def components(self) -> Components | None:
        """None where the baseline has fewer than three rows or two variables."""
        return describe(self.window, self.options, self.previous, self.week is not None)

    @cached_property
    def week_components(self) -> WeekComponents | None:
        if not (self.baseline_rows and self.components and self.analysis):
            return None
        return set_against(self.components, self.analysis.model)

    @property
    def memory(self) -> Memory:
        """Hand this to next week's `compare_week`."""
        earlier = self.previous or Memory(week=None)
        found = self.components
        axes, kept = (found.axes(), found.kept) if found else (earlier.axes, earlier.kept)
        return Memory(week=self.week, episodes=self.episodes, axes=axes, kept=kept)

    @property
    def analysis(self) -> "Analysis | None":
        """The week's own PCA; see `no_analysis` where there is none."""
        return None if isinstance(self._own, Note) else self._own

    @property
    def no_analysis(self) -> Note | None:
        return self._own if isinstance(self._own, Note) else None

    @cached_property
    def _own(self) -> "Analysis | Note":
        from pcareport.analysis import analyze

        panel, rows = self.window.panel, np.flatnonzero(self.window.present[-1])
        if len(rows) < FEWEST_ROWS:
            return note("week_too_few_rows", rows=len(rows), needed=FEWEST_ROWS)
        values = panel.values[-1, rows]
        varies = np.fmax.reduce(values) > np.fmin.reduce(values) if panel.variables else np.zeros(0)
        if varies.sum() < FEWEST_VARIABLES:
            return note("week_too_few_variables", variables=int(varies.sum()), needed=FEWEST_VARIABLES)
        frame = frames.labelled(None, frames.named(panel.variables, values))
        keys = {"label": "", "group": ""}
        for role, name, texts, codes in (
            ("group", self.group, panel.groups, panel.group_of[rows]),
            ("label", self.label, panel.labels, rows),
        ):
            if name and texts:
                keys[role] = frames.unused_name(name, frame.columns)
                frame.insert_column(0, pl.Series(keys[role], [*texts, None], _TEXT).gather(codes))
        complete = int(np.isfinite(values).all(axis=1).sum())
        missing = "impute" if complete < max(len(rows) / 2, FEWEST_ROWS) else self.options.missing
        options: dict[str, Any] = (
            {key: getattr(self.options, key) for key in _OWN_OPTIONS} | keys | {"missing": missing}
        )
        try:
            own = analyze(frame, columns=panel.variables, **options)
            if wanted := self.options.components:
                own = analyze(
                    frame, columns=panel.variables, components=min(wanted, own.model.pca.rank), **options
                )
        except DataError:
            return note("week_too_few_complete_rows", rows=complete)
        return own


def _table(changes: Sequence[Change]) -> pl.DataFrame:
    rows = [[getattr(c if hasattr(c, key) else c.drivers[0], key) for key in _SCHEMA] for c in changes]
    return pl.DataFrame(rows, _SCHEMA, orient="row")
