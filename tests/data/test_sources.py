import io
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pcareport.data.formats import frames
from pcareport.data.sources import open_table, read
from pcareport.errors import DataError
from pcareport.options import ReadOptions

COLUMNS = {"shop": ["001", "002", "NA"], "^a$": [1.5, None, 3.0], "*": [4, 5, 9]}
FRAME = pl.DataFrame(COLUMNS)


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table, dict])
def test_frame_in_memory(make):
    assert read(make(COLUMNS)).to_dict(as_series=False) == COLUMNS


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream", "write_ndjson"])
def test_typed_file_goes_by_its_content(saved, write):
    content = io.BytesIO()
    getattr(FRAME, write)(content)
    assert read(saved(content.getvalue(), "d[1].dat")).to_dict(as_series=False) == COLUMNS
    with pytest.raises(DataError, match="cannot be read"):
        read(saved(content.getvalue()[:-20]))


def test_late_key_and_word_in_json_lines(saved, noted):
    path = saved("\ufeff" + '{"a": 1}\n' * 5000 + '{"a": "shut", "b": 2.5}\n')
    assert read(path).rows()[-2:] == [(1, None), (None, 2.5)]
    assert [note["line"] for note in noted(path, "stray_cells")] == [5001]


@pytest.mark.parametrize("rows", [np.array([[1, 2.5], [3, 4]]), [[1, 2.5], [3, 4]], [(1, "2.5"), (3, "4")]])
def test_rows_get_numbered_names(rows):
    assert read(rows).to_dict(as_series=False) == {"x1": [1, 3], "x2": [2.5, 4]}


@pytest.mark.parametrize(
    "source", [None, 3, [], np.zeros(3), np.zeros((0, 2)), [[1, 2], [3]], pl.DataFrame()]
)
def test_what_is_no_table_is_refused(source):
    with pytest.raises(DataError):
        read(source)


def test_frame_of_numbers_is_handed_back_without_a_copy():
    frame = pl.DataFrame(np.ones((5000, 3)))
    table = open_table(frame, ReadOptions())
    (batch,) = table.batches(range(3))
    assert np.shares_memory(batch.numbers.to_series().to_numpy(), frame.to_series().to_numpy())
    assert table.head([2, 0]).numbers.shape == (4096, 2)
    assert open_table(table, ReadOptions()) is table


def test_kinds_of_typed_columns(noted):
    frame = pl.DataFrame(
        {
            "flag": [True, False, True],
            "price": ["$1,200", "shut", "3"],
            "exact": [Decimal("1.5")] * 3,
            "day": [date(2026, 1, 5)] * 3,
            "level": pl.Series(["1", "2", "1"], dtype=pl.Categorical),
            "list": [[1], [2], None],
        }
    )
    table = open_table(frame, ReadOptions())
    assert table.kinds == ("text", "number", "number", "date", "code", "text")
    batch = table.head([1, 2, 4], [0, 3, 5])
    assert (batch.numbers.row(0), batch.texts.row(0)) == ((1200, 1.5, 1), ("true", "2026-01-05", "[1]"))
    assert [note["line"] for note in noted(frame, "stray_cells")] == [2]


def test_pandas_index_and_types():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None], "Int64"),
            "at": pd.to_datetime(["2026-01-05 08:00", None]).tz_localize("Asia/Tokyo"),
            7: [1.5, "shut"],
        },
        index=[10, 30],
    )
    table = open_table(frame, ReadOptions())
    assert (table.names, table.kinds) == (("column 1", "n", "at", "7"), ("code", "number", "date", "number"))
    assert table.head([1, 3], [0]).numbers.rows() == [(1, 1.5), (None, None)]
    assert table.dates(2).to_list() == [date(2026, 1, 5), None]
    assert table.dates(2, "UTC")[0] == date(2026, 1, 4)


def test_pandas_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None; import pandas; from pcareport.data.sources import read;"
        "print(read(pandas.DataFrame({'a': ['x', None], 'b': [1, 2]}).set_index('a')).rows())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[('x', 1), (None, 2)]"


def test_failure_in_a_later_pass_is_a_data_error():
    cells = pl.LazyFrame({"a": ["1"] * 300_000 + ["x"]})
    with pytest.raises(DataError, match="cannot be read"):
        read(cells.cast(pl.Int64))


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a;b\n1,5;2\n3;4\n")))
    table = open_table("-", ReadOptions())
    assert read(table).rows() == read(table).rows() == [(1.5, 2), (3, 4)]
    assert table.paths == ()


def test_files_are_matched_by_name_and_each_has_its_own_form(saved, noted):
    paths = [
        saved("a,b\n1.5,2\n3,shut\n4,1\n"),
        saved("Title\nB;A\n6;5,5\nshut;7\n1;1\nTotal;\n", "second.csv"),
    ]
    assert read(paths).rows() == [(1.5, 2), (3, None), (4, 1), (5.5, 6), (7, None), (1, 1)]
    assert [(note["column"], note["count"]) for note in noted(paths, "stray_cells")] == [("b", 2)]
    assert [note["file"] for note in noted(paths, "total_row")] == ["second.csv"]


def test_later_file_with_other_columns_is_refused(saved):
    with pytest.raises(DataError, match=r'odd\.csv.*lacks "b" and adds "c"'):
        read([saved("a,b\n" + "1,2\n" * 5000), saved("a,c\n1,2\n", "odd.csv")])


def test_date_order_is_settled_across_files(saved):
    paths = [saved("day,x\n05/01/2026,1\n"), saved("day,x\n19/01/2026,2\n")]
    assert open_table(paths, ReadOptions()).dates(0).to_list() == [date(2026, 1, 5), date(2026, 1, 19)]


@pytest.mark.parametrize("rows", [6144, 6145])
@pytest.mark.parametrize("form", ["parquet", "ipc"])
def test_scan_of_a_file_is_read_in_slices(tmp_path, monkeypatch, form, rows):
    monkeypatch.setattr(frames, "SLICE_CELLS", 16 * 2048)
    frame = pl.DataFrame({"x": range(rows)})
    getattr(frame, f"write_{form}")(tmp_path / "x")
    scan = getattr(pl, f"scan_{form}")(tmp_path / "x")
    assert next(open_table(tmp_path / "x", ReadOptions()).batches([0])).numbers.height == 2048
    for source in (tmp_path / "x", scan):
        assert read(source).equals(frame)
    assert read(scan.filter(pl.col("x") > 7)).equals(frame[8:])


def test_lazy_frame_streams_every_row():
    frame = pl.DataFrame({"x": range(10_000), "at": datetime(2026, 1, 5, 9), "^a$": 1.5})
    table = open_table(frame.lazy(), ReadOptions())
    assert table.streamed
    assert read(table).equals(frame)
