"""Dates as people type them."""

import datetime as dt
import re
from itertools import combinations

import polars as pl

from pcareport.data.values.numbers import is_missing, normalize, normalize_cell
from pcareport.errors import DataError, OptionError
from pcareport.options import ReadOptions

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NUMBERS = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
_MONTH = f"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY_OR_MONTH = f"[0-9]{{1,2}}(?:st|nd|rd|th)?|{_MONTH}"
_TIME = (
    "(?:(?:t|,? +)(?P<hour>[0-9]{1,2})[:時](?P<minute>[0-9]{2})分?"
    "(?::?(?P<second>[0-9]{2}(?:[.][0-9]+)?)秒?)?"
    " ?(?P<half>[ap]m)? ?(?P<zone>z|jst|(?:utc|gmt)?[-+][0-9]{1,2}(?::?[0-9]{2})?|utc|gmt)?)?"
)
_WRITTEN = (
    f"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? +)?(?P<a>[0-9]{{4}}|{_DAY_OR_MONTH})(?:[-/.年] ?| )"
    f"(?P<b>{_DAY_OR_MONTH})(?:[-/.,月] ?| )(?P<c>[0-9]{{4}}|[0-9]{{1,2}})日?(?: ?[(][^)]{{1,3}}[)])?{_TIME}$"
)
_WEEK = "^([0-9]{4})[- ]?w([0-9]{1,2})(?:-?([1-7]))?$"
_BARE_WEEK = "^((?:19|20)[0-9]{2})[-/]?([0-5][0-9])$"
_SHORT_MONTH = f"^({_MONTH})[- ']([0-9]{{2}})$"
# A span, such as a week's first and last day, stands for its first.
_SPAN = "^([0-9]{4}[-/.年] ?[0-9]{1,2}[-/.月] ?[0-9]{1,2}日?) *(?:[~〜]| to | - ) *[0-9][-0-9 ./年月日]*$"
_COMPACT = "^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})"
# The year before each Japanese era's first.
_ERAS = {"m|明治": 1867, "t|大正": 1911, "s|昭和": 1925, "h|平成": 1988, "r|令和": 2018}
_ERA = f"^({'|'.join(_ERAS)}) ?([0-9]{{1,2}}|元)([./][0-9]{{1,2}}[./][0-9]{{1,2}}|年[0-9]{{1,2}}月.*)$"
_YEAR = "((?:1[89]|20)[0-9]{2})"
# A month or a quarter stands for its first day.
_PERIODS = {
    f"^{_YEAR}(?:[-/m](0?[1-9]|1[0-2])|年(0?[1-9]|1[0-2])月|[- ]({_MONTH}))$": "${1}-${2}${3}${4}-1",
    f"^{_YEAR}(0[1-9]|1[0-2])(?:[.]0+)?$": "${1}-${2}-1",
    f"^({_MONTH})[-. ] ?{_YEAR}$": "${2}-${1}-1",
    **{
        f"^(?:{_YEAR}[- ]?q{quarter}|q{quarter}[- ]{_YEAR})$": f"${{1}}${{2}}-{3 * quarter - 2}-1"
        for quarter in range(1, 5)
    },
}
PERIOD = f"(?i){'|'.join(_PERIODS)}"
# A part of a date in a column of its own, by how many of it make a year.
_WORDED_PARTS = {
    1: f"{_YEAR}年度?",
    4: "q[1-4]|第[1-4]四半期",
    12: f"{_MONTH}[.]?|[01]?[0-9]月",
    372: "[0-3]?[0-9]日",
}
# A year of two digits lies no further in the future.
YEARS_AHEAD = 10
_EXAMPLES = "2026-01-05, 5 Jan 2026, 2026年1月5日 or 2026-W02"


def is_date(cell: str) -> bool:
    cell = normalize_cell(cell).lower()
    return bool(re.search(r"\d[^\d.]|\..*\.", cell) and (re.match(_WRITTEN, cell) or re.match(_WEEK, cell)))


def look_like_dates(cells: pl.Series) -> pl.Series:
    """For cells that are already normalized. Whole numbers do not count."""
    return cells.str.to_lowercase().str.contains(f"{_WRITTEN}|{_WEEK}|{_ERA}|{_SPAN}|{_COMPACT}t[0-9:]+z?$")


