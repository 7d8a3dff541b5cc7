"""One pass over a table: the moments of the rows that can be analysed, and a count of the others."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
import polars as pl

from pcareport.data.conventions import Conventions
from pcareport.data.keys import tidy_keys
from pcareport.data.names import require
from pcareport.data.read_log import EMPTY_LOG, ReadLog
from pcareport.data.sources import open_table
from pcareport.data.table import Table
from pcareport.data.threads import one_blas_thread
from pcareport.data.to_numpy import matrix, vectors
from pcareport.errors import DataError
from pcareport.model.prepare import Preparation, Prepared
from pcareport.options import ReadOptions
from pcareport.stats.arrays import Indices, Vector
from pcareport.stats.moments import FewRows, Summary, accumulate, merge, summarize

MOST_GROUPS = 200
LARGEST_MATRIX = 10_000
FIRST_ROWS_NAMED = 10
# Narrower columns are mostly copying, which holds the GIL; wider ones need too much memory for each thread.
SHARED_WIDTHS = range(20, 2000)
SHARE_ROWS = 20_000
MOST_SHARES = 8
FILLED_CELLS = 1_000_000


@dataclass(frozen=True)
class Plan:
    """What a pass reads."""

    preparation: Preparation
    watched: tuple[int, ...]
    """Columns whose blanks are counted, but cost no row."""
    group: int | None


@dataclass(frozen=True)
class Accumulation:
    rows: int
    blanks: Indices
    """For each analysed column, then each watched one."""
    by_group: Mapping[str | None, Summary]
    """Of the complete and the filled rows. Those without a group are under None."""
    first_incomplete: tuple[int, ...] = ()
    firsts: int = 0
    """Rows with no earlier one to take a change from. They count in nothing else but `rows`."""
    empty_rows: int = 0
    """Rows with no value at all, which no treatment of blanks could keep."""
    filled: Indices | int = 0
    """For each analysed column."""
    too_many_groups: bool = False
    log: ReadLog = EMPTY_LOG

    @property
    def total(self) -> Summary:
        return reduce(merge, self.by_group.values())

    @property
    def rows_with_values(self) -> int:
        return self.rows - self.firsts - self.empty_rows

    @property
    def dropped(self) -> int:
        """Rows that have values, and were left out for their blanks."""
        return self.rows_with_values - sum(summary.count for summary in self.by_group.values())

    def __add__(self, later: "Accumulation") -> "Accumulation":
        by_group = dict(self.by_group)
        for key, summary in later.by_group.items():
            by_group[key] = merge(by_group[key], summary) if key in by_group else summary
        first = self.first_incomplete + tuple(self.rows + row for row in later.first_incomplete)
        both = Accumulation(
            self.rows + later.rows,
            self.blanks + later.blanks,
            by_group,
            first[:FIRST_ROWS_NAMED],
            self.firsts + later.firsts,
            self.empty_rows + later.empty_rows,
            self.filled + later.filled,
            log=self.log + later.log,
        )
        if self.too_many_groups or later.too_many_groups or len(by_group) > MOST_GROUPS + 1:
            return replace(both, by_group={None: both.total}, too_many_groups=True)
        return both


def accumulate_table(table: Table, plan: Plan) -> Accumulation:
    _check_size(table, plan, table.expected_rows or 0)
    total = _nothing(plan)
    for batch in plan.preparation.batches(table, plan.watched, () if plan.group is None else [plan.group]):
        _check_size(table, plan, total.rows + batch.columns.height)
        total += _accumulate_batch(batch, plan, grouped=plan.group is not None and not total.too_many_groups)
    return total


def accumulate_files(table: Table, plan: Plan, options: ReadOptions, executor: Executor) -> Accumulation:
    """Each file is read wherever the executor runs it; only its moments come back."""
    paths = [path.resolve() for path in table.paths]
    conventions = table.conventions(range(len(table.names)))
    parts = executor.map(partial(_accumulate_file, table.names, plan, options, conventions), paths)
    return sum(parts, _nothing(plan))


def _check_size(table: Table, plan: Plan, rows: int) -> None:
    if min(len(plan.preparation.variables), rows) > LARGEST_MATRIX:
        raise DataError(
            f"{table.source} has over {LARGEST_MATRIX:,} rows and over "
            f"{LARGEST_MATRIX:,} variables, which is past the limit. Choose fewer columns."
        )


def _nothing(plan: Plan) -> Accumulation:
    width = len(plan.preparation.variables)
    return Accumulation(
        0, np.zeros(width + len(plan.watched), np.intp), {None: FewRows(np.empty((0, width)))}
    )


def _accumulate_file(
    names: Sequence[str], plan: Plan, options: ReadOptions, conventions: Conventions, path: Path
) -> Accumulation:
    table = open_table(path, options, conventions)
    here = require(names, table.names, table.name)
    return accumulate_table(table, replace(plan, watched=tuple(here[position] for position in plan.watched)))


def _accumulate_batch(batch: Prepared, plan: Plan, grouped: bool) -> Accumulation:
    preparation, numbers = plan.preparation, batch.columns
    members = _members(batch.texts.to_series()) if grouped else {None: None}
    too_many = len(members) > MOST_GROUPS + 1
    by_group, positions, empty = {}, [], 0
    blanks, filled = np.zeros((2, numbers.width), np.intp)
    for key, rows in ({None: None} if too_many else members).items():
        by_group[key], lacking = _summarize(numbers if rows is None else numbers[rows])
        lacking = np.setdiff1d(lacking if rows is None else rows[lacking], batch.firsts, assume_unique=True)
        positions += lacking[:FIRST_ROWS_NAMED].tolist()
        for start in range(0, len(lacking), step := 1 + FILLED_CELLS // numbers.width):
            values = matrix(numbers[lacking[start : start + step]])
            blank = ~np.isfinite(values)
            blanks += blank.sum(axis=0)
            empty += int(blank.all(axis=1).sum())
            if preparation.imputer:
                values = values[preparation.usable(values)]
                filled += (~np.isfinite(values)).sum(axis=0)
                by_group[key] = merge(by_group[key], summarize(preparation.imputer.fill(values)))
    if plan.watched:
        blanks = np.append(blanks, (~np.isfinite(matrix(batch.numbers))).sum(axis=0))
    return Accumulation(
        numbers.height,
        blanks,
        by_group,
        tuple(sorted(positions)),
        len(batch.firsts),
        empty,
        filled,
        too_many,
        batch.log,
    )


def _members(keys: pl.Series) -> Mapping[str | None, Indices | None]:
    listed = (
        tidy_keys(keys).to_frame("key").with_row_index().group_by("key", maintain_order=True).agg("index")
    )
    pairs: Iterable[tuple[str | None, pl.Series]] = zip(listed["key"], listed["index"], strict=True)
    return {key: rows.to_numpy().astype(np.intp) for key, rows in pairs}


def _summarize(numbers: pl.DataFrame) -> tuple[Summary, Indices]:
    """The summary of the complete rows, and the positions of the others."""
    if numbers.height > numbers.width:
        return _accumulate_in_shares(vectors(numbers))
    values = matrix(numbers)
    whole = np.isfinite(values).all(axis=1)
    return FewRows(values if whole.all() else values[whole]), np.flatnonzero(~whole)


def _accumulate_in_shares(columns: list[Vector]) -> tuple[Summary, Indices]:
    """A thread to each share of the rows. BLAS's own would idle while blocks are copied."""
    height = len(columns[0])
    if len(columns) not in SHARED_WIDTHS or height < 2 * SHARE_ROWS:
        return accumulate(columns)
    with one_blas_thread() as threads, ThreadPoolExecutor() as pool:
        size = -(-height // min(threads, MOST_SHARES, height // SHARE_ROWS))
        starts = range(0, height, size)
        shares = list(pool.map(lambda at: accumulate([column[at : at + size] for column in columns]), starts))
    incomplete = [start + rows for start, (_, rows) in zip(starts, shares, strict=True)]
    parts: list[Summary] = [moments for moments, _ in shares]
    return reduce(merge, parts), np.concatenate(incomplete)
