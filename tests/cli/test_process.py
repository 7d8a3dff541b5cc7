"""The command as a process: what Windows does to its arguments and streams, and a full disk."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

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
