import numpy as np
import polars as pl
import pytest

from pcareport.data.sources import read

RNG = np.random.default_rng(0)
SCALE = [1, 2, 3, 4, 5] * 8
NORMAL = RNG.normal(20, 5, 40).round(1).tolist()


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (SCALE, [99, 99]),
        (SCALE, [99]),
        (SCALE, [98, 99, 99, 97]),
        (SCALE, [-9, -9, -8, 999, 999]),
        ([1, 2] * 20, [9, 9]),
        (NORMAL, [-200] * 3),
        (NORMAL, [-999]),
        (NORMAL, [999.9, 999.9]),
        (NORMAL, [-99.9, -99.9]),
        (NORMAL, [-200] * 100),
        (NORMAL, [5000] * 3),
        ([1000 * value for value in NORMAL], [-99, -99]),
    ],
)
def test_repeated_value_far_outside_is_missing(values, codes):
    frame = pl.DataFrame({"x": values + codes}, strict=False)
    assert read(frame)["x"].to_list() == values + [None] * len(codes)
    assert read(frame, as_written="codes")["x"].to_list() == values + codes


@pytest.mark.parametrize(
    "values",
    [
        [*range(60, 98), 99, 99],
        [*range(-190, 400, 10), -200, -200],
        [*NORMAL, 5000],
        [1000 + value for value in NORMAL] + [0] * 5,
        [0] * 60 + [1] * 20 + [2] * 8 + [3, 3, 4, 9, 9],
        [-1, 0, 1] * 10,
        [0, 99] * 10,
        [19, 29, 39, 49] * 5 + [99, 99, 999, 999],
    ],
    ids=["score", "change", "one outlier", "closed", "count", "signs", "two values", "prices"],
)
def test_ordinary_values_stay(values):
    assert read(pl.DataFrame({"x": values}, strict=False))["x"].to_list() == values


def test_code_of_one_column_needs_less_proof_in_the_next(page_one):
    frame = pl.DataFrame(
        {"a": [*SCALE, 99, 99], "b": [*NORMAL, 20, 99], "age": [*range(50, 91), 99]}, strict=False
    )
    assert read(frame).row(-1) == (None, None, 99)
    assert page_one(frame) == "3 cells in a and b were taken for a code for a missing value (99)."


def test_minus_one_among_the_large_counts_of_several_columns_is_missing():
    counts = np.random.default_rng(0).integers(0, 900, (60, 4))
    counts[:5, :3] = -1
    assert read(pl.DataFrame(counts)).null_count().row(0) == (5, 5, 5, 0)
    assert read(pl.DataFrame(counts[:, 2:])).null_count().row(0) == (0, 0)


def test_digits_that_some_columns_lack_are_no_codes():
    frame = pl.DataFrame(np.random.default_rng(1).integers(0, 10, (20, 2000)))
    assert read(frame).null_count().sum_horizontal().item() == 0


def test_code_in_single_precision():
    assert read(pl.Series([*NORMAL, -99.9, -99.9], dtype=pl.Float32).to_frame("x"))["x"].null_count() == 2


def test_minus_one_is_a_code_beside_a_scale_from_one_only():
    assert read(np.array([[-1, 0, 1] * 9] * 4).T).null_count().row(0) == (0,) * 4
    assert read(np.array([[-1, 1, 2, 3, 4, 5] * 9] * 4).T).null_count().row(0) == (9,) * 4


def test_skewed_columns_have_no_codes():
    frame = pl.DataFrame(np.random.default_rng(1).lognormal(3, 1.2, (60, 500)).round())
    assert read(frame).null_count().sum_horizontal().item() == 0


@pytest.mark.usefixtures("small_blocks")
def test_rare_code_in_a_long_file_costs_one_pass_and_a_clean_file_none(saved, shops, passes):
    clean = shops(30_000)
    assert read(saved(clean.write_csv())).equals(clean)
    assert len(passes) == 1
    coded = clean.with_columns(clean["staff"].clone().scatter([5000, 22_222], -999))
    assert read(saved(coded.write_csv()))["staff"].is_null().arg_true().to_list() == [5000, 22_222]
    assert len(passes) == 3
