"""What a column of whole numbers is, by its name and its values together. A name alone never decides."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from pcareport.data.numbering import are_distinct, is_sorted, runs_upward
from pcareport.stats.arrays import Vector

_ISSUED = (
    "user|customer|store|order|invoice|receipt|account|product|item|patient|sample|row|emp|employee|student"
)
_CODE = re.compile(
    r"(^| )(id|uid|uuid|identifier|code|zip|zipcode|postcode|plz|sku"
    r"|phone|tel|isbn|ean|upc|gtin|barcode)$"
    rf"|fips$|\w key$|^id |(番号|コード|[^ -~](id|no|cd))$|^({_ISSUED})(id| ?(no|nr))$|^[cfgipqst]id$"
)
# The fewest digits that such a code has.
_DIGITS = {"phone|tel|isbn|ean|upc|gtin|barcode": 7, "zip|zipcode|postcode|plz|sku": 3}
# "Revenue per SKU", "lines of code" and "sales to date" are measurements.
_QUALIFIED = re.compile(r" (of|per|by|via|from|with|without|to|since|until) |^(n|num|count|total) ")
_CATEGORY = re.compile(
    r"(^| )(sex|gender|race|ethnic(ity)?|marital( status)?|marstat|religion|occupation|nationality)$"
    r"|^reason( for .*)?$"
    r"|^(country|state|province|prefecture|city|department|dept|industry|sector|language|blood type)$"
    r"|(性別|人種|婚姻状況|職業|職種|業種|国籍|都道府県|居住地|部署|血液型)$"
)
_SURVEY_TOOL = re.compile(
    r"(start|end|recorded) date|progress|duration( in seconds)?|finished|status|response type|ip address"
    r"|(response|respondent|collector) id|location (lat|long)itude|distribution channel|user language"
    r"|q recaptcha score|external (data )?reference|submitdate|lastpage|startlanguage|seed|interviewtime"
)
FEWEST_SURVEY_TOOL_COLUMNS = 4
_GROUP = re.compile(
    r"(^| )(group|class|category|cluster|segment|species|region|type|treatment|cultivar|variety)$"
    r"|(グループ|群|分類|区分|種類|品種|地域|地方|エリア|クラス)$"
)
_ENTITY = re.compile(
    r"store|shop|branch|site|station|customer|subject|patient|participant|respondent|student|sample|batch"
    r"|group|class|category|categor[ií]a|[ck]at[eé]gorie|cluster|segment|species|region|district|type|tipo|cultivar|team"
    r"|judge|panell?ist|店舗|支店|店番|グループ|群|分類|区分|種別|カテゴリー?"
)
_POSITION = re.compile(r"index|idx|row|rowname|rownames|obs|unnamed 0|#|連番|通番|項番")
_NUMBERED = re.compile(r"(^| )(no|nr|num|number|n[uú]m[eé]ro|nummer|key|serial)$")
_RANK = re.compile(r"\b(rank(ing)?|rk)\b|順位")
_PLACE = re.compile(
    r"(^| )(place|pos|position|division|lot|block?|zone|ward|round|run|wave|event|month|cd|fp)$|ランク"
)
# As in schoolid and statecode, and not in paid or hybrid.
_RUN_TOGETHER = re.compile(
    r"(?<!\w)(?!\w*(pa|ac|liqu|cov|hybr|val|gr|flu|andro|madr)id$|solid$)\w*(\w\wid|idno|code)$"
)
# These date a row. A year of birth, or of founding, measures it.
_OF_YEARS = "(fiscal|calendar|financial|tax|school|academic|report(ing)?|survey|data|season)"
_OF_EVENTS = "(order|post|sale|start|end|arrival|departure|pickup|visit|transaction|invoice|report)"
_HOUR = re.compile(rf"({_OF_EVENTS} )?hour( of (the )?day| number| ending)?|時|時刻|時間帯")
# The least and the greatest value, and how many make a year of those that date a row beside their year.
_CALENDAR = (
    (re.compile(rf"({_OF_YEARS} )?(year|yr)|fy|season|(調査|対象|会計|報告)?年度?|西暦"), 1500, 2200, 1),
    (re.compile(rf"({_OF_EVENTS} )?month( number)?|月"), 1, 12, 12),
    (re.compile(r"年度|年次|和暦"), 1, 64, None),  # of a Japanese era
    (_HOUR, 0, 25, None),
    (re.compile(r"month of .*|mnth"), 0, 12, 12),
    (re.compile(rf"day of (the )?week|({_OF_EVENTS} )?weekday|dow|曜日"), 0, 7, None),
    (re.compile(r"day of (the )?year"), 1, 366, None),
    (re.compile(r"seasons?|季節|quarter|qtr|四半期"), 1, 4, 4),
    (re.compile(r"week( number)?|週"), 1, 53, 53),
    (re.compile(r"day( of (the )?month| end.*)?|日"), 1, 31, 372),
)
_DATE = re.compile(
    r"(.* )?(date|datetime|timestamp|dob)|date( of)? .*|week|month|day|.*(日付|日時|年月日?)|週"
)
_NEARLY_DATE = re.compile(r"(^| )(date|dt|day|week|month|period|time|when|created|updated)( |$)|[日週]$")
# Spreadsheets count days from 1900. These are 1927, 2000 and 2064.
_SERIALS, _RECENT_SERIALS = (10_000, 60_000), (36_526, 60_000)


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    spaced = re.sub(r"(?<!\S)([^ -~]) +(?=[^ -~](?!\S))", r"\1", spaced)  # 食 品 番 号, spread over its cell
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def names_a_code(name: str) -> bool:
    words = words_of(name)
    return bool(_CODE.search(words)) and not _QUALIFIED.search(words)


def is_numbered(name: str) -> bool:
    """Such as Cat.No., which says enough of a first column."""
    return bool(re.search(r"\w (no|nr)$", words_of(name)))


def hints_at_a_code(name: str) -> bool:
    words = words_of(name)
    forms = (_CODE, _CATEGORY, _GROUP, _NUMBERED, _PLACE, _RANK)
    return not _QUALIFIED.search(words) and bool(
        _ENTITY.fullmatch(words) or any(f.search(words) for f in forms)
    )


def names_a_coordinate(name: str) -> bool:
    return bool(re.fullmatch(r"lat+(itude)?|lo?ng(t?itude)?|lon|[緯経]度([_(（].*)?", name.casefold()))


def names_a_rank(name: str) -> bool:
    return bool(_RANK.search(words_of(name)))


def names_a_birthday(name: str) -> bool:
    return bool(re.search(r"birth|\b(dob|born)\b|生年|誕生", words_of(name)))


def is_sampling_weight(name: str, values: Vector) -> bool:
    named = re.fullmatch(r"((survey|sampl(e|ing)) )?(weights?|wt|wgt)|ウェイト|ウエイト", words_of(name))
    return bool(named) and bool(abs(np.mean(values) - 1) < 0.05 and np.min(values) > 0)


def names_an_hour(name: str) -> bool:
    return bool(_HOUR.fullmatch(words_of(name)))


def names_a_level(name: str) -> bool:
    """Whose zero is arbitrary, so that a negative value is no amount."""
    levels = (
        r"\b(dbm?|loudness|rssi|temp\w*|l(og|n)\w*|lat\w*|lo?ng\w*|lon|index|score|magnitude)\b|温|緯度|経度"
    )
    return bool(re.search(levels, words_of(name)))


def names_a_group(name: str) -> bool:
    return bool(_GROUP.search(words_of(name)))


def names_a_date(name: str) -> bool:
    words = words_of(name)
    return bool(_DATE.fullmatch(words)) and not _QUALIFIED.search(words.removeprefix("date of"))


def survey_tool_columns(names: Sequence[str]) -> set[int]:
    """Those that Qualtrics, SurveyMonkey and LimeSurvey add. One or two of their names prove nothing."""
    found = {
        position
        for position, name in enumerate(names[:30])
        if any(_SURVEY_TOOL.fullmatch(words_of(part)) for part in (name, name.partition(" (")[0]))
    }
    own = any(re.match("respon|recorded|duration in|submitdate", words_of(names[p])) for p in found)
    return found if own and len(found) >= FEWEST_SURVEY_TOOL_COLUMNS else set()


def per_year(name: str, highest: float) -> int | None:
    """How many make a year, of a calendar's column that counts years or parts of them."""
    words = words_of(name)
    named = (
        count for form, first, last, count in _CALENDAR if form.fullmatch(words) and first <= highest <= last
    )
    return next(named, None)


