"""Keys: the columns that name and group the rows, in a report and in a weekly job alike."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations

import polars as pl

from pcareport.data.column_names import names_a_code, names_a_group
from pcareport.data.names import fold, tidy

TELLING_SHARE = 0.9
LONGEST_LABEL = 60
MOST_GROUPS = 10
MOST_LABEL_COLUMNS, MOST_CANDIDATES = 3, 8


def is_label(key: pl.Series, period: pl.Series | None = None) -> bool:
    """It tells a period's rows apart and, where there are several periods, comes back in others."""
    rows = pl.DataFrame({"key": key, "period": period}).drop_nulls("key")
    pairs, distinct = rows.n_unique(), rows["key"].n_unique()
    recurs = distinct <= 0.7 * pairs if rows["period"].n_unique() > 1 else distinct > 1
    short = rows.select(pl.col("key").str.len_chars().median() <= LONGEST_LABEL).item()
    return pairs >= TELLING_SHARE * len(key) and recurs and short


def can_name(text: pl.Series) -> bool:
    """Text with no letter, such as a score of 9-0(82-56), is a key only if it never repeats."""
    return bool(text.str.contains(r"\pL").any() or not text.drop_nulls().is_duplicated().any())


def is_group(key: pl.Series, period: pl.Series | None = None, label: pl.Series | None = None) -> bool:
    """A few values of several rows each, side by side as months are not. A label keeps its own."""
    rows = pl.DataFrame({"key": tidy_keys(key), "period": period, "label": label}).drop_nulls("key")
    few = 2 <= rows["key"].n_unique() <= min(MOST_GROUPS, rows.height / 3) and 2 * rows.height >= len(key)
    side_by_side = rows.n_unique(["period", "key"]) > 1.5 * rows["period"].n_unique()
    kept = label is None or rows.n_unique(["label", "key"]) <= 1.2 * rows["label"].n_unique()
    return few and side_by_side and kept


def guess_label(candidates: Mapping[str, pl.Series], period: pl.Series) -> tuple[str, ...]:
    """The fewest columns that together are a label. Names, even several, are preferred to codes."""
    # What all of a day's rows share, as the name of its season, tells none of them apart.
    days = period.n_unique()
    told = {name: pl.DataFrame({"period": period, "key": key}).n_unique() for name, key in candidates.items()}
    telling = [name for name in told if told[name] > days]
    names = [name for name in telling if not names_a_code(name)]
    # A prefecture nearly tells the branches apart, but their own names do it better.
    sets: list[tuple[str, ...]] = [(name,) for name in sorted(names, key=lambda name: -told[name])]
    for size in range(2, MOST_LABEL_COLUMNS + 1):
        sets += combinations(names[:MOST_CANDIDATES], size)
    for columns in sets + [(name,) for name in telling if name not in names]:
        if is_label(joined([candidates[name] for name in columns]), period):
            # A column of two or three values qualifies the other: Albany, organic.
            return tuple(sorted(columns, key=lambda name: candidates[name].n_unique() <= 3))
    return ()


def guess_group(
    candidates: Mapping[str, pl.Series], period: pl.Series, label: pl.Series | None
) -> str | None:
    """One that is named like a group is preferred, and then the one with fewest values."""
    ranked = sorted(candidates, key=lambda name: (not names_a_group(name), candidates[name].n_unique()))
    return next((name for name in ranked if is_group(candidates[name], period, label)), None)


def joined(columns: list[pl.Series], separator: str = " / ") -> pl.Series:
    """Several columns as one key, which is null only where they all are."""
    parts = [pl.lit(column) for column in columns]
    whole = pl.concat_str([part.fill_null("") for part in parts], separator=separator)
    return pl.select(pl.when(pl.any_horizontal(part.is_not_null() for part in parts)).then(whole)).to_series()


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
