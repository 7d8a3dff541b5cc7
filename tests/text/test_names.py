import pytest

from pcareport.text.abbreviation import LONGEST_LABEL, shorten
from pcareport.text.lines import clip, wrap
from pcareport.text.resources import catalogue
from pcareport.text.translator import Translator
from pcareport.width import length

TOPICS = ["Price", "Speed of delivery", "Staff"]
STATEMENTS = [
    "I would recommend this company to a friend as a good place to work",
    "My manager gives me useful feedback on how I am doing, at least once a month",
    "There are enough people in my team to get the work done without overtime",
]


@pytest.mark.parametrize(
    ("pattern", "topics"),
    [
        ("How satisfied are you with the following? - {}", TOPICS),
        ("{} (1 = very dissatisfied, 5 = very satisfied)", TOPICS),
        ("satisfaction_with_last_order_{}", ["price", "speed", "staff_manner"]),
        ("当店についての満足度をお答えください：{}", ["価格", "品ぞろえ", "接客"]),
    ],
)
def test_a_shared_stem_is_dropped_even_beside_other_questions(pattern, topics):
    names = [pattern.format(topic) for topic in topics]
    short = shorten([*names, STATEMENTS[0]])
    assert [short(name) for name in names] == topics
    assert short.legend(names) == list(zip(topics, names, strict=True))


@pytest.mark.parametrize(
    ("pattern", "short"),
    [
        ("企業物価指数(月次):[{}]総平均", "[{}]総平均"),
        ("{}の年度末の残高(当期末)【百万円】", "{} 【百万円】"),
    ],
)
def test_no_bracket_is_left_open_and_no_unit_lost(pattern, short):
    topics = ["国内企業物価", "輸出物価の円ベース", "輸入品"]
    names = [pattern.format(topic) for topic in topics]
    assert [shorten(names)(name) for name in names] == [short.format(topic) for topic in topics]


def test_names_that_share_one_stem_all_lose_the_same_part():
    kinds = [f"{frame}-{use}" for frame in ("W", "RC") for use in ("住宅", "工場", "学校", "事務所")]
    names = [f"建設工事費デフレーター(2005年度基準)-{kind}" for kind in kinds]
    assert [shorten(names)(name) for name in names] == kinds


def test_a_short_opening_that_is_part_of_the_meaning_stays():
    names = [*STATEMENTS, "My manager listens to me", "My manager treats everyone in the team fairly"]
    assert [shorten(names)(name) for name in names] == names


def test_where_most_names_are_phrases_a_sentence_quotes_them_all():
    def listed(*names):
        return Translator(catalogue("en", None), short_names=shorten(names)).value(names, "name")

    assert listed("Staff seem friendly", "Good value overall", "Clean") == (
        "“Staff seem friendly”, “Good value overall” and “Clean”"
    )
    assert listed("Ash", "Alcalinity of ash", "Hue") == "Ash, Alcalinity of ash and Hue"


def test_a_stem_that_few_share_goes_only_from_a_label_too_short_for_it():
    seats = [
        f"Proportion of all the council seats that were won by {party}" for party in ("Red", "Blue", "Green")
    ]
    short = shorten([*seats, *(f"x{i}" for i in range(20))])
    assert (short(seats[1]), short(seats[1], LONGEST_LABEL)) == (seats[1], "[2] Blue")


def test_two_batteries_on_the_same_topics_stay_apart():
    stems = (
        "How satisfied are you with the following aspects? ",
        "For your next order, how important is this? ",
    )
    names = [stem + topic for stem in stems for topic in TOPICS]
    assert [shorten(names)(name) for name in names] == names
    assert [shorten(names)(name, LONGEST_LABEL) for name in names[1::3]] == [
        "[2] Speed of delivery",
        "[5] Speed of delivery",
    ]


def test_a_long_name_is_whole_in_a_sentence_and_keyed_where_it_is_cut():
    short = shorten(["Age", *STATEMENTS])
    assert short(STATEMENTS[1]) == STATEMENTS[1]
    assert short(STATEMENTS[1], LONGEST_LABEL) == "[3] My manager gives me useful feedback on how…"


@pytest.mark.parametrize(
    "text", [*STATEMENTS, "total_day_minutes_in_the_last_year", "上司は、私の仕事について助言をくれる。"]
)
@pytest.mark.parametrize("room", [7, 16, 30])
def test_wrapping_loses_nothing_and_cutting_loses_only_the_end(text, room):
    lines = wrap(text, length, room, 99)
    assert max(map(length, lines)) <= room
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert text.startswith(clip(text, room).removesuffix("…"))


def test_a_unit_outlasts_the_stem_and_is_never_a_name_alone():
    names = [f"{trade}:実数(百万円)※" for trade in ("合計", "情報通信業", "不動産業,物品賃貸業:不動産取引業")]
    assert shorten(names)(names[0]) == "合計 (百万円)"
    names = [f"現金給与総額{rest}(円)" for rest in ("", ":きまって支給する給与", ":特別に支払われた給与")]
    assert shorten(names)(names[0]) == names[0]
