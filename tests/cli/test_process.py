"""The command as a process: what Windows does to its arguments and streams, and a full disk."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import pcareport

# As click and we tell Windows. `os.name` itself must stay, or pathlib would refuse to work.
AS_ON_WINDOWS = """
import os, platform, types, click.core, pcareport.cli
click.core.os = types.SimpleNamespace(**{**vars(os), "name": "nt"})
platform.system = lambda: "Windows"
pcareport.cli.run()
"""


@pytest.fixture
def on_windows(tmp_path):
    def run(*words):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}  # that of a redirected stream there
        command = [sys.executable, "-c", AS_ON_WINDOWS, *words]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.parametrize(("name", "rows"), [("sales[1].csv", 20), ("sales*.csv", 50), ("sales[?].csv", 20)])
def test_brackets_are_part_of_a_name_and_a_star_is_a_wildcard(on_windows, themed, tmp_path, name, rows):
    themed(20).write_csv(tmp_path / "sales[1].csv")
    themed(30, seed=1).write_csv(tmp_path / "sales1.csv")
    assert on_windows("report", name, "-o", "r.json", "--title", "*").returncode == 0
    assert json.loads((tmp_path / "r.json").read_bytes())["rows_used"] == rows


def test_japanese_survives_redirection(on_windows, themed, tmp_path):
    themed().write_csv(tmp_path / "data.csv")
    done = on_windows("report", "data.csv", "--lang", "ja", "-o", "結果.json")
    assert "主成分" in done.stdout and "結果.json" in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("words", [["--help"], ["report", "data.csv", "-o", "r.json"]])
def test_a_full_standard_output_is_one_line_and_exit_1(themed, tmp_path, words):
    themed().write_csv(tmp_path / "data.csv")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "pcareport", *words]
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    said = done.stderr.removeprefix("Wrote r.json\n")
    assert (done.returncode, said) == (1, "Error: Could not write the output: No space left on device.\n")


def report_in_a_process(folder, *words, prelude=""):
    script = f"{prelude}\nimport atexit, sys, pcareport.cli\n"
    script += "atexit.register(lambda: print('weasyprint' in sys.modules))\npcareport.cli.run()"
    command = [sys.executable, "-c", script, "report", "data.csv", "--section", "summary", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a second process print")
@pytest.mark.parametrize(
    ("prelude", "here"),
    [
        ("", False),
        ("import os; os.register_at_fork(after_in_child=lambda: os._exit(9))", True),
        ("import os; os.fork = lambda: os.close(-1)", True),
    ],
    ids=["well", "dies", "cannot start"],
)
def test_the_pdf_is_the_same_whichever_process_prints_it(themed, tmp_path, prelude, here):
    themed().write_csv(tmp_path / "data.csv")
    done = report_in_a_process(tmp_path, prelude=prelude)
    assert (done.stdout.split()[-1], done.stderr) == (str(here), "Wrote data.pdf\n")
    report = pcareport.Report(pcareport.analyze(tmp_path / "data.csv"), sections=["summary"])
    assert (tmp_path / "data.pdf").read_bytes() == report.to_pdf()


def test_with_neither_engine_the_command_writes_the_rest_and_says_why_once(themed, tmp_path):
    themed().write_csv(tmp_path / "data.csv")
    neither = "import sys; sys.modules['weasyprint'] = sys.modules['plutoprint'] = None"
    done = report_in_a_process(tmp_path, "-o", "r.pdf", "-o", "r.html", prelude=neither)
    wrote, error = done.stderr.splitlines()
    assert (done.returncode, wrote) == (1, "Wrote r.html") and "WeasyPrint is not installed" in error
