from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport.data.sources import open_table, read
from pcareport.errors import DataError
from pcareport.options import ReadOptions


def total(rows, name):
    sums = rows.select(pl.lit(name).alias("shop"), pl.col("sales", "visits", "staff").sum())
    return sums.with_columns(rate=(pl.col("sales") / pl.col("visits")).round(1))


@pytest.mark.parametrize("place", [0, 7, 20])
@pytest.mark.parametrize("name", ["全国", "All stores", "Leeds", ""])
def test_total_by_any_name_in_any_place(saved, shops, page_one, place, name):
    rows = shops()
    path = saved(pl.concat([rows[:place], total(rows, name), rows[place:]]).write_csv())
    assert read(path).equals(rows)
    assert f"on line {place + 2} was left out" in page_one(path)
    assert read(path, as_written="totals").height == 21


@pytest.mark.parametrize("step", [1, -1])
def test_totals_within_totals(saved, shops, page_one, step):
    rows = shops(21)
    cities = [rows[:6], rows[6:7], rows[7:10], rows[10:]]
    parts = [part for index, city in enumerate(cities) for part in (total(city, f"City {index}"), city)]
    path = saved(pl.concat([total(rows, "Country"), *parts])[::step].write_csv())
    assert read(path).equals(rows[::step])
    assert page_one(path).startswith("5 summary rows, such as")


def test_aggregates_around_a_total(saved, shops):
    rows = shops()
    closing = [
        total(rows[::2], "Inner"),
        total(rows[1::2], "Outer"),
        total(rows, "City"),
        total(shops(300), "Country"),
    ]
    assert read(saved(pl.concat([rows, *closing]).write_csv())).equals(rows)
    assert read(saved(pl.concat([*closing[::-1], rows]).write_csv())).equals(rows)


def test_analysis_of_a_frame_leaves_its_total_out_and_scoring_does_not(shops):
    frame = pl.concat([total(shops(), "Japan"), shops()])
    analysis = pcareport.analyze(frame)
    assert analysis.scores["shop"].equals(shops()["shop"])
    assert "Japan" in pcareport.Report(analysis).to_text()
    assert analysis.model.transform(frame).height == read(frame).height == 21
    assert pcareport.fit(frame, as_written="totals").rows_used == 21


def test_total_of_rounded_figures(saved, shops):
    rows = shops()
    published = pl.concat([total(rows, "Japan"), rows]).with_columns(
        (pl.col("sales", "visits") / 100).round()
    )
    assert read(saved(published.write_csv())).height == 20


@pytest.mark.parametrize("order", ["week", "shop"])
@pytest.mark.parametrize("columns", [["sales"], ["sales", "visits", "staff", "rate"]])
def test_total_of_each_week_in_a_history(saved, shops, order, columns):
    weeks = [
        pl.concat([total(rows := shops(5, week), "All stores"), rows]).select(
            pl.lit(date(2026, 1, 5) + timedelta(weeks=week)).alias("week"), "shop", *columns
        )
        for week in range(12)
    ]
    history = pl.concat(weeks).sort(order, maintain_order=True)
    assert read(saved(history.write_csv())).equals(history.filter(pl.col("shop") != "All stores"))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("place", [0, 4500, 6000, 9000])
@pytest.mark.parametrize("name", ["Total", "Leeds"])
def test_total_in_a_streamed_file(saved, shops, place, name):
    rows = shops(9000)
    assert read(saved(pl.concat([rows[:place], total(rows, name), rows[place:]]).write_csv())).equals(rows)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("size", [30, 5000])
def test_subtotals_in_a_streamed_file(saved, shops, size):
    rows = shops(15_000)
    parts = [part for city in rows.iter_slices(size) for part in (city, total(city, "City"))]
    assert read(saved(pl.concat(parts).write_csv())).equals(rows)


def test_large_row_is_no_total(saved, shops):
    rows = shops()
    capital = total(rows, "Tokyo").with_columns(
        pl.col("sales") * 9 // 10, pl.col("visits") * 6 // 5, staff=900
    )
    assert read(saved(pl.concat([capital.cast(rows.schema), rows]).write_csv())).height == 21


@pytest.mark.parametrize("seed", range(5))
def test_small_counts_and_order_lines_add_up_by_chance_only(saved, seed):
    rng = np.random.default_rng(seed)
    quantity, price = rng.choice([6, 12, 24, 48], 400), rng.choice([12.75, 125.55], 400)
    orders = {"item": [f"item {row}" for row in range(400)], "quantity": quantity, "price": price}
    counts = {name: rng.poisson(2, 400) for name in "abc"}
    for frame in (
        pl.DataFrame(orders | {"amount": quantity * price}),
        pl.DataFrame({"item": orders["item"]} | counts),
    ):
        assert read(saved(frame.write_csv())).height == 400


