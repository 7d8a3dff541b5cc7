import polars as pl
import pytest

from pcareport.data.sources import open_table, read
from pcareport.errors import DataError
from pcareport.options import ReadOptions


def column(saved, *cells, separator="\t"):
    return saved("".join(f"r{row}{separator}{cell}\n" for row, cell in enumerate(["x", *cells])))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1,234", 1234),
        ("12,34,567", 1234567),
        ("1\u202f234.5", 1234.5),
        ("1'234", 1234),
        ("$1,200", 1200),
        ("-$5", -5),
        ("US$ 5", 5),
        ("€-5", -5),
        ("¥1,200", 1200),
        ("1,200円", 1200),
        ("5 EUR", 5),
        ("12.5%", 12.5),
        ("１２．５", 12.5),
        ("−3", -3),
        ("▲1,200", -1200),
        ("△ 3", -3),
        ("(1,200.50)", -1200.5),
        ("($3)", -3),
        ("3.5-", -3.5),
        ("+1.5E-12", 1.5e-12),
        ("\xa07 ", 7),
        ("0.30000000000000004", 0.1 + 0.2),
    ],
)
def test_number_as_typed(saved, cell, value):
    assert read(column(saved, "0.5", cell, "2"))["x"].to_list() == [0.5, value, 2]


@pytest.mark.parametrize(
    ("cell", "value"),
    [("1.234,5", 1234.5), ("1.234", 1234), ("1 234,5 €", 1234.5), ("1,5E3", 1500), ("1,234", 1.234)],
)
def test_number_beside_decimal_commas(saved, cell, value):
    assert read(column(saved, "0,5", cell, separator=";"))["x"].to_list() == [0.5, value]


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "-", "...", "…", "#N/A", "欠測", "NULL", "－"])
def test_missing_cell_is_no_stray(saved, noted, cell):
    path = column(saved, "1", cell, "2")
    assert read(path)["x"].to_list() == [1, None, 2]
    assert noted(path, "stray_cells") == []


@pytest.mark.parametrize("cell", ["shut", "10²", "1-2", "<x", "1,23", "1.2.3", "#DIV/0!", "(-3)"])
def test_stray_cell_is_missing_and_reported(saved, noted, cell):
    path = column(saved, "1.5", cell, "2.5", cell, "3.5")
    assert read(path)["x"].to_list() == [1.5, None, 2.5, None, 3.5]
    assert noted(path, "stray_cells") == [
        {"column": "x", "count": 2, "line": 3, "example": cell, "file": "table.csv"}
    ]


@pytest.mark.parametrize(("mark", "separator"), [(",", "\t"), (",", ";"), (".", ";")])
def test_ambiguous_form_is_refused_only_when_asked_for(saved, mark, separator):
    path = column(saved, f"1{mark}234", f"5{mark}678", separator=separator)
    table = open_table(path, ReadOptions())
    assert table.kinds == ("text", "number")
    assert table.head(texts=[1]).texts.to_series()[0] == f"1{mark}234"
    with pytest.raises(DataError, match=r'line 2.*"x".*--decimal'):
        table.head([1])
    assert read(path, decimal=mark)["x"].to_list() == [1.234, 5.678]
    assert read(path, decimal=".,".replace(mark, ""))["x"].to_list() == [1234, 5678]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("x;y\n1,234;0,5\n5,678;2\n", 1.234),
        ("x;y\n1,234;0.5\n5,678;2\n", 1234),
        ('x,y\n"1,234",5\n567,2\n', 1234),
        ('売上,客数\n"1,234",5\n"5,678",2\n', 1234),
        ("x,y\n1.234,5\n5.678,2\n", 1.234),
        ("x\ty\n1.234\t5\n5.678\t2\n", 1.234),
        ("x\n1,5\n2,25\n", 1.5),
    ],
)
def test_rest_of_the_file_settles_the_form(saved, text, first):
    assert read(saved(text))[0, 0] == first


def test_own_spelling_of_missing(saved, noted):
    path = column(saved, "1", "-999.0", "shut", "2")
    assert read(path, missing_values=["-999", "Shut"])["x"].to_list() == [1, None, None, 2]
    assert noted(path, "stray_cells", missing_values=("shut",)) == []
    assert read(pl.DataFrame({"*": [1, -999]}), missing_values="-999")["*"].to_list() == [1, None]


def test_kinds_and_text_as_typed(saved):
    text = "id,country,n,day,flag,none\n001,NA,1.50,20260105,true,\n"
    text += "012,-,2,20260112,false,\n100, FR ,,20260119,true,\n"
    table = open_table(saved(text), ReadOptions())
    assert table.kinds == ("code", "text", "number", "number", "text", "empty")
    assert table.head(texts=[0, 1, 2]).texts.rows() == [
        ("001", "NA", "1.50"),
        ("012", "-", "2"),
        ("100", "FR", None),
    ]
    assert table.head([0, 1]).numbers.rows() == [(1, None), (12, None), (100, None)]
    assert table.head([2]).texts.is_empty()
    assert table.head(texts=[2]).numbers.is_empty()
