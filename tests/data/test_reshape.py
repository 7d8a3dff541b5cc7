import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport.data.sources import open_table, read
from pcareport.errors import DataError, OptionError
from pcareport.options import CompareOptions, Options


@pytest.fixture
def long(shops):
    return shops().unpivot(index="shop", variable_name="measure")


def test_transpose_reads_each_row_as_its_own_kind(saved, page_one):
    path = saved("gene,s1,s2,s3\nshare,5%,7%,9%\nsize,0.5,NA,0.25\nlead,<0.2,1,2\nTotal,1,2,3\n")
    assert read(path, transpose=True).to_dict(as_series=False) == {
        "sample": ["s1", "s2", "s3"],
        "share": [5, 7, 9],
        "size": [0.5, None, 0.25],
        "lead": [0.1, 1, 2],
        "Total": [1, 2, 3],
    }
    assert page_one(path, transpose=True).startswith("Rows and columns were swapped.")


def test_transpose_takes_wavelengths_for_names_and_an_array_as_it_is(saved):
    text = "nm;a;b\n" + "".join(f"{400 + 10 * row};0,{row};1,234\n" for row in range(8))
    assert read(saved(text), transpose=True).select("400", "470").rows() == [(0, 0.7), (1.234, 1.234)]
    values = np.random.default_rng(0).normal(size=(4, 3))
    assert (read(values, transpose=True)[:, 1:].to_numpy() == values.T).all()


def test_one_measurement_and_two_keys_are_pivoted_unasked(long, shops, page_one):
    assert read(open_table(long, Options())).equals(shops())
    assert (
        page_one(long) == "The 80 rows of the table were spread over 4 variables, by the values of measure."
    )


@pytest.mark.parametrize("options", [Options(pivot=""), Options(group="measure"), CompareOptions()])
def test_long_table_stays_long_where_it_is_meant_so(long, options):
    assert open_table(long, options).names == ("shop", "measure", "value")


def test_keys_that_do_not_identify_the_rows_give_no_pivot(long):
    twice = pl.concat([long, long])
    assert open_table(twice, Options()).names == ("shop", "measure", "value")
    with pytest.raises(OptionError, match='several rows with the same "shop"'):
        read(twice, pivot="measure")


def test_pivot_keeps_the_rows_keys_and_drops_the_variables(long, shops, page_one):
    years = pl.concat(long.with_columns(year=year) for year in (2025, 2026))
    table = years.with_columns(code=pl.col("measure").str.head(2), area=pl.col("shop").str.tail(1) + "th")
    wide = read(table[1:], pivot="measure")
    assert set(wide.columns) == {*shops().columns, "year", "area"}
    assert (wide.height, wide["sales"].null_count()) == (40, 1)
    assert wide["visits"].sum() == 2 * shops()["visits"].sum()
    assert "named in measure" in page_one(table.with_columns(other=pl.col("value") * 1.1))
    assert page_one(table.with_columns(value=pl.col("value").log(), other=0.5)) == ""


def test_pivot_of_mixed_units(saved):
    rows = [
        f"s{shop},{name},{cell}"
        for shop in range(4)
        for name, cell in (("share", f"1{shop}%"), ("size", f"0.{shop}5"))
    ]
    table = open_table(saved("shop,measure,value\n" + "\n".join(rows) + "\n"), Options())
    assert (read(table).row(1), table.percent) == (("s1", 11, 0.15), {1})


@pytest.mark.parametrize("kind", ["correlation", "covariance"])
@pytest.mark.parametrize("half", [False, True])
def test_matrix_is_refused(themed, saved, kind, half):
    square = (np.corrcoef if kind == "correlation" else np.cov)(themed().to_numpy().T).round(2)
    frame = pl.DataFrame(
        np.where(np.tri(6) + (not half), square, np.nan), themed().columns, nan_to_null=True, orient="row"
    )
    path = saved(frame.insert_column(0, pl.Series("name", themed().columns)).write_csv())
    with pytest.raises(DataError, match=f"{kind} matrix"):
        pcareport.fit(path)
    assert open_table(path, Options(as_written=("matrix",))).expected_rows == 6


def test_published_matrix_with_stars_and_dashes(saved):
    with pytest.raises(DataError, match="correlation matrix"):
        pcareport.fit(saved(",M,a,b,c\na,3.2,-,,\nb,4.1,.45**,-,\nc,2.5,.30*,-.52**,-\n"))


def test_bare_numbers_are_a_key_beside_a_measure(long):
    numbered = long.with_columns(pl.col("shop").str.slice(5).cast(int) * 3).rename({"shop": "plot"})
    assert open_table(numbered, Options()).names == ("plot", "sales", "visits", "staff", "rate")
    assert open_table(numbered.rename({"measure": "soil"}), Options()).names == ("plot", "soil", "value")


def test_square_table_of_data_is_analysed(themed):
    assert pcareport.fit(themed(6, 6)).rows_used == 6
