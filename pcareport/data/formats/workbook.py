"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from pcareport.data.chunks import MIDNIGHT, Chunk, Types, as_text, column_stack
from pcareport.data.conventions import Conventions
from pcareport.data.files import File
from pcareport.data.formats.formatting import ELAPSED, PERCENT, Formatting, check_size, read_formatting
from pcareport.data.layout.bounds import TOP_ROWS, Line, find_layout
from pcareport.data.layout.raw_table import RawTable
from pcareport.data.limits import MOST_CELL_CHARACTERS, check_limit
from pcareport.data.names import locate
from pcareport.data.read_log import ReadLog, Workbook
from pcareport.data.values.durations import written
from pcareport.data.values.notation import shifted
from pcareport.data.values.numbers import concatenate
from pcareport.errors import DataError, OptionError, suggestion
from pcareport.options import ReadOptions

Loaded = Literal["float", "string", "boolean", "duration"]
NEARLY = 0.8


@dataclass
class _Grid:
    """A sheet's cells, column after column."""

    text: pl.Series
    numbers: pl.Series
    height: int
    left: int
    """The blank columns before the first."""

    def places(self, cells: list[tuple[int, int]]) -> np.ndarray:
        rows, columns = np.array(cells, np.int64).reshape(-1, 2).T
        places = (columns - self.left) * self.height + rows
        return np.unique(places[(rows < self.height) & (places >= 0) & (places < len(self.text))])

    def columns(self, cells: pl.Series, first: int) -> list[pl.Series]:
        return [cells.slice(at, self.height) for at in range(first * self.height, len(cells), self.height)]


def read_workbook(file: File, options: ReadOptions, saved: Conventions) -> RawTable:
    if file.start.startswith(b"PK"):
        check_size(file)
    # Given a path, the library would go by its suffix.
    book = fastexcel.read_excel(file.path.read_bytes())
    name, numbers = _choose(book, options.sheet, file.name)
    if numbers.is_empty():
        raise DataError(f'Sheet "{name}" of {file.name} is empty. Choose another with --sheet.')
    grid, formatting = _grid(book, name, numbers), read_formatting(file, name)
    longest = max(grid.text.str.len_chars().top_k(1).drop_nulls(), default=0)
    check_limit(longest, MOST_CELL_CHARACTERS, "characters in a cell", file.name)
    # Where text may have decimal commas, the true numbers must be told from it, which takes another load.
    marks = {options.decimal, *(column.decimal for column in saved.columns.values())}
    if mixed := "," in marks or grid.text.str.contains("[0-9０-９][,，][0-9０-９]").any():
        is_text = _values(book, name, "boolean").is_null()
        grid.numbers = grid.numbers.set(is_text | grid.text.is_in(["true", "false"]), None)
    _show_signs(grid, formatting, options)
    if "durations" not in options.as_written:
        _show_durations(grid, formatting, book, name)

    filled = grid.text.is_not_null().to_numpy().reshape(-1, grid.height)
    first, rows = int(filled.any(axis=1).argmax()), np.flatnonzero(filled.any(axis=0))
    top = rows[: TOP_ROWS + int((rows < (options.header_row or 0)).sum())]
    lines = zip(top, column_stack(grid.columns(grid.text, first))[top].fill_null("").rows(), strict=True)
    layout = find_layout(
        [Line(int(row) + 1, cells) for row, cells in lines], options, f'Sheet "{name}" of {file.name}'
    )
    skipped = layout.header[-1].number if layout.header else layout.body[0].number - 1
    body = rows[rows >= skipped]
    merged = 0 if "merged" in options.as_written else _fill_merged(grid, formatting, body)
    columns = grid.columns(grid.text, first)
    cells = column_stack([*columns, columns[0].clear(grid.height)]).slice(skipped)

    def blocks(types: Types) -> Iterator[tuple[Chunk, bool]]:
        yield Chunk(cells, range(skipped + 1, grid.height + 1)), True

    others = tuple(other for other in book.sheet_names if other != name)
    hidden = int(np.isin(body, formatting.hidden_rows).sum())
    log = ReadLog(workbook=Workbook(name, others, merged, hidden, formatting.empty_formulas))
    stored = column_stack(grid.columns(grid.numbers, first)) if mixed else None
    return RawTable(layout, len(columns), blocks, lambda: log, separator="", stored=stored)


