"""The analysed rows as a stream, and small selections of them that outlive it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pcareport.data.categories import Category, count_levels
from pcareport.data.keys import tidy_keys
from pcareport.data.limits import changed
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.model.fit import Fit
from pcareport.model.prepare import Preparation
from pcareport.stats.arrays import Indices, Mask, Matrix, Vector
from pcareport.stats.clusters import nearest

# Small enough for the temporaries of a block to stay in the processor's cache.
BLOCK_CELLS = 250_000
LARGE_BYTES = 30 << 20
FEWEST_BLOCK_ROWS = 512


@dataclass(frozen=True)
class Rows:
    positions: Indices
    """In the table, from 0."""
    values: Matrix
    filled: Mask
    """The cells of `values` that were blank."""
    supplementary: Matrix
    codes: Indices
    """Each row's level of each category, then its segment if there are any; -1 for none."""
    texts: pl.DataFrame
    """`label`, `when` (its time or its qualifier) and `group`, null where there is none."""
    repeated: bool

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Indices) -> "Rows":
        return Rows(
            self.positions[index],
            self.values[index],
            self.filled[index],
            self.supplementary[index],
            self.codes[index],
            self.texts[index],
            self.repeated,
        )

    def detached(self, index: Indices) -> "Rows":
        """A selection to keep. Polars' strings are views, which would hold their whole batch in memory."""
        chosen = self[index]
        return replace(chosen, texts=pl.DataFrame(chosen.texts.to_dict(as_series=False), self.texts.schema))

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        return Rows(
            np.concatenate([part.positions for part in parts]),
            np.vstack([part.values for part in parts]),
            np.vstack([part.filled for part in parts]),
            np.vstack([part.supplementary for part in parts]),
            np.vstack([part.codes for part in parts]),
            pl.concat([part.texts for part in parts], rechunk=True),
            parts[0].repeated,
        )

    @property
    def subjects(self) -> pl.Series:
        return self.texts["label"]

    @property
    def labels(self) -> list[str | int]:
        """A row without a label goes by its number. A label that repeats gains its time, or its number."""

        def name(label: str | None, when: str | None, number: int) -> str | int:
            if label is None:
                return number
            return f"{label} {when or f'#{number}'}" if self.repeated else label

        return list(map(name, self.texts["label"], self.texts["when"], (self.positions + 1).tolist()))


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


def described_categories(table: Table, fit: Fit) -> tuple[Category, ...]:
    """One that only describes takes its levels from the head, which holds all but the rarest."""
    analysed = dict(zip(fit.roles.analysed_categories, fit.model.preparation.categories, strict=True))
    return tuple(
        analysed.get(position) or Category.of(table.names[position], count_levels(cells), 0)
        for position, cells in zip(
            fit.roles.categories, table.head(texts=fit.roles.categories).texts, strict=True
        )
    )


def stream(table: Table, fit: Fit, categories: Sequence[Category] = ()) -> Iterator[tuple[Rows, Rows]]:
    """Each block of the table: all of its rows, and those that were analysed, blanks filled."""
    roles, preparation = fit.roles, fit.model.preparation
    height = max(BLOCK_CELLS // len(preparation.variables), FEWEST_BLOCK_ROWS)
    times = [table.names.index(name) for name in roles.timeline.columns] if roles.timeline else []
    coded = roles.categories[: len(categories)]
    wanted = list(
        dict.fromkeys(p for p in (roles.label, roles.qualifier, roles.group, *times, *coded) if p is not None)
    )
    # Once it has freed something this large, glibc stops handing each block's temporaries back to the
    # system, which would take a third of the pass.
    np.empty(LARGE_BYTES, np.uint8)
    start = 0
    for batch in preparation.batches(table, roles.supplementary, wanted):
        cells = dict(zip(wanted, batch.texts, strict=True))
        nothing = pl.Series(dtype=pl.String).clear(batch.columns.height)
        label, when, group = (
            nothing if p is None else cells[p] for p in (roles.label, roles.qualifier, roles.group)
        )
        if roles.timeline:
            when = roles.timeline.text(pl.DataFrame([cells[p] for p in times]))
        label = when if roles.label in times else label
        texts = pl.DataFrame({"label": label, "when": when, "group": tidy_keys(group)})
        codes = np.array([one.codes(cells[p]) for one, p in zip(categories, coded, strict=True)], np.intp)
        codes = codes.reshape(len(coded), texts.height).T
        extra = matrix(batch.numbers) if roles.supplementary else np.empty((texts.height, 0))
        for first in range(0, texts.height, height):
            values = matrix(batch.columns if texts.height <= height else batch.columns.slice(first, height))
            part, positions = slice(first, first + height), start + first + np.arange(len(values))
            unfilled = np.broadcast_to(np.False_, values.shape)
            block = Rows(positions, values, unfilled, extra[part], codes[part], texts[part], roles.repeated)
            whole = not (fit.accumulated.first_incomplete or fit.accumulated.firsts)
            yield block, _segmented(block if whole else _analysed(block, preparation), fit)
        start += texts.height
    if start != fit.accumulated.rows:
        raise changed(table.source)


def _analysed(block: Rows, preparation: Preparation) -> Rows:
    known = np.isfinite(block.values)
    if known.all():
        return block
    if preparation.imputer is None:
        return block[np.flatnonzero(known.all(axis=1))]
    used = block[np.flatnonzero(preparation.usable(block.values))]
    return replace(used, values=preparation.imputer.fill(used.values), filled=~np.isfinite(used.values))


def _segmented(rows: Rows, fit: Fit) -> Rows:
    """Segments stand in for the group where there is none."""
    if (centres := fit.model.centres) is None:
        return rows
    pca = fit.model.pca
    segments = nearest(pca.standardize(rows.values) @ pca.vectors[:, : fit.model.k], centres)
    texts = rows.texts
    if fit.roles.group is None:
        texts = texts.with_columns(group=pl.Series(segments + 1).cast(pl.String))
    return replace(rows, codes=np.column_stack([rows.codes, segments]), texts=texts)
