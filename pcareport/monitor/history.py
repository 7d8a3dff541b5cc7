"""A table's rows, sorted into periods."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from pcareport.data.keys import joined
from pcareport.data.read_log import ReadLog
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError, OptionError
from pcareport.monitor.columns import BETWEEN_KEYS, Columns, choose_columns, read_rows
from pcareport.monitor.dates import date_columns, period_of, read_days
from pcareport.monitor.days import short_periods
from pcareport.monitor.panel import Panel
from pcareport.monitor.periods import Calendar
from pcareport.monitor.robust import filled, ratio
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.options import CompareOptions
from pcareport.stats.arrays import Indices, Matrix

# About 4 GB of working arrays.
MOST_CELLS = 20_000_000
FEWEST_REPEATING = 0.2
MOSTLY_FILLED = 0.8


@dataclass(frozen=True, eq=False)
class History:
    name: str
    paths: tuple[Path, ...]
    log: ReadLog
    columns: Columns
    percent: frozenset[str]
    """The columns that hold percentage points."""
    calendar: Calendar
    panel: Panel
    rows: dict[dt.date, pl.DataFrame]
    """Without a label, each period's rows: their group, then the measures by position."""
    undated: int
    """How many rows were left out for a blank date."""
    passing_label: tuple[str, ...]
    """A label whose values do not come back, as order numbers, and which is therefore not used."""


def load_history(source: Source, options: CompareOptions) -> History:
    """Every dated row of one source."""
    table = open_table(source, options)
    date = options.date or next(iter(date_columns(table)), None)
    if not date:
        raise OptionError(f'{table.source} has no obvious date column. Name it as "date".')
    days = read_days(table, date, options)
    columns = choose_columns([table], [days], date, options)
    calendar = Calendar(options.period or period_of(days), options.week_start, options.country)
    return gather([table], *read_rows(table, days, columns), columns, calendar)


def gather(
    tables: Sequence[Table], rows: pl.DataFrame, log: ReadLog, columns: Columns, calendar: Calendar
) -> History:
    undated = rows["day"].null_count()
    rows = rows.drop_nulls("day").with_columns(start=calendar.starts(pl.col("day")))
    values = [str(position) for position in range(len(columns.variables))]
    # A form may be dated to the end of the year before its figures are in.
    latest = pl.col("start").filter(pl.any_horizontal(pl.col(values).is_not_null())).max()
    rows = rows.filter((pl.col("start") <= latest).fill_null(True))
    passing: tuple[str, ...] = ()
    if columns.label and not _comes_back(rows):
        passing, columns = columns.label, replace(columns, label=())
    if columns.label:
        # An order with no customer's name is no subject, but it is still part of the business.
        rows = rows.filter(pl.any_horizontal(pl.col("label", *values).is_not_null()))
        rows = rows.with_columns(pl.col("label").fill_null(""))
    if columns.label and columns.group and _straddles(rows):
        # An airline that flies at home and abroad is two subjects, or a group's total would be wrong.
        columns = replace(columns, label=(*columns.label, columns.group))
        rows = rows.with_columns(label=joined([rows["label"], rows["group"]], BETWEEN_KEYS))
    rows = _with_blanks_as_none(
        rows, [at for at, name in zip(values, columns.variables, strict=True) if name in columns.summed]
    )
    by_period = {}
    if not columns.label:
        rows = rows.with_columns(label=pl.col("group").fill_null(""))
    if not columns.label or rows["label"].n_unique() == 1:
        # Sorted by content, so that the order of the source's rows cannot change a sample of them.
        rows = rows.sort("start", "group", *values)
        by_period = {key[0]: part.select("group", *values) for key, part in rows.group_by("start")}
    paths = tuple(dict.fromkeys(path for table in tables for path in table.paths))
    panel = _panel(rows, values, columns, calendar)
    percent = frozenset(table.names[at] for table in tables for at in table.percent)
    return History(
        tables[-1].name, paths, log, columns, percent, calendar, panel, by_period, undated, passing
    )


def _with_blanks_as_none(rows: pl.DataFrame, summed: list[str]) -> pl.DataFrame:
    """Where a total's rows are often blank, as with a column to each product, a blank is 0."""
    if not any(rows[name].has_nulls() for name in summed):
        return rows
    opening = rows.filter(pl.col("start").rank("dense") <= THRESHOLDS.opening)
    known = pl.col(summed).is_not_null()
    shares = opening.select(known.sum() / known.any().over("start", "label").sum()).row(0)
    # NaN is a column that starts later, and follows the others.
    sparse = [name for name, share in zip(summed, shares, strict=True) if not share > MOSTLY_FILLED]
    return rows.with_columns(pl.col(sparse).fill_null(0)) if np.fmin.reduce(shares) <= MOSTLY_FILLED else rows


