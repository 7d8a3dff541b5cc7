"""A fitted decomposition, which scores new rows and holds none."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.atomic import write_bytes
from pcareport.data.names import locate
from pcareport.data.prefetch import prefetch_batches
from pcareport.data.read_log import ReadLog
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.data.values.numbers import to_numbers
from pcareport.errors import DataError, OptionError, quoted
from pcareport.model import frames, storage
from pcareport.options import Method, ReadOptions, build
from pcareport.stats import distances, imputation
from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import Decomposition
from pcareport.stats.retention import Selection

NEW_ROW_TAIL = 0.05
Convert = Callable[[Matrix], dict[str, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted decomposition, made by `fit`, `analyze` or `Model.load`. It holds no rows.

    Example:
        pcareport.fit("wine.csv").save("model.json")
        scores = pcareport.Model.load("model.json").transform("new-wines.csv")
    """

    variables: tuple[str, ...]
    pca: Decomposition
    selection: Selection
    label: str | None
    names: tuple[str, ...]
    """The user's names for the first components."""
    rotation: Matrix | None
    seed: int
    missing_values: tuple[str, ...]
    """The user's own spellings of a missing cell, such as -999, which hold for new rows too."""

    def __repr__(self) -> str:
        return (
            f"<Model: {self.k} of {self.pca.rank} components explain {self.pca.cumulative[self.k - 1]:.1%} "
            f"of {len(self.variables):,} variables in {self.rows_used:,} rows>"
        )

    @property
    def k(self) -> int:
        """How many components are kept."""
        return self.selection.kept

    @property
    def rows_used(self) -> int:
        return self.pca.count

    @property
    def method(self) -> Method:
        return "correlation" if self.pca.standardized else "covariance"

    @property
    def scaling(self) -> pl.DataFrame:
        return pl.DataFrame({"variable": self.variables, "mean": self.pca.mean, "sd": self.pca.sd})

    @property
    def eigenvalues(self) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "component": frames.component_keys(self.pca.rank),
                "eigenvalue": self.pca.values,
                "proportion": self.pca.proportion,
                "cumulative": self.pca.cumulative,
                "kept": np.arange(self.pca.rank) < self.k,
            }
        )

    @property
    def eigenvectors(self) -> pl.DataFrame:
        return frames.by_variable(self.variables, self.pca.vectors[:, : self.k])

    @property
    def loadings(self) -> pl.DataFrame:
        return frames.by_variable(self.variables, self.pca.loadings(self.k))

    @property
    def rotated_loadings(self) -> pl.DataFrame | None:
        if self.rotation is None:
            return None
        return frames.by_variable(self.variables, self.pca.loadings(self.k) @ self.rotation, "RC")

    @cached_property
    def limits(self) -> dict[str, float | None]:
        """The T² and SPE that 5% of ordinary new rows exceed."""
        from pcareport.stats import control_limits  # scipy is slow to import, and fitting does without it

        return {
            "t2_limit": control_limits.t2_limit_new(self.pca.count, self.k, NEW_ROW_TAIL),
            "spe_limit": control_limits.spe_limit_new(self.pca, self.k, NEW_ROW_TAIL, self.seed),
        }

    def with_components(self, k: int) -> "Model":
        """The same decomposition, reduced to k components and unrotated."""
        if k not in range(1, self.pca.rank + 1):
            raise OptionError(f"This model has {self.pca.rank} components, so {k!r} cannot be kept.")
        selection = replace(self.selection, kept=int(k), rule="given")
        return replace(self, selection=selection, names=self.names[: int(k)], rotation=None)

    @overload
    def standardize(self, data: pl.LazyFrame, **options: Any) -> pl.LazyFrame: ...
    @overload
    def standardize(self, data: Source, **options: Any) -> pl.DataFrame: ...
    def standardize(self, data: Source, **options: Any) -> pl.DataFrame | pl.LazyFrame:
        """The variables as analysed: centred and, under the correlation method, scaled."""
        return self._apply(
            data,
            self.reading(options),
            self.variables,
            lambda rows: frames.named(self.variables, self.pca.standardize(rows)),
        )

    @overload
    def transform(self, data: pl.LazyFrame, **options: Any) -> pl.LazyFrame: ...
    @overload
    def transform(self, data: Source, **options: Any) -> pl.DataFrame: ...
    def transform(self, data: Source, **options: Any) -> pl.DataFrame | pl.LazyFrame:
        """Each row's scores, T² and SPE, and their limits. A row with blanks is scored from what it has."""
        return self._apply(data, self.reading(options), self.variables, self._score_new)

    def transform_batches(self, data: Source, **options: Any) -> Iterator[pl.DataFrame]:
        """`transform` a batch at a time, for data larger than memory."""
        return (scores for scores, _ in self.score_table(open_table(data, self.reading(options))))

    def score_table(self, table: Table) -> Iterator[tuple[pl.DataFrame, ReadLog]]:
        """Each batch's scores, and how it was read."""
        return self._stream(table, self.variables, self._score_new)

    @overload
    def inverse_transform(self, scores: pl.LazyFrame) -> pl.LazyFrame: ...  # type: ignore[overload-overlap]
    @overload
    def inverse_transform(self, scores: Source) -> pl.DataFrame: ...
    def inverse_transform(self, scores: Source) -> pl.DataFrame | pl.LazyFrame:
        """The variables in their own units, rebuilt from the columns PC1, PC2... that `scores` has."""
        if isinstance(scores, np.ndarray) and scores.ndim == 2:
            present: Sequence[str] = frames.component_keys(scores.shape[1])
        elif isinstance(scores, pl.DataFrame | pl.LazyFrame):
            present = scores.collect_schema().names()
        else:
            scores = open_table(scores, ReadOptions())
            present = scores.names
        keys = frames.component_keys(self.pca.rank)
        keys = keys[: max([index + 1 for index, key in enumerate(keys) if key in present], default=1)]
        axes = self.pca.vectors[:, : len(keys)]
        return self._apply(
            scores,
            ReadOptions(),
            keys,
            lambda rows: frames.named(self.variables, self.pca.restore(rows @ axes.T)),
        )

    def score_expressions(self) -> list[pl.Expr]:
        """PC1, PC2... as polars expressions. A row with a blank gets null."""
        codes = to_numbers(pl.Series(self.missing_values, dtype=pl.String), ".").drop_nulls().to_list()
        centred = [
            pl.selectors.by_name(name).as_expr().cast(pl.Float64).replace(codes, None).fill_nan(None) - mean
            for name, mean in zip(self.variables, self.pca.mean, strict=True)
        ]
        weights = self.pca.vectors[:, : self.k] / self.pca.scale[:, None]
        return [
            pl.sum_horizontal(
                (term * weight for term, weight in zip(centred, column, strict=True)), ignore_nulls=False
            ).alias(key)
            for key, column in zip(frames.component_keys(self.k), weights.T, strict=True)
        ]

    def score_columns(self, rows: Matrix, fitted: bool = False) -> dict[str, Any]:
        """Scores, T² and SPE of complete rows. SPE is absent where no component is discarded."""
        analysed = self.pca.standardize(rows)
        scores = distances.project(analysed, self.pca.vectors[:, : self.k])
        columns = frames.named(frames.component_keys(self.k), scores)
        columns |= distances.t2_and_spe(self.pca, analysed, scores, fitted)
        if self.rotation is not None:
            rotated = scores / np.sqrt(self.pca.values[: self.k]) @ self.rotation
            columns |= frames.named(frames.component_keys(self.k, "RC"), rotated)
        return columns

    def reading(self, options: Mapping[str, Any]) -> ReadOptions:
        given = build(ReadOptions, options)
        return structs.replace(given, missing_values=(*self.missing_values, *given.missing_values))

    def save(self, path: str | os.PathLike[str]) -> None:
        saved = storage.encode(**{field.name: getattr(self, field.name) for field in fields(self)})
        write_bytes(Path(path), saved)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        return cls(**storage.read(Path(path)))

    def _score_new(self, rows: Matrix) -> dict[str, Any]:
        filled = imputation.fill(self.pca, self.k, rows)
        if filled is not rows:
            filled[~np.isfinite(rows).any(axis=1)] = np.nan
        limits = {
            key: np.full(len(rows), np.nan if limit is None else limit) for key, limit in self.limits.items()
        }
        return self.score_columns(filled) | limits

    def _apply(
        self, data: Source, settings: ReadOptions, needed: Sequence[str], convert: Convert
    ) -> pl.DataFrame | pl.LazyFrame:

        if isinstance(data, np.ndarray) and data.ndim == 2:
            if data.shape[1] != len(needed):
                raise DataError(
                    f"The array has {data.shape[1]} columns, and the model needs {len(needed)}. "
                    f"An array has no names, so give exactly these, in order: {quoted(needed)}."
                )
            data = pl.DataFrame(frames.named(needed, data))

        def eagerly(source: Source) -> pl.DataFrame:
            if isinstance(source, pl.DataFrame) and source.is_empty():
                return eagerly(source.clear(1)).clear()
            return pl.concat(part for part, _ in self._stream(open_table(source, settings), needed, convert))

        if isinstance(data, pl.LazyFrame):
            schema = eagerly(pl.DataFrame(schema=data.collect_schema())).schema
            return data.map_batches(eagerly, schema=schema, streamable=True)
        return eagerly(data)

    def _stream(
        self, table: Table, needed: Sequence[str], convert: Convert
    ) -> Iterator[tuple[pl.DataFrame, ReadLog]]:
        positions = _positions(table, needed)
        label = locate([self.label], table.names, table.name)[0] if self.label else None
        for batch in prefetch_batches(table, positions, [] if label is None else [label]):
            rows = matrix(batch.numbers)
            if np.isinf(rows).any():
                rows = np.where(np.isinf(rows), np.nan, rows)
            labels = None if label is None else batch.texts.to_series().alias(self.label or "")
            yield frames.labelled(labels, convert(rows)), batch.log


def _positions(table: Table, needed: Sequence[str]) -> list[int]:
    found = locate(needed, table.names, table.name)
    source = table.name or "The table"
    if absent := [name for name, position in zip(needed, found, strict=True) if position is None]:
        raise DataError(
            f"{source} lacks {quoted(absent)}, which the model needs. It has {quoted(table.names)}."
        )
    positions = [position for position in found if position is not None]
    if wordy := [table.names[p] for p in positions if table.kinds[p] in ("text", "date")]:
        raise DataError(f"{source} has no numbers in {quoted(wordy)}, which the model needs. Check the file.")
    return positions
