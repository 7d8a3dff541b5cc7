import unicodedata

import numpy as np
import polars as pl
import pytest

import pcareport
from pcareport import DataError, OptionError

SHUFFLED = np.random.default_rng(0).permutation(30)


def reasons(table, **options):
    return dict(pcareport.analyze(table, **options).excluded_columns.rows())


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(1, 31), "row_number"),
        ("番号", np.arange(1001, 1031), "row_number"),
        ("customerId", SHUFFLED * 37, "identifier"),
        ("店舗コード", SHUFFLED % 7, "identifier"),
        ("Order no.", SHUFFLED * 91 + 40_000, "identifier"),
        ("zip", [f"{i:05}" for i in SHUFFLED], "identifier"),
        ("Year", SHUFFLED % 3 + 2020, "date"),
        ("date", SHUFFLED + 20260101, "date"),
        ("when", [f"2026-01-{i + 1:02}" for i in SHUFFLED], "date"),
        ("spare", [None] * 30, "empty"),
        ("rare", [1.5, 2.5] + [None] * 28, "mostly_empty"),
    ],
)
def test_what_is_not_a_measurement_is_left_out_with_its_reason(themed, name, values, reason):
    assert reasons(themed(30).with_columns(pl.Series(name, values))) == {name: reason}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("visits", SHUFFLED * 37),
        ("income", np.sort(SHUFFLED**2)),
        ("age", SHUFFLED + 20),
        ("temperature", np.arange(20, 50)),
        ("NO", SHUFFLED * 7),
        ("No of rooms", SHUFFLED % 5),
        ("lines of code", SHUFFLED * 11),
        ("price index", SHUFFLED + 90),
        ("humid", SHUFFLED + 40),
        ("days", SHUFFLED % 9 + 1),
        ("年齢", SHUFFLED + 20),
    ],
)
def test_whole_numbers_that_all_differ_can_be_measurements(themed, name, values):
    assert reasons(themed(30).with_columns(pl.Series(name, values))) == {}


def test_a_ranking_stays_when_the_table_is_sorted_by_it():
    assert (
        reasons(pl.DataFrame({"judge a": np.arange(30), "judge b": SHUFFLED, "judge c": SHUFFLED[::-1]}))
        == {}
    )


def test_column_brings_one_back_or_picks_exactly(themed):
    table = themed(30, 3).with_columns(year=SHUFFLED % 3 + 2020)
    assert pcareport.fit(table, columns="year").variables == ("v0", "v1", "v2", "year")
    assert pcareport.fit(table, columns=["year", "v1"]).variables == ("year", "v1")


def test_an_obvious_label_and_group_are_chosen(themed):
    table = themed(30).with_columns(
        code=pl.Series([f"K{i}" for i in range(30)]),
        town=pl.Series([f"town {i}" for i in range(30)]),
        shift=pl.Series(["day", "night"] * 15),
        region=pl.Series(["N", "S", "E"] * 10),
    )
    assert reasons(table) == {"code": "text", "town": "label", "shift": "text", "region": "group"}
    assert set(reasons(table, label="", group="").values()) == {"text"}


def test_labels_stay_as_typed(tmp_path):
    (tmp_path / "t.csv").write_text("shop,a,b\n001,1,5\n002,4,3\n010,2,9\n")
    assert pcareport.analyze(tmp_path / "t.csv").scores["shop"].to_list() == ["001", "002", "010"]


def test_names_match_loosely_unless_that_is_ambiguous(themed):
    table = themed(columns=4).rename({"v0": "Café", "v1": "ab", "v2": "AB"})
    assert pcareport.fit(table, exclude=[unicodedata.normalize("NFD", " CAFÉ "), "ab"]).variables == (
        "AB",
        "v3",
    )
    with pytest.raises(OptionError, match='"Ab" could mean "ab", "AB"'):
        pcareport.fit(table, exclude="Ab")


def test_groups_merge_over_spacing_but_case_and_width_are_pointed_out(themed):
    spellings = ["Côte Est", " Côte  Est", unicodedata.normalize("NFD", "Côte Est"), "west", "ＷＥＳＴ"]
    analysis = pcareport.analyze(themed(30).with_columns(area=pl.Series(spellings * 6)), group="area")
    assert analysis.groups.levels == ("Côte Est", "west", "ＷＥＳＴ")
    assert "west and ＷＥＳＴ differ only in case or width" in pcareport.Report(analysis).to_text()


def test_text_cannot_be_analysed(themed):
    with pytest.raises(DataError, match='"note" holds text'):
        pcareport.fit(themed().with_columns(note=pl.lit("x")), columns=["v0", "note"])


def test_a_name_that_repeats_names_the_rows_with_the_column_that_tells_them_apart(themed):
    keys = pl.DataFrame({"sex": ["men"] * 30 + ["women"] * 30, "town": [f"town {i}" for i in range(30)] * 2})
    analysis = pcareport.analyze(keys.hstack(themed(60)))
    assert analysis.scan.sample.labels[::59] == ["town 0 men", "town 29 women"]
    assert pcareport.analyze(keys.drop("sex").hstack(themed(60))).model.label is None


def test_the_year_of_a_report_dates_a_row_and_the_year_of_a_founding_measures_it(themed):
    years = pl.DataFrame({"Report Year": SHUFFLED % 2 + 2022, "Year Founded": SHUFFLED + 1970})
    assert reasons(years.hstack(themed(30))) == {"Report Year": "date"}