def _comes_back(rows: pl.DataFrame) -> bool:
    pairs = rows.select("start", "label").drop_nulls().unique()
    later = pairs.filter(pl.col("start") > pl.col("start").min()).height
    return bool(pairs.height) and pairs.height - pairs["label"].n_unique() >= FEWEST_REPEATING * later


def _straddles(rows: pl.DataFrame) -> bool:
    """Whether a label has rows in several groups on one day."""
    grouped = rows.select("day", "label", "group").drop_nulls()
    moves = grouped.n_unique(["label", "group"]) > grouped["label"].n_unique()
    return moves and grouped.n_unique() > grouped.n_unique(["day", "label"])


def _panel(rows: pl.DataFrame, values: list[str], columns: Columns, calendar: Calendar) -> Panel:
    cells = (
        rows.group_by("start", "label").agg(
            pl.col("group").sort_by("day", "group").drop_nulls().last(),
            pl.len().alias("rows"),
            pl.col("day").n_unique().alias("days"),
        )
        if rows.n_unique(["start", "label"]) < rows.height
        else rows.with_columns(rows=1, days=1)
    )
    days = rows.group_by("start").agg(pl.col("day").n_unique()).sort("start")
    subjects, groups = (cells[key].drop_nulls().unique().sort() for key in ("label", "group"))
    groups = groups if len(groups) > 1 else groups.clear()
    shape = (days.height, len(subjects))
    if shape[0] * shape[1] * len(values) > MOST_CELLS:
        raise DataError(
            f"{shape[0]:,} periods of {shape[1]:,} subjects and {len(values):,} measures are more than the "
            f"{MOST_CELLS:,} figures that can be followed. Choose a coarser label, fewer columns or "
            "a shorter span."
        )
    at = _positions(cells["start"], days["start"]), _positions(cells["label"], subjects)

    counted, group_of = np.zeros((*shape, 2)), np.full(shape, len(groups))
    counted[at], group_of[at] = matrix(cells.select("rows", "days")), _positions(cells["group"], groups)
    for period in range(1, len(group_of)):
        group_of[period] = np.where(group_of[period] < len(groups), group_of[period], group_of[period - 1])
    cell = _positions(rows["start"], days["start"]) * shape[1] + _positions(rows["label"], subjects)
    counts, means, variances = _moments(matrix(rows.select(values)), cell, shape)
    keys = tuple(tuple(subject.split(BETWEEN_KEYS)) for subject in subjects)
    usual_days, covered = short_periods(rows, values, calendar)
    return Panel(
        periods=tuple(days["start"]),
        measures=columns.variables,
        summed=np.array([name in columns.summed for name in columns.variables]),
        labelled=bool(columns.label) and len(subjects) > 1,
        subjects=tuple(" / ".join(filter(None, key)) for key in keys),
        keys=keys,
        groups=tuple(groups),
        group_of=group_of,
        rows=counted[..., 0],
        subject_days=counted[..., 1],
        days=days["day"].to_numpy().astype(np.intp),
        usual_days=usual_days,
        covered=covered,
        counts=counts,
        means=means,
        variances=variances,
    )


def _moments(values: Matrix, cell: Indices, shape: tuple[int, int]) -> tuple[Matrix, Matrix, Matrix]:
    """Of each column, over the rows of each cell: how many are not blank, their mean, and their variance."""
    counts, means, variances = (np.zeros((values.shape[1], shape[0] * shape[1])) for _ in range(3))
    for column, count, mean, variance in zip(values.T, counts, means, variances, strict=True):
        known = np.isfinite(column)
        count[:] = np.bincount(cell, known, len(count))
        mean[:] = ratio(np.bincount(cell, filled(column), len(count)), count)
        if count.max() > 1:
            variance[:] = ratio(np.bincount(cell, filled(column - mean[cell]) ** 2, len(count)), count)
    first, second, third = (
        np.ascontiguousarray(each.T).reshape(*shape, -1) for each in (counts, means, variances)
    )
    return first, second, third


def _positions(keys: pl.Series, known: pl.Series) -> Indices:
    """One past the end for a key that is not known."""
    if known.is_empty():
        return np.zeros(len(keys), np.intp)
    found = keys.replace_strict(known, range(len(known)), default=len(known), return_dtype=pl.Int64)
    return found.to_numpy().astype(np.intp)
