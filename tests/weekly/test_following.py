"""What a job says from one period to the next, with real reports but no PDFs."""

import json
import shutil
from datetime import date, timedelta
from email import message_from_bytes, policy
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from pcareport import Report
from pcareport.cli.weekly import replay
from pcareport.weekly.job import load_job
from pcareport.weekly.run import run_job

LAST = date(2026, 4, 20)


@pytest.fixture
def go(write_job, tmp_path, monkeypatch):
    monkeypatch.setattr(Report, "to_pdf", lambda report: b"%PDF")

    def once(day, **keys):
        run_job(load_job(write_job(**keys)), str(day), tell=lambda line: None)
        (folder,) = (tmp_path / "reports").glob(f"{day}*")
        message = message_from_bytes((folder / "message.eml").read_bytes(), policy=policy.default)
        return json.loads((folder / "report.json").read_text("utf-8")), message

    return once


def extend(kpis, *copied):
    """Adds weeks that repeat those so many weeks before the last."""
    table = pl.read_csv(kpis, try_parse_dates=True)
    weeks = [
        table.filter(week=LAST - timedelta(weeks=back)).with_columns(week=LAST + timedelta(weeks=ahead))
        for ahead, back in enumerate(copied, 1)
    ]
    pl.concat([table, *weeks]).write_csv(kpis)


def listed(changes):
    return sorted((one["subject"], one["variable"], one["status"], one["since"]) for one in changes)


@pytest.mark.parametrize("rolled", [False, True])
def test_the_open_changes_of_state_1_are_followed(go, kpis, tmp_path, rolled):
    (tmp_path / f"reports/{LAST}").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("state-v1.json"), tmp_path / f"reports/{LAST}/state.json")
    extend(kpis, 0, 1)
    if rolled:  # the export no longer holds the level before, so only the state knows it
        pl.read_csv(kpis).filter(pl.col("week") >= str(LAST)).write_csv(kpis)
    told = [("East", "wait_minutes"), ("Store 07", "sales")]
    first, _ = go(LAST + timedelta(7))
    assert listed(first["changes"]) == [(*one, "continuing", str(LAST)) for one in told]
    second, _ = go(LAST + timedelta(14))
    assert listed(second["resolved"]) == [(*one, "resolved", str(LAST)) for one in told]


def test_a_skipped_week_is_mentioned_and_its_news_is_not_lost(go, kpis):
    extend(kpis, 0)
    go(LAST - timedelta(7))
    result, message = go(LAST + timedelta(7))
    assert "There was no report for the week of 20 Apr." in message.get_body(("html",)).get_content()
    assert {one["status"] for one in result["changes"]} == {"new"}
    assert message["From"]


def test_a_fixed_baseline_never_takes_a_step_for_the_new_level(go, kpis):
    extend(kpis, *[0] * 20)
    result, _ = go(LAST + timedelta(weeks=20), baseline_from="2026-01-05", baseline_to="2026-03-29")
    assert [one[:3] for one in listed(result["changes"])] == [
        ("East", "wait_minutes", "continuing"),
        ("Store 07", "sales", "continuing"),
    ]


def test_a_monthly_job_names_its_month(go, kpis, tmp_path):
    result, message = go("2026-03", period="month", lang="ja")
    assert (result["week"], result["period"]) == ("2026-03-01", "month")
    assert "（2026年3月）" in message["Subject"]
    assert "<h2>2026年3月</h2>" in (tmp_path / "reports/index.html").read_text("utf-8")


def test_the_mail_has_its_pictures_within_and_a_layout_that_outlook_keeps(go, kpis):
    _, message = go(LAST)
    html = message.get_body(("html",)).get_content()
    pictures = [
        part["Content-ID"].strip("<>") for part in message.walk() if part.get_content_type() == "image/png"
    ]
    # Six trends, two changes and the map.
    assert len(pictures) == html.count("<img") == 9
    assert all(f'src="cid:{name}"' in html for name in pictures)
    assert not any(tag in html for tag in ("<div", "<svg", "<bdi", "data:"))


def test_replaying_a_job_writes_nothing(kpis, write_job, tmp_path):
    job = write_job()
    lines = (
        CliRunner()
        .invoke(replay, [str(job), "--from", "2026-04-15"], catch_exceptions=False)
        .output.splitlines()
    )
    assert lines[0].startswith("Week of 2026-04-13: Nothing unusual.")
    assert lines[1].startswith("Week of 2026-04-20: ") and "new" in lines[1]
    assert {path.name for path in tmp_path.iterdir()} == {"job.toml", "kpis.csv"}
