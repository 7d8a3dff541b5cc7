import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport.data.measurements import non_measurements
from pcareport.data.sources import open_table
from pcareport.options import ReadOptions

RNG = np.random.default_rng(0)
ROW = np.arange(40)
SERIAL_SIZED = RNG.integers(40_000, 50_000, 40)
# EAN-13 codes with valid check digits.
BARCODES = [4006381333931, 5901234123457, 9780306406157, 4901234567894] * 10


def reason(name, values):
    frame = pl.DataFrame({"a": RNG.normal(size=len(values)), "b": RNG.normal(size=len(values)), name: values})
    return non_measurements(open_table(frame, ReadOptions()), [0, 1, 2]).get(2)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("Order date", SERIAL_SIZED, "date"),
        ("Timestamp", SERIAL_SIZED + 0.37, "date"),
        ("Week ending", 45_000 + 7 * (ROW // 8), "date"),
        ("x", 45_000 + 7 * (ROW % 10), "date"),
        ("x", 20260101 + ROW % 28, "date"),
        ("created", 1_700_000_000 + 977 * ROW**2, "date"),
        ("InvoiceNo", 536_365 + ROW // 3, "identifier"),
        ("Invoice", 536_365 + ROW // 3, "identifier"),
        ("x", BARCODES, "identifier"),
        ("Phone", RNG.integers(2e9, 9e9, 40), "identifier"),
        ("Store", ROW % 8 + 1, "identifier"),
        ("Day of the week", ROW % 5 + 2, "date"),
        ("Reason for absence", ROW % 15, "category"),
        ("schoolid", 1_200 + 17 * (ROW // 8), "identifier"),
        ("TRANSECT", 1 + ROW // 3, "identifier"),
        ("kun", np.tile(np.arange(1, 15).repeat(2), 3), "identifier"),
        ("ScheduleKey", 300 + ROW // 2 * 7 % 40, "identifier"),
        ("卒業年", 1980 + ROW, "date"),
        ("updated", RNG.integers(1.5e12, 1.6e12, 40), "date"),
        ("Year", 1751 + 7 * ROW, "date"),
        ("Sample", ROW % 2, "category"),
        ("Sex", ROW % 2 + 1, "category"),
        ("Race", ROW % 5 + 1, "category"),
        ("性別", ROW % 2, "category"),
    ],
)
def test_name_and_values_agree(name, values, expected):
    assert reason(name, values) == expected


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Sales week to date", SERIAL_SIZED),
        ("Sales to date", np.sort(SERIAL_SIZED)),
        ("Sales last week", SERIAL_SIZED),
        ("Sales last week", np.sort(SERIAL_SIZED)),
        ("date", RNG.integers(70_000, 90_000, 40)),
        ("Revenue per SKU", SERIAL_SIZED),
        ("Orders by phone", SERIAL_SIZED),
        ("Phone", RNG.integers(10, 300, 40)),
        ("Customer", RNG.integers(100, 900, 40)),
        ("GDP", RNG.integers(1e12, 9e12, 40)),
        ("prepaid", SERIAL_SIZED),
        ("Hybrid", np.sort(SERIAL_SIZED)),
        ("Users paid", np.sort(SERIAL_SIZED)),
        ("Value-Jan", RNG.integers(2e6, 9e7, 40)),
        ("Cd", RNG.integers(10, 300, 40)),
        ("bid", np.sort(SERIAL_SIZED)),
        ("Race", RNG.integers(1, 99, 40)),
        ("Sex ratio", ROW % 9 + 90),
        ("Progress", ROW % 9 + 90),
    ],
)
def test_a_name_alone_never_decides(name, values):
    assert reason(name, values) is None


def test_survey_tools_columns_are_left_out(fixtures):
    analysis = pcareport.analyze(fixtures / "silent-errors" / "qualtrics-anchored-scale.csv")
    assert dict(analysis.excluded_columns.rows())["Duration (in seconds)"] == "survey_tool"


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("form", ["frame", "lazy", "csv", "utf-16", "parquet", "ndjson", "files"])
def test_roles_rest_on_the_whole_source(themed, tmp_path, form):
    row = pl.int_range(20_000)
    frame = themed(20_000, 3).select(
        (row + 1).alias("n"),
        pl.all(),
        customer_id=pl.when(row >= 6000).then(row * 7919 % 100_003),
        region=(row // 5000).replace_strict({0: "North", 1: "South", 2: "East", 3: "West"}),
    )
    source = {"frame": frame, "lazy": frame.lazy()}.get(form, tmp_path / "table")
    if form == "files":
        source = [tmp_path / f"{index}.csv" for index in range(4)]
        for path, part in zip(source, frame.iter_slices(5000), strict=True):
            part.write_csv(path)
    elif form == "utf-16":
        source.write_text(frame.write_csv(), form)
    elif form not in ("frame", "lazy"):
        getattr(frame, f"write_{form}")(source)
    analysis = pcareport.analyze(source)
    assert analysis.model.rows_used == 20_000
    assert dict(analysis.excluded_columns.rows()) == {
        "n": "row_number",
        "customer_id": "identifier",
        "region": "group",
    }
