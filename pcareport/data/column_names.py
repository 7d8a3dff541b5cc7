"""What a column's name and its whole-number values suggest that it is."""

import re
import unicodedata

import numpy as np

from pcareport.stats.arrays import Vector

_CODE = re.compile(
    r"(^| )(id|uid|uuid|identifier|code|zip|zipcode|postcode|plz|phone|tel|sku|isbn|ean|fips)$"
    r"|^id |(番号|コード|[^ -~]id|[^ -~]no)$"
    r"|^(user|customer|store|order|product|item|patient|sample|row|emp|employee|student)id$"
)
_GROUP = re.compile(
    r"(^| )(group|class|category|cluster|segment|species|region|type|treatment|cultivar|variety)$"
    r"|(グループ|群|分類|区分|種類|品種|地域|地方|エリア|クラス)$"
)
_THING = re.compile(
    r"store|shop|branch|site|station|customer|subject|patient|participant|respondent|student|sample|batch"
    r"|group|class|category|cluster|segment|species|region|type|cultivar|店舗|支店|店番|グループ|群|分類|区分"
)
_POSITION = re.compile(r"index|idx|row|rowname|rownames|obs|unnamed 0|#|連番|通番|項番")
_NUMBERED = re.compile(r"(^| )(no|nr|num|number|key|serial)$")
_CALENDAR = (
    (re.compile(r"((fiscal|calendar) )?(year|yr)|fy|年|年度|西暦"), 1800, 2200),
    (re.compile(r"month|月"), 1, 12),
    (re.compile(r"quarter|qtr|四半期"), 1, 4),
    (re.compile(r"week|週"), 1, 53),
    (re.compile(r"day|日"), 1, 31),
    # Spreadsheet serials, 20260105 and Unix times.
    (re.compile(r"(.* )?(date|datetime|timestamp)|week|month|day|日付|日時|年月日?|週"), 20_000, 2e18),
)
# A shorter run, outside the first column, may be a dose or a score that happens to rise by one.
SHORTEST_COUNT = 12


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def names_a_code(name: str) -> bool:
    words = words_of(name)
    return bool(_CODE.search(words)) and " of " not in words  # "lines of code" is a count


def names_a_group(name: str) -> bool:
    return bool(_GROUP.search(words_of(name)))


def is_calendar(name: str, values: Vector) -> bool:
    words = words_of(name)
    return any(
        pattern.fullmatch(words) and low <= values.min() and values.max() <= high
        for pattern, low, high in _CALENDAR
    )


def is_identifier(name: str, values: Vector) -> bool:
    words = words_of(name)
    if values.min() < 0:
        return False
    if names_a_code(name) or _THING.fullmatch(words):
        return True
    if _POSITION.fullmatch(words):
        return _distinct(values) or _runs_upward(values)
    if _NUMBERED.search(words):
        # "NO" is also a gas and "octane number" a measurement, so the values must look issued.
        packed = np.ptp(values) < 1.5 * len(values)
        same_length = values.min() >= 1000 and len(str(int(values.min()))) == len(str(int(values.max())))
        return (_distinct(values) and bool(packed or same_length)) or _runs_upward(values)
    return False


def counts_rows(values: Vector, first_column: bool) -> bool:
    """Whether the values number the rows. In the first column they may have been sorted out of order."""
    # Numbering starts at 0, 1, 101 or the like. From 20 it is more likely an age or a temperature.
    if values.min() and values.min() % 100 != 1:
        return False
    if len(values) < SHORTEST_COUNT:
        return first_column and _runs_upward(values)
    return _runs_upward(values) or (first_column and is_ranking(values))


def is_ranking(values: Vector) -> bool:
    return bool(np.ptp(values) == len(values) - 1) and _distinct(values)


def _distinct(values: Vector) -> bool:
    return len(np.unique(values)) == len(values)


def _runs_upward(values: Vector) -> bool:
    """Up by one at each row, but for a fresh start now and then, as where files were joined."""
    restarts = values[1:][np.diff(values) != 1]
    return bool((restarts == values[0]).all()) and len(restarts) <= len(values) / SHORTEST_COUNT
