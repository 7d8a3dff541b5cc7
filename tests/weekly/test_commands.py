"""The real commands, with real reports."""

import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import pcareport
from pcareport.cli import main
from pcareport.weekly.delivery import send_report
from pcareport.weekly.job import load_email


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_example_runs_as_it_is_and_finds_what_was_planted(example, kpis, tmp_path):
    result = invoke("weekly", shutil.copy(example / "job.toml", tmp_path), "--week", "latest")
    assert (result.exit_code, result.output.count("\n")) == (0, 1)
    changes = json.loads((tmp_path / "out/2026-04-20/report.json").read_bytes())["changes"]
    found = {(change["subject"], change["variable"]) for change in changes}
    assert found == {("Store 07", "sales"), ("East", "wait_minutes")}


def test_the_example_data_is_what_its_script_makes(example, tmp_path):
    subprocess.run([sys.executable, shutil.copy(example / "make_data.py", tmp_path)], check=True)
    assert (tmp_path / "kpis.csv").read_text() == (example / "kpis.csv").read_text()


def test_a_japanese_report_arrives_intact_and_once(kpis, write_job, serve, tmp_path):
    server, title = serve(), "全店舗の週次レポート（東日本・西日本）"
    people = {"sender": "週報 <reports@example.com>", "cc": "cy@example.com", "bcc": "hidden@example.com"}
    job = write_job(server.table | people | {"workbook": True}, lang="ja", title=title)
    results = [invoke("weekly", job, "--week", "2026-W17") for _ in range(2)]
    assert [result.exit_code for result in results] == [0, 0]
    (mail,) = server.mail
    folder = tmp_path / "reports/2026-04-20"
    verdict = json.loads((folder / "state.json").read_bytes())["verdict"]
    named = f"{title}（2026年4月20日の週）"
    assert mail.message["Subject"].split() == f"{named}：{verdict}".split()
    assert (mail.message["From"], mail.message["Cc"]) == (people["sender"], people["cc"])
    assert {part.get_filename(): part.get_content() for part in mail.message.iter_attachments()} == {
        named + suffix: (folder / f"report{suffix}").read_bytes() for suffix in (".pdf", ".xlsx")
    }
    assert mail.raw.isascii()
    assert "hidden@example.com" in mail.recipients
    assert b"hidden@" not in mail.raw
    assert not any(server.password.encode() in path.read_bytes() for path in folder.iterdir())


def test_an_analysis_is_sent_with_the_same_settings(kpis, write_job, serve):
    server = serve("tls")
    report = pcareport.Report(pcareport.analyze(kpis), sections=["summary"])
    send_report(report, load_email(write_job(server.table)))
    (attached,) = server.inbox("bob@example.com")[0].iter_attachments()
    assert attached.get_content().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("keys", "week", "code"),
    [({"label": "shop"}, "latest", 2), ({}, "2026-06-01", 2), ({"output": "kpis.csv"}, "latest", 1)],
)
def test_a_failure_is_a_message_and_an_exit_code(kpis, write_job, keys, week, code):
    result = invoke("weekly", write_job(**keys), "--week", week)
    assert (result.exit_code, result.stdout, result.stderr[:6]) == (code, "", "Error:")
