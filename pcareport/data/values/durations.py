"""Lengths of time, written as h:mm:ss."""

import re

import numpy as np
import polars as pl

DURATION = r"^(-?)(?:([0-9]+) days?,? \+?)?([0-9]{1,5}):([0-5][0-9])(?::([0-5][0-9]))?([.,][0-9]+)?$"
HOUR = 3600
_LENGTH = re.compile(r"(?i)duration|elapsed|length|spent|taken|hours|sleep|slept|wait|pace|lap|時間$|タイム")
_CLOCK = re.compile(r"(?i)start|\bend|open|clos|arriv|depart|clock|stamp|of day|\bat$|時刻|開始|終了")


def to_seconds(cells: pl.Series) -> pl.Series:
    """For cells that are already plain. Two parts are taken for minutes and seconds."""
    parts = cells.str.extract_groups(DURATION).struct.unnest()
    days, first, second, third = (pl.nth(index).cast(pl.Float64) for index in range(1, 5))
    fraction = pl.nth(5).str.replace("^.", "0.").cast(pl.Float64).fill_null(0)
    short = first * 60 + second
    clock = (short * 60 + third).fill_null(short) + fraction
    sign = 1 - 2 * (pl.nth(0) == "-").cast(pl.Float64)
    # In Python's "-1 day, 23:00:00", the sign is the days' alone.
    total = pl.when(days > 0).then(sign * days * 24 * HOUR + clock).otherwise(sign * clock)
    return parts.select(total).to_series()


def written(seconds: pl.Series, with_days: pl.Series) -> pl.Series:
    """As 1:05:24, or as 0 days 1:05:24, which cannot be taken for a time of day."""
    size = pl.col("seconds").abs().round(3)
    whole = size.cast(pl.Int64)
    minutes, rest = ((part % 60).cast(pl.String).str.zfill(2) for part in (whole // 60, whole))
    fraction = (size - whole).round(3).cast(pl.String).str.slice(1).str.strip_suffix(".0")
    before = pl.concat_str(
        pl.when(pl.col("seconds") < 0).then(pl.lit("-")),
        pl.when("days").then(pl.lit("0 days ")),
        ignore_nulls=True,
    )
    text = pl.format("{}{}:{}:{}{}", before, whole // HOUR, minutes, rest, fraction)
    return pl.DataFrame({"seconds": seconds, "days": with_days}).select(text).to_series()


def are_durations(name: str, cells: pl.Series) -> bool:
    """Rather than times of day, which run in order, or else mostly lie between 6:00 and 24:00."""
    seconds = to_seconds(cells).drop_nulls().to_numpy()
    if cells.str.contains("day").any():
        return True
    if not cells.str.contains(":.*:").any():
        # 9:30 may be a time of day, and 45:10 cannot.
        seconds = seconds * 60
        if seconds.max() <= 24 * HOUR and not _LENGTH.search(name):
            return False
    if seconds.max() > 24 * HOUR:
        return True
    if _CLOCK.search(name):
        return False
    in_order = (
        len(seconds) > 5 and np.mean(np.diff(seconds) >= 0) > 0.9 and seconds.min() < seconds.max() / 10
    )
    return bool(_LENGTH.search(name) or (np.median(seconds) < 6 * HOUR and not in_order))
