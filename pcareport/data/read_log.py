"""The record of how a source was read. The logs of a pass's batches add up to that of the whole source."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

MOST_TOTALS_NAMED = 5
LONGEST_EXAMPLE = 60
SkipReason = Literal["above", "blank", "footnote", "total", "after_last_row"]


@dataclass(frozen=True)
class TextFile:
    encoding: str
    separator: str


@dataclass(frozen=True)
class Workbook:
    sheet: str
    others: tuple[str, ...]


@dataclass(frozen=True)
class Header:
    line: int
    count: int
    """Of its lines; 0 where the file has no header."""


@dataclass(frozen=True)
class AnnotationColumns:
    count: int
    captions: tuple[str, ...]


@dataclass(frozen=True)
class SkippedLines:
    """With the place and text of the first."""

    reason: SkipReason
    count: int
    line: int
    example: str
    file: str


@dataclass(frozen=True)
class TotalRow:
    line: int
    label: str
    file: str


@dataclass(frozen=True)
class StrayCells:
    """Words in a column of numbers, with the place and text of the first."""

    column: str
    count: int
    line: int
    example: str
    file: str


@dataclass(frozen=True)
class ReadLog:
    """It stays small however long the source is. Of several files, the first speaks for the layout."""

    files: int = 1
    text_file: TextFile | None = None
    typed_format: str | None = None
    workbook: Workbook | None = None
    title: str | None = None
    """The file's own title line."""
    header: Header | None = None
    numbered_names: tuple[str, ...] = ()
    annotation_columns: AnnotationColumns | None = None
    skipped_lines: tuple[SkippedLines, ...] = ()
    total_rows: tuple[TotalRow, ...] = ()
    decimal_marks: tuple[str, ...] = ()
    stray_cells: tuple[StrayCells, ...] = ()

    def __add__(self, later: "ReadLog") -> "ReadLog":
        totals = self.total_rows + later.total_rows
        unnamed = [
            SkippedLines("total", 1, row.line, row.label, row.file) for row in totals[MOST_TOTALS_NAMED:]
        ]
        return ReadLog(
            files=max(self.files, later.files),
            text_file=self.text_file or later.text_file,
            typed_format=self.typed_format or later.typed_format,
            workbook=self.workbook or later.workbook,
            title=self.title or later.title,
            header=self.header or later.header,
            numbered_names=self.numbered_names or later.numbered_names,
            annotation_columns=self.annotation_columns or later.annotation_columns,
            skipped_lines=_added(
                [*self.skipped_lines, *unnamed, *later.skipped_lines], lambda one: one.reason
            ),
            total_rows=totals[:MOST_TOTALS_NAMED],
            decimal_marks=tuple(sorted({*self.decimal_marks, *later.decimal_marks})),
            stray_cells=_added(self.stray_cells + later.stray_cells, lambda one: one.column),
        )


EMPTY_LOG = ReadLog()
Counted = TypeVar("Counted", SkippedLines, StrayCells)


def _added(records: Iterable[Counted], key: Callable[[Counted], Hashable]) -> tuple[Counted, ...]:
    """One record for each key, with the place of the first and the count of all."""
    merged: dict[Hashable, Counted] = {}
    for record in records:
        first = merged.get(key(record))
        merged[key(record)] = replace(first, count=first.count + record.count) if first else record
    return tuple(merged.values())
