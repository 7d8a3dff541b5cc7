"""Subjects that take turns, as clubs do with their home matches."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from pcareport import Report, replay

MONDAYS = [dt.date(2024, 1, 1) + dt.timedelta(weeks=at) for at in range(30)]
IN_LAST = pl.col("day") >= MONDAYS[-1]


def matches(last=range(1, 12, 2)):
    """Twelve clubs, at home every other weekend. `last` are those at home in the last week."""
    rng, rows = np.random.default_rng(0), []
    for week, monday in enumerate(MONDAYS):
        for club in last if monday == MONDAYS[-1] else range(week % 2, 12, 2):
            day = monday + dt.timedelta(days=5 + club // 2 % 2)
            rows.append((day, f"c{club}", 1000 * rng.lognormal(0, 0.05), rng.normal(60, 2)))
    return pl.DataFrame(rows, ["day", "club", "crowd", "damp"], orient="row")


def latest(table):
    return next(replay(table, start=MONDAYS[-1], label="club", group="", sum="crowd"))


def test_a_subject_whose_turn_it_is_not_is_no_mover():
    assert {one.subject for one in latest(matches()).movers} == {f"c{club}" for club in range(1, 12, 2)}


def test_a_subject_that_has_not_reported_is_a_gap_and_no_fall(chain):
    shops = chain()
    shops.values[:, 5] *= 10
    shops.values[-1, 5] = np.nan
    comparison = shops.compare(sum="sales")
    sales, other = comparison.summary.rows(named=True)[:2]
    assert sales["value"] == pytest.approx(np.nansum(shops.values[-1, :, 0]))
    assert sales["usual"] == pytest.approx(sales["value"], rel=0.05) and other["previous"] is None
    assert not comparison.details and "s5" not in [one.subject for one in comparison.movers]
    assert "s5. The expected totals leave them out" in " ".join(Report(comparison).doubts)


def test_twice_the_rows_are_not_put_down_to_a_few_subjects():
    comparison = latest(matches(last=range(12)))
    assert not comparison.details[0].parts
    assert "There are 12 rows, against the usual 6." in Report(comparison).verdict


def test_as_many_rows_on_fewer_days_raise_no_doubt():
    table, saturday = matches(), MONDAYS[-1] + dt.timedelta(days=5)
    assert not latest(table.with_columns(pl.col("day").clip(upper_bound=saturday))).doubts
    assert latest(table.filter(pl.col("day") <= saturday)).doubts[0].sign == "days"


def test_taking_turns_does_not_carry_an_average_away():
    """The clubs' last values are two weeks old, so linking them would count a step twice."""
    week = (pl.col("day") - MONDAYS[0]).dt.total_days() // 7
    table = matches().with_columns(damp=pl.col("damp") + 15 * (week >= 10))
    trend = latest(table).trend("damp", length=20)
    assert np.abs(trend.values - trend.usual).mean() < 15


@pytest.mark.parametrize(
    ("lang", "words"), [("en", "crowd is within its usual range"), ("ja", "通常の範囲内です")]
)
def test_a_quiet_main_measure_is_given_beside_another_change(lang, words):
    table = matches().with_columns(damp=pl.when(IN_LAST).then(pl.col("damp") / 2).otherwise("damp"))
    verdict = Report(latest(table), lang=lang).verdict
    assert "damp" in verdict and words in verdict
    assert f"{table.filter(IN_LAST)['crowd'].sum():,.0f}" in verdict


def test_a_changed_subject_is_marked_on_the_map_though_it_had_no_row_before(monkeypatch):
    from pcareport.options import ReportOptions
    from pcareport.plot.canvas import RED, Plot
    from pcareport.render.comparison.content import ComparisonContent

    marks = []
    monkeypatch.setattr(Plot, "points", lambda _, at, **style: marks.append((style.get("color"), len(at))))
    hit = IN_LAST & (pl.col("club") == "c3")
    comparison = latest(matches().with_columns(crowd=pl.when(hit).then(400).otherwise("crowd")))
    ComparisonContent(ReportOptions(), comparison).visuals["plots"].map()
    assert (RED, 1) in marks


def test_a_subject_that_counts_only_in_another_total_is_missed_too(chain):
    shops = chain()
    shops.values[:, 5, 0] = 0
    shops.values[-1, 5] = np.nan
    assert shops.compare(sum=["sales", "stock"], main="sales").doubts[0].names == ("s5",)
