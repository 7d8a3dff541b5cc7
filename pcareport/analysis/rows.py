"""The analysed rows as a stream, and small selections of them that outlive it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pcareport.data.keys import tidy_keys
from pcareport.data.prefetch import prefetch_batches
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError
from pcareport.model.fit import Fit
from pcareport.stats.arrays import Indices, Matrix, Vector

# Small enough for the temporaries of a block to stay in the processor's cache.
BLOCK_CELLS = 250_000
LARGE_BYTES = 30 << 20
FEWEST_BLOCK_ROWS = 512


@dataclass(frozen=True)
class Rows:
    positions: Indices
    """In the table, from 0."""
    values: Matrix
    supplementary: Matrix
    texts: pl.DataFrame
    """`label` and `group`, null where there is none."""

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Indices) -> "Rows":
        return Rows(self.positions[index], self.values[index], self.supplementary[index], self.texts[index])

    def detached(self, index: Indices) -> "Rows":
        """A selection to keep. Polars' strings are views, which would hold their whole batch in memory."""
        chosen = self[index]
        return replace(chosen, texts=pl.DataFrame(chosen.texts.to_dict(as_series=False), self.texts.schema))

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        return Rows(
            np.concatenate([part.positions for part in parts]),
            np.vstack([part.values for part in parts]),
            np.vstack([part.supplementary for part in parts]),
            pl.concat([part.texts for part in parts], rechunk=True),
        )

    @property
    def labels(self) -> list[str | int]:
        """A row without a label goes by its number."""
        pairs = zip(self.texts["label"], self.positions, strict=True)
        return [int(position) + 1 if label is None else label for label, position in pairs]


class TopK:
    """The rows with the highest keys offered so far, highest first. The earlier row wins a tie."""

    def __init__(self, size: int, none: Rows, floor: float = -np.inf) -> None:
        self.size, self.rows, self.floor = size, none, floor
        self.keys: Vector = np.empty(0)

    def offer(self, rows: Rows, keys: Vector) -> None:
        if not (entering := np.flatnonzero(keys > self.floor)).size:
            return
        entering = entering[np.argsort(-keys[entering], kind="stable")[: self.size]]
        keys = np.concatenate([self.keys, keys[entering]])
        order = np.argsort(-keys, kind="stable")[: self.size]
        self.rows, self.keys = Rows.joined([self.rows, rows.detached(entering)])[order], keys[order]
        if len(order) == self.size:
            self.floor = self.keys[-1]


def stream(table: Table, fit: Fit) -> Iterator[tuple[Rows, Rows]]:
    """Each block of the table: all of its rows, and those that were analysed, blanks imputed."""
    roles = fit.roles
    width = len(roles.variables)
    height = max(BLOCK_CELLS // width, FEWEST_BLOCK_ROWS)
    described = {key: p for key, p in (("label", roles.label), ("group", roles.group)) if p is not None}
    wanted = list(dict.fromkeys(described.values()))
    # Once it has freed something this large, glibc stops handing each block's temporaries back to the
    # system, which would take a third of the pass.
    np.empty(LARGE_BYTES, np.uint8)
    start = 0
    for batch in prefetch_batches(table, roles.variables + roles.supplementary, wanted):
        texts = {key: batch.texts.to_series(wanted.index(p)) for key, p in described.items()}
        nothing = pl.Series(dtype=pl.String).clear(batch.numbers.height)
        groups = tidy_keys(texts["group"]) if "group" in texts else nothing
        both = pl.DataFrame({"label": texts.get("label", nothing), "group": groups})
        for first in range(0, both.height, height):
            numbers = matrix(batch.numbers if both.height <= height else batch.numbers.slice(first, height))
            positions = start + first + np.arange(len(numbers))
            block = Rows(positions, numbers[:, :width], numbers[:, width:], both.slice(first, height))
            yield block, _analysed(block, fit) if fit.accumulated.first_incomplete else block
        start += both.height
    if start != fit.accumulated.rows:
        raise changed(table)


def changed(table: Table) -> DataError:
    return DataError(f"{table.name or 'The table'} changed while it was being read. Analyse it again.")


def _analysed(block: Rows, fit: Fit) -> Rows:
    known = np.isfinite(block.values)
    if known.all():
        return block
    if fit.fill is None:
        return block[np.flatnonzero(known.all(axis=1))]
    used = block[np.flatnonzero(known.any(axis=1))]
    return replace(used, values=fit.fill(used.values))
