import io
from datetime import date
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest

from pcareport.data.measurements import non_measurements
from pcareport.data.names import require
from pcareport.data.sources import open_table, read
from pcareport.options import ReadOptions

WRITERS = [pyarrow.parquet.write_table, pyarrow.feather.write_feather]


@pytest.mark.parametrize("write", WRITERS)
def test_types_that_polars_lacks(tmp_path, page_one, write):
    table = pa.Table.from_pandas(pd.DataFrame({"x": [1.5], "month": pd.PeriodIndex(["2026-03"], freq="M")}))
    table = table.append_column("json", pa.array(["{}"], pa.json_()))
    table = table.append_column("huge", pa.array([Decimal("2.5")], pa.decimal256(50, 2)))
    table = table.append_column("at", pa.array([-3600 * 10**6], pa.timestamp("us", "+05:30")))
    write(table, tmp_path / "t")
    assert read(tmp_path / "t").row(0)[:3] == (1.5, date(2026, 3, 1), "{}")
    assert page_one(tmp_path / "t") == "One column could not be used: huge."
    opened = open_table(tmp_path / "t", ReadOptions())
    assert (opened.dates(3)[0], opened.dates(3, "UTC")[0]) == (date(1970, 1, 1), date(1969, 12, 31))
    assert read(table)["huge"].item() == 2.5


@pytest.mark.parametrize("write", WRITERS)
def test_pandas_index_is_no_measurement(tmp_path, write):
    frame = pd.DataFrame({"x": [1.5, 2.5, 4], "key": [70, 30, 31]})
    for indexed, kinds in ((frame.set_index("key"), ("number", "code")), (frame, ("number", "number"))):
        write(pa.Table.from_pandas(indexed), tmp_path / "t")
        assert open_table(tmp_path / "t", ReadOptions()).kinds == kinds


def test_json_lines_where_polars_reads_a_stream_without_rewinding_it(saved, monkeypatch):
    """As it does outside Unix."""
    scan = pl.scan_ndjson
    monkeypatch.setattr(
        pl, "scan_ndjson", lambda source, **options: scan(io.BytesIO(source.read()), **options)
    )
    assert read(saved('{"a": 1}\n' * 5000))["a"].sum() == 5000


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_labels_and_declared_codes(tmp_path, page_one, form):
    frame = pd.DataFrame({"q1": [1, 5, 3, 6], "town": [1, 2, 2, 1], "age": [30, 40, 0, 50]})
    labels = {"q1": {1: "Very bad", 5: "Superb", 6: "Don't know"}, "town": {1: "Leeds", 2: "York"}}
    declared = {"missing_ranges": {"age": [0]}} if form == "sav" else {}
    write = getattr(pyreadstat, f"write_{form}")
    write(frame, tmp_path / "t", column_labels={"q1": "Taste"}, variable_value_labels=labels, **declared)
    table = open_table(tmp_path / "t", ReadOptions())
    assert read(table).to_dict(as_series=False) == {
        "q1 (Taste)": [1, 5, 3, None],
        "town": ["Leeds", "York", "York", "Leeds"],
        "age": [30, 40, None if declared else 0, 50],
    }
    assert non_measurements(table, [0, 1, 2]) == {1: "category"}
    assert require(["q1"], table.names, "") == [0]
    assert "a code for a missing value" in page_one(tmp_path / "t")
