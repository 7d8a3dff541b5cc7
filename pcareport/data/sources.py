"""From whatever the user hands over to a Table."""

import codecs
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from io import IOBase
from typing import Any, Protocol, TypeAlias

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data.cell_table import CellTable, side_by_side
from pcareport.data.conventions import Conventions
from pcareport.data.files import File
from pcareport.data.formats.delimited import read_delimited
from pcareport.data.formats.frames import FrameTable, from_memory
from pcareport.data.layout.sheet import SheetTable
from pcareport.data.limits import reading
from pcareport.data.stack import Stack, joined
from pcareport.data.table import Table
from pcareport.data.values.dates import to_times
from pcareport.data.values.numbers import is_missing, plain
from pcareport.errors import DataError
from pcareport.options import ReadOptions, build, keywords


class _ArrowStream(Protocol):
    """pandas frames and Arrow tables, without importing either."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = (
    pl.DataFrame
    | pl.LazyFrame
    | _ArrowStream
    | np.ndarray
    | str
    | os.PathLike[str]
    | Sequence[Any]
    | Mapping[str, Any]
    | Table
)


def open_table(source: Source, options: ReadOptions, conventions: Conventions | None = None) -> Table:
    """`conventions` are those of a table that was read before. Options that the user gives win over them."""
    if isinstance(source, Table):
        return source
    if conventions:
        marks = {column.decimal for column in conventions.columns.values()}
        options = structs.replace(
            options,
            missing_values=tuple(dict.fromkeys((*conventions.missing_values, *options.missing_values))),
            decimal=options.decimal or (marks.pop() if len(marks) == 1 else None),
        )
    if isinstance(source, str | os.PathLike):
        return _open_file(source, options)
    one_column = hasattr(source, "to_frame")  # a polars or pandas Series
    if one_column or isinstance(source, IOBase):
        raise DataError(
            f"A {type(source).__name__} is not a table. Give a data frame, a 2-D array or a path."
        )
    if isinstance(source, Iterator) and not hasattr(source, "__arrow_c_stream__"):
        source = list(source)
    if isinstance(source, Sequence) and all(isinstance(item, str | os.PathLike) for item in source):
        if not source:
            raise DataError("There is nothing to read. Give at least one file or row.")
        if len(source) == 1:
            return _open_file(source[0], options)
        return Stack([os.fspath(item) for item in source], partial(_open_file, options=options), options)
    with reading("The table"):
        return from_memory(source, options)


def _open_file(path: str | os.PathLike[str], options: ReadOptions) -> CellTable:
    """The format goes by the first bytes, since suffixes often mislead."""
    file = File(path)
    typed = partial(FrameTable, options=options, file=file)
    start = file.start.removeprefix(codecs.BOM_UTF8).lstrip()
    with reading(file.name):
        if re.match(rb"PAR1(?![ -~\t\r\n])", file.start):
            return typed(pl.scan_parquet(file.path, glob=False, hive_partitioning=False), form="Parquet")
        if file.start.startswith(b"ARROW1\0"):
            return typed(pl.scan_ipc(file.path, glob=False, hive_partitioning=False), form="Arrow")
        if file.start.startswith(b"\xff\xff\xff\xff"):
            if not (stream := file.path.read_bytes()).endswith(b"\xff\xff\xff\xff\0\0\0\0"):
                raise DataError(f"{file.name} cannot be read: the stream is cut short. Export it again.")
            return typed(pl.read_ipc_stream(stream), form="Arrow")
        if re.match(rb'\{\s*"', start):
            return typed(_scan_json_lines(file), form="JSON Lines")
        if file.start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            from pcareport.data.formats.workbook import read_workbook

            return SheetTable(read_workbook(file, options), file, options)
        if re.match(rb"(?i)<(?:\?xml|!doctype|html|table)|%PDF|\[\s*[\[{]", start):
            raise DataError(f"{file.name} is a document, not a table. Export it as CSV, JSON Lines or Excel.")
        return SheetTable(read_delimited(file, options), file, options)


def _scan_json_lines(file: File) -> pl.LazyFrame:
    """Every line has a say in the types, so that a late key or word is not lost."""
    # This scan takes a path for a pattern, and knows no byte-order mark.
    with file.path.open("rb", buffering=0) as stream:
        source = (
            stream.read().removeprefix(codecs.BOM_UTF8) if file.start.startswith(codecs.BOM_UTF8) else stream
        )
        schema = pl.scan_ndjson(source, infer_schema_length=None).collect_schema()
        return pl.scan_ndjson(source, schema=schema)


@keywords(ReadOptions)
def read(source: Source, **options: Any) -> pl.DataFrame:
    """The table as pcareport understands it: numbers as numbers, dates as dates, and the rest as text.

    A column of dates that could be read in two ways stays text.

    Example:
        frame = pcareport.read("sales.xlsx", sheet="2026")
    """
    settings = build(ReadOptions, options)
    table = open_table(source, settings)
    # A column with no value in the head may have some later, so its kind is settled once it is read.
    numbers = [index for index, kind in enumerate(table.kinds) if kind == "number"]
    texts = [index for index, kind in enumerate(table.kinds) if kind != "number"]
    batches = list(table.batches(numbers, texts))
    columns = dict(zip(numbers, joined([batch.numbers for batch in batches]), strict=True))
    for index, cells in zip(texts, joined([batch.texts for batch in batches]), strict=True):
        columns[index] = _typed(cells.alias("cell"), table.kinds[index], settings)
    frame = side_by_side([columns[index] for index in range(len(columns))]).fill_nan(None)
    frame.columns = list(table.names)
    return frame


def _typed(cells: pl.Series, kind: str, options: ReadOptions) -> pl.Series:
    if kind == "empty":
        filled = cells.to_frame().filter(~is_missing(plain(cells), options.missing_values))
        late = FrameTable(filled, ReadOptions()).kinds[0] if filled.height else "number"
        if late == "number":
            table = FrameTable(cells.to_frame(), structs.replace(options, last_row=None))
            return next(table.batches([0])).numbers.to_series()
        kind = late
    if kind == "date":
        with suppress(DataError):
            clock, instant = to_times(cells, options, "")
            if instant.count():
                return instant if instant.count() == clock.count() else cells
            return clock.dt.date() if (clock == clock.dt.truncate("1d")).all() else clock
    return cells
