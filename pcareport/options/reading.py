"""The options of the reader."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from pcareport.options.fields import Count, Names, doc

ReadRule = Literal[
    "codes",
    "limits",
    "dashes",
    "percent",
    "currencies",
    "units",
    "durations",
    "words",
    "totals",
    "merged",
    "matrix",
]
if TYPE_CHECKING:
    ReadRules = Sequence[ReadRule]
else:
    ReadRules = tuple[ReadRule, ...]


class ReadOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Overrides for what the reader would otherwise work out from the file."""

    sheet: Annotated[str | None, doc("Workbook sheet, by name or by number from 1.")] = None
    encoding: Annotated[str | None, doc("Text encoding, such as euc-jp.")] = None
    separator: Annotated[str | None, doc("Field separator: one character, 'tab' or 'space'.")] = None
    decimal: Annotated[Literal[".", ","] | None, doc("Decimal mark; the other groups thousands.")] = None
    header_row: Annotated[
        Annotated[int, Meta(ge=0)] | None, doc("Line on which the header starts; 0 if there is none.")
    ] = None
    header_rows: Annotated[Count | None, doc("How many lines the header takes.")] = None
    last_row: Annotated[Count | None, doc("Line on which the data ends.")] = None
    missing_values: Annotated[Names, doc("Another spelling of a missing cell.", "missing-value")] = ()
    repeated_names: Annotated[Literal["refuse", "number"], doc("What to do when columns share a name.")] = (
        "refuse"
    )
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, doc("Order of day, month and year in dates.")
    ] = None
    brackets: Annotated[Literal["negative", "estimate"] | None, doc("What a number in brackets is.")] = None
    scale: Annotated[Names, doc("Answers that count 1, 2, 3..., such as 'poor,fair,good'.")] = ()
    pivot: Annotated[str | None, doc("Column whose values become the variables; '' for none.")] = None
    transpose: Annotated[bool, doc("Swap rows and columns, where the samples are columns.")] = False
    as_written: Annotated[
        ReadRules,
        doc(
            "Switch off one rule of reading: codes, limits, dashes, percent, currencies, units, durations, "
            "words, totals, merged or matrix."
        ),
    ] = ()
