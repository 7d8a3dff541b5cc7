"""Laying the baseline weeks and the judged week side by side, and noting how they differ in form."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from pcareport.comparison.history import History
from pcareport.comparison.panel import Panel
from pcareport.comparison.robust import count, stacked, varies
from pcareport.comparison.scales import SAMPLED_LABELS, wanders
from pcareport.data.measurements import emptiness
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError, quoted
from pcareport.notes import Note, note
from pcareport.options import CompareOptions
from pcareport.stats.arrays import Indices, Mask, Matrix

YEAR = 52
FEWEST_REPEATING = 0.2
REGULAR_WEEKS, ODD_COUNT = 0.75, 1.2
SMALLEST_BLANK_RISE = 0.05
BLANK_RISE_CHANCE = 0.005


@dataclass(frozen=True, eq=False)
class Window:
    weeks: tuple[dt.date, ...]
    """The baseline's, then the judged one."""
    panel: Panel
    present: Mask
    """By week and row of the panel."""
    wandering: Mask
    """The variables that drifted in the year up to the baseline's end."""
    excluded: dict[str, str]
    notes: tuple[Note, ...]


def open_window(history: History, weeks: Sequence[dt.date], options: CompareOptions) -> Window:
    frames = [history.rows[week] for week in weeks]
    rows = pl.concat(frames)
    week = np.repeat(np.arange(len(weeks)), [frame.height for frame in frames])
    groups = tuple(rows["group"].drop_nulls().unique().sort())
    groups = groups if len(groups) > 1 else ()
    group = _codes(rows["group"], groups)
    notes = []
    labels: tuple[str, ...] | None = None
    if history.columns.label:
        earlier = rows["label"].head(rows.height - frames[-1].height)
        if (
            len(weeks) == 1
            or frames[-1]["label"].is_in(earlier.implode()).to_numpy().mean() >= FEWEST_REPEATING
        ):
            labels = tuple(rows["label"].unique().sort())
        else:
            notes.append(note("labels_do_not_repeat", column=history.columns.label))
    elif rows.height == len(weeks):
        labels = ("",)
    if labels:
        slot, group_of = _codes(rows["label"], labels) % len(labels), np.full(len(labels), len(groups))
        grouped = group < len(groups)
        group_of[slot[grouped]] = group[grouped]  # the latest week's word stands
    else:
        slot, group_of = _slots(week, group, len(groups) + 1)

    present = np.zeros((len(weeks), len(group_of)), bool)
    present[week, slot] = True
    values = np.full((*present.shape, len(history.columns.variables)), np.nan)
    values[week, slot] = matrix(rows.drop("label", "group", "merged"))
    keep, excluded, column_notes = _usable(values, present, history)
    names = tuple(name for name, kept in zip(history.columns.variables, keep, strict=True) if kept)
    times = np.array([(day - weeks[0]).days / 7 for day in weeks])
    if (np.diff(times) <= 0).any():
        times = np.arange(len(weeks), dtype=float)
    panel = Panel(values[..., keep], times, names, labels, groups, group_of)
    blank = np.isnan(panel.values[present]).any(axis=0)
    if options.missing == "error" and blank.any():
        raise DataError(
            f"{history.name or 'The table'} has missing values in {quoted(np.array(names)[blank])}. "
            "Fill them in, or leave --missing at its default."
        )
    notes += _row_notes(history, weeks, rows["merged"].to_numpy()[week == week[-1]])
    if len(weeks) > 1:
        notes += _label_notes(labels or (), present) + _blank_notes(panel, present)
    if len(weeks) > 1 and history.columns.summed and labels and labels != ("",):
        counts = np.zeros(present.shape)
        counts[week, slot] = rows["merged"].to_numpy()
        notes += _count_notes(labels, counts)
    wandering = wanders(_year(history, weeks[:-1], labels or ()))[keep]
    excluded = {**history.columns.excluded, **excluded}
    return Window(tuple(weeks), panel, present, wandering, excluded, (*notes, *column_notes))


def _year(history: History, baseline: Sequence[dt.date], labels: tuple[str, ...]) -> Matrix:
    """A sample of the labels, in the weeks that have rows."""
    weeks = [week for week in history.weeks if labels and baseline and week <= baseline[-1]][-YEAR:]
    labels = labels[:: 1 + len(labels) // SAMPLED_LABELS]
    year = np.full((len(weeks), len(labels) + 1, len(history.columns.variables)), np.nan)
    for values, week in zip(year, weeks, strict=True):
        rows = history.rows[week]
        values[_codes(rows["label"].fill_null(""), labels)] = matrix(rows.drop("label", "group", "merged"))
    return year[:, :-1]


def _codes(keys: pl.Series, known: tuple[str, ...]) -> Indices:
    codes = keys.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64)
    return codes.fill_null(len(known)).to_numpy().astype(np.intp)


