"""Several files with the same columns, as one table."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data.cell_table import CellTable
from pcareport.data.chunks import HEAD_ROWS, joined, sample_rows
from pcareport.data.conventions import NO_CONVENTIONS, Conventions
from pcareport.data.files import File, Joined, shown_name, stamp
from pcareport.data.layout.footer import may_end_table
from pcareport.data.limits import changed, reading
from pcareport.data.names import locate
from pcareport.data.read_log import Header, ReadLog, SkippedLines, StrayCells, TotalRow
from pcareport.data.table import Batch, Table
from pcareport.data.values.dates import to_days
from pcareport.data.values.type_inference import ColumnKind
from pcareport.errors import DataError, quoted
from pcareport.options import ReadOptions

# Files stay open if they are no larger than this together. Else a few from all over the list do.
MOST_KEPT_BYTES, SAMPLED_PARTS = 32 << 20, 6
SMALL_FILE_BYTES, JOINED_BYTES = 200_000, 1_500_000
Placed = TypeVar("Placed", SkippedLines, StrayCells, TotalRow)


@dataclass(frozen=True)
class _Member:
    table: CellTable
    order: list[int]
    """Where it has each of the first file's columns."""
    files: Sequence[str] = ()
    starts: Sequence[int] = ()
    """Of files that were joined: the line on which each one's rows start."""

    def placed(self, found: Placed) -> Placed:
        if not self.files:
            return found
        index = max(bisect(self.starts, found.line) - 1, 0)
        return replace(found, line=found.line - self.starts[index] + 2, file=shown_name(self.files[index]))


