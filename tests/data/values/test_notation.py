from datetime import timedelta

import pandas as pd
import polars as pl
import pytest

from pcareport.data.sources import open_table, read
from pcareport.errors import DataError, OptionError
from pcareport.options import ReadOptions

WATER = ["61.5", "58.2", "70.1", "66.4", "55.0", "63.3", "68.8"]


def values(*cells, name="x", **options):
    return read(pl.DataFrame({name: cells}), **options)[name].to_list()


def test_percent_is_points_and_fractions_join_it(page_one):
    assert values("14.8%", "0.152", "0.2", "9%") == [14.8, 15.2, 20, 9]
    assert values("14.8%", "15.2", "0.9", "9%", "12") == [14.8, 15.2, 0.9, 9, 12]
    assert values("0.4%", "0.6", "0.5%") == [0.4, 0.6, 0.5]
    assert values("14.8%", "0.152", as_written="percent") == [14.8, 0.152]
    frame = pl.DataFrame({"a": ["1", "2"], "b": ["14.8%", "0.152"]})
    assert open_table(frame, ReadOptions()).percent == {1}
    assert "“0.152” counts as 15.2" in page_one(frame)


def test_two_currencies_are_refused_unless_left_out():
    frame = pl.DataFrame({"price": ["$5", "€6", "$7"], "n": [1, 2, 3]})
    with pytest.raises(DataError, match=r'"price".*"\$", "€"'):
        read(frame)
    assert open_table(frame, ReadOptions()).head([1]).numbers.height == 3
    assert values("¥500", "600円", "700", "JPY 800") == [500, 600, 700, 800]


@pytest.mark.usefixtures("small_blocks")
def test_currency_that_comes_late_is_refused(saved):
    with pytest.raises(DataError, match="currencies"):
        read(saved("a,b\n" + "$1,2\n" * 50_000 + "£1,2\n" + "$1,2\n" * 900))


def test_brackets_are_estimates_where_losses_would_lie_far_off(page_one):
    cells = [*WATER, "(60.0)", "(64.5)", "(57.1)"]
    assert values(*cells)[-3:] == [60, 64.5, 57.1]
    assert "3 values in brackets in x were read as estimates" in page_one(pl.DataFrame({"x": cells}))
    assert values(*cells, brackets="negative")[-1] == values(*cells, name="Net profit")[-1] == -57.1
    assert values("12", "340", "(25)", "95", "(210)", "3", "180", "(60)")[-1] == -60


def test_one_doubtful_bracket_is_refused():
    with pytest.raises(DataError, match=r'"\(60.0\)".*--brackets'):
        values(*WATER, "(60.0)")
    assert values(*WATER, "(60.0)", brackets="estimate")[-1] == 60


def test_limits_and_traces_are_small_values(page_one):
    cells = ["0.5", "<0.012", "< 0.2", "Tr", "0.4未満", ">90", "1.5", "<LOD"]
    assert values(*cells) == [0.5, 0.006, 0.1, 0, 0.2, 90, 1.5, 0]
    assert values("0,5", "<0,2", "1,5") == [0.5, 0.1, 1.5]
    assert values("0.5", "<0.2", "1.5", as_written="limits") == [0.5, None, 1.5]
    assert "“<0.012”, for example, counts as 0.006" in page_one(pl.DataFrame({"x": cells}))
    assert values("<5", "5-10", ">10") == ["<5", "5-10", ">10"]
    assert values("<50", ">50") == ["<50", ">50"]


