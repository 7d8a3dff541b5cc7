import json
import os
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from pcareport.cli import main

COMMAND = [sys.executable, "-m", "pcareport"]


@pytest.fixture
def run(tmp_path, monkeypatch, themed):
    monkeypatch.chdir(tmp_path)
    themed().write_csv("data.csv")
    return lambda *words, **more: CliRunner().invoke(
        main, list(map(str, words)), catch_exceptions=False, **more
    )


def test_one_command_writes_a_pdf_named_after_the_data(run, fixtures, tmp_path):
    done = run("report", fixtures / "r/usarrests.csv")
    assert (done.exit_code, done.stderr) == (0, "Wrote usarrests.pdf\n")
    assert ["PC2", "0.990", "24.7%", "86.8%", "kept"] in [line.split() for line in done.stdout.splitlines()]
    assert (tmp_path / "usarrests.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("name", "read"), [("s.csv", pl.read_csv), ("s.parquet", pl.read_parquet)])
def test_scores_keep_the_inputs_rows_and_a_saved_model_repeats_them(run, fixtures, load, name, read):
    data, reference = fixtures / "r/airquality.csv", load("r/airquality.json")
    assert (
        run(
            "report",
            data,
            "-o",
            "r.json",
            "--scores",
            name,
            "--save-model",
            "m.json",
            "--components",
            2,
            "--missing",
            "drop",
        ).exit_code
        == 0
    )
    assert run("score", "m.json", data, "-o", f"new-{name}").exit_code == 0
    scores, again = read(name), read(f"new-{name}")
    assert scores.columns == ["id", "PC1", "PC2", "t2", "spe"]
    assert scores["id"].cast(pl.Int64).to_list() == list(range(1, 154))
    assert_allclose(scores["t2"].drop_nulls(), reference["correlation"]["t2"]["values"])
    assert_allclose(again["t2"].filter(scores["t2"].is_not_null()), scores["t2"].drop_nulls())
    assert again["PC1"].null_count() == 0


def test_standard_input(run, tmp_path):
    command = [*COMMAND, "report", "-", "-o", "r.json"]
    subprocess.run(command, input=(tmp_path / "data.csv").read_bytes(), check=True, capture_output=True)
    assert json.loads((tmp_path / "r.json").read_text("utf-8"))["rows_used"] == 60


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["data.csv", "--label", "V00"], 'Did you mean "v0"?'),
        (["data.csv", "--column", "v0"], "at least 2"),
        (["data.csv", "-o", "r.docx"], "End its name in one of"),
        (["data.csv", "--scores", "./data.csv"], "is an input"),
        (["data.csv", "--scores", "link.csv"], "is an input"),
        (["data.csv", "-o", "r.json", "--save-model", "r.json"], "named for two outputs"),
        (["data.csv", "-o", "."], "is a folder"),
        (["data.csv", "--components", "0"], '"components" cannot be 0'),
        (["data.csv", "--templates", "nowhere"], "does not exist"),
        (["data.csv", "--font", "data.csv", "--scores", "s.csv"], "is not a font file"),
        (["data.csv", "--section", "trends"], 'no section "trends"'),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(run, tmp_path, words, message):
    os.link("data.csv", "link.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("report", *words)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_output_that_cannot_be_written_exits_1(run):
    done = run("report", "data.csv", "-o", "data.csv/r.json")
    assert (done.exit_code, done.stderr.startswith("Error: Could not write")) == (1, True)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "report", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported and not imported & {"polars", "numpy", "matplotlib", "weasyprint"}


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal and signals")
class TestLongWork:
    @pytest.fixture(autouse=True)
    def large(self, run, themed):
        themed(1_500_000, 4).write_parquet("large.parquet")

    def test_progress_shows_on_a_terminal_only(self):
        command = [*COMMAND, "report", "large.parquet", "-o", "r.json"]
        screen, terminal = os.openpty()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
        shown = os.read(screen, 4096)
        os.close(screen), os.close(terminal)
        assert b"Reading, pass 1" in shown
        assert subprocess.run(command, capture_output=True, check=True).stderr == b"Wrote r.json\n"

    @pytest.mark.parametrize("name", ["s.csv", "s.parquet"])
    def test_ctrl_c_leaves_no_partial_file(self, tmp_path, name):
        command = [*COMMAND, "report", "large.parquet", "--scores", name]
        # A shell's background job starts with Ctrl-C ignored.
        attentive = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        with subprocess.Popen(command, stderr=subprocess.PIPE, **attentive) as process:
            while process.poll() is None and not list(tmp_path.glob(".*.partial")):
                time.sleep(0.002)
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode != 0
        assert {path.name for path in tmp_path.iterdir()} - {name} == {"data.csv", "large.parquet"}


def test_compare(run, root, tmp_path):
    weeks = pl.read_csv(root / "examples/weekly/kpis.csv")
    last = pl.col("week") == pl.col("week").max()
    weeks.filter(~last).write_csv("before.csv")
    weeks.filter(last).write_csv("now.csv")
    done = run("compare", "before.csv", "now.csv", "--label", "store", "--group", "region", "-o", "c.json")
    found = {
        (c["kind"], c["subject"], c["variable"])
        for c in json.loads((tmp_path / "c.json").read_text("utf-8"))["changes"]
    }
    assert found == {("group", "East", "wait_minutes"), ("row", "Store 07", "sales")}
    assert "at Store 07" in done.stdout


def test_score_tells_of_a_stray_word(run, tmp_path):
    run("report", "data.csv", "-o", "r.json", "--save-model", "m.json")
    (tmp_path / "new.csv").write_text("v0,v1,v2,v3,v4,v5\n1,2,3,4,5,6\n1,2,broken,4,5,6\n2,1,3,4,5,7\n")
    assert "“broken” in v2, on line 3" in run("score", "m.json", "new.csv", "-o", "s.csv").stderr


def test_a_week_with_stores_missing_warns_the_operator(run, root):
    pl.read_csv(root / "examples/weekly/kpis.csv").head(-3).write_csv("kpis.csv")
    run("init", "kpis.csv")
    assert "pcareport init kpis.csv" in run("weekly", "kpis.csv").stderr
    with pytest.warns(UserWarning, match="Store 18, Store 19 and Store 20"):
        assert "The data may be incomplete." in run("weekly", "kpis.toml", "--week", "latest").stdout


def test_compare_takes_seven_days_from_thursday_as_one_week(run, themed, tmp_path):
    day = pl.date(2026, 1, 1) + pl.duration(days=pl.int_range(pl.len()) // 5)
    days = themed(5 * 7 * 6).with_columns(day=day)
    days.head(-35).write_csv("before.csv")
    days.tail(35).write_csv("now.csv")
    for told, want in (([], ("2026-02-05", 35)), (["--week-start", "monday"], ("2026-02-09", 15))):
        assert run("compare", "before.csv", "now.csv", "-o", "c.json", *told).exit_code == 0
        result = json.loads((tmp_path / "c.json").read_text("utf-8"))
        assert (result["week"], result["rows_used"]) == want
