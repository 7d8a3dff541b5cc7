import pytest

from pcareport.data.sources import open_table, read
from pcareport.errors import DataError
from pcareport.options import ReadOptions

pytestmark = pytest.mark.usefixtures("small_blocks")
ROWS = [(f"s{row}", row % 97, row % 13 + 0.5) for row in range(9000)]
TEXT = "shop,a,b\n" + "".join(f"{shop},{a},{b}\n" for shop, a, b in ROWS)
SUMS = f"{sum(row[1] for row in ROWS)},{sum(row[2] for row in ROWS)}\n"


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(",", ";").replace(".", ","),
        TEXT.replace(",", "  "),
        TEXT.replace("s7000,", "\n,,\ns7000,"),
        TEXT + "Total," + SUMS + "\nSource: tills\n",
        TEXT + "," + SUMS,
    ],
    ids=range(8),
)
def test_streamed_file_gives_every_row_in_every_pass(saved, text):
    table = open_table(saved(text), ReadOptions())
    assert table.streamed
    assert 3000 < table.head([1], [0]).texts.height <= 4096
    assert read(table).rows() == ROWS
    assert sum(batch.texts.height for batch in table.batches(texts=[0])) == len(ROWS)


def test_late_changes_of_type(saved, noted):
    path = saved(TEXT + "NA,2.5,NA\nx,shut,$3\n" + TEXT.partition("\n")[2])
    assert read(path).rows()[9000:9002] == [("NA", 2.5, None), ("x", None, 3)]
    assert [(note["column"], note["line"]) for note in noted(path, "stray_cells")] == [("a", 9003)]


def test_column_that_begins_late(saved):
    assert read(saved("a,b\n" + "1,\n" * 20_000 + "2,7\n"))["b"][-1] == 7


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
def test_first_japanese_comes_late(saved, encoding):
    text = TEXT + "東京の本店,1,2\n" * 3000
    assert read(saved(text, encoding=encoding))["shop"][9000:].unique().to_list() == ["東京の本店"]


def test_line_breaks_in_cells_across_blocks(saved, noted):
    path = saved("shop,a,b\n" + '"one\ntwo, ""three""",1,2\n' * 6000 + "x,shut,2\ny,1,1\n")
    assert read(path)["shop"].to_list() == ['one\ntwo, "three"'] * 6000 + ["x", "y"]
    assert noted(path, "stray_cells")[0]["line"] == 12_002


def test_late_cell_settles_the_decimal_mark(saved):
    text = "a;b\n" + "1;2\n" * 9000 + "1.234;2\n" * 9000
    assert read(saved(text + "0,5;1\n"))["a"][9000] == 1234
    assert read(saved(text + "0.5;1\n"))["a"][9000] == 1.234
    with pytest.raises(DataError, match=r"line 9,002.*--decimal"):
        read(saved(text))


def test_late_extra_cell_is_refused(saved):
    with pytest.raises(DataError, match=r"line 7,002.*more cells"):
        read(saved(TEXT.replace("s7000,", "s7000,1,")))


def test_file_removed_between_passes(saved):
    path = saved(TEXT)
    table = open_table(path, ReadOptions())
    path.unlink()
    with pytest.raises(DataError, match="cannot be read"):
        list(table.batches([1]))