class Stack(Table):
    """Each file has its own layout and number form. What it leaves open, the first file settles."""

    def __init__(
        self,
        files: Sequence[str],
        open_file: Callable[[File, ReadOptions, Conventions], CellTable],
        options: ReadOptions,
        saved: Conventions,
    ) -> None:
        self._files, self._open_file, self._options = files, open_file, options
        self._first = first = open_file(File(files[0]), options, saved)
        self.name, self.names, self.unnamed = first.name, first.names, first.unnamed
        self.percent, self.categories = first.percent, first.categories
        self.paths = tuple(Path(file) for file in files if file != "-")
        everything = list(range(len(self.names)))
        self._saved = first.conventions(everything) if saved is NO_CONVENTIONS else saved
        self._stamps = [_stamp(file) for file in files]
        sizes = [size for size, _ in self._stamps]
        self._parts = [range(1), *_runs_of_small(sizes)]
        kept = list(range(1, len(self._parts)))
        if sum(sizes) > MOST_KEPT_BYTES:
            spread = np.linspace(0, len(self._parts) - 1, SAMPLED_PARTS).round()
            once = [index for index in kept if not sizes[self._parts[index][0]]]  # a pipe
            kept = sorted({*spread.astype(int).tolist(), *once} - {0})
        self._kept = {0: [_Member(first, everything)]} | {
            index: self._open(self._parts[index]) for index in kept
        }
        self._members = [member for members in self._kept.values() for member in members]
        self.kinds = tuple(map(self._kind, everything))
        self.streamed = len(self._kept) < len(self._parts) or any(one.table.streamed for one in self._members)
        rows = sum(one.table.expected_rows or HEAD_ROWS for one in self._members)
        self.expected_rows = rows * len(self._parts) // len(self._kept)

    def head(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Batch:
        heads = [
            one.table.head([one.order[index] for index in numbers], [one.order[index] for index in texts])
            for one in self._members
        ]
        frames = joined([head.numbers for head in heads]), joined([head.texts for head in heads])
        values, words = (one[sample_rows(one.height)] if one.height > HEAD_ROWS else one for one in frames)
        return Batch(values, words)

    def batches(self, numbers: Sequence[int] = (), texts: Sequence[int] = ()) -> Iterator[Batch]:
        for index, part in enumerate(self._parts):
            for one in self._kept.get(index) or self._open(part):
                for batch in one.table.batches(
                    [one.order[index] for index in numbers], [one.order[index] for index in texts]
                ):
                    yield replace(batch, log=self._in_first_names(batch.log, one))

    def dates(self, column: int, timezone: str | None = None) -> pl.Series:
        cells = pl.concat(batch.texts.to_series() for batch in self.batches(texts=[column]))
        where = f'Column "{self.names[column]}" of {self.name} and the files after it'
        with reading(self.name):
            return to_days(cells, self._options, timezone, where).alias(self.names[column])

    def conventions(self, columns: Sequence[int]) -> Conventions:
        return self._first.conventions(columns)

    def _in_first_names(self, log: ReadLog, member: _Member) -> ReadLog:
        def name(own: str) -> str:
            return self.names[member.order.index(member.table.names.index(own))]

        return replace(
            log,
            files=len(self._files),
            skipped_lines=tuple(map(member.placed, log.skipped_lines)),
            total_rows=tuple(map(member.placed, log.total_rows)),
            stray_cells=tuple(
                replace(member.placed(one), column=name(one.column)) for one in log.stray_cells
            ),
            reinterpreted=tuple(replace(one, column=name(one.column)) for one in log.reinterpreted),
        )

    def _open(self, part: range) -> list[_Member]:
        for index in part:
            if self._stamps[index][0] and _stamp(self._files[index]) != self._stamps[index]:
                raise changed(self._files[index])
        files = [self._files[index] for index in part]
        members = []
        for header, group in groupby(
            map(self._plain_rows, files) if len(files) > 1 else [(b"", b"", files[0])], itemgetter(0)
        ):
            _, bodies, names = zip(*group, strict=True)
            together = self._together(names, header, bodies) if header and len(names) > 1 else None
            members += [together] if together else [self._alone(name) for name in names]
        return members

    def _alone(self, file: str) -> _Member:
        table = self._open_file(File(file), self._options, self._saved)
        return _Member(table, self._order(table, file))

    def _together(self, files: Sequence[str], header: bytes, bodies: Sequence[bytes]) -> _Member | None:
        """Opening a file costs as much as reading 5,000 rows, so small ones of one form are read as one."""
        options = structs.replace(self._options, header_row=1, header_rows=1, separator=self._separator)
        # Whatever is amiss in one of them is told when it is opened alone.
        with suppress(DataError):
            table = self._open_file(
                Joined(shown_name(files[0]), header + b"".join(bodies)), options, self._saved
            )
            if table.has_one_mark() and not table.streamed:
                starts = np.cumsum([2, *(body.count(b"\n") for body in bodies[:-1])]).tolist()
                return _Member(table, self._order(table, files[0]), files, starts)
        return None

    @cached_property
    def _separator(self) -> str | None:
        """That of the first file, if it is text with one line of names and nothing above it."""
        log = self._first.head().log
        plain = log.header == Header(1, 1) and not self._options.last_row
        if not (plain and log.text_file) or log.text_file.encoding.startswith(("utf-16", "utf-32")):
            return None
        return {"tab": "\t", "space": None}.get(log.text_file.separator, log.text_file.separator)

    def _plain_rows(self, file: str) -> tuple[bytes, bytes, str]:
        """A file's first line and the rest, if it is like the first file and ends in a row. Else b""."""
        if not self._separator:
            return b"", b"", file
        with reading(file):
            header, _, body = Path(file).read_bytes().partition(b"\n")
        body, mark = body.rstrip(b"\r\n") + b"\n", self._separator.encode()
        last = body[body.rfind(b"\n", 0, -1) + 1 :].split(mark)
        label = last[0].strip(b'" ').decode(errors="replace")
        # Where the names are not ASCII, equal bytes mean the same encoding.
        known = body.isascii() or not header.isascii() or "\ufffd" not in body.decode(errors="replace")
        whole = len(last) > header.count(mark) == len(self.names) - 1 and body.count(b'"') % 2 == 0
        plain = known and whole and label and not may_end_table(label) and b"\0" not in header
        return header + b"\n" if plain else b"", body, file

    def _order(self, table: CellTable, file: str) -> list[int]:
        found = locate(self.names, table.names, table.name)
        order = [position for position in found if position is not None]
        if len(set(order)) != len(self.names) or len(table.names) != len(self.names):
            lacks = [name for name, position in zip(self.names, found, strict=True) if position is None]
            adds = [table.names[position] for position in sorted(set(range(len(table.names))) - set(order))]
            differences = [
                f"{verb} {quoted(names)}" for verb, names in (("lacks", lacks), ("adds", adds)) if names
            ]
            raise DataError(
                f"{file} does not have the columns of {self._files[0]}: it "
                f"{' and '.join(differences) or 'has fewer'}. Give files with the same columns."
            )
        return order

    def _kind(self, column: int) -> ColumnKind:
        rows: Counter[ColumnKind] = Counter()
        for one in self._members:
            rows[one.table.kinds[one.order[column]]] += one.table.expected_rows or HEAD_ROWS
        del rows["empty"]
        kind = max(rows, key=rows.__getitem__) if rows else "empty"
        return "code" if kind == "number" and "code" in rows else kind


def _stamp(file: str) -> tuple[int, int]:
    with reading(file):
        return (0, 0) if file == "-" else stamp(file)


def _runs_of_small(sizes: Sequence[int]) -> Iterator[range]:
    """The files after the first: each large one alone, and small ones that follow each other together."""
    start, total = 1, 0
    for index in range(1, len(sizes)):
        # A pipe has no size.
        size = sizes[index] if 0 < sizes[index] < SMALL_FILE_BYTES else JOINED_BYTES
        if total + size > JOINED_BYTES:
            yield range(start, index)
            start, total = index, 0
        total += size
    yield range(start, len(sizes))
