import numpy as np
import polars as pl
import pytest

from pcareport import compare


def test_few_quiet_weeks_raise_an_alarm(chain):
    alarms = [chain(seed=seed).compare().changes.height > 0 for seed in range(100)]
    assert sum(alarms) <= 10


def test_a_larger_budget_raises_more_alarms(chain):
    alarms = [chain(seed=seed).compare(false_alarm=0.8).changes.height > 0 for seed in range(30)]
    assert sum(alarms) >= 6


@pytest.mark.parametrize(
    ("stores", "factor", "kind", "subject"),
    [
        (slice(5, 6), 0.6, "row", "s5"),
        (slice(2, None, 4), 1.25, "group", "r2"),
        (slice(None), 1.2, "overall", None),
    ],
)
def test_a_change_is_reported_alone_and_in_original_units(chain, listed, stores, factor, kind, subject):
    shops = chain()
    shops.values[-1, stores, 1] *= factor
    changes = shops.compare().changes
    assert listed(changes) == [(kind, subject, "visits", "new")]
    assert changes["value"][0] == pytest.approx(shops.values[-1, stores, 1].mean())
    assert changes["usual"][0] == pytest.approx(shops.values[:-1, stores, 1].mean(), rel=0.02)


def test_when_half_the_regions_move_those_are_the_ones_named(chain):
    shops = chain()
    shops.values[-1, 0::2, 0] *= 1.4
    assert sorted(shops.compare().changes["subject"]) == ["r0", "r2"]


def test_a_holiday_that_stores_feel_unevenly_is_one_change(chain, listed):
    shops = chain()
    shops.values[-1, :, 0] *= np.random.default_rng(1).uniform(1.1, 1.9, 24)
    assert listed(shops.compare().changes) == [("overall", None, "sales", "new")]


def test_a_large_general_rise_comes_before_one_stores_fall(chain):
    shops = chain()
    shops.values[-1, :, 0] *= 1.3
    shops.values[-1, 3, 4] *= 0.6
    assert shops.compare().changes.select("kind", "variable").rows() == [
        ("overall", "sales"),
        ("row", "stock"),
    ]


def test_a_store_that_closed_is_found_on_the_log_scale(chain):
    shops = chain()
    shops.values[-1, 7, :2] = 0
    result = shops.compare()
    assert result.summary["scale"][0] == "log"
    assert [(c.subject, {d.variable for d in c.drivers}) for c in result.details] == [
        ("s7", {"sales", "visits"})
    ]


def test_a_row_with_a_blank_is_still_judged(chain, listed):
    shops = chain()
    shops.values[-1, 5, :2] *= (np.nan, 0.6)
    assert listed(shops.compare().changes) == [("row", "s5", "visits", "new")]


def test_a_trend_and_a_tiny_step_are_not_news_but_a_fall_from_the_trend_is(chain):
    shops = chain(weeks=24)
    shops.values[..., 0] *= 1.03 ** np.arange(24)[:, None]
    shops.values[..., 3] = shops.values[0, :, 3] * np.where(np.arange(24) < 16, 1, 1.02)[:, None]
    shops.values[-1, :, 0] *= 0.8
    named = [set(week.changes["variable"]) & {"sales", "staff"} for week in shops.job(12)]
    assert named == [set()] * 11 + [{"sales"}]


def test_one_old_step_does_not_make_a_kpi_drift(chain):
    shops = chain(weeks=45)
    shops.values[15:, :, 0] *= 1.5
    shops.values[-2:, :, 0] *= 1.1
    weeks = shops.job(43)
    assert [week.changes.select("variable", "status").row(0) for week in weeks] == [
        ("sales", "new"),
        ("sales", "continuing"),
    ]


def test_a_rise_that_built_up_over_a_month_is_found(chain):
    shops = chain()
    shops.values[-5:, :, 0] *= np.array([1.3, 1.05, 1.12, 1.2, 1.45])[:, None]
    assert shops.compare().changes.select("kind", "variable").row(0) == ("overall", "sales")


def test_a_kpi_that_comes_loose_is_a_change_of_structure(chain):
    shops = chain(stores=80)
    shops.values[-1, :, 1] = np.random.default_rng(1).permutation(shops.values[-1, :, 1])
    (change,) = shops.compare().changes.filter(kind="structure").to_dicts()
    assert change["variable"] == "visits"
    assert change["partner"] in ("sales", "returns")
    # The stores' moves share a theme with a loading of 0.8.
    assert (change["value"], change["usual"]) == pytest.approx((0, 0.64), abs=0.2)


def test_independent_rows_need_neither_label_nor_date():
    rng = np.random.default_rng(0)
    baseline, current = rng.standard_normal((600, 4)), rng.standard_normal((300, 4))
    quiet = compare(baseline, current)
    assert (quiet.changes.height, quiet.week, quiet.judged) == (0, None, ("overall", "structure"))
    current[:, 2] += 0.6
    (change,) = compare(baseline, current).changes.to_dicts()
    assert (change["kind"], change["variable"], change["since"]) == ("overall", "x3", None)
    assert (change["value"], change["usual"]) == pytest.approx((current[:, 2].mean(), baseline[:, 2].mean()))


def test_a_single_period_is_baseline_enough_for_a_store(chain, listed):
    shops = chain(weeks=2, stores=40)
    shops.values[-1, 5, 1] *= 0.5
    tables = [table.drop("week") for table in shops.tables()]
    assert listed(compare(*tables).changes) == [("row", "s5", "visits", "new")]


def test_a_single_store_is_judged_against_its_own_weeks(chain, listed):
    shops = chain(stores=1)
    shops.values[-1, 0, 2] *= 1.6
    result = compare(*shops.tables(shops.frame().drop("store", "region")))
    assert (listed(result.changes), result.judged) == ([("overall", None, "returns", "new")], ("overall",))
    assert result.analysis is None


def test_rare_counts_and_refunds_are_quiet_until_one_is_extreme(chain):
    alarms = 0
    for seed in range(20):
        shops, rng = chain(seed=seed), np.random.default_rng(seed)
        shops.values[..., 2] = rng.poisson(0.2, (13, 24))
        shops.values[..., 5] = (rng.random((13, 24)) < 0.1) * rng.lognormal(4, 0.7, (13, 24))
        alarms += shops.compare().changes.height > 0
    assert alarms <= 3
    shops.values[-1, 9, 2] = 30
    assert shops.compare().changes.select("subject", "variable").row(0) == ("s9", "returns")


def test_a_flag_for_the_whole_week_is_not_a_change(chain):
    shops = chain()
    result = shops.compare(
        shops.frame().with_columns(holiday=(pl.col("week") == shops.mondays[-1]).cast(int))
    )
    assert result.changes.is_empty()
    assert ("holiday", "week_flag") in result.excluded_columns.rows()
