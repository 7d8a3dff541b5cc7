"""From whatever the user hands over to a Table."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from pcareport.data.table import HEAD_ROWS, Batch, Kind, Table
from pcareport.notes import Note
from pcareport.options import ReadOptions, build

Source: TypeAlias = Any


class _FrameTable(Table):
    def __init__(self, frame: pl.DataFrame, path: Path | None = None) -> None:
        self._frame = frame
        self.name, self.paths = (path.name, (path,)) if path else ("", ())
        self.unnamed = frozenset(i for i, name in enumerate(frame.columns) if not name)
        self.names = tuple(name or f"column {i + 1}" for i, name in enumerate(frame.columns))
        kinds: list[Kind] = [
            "number" if t.is_numeric() else "date" if t.is_temporal() else "text" for t in frame.dtypes
        ]
        self.kinds = tuple(kinds)
        self.streamed, self.expected_rows = False, frame.height

    def _batch(self, frame: pl.DataFrame, numbers: Sequence[int], texts: Sequence[int]) -> Batch:
        values = frame if list(numbers) == list(range(frame.width)) else frame[:, list(numbers)]
        if any(self.kinds[i] != "number" for i in numbers):
            values = values.cast(pl.Float64, strict=False)
        words = pl.DataFrame({str(k): frame.to_series(i).cast(pl.String) for k, i in enumerate(texts)})
        return Batch(values, words)

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        return self._batch(self._frame.head(HEAD_ROWS), numbers, texts)

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        yield self._batch(self._frame, numbers, texts)

    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        cells = self._frame.to_series(column)
        return cells.str.to_date() if cells.dtype == pl.String else cells.cast(pl.Date)

    def notes(self) -> tuple[Note, ...]:
        return ()


def open_table(source: Source, options: ReadOptions) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.suffix == ".parquet":
            return _FrameTable(pl.read_parquet(path, glob=False), path)
        return _FrameTable(pl.read_csv(path, glob=False, null_values="NA", infer_schema_length=None), path)
    if isinstance(source, pl.LazyFrame):
        return _FrameTable(source.collect())
    if isinstance(source, np.ndarray | list):
        array = np.asarray(source, dtype=float)
        return _FrameTable(pl.DataFrame(array, [f"x{i + 1}" for i in range(array.shape[1])], orient="row"))
    return _FrameTable(pl.DataFrame(source))


def read(source: Source, **options: Any) -> pl.DataFrame:
    table = open_table(source, build(ReadOptions, options))
    assert isinstance(table, _FrameTable)
    return table._frame
