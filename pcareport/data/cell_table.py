"""The Table that every single source shares: cells in, numbers, text and dates out."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data.chunks import Chunk, Types, as_text, column_stack
from pcareport.data.conventions import NO_CONVENTIONS, Conventions
from pcareport.data.limits import reading
from pcareport.data.read_log import LONGEST_EXAMPLE, ReadLog, Reinterpreted, StrayCells
from pcareport.data.table import Batch, Table
from pcareport.data.values import scales
from pcareport.data.values.dates import to_days
from pcareport.data.values.decimal_mark import MarkHints, decimal_marks
from pcareport.data.values.durations import are_durations
from pcareport.data.values.notation import DASH, UNSETTLED, Cells, Notation
from pcareport.data.values.numbers import (
    PADDING,
    concatenate,
    is_missing,
    normalize,
    spelled_codes,
    to_numbers,
)
from pcareport.data.values.type_inference import ColumnKind, TypeCounts
from pcareport.data.values.units import common_unit
from pcareport.errors import DataError
from pcareport.options import ReadOptions

_SIGNED, _UNSIGNED = (pl.Int8, pl.Int16, pl.Int32, pl.Int64), (pl.UInt8, pl.UInt16, pl.UInt32)
NUMERIC = frozenset((pl.Float32, pl.Float64, *_SIGNED, *_UNSIGNED))
# numpy has no type for these, or none that they share with the others.
_AS_FLOAT = (pl.Decimal, pl.Float16, pl.UInt64, pl.Int128, pl.UInt128)
_COLUMN_KINDS: dict[type, ColumnKind] = dict.fromkeys((*NUMERIC, *_AS_FLOAT), "number")
_COLUMN_KINDS |= {pl.Date: "date", pl.Datetime: "date", pl.Null: "empty"}
_TEXTUAL = (pl.String, pl.Categorical, pl.Enum)


class CellTable(Table):
    """A subclass finds the rows. The `evidence`, which is all of them or a sample, decides what they hold."""

    def __init__(
        self,
        evidence: Chunk,
        options: ReadOptions,
        saved: Conventions = NO_CONVENTIONS,
        hints: MarkHints | None = None,
        row_names: Sequence[int] = (),
        ordered: Mapping[int, Sequence[str]] | None = None,
    ) -> None:
        """`row_names` are no measurements whatever they hold. `ordered` has the levels of ordinal columns."""
        self._options, self._evidence, self._head = options, evidence, evidence.sample()
        self._widest_head: dict[tuple[int, ...], Batch] = {}
        self._keys = evidence.cells.columns
        types = evidence.types
        self._all_numeric = NUMERIC.issuperset(types)
        textual = [] if self._all_numeric else [p for p, dtype in enumerate(types) if dtype in _TEXTUAL]
        known = {p: saved.column(name) for p, name in enumerate(self.names)} if saved.columns else {}
        known = {position: column for position, column in known.items() if column is not UNSETTLED}
        self._notation = Notation(self.names, dict(known), options, self.source)
        self._hints = replace(
            hints or MarkHints(names=self.names),
            given=options.decimal,
            saved={position: column.decimal for position, column in known.items() if column.decimal},
        )
        self._types = TypeCounts(len(types), options.missing_values)
        self._count_forms(evidence, textual)

        kinds: list[ColumnKind] = ["number"] * len(types)
        if not self._all_numeric:
            kinds = [_COLUMN_KINDS.get(dtype, "text") for dtype in types]
        inferred = self._types.kinds(options.as_written) if textual else []
        for position in textual:
            coded = inferred[position] == "number" and types[position] is not pl.String
            kinds[position] = "code" if coded else inferred[position]
        self._written = [position for position in textual if kinds[position] == "number"]
        self._unsettled = set(self._written)
        counts = self._types.counts
        # A few words among whole numbers may be the ends of a scale.
        ends = (counts["digits"] == counts["number"]) & (counts["number"] < counts["filled"])
        words = [p for p in textual if kinds[p] == "text" or (kinds[p] == "number" and ends[p])]
        words = sorted(set(words).difference(row_names, self.categories))
        ordered = {p: levels for p, levels in (ordered or {}).items() if p not in row_names}
        for position in (
            self._find_units(words) + self._find_measures(words, ordered) + self._find_durations(types)
        ):
            kinds[position] = "number"
        for position in row_names:
            kinds[position] = "code" if kinds[position] == "number" else kinds[position]
        self.kinds = tuple(kinds)
        if "percent" not in options.as_written:
            for position in np.flatnonzero(self._types.counts["percent"]).tolist():
                if kinds[position] == "number" and not self._notation[position].span:
                    self._notation.settle(position, unit="%")
        self.percent = frozenset(p for p, column in self._notation.known.items() if column.unit == "%")

    @abstractmethod
    def _chunks(self, wanted: Sequence[int], types: Types) -> Iterator[Chunk]:
        """Every row, with at least the `wanted` columns. Those in `types` may be parsed on the way."""

    def _stored(self, rows: Chunk, positions: Sequence[int]) -> pl.Series | None:
        """The numbers that the source holds as such behind these columns' text, end to end."""
        return None

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        # Several rules ask for all the numbers, which is slow for a very wide table.
        if not texts and (batch := self._widest_head.get(tuple(numbers))):
            return batch
        with reading(self.source):
            batch = self._batch(self._head, numbers, texts)
        if not texts and all(len(numbers) > len(kept) for kept in self._widest_head):
            self._widest_head = {tuple(numbers): batch}
        return batch

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        with reading(self.source):
            wanted, types = (
                ([*numbers, *texts], self._parse_types(numbers, texts)) if self.streamed else ([], {})
            )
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

    def conventions(self, columns: Sequence[int]) -> Conventions:
        spans = {}
        if "percent" not in self._options.as_written:
            # A column that cannot be read is refused when it is asked for, and may never be.
            with suppress(DataError):
                spans = self._spans([p for p in columns if self.kinds[p] == "number"])
        noted = {*self._notation.known, *self._written, *spans}
        found = {position: self._notation[position] for position in columns if position in noted}
        found |= {p: structs.replace(found[p], span=span) for p, span in spans.items() if not found[p].span}
        for position in set(self._written).intersection(columns):
            found[position] = structs.replace(found[position], decimal=self._marks[position])
        return Conventions(
            missing_values=tuple(self._options.missing_values),
            as_written=tuple(self._options.as_written),
            columns={self.names[position]: column for position, column in found.items()},
        )

    def has_one_mark(self) -> bool:
        marks = {self._marks[position] for position in self._written if self._types.has_marks(position)}
        counts = self._types.counts[self._written]
        return None not in marks and not (counts["point"].any() and counts["comma"].any())

    def _spans(self, numeric: Sequence[int]) -> dict[int, tuple[float, float]]:
        """Of the percentages, and of the columns that may be fractions."""
        values = self.head(numeric).values
        # The first rows rule out most columns, which keeps a very wide table cheap.
        maybe = ~(np.abs(values[:32]) > 1.5).any(axis=0) | np.isin(numeric, list(self.percent))
        shares, sizes = np.compress(maybe, numeric).tolist(), np.abs(values[:, maybe])
        if not shares:
            return {}
        sizes[(sizes == 0) | np.isinf(sizes)] = np.nan
        spans = zip(shares, np.fmin.reduce(sizes).tolist(), np.fmax.reduce(sizes).tolist(), strict=True)
        return {p: (low, high) for p, low, high in spans if low < (np.inf if p in self.percent else 1)}

    @cached_property
    def _marks(self) -> Sequence[str | None]:
        return decimal_marks(self._types, self._hints)

    def _count_forms(self, rows: Chunk, positions: Sequence[int]) -> None:
        present = set(rows.cells.columns) if positions else set()
        positions = [index for index in positions if self._keys[index] in present]
        columns = zip(positions, self._select(rows.cells, positions), strict=True)
        written = {
            index: column if column.dtype == pl.String else column.cast(pl.String)
            for index, column in columns
            if column.dtype in _TEXTUAL
        }
        if written:
            self._types.add(list(written), list(written.values()), self._stored(rows, list(written)))
            vars(self).pop("_marks", None)

    def _find_measures(self, words: Sequence[int], ordered: Mapping[int, Sequence[str]]) -> list[int]:
        """The columns of text that are numbers all the same: answers on a scale, and what was read before."""
        answers: dict[int, set[str]] = {}
        found: dict[int, scales.Scale] = {}
        given = scales.given_scales(self._options.scale)
        for position in words:
            cells = self._evidence.cells.to_series(position).cast(pl.String)
            if cells.head(100).n_unique() <= 2 * scales.MOST_ANSWERS:
                uses = cells.alias("cell").value_counts()
                if uses.height <= 2 * scales.MOST_ANSWERS:
                    uses = uses.filter(~is_missing(normalize(uses["cell"]), self._options.missing_values))
                    answers[position] = scales.answers_among(dict(uses.rows()))
        for position, own in answers.items():
            for scale in given:
                if 2 * len(own & scale.values.keys()) > len(own):
                    found.setdefault(position, scale)
        if given and not found:
            raise DataError(
                f"No column of {self.name or 'the table'} holds the answers of --scale. Check them."
            )
        if "words" not in self._options.as_written:
            usual = scales.find_scales(answers) | {
                p: scales.in_order(levels) for p, levels in ordered.items()
            }
            found = {p: scale for p, scale in usual.items() if not self._notation[p].scale} | found
        for position, scale in found.items():
            self._notation.settle(position, scale=scale.values, ranks=scale.ranks)
        before = sorted(self._notation.known.keys() & set(words).difference(found, self._unsettled))
        return [*found, *(p for p in before if self._numbers(self._head, [p])[0][0].count())]

    def _find_units(self, words: Sequence[int]) -> list[int]:
        found = []
        for position in words if "units" not in self._options.as_written else ():
            cells = self._head.cells[self._keys[position]].cast(pl.String)
            if (
                self._notation[position].suffix
                or not cells.drop_nulls().head(5).str.contains(r"^\W*\d").any()
            ):
                continue
            cells = normalize(cells)
            if unit := common_unit(cells.filter(~is_missing(cells, self._options.missing_values))):
                self._notation.settle(position, suffix=unit)
                found.append(position)
        return found

    def _find_durations(self, types: Sequence[type]) -> list[int]:
        if self._all_numeric or "durations" in self._options.as_written:
            return []
        counts = self._types.counts
        found = [position for position, dtype in enumerate(types) if dtype is pl.Duration]
        for position in np.flatnonzero(counts["duration"] > 0.7 * counts["filled"]).tolist():
            if are_durations(
                self.names[position], normalize(self._evidence.cells[:, position].cast(pl.String))
            ):
                found.append(position)
        for position in found:
            self._notation.settle(position, unit="s")
        return found

    def _parse_types(self, numbers: Sequence[int], texts: Sequence[int]) -> Types:
        """The columns whose head needs no clean-up. Until its mark is known, only whole numbers are safe."""
        positions = sorted(set(numbers).intersection(self._written).difference(texts))
        if not positions:
            return {}
        cells, marks = self._select(self._head.cells, positions), self._marks
        failed = np.subtract(
            cells.cast(pl.Float64, strict=False).null_count().row(0), cells.null_count().row(0)
        )
        return {
            index: pl.Float64 if marks[index] == "." else pl.Int64
            for index, count in zip(positions, failed, strict=True)
            if not count and (marks[index] == "." or not self._types.has_marks(index))
        }

    def _select(self, cells: pl.DataFrame, positions: Sequence[int]) -> pl.DataFrame:
        if len(positions) == len(self._keys) and list(positions) == list(range(len(positions))):
            return cells
        keys = [self._keys[index] for index in positions]
        return cells[keys] if len(set(keys)) == len(keys) > 0 else column_stack([cells[key] for key in keys])

    def _batch(self, rows: Chunk, numbers: Sequence[int], texts: Sequence[int]) -> Batch:
        # What the cells mean is settled on the evidence, whichever rows are asked for first.
        if self._unsettled and (unsettled := sorted(self._unsettled.intersection(numbers))):
            self._unsettled.difference_update(unsettled)
            if rows is not self._evidence:
                self._numbers(self._evidence, unsettled)
        values, log = self._select(rows.cells, numbers), rows.log
        typed = self._all_numeric or NUMERIC.issuperset(map(type, values.dtypes))
        if not typed or self.percent.intersection(numbers):
            columns, found = self._numbers(rows, numbers)
            values, log = column_stack(columns), log + found
        if numbers and (codes := spelled_codes(self._options.missing_values)):
            values = values.select(pl.when(~pl.all().cast(pl.Float64).is_in(codes)).then(pl.all()))
        marks = sorted({mark for position in self._written if (mark := self._marks[position])})
        return Batch(
            values,
            column_stack([as_text(rows.cells[self._keys[index]]) for index in texts]),
            log + ReadLog(decimal_marks=tuple(marks)),
        )

    def _numbers(self, rows: Chunk, positions: Sequence[int]) -> tuple[list[pl.Series], ReadLog]:
        columns, height = self._select(rows.cells, positions).get_columns(), len(rows.lines)
        by_mark: dict[str, list[int]] = {}
        unusual: dict[int, Cells] = {}
        changes = []
        for slot, (position, column) in enumerate(zip(positions, columns, strict=True)):
            if column.dtype == pl.Duration and self._notation[position].unit == "s":
                columns[slot] = column.dt.total_seconds(fractional=True)
                if len(filled := column.drop_nulls()):
                    first = filled[0]
                    changes.append(
                        Reinterpreted(
                            "duration", self.names[position], len(filled), str(first), first.total_seconds()
                        )
                    )
            elif type(column.dtype) in (*NUMERIC, *_AS_FLOAT, pl.Boolean):
                columns[slot] = column if type(column.dtype) in NUMERIC else column.cast(pl.Float64)
                if position in self.percent:
                    unusual[slot] = Cells(as_text(column), _writable(column), ".")
            else:
                columns[slot] = column if column.dtype == pl.String else as_text(column)
                by_mark.setdefault(self._mark(rows, position, columns[slot]), []).append(slot)
        for mark, slots in by_mark.items():
            cells = concatenate([columns[slot] for slot in slots])
            values = to_numbers(cells, mark)
            if (stored := self._stored(rows, [positions[slot] for slot in slots])) is not None:
                values = stored.fill_null(values)
            worded = self._worded(cells, values, height)
            for order, slot in enumerate(slots):
                text, columns[slot] = columns[slot], values.slice(order * height, height)
                if order in worded or positions[slot] in self.percent:
                    unusual[slot] = Cells(normalize(text.alias("cell")), _writable(columns[slot]), mark)
        changes += self._notation.read({positions[slot]: cells for slot, cells in unusual.items()})
        strays = []
        for slot, one in sorted(unusual.items()):
            columns[slot] = pl.Series(one.values, nan_to_null=True)
            strays += self._strays(rows, positions[slot], one)
        return columns, ReadLog(stray_cells=tuple(strays), reinterpreted=tuple(changes))

    def _worded(self, cells: pl.Series, values: pl.Series, height: int) -> set[int]:
        """Which of the columns, end to end, have a dash, or a cell that is neither digits nor missing."""
        odd = (cells.str.contains("[^-+0-9.,eE ]") | (values.is_null() & cells.is_not_null())).arg_true()
        if odd.is_empty():
            return set()
        text = normalize(cells.gather(odd))
        odd = odd.filter(~is_missing(text, self._options.missing_values) | text.str.contains(DASH))
        return set((odd // height).unique())

    def _strays(self, rows: Chunk, position: int, cells: Cells) -> list[StrayCells]:
        failed = np.flatnonzero(np.isnan(cells.values))
        failed = failed[~is_missing(cells.text.gather(failed), self._options.missing_values).to_numpy()]
        if not len(failed):
            return []
        example = str(rows.cells[int(failed[0]), self._keys[position]]).strip(PADDING)[:LONGEST_EXAMPLE]
        return [StrayCells(self.names[position], len(failed), int(rows.lines[failed[0]]), example, self.name)]

    def _mark(self, rows: Chunk, position: int, cells: pl.Series) -> str:
        """A column's decimal mark, for which the source is searched as far as it takes."""
        if self._marks[position] is None and len(self._ambiguous(rows, position, cells)):
            everything, example = sorted({position, *self._written}), ""
            for more in self._chunks(everything, {}):
                self._count_forms(more, everything)
                if self._marks[position]:
                    break
                cells = as_text(more.cells[self._keys[position]])
                if not example and len(found := self._ambiguous(more, position, cells)):
                    example = (
                        f'{"line" if self.name else "row"} {more.lines[found[0]]:,}: "{cells[found[0]]}"'
                    )
            else:
                raise DataError(
                    f'{self.source}, {example} in column "{self.names[position]}" is ambiguous: nothing '
                    'settles whether the decimal mark is a point or a comma. Give --decimal "." or '
                    '--decimal ",".'
                )
        return self._marks[position] or "."

    def _ambiguous(self, rows: Chunk, position: int, cells: pl.Series) -> pl.Series:
        marked = cells.alias("cell").str.contains("[.,．，][0-9０-９]")
        if (stored := self._stored(rows, [position])) is not None:
            marked &= stored.is_null()
        places = marked.arg_true()
        cells = cells.gather(places).alias("cell")
        return (
            places.filter(to_numbers(cells, ".").ne_missing(to_numbers(cells, ","))) if len(cells) else places
        )


def _writable(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float64).to_numpy().copy()
