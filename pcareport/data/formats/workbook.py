"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from pcareport.data.cell_table import MIDNIGHT, Chunk, Types, as_text, side_by_side
from pcareport.data.files import File
from pcareport.data.layout.bounds import TOP_ROWS, Line, find_layout
from pcareport.data.layout.sheet import Sheet
from pcareport.data.limits import MOST_CELL_CHARACTERS, MOST_CELLS_AT_ONCE, MOST_UNPACKED_BYTES, within
from pcareport.data.names import locate
from pcareport.data.read_log import ReadLog, Workbook
from pcareport.data.values.numbers import PATTERNS, end_to_end, plain
from pcareport.errors import DataError, OptionError, suggestion
from pcareport.options import ReadOptions


def read_workbook(file: File, options: ReadOptions) -> Sheet:
    if file.start.startswith(b"PK"):
        _check_size(file)
    # Given a path, the library would go by its suffix.
    book = fastexcel.read_excel(file.path.read_bytes())
    name, numbers = _choose(book, options.sheet, file.name)
    if numbers.is_empty():
        raise DataError(f'Sheet "{name}" of {file.name} is empty. Choose another with --sheet.')
    cells, commas = _cells(book, name, numbers, options)
    within(
        max(cells.str.len_chars().top_k(1).drop_nulls(), default=0),
        MOST_CELL_CHARACTERS,
        "characters in a cell",
        file.name,
    )
    height, width = numbers.shape
    columns = [cells.slice(index * height, height) for index in range(width)]
    filled = cells.is_not_null().to_numpy().reshape(width, height)
    columns = columns[int(filled.any(axis=1).argmax()) :]
    grid = side_by_side([*columns, columns[0].clear(height)])
    rows = np.flatnonzero(filled.any(axis=0))
    rows = rows[: TOP_ROWS + int((rows < (options.header_row or 0)).sum())]
    top = [
        Line(int(row) + 1, cells)
        for row, cells in zip(rows, grid[rows, :-1].fill_null("").rows(), strict=True)
    ]
    layout = find_layout(top, options, f'Sheet "{name}" of {file.name}')
    skipped = layout.header[-1].number if layout.header else layout.body[0].number - 1

    def blocks(types: Types) -> Iterator[tuple[Chunk, bool]]:
        yield Chunk(grid.slice(skipped), range(skipped + 1, height + 1)), True

    log = ReadLog(workbook=Workbook(name, tuple(other for other in book.sheet_names if other != name)))
    return Sheet(layout, len(columns), blocks, lambda: log, separator=";" if commas else None)


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: Literal["float", "string", "boolean"]
) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose(book: fastexcel.ExcelReader, wanted: str | None, source: str) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the visible one with the most numbers."""
    names = book.sheet_names
    if wanted is not None:
        (position,) = locate([wanted], names, source)
        if position is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            position = int(wanted) - 1
        if position is None:
            raise OptionError(f'{source} has no sheet "{wanted}". {suggestion(wanted, names)}')
        names = [names[position]]

    def candidates() -> Iterator[tuple[tuple[bool, int, int], str, pl.DataFrame]]:
        for name in names:
            sheet = _load(book, name, "float")
            numbers = pl.DataFrame(sheet) if sheet.width else pl.DataFrame()
            count = sum(column.count() for column in numbers)
            yield (
                (sheet.visible == "visible" and sheet.height > 1, count, sheet.height * sheet.width),
                name,
                numbers,
            )

    return max(candidates(), key=lambda candidate: candidate[0])[1:]


def _cells(
    book: fastexcel.ExcelReader, name: str, numbers: pl.DataFrame, options: ReadOptions
) -> tuple[pl.Series, bool]:
    """Every cell as text, column after column, with numbers in full; and whether they have commas."""
    cells = end_to_end(pl.DataFrame(_load(book, name, "string")).get_columns()).str.replace(MIDNIGHT, "$1")
    exact = end_to_end(numbers.get_columns())
    # Read as text, a number is rounded to nine decimals.
    rounded = (cells.cast(pl.Float64, strict=False) != exact).arg_true()
    cells = cells.scatter(rounded, as_text(exact.gather(rounded)))
    commas = plain(cells.filter(cells.str.contains(",", literal=True)))
    decimal_commas = (commas.str.contains(PATTERNS[","]) & ~commas.str.contains(PATTERNS["."])).any()
    decimal_commas = options.decimal == "," if options.decimal else bool(decimal_commas)
    if decimal_commas:
        # Where numbers were typed as text with commas, show the true ones alike. Text is never a boolean.
        true = end_to_end(pl.DataFrame(_load(book, name, "boolean")).get_columns()).is_not_null()
        cells = cells.str.replace(".", ",", literal=True).zip_with(true, cells)
        # A fourth decimal keeps 1,234 from passing for thousands.
        cells = cells.str.replace("^(-?[1-9][0-9]{0,2},[0-9]{3})$", "${1}0").zip_with(true, cells)
    return cells, decimal_commas


def _check_size(file: File) -> None:
    """The library holds a sheet as a full rectangle, so one far-off cell could exhaust the memory."""
    with zipfile.ZipFile(file.path) as archive:
        parts = archive.infolist()
        within(sum(part.file_size for part in parts), MOST_UNPACKED_BYTES, "bytes when unpacked", file.name)
        for part in parts:
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            with archive.open(part) as sheet:
                piece = sheet.read(4096)
                declared = re.findall(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"', piece)
                if declared and _area(declared) <= MOST_CELLS_AT_ONCE:
                    continue
                # The declared size also counts cells that are merely formatted.
                corner = [(b"A", b"1")]
                while piece:
                    corner += re.findall(rb'c r="([A-Z]+)([0-9]+)"[^>/]*>', piece)
                    corner = [(max((len(column), column) for column, _ in corner)[1], corner[-1][1])]
                    within(
                        _area(corner), MOST_CELLS_AT_ONCE, "cells from A1 to a sheet's last cell", file.name
                    )
                    piece = piece[-200:] + more if (more := sheet.read(1 << 20)) else b""


def _area(corner: list[tuple[bytes, bytes]]) -> int:
    letters, row = corner[0]
    return int(row) * sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
