import datetime as dt
import io
import json
import re

import numpy as np
import openpyxl
import polars as pl
import pytest

import pcareport
from pcareport import Report

MONDAYS = [dt.date(2026, 1, 5) + dt.timedelta(weeks=week) for week in range(13)]
LAST = pl.col("week") == MONDAYS[-1]


@pytest.fixture(scope="module")
def weeks():
    rng = np.random.default_rng(4)
    levels = np.array([5e6, 900, 40]) * np.exp(
        0.1 * rng.normal(size=(30, 1)) + 0.03 * rng.normal(size=(30, 3))
    )
    levels[4, 0] = 5e6
    values = (levels * np.exp(0.01 * rng.normal(size=(13, 30, 3)))).reshape(-1, 3)
    return pl.DataFrame(values, ["sales", "visits", "staff"], orient="row").with_columns(
        week=pl.Series(np.repeat(MONDAYS, 30).tolist()),
        store=pl.Series([str(number) for number in range(1, 31)] * 13),
        region=pl.Series(["East", "West", "North"] * 130),
    )


def compared(table, **options):
    settings = {"date": "week", "label": "store", "group": "region"} | options
    return pcareport.compare(table.filter(~LAST), table.filter(LAST), **settings)


def scaled(table, where, factor):
    return table.with_columns(pl.when(LAST & where).then(pl.col("sales") * factor).otherwise("sales"))


def test_page_one_gives_the_verdict_and_the_drivers_in_original_units(weeks, printed, text_of):
    report = Report(compared(scaled(weeks, pl.col("store") == "5", 0.5)), title="KPIs")
    first = text_of(printed(report)[0])
    assert report.to_email()["Subject"].startswith("KPIs, week of 30 March 2026: sales down")
    assert "% at store 5" in first and "New" in first
    assert re.search(r"2\.[45]\dM, expected (5\.0|4\.9)\dM", first)


@pytest.mark.parametrize(
    ("where", "lang", "words"),
    [
        (pl.lit(False), "en", "Nothing unusual."),
        (pl.lit(True), "en", "sales up 30% overall"),
        (pl.col("region") == "West", "ja", "region Westのsalesが3"),
    ],
)
def test_the_verdict(weeks, where, lang, words):
    assert words in Report(compared(scaled(weeks, where, 1.3)), lang=lang).verdict


def test_page_one_tells_of_gaps_in_the_data(weeks):
    now = (
        weeks.filter(LAST & (pl.col("store") != "7")).drop("staff").with_columns(refunds=pl.col("visits") / 9)
    )
    now = now.with_columns(pl.when(pl.col("region") != "North").then("visits"))
    text = Report(pcareport.compare(weeks.filter(~LAST), now, date="week", label="store")).to_text()
    assert "The data may be incomplete. " in text
    assert "Missing this time from store: 7." in text
    assert "not compared: staff." in text and "to compare yet: refunds." in text
    assert "visits is blank in 34% of the rows" in text


CASES = {
    "no label": lambda t: pcareport.compare(
        t.filter(~LAST).drop("store"), scaled(t, pl.lit(True), 2).filter(LAST).drop("store")
    ),
    "no dates": lambda t: pcareport.compare(t.head(30).drop("week"), t.tail(30).drop("week"), label="store"),
    "one store": lambda t: compared(scaled(t, pl.lit(True), 2).filter(pl.col("store") == "1")),
    "one measure": lambda t: compared(t.drop("visits", "staff")),
    "structure": lambda t: compared(
        t.with_columns(
            pl.when(LAST)
            .then(pl.col("visits").mean() * 2 - pl.col("visits"))
            .otherwise("visits")
            .alias("visits")
        ).drop("store"),
        label=None,
    ),
}


@pytest.mark.parametrize(("case", "lang"), [(case, ("en", "ja")[i % 2]) for i, case in enumerate(CASES)])
def test_every_kind_of_comparison_has_every_format(weeks, printed, text_of, case, lang):
    comparison = CASES[case](weeks)
    report = Report(comparison, lang=lang)
    assert "".join(report.verdict.split()) in "".join(text_of(printed(report)[0]).split())
    assert len(json.loads(report.to_json())["changes"]) == comparison.changes.height
    assert openpyxl.load_workbook(io.BytesIO(report.to_xlsx())).worksheets[0]["A3"].value == report.verdict
    assert report.verdict in report.to_email().get_body(("plain",)).get_content()
    assert '<section id="method">' in report.to_html()


@pytest.mark.parametrize(
    ("change", "verdict", "doubt"),
    [
        (lambda now: pl.concat([now, now]), "The data may hold repeated rows. ", "More rows than usual"),
        (lambda now: now.slice(1), "The data may be incomplete. ", "lowers their totals: 1."),
    ],
)
def test_an_odd_number_of_rows_qualifies_the_verdict(weeks, change, verdict, doubt):
    days = pl.concat([weeks.with_columns(pl.col("week") + dt.timedelta(days=day)) for day in range(3)])
    late = pl.col("week") >= MONDAYS[-1]
    report = Report(
        pcareport.compare(days.filter(~late), change(days.filter(late)), label="store", sum="sales")
    )
    assert report.verdict.startswith(verdict)
    assert doubt in report.doubts[0]


def test_percentages_and_left_out_numbers_reach_page_one_and_the_mail(weeks, printed, text_of, tmp_path):
    share = pl.when(LAST).then(0.7).otherwise(1) * pl.col("staff")
    weeks.with_columns(staff=share.round(1).cast(pl.String) + "%").write_csv(tmp_path / "a.csv")
    *_, comparison = pcareport.replay(tmp_path / "a.csv", label="store", exclude="visits")
    report = Report(comparison)
    assert re.match(r"staff down 1[12]\.\d points overall: 2[78]\.\d%, expected (39|40)\.\d%", report.verdict)
    for text in (text_of(printed(report)[0]), report.to_email().get_body(("html",)).get_content()):
        assert "Not compared: visits" in text