def _slots(week: Indices, group: Indices, groups: int) -> tuple[Indices, Indices]:
    """Gives each group as many places as it has rows in its fullest week."""
    order = np.lexsort((group, week))
    _, first, run, sizes = np.unique((week * groups + group)[order], True, True, True)
    places = np.zeros(groups, np.intp)
    np.maximum.at(places, group[order][first], sizes)
    starts = np.cumsum(places) - places
    rank = (np.arange(len(week)) - first[run])[np.argsort(order)]
    return starts[group] + rank, np.repeat(np.arange(groups), places)


def _usable(values: Matrix, present: Mask, history: History) -> tuple[Mask, dict[str, str], list[Note]]:
    cells = stacked(values)
    now, before = count(values[-1]), count(values[:-1], (0, 1))
    varying = varies(cells)
    weekly = (np.fmax.reduce(values, 1) > np.fmin.reduce(values, 1)).any(axis=0)
    flags = ~weekly & ((cells == 0) | (cells == 1) | np.isnan(cells)).all(axis=0)
    # A column counts from the first week that has it.
    rows = present.sum(axis=1) @ np.isfinite(values).any(axis=1)
    excluded = {}
    for at, name in enumerate(history.columns.variables):
        reason: str | None = None
        if not now[at] or (len(values) > 1 and not before[at]):
            reason = "added" if now[at] else "removed" if before[at] else "empty"
        elif not varying[at] and rows[at] > 1:
            reason = "constant"
        elif name not in history.columns.requested:
            # A flag that all rows share, such as "holiday", describes the week and not the business.
            reason = "week_flag" if flags[at] else emptiness(rows[at] - now[at] - before[at], rows[at])
            if reason == "mostly_empty" and before[at] > present[:-1].sum() / 2:
                reason = None
        if reason:
            excluded[name] = reason
    listed = {why: [name for name in excluded if excluded[name] == why] for why in ("added", "removed")}
    notes = [note(f"{why}_columns", columns=names) for why, names in listed.items() if names]
    return np.array([name not in excluded for name in history.columns.variables]), excluded, notes


def _row_notes(history: History, weeks: Sequence[dt.date], merged: Indices) -> list[Note]:
    notes = []
    if (merged > 1).any():
        summed = sorted(history.columns.summed)
        notes.append(note("rows_merged", rows=int(merged.sum()), labels=len(merged), summed=summed))
    *earlier, days = (history.days[week] for week in weeks)
    if earlier and days < (usual := sorted(earlier)[len(earlier) // 2]):
        notes.append(note("partial_week", days=days, usual=usual))
    return notes


def _count_notes(labels: tuple[str, ...], counts: Matrix) -> list[Note]:
    """Where a label always has the same number of rows, another number is a fault that moves its totals."""
    usual, now = np.median(counts[:-1], axis=0), counts[-1]
    regular = (usual > 0) & (now > 0) & ((counts[:-1] == usual).mean(axis=0) >= REGULAR_WEEKS)
    found = {"fewer_rows": now * ODD_COUNT <= usual, "extra_rows": now >= usual * ODD_COUNT}
    listed = {code: [labels[at] for at in np.flatnonzero(which & regular)] for code, which in found.items()}
    return [note(code, labels=names) for code, names in listed.items() if names]


def _label_notes(labels: tuple[str, ...], present: Mask) -> list[Note]:
    expected = present[-2] | (present[:-1].mean(axis=0) > 0.5)
    found = {"new_labels": present[-1] & ~present[:-1].any(axis=0), "missing_labels": expected & ~present[-1]}
    listed = {code: [labels[at] for at in np.flatnonzero(which)] for code, which in found.items() if labels}
    return [note(code, labels=names, count=len(names)) for code, names in listed.items() if names]


def _blank_notes(panel: Panel, present: Mask) -> list[Note]:
    rows = present.sum(axis=1)[:, None]
    blanks = rows - count(panel.values, 1)
    exists = blanks[:-1] < rows[:-1]
    seen, missed = (rows[:-1] * exists).sum(axis=0), (blanks[:-1] * exists).sum(axis=0)
    now, usual = blanks[-1] / rows[-1], missed / seen
    chance = special.bdtrc(blanks[-1] - 1, rows[-1], (missed + 1) / (seen + 2)) * len(now)
    risen = np.flatnonzero((now - usual >= SMALLEST_BLANK_RISE) & (chance < BLANK_RISE_CHANCE))
    return [
        note("more_blanks", column=panel.variables[at], share=float(now[at]), usual=float(usual[at]))
        for at in risen
    ]