def _load(book: fastexcel.ExcelReader, name: str, dtype: Loaded) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose(book: fastexcel.ExcelReader, wanted: str | None, source: str) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the first visible one that has nearly as many numbers as any."""
    names = book.sheet_names
    if wanted is not None:
        (position,) = locate([wanted], names, source)
        if position is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            position = int(wanted) - 1
        if position is None:
            raise OptionError(f'{source} has no sheet "{wanted}". {suggestion(wanted, names)}')
        names = [names[position]]

    sheets = []
    for name in names:
        sheet = _load(book, name, "float")
        numbers = pl.DataFrame(sheet) if sheet.width else pl.DataFrame()
        count = sum(column.count() for column in numbers)
        # Text counts for a little, so that a sheet of words is preferred to an empty one.
        size = count + sheet.height * sheet.width / 1e9
        sheets.append(((sheet.visible == "visible" and sheet.height > 1, size), name, numbers))
        shown, most = max(each[0] for each in sheets)
        sheets = [each for each in sheets if each[0] >= (shown, NEARLY * most)]
    return sheets[0][1:]


def _values(book: fastexcel.ExcelReader, name: str, dtype: Loaded) -> pl.Series:
    return concatenate(pl.DataFrame(_load(book, name, dtype)).get_columns())


def _grid(book: fastexcel.ExcelReader, name: str, numbers: pl.DataFrame) -> _Grid:
    sheet = _load(book, name, "string")
    text = concatenate(pl.DataFrame(sheet).get_columns()).str.replace(MIDNIGHT, "$1")
    exact = concatenate(numbers.get_columns())
    # Read as text, a number is rounded to nine decimals.
    rounded = (text.cast(pl.Float64, strict=False) != exact).arg_true()
    text = text.scatter(rounded, as_text(exact.gather(rounded)))
    return _Grid(text, exact, numbers.height, sheet.selected_columns[0].absolute_index)


def _show_signs(grid: _Grid, formatting: Formatting, options: ReadOptions) -> None:
    """Numbers as the sheet shows them: 0.148 as 14.8%, and with their currency where there are several."""
    currencies = formatting.cells.keys() - {PERCENT, ELAPSED, "%"}
    signs = {PERCENT: "%", "%": "%"} if "percent" not in options.as_written else {}
    signs |= {
        sign: sign for sign in currencies if len(currencies) > 1 and "currencies" not in options.as_written
    }
    for meaning, sign in signs.items():
        places = grid.places(formatting.cells[meaning])
        places = places[grid.numbers.gather(places).is_not_null().to_numpy()]
        if meaning == PERCENT:
            grid.numbers.scatter(places, shifted(grid.numbers.gather(places), 2))
        # The grammar of numbers has no sign after an exponent.
        shown = as_text(grid.numbers.gather(places))
        tiny = shown.str.contains("e").arg_true()
        shown.scatter(
            tiny,
            pl.Series(
                [np.format_float_positional(float(cell)) for cell in shown.gather(tiny)], dtype=pl.String
            ),
        )
        grid.text.scatter(places, shown + sign)


def _show_durations(grid: _Grid, formatting: Formatting, book: fastexcel.ExcelReader, name: str) -> None:
    """The library gives a time without a date as one in the first days of the workbook's calendar."""
    if times := formatting.seconds:
        lengths = pl.Series([times[cell] for cell in sorted(times, key=lambda cell: cell[::-1])])
        grid.text.scatter(grid.places(list(times)), written(lengths, pl.Series([False] * len(times))))
    elapsed = np.zeros(len(grid.text), bool)
    elapsed[grid.places(formatting.cells[ELAPSED])] = True
    dated = grid.text.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}").fill_null(False).to_numpy()
    early = grid.text.str.contains("^(?:1899-12-3|1900-01-|1904-01-0)").fill_null(False).to_numpy()
    only_early = (dated == early).reshape(-1, grid.height).all(axis=1).repeat(grid.height)
    if len(places := np.flatnonzero(dated & (elapsed | only_early))):
        lengths = _values(book, name, "duration").gather(places).dt.total_seconds(fractional=True)
        grid.text.scatter(places, written(lengths, pl.Series(elapsed[places])))


def _fill_merged(grid: _Grid, formatting: Formatting, body: np.ndarray) -> int:
    """A merged cell's value holds for each of its rows that has data. Returns how many cells that fills."""
    rows = set(body.tolist()) if formatting.merged else set()
    targets, sources = [], []
    for first, last, column in formatting.merged:
        source = (column - grid.left) * grid.height + first
        if first in rows and 0 <= source < len(grid.text) and grid.text[source] is not None:
            below = [
                source + row - first for row in range(first + 1, min(last + 1, grid.height)) if row in rows
            ]
            targets += below
            sources += [source] * len(below)
    if targets:
        grid.text.scatter(targets, grid.text.gather(sources))
        grid.numbers.scatter(targets, grid.numbers.gather(sources))
    return len(targets)
