"""Comparing one week of a history with chosen earlier ones."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from pcareport.comparison import rows, series, structure
from pcareport.comparison.changes import Change
from pcareport.comparison.history import History
from pcareport.comparison.ledger import Ledger, still_relevant
from pcareport.comparison.memory import Memory
from pcareport.comparison.result import Comparison
from pcareport.comparison.robust import mean, ratio
from pcareport.comparison.scales import LOG, ROOT
from pcareport.comparison.verdict import Verdict, judge
from pcareport.comparison.window import Window, open_window
from pcareport.errors import DataError
from pcareport.model import frames
from pcareport.notes import Note, note
from pcareport.options import CompareOptions


def compare_week(
    history: History,
    week: dt.date,
    baseline_weeks: Sequence[dt.date],
    options: CompareOptions,
    previous: Memory | None = None,
) -> Comparison:
    """Weeks are named by their first days. The baseline drops the judged week and any without rows."""
    if week not in history.rows:
        raise DataError(f"{history.name or 'The table'} has no rows for the week of {week}. Check the data.")
    baseline = sorted(set(baseline_weeks).intersection(history.rows) - {week})
    window = open_window(history, [*baseline, week], options)
    columns, dated = history.columns, history.columns.date is not None
    # A week that is run again must not follow up its own changes.
    remembered = previous.episodes if previous and previous.week and previous.week < week else None
    episodes, notes = still_relevant(remembered or (), window.weeks)

    ledger = None
    if baseline and window.panel.variables:
        ledger = Ledger(window, judge(window, episodes, options), options.false_alarm)
        ledger.follow(episodes)
        ledger.find(look_back=remembered is None)
        episodes = ledger.episodes
        notes += ledger.notes + _limits(window, ledger.verdict) + _scale_notes(window, ledger.verdict)
    else:
        notes.append(note("nothing_to_compare" if baseline else "no_baseline"))

    def shown(changes: Sequence[Change]) -> tuple[Change, ...]:
        return tuple(change if dated else replace(change, since=None) for change in changes)

    return Comparison(
        name=history.name,
        paths=history.paths,
        options=options,
        date=columns.date,
        label=columns.label,
        group=columns.group,
        week=week if dated else None,
        baseline_weeks=tuple(baseline) if dated else (),
        rows=int(window.present[-1].sum()),
        baseline_rows=int(window.present[:-1].sum()),
        judged=ledger.verdict.judged if ledger else (),
        details=shown(ledger.changes if ledger else ()),
        resolved_details=shown(ledger.resolved if ledger else ()),
        summary=_summary(window, ledger),
        notes=(*window.notes, *notes, *history.notes),
        log=history.log,
        window=window,
        episodes=tuple(episodes) if dated else (),
        previous=previous,
    )


def _summary(window: Window, ledger: Ledger | None) -> pl.DataFrame:
    names, value = window.panel.variables, mean(window.panel.values[-1])
    usual = z = np.full(len(names), np.nan)
    kinds, changed = np.zeros(len(names)), set()
    if ledger:
        matched, usual = ledger.levels("overall", 0)
        value, z = np.where(np.isnan(matched), value, matched), ledger.verdict.evidence["overall"].z[0]
        kinds = ledger.verdict.scales.transform.kinds
        changed = {
            d.variable for change in ledger.changes if change.kind == "overall" for d in change.drivers
        }
    columns = {
        "value": value,
        "usual": usual,
        "change": np.where(value >= 0, ratio(value, usual) - 1, np.nan),
        "z": z,
        "changed": np.array([name in changed for name in names], bool),
        "scale": pl.Series([("plain", "root", "log")[int(kind)] for kind in kinds], dtype=pl.String),
    }
    return frames.labelled(pl.Series("variable", names, pl.String), columns)


def _limits(window: Window, verdict: Verdict) -> list[Note]:
    """What could not be judged, or only by an assumption."""
    panel, judged, weeks = window.panel, verdict.judged, len(window.weeks) - 1
    counts = {"weeks": weeks, "needed": series.FEWEST_WEEKS}
    notes = []
    if "overall" not in judged:
        notes.append(note("overall_not_judged", **counts))
    else:
        if weeks < series.FEWEST_WEEKS:
            notes.append(note("short_baseline", **counts))
        if (unknown := np.flatnonzero(np.isnan(verdict.evidence["overall"].z[0]))).size:
            notes.append(note("columns_not_judged", columns=[panel.variables[at] for at in unknown]))
    if panel.groups and "group" not in judged:
        notes.append(note("groups_not_judged"))
    if not panel.labels:
        notes.append(note("rows_need_label"))
    elif "row" in judged:
        young = window.present[-1] & window.present[:-1].any(axis=0)
        young &= np.isnan(verdict.evidence["row"].z).all(axis=1)
        if labels := [panel.labels[at] for at in np.flatnonzero(young)]:
            notes.append(
                note("labels_not_judged", labels=labels, count=len(labels), needed=rows.FEWEST_OWN_WEEKS)
            )
    elif len(panel.labels) > 1:
        notes.append(note("rows_not_judged"))
    if (
        "structure" not in judged
        and (np.isfinite(panel.values[-1]).sum(axis=0) >= structure.FEWEST_ROWS).any()
    ):
        notes.append(note("structure_needs_variables"))
    elif "structure" not in judged:
        notes.append(
            note("structure_not_judged", rows=int(window.present[-1].sum()), needed=structure.FEWEST_ROWS)
        )
    return notes


def _scale_notes(window: Window, verdict: Verdict) -> list[Note]:
    kinds, names = verdict.scales.transform.kinds, window.panel.variables
    found = {"logs_taken": kinds == LOG, "roots_taken": kinds == ROOT, "slow_columns": verdict.scales.slow}
    return [
        note(code, columns=[names[at] for at in np.flatnonzero(which)])
        for code, which in found.items()
        if which.any()
    ]