def worded_part(cells: pl.Series) -> int | None:
    """How many make a year, of a column such as 2026年, Q1, January or 5日."""
    text = normalize(cells.drop_nulls()).str.to_lowercase()
    fitting = (count for count, form in _WORDED_PARTS.items() if text.str.contains(f"^(?:{form})$").all())
    return next(fitting, None) if len(text) else None


def part_numbers(cells: pl.Series) -> pl.Series:
    """Of such a column, or of one of plain numbers."""
    text = normalize(cells).str.to_lowercase().str.replace_many(_MONTH_NUMBERS)
    return text.str.extract("([0-9]+)").cast(pl.Float64)


def to_days(cells: pl.Series, options: ReadOptions, timezone: str | None, where: str) -> pl.Series:
    """Calendar dates, from text or from a column that is typed already."""
    if timezone is not None:
        try:
            pl.Series([0]).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(timezone)
        except pl.exceptions.PolarsError:
            raise OptionError(f'"{timezone}" is no time zone. Give --timezone like Asia/Tokyo.') from None
    if cells.dtype == pl.String:
        clock, instant = to_times(cells, options, where)
        if timezone is None:
            return clock.dt.date()
        return instant.dt.convert_time_zone(timezone).dt.date().fill_null(clock.dt.date())
    if timezone is not None and getattr(cells.dtype, "time_zone", None):
        cells = cells.dt.convert_time_zone(timezone)
    return cells.dt.date()


def to_times(cells: pl.Series, options: ReadOptions, where: str) -> tuple[pl.Series, pl.Series]:
    """Each cell's time as written, and its instant if it carries a zone."""
    typed = cells.alias("typed").drop_nulls().unique(maintain_order=True)
    typed = typed.filter(~is_missing(normalize(typed), options.missing_values))
    text = normalize(typed).str.to_lowercase()
    # 2023-13 is a week, but 2023-24 may be a season, of which a year has one.
    if (
        text.str.contains(_BARE_WEEK).all()
        and (text.str.slice(-2) > "12").sum() > 2 * text.str.slice(0, 4).n_unique()
    ):
        text = text.str.replace(_BARE_WEEK, "$1-w$2")
    # Jan-80 is a month, unless the next row is of the same month: then it is a day without its year.
    if (
        text.str.contains(_SHORT_MONTH).all()
        and (text.str.slice(0, 3) == text.str.slice(0, 3).shift()).mean() == 0
    ):
        text = text.str.replace(_SHORT_MONTH, "$1 1, $2")
    spelled = _without_eras(text).str.replace(_SPAN, "$1")
    for pattern, first_day in _PERIODS.items():
        spelled = spelled.str.replace(pattern, first_day)
    spelled = spelled.str.replace(_COMPACT + r"(?:\.0+)?($|[t ])", "$1-$2-$3$4")
    spelled = spelled.str.replace("t([0-9]{2})([0-9]{2})([0-9]{2})", "t$1:$2:$3")
    parts = spelled.str.extract_groups(_WRITTEN).struct.unnest().with_columns(typed=typed, text=text)
    day = _settle_order(parts, options.date_order, where)
    known = parts.with_columns(day=day).select("typed", clock=_clock(), east=_minutes_east())
    if known["clock"].has_nulls():
        example = known.filter(pl.col("clock").is_null())["typed"][0]
        raise DataError(
            f'{where} holds "{example[:60]}" in data row {(cells == example).arg_true()[0] + 1:,}, which is '
            f"no date. Write dates like {_EXAMPLES}, or name it with --missing-value."
        )
    found = cells.to_frame("typed").join(known, on="typed", how="left", maintain_order="left")
    instant = (pl.col("clock") - pl.duration(minutes="east")).dt.replace_time_zone("UTC")
    return found["clock"], found.select(instant).to_series()


def _without_eras(text: pl.Series) -> pl.Series:
    starts = {name: year for names, year in _ERAS.items() for name in names.split("|")}
    era, year, rest = text.str.extract_groups(_ERA).struct.unnest()
    years = era.replace_strict(starts, default=None, return_dtype=pl.Int64) + year.replace("元", "1").cast(
        pl.Int64
    )
    return (years.cast(pl.String) + rest).fill_null(text)