def test_repeated_header_is_skipped_unless_it_differs(saved, shops):
    rows = shops()
    assert read(saved(rows[:9].write_csv() + rows[9:].write_csv())).equals(rows)
    swapped = rows[9:].select("shop", "visits", "sales", "staff", "rate")
    with pytest.raises(DataError, match="line 11: a second header"):
        read(saved(rows[:9].write_csv() + swapped.write_csv()))


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("marks", [{3: '"', 7: '"'}, {3: '"', 4: '"', 9: '"'}, {2: '"Big', 6: '5"'}])
def test_stray_quotation_marks_swallow_no_lines(saved, separator, marks):
    rows = [(f"s{row}", marks.get(row, "Acme"), row * 7 % 5, row + 0.5) for row in range(10)]
    text = "".join(separator.join(map(str, row)) + "\n" for row in [("shop", "maker", "a", "b"), *rows])
    assert read(saved(text)).rows() == rows


def test_two_dittos_in_a_row_swallow_no_separator(saved):
    assert read(saved('town,maker,a,b\nx,y,1,2\n",",3,4\nx,y,5,7\n')).row(1) == ('"', '"', 3, 4)
    assert read(saved('mark,a,b\nx,1,2\n",",3,4\ny,5,7\n')).row(1) == (",", 3, 4)


def test_cell_with_line_breaks_and_commas_stays_one(saved):
    assert read(saved('a,b,note\n1,2,"one\ntwo, three, four"\n3,5,x\n'))["a"].to_list() == [1, 3]


@pytest.mark.parametrize(
    ("above", "title"),
    [
        ("Shop survey 2026\n\n", "Shop survey 2026"),
        ("# comment\n", None),
        ("Exported: 2026-01-05\n", None),
        ("", None),
    ],
)
def test_title_line(saved, shops, above, title):
    assert open_table(saved(above + shops().write_csv()), ReadOptions()).head().log.title == title


@pytest.mark.parametrize("name", ["全国", "全国市町村平均"])
def test_the_national_row_of_a_table_of_rates_is_a_total(saved, shops, name):
    rates = shops().select("shop", "rate", share=(pl.col("staff") / pl.col("visits")).round(3))
    national = rates.select(pl.lit(name).alias("shop"), pl.col("rate", "share").median())
    assert read(saved(pl.concat([national, rates]).write_csv())).equals(rates)


@pytest.mark.parametrize("word", ["全国", "総数"])
def test_what_every_row_says_marks_no_total(saved, shops, word):
    rows = shops().select(pl.lit(word).alias("area"), pl.all())
    assert read(saved(rows.write_csv())).equals(rows)


@pytest.mark.parametrize("seed", range(5))
def test_twelfths_add_up_by_chance_only(saved, seed):
    rng = np.random.default_rng(seed)
    months = (rng.integers(13, size=(3000, 6)) * (rng.random((3000, 6)) < 0.5) / 12).round(6)
    frame = pl.DataFrame(months).select(pl.format("c{}", pl.row_index()).alias("customer"), pl.all())
    assert read(saved(frame.write_csv())).height == 3000


def test_totals_named_in_a_later_column_and_after_a_code(saved, shops):
    rates = shops().select(
        pl.format("R{}", pl.row_index()).alias("code"), "shop", "rate", pl.col("staff") / 7
    )
    parts = [rates.clone().insert_column(2, pl.lit(sex).alias("sex")) for sex in ("0_総数", "1_男")]
    assert read(saved(pl.concat(parts).write_csv())).equals(parts[1])


@pytest.mark.parametrize(
    ("name", "shift", "rows"), [("League average", 0, 20), ("県平均", 0, 20), ("Joe Average", 1, 21)]
)
def test_an_average_among_the_rows_must_lie_at_their_centre(saved, shops, name, shift, rows):
    table = shops().cast({pl.Int64: pl.Float64})
    numbers = pl.exclude("shop")
    average = table.select(pl.lit(name).alias("shop"), (numbers.mean() + shift * numbers.std()).round(1))
    assert read(saved(pl.concat([table[:9], average, table[9:]]).write_csv())).height == rows


def test_a_year_among_its_months_is_a_total_and_a_yearly_plan_is_none(saved, shops):
    table = shops(39).drop("shop")
    months = table.with_columns(month=pl.Series([*(f"{n}月" for n in range(1, 13)), "年"] * 3))
    plans = table.with_columns(plan=pl.Series(["weekly", "monthly", "daily", "annual"] * 10)[:39])
    kept = [
        read(saved(rows.select(pl.last(), *table.columns).write_csv())).height for rows in (months, plans)
    ]
    assert kept == [36, 39]


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        (["South Africa", "Euro area", "South Asia", "World"], 17),
        (["South Africa", "Euro area", "South Asia", "Peru"], 20),
        (["South Asia", "Spain", "Togo", "World"], 20),
    ],
)
def test_the_world_and_its_parts_that_close_a_table_are_no_countries(saved, shops, last, kept):
    table = shops().with_columns(shop=pl.Series(["Japan", *shops()["shop"][5:], *last]))
    assert read(saved(table.write_csv())).height == kept