def test_durations_are_seconds(page_one):
    assert values("0:05:24", "1:00:00.5", "59:30") == [324, 3600.5, 3570]
    assert values("26:00:00", "9:30:00") == [93_600, 34_200]
    assert values("45:10", "12:30") == [2710, 750]
    assert values("07:30:00", "08:15:00", name="Sleep duration") == [27_000, 29_700]
    lengths = [timedelta(minutes=5), None, timedelta(days=1, seconds=0.5)]
    for frame in (pl.DataFrame({"x": lengths}), pd.DataFrame({"x": pd.to_timedelta(lengths)})):
        assert read(frame)["x"].to_list() == [300, None, 86_400.5]
    assert values(*map(str, pd.to_timedelta([90, 90_000], "s"))) == [90, 90_000]
    assert "“0:05:00”, for example, counts as 300" in page_one(pl.DataFrame({"x": lengths}))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time", ["09:30:00", "14:05:10", "11:00:00"]),
        ("time", ["9:30", "1:05", "2:00"]),
        ("time", [f"00:{minute:02}:00" for minute in range(30)]),
        ("Start time", ["01:30:00", "02:05:10", "00:40:00"]),
    ],
)
def test_times_of_day_are_no_durations(name, cells):
    assert values(*cells, name=name) == cells


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree,Disagree,Neither agree nor disagree,Agree,Strongly Agree",
        "Strongly disagree,Disagree,Agree,Strongly agree",
        "Strongly disagree,Disagree,Somewhat disagree,Neutral,Somewhat agree,Agree,Strongly agree",
        "Disagree strongly,Disagree a little,Neutral,Agree a little,Agree strongly",
        "Very dissatisfied,Dissatisfied,Neutral,Satisfied,Very satisfied",
        "Extremely dissatisfied,Somewhat dissatisfied,Neither satisfied nor dissatisfied,Somewhat satisfied,"
        "Extremely satisfied",
        "Not at all satisfied,Slightly satisfied,Moderately satisfied,Very satisfied,Extremely satisfied",
        "Not at all important,Not very important,Somewhat important,Very important",
        "Never,Rarely,Sometimes,Often,Always",
        "Never,Sometimes,About half the time,Most of the time,Always",
        "Never,Monthly,Weekly,Daily",
        "全くそう思わない,あまりそう思わない,どちらともいえない,ややそう思う,とてもそう思う",
        "そう思わない,どちらかといえばそう思わない,どちらかといえばそう思う,そう思う",
        "まったくあてはまらない,あまりあてはまらない,ややあてはまる,よくあてはまる",
        "不満,やや不満,普通,やや満足,満足",
        "不満,やや不満,どちらでもない,満足,とても満足",
        "まったくない,ほとんどない,ときどきある,よくある,いつもある",
        "1 - Never,2 - Rarely,3 - Often",
        "1.不満,2.普通,3.満足",
    ],
)
def test_usual_scales_count_from_one(scale):
    answers = scale.split(",")
    assert values(*answers[::-1], "Don't know") == [*range(len(answers), 0, -1), None]


def test_answer_that_nobody_gave_keeps_its_place(page_one):
    frame = pl.DataFrame({"a": ["Agree", "Strongly agree", "Agree"], "b": ["Neutral", "Disagree", "Agree"]})
    assert read(frame).rows() == [(4, 3), (5, 2), (4, 4)]
    assert page_one(frame).startswith("6 answers in words in a and b were scored")
    assert read(frame, as_written="words").equals(frame)


@pytest.mark.parametrize(
    "cells",
    [
        ["Agree", "Disagree"],
        ["Never", "Former", "Current"],
        ["1 = Male", "2 = Female"],
        ["1. White", "2. Black", "3. Asian"],
    ],
)
def test_categories_are_no_scale(cells):
    assert values(*cells) == cells


def test_rare_other_answer_is_a_stray(page_one):
    cells = ["Agree", "Neutral", "Disagree"] * 4 + ["Other"]
    assert values(*cells)[-2:] == [1, None]
    assert "“Other” in x, on line 13" in page_one(pl.DataFrame({"x": cells}))


def test_ratings_are_a_scale_where_columns_share_them():
    cells = ["Poor", "Excellent", "Good", "Fair"]
    assert read(pl.DataFrame({"a": cells, "b": cells[::-1]}))["a"].to_list() == [1, 4, 3, 2]
    assert values(*cells) == cells


def test_numbers_with_worded_ends():
    assert values("1 = Very bad", "4", "7 = Very good", "7 - Very good", "5", "Superb (7)") == [
        1,
        4,
        7,
        7,
        5,
        7,
    ]
    assert values("Strongly disagree", "2", "4", "3", "Strongly agree") == [1, 2, 4, 3, 5]
    assert values("4", "5", "6", "7 lb", "3 days late") == [4, 5, 6, None, None]


def test_own_scale():
    assert values("Cold", "hot", "warm", scale="cold,warm,hot") == [1, 3, 2]
    assert values("Cold", "hot", "warm", scale=["hot", "warm", "cold"]) == [3, 1, 2]
    assert values("no, never", "yes", scale="no, never|yes") == [1, 2]
    with pytest.raises(OptionError, match="two or more"):
        values("cold", scale="cold")
    with pytest.raises(DataError, match="--scale"):
        values("cold", scale="a,b")


def test_ordered_categoricals_count_by_their_order():
    levels, cells = ["small", "medium", "large"], ["large", "small"]
    frame = pd.DataFrame(
        {"a": pd.Categorical(cells, levels, ordered=True), "b": pd.Categorical(cells, levels)}
    )
    assert read(frame).rows() == [(3, "large"), (1, "small")]
    enums = pl.DataFrame({"a": cells, "b": cells}).cast(pl.Enum(levels))
    assert read(enums).rows() == [(3, 3), (1, 1)]
    assert read(enums.select("a"))["a"].to_list() == cells


def test_thousands_throughout_need_commas_between_fields(saved):
    assert read(saved('a,b\n"27,594","1,200"\n"30,466","2,033"\n')).row(0) == (27_594, 1200)
    text = "売上高\t来店客数\n27,594\t1,200\n30,466\t2,033\n"
    assert read(saved(text))[0, 0] == read(saved(text, encoding="cp932"), encoding="cp932")[0, 0] == 27_594
    with pytest.raises(DataError, match="--decimal"):
        read(saved(text, encoding="cp932"))
