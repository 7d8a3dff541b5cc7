import datetime as dt

import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from pcareport import DataError, OptionError, Report, compare, replay
from pcareport.monitor import Memory, load_history
from pcareport.options import CompareOptions


@pytest.mark.parametrize(
    ("start", "first"),
    [("monday", dt.date(2026, 12, 28)), ("sunday", dt.date(2026, 12, 27)), ("friday", dt.date(2027, 1, 1))],
)
def test_week_53_runs_into_the_new_year(start, first):
    table = pl.DataFrame({"day": [dt.date(2027, 1, 1), dt.date(2027, 1, 2), None], "sales": [1.5, 2.5, 3.5]})
    history = load_history(table, CompareOptions(week_start=start))
    assert (history.panel.periods, history.undated) == ((first,), 1)


@pytest.mark.parametrize(
    "number", [pl.col("week").cast(pl.Int32) + 25_569, pl.col("week").dt.strftime("%Y%m%d").cast(pl.Int64)]
)
def test_dates_written_as_numbers_are_found_by_their_name(chain, number):
    shops = chain()
    result = compare(*(table.with_columns(number) for table in shops.tables()))
    assert (result.week, list(result.baseline_weeks)) == (shops.mondays[-1], shops.mondays[:-1])
    unnamed = (table.with_columns(number).rename({"week": "takings"}) for table in shops.tables())
    assert compare(*unnamed).date is None


def test_date_label_and_group_are_found_unaided(chain):
    result = compare(*chain().tables())
    assert (result.date, result.label, result.group) == ("week", "store", "region")


def test_birthdays_do_not_date_the_rows():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"born": np.datetime64("1960-01-01") + rng.integers(15000, size=200), "x": rng.random(200)}
    )
    result = compare(table.head(100), table.tail(100))
    assert (result.date, result.rows) == (None, 100)


def test_the_judged_week_is_never_in_its_own_baseline(chain):
    shops = chain()
    shops.values[-1, 5, 0] /= 2
    result = compare(shops.frame(), shops.frame())
    assert result.baseline_weeks == tuple(shops.mondays[:-1])
    assert result.changes.equals(shops.compare().changes)


def test_of_several_current_weeks_the_latest_is_judged(chain, listed):
    shops = chain(weeks=15)
    shops.values[13:, 5, 0] /= 2
    shops.values[13, 6, 0] /= 2
    result = compare(shops.frame().head(12 * 24), shops.frame().tail(3 * 24))
    assert (result.week, result.baseline_weeks) == (shops.mondays[-1], tuple(shops.mondays[2:14]))
    assert listed(result.changes) == [("row", "s5", "sales", "continuing")]
    assert listed(result.resolved) == [("row", "s6", "sales", "resolved")]


def test_daily_rows_are_averaged_or_summed_over_seven_days_from_any_day(chain):
    shops = chain()
    daily = pl.concat(shops.frame().with_columns(pl.col("week") + dt.timedelta(day)) for day in range(3, 10))
    thursday = shops.mondays[-1] + dt.timedelta(3)
    tables = daily.filter(pl.col("week") < thursday), daily.filter(pl.col("week") >= thursday)
    result = compare(*tables, sum="sales")
    assert result.week == thursday
    assert result.summary["value"].to_list()[:2] == pytest.approx(
        shops.values[-1, :, :2].mean(0) * (7 * 24, 1)
    )
    assert Report(compare(tables[0], tables[1].head(72))).doubts == [
        "There are rows on 3 of the usual 7 days."
    ]


def test_labels_columns_and_blanks_that_come_and_go_are_noted(chain, said):
    shops = chain()
    shops.values[:-1, 0] = shops.values[-1, 1] = shops.values[-1, 10:20, 2] = np.nan
    baseline, current = shops.tables()
    result = compare(baseline, current.rename({"waste": "tips"}), label="store")
    assert "New in store: s0." in said(result) and "to compare yet: tips." in said(result)
    assert [(one.sign, one.names) for one in result.doubts] == [
        ("subjects", ("s1",)),
        ("columns", ("waste",)),
        ("blanks", ("returns",)),
    ]
    assert (result.doubts[2].now, result.doubts[2].usual) == (10 / 23, 0)
    assert result.changes.is_empty()


