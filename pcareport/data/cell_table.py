"""The Table that every single source shares: cells in, numbers, text and dates out."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pcareport.data.conventions import ColumnConventions, Conventions
from pcareport.data.limits import reading
from pcareport.data.read_log import EMPTY_LOG, LONGEST_EXAMPLE, ReadLog, StrayCells
from pcareport.data.table import HEAD_ROWS, Batch, Table
from pcareport.data.values.dates import to_days
from pcareport.data.values.numbers import PADDING, end_to_end, is_missing, plain, to_numbers
from pcareport.data.values.type_inference import ColumnKind, TypeCounts
from pcareport.errors import DataError
from pcareport.options import ReadOptions

Types = Mapping[int, type[pl.DataType]]
_SIGNED, _UNSIGNED = (pl.Int8, pl.Int16, pl.Int32, pl.Int64), (pl.UInt8, pl.UInt16, pl.UInt32)
NUMERIC = frozenset((pl.Float32, pl.Float64, *_SIGNED, *_UNSIGNED))
# numpy has no type for these, or none that they share with the others.
_AS_FLOAT = (pl.Decimal, pl.Float16, pl.UInt64, pl.Int128, pl.UInt128)
_KINDS: dict[type, ColumnKind] = dict.fromkeys((*NUMERIC, *_AS_FLOAT), "number")
_KINDS |= {pl.Date: "date", pl.Datetime: "date", pl.Null: "empty"}
_TEXTUAL = (pl.String, pl.Categorical, pl.Enum)
MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows, and the line or row of the source that each came from."""

    cells: pl.DataFrame
    lines: NDArray[np.int64] | range
    log: ReadLog = EMPTY_LOG

    def head(self, count: int) -> "Chunk":
        return (
            Chunk(self.cells.head(count), self.lines[:count], self.log) if count < len(self.lines) else self
        )

    def where(self, keep: NDArray[np.bool_]) -> "Chunk":
        if keep.all():
            return self
        return Chunk(self.cells.filter(pl.Series(keep)), np.asarray(self.lines)[keep], self.log)

    def logged(self, log: ReadLog) -> "Chunk":
        return Chunk(self.cells, self.lines, self.log + log)


def as_text(column: pl.Series) -> pl.Series:
    column = column.alias("cell")
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif isinstance(column.dtype, pl.Datetime):
        form = "%Y-%m-%d %H:%M:%S%.f" + ("%:z" if column.dtype.time_zone else "")
        column = column.dt.to_string(form).str.replace(MIDNIGHT, "$1")
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        column = pl.Series(
            "cell", [None if cell is None else str(cell) for cell in column.to_list()], pl.String
        )
    column = column.cast(pl.String).str.strip_chars(PADDING)
    return column.set(column.eq_missing(""), None)


