"""A table whose codes for missing, such as -999, are blanks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data.chunks import HEAD_ROWS, column_stack
from pcareport.data.conventions import Conventions
from pcareport.data.read_log import ReadLog, Reinterpreted
from pcareport.data.table import Batch, Table, TableView
from pcareport.data.values.missing_codes import END_VALUES, Ends, find_codes, looks_like_code, written

# In memory, looking at every cell would add half to the time of a fit. Past this, the head alone speaks.
MOST_CELLS_WATCHED = 5_000_000


class MissingCodesTable(TableView):
    """The source is searched in a pass of its own only once a sample or a batch shows a likely code."""

    def __init__(self, inner: Table, saved: Conventions | None) -> None:
        """Under `saved` conventions nothing is searched for, as a row's reading must not depend on others."""
        super().__init__(inner)
        self._codes: dict[int, tuple[float, ...]] = {}
        self._judged: set[int] = set()
        self._watched: dict[int, tuple[float, float]] = {}
        """The range of each column that has shown no code so far."""
        if saved:
            self._judged = set(range(len(self.names)))
            found = ((position, saved.column(name).missing_codes) for position, name in enumerate(self.names))
            self._codes = {position: codes for position, codes in found if codes}

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        batch = self._inner.head(numbers, texts)
        self._judge(numbers, batch)
        return self._blanked(batch, numbers)

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        if not self._judged.issuperset(numbers):
            self._judge(numbers, self._inner.head(numbers))
        for batch in self._inner.batches(numbers, texts):
            if self._watched and self._shows_code(batch, numbers):
                self._search([position for position in numbers if position in self._watched])
            yield self._blanked(batch, numbers)
        for position in numbers if self._watched else ():
            self._watched.pop(position, None)

    def conventions(self, columns: Sequence[int]) -> Conventions:
        inner = self._inner.conventions(columns)
        coded = {
            self.names[p]: structs.replace(inner.column(self.names[p]), missing_codes=self._codes[p])
            for p in columns
            if p in self._codes
        }
        return structs.replace(inner, columns=inner.columns | coded)

    def _judge(self, numbers: Sequence[int], head: Batch) -> None:
        slots = [slot for slot, position in enumerate(numbers) if position not in self._judged]
        if not slots or not head.numbers.height:
            return
        self._judged.update(numbers)
        values = head.values
        low, high = values.min(axis=0), values.max(axis=0)
        if (gaps := np.isnan(low)).any():
            low[gaps], high[gaps] = np.fmin.reduce(values[:, gaps]), np.fmax.reduce(values[:, gaps])
        ends = {numbers[slot]: Ends.of(values[:, slot]) for slot in _doubtful(values, low, high, slots)}
        if not self.streamed and (self.expected_rows or 0) <= HEAD_ROWS:
            self._codes |= find_codes(ends, len(slots))
        elif find_codes(ends, len(slots), partial=True):
            self._search([numbers[slot] for slot in slots])
        elif self.streamed or (self.expected_rows or 0) * len(numbers) <= MOST_CELLS_WATCHED:
            self._watched |= {numbers[slot]: (low[slot], high[slot]) for slot in slots}

    def _shows_code(self, batch: Batch, numbers: Sequence[int]) -> bool:
        ends = {}
        for position, column in zip(numbers, batch.numbers, strict=True):
            if position in self._watched and column.count():
                low, high = self._watched[position]
                extremes = np.array([column.min(), column.max()], float).tolist()
                if any(not low <= end <= high and looks_like_code(end) for end in extremes):
                    ends[position] = Ends.of(np.array([low, high])) + Ends.of(column.to_numpy())
        return bool(find_codes(ends, len(numbers), partial=True))

    def _search(self, positions: Sequence[int]) -> None:
        ends = dict.fromkeys(positions, Ends.of(np.empty(0)))
        for batch in self._inner.batches(positions):
            for position, column in zip(positions, batch.numbers, strict=True):
                ends[position] += Ends.of(column.to_numpy())
        self._codes |= find_codes(ends, len(positions))
        for position in positions:
            self._watched.pop(position, None)

    def _blanked(self, batch: Batch, numbers: Sequence[int]) -> Batch:
        if not self._codes or self._codes.keys().isdisjoint(numbers):
            return batch
        columns, found = batch.numbers.get_columns(), []
        for slot, position in enumerate(numbers):
            for code in self._codes.get(position, ()):
                if count := int((coded := columns[slot].cast(pl.Float64).eq_missing(code)).sum()):
                    columns[slot] = columns[slot].set(coded, None)
                    found.append(
                        Reinterpreted("missing_code", self.names[position], count, written(code), None)
                    )
        return replace(
            batch, numbers=column_stack(columns), log=batch.log + ReadLog(reinterpreted=tuple(found))
        )


def _doubtful(values: np.ndarray, low: np.ndarray, high: np.ndarray, slots: list[int]) -> list[int]:
    """The columns that end in a whole number or in nines, and have a wide gap or a lone negative value."""
    with np.errstate(invalid="ignore", over="ignore"):
        ends = np.abs([low, high])
        whole = ((ends == np.rint(ends)) & (ends > 0)) | (ends > 9) & (np.log10(ends + 0.11) % 1 < 5e-3)
        doubtful = np.intersect1d(np.flatnonzero(whole.any(axis=0)), slots, assume_unique=True)
        ordered = np.sort(values[:, doubtful].T)
        steps = np.diff(np.where(np.isfinite(ordered), ordered, np.nan))
        gapped = np.fmax.reduce(steps, axis=1, initial=0) > 0.2 * np.nansum(steps, axis=1)
        lone = ((steps > 0) & (ordered[:, :-1] < 0)).sum(axis=1)
    found: list[int] = doubtful[gapped | ((lone > 0) & (lone < END_VALUES))].tolist()
    return found
