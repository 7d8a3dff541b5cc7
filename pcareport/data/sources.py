"""From whatever the user hands over to a Table."""

import codecs
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from io import IOBase
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data import reshape
from pcareport.data.cell_table import CellTable
from pcareport.data.chunks import column_stack, joined
from pcareport.data.conventions import NO_CONVENTIONS, Conventions
from pcareport.data.files import File
from pcareport.data.formats import typed
from pcareport.data.formats.delimited import read_delimited
from pcareport.data.formats.frames import Frame, FrameTable
from pcareport.data.formats.memory import from_memory
from pcareport.data.layout.layout_table import LayoutTable
from pcareport.data.layout.totals import without_totals
from pcareport.data.limits import reading
from pcareport.data.missing import MissingCodesTable
from pcareport.data.names import locate
from pcareport.data.stack import Stack
from pcareport.data.table import Table
from pcareport.data.values.dates import to_times
from pcareport.data.values.numbers import is_missing, normalize
from pcareport.errors import DataError
from pcareport.options import Options, ReadOptions, build, keywords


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
    saved = conventions or NO_CONVENTIONS
    options = saved.under(options)
    transpose = options.transpose or saved.transpose
    # Before a table is transposed, its rows are variables, and one of those may well be a total.
    before = (
        structs.replace(options, as_written=("totals", "percent", "words"), scale=())
        if transpose
        else options
    )
    if options.pivot or saved.pivot:
        before = structs.replace(before, as_written=(*before.as_written, "currencies"))
    table = _open(source, before, NO_CONVENTIONS if transpose else saved)
    if transpose:
        table = reshape.transposed(table, options, saved)
    pivot = options.pivot
    if pivot is None and saved.pivot and locate([saved.pivot], table.names, table.name) != [None]:
        pivot = saved.pivot
    if conventions is None and not pivot and _is_for_analysis(options):
        table, pivot = _checked(table, options)
    if pivot:
        table = reshape.pivoted(table, pivot, options, saved)
    return table if "codes" in options.as_written else MissingCodesTable(table, conventions)


def _is_for_analysis(options: ReadOptions) -> TypeGuard[Options]:
    """A history, whose options have a date, is rightly long."""
    return isinstance(options, Options) and not hasattr(options, "date")


def _checked(table: Table, options: Options) -> tuple[Table, str | None]:
    """With the column to pivot on, unless the user's choice of columns shows that the table is as meant."""
    if "matrix" not in options.as_written:
        reshape.refuse_matrix(table)
    if isinstance(table, FrameTable) and "totals" not in options.as_written and not options.last_row:
        table = without_totals(table)
    if options.pivot is not None:
        return table, None
    chosen = options.columns or options.group or options.supplementary or options.exclude
    if not chosen and getattr(options, "categories", None) != "analyse":
        across = reshape.long_form(table)
        if across and across != options.label:
            return table, across
    return reshape.with_indicator(table), None


def _open(source: Source, options: ReadOptions, saved: Conventions) -> Table:
    if isinstance(source, str | os.PathLike):
        return _open_file(File(source), options, saved)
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
            return _open_file(File(source[0]), options, saved)
        return Stack([os.fspath(item) for item in source], _open_file, options, saved)
    with reading("The table"):
        return FrameTable(from_memory(source), options, saved)


def _open_file(file: File, options: ReadOptions, saved: Conventions) -> CellTable:
    """The format goes by the first bytes, since suffixes often mislead."""
    framed = partial(FrameTable, options=options, saved=saved, file=file)
    start = file.start.removeprefix(codecs.BOM_UTF8).lstrip()
    with reading(file.name), file.unchanged():
        if re.match(rb"PAR1(?![ -~\t\r\n])", file.start):
            return framed(typed.read_parquet(file))
        if file.start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
            return framed(typed.read_arrow(file))
        if re.match(rb'\{\s*"', start):
            return framed(typed.read_json_lines(file))
        if labelled := re.match(rb"(\$FL[23]@)|<stata_dta>|[h-s][\x01\x02]\x01\x00", file.start):
            from pcareport.data.formats.labelled import read_labelled

            return framed(read_labelled(file, "SPSS" if labelled[1] else "Stata", options))
        if file.start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            from pcareport.data.formats.workbook import read_workbook

            return LayoutTable(read_workbook(file, options, saved), file, options, saved)
        if re.match(rb"(?i)<(?:\?xml|!doctype|html|table)|%PDF|\[\s*[\[{]", start):
            raise DataError(f"{file.name} is a document, not a table. Export it as CSV, JSON Lines or Excel.")
        return LayoutTable(read_delimited(file, options, saved.version), file, options, saved)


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
    frame = column_stack([columns[index] for index in range(len(columns))]).fill_nan(None)
    frame.columns = list(table.names)
    return frame


def _typed(cells: pl.Series, kind: str, options: ReadOptions) -> pl.Series:
    if kind == "empty":
        filled = cells.to_frame().filter(~is_missing(normalize(cells), options.missing_values))
        late = (
            FrameTable(Frame(filled), ReadOptions(), NO_CONVENTIONS).kinds[0] if filled.height else "number"
        )
        if late == "number":
            table = FrameTable(
                Frame(cells.to_frame()), structs.replace(options, last_row=None, scale=()), NO_CONVENTIONS
            )
            return next(table.batches([0])).numbers.to_series()
        kind = late
    if kind == "date":
        with suppress(DataError):
            clock, instant = to_times(cells, options, "")
            if instant.count():
                return instant if instant.count() == clock.count() else cells
            return clock.dt.date() if (clock == clock.dt.truncate("1d")).all() else clock
    return cells
