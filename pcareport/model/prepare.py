"""Preparation: from a batch of the table to a batch of analysed columns, and back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from pcareport.data.categories import Category
from pcareport.data.chunks import joined
from pcareport.data.conventions import Conventions
from pcareport.data.names import locate
from pcareport.data.prefetch import prefetch_batches
from pcareport.data.read_log import EMPTY_LOG, ReadLog
from pcareport.data.table import Batch, Table
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError, quoted
from pcareport.model.changes import Changes, Differencer
from pcareport.model.frames import unused_name
from pcareport.model.logarithm import Logarithm
from pcareport.stats.arrays import Indices, Mask, Matrix
from pcareport.stats.imputation import Imputer


@dataclass(frozen=True)
class Prepared:
    """Consecutive rows. Ignore the names of the frames' columns."""

    columns: pl.DataFrame
    """The analysed columns, with their blanks."""
    numbers: pl.DataFrame
    texts: pl.DataFrame
    """Both as asked for besides."""
    firsts: Indices
    """The rows that have no earlier one to take a change from."""
    log: ReadLog


@dataclass(frozen=True, eq=False)
class Preparation:
    """The analysed columns are the measurements, then an indicator for each level of each category."""

    measurements: tuple[str, ...]
    logs: Mapping[str, Logarithm] = field(default_factory=dict)
    changes: Changes | None = None
    categories: tuple[Category, ...] = ()
    imputer: Imputer | None = None
    least_known: float = 1
    """The share of its values that a row needs in order to be analysed."""
    conventions: Conventions = field(default_factory=Conventions)
    """How the numbers were read, which holds for new rows too."""

    @cached_property
    def variables(self) -> tuple[str, ...]:
        names = dict.fromkeys(self.measurements if self.categories else ())
        for category in self.categories:
            for level in category.shown:
                names[unused_name(f"{category.name}={level}", names)] = None
        return tuple(names) or self.measurements

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(len(category.shown) for category in self.categories)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The table's column behind each analysed one."""
        return self.measurements + tuple(
            category.name for category in self.categories for _ in category.shown
        )

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """Each analysed column as it stands in an equation."""

        def term(name: str) -> str:
            logged = self.logs[name].term(name) if name in self.logs else name
            return f"Δ{logged}" if self.changes else logged

        return tuple(map(term, self.measurements)) + self.variables[len(self.measurements) :]

    def batches(
        self, table: Table, numbers: Sequence[int] = (), texts: Sequence[int] = ()
    ) -> Iterator[Prepared]:
        wanted = self._wanted(table, numbers, texts)
        batches = prefetch_batches(table, *wanted)
        if self.changes:
            keys = _positions(table, self.changes.columns)
            if not table.streamed or not self.changes.in_order(
                lambda: (b.texts for b in table.batches(texts=keys))
            ):
                batches = iter([_whole(list(batches))])
        return self._prepared(batches, len(texts))

    def head(self, table: Table, texts: Sequence[int] = ()) -> Prepared:
        return next(self._prepared(iter([table.head(*self._wanted(table, (), texts))]), len(texts)))

    def usable(self, values: Matrix) -> Mask:
        """A category is one of a row's values, whatever its levels."""
        if self.categories:
            firsts = np.cumsum([len(self.measurements), *self.levels[:-1]])
            values = values[:, [*range(len(self.measurements)), *firsts]]
        share = np.isfinite(values).mean(axis=1)
        return np.asarray((share >= self.least_known) & (share > 0))

    def blanks_by_source(self, blanks: Indices) -> dict[str, int]:
        """For the table's columns that have any, the most first."""
        return {self.sources[i]: int(blanks[i]) for i in np.argsort(-blanks, kind="stable") if blanks[i]}

    def original(self, values: Matrix) -> Matrix:
        """Analysed values in their own units. A change stays a change, and an indicator a share."""
        if not self.logs or self.changes:
            return values
        restored = values.copy()
        for index, name in enumerate(self.measurements):
            if name in self.logs:
                restored[..., index] = self.logs[name].inverse(values[..., index])
        return restored

    def _wanted(
        self, table: Table, numbers: Sequence[int], texts: Sequence[int]
    ) -> tuple[list[int], list[int]]:
        named = (
            *(category.name for category in self.categories),
            *(self.changes.columns if self.changes else ()),
        )
        found = _positions(table, self.measurements + named)
        measured = found[: len(self.measurements)]
        if wordy := [table.names[p] for p in measured if table.kinds[p] in ("text", "date")]:
            raise DataError(
                f"{table.source} has no numbers in {quoted(wordy)}, which the model needs. Check the file."
            )
        return [*measured, *numbers], [*texts, *found[len(measured) :]]

    def _prepared(self, batches: Iterator[Batch], extra_texts: int) -> Iterator[Prepared]:
        width = len(self.measurements)
        difference = self.changes and Differencer(self.changes, width)
        for batch in batches:
            columns = batch.numbers if batch.numbers.width == width else batch.numbers[:, :width]
            own, firsts = batch.texts[:, extra_texts:], np.empty(0, np.intp)
            if self.logs or difference or self.categories:
                values = self._logged(matrix(columns)) if width else np.empty((own.height, 0))
                if difference:
                    values, firsts = difference(values, own[:, len(self.categories) :])
                indicators = [
                    _indicators(category, cells)
                    for category, cells in zip(self.categories, own, strict=False)
                ]
                values = np.hstack([values, *indicators])
                values[firsts] = np.nan
                columns = pl.from_numpy(np.asfortranarray(values), orient="row")
            yield Prepared(columns, batch.numbers[:, width:], batch.texts[:, :extra_texts], firsts, batch.log)

    def _logged(self, values: Matrix) -> Matrix:
        values = np.where(np.isinf(values), np.nan, values)
        for index, name in enumerate(self.measurements):
            if name in self.logs:
                column = values[:, index]
                if not self.logs[name].takes(column):
                    raise DataError(
                        f'"{name}" holds {np.nanmin(column):g}, which has no logarithm, and the model takes '
                        "one. Mend the value, or name it with --missing-value."
                    )
                values[:, index] = self.logs[name].of(column)
        return values


def _indicators(category: Category, cells: pl.Series) -> Matrix:
    codes = category.codes(cells)[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(len(category.shown)))


def _whole(batches: list[Batch]) -> Batch:
    log = sum((batch.log for batch in batches), EMPTY_LOG)
    return Batch(joined([b.numbers for b in batches]), joined([b.texts for b in batches]), log)


def _positions(table: Table, needed: Sequence[str]) -> list[int]:
    if needed == table.names:
        return list(range(len(needed)))
    found = locate(needed, table.names, table.name)
    if absent := [name for name, position in zip(needed, found, strict=True) if position is None]:
        raise DataError(
            f"{table.source} lacks {quoted(absent)}, which the model needs. It has {quoted(table.names)}."
        )
    return [position for position in found if position is not None]
