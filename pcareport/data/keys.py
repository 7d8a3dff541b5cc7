"""Group values as keys."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from pcareport.data.names import fold, tidy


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
