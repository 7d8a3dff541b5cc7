"""The rows of a workbook's tables, written as XML by polars and spliced into XlsxWriter's file.

XlsxWriter spends several microseconds of Python on each cell, and a table can have millions.
The markup is that of ECMA-376, part 1, 18.3.1.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import polars as pl
from xlsxwriter.utility import xl_rowcol_to_cell

LONGEST_TEXT = 32_767
CELLS_AT_ONCE = 500_000
# Excel's number for 1 January 1970, and for the first day on which its calendar is right.
UNIX_EPOCH, MARCH_1900 = 25_569, 61
_UNWRITABLE = (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {chr(code): f"_x{code:04X}_" for code in _UNWRITABLE}


@dataclass
class _Part:
    start: int
    end: int = 0
    last_cell: str = ""


class SheetRows:
    """Holds the rows in `spool` until XlsxWriter has made the rest. Finish one sheet before the next."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._parts: dict[str, _Part] = {}

    def add(self, sheet: int, row: int, batch: pl.DataFrame, styles: Sequence[int]) -> None:
        """`sheet` and the first `row` count from 0. The rows go below all of XlsxWriter's."""
        if batch.is_empty():
            return
        fields = [pl.lit('<row r="'), pl.int_range(row + 1, row + batch.height + 1), pl.lit('">')]
        for column, style in zip(batch, styles, strict=True):
            fields += _cell(column, style)
        table = pl.select(field.alias(str(index)) for index, field in enumerate(fields))
        part = self._parts.setdefault(f"xl/worksheets/sheet{sheet + 1}.xml", _Part(self._spool.tell()))
        for piece in table.iter_slices(max(CELLS_AT_ONCE // batch.width, 1)):
            # The CSV writer joins fields several times faster than concat_str. Its separator is dropped.
            piece.write_csv(
                rows := BytesIO(),
                include_header=False,
                separator="\0",
                line_terminator="</row>",
                quote_style="never",
            )
            self._spool.write(rows.getvalue().replace(b"\0", b""))
        part.end = self._spool.tell()
        part.last_cell = xl_rowcol_to_cell(row + batch.height - 1, batch.width - 1)

    def spliced_into(self, workbook: IO[bytes]) -> bytes:
        stream = BytesIO()
        with ZipFile(workbook) as source, ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as target:
            for name in source.namelist():
                content, part = source.read(name), self._parts.get(name)
                # Only where it is needed, as not every program reads ZIP64.
                large = bool(part and part.end - part.start + len(content) > 2_000_000_000)
                with target.open(name, "w", force_zip64=large) as entry:
                    if part:
                        self._splice(part, content, entry)
                    else:
                        entry.write(content)
        return stream.getvalue()

    def _splice(self, part: _Part, sheet: bytes, entry: IO[bytes]) -> None:
        head, closing, tail = sheet.partition(b"</sheetData>")
        entry.write(re.sub(rb'(?<=<dimension ref=")[^"]*', f"A1:{part.last_cell}".encode(), head, count=1))
        self._spool.seek(part.start)
        for start in range(part.start, part.end, 1 << 20):
            entry.write(self._spool.read(min(1 << 20, part.end - start)))
        entry.write(closing + tail)


def _cell(column: pl.Series, style: int) -> list[pl.Expr]:
    """The fields that make a column's cells. A cell names no address, so it follows the one before."""
    if column.dtype.is_float() and np.isfinite(column.to_numpy()).all():
        return [pl.lit(f'<c s="{style}"><v>'), pl.lit(column), pl.lit("</v></c>")]
    return [_markup(pl.lit(column), column.dtype, style).fill_null("<c/>")]


def _markup(value: pl.Expr, kind: pl.DataType, style: int) -> pl.Expr:
    """Null for a blank."""
    if kind.is_numeric():
        finite = pl.when(value.is_finite()).then(value) if kind.is_float() else value
        return pl.format(f'<c s="{style}"><v>{{}}</v></c>', finite)
    if kind == pl.Boolean:
        return pl.format(f'<c s="{style}" t="b"><v>{{}}</v></c>', value.cast(pl.Int8))
    # An inline string can never become a formula or a link. Excel reads _x0041_ as A, unless it is escaped.
    text = value.cast(pl.String).str.head(LONGEST_TEXT).str.replace_all("(_x[0-9a-fA-F]{4}_)", "_x005F${1}")
    markup = f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{{}}</t></is></c>'
    as_text = pl.format(markup, text.str.replace_many(_ESCAPES))
    if kind == pl.Date:
        day = value.cast(pl.Int32) + UNIX_EPOCH
        return pl.when(day >= MARCH_1900).then(_markup(day, pl.Int32(), style)).otherwise(as_text)
    return as_text
