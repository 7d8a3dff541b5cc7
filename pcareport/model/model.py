"""A fitted decomposition, which scores new rows and holds none."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

import numpy as np
import polars as pl

from pcareport.atomic import write_bytes
from pcareport.data.categories import Category
from pcareport.data.names import locate
from pcareport.data.read_log import ReadLog
from pcareport.data.sources import Source, open_table
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError, OptionError, quoted
from pcareport.model import frames, storage
from pcareport.model.frames import SEGMENT
from pcareport.model.prepare import Preparation
from pcareport.options import Method, ReadOptions, build, keywords
from pcareport.options.analysis import Rotation
from pcareport.stats import clusters, distances
from pcareport.stats.arrays import Matrix
from pcareport.stats.eigen import Decomposition
from pcareport.stats.imputation import Imputer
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

    preparation: Preparation
    pca: Decomposition
    selection: Selection
    label: str | None
    names: tuple[str, ...]
    """The user's names for the first components; for the rotated ones, if there are any."""
    rotation: Matrix | None
    rotation_method: Rotation | None
    seed: int
    centres: Matrix | None = None
    """Of the segments, on the kept components."""

    def __repr__(self) -> str:
        return (
            f"<Model: {self.k} of {self.pca.rank} components explain {self.pca.cumulative[self.k - 1]:.1%} "
            f"of {len(self.variables):,} variables in {self.rows_used:,} rows>"
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """The measurements, then each level of each analysed category, as name=level."""
        return self.preparation.variables

    @cached_property
    def imputer(self) -> Imputer:
        return self.preparation.imputer or Imputer.of(self.pca, self.k)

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
        """The same decomposition with k components, unrotated and without segments.

        Example:
            two = model.with_components(2)
        """
        if k not in range(1, self.pca.rank + 1):
            raise OptionError(f"This model has {self.pca.rank} components, so {k!r} cannot be kept.")
        selection = replace(self.selection, kept=int(k), rule="given")
        names = () if self.rotation_method else self.names[: int(k)]
        return replace(
            self, selection=selection, names=names, rotation=None, rotation_method=None, centres=None
        )

    @keywords(ReadOptions).on_frames
    def standardize(self, data: Source, **options: Any) -> pl.DataFrame | pl.LazyFrame:
        """The variables as analysed: prepared, centred and, under the correlation method, scaled.

        Example:
            analysed = model.standardize("new-wines.csv")
        """
        return self._apply(
            data,
            options,
            self.preparation,
            lambda rows: frames.named(self.variables, self.pca.standardize(rows)),
        )

    @keywords(ReadOptions).on_frames
    def transform(self, data: Source, **options: Any) -> pl.DataFrame | pl.LazyFrame:
        """Each row's scores, T² and SPE, and their limits. A row with blanks is scored from what it has.

        Example:
            scores = model.transform("new-wines.csv")
        """
        return self._apply(data, options, self.preparation, self._score_new)

    @keywords(ReadOptions).after_two
    def transform_batches(self, data: Source, **options: Any) -> Iterator[pl.DataFrame]:
        """`transform` a batch at a time, for data larger than memory.

        Example:
            for scores in model.transform_batches("all-wines.parquet"):
                print(scores["PC1"].max())
        """
        return (scores for scores, _ in self.score_table(self.open(data, options)))

    def score_table(self, table: Table) -> Iterator[tuple[pl.DataFrame, ReadLog]]:
        """Each batch's scores, and how it was read."""
        return self._stream(table, self.preparation, self._score_new)

    @overload
    def inverse_transform(self, scores: pl.LazyFrame) -> pl.LazyFrame: ...  # type: ignore[overload-overlap]
    @overload
    def inverse_transform(self, scores: Source) -> pl.DataFrame: ...
    def inverse_transform(self, scores: Source) -> pl.DataFrame | pl.LazyFrame:
        """The variables in their own units, rebuilt from the columns PC1, PC2... that `scores` has.

        Logarithms are undone. Changes stay changes, and a level is given as its expected share.

        Example:
            rebuilt = model.inverse_transform(model.transform("wine.csv"))
        """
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

        def rebuild(rows: Matrix) -> dict[str, Any]:
            return frames.named(self.variables, self.preparation.original(self.pca.restore(rows @ axes.T)))

        return self._apply(scores, None, Preparation(tuple(keys)), rebuild)

    def score_expressions(self) -> list[pl.Expr]:
        """PC1, PC2... as polars expressions. A row with a blank gets null.

        Example:
            frame.with_columns(model.score_expressions())
        """
        if self.preparation.changes:
            raise OptionError("A model of changes must first put the rows in order. Use transform().")
        terms = []
        for name in self.preparation.measurements:
            codes = self.preparation.conventions.missing_codes(name)
            term = pl.selectors.by_name(name).as_expr().cast(pl.Float64).replace(codes, None)
            if name in self.preparation.logs:
                term = self.preparation.logs[name].expression(term)
            terms.append(term.fill_nan(None))
        for category in self.preparation.categories:
            cells = pl.selectors.by_name(category.name).as_expr().cast(pl.String)
            place = cells.map_batches(partial(_level_codes, category), pl.Int64, is_elementwise=True)
            terms += [
                pl.when(place >= 0).then(place == code).cast(pl.Float64)
                for code in range(len(category.shown))
            ]
        centred = [term - mean for term, mean in zip(terms, self.pca.mean, strict=True)]
        weights = self.pca.vectors[:, : self.k] / self.pca.scale[:, None]
        return [
            pl.sum_horizontal(
                (term * weight for term, weight in zip(centred, column, strict=True)), ignore_nulls=False
            ).alias(key)
            for key, column in zip(frames.component_keys(self.k), weights.T, strict=True)
        ]

    def turn(self, count: int) -> Matrix:
        """Takes scores on the first components to those reported: rotated, with variance 1, if asked for."""
        if self.rotation is None:
            return np.eye(count)
        return np.asarray(np.linalg.inv(self.rotation).T / np.sqrt(self.pca.values[: self.k, None]))

    def score_columns(self, rows: Matrix, fitted: bool = False) -> dict[str, Any]:
        """Scores, T² and SPE of complete rows. SPE is absent where no component is discarded."""
        analysed = self.pca.standardize(rows)
        scores = distances.project(analysed, self.pca.vectors[:, : self.k])
        columns = frames.named(frames.component_keys(self.k), scores)
        columns |= distances.t2_and_spe(self.pca, analysed, scores, fitted)
        if self.rotation is not None:
            columns |= frames.named(frames.component_keys(self.k, "RC"), scores @ self.turn(self.k))
        if self.centres is not None:
            columns[SEGMENT] = np.where(
                np.isnan(scores[:, 0]), np.nan, clusters.nearest(scores, self.centres) + 1
            )
        return columns

    def open(self, data: Source, options: Mapping[str, Any]) -> Table:
        """New rows, read as the model's own were."""
        return open_table(data, build(ReadOptions, options), self.preparation.conventions)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which every later release opens.

        Example:
            model.save("model.json")
        """
        saved = storage.encode(**{field.name: getattr(self, field.name) for field in fields(self)})
        write_bytes(Path(path), saved)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Open a model that `save` or `--save-model` wrote.

        Example:
            model = pcareport.Model.load("model.json")
        """
        return cls(**storage.read(Path(path)))

    def _score_new(self, rows: Matrix) -> dict[str, Any]:
        filled = self.imputer.fill(rows)
        if filled is not rows:
            filled[~np.isfinite(rows).any(axis=1)] = np.nan
        limits = {
            key: np.full(len(rows), np.nan if limit is None else limit) for key, limit in self.limits.items()
        }
        return self.score_columns(filled) | limits

    def _apply(
        self, data: Source, options: Mapping[str, Any] | None, preparation: Preparation, convert: Convert
    ) -> pl.DataFrame | pl.LazyFrame:
        """Without `options`, the data is the model's own output, and is read plainly."""
        if isinstance(data, np.ndarray) and data.ndim == 2:
            needed = tuple(dict.fromkeys(preparation.sources))
            if data.shape[1] != len(needed):
                raise DataError(
                    f"The array has {data.shape[1]} columns, and the model needs {len(needed)}. "
                    f"An array has no names, so give exactly these, in order: {quoted(needed)}."
                )
            data = pl.DataFrame(frames.named(needed, data.astype(str) if data.dtype == object else data))

        def eagerly(source: Source) -> pl.DataFrame:
            if isinstance(source, pl.DataFrame) and source.is_empty():
                return eagerly(source.clear(1)).clear()
            table = open_table(source, ReadOptions()) if options is None else self.open(source, options)
            return pl.concat(part for part, _ in self._stream(table, preparation, convert))

        if isinstance(data, pl.LazyFrame):
            schema = eagerly(pl.DataFrame(schema=data.collect_schema())).schema
            return data.map_batches(eagerly, schema=schema, streamable=not preparation.changes)
        return eagerly(data)

    def _stream(
        self, table: Table, preparation: Preparation, convert: Convert
    ) -> Iterator[tuple[pl.DataFrame, ReadLog]]:
        label = locate([self.label], table.names, table.name)[0] if self.label else None
        for batch in preparation.batches(table, texts=[] if label is None else [label]):
            rows = matrix(batch.columns)
            if np.isinf(rows).any():
                rows = np.where(np.isinf(rows), np.nan, rows)
            labels = None if label is None else batch.texts.to_series().alias(self.label or "")
            yield frames.scored(labels, convert(rows)), batch.log


def _level_codes(category: Category, cells: pl.Series) -> pl.Series:
    return pl.Series(category.codes(cells))
