"""The Excel workbook: formatted sheets of whole tables, with native charts."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import polars as pl
import xlsxwriter

from pcareport.errors import OutputError
from pcareport.notes import Note
from pcareport.render.sheet_rows import LONGEST_TEXT, SheetRows
from pcareport.text import digits
from pcareport.text.translator import Translator
from pcareport.width import length

# A sheet has a sentence, a blank row, the header and then the table.
HEADER_ROW, FIRST_ROW = 2, 3
MOST_ROWS, MOST_COLUMNS = 1_048_576 - FIRST_ROW, 16_384
MOST_CHART_POINTS = 32_000
PROSE_WIDTH = 120
BLUE, ORANGE, NAVY = "#0072b2", "#e69f00", "#0b3c5d"


@dataclass(frozen=True)
class WrittenTable:
    worksheet: Any
    keys: Sequence[str]
    height: int

    def span(self, key: str, most: int = MOST_CHART_POINTS) -> list[Any]:
        column = self.keys.index(key)
        return [self.worksheet.name, FIRST_ROW, column, FIRST_ROW + min(self.height, most) - 1, column]

    def heading(self, key: str) -> list[Any]:
        return [self.worksheet.name, HEADER_ROW, self.keys.index(key)]


class Book:
    """Rows must be written in order: each goes to disk as the next begins, which keeps memory flat."""

    def __init__(self, workbook: Any, rows: SheetRows, translate: Translator, title: str) -> None:
        self.workbook, self._rows, self.translate, self.title = workbook, rows, translate, title
        self._styles: dict[str, Any] = {}

    def style(self, **look: Any) -> Any:
        if (key := repr(look)) not in self._styles:
            self._styles[key] = self.workbook.add_format(look)
        return self._styles[key]

    def prose(self, key: str, parts: Iterable[tuple[str, Iterable[Note | str]]]) -> None:
        """A sheet of sentences under headings."""
        sheet = self._add(key)
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, PROSE_WIDTH)
        sheet.write_string(0, 0, self.title, self.style(bold=True, font_size=16, font_color=NAVY))
        bold = self.style(bold=True, font_color=NAVY, bottom=1)
        plain = self.style(text_wrap=True, valign="top")
        row = 2
        for heading, sentences in parts:
            if texts := [self.translate(found) if isinstance(found, Note) else found for found in sentences]:
                for index, text in enumerate([heading, *texts]):
                    # Not every program grows a row to its wrapped text.
                    sheet.set_row(row + index, 16 * (1 + length(text) // PROSE_WIDTH if index else 1))
                    sheet.write_string(row + index, 0, text[:LONGEST_TEXT], plain if index else bold)
                row += len(texts) + 2

    def start(self, key: str, titles: Sequence[str], widths: Sequence[float], /, **values: Any) -> Any:
        """A sheet with its explaining sentence and its header."""
        sheet = self._add(key, values)
        sheet.write_string(0, 0, self.translate(f"book.{key}"), self.style(italic=True, font_color="#56626e"))
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        self.header(sheet, HEADER_ROW, titles)
        sheet.freeze_panes(FIRST_ROW, 1)
        return sheet

    def header(self, sheet: Any, row: int, titles: Sequence[str]) -> None:
        for column, title in enumerate(titles):
            look = self.style(
                bold=True, font_color="#ffffff", bg_color=NAVY, align="right" if column else "left"
            )
            sheet.write_string(row, column, title[:LONGEST_TEXT], look)

    def table(
        self,
        key: str,
        batches: pl.DataFrame | Iterable[pl.DataFrame],
        titles: Mapping[str, str] | None = None,
        percents: Sequence[str] = (),
        heat: bool = False,
    ) -> WrittenTable:
        """`titles` are by column name; without them, the catalogue's are used where it has one.

        Nothing may be written below the table.
        """
        rest = iter([batches] if isinstance(batches, pl.DataFrame) else batches)
        first = next(rest)
        columns = first.get_columns()[:MOST_COLUMNS]
        named = [
            self._title(column.name) if titles is None else titles.get(column.name, column.name)
            for column in columns
        ]
        sheet = self.start(
            key, named, [_width(title, column) for title, column in zip(named, columns, strict=True)]
        )
        styles = [self.style(num_format="0.0%" if c.name in percents else _number_format(c)) for c in columns]
        numbers = [style._get_xf_index() for style in styles]  # XlsxWriter has no public name for it
        height = 0
        for batch in chain([first], rest):
            fitting = batch[: MOST_ROWS - height, :MOST_COLUMNS]
            self._rows.add(sheet.index, FIRST_ROW + height, fitting, numbers)
            height += fitting.height
            if fitting.height < batch.height:
                self.cut_short(sheet, height, len(columns))
                break
        if heat:
            scale = {
                "type": "3_color_scale",
                "min_color": "#eb9a4a",
                "mid_color": "#ffffff",
                "max_color": "#5c9fcf",
            }
            ends = {f"{end}_type": "num" for end in ("min", "mid", "max")} | {
                "min_value": -1,
                "mid_value": 0,
                "max_value": 1,
            }
            sheet.conditional_format(
                FIRST_ROW, 1, HEADER_ROW + max(height, 1), len(columns) - 1, scale | ends
            )
        return WrittenTable(sheet, [column.name for column in columns], height)

    def cut_short(self, sheet: Any, rows: int, columns: int) -> None:
        sheet.insert_textbox(
            0, 0, self.translate("book.cut", rows=rows, columns=columns), {"width": 900, "height": 38}
        )

    def chart(
        self,
        sheet: WrittenTable,
        kind: str,
        series: Sequence[dict[str, Any]],
        axes: tuple[str, str],
        place: int = 0,
    ) -> None:
        """To the right of the table."""
        chart = self.workbook.add_chart({"type": kind})
        for one in series:
            chart.add_series(one)
        grid = {"visible": True, "line": {"color": "#e8ecf0"}}
        chart.set_x_axis({"name": axes[0], "label_position": "low"})
        chart.set_y_axis({"name": axes[1], "label_position": "low", "major_gridlines": grid})
        chart.set_title({"none": True})
        chart.set_legend({"position": "top", "none": len(series) < 2})
        chart.set_size({"width": 620, "height": 360})
        sheet.worksheet.insert_chart(
            FIRST_ROW + 19 * place, min(len(sheet.keys) + 1, MOST_COLUMNS - 20), chart
        )

    def _add(self, key: str, values: Mapping[str, Any] | None = None) -> Any:
        sheet = self.workbook.add_worksheet(self.translate(f"sheet.{key}", **values or {}))
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def _title(self, name: str) -> str:
        return self.translate(f"column.{name}") if f"column.{name}" in self.translate.catalogue else name


def to_xlsx(fill: Callable[[Book], None], translate: Translator, title: str, author: str | None) -> bytes:
    stream = io.BytesIO()
    settings = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "use_zip64": True,
    }
    try:
        with TemporaryFile() as spool:
            rows = SheetRows(spool)
            with xlsxwriter.Workbook(stream, settings) as workbook:
                # A fixed date keeps the file the same from run to run.
                workbook.set_properties(
                    {"title": title, "author": author or "", "created": datetime(2000, 1, 1)}
                )
                fill(Book(workbook, rows, translate, title))
            return rows.spliced_into(stream)
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        raise OutputError(f"Could not build the workbook in the temporary folder: {error}") from error


def _number_format(column: pl.Series) -> str:
    if column.dtype == pl.Date:
        return "yyyy-mm-dd"
    if not column.dtype.is_float():
        return "#,##0" if column.dtype.is_integer() else '"●";;' if column.dtype == pl.Boolean else "General"
    sizes = np.abs(column.to_numpy())
    sizes = sizes[sizes > 0]
    if not sizes.size or 0.1 <= sizes.max() < 1000:
        return "0.000"
    if sizes.max() >= digits.PLAIN_RANGE[1] or sizes.max() < 0.1:
        return "0.00E+00" if not 1e-3 < sizes.max() < 1 else "0.00000"
    return "#,##0.0" if sizes.min() >= 10 else "#,##0.000"


def _width(title: str, column: pl.Series) -> float:
    if column.dtype.is_float():
        texts = [f"{end:,.3f}" for end in (column.min(), column.max()) if isinstance(end, float)]
    else:
        texts = [str(cell) for cell in column.head(200).drop_nulls()]
    return min(max(max(map(length, [title, *texts])) + 3, 10), 70)
