"""Small tables in the form of published ones."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import pcareport


def left_out(data, **options):
    return dict(pcareport.analyze(data, **options).excluded_columns.rows())


def test_a_line_of_years_between_codes_and_names_is_no_row(saved, shops):
    rows = shops()
    text = "SET-2023,A1101,A1102,B2201,C3301\n年度,2020,2020,2021,2016\n" + rows.write_csv()
    assert pcareport.read(saved(text)).equals(rows)


def test_a_tall_header_names_its_first_columns_and_page_one_names_the_sheet(tmp_path, shops, page_one):
    with xlsxwriter.Workbook(tmp_path / "foods.xlsx") as book:
        sheet = book.add_worksheet("Fish")
        sheet.write_row(0, 0, ["食 品 番 号", "食 品 名", "可食部 100 g 当たり"])
        sheet.write_row(5, 2, ["ENERC", "WATER", "PROT", "FAT"])
        for index, row in enumerate(shops().rows()):
            sheet.write_row(6 + index, 0, [10_001 + index**2, *row])
        book.add_worksheet("Meat").write_row(0, 0, ["none yet"])
    assert left_out(tmp_path / "foods.xlsx") == {"食 品 番 号": "identifier", "食 品 名": "label"}
    assert "2 sheets, only Fish was read" in page_one(tmp_path / "foods.xlsx")


def test_page_one_counts_the_lines_after_the_last_row(saved, shops, page_one):
    assert "6 lines after the last row" in page_one(saved(shops().write_csv()), last_row=15)


def test_country_among_other_ratings_is_one_of_them():
    answers = np.random.default_rng(0).integers(1, 6, (80, 6))
    among = pl.DataFrame(answers, ["Dance", "Folk", "Country", "Pop", "Rock", "Punk"], orient="row")
    assert left_out(among) == {}
    assert left_out(among.select(pl.exclude("Country"), "Country")) == {"Country": "category"}


@pytest.mark.parametrize(("first", "expected"), [(1, {"Channel": "category"}), (0, {})])
def test_one_and_two_are_codes_but_zero_and_one_a_flag(shops, first, expected):
    assert left_out(shops(40).drop("shop").with_columns(Channel=pl.int_range(40) % 2 + first)) == expected


def test_a_season_that_is_a_year_dates_the_rows(shops):
    rows = shops(40).with_columns(
        shop=pl.format("P{}", pl.int_range(40) // 4), season=2014 + pl.int_range(40) % 4
    )
    analysis = pcareport.analyze(rows)
    assert (analysis.time_name, analysis.repeated, len(analysis.variables)) == ("season", True, 4)


def test_a_series_is_not_filled_in_after_its_end_but_is_within_its_span(prices):
    ended = prices().with_columns(d=pl.when(pl.col("day") < dt.date(2024, 10, 1)).then("d"))
    gappy = prices().with_columns(d=pl.when(pl.int_range(400) % 3 != 1).then("d"))
    assert left_out(ended)["d"] == "part_of_period"
    assert "d" not in left_out(gappy) | left_out(ended, missing="impute")


@pytest.mark.parametrize(
    ("others", "options", "expected"),
    [
        ([1, 1, 30, 4], {}, 0),
        ([1, 1, 30, 4], {"as_written": "dashes"}, None),
        ([1, 1, 30, 4], {"missing_values": "-"}, None),
        ([1, 1, 30, 0], {}, None),
        ([1, 1, 5, 4], {}, None),
        ([1, 2, 30, 4], {}, None),
    ],
    ids=["counts", "switched off", "named as missing", "zero is written", "a scale", "a ranking"],
)
def test_a_dash_is_nothing_only_among_counts_that_never_show_zero(saved, others, options, expected):
    text = "town,farmers,fishers\nA,530,-\n" + "".join(f"T{i},{90 + i},{n}\n" for i, n in enumerate(others))
    assert pcareport.read(saved(text), **options)["fishers"].to_list() == [expected, *others]


def test_a_model_reads_one_new_dash_as_it_read_its_own(saved, tmp_path):
    text = "town,farmers,fishers\nA,530,-\nB,90,1\nC,70,1\nD,20,30\nE,35,4\n"
    pcareport.fit(saved(text)).save(tmp_path / "model.json")
    again = pcareport.Model.load(tmp_path / "model.json").standardize(saved("farmers,fishers\n530,-\n"))
    assert again["fishers"][0] == pytest.approx(-7.2 / np.std([0, 1, 1, 30, 4], ddof=1))


def test_ages_that_run_into_bands_name_the_rows(saved, shops):
    ages = ["18", "19", "20", "21", "22", "23", "24-29", "30-49", "50-64", "65+"]
    analysis = pcareport.analyze(saved(shops(10).drop("shop").with_columns(age=pl.Series(ages)).write_csv()))
    assert analysis.scores["age"].to_list() == ages and "age" not in analysis.variables


def test_a_second_table_is_refused_with_the_end_of_the_first(saved, shops):
    text = shops().write_csv() + "\nBy region\n" + "region,a,b,c,d\nNorth,1,2,3,4\nSouth,5,6,7,8\n"
    with pytest.raises(pcareport.DataError, match="--last-row 21"):
        pcareport.read(saved(text))


def test_numbers_dealt_out_evenly_are_codes_and_counts_are_not(shops):
    counts = np.random.default_rng(0).poisson(2, 120) + 1
    rows = shops(120).drop("shop").with_columns(block=pl.int_range(120) * 7 % 6 + 1, tills=counts)
    assert left_out(rows) == {"block": "category"}


def test_a_column_that_applies_to_one_kind_of_row_is_not_filled_in_for_the_others(shops):
    rows = shops(90).with_columns(kind=pl.Series(["cafe", "bar", "kiosk"] * 30))
    seats = pl.col("visits").sqrt()
    assert left_out(rows.with_columns(seats=pl.when(pl.col("kind") != "kiosk").then(seats)))["seats"] == (
        "part_of_rows"
    )
    assert "seats" not in left_out(rows.with_columns(seats=pl.when(pl.int_range(90) % 4 > 0).then(seats)))


def test_a_dash_among_huge_counts_that_start_at_ten_is_a_withheld_few(saved):
    text = "item,young,old\nA,-,52000\nB,10,91000\nC,3400,12\nD,88000,4100\n"
    assert pcareport.read(saved(text))["young"].to_list() == [0, 10, 3400, 88000]


def test_a_name_is_preferred_to_a_code_for_a_subject(panel):
    table = panel().select(pl.col("firm").rank("dense").add(1300).alias("firm code"), pl.all())
    assert pcareport.fit(table).label == "firm"


def test_a_ratio_that_is_left_blank_after_a_loss_is_not_filled_in(themed):
    table = themed(200).with_columns(roe=pl.when(pl.col("v0") > -1).then(pl.col("v0") + pl.col("v1")))
    assert left_out(table) == {"roe": "part_of_rows"}


def test_footnote_marks_are_no_category(shops):
    marks = pl.Series(["c", None, "d", "c,d", None, "ab", "c", "c"] * 10)
    analysis = pcareport.analyze(shops(80).with_columns(note=marks))
    assert ("note", "footnotes") in analysis.excluded_columns.rows() and not analysis.categories


def test_a_country_is_named_and_not_coded(shops):
    codes = pl.Series([f"Q{chr(65 + row)}" for row in range(20)])
    assert pcareport.fit(shops().select(codes.alias("CNT"), pl.all())).label == "shop"


def test_a_season_from_march_is_no_fiscal_year(themed):
    table = themed(32).with_columns(年度=2010 + pl.int_range(32) // 8, 月=3 + pl.int_range(32) % 8)
    analysis = pcareport.analyze(table)
    times = analysis.times(analysis.scan.sample)
    assert np.sort(times) == pytest.approx((table["年度"] + (table["月"] - 1) / 12).to_numpy())


def test_a_dash_among_percentages_is_missing(saved):
    text = "kind,trips,card\nA,-,-\nB,1,87%\nC,1,75%\nD,300,80%\n"
    assert pcareport.read(saved(text)).row(0) == ("A", 0, None)


def test_of_sheets_with_nearly_as_many_numbers_the_first_is_read(tmp_path, shops):
    with xlsxwriter.Workbook(tmp_path / "years.xlsx") as book:
        for name, rows in (("Summary", 5), ("This year", 19), ("Last year", 20)):
            shops(rows).write_excel(book, name)
    assert pcareport.read(tmp_path / "years.xlsx").height == 19


def test_keys_and_addresses_neither_name_nor_describe_the_rows(shops):
    keys = [f"4ztw{row}MHf7PZhPoruZdBbgri" for row in range(60)]
    images = [f"https://example.com/{row % 3}.png" for row in range(60)]
    analysis = pcareport.analyze(shops(60).select(pl.Series("uri", keys), pl.all(), image=pl.Series(images)))
    assert (analysis.model.label, analysis.categories) == ("shop", ())


def test_a_first_column_that_is_crowded_and_never_ties_is_a_code(shops):
    rng = np.random.default_rng(0)
    codes, counts = rng.choice(400, 250, replace=False) + 500, rng.choice(400, 250) + 500
    found = [
        left_out(shops(250).select(pl.Series("nlc", one), pl.all())).get("nlc") for one in (codes, counts)
    ]
    assert found == ["identifier", None]


def test_empty_rows_do_not_make_a_column_mostly_empty(shops):
    row = pl.int_range(30)
    table = shops(30).with_columns(pl.when(row < 19).then(pl.exclude("shop")))
    assert left_out(table.with_columns(pl.when(row % 3 > 0).then("staff"))) == {"shop": "label"}


def test_a_word_in_many_cells_is_not_replaced_by_estimates(saved, shops):
    pick = pl.when(pl.int_range(60) % 4 == 0).then(pl.lit("Undrafted")).otherwise(pl.col("staff") % 17)
    assert left_out(saved(shops(60).with_columns(pick=pick).write_csv()))["pick"] == "part_of_rows"


def test_the_numbers_of_a_text_column_are_its_codes(shops):
    number = np.random.default_rng(0).choice([1, 2, 3], 60, p=[0.5, 0.3, 0.2])
    table = shops(60).drop("shop").with_columns(vitamin=number)
    assert left_out(table) == {}
    assert (
        left_out(table.with_columns(use=np.array(["often", "seldom", "no"])[number - 1]))["vitamin"]
        == "category"
    )


@pytest.mark.parametrize(("others", "expected"), [(4, "location"), (2, None)])
def test_coordinates_are_no_measurements_beside_enough_others(themed, others, expected):
    table = themed(60, others + 2).rename({"v0": "Latitude", "v1": "Longitude"})
    assert left_out(table).get("Latitude") == expected


@pytest.mark.parametrize(
    ("form", "first", "is_number"),
    [
        ("{}cm", 160, True),
        ("{} kg", 60, True),
        ("{:,}万円", 990, True),
        ("{}年", 1, True),
        ("{}年", 1990, False),
    ],
)
def test_numbers_that_each_carry_one_unit_are_numbers(saved, shops, form, first, is_number):
    numbers = list(range(first, first + 40, 2))
    path = saved(shops().with_columns(size=pl.Series([form.format(n) for n in numbers])).write_csv())
    assert (pcareport.read(path)["size"].to_list() == numbers) == is_number
    assert pcareport.read(path, as_written="units")["size"].dtype == pl.String


@pytest.mark.parametrize("cells", [[f"{n}{'kg' if n % 2 else 'g'}" for n in range(20)], ["1年", "2年"] * 10])
def test_two_units_or_a_few_kinds_stay_text(saved, shops, cells):
    assert (
        pcareport.read(saved(shops().with_columns(size=pl.Series(cells)).write_csv()))["size"].to_list()
        == cells
    )


def test_a_model_reads_one_new_row_in_its_own_unit_and_no_other(saved, shops, tmp_path):
    table = shops().with_columns(pl.format("{}人", "staff").alias("staff"))
    pcareport.fit(saved(table.write_csv())).save(tmp_path / "model.json")
    model, staff = pcareport.Model.load(tmp_path / "model.json"), shops()["staff"]
    expected = (staff[0] - staff.mean()) / staff.std()
    assert model.standardize(saved(table.head(1).write_csv()))["staff"][0] == pytest.approx(expected)
    with pytest.raises(pcareport.DataError, match="no numbers"):
        model.transform(saved(table.with_columns(pl.col("staff").str.replace("人", "万人")).write_csv()))


def test_rows_that_number_the_columns_are_no_table(saved, shops):
    rows = shops().with_columns(returns=pl.col("visits") % 97)
    assert pcareport.read(saved(",1,2,3,4,5\n,1,2,3,4,5\n\n" + rows.write_csv())).equals(rows)


def test_rows_are_dated_by_local_time_and_never_by_birthdays(themed):
    hours = pl.datetime(2026, 1, 1) + pl.duration(hours=pl.int_range(60))
    table = themed(60).with_columns(hours.alias("Time (UTC)"), local=hours - pl.duration(hours=5))
    assert pcareport.analyze(table).time_name == "local"
    born = pl.date(1980, 1, 1) + pl.duration(days=pl.int_range(60) * 97)
    assert pcareport.analyze(themed(60).with_columns(生年月日=born)).time_name is None


@pytest.mark.parametrize(("mean", "expected"), [(1, "survey_tool"), (70, None)])
def test_a_weight_that_averages_one_is_the_samples(themed, mean, expected):
    weight = mean * np.random.default_rng(0).uniform(0.5, 1.5, 400)
    assert left_out(themed(400).with_columns(weight=weight)).get("weight") == expected


def test_answers_that_are_roughly_even_in_a_large_table_are_no_codes(themed):
    answers = np.random.default_rng(0).choice([1, 2, 3, 4], 4000, p=[0.29, 0.24, 0.22, 0.25])
    assert left_out(themed(4000).with_columns(answer=answers)) == {}


def test_a_code_of_many_items_holds_for_one_whose_top_is_rare():
    rng = np.random.default_rng(0)
    answers = np.column_stack(
        [rng.integers(1, 5, (600, 4)), rng.choice([1, 2, 3, 4], 600, p=[0.8, 0.15, 0.04, 0.01])]
    )
    answers[rng.random(answers.shape) < 0.01] = -1
    assert pcareport.analyze(answers).summary["minimum"].to_list() == [1] * 5


@pytest.mark.parametrize("form", ["{0.year}．{0.month}．{0.day}～ {1.month}．{1.day}", "{0} to {1}"])
def test_a_week_written_as_a_span_is_dated_by_its_first_day(saved, shops, form):
    firsts = [dt.date(2025, 11, 2) + dt.timedelta(weeks=week) for week in range(20)]
    spans = [form.format(first, first + dt.timedelta(6)) for first in firsts]
    assert (
        pcareport.read(saved(shops().with_columns(span=pl.Series(spans)).write_csv()))["span"].to_list()
        == firsts
    )


def test_a_date_and_an_hour_put_the_rows_in_order(themed):
    row = pl.int_range(240)
    table = themed(240).select(
        (pl.date(2026, 1, 1) + pl.duration(days=row // 24)).alias("Date"), pl.all(), Hour=row % 24
    )
    changes = pcareport.fit(table.sample(fraction=1, shuffle=True, seed=0), transform="change").pca
    assert changes.sd == pytest.approx(np.diff(themed(240).to_numpy(), axis=0).std(axis=0, ddof=1))


def test_scores_that_nearly_differ_name_no_row(themed):
    runs = pl.format("9-0({}-9)", pl.int_range(100).clip(0, 95))
    assert pcareport.fit(themed(100).with_columns(run=runs)).label is None


def test_a_column_with_many_dashes_is_not_filled_in(saved, shops):
    debt = (
        pl.when(pl.int_range(60) % 5 == 0)
        .then(pl.lit("-"))
        .otherwise(pl.format("{}.5", pl.int_range(60) * 7 % 23))
    )
    assert left_out(saved(shops(60).with_columns(debt=debt).write_csv()))["debt"] == "part_of_rows"


def test_a_city_before_its_wards_is_left_out_on_the_sum_of_one_column(saved, shops):
    names = ["甲市", "乙市", "北区", "南区", "西区", *(f"第{i}町" for i in range(15))]
    table = (
        shops(20)
        .select(pl.Series("市区名", names), pl.exclude(pl.String))
        .with_columns(地点数=pl.Series([14, 46, 9, 21, 16, *range(10, 25)]))
    )
    assert pcareport.read(saved(table.write_csv()))["市区名"].to_list() == [names[0], *names[2:]]
    assert pcareport.read(saved(table.with_columns(pl.col("地点数") + 1).write_csv())).height == 20


def test_a_rank_and_a_year_of_an_era_are_no_measurements(themed):
    table = themed(40).with_columns(
        pl.col("v0").rank("ordinal").alias("HDI rank"), 年度=pl.int_range(40) * 7 % 60 + 1
    )
    assert left_out(table) == {"HDI rank": "ranking", "年度": "date"}
    assert not left_out(themed(40).select(pl.all().rank("ordinal").name.suffix(" rank")))


def test_a_line_of_item_codes_above_the_names_is_no_row(saved, shops):
    rows = shops()
    assert (
        pcareport.read(saved("表番号：,1,,,\n\n,2,13,27,154\n," + rows.write_csv().partition(",")[2])).rows()
        == rows.rows()
    )


def test_a_dash_is_none_in_a_rate_as_in_the_counts_beside_it(saved):
    cases = [0, 1, 1, 40, 25, 31, 0, 52, 18, 27]
    text = "ward,cases,rate\n" + "".join(f"W{i}x,{n or '-'},{n / 4 or '-'}\n" for i, n in enumerate(cases))
    assert pcareport.read(saved(text))["rate"].to_list() == [n / 4 for n in cases]


def test_a_dummy_variable_of_a_text_column_does_not_shape_the_components(themed):
    job = pl.Series("job", ["clerk", "chef", "nurse"] * 20)
    table = themed(60).with_columns(job, is_chef=(job == "chef").cast(int), flag=pl.int_range(60) % 4 // 3)
    assert left_out(table).keys() == {"job", "is_chef"}


def test_lines_that_were_saved_as_one_cell_each_are_named_as_the_cause(saved, shops):
    text = "".join(f'"{line}"\n' for line in shops().write_csv().splitlines())
    with pytest.raises(pcareport.DataError, match="each whole line in one cell"):
        pcareport.analyze(saved(text))


@pytest.mark.parametrize(
    ("name", "codes"), [("plot", 555_409 + np.arange(40) ** 2), ("Cat.No.", np.arange(40) ** 2 % 97)]
)
def test_a_first_column_of_issued_numbers_is_no_measurement(themed, name, codes):
    assert left_out(themed(40).insert_column(0, pl.Series(name, codes))) == {name: "identifier"}


def test_a_total_is_known_by_a_label_in_two_languages(saved, shops):
    table = shops(20)
    table[0, 0], table[9, 0] = "全国計 National total", "北陸計 Sub-total"
    assert pcareport.read(saved(table.write_csv())).rows() == [
        table.row(at) for at in range(20) if at not in (0, 9)
    ]


def test_a_column_is_not_left_out_for_blanks_in_rows_that_go_anyway(themed):
    early = pl.int_range(200) < 30
    table = themed(200, 8).with_columns(
        pl.when(~early).then(pl.exclude("v0", "v1", "v2")),
        kind=pl.when(early).then(pl.lit("isle")).otherwise(pl.lit("state")),
    )
    table = table.with_columns(pl.when(~early | (pl.int_range(200) % 2 == 0)).then(pl.col("v2")))
    assert len(pcareport.analyze(table).variables) == 8


def test_a_total_is_known_by_its_word_in_a_column_of_numbers(saved):
    sets = np.random.default_rng(0).integers(5, 60, (12, 2, 3))
    lines = [
        f"Player {i}x,{name},{','.join(map(str, row))}\n"
        for i, match in enumerate(sets)
        for name, row in zip(("Total", 1, 2), (match.sum(axis=0), *match), strict=True)
    ]
    read = pcareport.read(saved("player,set,won,lost,aces\n" + "".join(lines)))
    assert read["won"].to_list() == sets[..., 0].ravel().tolist()


def test_a_code_beside_its_name_is_no_measurement(themed):
    areas = pl.Series("AreaName", ["Asia", "Europe", "Africa"] * 20)
    table = themed(60).with_columns(pl.Series("AREA", [935, 908, 903] * 20), areas)
    assert left_out(table)["AREA"] == "category"


def test_regions_among_countries_go_where_they_add_up_and_are_told_where_they_do_not(saved, shops):
    names = [
        "Arab World",
        "Brazil",
        "Euro area",
        "France",
        "High income",
        "India",
        "Japan",
        "World",
        "Zambia",
    ]
    rates = shops(9).select(pl.Series("country", names), pl.exclude(pl.String))
    assert "World, and any regions" in pcareport.Report(pcareport.analyze(saved(rates.write_csv()))).to_text()
    people = rates.with_columns(people=pl.Series([450, 210, 340, 67, 1240, 1400, 125, 7900, 19]))
    assert pcareport.read(saved(people.write_csv()))["country"].to_list() == [
        "Brazil",
        "France",
        "India",
        "Japan",
        "Zambia",
    ]


def test_every_row_of_an_areas_subtotal_goes_and_a_clock_stays(saved, shops):
    table = shops(20)
    table[0, 0], table[1, 0], table[9, 0] = "市部計", "市部計", "腕時計"
    assert pcareport.read(saved(table.write_csv())).rows() == table.rows()[2:]


def test_an_answer_that_many_give_names_no_row(themed):
    pets = ["None" if row % 3 else f"Pet {row % 70}x" for row in range(400)]
    assert pcareport.analyze(themed(400).with_columns(Pets=pl.Series(pets))).model.label is None
