"""The options that a table's history calls for, as `init` writes them for the operator to check."""

import re
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs

from pcareport.data.column_names import names_a_code, words_of
from pcareport.data.table import Table
from pcareport.errors import DataError
from pcareport.monitor.columns import Columns, choose_columns, read_rows, texts
from pcareport.monitor.dates import period_of, read_days
from pcareport.monitor.history import MOSTLY_FILLED
from pcareport.options import CompareOptions

MOST_SUBJECTS = 500
STEADY, RECENT_DATES = 0.01, 10
CODE = re.compile(r". (no|nr|id|code|key)$|(invoice|order|receipt|ticket) (num|number)$")
MONEY = re.compile(
    r"\b(revenue|sales|turnover|takings|gross|gmv|money|paid|payments?)\b|売上|売り上げ|収益|金額"
)
WHOLE = re.compile(r"^(total|overall|all|national)\b|総合|総平均|^(合計|総数|総額|全国)|合計$")
PLAN = re.compile(r"\b(potential|budget|target|plan(ned)?|forecast|capacity|last year)\b|予算|目標|計画|前年")
AMOUNT = re.compile(
    r"\b(total|count|cnt|number|quantity|qty|volume|amount|units|profit|costs?|spend|hours|orders)\b"
    r"|(数|量|額|高|益|費|料|計)$"
)
STOCK = re.compile(
    r"\b(active|stock|inventory|balance|headcount|subscribers|capacity|backlog)\b|在庫|残高|在籍"
)
LEVEL = re.compile(
    r"%|\b(average|avg|mean|median|max|min|price|rate|ratio|share|percent|pct|index|score|rating|rank|per|age"
    r"|margin|temp\w*|humidity|speed|delay|wait|(?<!first )(?<!full )(?<!part )time"
    r"|duration|minutes|seconds|level)\b"
    r"|率|平均|単価|価格|指数|割合|度|温|点|時間|年齢"
)


def suggest(table: Table, options: CompareOptions) -> dict[str, Any]:
    """period, label, group, exclude, sum and main. `options` must name the date."""
    assert options.date
    days = read_days(table, options.date, options)
    steps = np.diff(days.drop_nulls().unique().sort().cast(pl.Int64))
    if len(steps) > 5 and (np.isin(steps, (14, 28)).mean() > 0.7 or steps.min() > 80):
        raise DataError(
            f"The dates of {table.name} are {np.median(steps):.0f} days apart, and a job follows weeks or "
            "months. Export it by day, week or month, or compare two periods with `pcareport compare`."
        )
    columns = choose_columns([table], [days], options.date, options)
    if not columns.label and (subject := _subject(table, days, columns)):
        columns = choose_columns([table], [days], options.date, structs.replace(options, label=(subject,)))
    rows = read_rows(table, days, columns)[0].drop_nulls("day")
    cells = {
        name: rows.select("day", "label", value=str(at)).drop_nulls("value")
        for at, name in enumerate(columns.variables)
    }
    unfit = [
        name
        for name, one in cells.items()
        if one.height
        and (_is_code(name, one) or _is_status(one) or _follows_calendar(one) or _accumulates(one, rows))
    ]
    measures = [name for name in cells if name not in unfit] or list(cells)
    recent = rows["day"].unique().top_k(RECENT_DATES).implode()
    percent = {table.names[at] for at in table.percent}
    totals = [name for name in measures if name not in percent and _adds_up(name, cells[name], rows.height)]
    return {
        "period": period_of(days),
        "label": columns.label,
        "group": columns.group or "",
        "exclude": [name for name in cells if name not in measures],
        "sum": totals,
        "main": max(
            [name for name in measures if name in totals or WHOLE.search(words_of(name))],
            key=lambda name: (
                cells[name]["day"].is_in(recent).any(),  # one that has ended cannot lead
                not PLAN.search(words_of(name)),
                bool(MONEY.search(words_of(name))),
                bool(WHOLE.search(words_of(name))),
                cells[name]["value"].sum(),
            ),
            default="",
        ),
    }


def _subject(table: Table, days: pl.Series, columns: Columns) -> str | None:
    """Where a day has many rows of each, as with orders: the column of names with most values that recur."""
    counts = {}
    for name in (
        name for name, why in columns.excluded.items() if why in ("text", "group") and not names_a_code(name)
    ):
        pairs = pl.DataFrame({"day": days, "key": texts(table, name)}).drop_nulls().unique()
        distinct = pairs["key"].n_unique()
        if pairs.height > 1.5 * pairs["day"].n_unique() and 1 < distinct <= min(
            MOST_SUBJECTS, pairs.height / 3
        ):
            counts[name] = distinct
    return max(counts, key=counts.__getitem__, default=None)


