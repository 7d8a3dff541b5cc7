"""One pass over a table: the moments of its complete rows, and an account of the others."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
import polars as pl

from pcareport.data.keys import tidy_keys
from pcareport.data.names import require
from pcareport.data.prefetch import prefetch_batches
from pcareport.data.read_log import EMPTY_LOG, ReadLog
from pcareport.data.sources import open_table
from pcareport.data.table import Batch, Table
from pcareport.data.threads import one_blas_thread
from pcareport.data.to_numpy import matrix, vectors
from pcareport.errors import DataError
from pcareport.options import ReadOptions
from pcareport.stats.arrays import Indices, Matrix, Vector
from pcareport.stats.moments import FewRows, Summary, accumulate, merge

MOST_GROUPS = 200
LARGEST_MATRIX = 10_000
FIRST_ROWS_NAMED = 10
# Narrower columns are mostly copying, which holds the GIL; wider ones need too much memory for each thread.
SHARED_WIDTHS = range(20, 2000)
SHARE_ROWS = 20_000
MOST_SHARES = 8


@dataclass(frozen=True)
class Plan:
    """What a pass reads, by position."""

    variables: tuple[int, ...]
    watched: tuple[int, ...]
    """Columns whose blanks are counted, but cost no row."""
    group: int | None
    keep_incomplete: bool


@dataclass(frozen=True)
class Accumulation:
    rows: int
    blanks: Indices
    """For each variable, then each watched column."""
    complete: Mapping[str | None, Summary]
    """By group. Rows without one are under None."""
    incomplete: tuple[tuple[str | None, Matrix], ...]
    first_incomplete: tuple[int, ...]
    too_many_groups: bool = False
    log: ReadLog = EMPTY_LOG

    @property
    def total(self) -> Summary:
        return reduce(merge, self.complete.values())

    @property
    def incomplete_rows(self) -> Matrix:
        return np.vstack([values for _, values in self.incomplete]) if self.incomplete else np.empty((0, 0))

    def __add__(self, later: "Accumulation") -> "Accumulation":
        complete = dict(self.complete)
        for key, summary in later.complete.items():
            complete[key] = merge(complete[key], summary) if key in complete else summary
        first = self.first_incomplete + tuple(self.rows + row for row in later.first_incomplete)
        both = Accumulation(
            self.rows + later.rows,
            self.blanks + later.blanks,
            complete,
            self.incomplete + later.incomplete,
            first[:FIRST_ROWS_NAMED],
            log=self.log + later.log,
        )
        if self.too_many_groups or later.too_many_groups or len(complete) > MOST_GROUPS + 1:
            return replace(both, complete={None: both.total}, too_many_groups=True)
        return both


def accumulate_table(table: Table, plan: Plan) -> Accumulation:
    width = len(plan.variables)
    total = _nothing(plan)
    for batch in prefetch_batches(
        table, plan.variables + plan.watched, () if plan.group is None else [plan.group]
    ):
        if min(width, total.rows + batch.numbers.height) > LARGEST_MATRIX:
            raise DataError(
                f"{table.name or 'The table'} has over {LARGEST_MATRIX:,} rows and over "
                f"{LARGEST_MATRIX:,} variables, which is past the limit. Choose fewer columns."
            )
        total += _accumulate_batch(batch, plan, grouped=plan.group is not None and not total.too_many_groups)
    return total


def accumulate_files(table: Table, plan: Plan, options: ReadOptions, executor: Executor) -> Accumulation:
    """Each file is accumulated wherever the executor runs it; only its moments come back."""
    paths = [path.resolve() for path in table.paths]
    return sum(executor.map(partial(_accumulate_file, table.names, plan, options), paths), _nothing(plan))


def _nothing(plan: Plan) -> Accumulation:
    no_rows = FewRows(np.empty((0, len(plan.variables))))
    return Accumulation(0, np.zeros(len(plan.variables + plan.watched), np.intp), {None: no_rows}, (), ())


def _accumulate_file(names: Sequence[str], plan: Plan, options: ReadOptions, path: Path) -> Accumulation:
    table = open_table(path, options)
    here = require(names, table.names, table.name)
    variables, watched = (tuple(here[p] for p in positions) for positions in (plan.variables, plan.watched))
    return accumulate_table(table, replace(plan, variables=variables, watched=watched))


def _accumulate_batch(batch: Batch, plan: Plan, grouped: bool) -> Accumulation:
    width = len(plan.variables)
    numbers = batch.numbers[:, :width] if plan.watched else batch.numbers
    members = _members(batch.texts.to_series()) if grouped else {None: None}
    too_many = len(members) > MOST_GROUPS + 1
    complete, incomplete, positions = {}, [], []
    blanks = np.zeros(width, np.intp)
    for key, rows in ({None: None} if too_many else members).items():
        part = numbers if rows is None else numbers[rows]
        complete[key], lacking = _summarize(part)
        if lacking.size:
            values = matrix(part[lacking])
            blanks += (~np.isfinite(values)).sum(axis=0)
            positions += (lacking if rows is None else rows[lacking])[:FIRST_ROWS_NAMED].tolist()
            if plan.keep_incomplete:
                incomplete.append((key, values[np.isfinite(values).any(axis=1)]))
    if plan.watched:
        blanks = np.append(blanks, (~np.isfinite(matrix(batch.numbers[:, width:]))).sum(axis=0))
    return Accumulation(
        numbers.height, blanks, complete, tuple(incomplete), tuple(sorted(positions)), too_many, batch.log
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
