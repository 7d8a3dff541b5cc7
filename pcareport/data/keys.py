"""Keys: the columns that name and group the rows, in a report and in a weekly job alike."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from pcareport.data.names import fold, tidy

TELLING_SHARE = 0.9
LONGEST_LABEL = 60
MOST_GROUPS = 10


def is_label(key: pl.Series, period: pl.Series | None = None) -> bool:
    """It tells a period's rows apart and, where there are several periods, comes back in others."""
    rows = pl.DataFrame({"key": key, "period": period}).drop_nulls("key")
    pairs, distinct = rows.n_unique(), rows["key"].n_unique()
    recurs = distinct <= 0.7 * pairs if rows["period"].n_unique() > 1 else distinct > 1
    short = rows.select(pl.col("key").str.len_chars().median() <= LONGEST_LABEL).item()
    return pairs >= TELLING_SHARE * len(key) and recurs and short


def is_group(key: pl.Series, period: pl.Series | None = None, label: pl.Series | None = None) -> bool:
    """A few values of several rows each, side by side as months are not. A label keeps its own."""
    rows = pl.DataFrame({"key": tidy_keys(key), "period": period, "label": label}).drop_nulls("key")
    few = 2 <= rows["key"].n_unique() <= min(MOST_GROUPS, rows.height / 3) and 2 * rows.height >= len(key)
    side_by_side = rows.n_unique(["period", "key"]) > 1.5 * rows["period"].n_unique()
    kept = label is None or rows.n_unique(["label", "key"]) <= 1.2 * rows["label"].n_unique()
    return few and side_by_side and kept


def tidy_keys(values: pl.Series) -> pl.Series:
    """Values that differ only in spacing or Unicode composition become one."""
    changed = {value: tidy(value) for value in values.unique().drop_nulls() if tidy(value) != value}
    return values.replace(changed) if changed else values


def look_alikes(keys: Iterable[str]) -> list[tuple[str, ...]]:
    """Sets of keys that differ only in case or width: perhaps one group, but that is the user's call."""
    alike = defaultdict(list)
    for key in sorted(keys):
        alike[fold(key)].append(key)
    return [tuple(keys) for keys in alike.values() if len(keys) > 1]