def side_by_side(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([column.alias(str(index)) for index, column in enumerate(columns)])


class CellTable(Table):
    """A subclass finds the rows. Its `first` rows decide what each column holds."""

    usual_mark: str | None = None
    """The decimal mark to assume where the table itself does not show one."""

    def __init__(
        self, first: Chunk, options: ReadOptions, codes: int = 0, separator: str | None = None
    ) -> None:
        """The first `codes` columns name the rows, so they are no measurements whatever they hold."""
        self._options, self._head = options, first.head(HEAD_ROWS)
        self._keys = first.cells.columns
        types = list(map(type, first.cells.dtypes))
        self._all_numeric = NUMERIC.issuperset(types)
        kinds: list[ColumnKind] = [_KINDS.get(dtype, "text") for dtype in types]
        typed_in = (
            [] if self._all_numeric else [index for index, dtype in enumerate(types) if dtype in _TEXTUAL]
        )
        self._counts = TypeCounts(len(types), options.missing_values, separator)
        self._count_forms(first, typed_in)
        for index in typed_in:
            kinds[index] = self._counts.kind(index)
        for index in (*range(codes), *(index for index in typed_in if types[index] is not pl.String)):
            kinds[index] = "code" if kinds[index] == "number" else kinds[index]
        self.kinds = tuple(kinds)
        self._written = [index for index in typed_in if kinds[index] == "number"]
        if typed_in and re.search("[ぁ-ヿ一-鿿ｦ-ﾟ]", "".join(self.names)):
            self.usual_mark = "."

    @abstractmethod
    def _chunks(self, wanted: Sequence[int], types: Types) -> Iterator[Chunk]:
        """Every row, with at least the `wanted` columns. Those in `types` may be parsed on the way."""

    @property
    def source(self) -> str:
        return self.name or "The table"

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        with reading(self.source):
            return self._batch(self._head, numbers, texts)

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        with reading(self.source):
            wanted, types = ([*numbers, *texts], self._clean(numbers, texts)) if self.streamed else ([], {})
            for rows in self._chunks(wanted, types):
                yield self._batch(rows, numbers, texts)

    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        with reading(self.source):
            cells = pl.concat(
                rows.cells[self._keys[column]].alias("cell") for rows in self._chunks([column], {})
            )
            cells = cells if cells.dtype in (pl.Date, pl.Datetime) else as_text(cells)
            where = f'Column "{self.names[column]}" of {self.name or "the table"}'
            return to_days(cells, self._options, timezone, where).alias(self.names[column])

    def conventions(self, log: ReadLog, columns: Sequence[int]) -> Conventions:
        marks = self._marks()
        written = {p: marks[p] for p in set(columns).intersection(self._written)}
        return Conventions(
            missing_values=tuple(self._options.missing_values),
            columns={
                self.names[p]: ColumnConventions(decimal="," if mark == "," else ".")
                for p, mark in sorted(written.items())
                if mark
            },
        )

    def marks_used(self) -> list[str]:
        marks = self._marks() if self._written else []
        return sorted({mark for index in self._written if (mark := marks[index])})

    def _marks(self) -> Sequence[str | None]:
        given = self._options.decimal
        return [given] * len(self._keys) if given else self._counts.marks(self.usual_mark)

    def _count_forms(self, rows: Chunk, positions: Sequence[int]) -> None:
        present = set(rows.cells.columns) if positions else set()
        positions = [index for index in positions if self._keys[index] in present]
        columns = zip(positions, self._pick(rows.cells, positions), strict=True)
        written = {
            index: column if column.dtype == pl.String else column.cast(pl.String)
            for index, column in columns
            if column.dtype in _TEXTUAL
        }
        self._counts.add(list(written), list(written.values()))

    def _clean(self, numbers: Sequence[int], texts: Sequence[int]) -> Types:
        """The columns whose head needs no clean-up. Until its mark is known, only whole numbers are safe."""
        positions = sorted(set(numbers).intersection(self._written).difference(texts))
        if not positions:
            return {}
        cells, marks = self._pick(self._head.cells, positions), self._marks()
        failed = np.subtract(
            cells.cast(pl.Float64, strict=False).null_count().row(0), cells.null_count().row(0)
        )
        return {
            index: pl.Float64 if marks[index] == "." else pl.Int64
            for index, count in zip(positions, failed, strict=True)
            if not count and (marks[index] == "." or not self._counts.has_marks(index))
        }

    def _pick(self, cells: pl.DataFrame, positions: Sequence[int]) -> pl.DataFrame:
        if len(positions) == len(self._keys) and list(positions) == list(range(len(positions))):
            return cells
        keys = [self._keys[index] for index in positions]
        return cells[keys] if len(set(keys)) == len(keys) > 0 else side_by_side([cells[key] for key in keys])

    def _batch(self, rows: Chunk, numbers: Sequence[int], texts: Sequence[int]) -> Batch:
        strays: list[StrayCells] = []
        values = self._pick(rows.cells, numbers)
        if not (self._all_numeric or NUMERIC.issuperset(map(type, values.dtypes))):
            values = side_by_side(self._numbers(rows, numbers, values.get_columns(), strays))
        if self._options.missing_values and numbers:
            spelled = pl.Series(self._options.missing_values)
            codes = to_numbers(spelled, ".").fill_null(to_numbers(spelled, ",")).drop_nulls().to_list()
            values = (
                values.select(pl.when(~pl.all().cast(pl.Float64).is_in(codes)).then(pl.all()))
                if codes
                else values
            )
        log = rows.log + ReadLog(decimal_marks=tuple(self.marks_used()), stray_cells=tuple(strays))
        return Batch(values, side_by_side([as_text(rows.cells[self._keys[index]]) for index in texts]), log)

    def _numbers(
        self, rows: Chunk, positions: Sequence[int], columns: list[pl.Series], strays: list[StrayCells]
    ) -> list[pl.Series]:
        height, marks = len(rows.lines), self._marks()
        by_mark: dict[str, list[int]] = {}
        for slot, column in enumerate(columns):
            if column.dtype in (*_AS_FLOAT, pl.Boolean):
                columns[slot] = column.cast(pl.Float64)
            elif type(column.dtype) not in NUMERIC:
                columns[slot] = column if column.dtype == pl.String else as_text(column)
                if (
                    marks[positions[slot]] is None
                    and columns[slot].alias("").str.contains("[.,．，][0-9０-９]").any()
                ):
                    marks = self._settle(rows, positions[slot])
                by_mark.setdefault(marks[positions[slot]] or ".", []).append(slot)
        for mark, slots in by_mark.items():
            cells = end_to_end([columns[slot] for slot in slots])
            values = to_numbers(cells, mark)
            for order, slot in enumerate(slots):
                columns[slot] = values.slice(order * height, height)
            if values.null_count() == cells.null_count():
                continue
            failed = (values.is_null() & cells.is_not_null()).arg_true()
            places = failed.filter(
                ~is_missing(plain(cells.gather(failed)), self._options.missing_values)
            ).to_numpy()
            for order, first, count in zip(
                *np.unique(places // height, return_index=True, return_counts=True), strict=True
            ):
                position, place = positions[slots[order]], int(places[first])
                line, example = int(rows.lines[place % height]), cells[place].strip(PADDING)[:LONGEST_EXAMPLE]
                strays.append(StrayCells(self.names[position], int(count), line, example, self.name))
        return columns

    def _settle(self, rows: Chunk, position: int) -> Sequence[str | None]:
        """Look as far as it takes for a cell that shows a column's decimal mark."""
        cells = as_text(rows.cells[self._keys[position]])
        differ = to_numbers(cells, ".").ne_missing(to_numbers(cells, ",")).arg_true()
        if differ.is_empty():
            return self._marks()
        everything = sorted({position, *self._written})
        self._count_forms(rows, everything)
        if self._marks()[position] is None:
            for more in self._chunks(everything, {}):
                self._count_forms(more, everything)
                if self._marks()[position]:
                    break
        if self._marks()[position] is None:
            raise DataError(
                f"{self.source}, {'line' if self.name else 'row'} {rows.lines[differ[0]]:,}: "
                f'"{cells[differ[0]]}" in column "{self.names[position]}" is ambiguous: nothing settles '
                'whether the decimal mark is a point or a comma. Give --decimal "." or --decimal ",".'
            )
        return self._marks()