def test_a_store_number_is_the_same_label_as_integer_and_as_float(chain):
    shops = chain()
    shops.values[-1, 5, 0] /= 2
    baseline, current = shops.tables(shops.frame().with_columns(pl.col("store").str.slice(1).cast(int)))
    assert compare(baseline, current.cast({"store": float}), label="store").changes["subject"].to_list() == [
        "5"
    ]


def test_labels_that_never_come_back_are_independent_rows(chain):
    shops = chain()
    result = shops.compare(shops.frame().with_columns(store=pl.format("order{}", pl.row_index())))
    assert result.label is None
    assert result.judged == ("overall", "group", "structure")


@pytest.mark.parametrize("label", ["store", ""])
def test_row_order_changes_nothing(chain, label):
    shops = chain()
    shops.values[-1, :, 0] *= 1.5
    first, second = (
        shops.compare(shops.frame().sample(fraction=1, shuffle=True, seed=s), label=label) for s in (1, 2)
    )
    assert first.changes.height
    assert_frame_equal(first.changes, second.changes)
    assert first.memory.axes == second.memory.axes


def test_mistakes_say_what_to_mend(chain):
    shops = chain()
    baseline, current = shops.tables()
    with pytest.raises(OptionError, match='Did you mean "sales"'):
        shops.compare(sum="sale")
    with pytest.raises(OptionError, match='Did you mean "sales"'):
        shops.compare(main="sale")
    with pytest.raises(OptionError, match="such as JP"):
        shops.compare(country="Nippon")
    with pytest.raises(DataError, match="has no rows"):
        compare(baseline, current.clear())
    with pytest.raises(OptionError, match="no obvious date column"):
        load_history(baseline.drop("week"), CompareOptions())
    with pytest.raises(DataError, match="no period in that span"):
        replay(baseline, start="2030-01-01")


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.integers(1, 10), st.integers(1, 14), st.integers(1, 5), st.booleans())
def test_any_small_ragged_history_gives_finite_results(seed, weeks, stores, width, labelled):
    rng = np.random.default_rng(seed)
    week, store = np.divmod(np.arange(weeks * stores), stores)
    noise = rng.standard_normal((7, len(week)))
    kinds = [
        noise[0],
        np.exp(3 * noise[1]),
        1.0 * (noise[2] > 1),
        0 * week + 5.5,
        week // 3 + store / 2,
        1e9 + noise[5],
    ]
    columns = {
        f"v{at}": kinds[rng.integers(6)] * np.where(rng.random(len(week)) < 0.05, 9, 1) for at in range(width)
    }
    columns = {
        k: np.where(rng.random(len(week)) < rng.choice([0, 0.1, 0.7]), np.nan, v) for k, v in columns.items()
    }
    keys = {"day": np.datetime64("2026-01-05") + 7 * (week + week // 4), "shop": store, "area": store % 3}
    table = pl.DataFrame(keys | columns).filter((rng.random(len(week)) < 0.85) | (store + week == 0))
    summed = list(columns)[: rng.integers(3)]
    results = list(
        replay(table, date="day", label="shop" if labelled else "", group="area", false_alarm=0.3, sum=summed)
    )
    for result in results:
        assert msgspec.json.decode(msgspec.json.encode(result.memory), type=Memory) == result.memory
        assert "nan" not in Report(result).to_text()
        tables = [result.changes, result.resolved, result.summary]
        if result is results[-1] and (found := result.components):
            tables += [found.eigenvalues, found.loadings, found.trends, found.scores]
            tables += [own.eigenvalues, own.loadings] if (own := result.week_components) else []
        assert all(
            column.is_finite().all() for frame in tables for column in frame if column.dtype.is_float()
        )


def test_the_current_table_may_repeat_the_whole_history(chain):
    shops = chain()
    shops.values[-1, 5, 0] /= 2
    result = compare(shops.frame().head(-shops.stores), shops.frame())
    assert result.start == shops.mondays[-1] and result.changes["subject"].to_list() == ["s5"]