def is_calendar(name: str, values: Vector) -> bool:
    """A year or a month, or dates as spreadsheet serials, as 20260105 or as Unix times."""
    words, low, high = words_of(name), values.min(), values.max()
    if any(
        pattern.fullmatch(words) and first <= low and high <= last for pattern, first, last, _ in _CALENDAR
    ):
        return True
    if low < _SERIALS[0]:
        return bool(low > 1900 and high < 2100 and len(values) > 9 and (np.abs(np.diff(values)) == 1).all())
    compact = _are_compact_dates(values)
    if (
        compact
        or high <= _SERIALS[1]
        or any(1e8 * unit <= low and high < 3e9 * unit for unit in 1e3 ** np.arange(4))
    ):
        if names_a_date(name):
            return True
        close = high > _SERIALS[1] or np.median(np.abs(np.diff(values, prepend=low))) <= 31
        if (
            _NEARLY_DATE.search(words)
            and not _QUALIFIED.search(words)
            and close
            and (low > 1e11 or is_sorted(values))
        ):
            return True
    # Without a name, only a calendar's own steps will do.
    steps = np.diff(np.unique(values))
    if _RECENT_SERIALS[0] <= low and high <= _RECENT_SERIALS[1]:
        regular = ((steps % 7 == 0).all() and 2 * (steps == 7).sum() > len(steps)) or np.isin(
            steps, (28, 29, 30, 31)
        ).all()
        return len(steps) >= 7 and bool(regular or (is_sorted(values) and np.mean(steps == 1) > 0.7))
    return bool(compact and len(steps) >= 7)