def _is_code(name: str, cells: pl.DataFrame) -> bool:
    """An invoice's number repeats over its lines, so only its name gives it away."""
    return bool(CODE.search(words_of(name)) and (cells["value"] == cells["value"].round()).all())


def _is_status(cells: pl.DataFrame) -> bool:
    """Nearly always the same whole number, as a code for the quality of a reading is. A count would be 0."""
    value = cells["value"]
    usual = value.mode().min()
    few = 1 < value.n_unique() < 10 and cells.n_unique(["day", "value"]) == cells["day"].n_unique()
    return bool(few and usual and (value % 1 == 0).all() and (value == usual).sum() > 0.95 * len(value))


def _follows_calendar(cells: pl.DataFrame) -> bool:
    """A small whole number that a part of the date settles, or a 0/1 flag of the day."""
    value, days = cells["value"], cells["day"].n_unique()
    if (
        (value != value.round()).any()
        or not 1 < value.n_unique() <= 53
        or cells.n_unique(["day", "value"]) > days
    ):
        return False
    if value.is_in([0.0, 1.0]).all():
        return True
    daily, day = cells.unique("day").sort("day"), pl.col("day").dt
    # A season's weeks are numbered from its own start.
    return (daily["value"].diff() == 1).sum() > 0.9 * days or any(
        daily.select(part, "value").n_unique() == (distinct := daily.select(part).n_unique())
        and 2 * distinct <= days
        for part in (day.year(), day.month(), day.week(), day.day(), day.weekday())
    )


def _accumulates(cells: pl.DataFrame, rows: pl.DataFrame) -> bool:
    """A counter, or the running total of another column."""
    if cells.height != rows.height or rows.height < 10:
        return False
    ordered = rows.with_columns(value=cells["value"]).sort("day", maintain_order=True)
    steps = ordered.with_columns(pl.col("value").diff().over("label")).drop_nulls("value")
    step, others = steps["value"].to_numpy(), steps.drop("day", "label", "group", "value").to_numpy()
    return bool(
        2 * np.count_nonzero(step) > step.size
        and (step >= 0).mean() > 0.95
        and ((step == 1).all() or (np.isclose(others.T, step).mean(axis=1) > 0.9).any())
    )


def _is_steady(cells: pl.DataFrame) -> bool:
    """A head count moves little in a day, or much less than in a week. What is counted afresh varies more."""
    moves = {f"over {days}": pl.col("value").diff(days).over("label").abs() for days in (1, 7)}
    daily, weekly, size = cells.sort("day").select(**moves, size="value").quantile(0.75).row(0)
    return cells.height > 30 and bool(daily and weekly) and daily < max(STEADY * size, weekly / 2)


def _adds_up(name: str, cells: pl.DataFrame, rows: int) -> bool:
    """By its name or else, if it is never negative, by being a count or by growing with a subject's size."""
    words, value = words_of(name).partition(" by ")[0] + " %" * ("%" in name), cells["value"]
    # A stock, or an amount per day, adds up over subjects but not over days.
    if cells["day"].unique().sort().diff().dt.total_days().min() != 1:
        words = re.sub(r" per (day|week|month)\b", "", words)
    elif STOCK.search(words) or _is_steady(cells):
        return False
    if LEVEL.search(words) or not cells.height:
        return False
    if cells.n_unique(["day", "value"]) == cells["day"].n_unique() < cells.height / 2:
        return False  # a figure of the day, repeated on each of its rows
    if value.max() == 100 and (value % 1 != 0).any():
        return False  # a percentage
    if MONEY.search(words) or AMOUNT.search(words):
        return True
    if cells.height < MOSTLY_FILLED * rows and value.min() == 1 == value.mode().min():
        return True  # blank where there were none
    sizes = cells.group_by("label").agg(pl.col("value").mean())["value"].to_numpy()
    counted = value.n_unique() > 10 and (
        np.mean(value.to_numpy() % 1 == 0) > 0.3 or (value == 0).sum() > len(value) / 100
    )
    counted |= (value % 1 == 0).all() and 2 * (value == 0).sum() > len(value)
    return bool((value >= 0).all() and (counted or np.quantile(sizes, 0.9) > 4 * np.quantile(sizes, 0.1)))
