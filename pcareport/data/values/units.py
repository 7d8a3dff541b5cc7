"""Numbers that each carry their unit, such as 183cm."""

import polars as pl

from pcareport.data.values.numbers import to_numbers

_UNIT = (
    r"[kcmµμ]?[gm]|[mdk]?[lL]|t|lbs?|oz|ft|in|mi|mph|km/h|m/s|ha|m[2²3³]|㎡|k?cal|k?J|[kM]?Wh?|hp|cc|[KMGT]B|ppm"
    r"|°[CF]|℃|hPa|min|mins|sec|hours|days|years|yrs|pcs|(?:千|万|百万|億)円|[千万]?人|[歳才年件個台回点分秒]|時間|日間"
)
# With fewer values, 1年 to 6年 or 5kg and 10kg are kinds.
FEWEST_VALUES = 11


def common_unit(cells: pl.Series) -> str | None:
    """Of filled cells that are normalized. Two units in a column are not converted, so it stays text."""
    units = cells.str.extract(f"[0-9] ?({_UNIT})$").drop_nulls()
    if len(units) < 0.9 * len(cells) or units.n_unique() != 1:
        return None
    values = without_unit(cells, units[0]).drop_nulls()
    calendar = units[0] == "年" and (values > 1800).any()
    return (
        units[0]
        if len(values) == len(units) and values.n_unique() >= FEWEST_VALUES and not calendar
        else None
    )


def without_unit(cells: pl.Series, unit: str) -> pl.Series:
    return to_numbers(cells.str.strip_suffix(unit).str.strip_chars_end(), ".")