def _are_compact_dates(values: Vector) -> bool:
    """Such as 202601 or 20260105."""
    months, days = np.divmod(values, 100) if values.min() > 1e7 else (values, np.ones(1))
    valid = (months >= 190_001) & (months <= 210_012) & (months % 100 >= 1) & (months % 100 <= 12)
    return bool(valid.all() and days.min() >= 1 and days.max() <= 31)


def is_category(name: str, values: Vector) -> bool:
    """A few small codes, close together, under a name such as Sex or Race."""
    words = words_of(name)
    if not _CATEGORY.search(words) or _QUALIFIED.search(words) or values.min() < 0 or values.max() > 99:
        return False
    levels = np.unique(values)
    most = 4 if re.search("sex|gender|性別", words) else 60
    return 1 < len(levels) <= min(most, len(values) / 2) and bool(np.median(np.diff(levels)) <= 2)


def is_identifier(name: str, values: Vector, rows: int) -> bool:
    """`values` may be a sample of the `rows`."""
    words, low, high = words_of(name), values.min(), values.max()
    if low < 0:
        return False
    if name.upper() in ("NO.", "№"):
        return True
    same_length = low >= 1000 and len(f"{low:.0f}") == len(f"{high:.0f}")
    if same_length and low >= 1e11 and high < 1e14 and _are_barcodes(values):
        return True
    if _QUALIFIED.search(words):
        return False
    if _CODE.search(words):
        last = words.rpartition(" ")[2]
        digits = next((count for names, count in _DIGITS.items() if re.fullmatch(names, last)), 0)
        return not digits or bool(np.median(values) >= 10 ** (digits - 1) and (same_length or last != "sku"))
    if _RUN_TOGETHER.search(words) and is_sorted(values):
        return True
    if _POSITION.fullmatch(words):
        return are_distinct(values) or runs_upward(values)
    packed = high - low < 1.5 * rows
    if _ENTITY.fullmatch(words):
        # A count of customers is neither in order, nor packed, nor much repeated.
        levels = len(np.unique(values))
        return bool(3 * levels > high - low or 2 * levels <= len(values) or same_length or is_sorted(values))
    if _NUMBERED.search(words) or re.fullmatch(_ISSUED, words):
        # "NO" is also a gas and "octane number" a measurement, so the values must look issued.
        if not _NUMBERED.search(words):
            return bool(same_length and (packed or is_sorted(values)))
        if re.match(_ISSUED, words) and (same_length or is_sorted(values)):
            return True
        in_turn = same_length and (packed or is_sorted(values))
        return bool(in_turn or (are_distinct(values) and (packed or same_length)) or runs_upward(values))
    return False


def _are_barcodes(values: Vector) -> bool:
    """By the check digit of GS1, which weighs the digits 1, 3, 1... from the right."""
    digits = values.astype(np.int64)[:, None] // 10 ** np.arange(14) % 10
    return len(np.unique(values)) > 3 and bool(np.mean(digits @ np.tile((1, 3), 7) % 10 == 0) > 0.9)
