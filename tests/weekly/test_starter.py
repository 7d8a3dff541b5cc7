import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from pcareport.cli.weekly import init
from pcareport.errors import DataError, OptionError
from pcareport.monitor import load_history
from pcareport.weekly.job import load_job


@pytest.fixture
def run_init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(init, arguments, catch_exceptions=False).output


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_columns_are_guessed_and_every_commented_key_works(kpis, run_init, lang):
    run_init("kpis.csv", "--lang", lang, "-o", "jobs/a.toml")
    path = Path("jobs/a.toml")
    job = load_job(path)
    assert (job.compare.date, job.compare.label, job.compare.group) == ("week", ("store",), "region")
    assert (job.files()[0].resolve(), job.report.lang, job.email) == (kpis, lang, None)
    path.write_text(re.sub(r"(?m)^# (\w+ = |\[email)", r"\1", path.read_text("utf-8")), "utf-8")
    assert load_job(path).email.recipients == ["manager@example.com"]


def test_an_existing_file_is_kept(kpis, run_init):
    Path("kpis.toml").write_text("mine")
    with pytest.raises(OptionError, match="already exists"):
        run_init("kpis.csv")
    assert Path("kpis.toml").read_text() == "mine"


def test_odd_names_and_reading_options_reach_the_job(run_init):
    rows = [
        f"{1990 + store}-06-01;{day}/02/2026;S{store};{day * store},5"
        for day in (2, 9)
        for store in (1, 2, 3)
    ]
    Path("売上 [1].csv").write_text("\n".join(['opened;週\\1;"the ""shop"" 🏪";sales', *rows]), "utf-8")
    with pytest.raises(DataError, match="--date-order"):
        run_init("売上 [1].csv", "--date", "週\\1")
    run_init("売上 [1].csv", "--date-order", "dmy")
    job = load_job(Path("売上 [1].toml"))
    assert (job.compare.date, job.compare.label) == ("週\\1", ('the "shop" 🏪',))
    assert list(map(str, load_history(job.files(), job.compare).panel.periods)) == [
        "2026-02-02",
        "2026-02-09",
    ]


def test_ambiguous_dates_are_not_passed_over_for_another_column(run_init):
    rows = [f"{1990 + store}-06-01,{day}/02/2026,{day * store}.5" for day in (2, 9) for store in (1, 2, 3)]
    Path("a.csv").write_text("\n".join(["opened,week,sales", *rows]))
    with pytest.raises(DataError, match="--date-order"):
        run_init("a.csv")


def test_spreadsheet_serials_count_as_dates(run_init):
    rows = [f"{46027 + 7 * week},{store},{week + store}.5" for week in range(3) for store in (1, 2, 3)]
    Path("a.csv").write_text("\n".join(["Date,Store,sales", *rows]))
    assert 'date "Date", label "Store", group none' in run_init("a.csv")


def test_a_table_without_dates_is_refused(run_init):
    Path("a.csv").write_text("year,x,y\n2024,1.5,2\n2025,2.5,1\n")
    with pytest.raises(OptionError, match="--date"):
        run_init("a.csv")
    assert not Path("a.toml").exists()
