"""The record of how a source was read. The logs of a pass's batches add up to that of the whole source."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

MOST_TOTALS_NAMED = 5
LONGEST_EXAMPLE = 60
SkipReason = Literal["above", "blank", "footnote", "total", "after_last_row", "repeated_header"]
Reading = Literal[
    "missing_code", "limit", "dash", "estimate", "negative", "fraction", "worded", "duration", "unit"
]


@dataclass(frozen=True)
class TextFile:
    encoding: str
    separator: str


@dataclass(frozen=True)
class Workbook:
    sheet: str
    others: tuple[str, ...]
    merged_cells: int = 0
    """Blank cells that were given the text of the merged cell that covers them."""
    hidden_rows: int = 0
    empty_formulas: int = 0
    """Formulas whose result the file does not hold."""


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
    """Words in a column of numbers, with the place and text of the first. A reshaped table has line 0."""

    column: str
    count: int
    line: int
    example: str
    file: str


@dataclass(frozen=True)
class Reinterpreted:
    """Cells of a column that were not taken at face value, with the text and the value of the first."""

    change: Reading
    column: str
    count: int
    example: str
    value: float | None


@dataclass(frozen=True)
class Pivoted:
    column: str
    rows: int
    """Before the pivot."""
    variables: int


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
    reinterpreted: tuple[Reinterpreted, ...] = ()
    unread_columns: tuple[str, ...] = ()
    """Of a type that cannot be read, or lost in a pivot."""
    transposed: bool = False
    pivoted: Pivoted | None = None
    indicator_column: str | None = None
    """A column that seems to say which of several quantities each row holds."""

    def __add__(self, later: "ReadLog") -> "ReadLog":
        if later is EMPTY_LOG:
            return self
        totals = self.total_rows + later.total_rows
        unnamed = [
            SkippedLines("total", 1, row.line, row.label, row.file) for row in totals[MOST_TOTALS_NAMED:]
        ]
        return ReadLog(
            files=max(self.files, later.files),
            text_file=self.text_file or later.text_file,
            typed_format=self.typed_format or later.typed_format,
            workbook=_both(self.workbook, later.workbook),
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
            reinterpreted=_added(
                self.reinterpreted + later.reinterpreted,
                lambda one: (one.change, one.column, one.value is None and one.example),
            ),
            unread_columns=self.unread_columns or later.unread_columns,
            transposed=self.transposed or later.transposed,
            pivoted=self.pivoted or later.pivoted,
            indicator_column=self.indicator_column or later.indicator_column,
        )


EMPTY_LOG = ReadLog()
Counted = TypeVar("Counted", SkippedLines, StrayCells, Reinterpreted)


def _both(first: Workbook | None, later: Workbook | None) -> Workbook | None:
    if not (first and later):
        return first or later
    return replace(
        first,
        merged_cells=first.merged_cells + later.merged_cells,
        hidden_rows=first.hidden_rows + later.hidden_rows,
        empty_formulas=first.empty_formulas + later.empty_formulas,
    )


def _added(records: Iterable[Counted], key: Callable[[Counted], Hashable]) -> tuple[Counted, ...]:
    """One record for each key, with the place of the first and the count of all."""
    merged: dict[Hashable, Counted] = {}
    for record in records:
        first = merged.get(key(record))
        merged[key(record)] = replace(first, count=first.count + record.count) if first else record
    return tuple(merged.values())
