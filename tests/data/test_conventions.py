import io

import msgspec
import polars as pl
import pytest
import xlsxwriter

from pcareport.data.conventions import Conventions
from pcareport.data.sources import open_table, read
from pcareport.errors import DataError
from pcareport.options import ReadOptions

HEADER = "count;item;share;water;lead;time;answer\n"
ROWS = [
    "1.200;1;14,8%;61;0,5;0:05:24;Agree",
    "2.033;2;0,2;(58);<0,2;0:10:00;Neutral",
    "1.750;99;9%;70;Tr;1:00:00;Disagree",
    "3.100;4;12%;(66);0,7;7:00:00;Strongly agree",
    "1.020;5;22%;(55);0,1;0:01:00;Agree",
    "2.400;3;18%;63;0,9;0:02:00;Agree",
    "2.800;99;0,11;68;0,3;0:03:00;Neutral",
    "1.900;3;16%;59;0,4;0:04:00;Disagree",
]


def learned(source, **options):
    table = open_table(source, ReadOptions(**options))
    columns = range(len(table.names))
    list(table.batches(columns))
    conventions = table.conventions(columns)
    return msgspec.json.decode(msgspec.json.encode(conventions), type=Conventions)


def under(conventions, source, **options):
    return read(open_table(source, ReadOptions(**options), conventions))


def test_each_row_alone_is_read_as_the_whole_was(saved):
    path = saved(HEADER + "\n".join(ROWS) + "\n")
    conventions, whole = learned(path), read(path)
    assert whole.rows()[1:3] == [(2033, 2, 20, 58, 0.1, 600, 3), (1750, None, 9, 70, 0, 3600, 2)]
    for row, expected in zip(ROWS, whole.rows(), strict=True):
        assert under(conventions, saved(f"{HEADER}{row}\n"), header_row=1, header_rows=1).rows() == [expected]
    assert (conventions.missing_codes("item"), conventions.missing_codes("count")) == ([99], [])
    assert under(conventions, pl.DataFrame({"Answer": ["strongly disagree"]})).item() == 1


def test_given_decimal_mark_is_remembered_but_gives_way(saved):
    path = saved("a,b\n1.234,5\n2.500,7\n")
    conventions = learned(path, decimal=",")
    assert under(conventions, path)[0, 0] == 1234
    assert under(conventions, path, decimal=".")[0, 0] == 1.234
    assert under(conventions, saved("a,b\n1.234,5.5\n2.500,7\n"))[0, 0] == 1.234


def test_percentages_and_fractions_meet_in_the_first_tables_unit():
    points, fractions = pl.DataFrame({"x": ["14.8%", "20%"]}), pl.DataFrame({"x": [0.148, 0.2]})
    assert under(learned(points), fractions)["x"].to_list() == [14.8, 20]
    assert under(learned(points), read(points))["x"].to_list() == [14.8, 20]
    assert under(learned(fractions), points)["x"].to_list() == [0.148, 0.2]
    assert under(learned(read(points)), points)["x"].to_list() == [14.8, 20]


def test_another_currency_is_refused():
    with pytest.raises(DataError, match="currencies"):
        under(learned(pl.DataFrame({"x": ["$5", "$6"]})), pl.DataFrame({"x": ["¥500"]}))


def test_version_1_takes_cells_as_they_were_taken_then(saved):
    released = Conventions(missing_values=("-1",), version=1)
    rows = under(released, saved(HEADER + "\n".join(ROWS).replace("Tr", "-1") + "\n")).rows()
    assert rows[1:3] == [
        (2033, 2, 0.2, -58, None, "0:10:00", "Neutral"),
        (1750, 99, 9, 70, None, "1:00:00", "Disagree"),
    ]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet().write_column(0, 0, ["x", 0.148, 0.2], book.add_format({"num_format": "0.0%"}))
    assert under(released, saved(content.getvalue()))["x"].to_list() == [0.148, 0.2]