def _settle_order(parts: pl.DataFrame, given: str | None, where: str) -> pl.Series:
    """The one order of day, month and year that fits the whole column."""
    readings = parts.select(**{order: _day(order, given) for order in ("dmy", "mdy", "ymd")})
    possible = readings.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    fits = [order for order in readings.columns if readings[order].count() == possible.sum()]
    if given in fits:
        return readings[given]
    if given or not fits:
        tried = given or min(readings.columns, key=lambda order: readings[order].null_count())
        example = parts["typed"].filter(possible & readings[tried].is_null())[0]
        raise DataError(
            f'{where} holds "{example}", which is not in the order {tried}. '
            "Write all its dates one way, and check --date-order."
        )
    # With two-digit years, the year is the end that changes less.
    first, last = parts["a"].n_unique(), parts["c"].n_unique()
    if "ymd" in fits and len(fits) > 1 and first != last:
        fits = ["ymd"] if first < last else fits[:-1]
    for one, other in combinations(fits, 2):
        differ = parts["typed"].filter(readings[one] != readings[other])
        if len(differ):
            raise DataError(
                f'{where} holds dates such as "{differ[0]}", and none shows which part is the day. '
                f"Give --date-order {' or '.join(fits)} (date_order in Python and in a job file)."
            )
    return readings[fits[0]]


def _day(order: str, given: str | None) -> pl.Expr:
    """A four-digit year in front, or a month's name, overrules `order`."""
    a, b, c, text = pl.col("a"), pl.col("b"), pl.col("c"), pl.col("text")
    by_order = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    named = by_order["ymd" if given == "ymd" else "dmy"]

    this_century = "|".join(f"{year:02}" for year in range(dt.date.today().year % 100 + YEARS_AHEAD + 1))

    def joined(parts: tuple[pl.Expr, ...]) -> pl.Expr:
        return pl.concat_str(parts, separator="-")

    written = (
        pl.when(a.str.contains("^[0-9]{4}$") | text.str.contains("年"))
        .then(joined(by_order["ymd"]))
        .when(a.str.contains("^[a-z]"))
        .then(joined(by_order["mdy"]))
        .when(b.str.contains("^[a-z]"))
        .then(pl.when(c.str.len_bytes() == 4).then(joined(by_order["dmy"])).otherwise(joined(named)))
        .otherwise(joined(by_order[order]))
        .str.replace_many(_MONTH_NUMBERS)
        .str.replace_all("[a-z]", "")
        .str.replace(f"^({this_century})-", "20$1-")
        .str.replace("^([0-9]{2})-", "19$1-")
        .str.extract("^([0-9]{4}-[0-9]{1,2}-[0-9]{1,2})$")
    )
    week = [text.str.extract(_WEEK, 1), text.str.extract(_WEEK, 2), text.str.extract(_WEEK, 3).fill_null("1")]
    # Spreadsheets count days from 30 December 1899. Five digits span 1927 to 2173.
    serial = text.str.extract("^([1-9][0-9]{4})(?:[.,][0-9]+)?$").cast(pl.Int32) - 25_569
    return pl.coalesce(
        written.str.to_date("%Y-%m-%d", strict=False),
        joined(tuple(week)).str.to_date("%G-%V-%u", strict=False),
        serial.cast(pl.Date),
    )


def _clock() -> pl.Expr:
    hour = pl.col("hour").cast(pl.Int64)
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "pm"))
    seconds = hour * 3600 + pl.col("minute").cast(pl.Int64) * 60
    seconds += pl.col("second").cast(pl.Float64).fill_null(0)
    # 24:00 closes the day that it is written with.
    elapsed = (seconds.fill_null(0) * 1e6).round().cast(pl.Int64).clip(0, 86_400_000_000 - 1)
    return pl.col("day").cast(pl.Datetime("us")) + pl.duration(microseconds=elapsed)


def _minutes_east() -> pl.Expr:
    zone = pl.col("zone").str.replace("jst", "+9")
    offset = zone.str.extract_groups("([0-9]{1,2}?):?([0-9]{2})?$").struct
    minutes = offset[0].cast(pl.Int64).fill_null(0) * 60 + offset[1].cast(pl.Int64).fill_null(0)
    return minutes * (1 - 2 * zone.str.contains("-").cast(pl.Int64))
