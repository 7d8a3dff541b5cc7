import io
import json
from datetime import date
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

import pcareport
from pcareport.data.formats import formatting
from pcareport.data.sources import open_table, read
from pcareport.errors import DataError, OptionError
from pcareport.options import ReadOptions

TABLE = [["shop", "a", "b"], ["x", 1, 2.5], ["y", 5, 1.234], ["z", 3, 7]]


@pytest.fixture
def book(saved):
    def save(corner=(0, 0), **sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for name, rows in sheets.items():
            sheet = made.create_sheet(name)
            for row, cells in enumerate(rows, corner[0] + 1):
                for column, cell in enumerate(cells, corner[1] + 1):
                    sheet.cell(row, column, cell)
        content = io.BytesIO()
        made.save(content)
        return saved(content.getvalue(), "book.xlsx")

    return save


def test_table_is_found_on_its_sheet_and_away_from_a1(book, noted):
    rows = [["Sales"], [], *TABLE, ["Total", 9, 10.734], [], ["Source: tills"]]
    path = book((2, 3), Blank=[], Cover=[["Report"], ["by", "Kim"]], Data=rows)
    assert read(path).rows() == [tuple(row) for row in TABLE[1:]]
    assert [(one["sheet"], one["others"]) for one in noted(path, "workbook")] == [
        ("Data", ("Blank", "Cover"))
    ]
    assert noted(path, "header") == [{"line": 5, "count": 1}]
    assert noted(path, "total_row")[0]["line"] == 9


def test_sheet_by_name_or_number(book):
    path = book(Big=TABLE, Small=TABLE[:2], Blank=[])
    assert read(path, sheet="small").height == read(path, sheet="2").height == 1
    with pytest.raises(OptionError, match='Did you mean "Small"'):
        read(path, sheet="Smal")
    with pytest.raises(DataError, match="is empty"):
        read(path, sheet="Blank")


def test_cells_keep_their_digits_and_types(book):
    rows = [["id", "n", "tiny", "day", "flag"], ["001", 1.0, 1.23456789e-12, date(2026, 1, 5), True]]
    path = book(Data=[*rows, ["002", 2.0, 0.123456789012345, date(2026, 1, 6), False]])
    assert read(path).rows() == [
        ("001", 1, 1.23456789e-12, date(2026, 1, 5), "true"),
        ("002", 2, 0.123456789012345, date(2026, 1, 6), "false"),
    ]
    assert open_table(path, ReadOptions()).head(texts=[1]).texts.to_series().to_list() == ["1", "2"]


def test_late_word_is_reported(book, noted):
    path = book(Data=[["a", "b"], *([row, row % 7] for row in range(1200)), [5, "故障"], [6, 1]])
    assert [(note["line"], note["example"]) for note in noted(path, "stray_cells")] == [(1202, "故障")]


def test_true_numbers_beside_text_with_decimal_commas(book):
    path = book(Data=[["a", "b"], ["1.234,5", 1.234], ["2.500", 2.125], [0.5, 7]])
    assert read(path).rows() == [(1234.5, 1.234), (2500, 2.125), (0.5, 7)]


def test_decimal_commas_in_one_column_settle_another(book):
    assert read(book(Data=[["a", "b"], ["1.234,5", "1.200"], ["2,5", "3.400"]]))["b"].to_list() == [
        1200,
        3400,
    ]


@pytest.mark.parametrize("name", ["shops.xls", "shops.ods"])
def test_other_workbook_formats(noted, name):
    """LibreOffice saved both, with a title, a cell that holds =1/0, and a total by formula."""
    path = Path(__file__).parent / "workbooks" / name
    assert read(path).to_dict(as_series=False) == {
        "shop": ["001", "002", "003", "004"],
        "day": [date(2026, 1, day) for day in (5, 12, 19, 26)],
        "売上": [1200, 3400.5, 560, -70],
        "rate": [0.123456789012, None, 0.5, 1.234],
    }
    assert noted(path, "total_row")[0]["line"] == 8


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#REF!", "#VALUE!"])
def test_error_cells_are_counted_as_missing(book, error):
    path = book(Data=[TABLE[0], ["v", error, 4], *TABLE[1:], ["w", error, error]])
    assert read(path).null_count().row(0) == (0, 2, 1)
    result = json.loads(pcareport.Report(pcareport.analyze(path, missing="drop")).to_json())
    assert (result["rows_read"], result["rows_used"], result["missing_cells"]) == (5, 3, [2, 1])
    with pytest.raises(DataError, match="missing"):
        pcareport.analyze(path, missing="error")


def test_far_off_cell_is_refused_before_it_fills_the_memory(book):
    path = book(Data=TABLE)
    made = openpyxl.load_workbook(path)
    made.active["XFD1048576"].number_format = "0.0"
    made.save(path)
    assert read(path).height == 3
    made.active["XFD1048576"] = 1
    made.save(path)
    with pytest.raises(DataError, match="50,000,000 cells"):
        read(path)


def test_unpacked_size_is_limited(book, monkeypatch):
    monkeypatch.setattr(formatting, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(DataError, match="when unpacked"):
        read(book(Data=TABLE))


@pytest.fixture
def formatted(saved):
    """Saves columns of (name, number format, values) from C2, after `more` has had the sheet."""

    def save(*columns, more=lambda sheet: None):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content) as made:
            made.add_worksheet("Cover")
            sheet = made.add_worksheet()
            for index, (name, code, values) in enumerate(columns, 2):
                sheet.write_column(1, index, [name, *values], made.add_format({"num_format": code}))
            more(sheet)
        return saved(content.getvalue(), "book.xlsx")

    return save


def test_percent_is_the_number_that_is_shown(formatted):
    path = formatted(("a", "0.0%", [0.148, 1e-9]), ("b", '0.0"%"', [14.8, 2]), ("c", "0.000", [0.148, 2]))
    assert read(path).rows() == [(14.8, 14.8, 0.148), (1e-7, 2, 2)]
    assert open_table(path, ReadOptions()).percent == {0, 1}


def test_durations_are_seconds_and_times_of_day_are_not(formatted):
    path = formatted(
        ("a", "[h]:mm", [0.375, 70.5]),
        ("b", "h:mm:ss", [324 / 86_400, 0.125]),
        ("c", "h:mm", [0.375, 0.75]),
        ("d", "yyyy-mm-dd", [10, 46_027]),
    )
    assert read(path).rows() == [
        (32_400, 324, "9:00:00", date(1900, 1, 10)),
        (6_091_200, 10_800, "18:00:00", date(2026, 1, 5)),
    ]


def test_two_currency_formats_in_a_column_are_refused(formatted, saved):
    path = formatted(("a", "$#,##0", [5, 6]), ("b", "[$¥-411]#,##0", [500, 600]))
    assert read(path).rows() == [(5, 500), (6, 600)]
    made = openpyxl.load_workbook(path)
    made.worksheets[1]["C4"].number_format = "[$€-407]0"
    made.save(path)
    with pytest.raises(DataError, match="currencies"):
        read(path)


def test_merged_cells_are_filled_and_hidden_rows_told(formatted, page_one):
    def more(sheet):
        sheet.merge_range("B3:B5", "North")
        sheet.write_column("B6", ["South", None])
        sheet.write("B2", "region")
        sheet.set_row(3, options={"hidden": True})

    path = formatted(("a", "0", [1, 5, 2, 8, 3]), ("b", "0", [4, 1, 9, 2, 2]), more=more)
    assert read(path)["region"].to_list() == ["North", "North", "North", "South", None]
    assert page_one(path) == (
        "Of the workbook's 2 sheets, only Sheet2 was read. "
        "2 blank cells were given the value of the merged cell that covers them. "
        "One row that is hidden in the workbook was read too."
    )
    assert read(path, as_written="merged")["region"].null_count() == 3


def test_formula_without_a_result_is_told(book, page_one):
    assert page_one(book(Data=[*TABLE, ["w", "=B2*2", 4]])).startswith("One formula has no stored result")
    assert page_one(book(Data=TABLE)) == ""


@pytest.mark.parametrize("name", ["formats.xls", "formats.ods"])
def test_formats_of_other_workbooks(page_one, name):
    """LibreOffice saved both, from B2, with a merged cell and a hidden row."""
    path = Path(__file__).parent / "workbooks" / name
    assert read(path).rows() == [("North", 14.8, 324), ("North", 20, 5400), ("South", 9.5, 129_600)]
    assert "hidden" in page_one(path)


def test_stray_cell_far_below_is_named(book):
    path = book(Data=TABLE)
    made = openpyxl.load_workbook(path)
    made.active["AU1048576"] = "x"
    made.save(path)
    with pytest.raises(DataError, match="column AU and row 1,048,576"):
        read(path)
