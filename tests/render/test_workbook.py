from datetime import date, datetime
from io import BytesIO
from zipfile import ZipFile

import fastexcel
import openpyxl
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from pcareport.render import sheet_rows, workbook
from pcareport.text import resources
from pcareport.text.translator import Translator


def written(batches):
    translate = Translator(resources.catalogue("en", None)).plain
    return workbook.to_xlsx(lambda book: book.table("scores", batches, titles={}), translate, "t", None)


def body(made, **options):
    return list(openpyxl.load_workbook(BytesIO(made), **options).active.iter_rows(min_row=4))


def test_each_type_keeps_its_value_its_place_and_its_format():
    table = pl.DataFrame(
        {
            "*": ["=1+1", None, "<r>&amp;</r>"],
            "float": [0.1 + 0.2, float("nan"), -1.5e-300],
            "int": [None, 7, -(2**40)],
            "bool": [True, False, None],
            "date": [date(2026, 1, 5), None, date(1850, 1, 1)],
            "enum": pl.Series(["a", "b", None], dtype=pl.Categorical),
        }
    )
    rows = body(written(table))
    assert [[cell.value for cell in row] for row in rows] == [
        ["=1+1", 0.1 + 0.2, None, True, datetime(2026, 1, 5), "a"],
        [None, None, 7, False, None, "b"],
        ["<r>&amp;</r>", -1.5e-300, -(2**40), None, "1850-01-01", None],
    ]
    assert (rows[0][0].data_type, rows[0][1].number_format, rows[1][2].number_format) == (
        "s",
        "0.000",
        "#,##0",
    )


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.text(st.sampled_from(' ="<>&\t\n\r\x01{}$_あ😀'), min_size=1), min_size=1))
def test_any_text_reads_back_as_it_was(texts):
    texts = [*texts, "_x0041_"]
    sheet = fastexcel.read_excel(written(pl.DataFrame({"text": texts}))).load_sheet(0, header_row=2)
    assert sheet.to_polars()["text"].to_list() == texts


def test_batches_follow_one_another_up_to_the_last_row_of_a_sheet(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 8)
    monkeypatch.setattr(sheet_rows, "CELLS_AT_ONCE", 4)
    table = pl.DataFrame({"a": range(10), "b": range(10, 20)})
    made = written([table[:5], table[:0], table[5:]])
    # A reader that streams believes the size that the sheet declares.
    assert [tuple(cell.value for cell in row) for row in body(made, read_only=True)] == table[:8].rows()
    assert "xl/drawings/drawing1.xml" in ZipFile(BytesIO(made)).namelist()  # the notice of the cut
