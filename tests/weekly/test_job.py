from datetime import date

import pytest

from pcareport.errors import DataError, OptionError
from pcareport.weekly.job import load_email, load_job

EMAIL = {"host": "mail.example.com", "sender": "reports@example.com", "to": "ann@example.com"}
LOGIN = {"username": "reports", "password_env": "SMTP_PASSWORD"}


def test_paths_start_from_the_job_file(write_job, tmp_path):
    job = load_job(write_job(templates="look", fonts="a.ttf", sheet=2, sum="sales", lang="ja"))
    assert (job.files(), job.output) == ([tmp_path / "kpis.csv"], tmp_path / "reports")
    assert (job.report.templates, job.report.fonts) == (str(tmp_path / "look"), (str(tmp_path / "a.ttf"),))
    assert (job.compare.sheet, job.compare.sum, job.report.lang) == ("2", ("sales",), "ja")


@pytest.mark.parametrize(("security", "port"), [(None, 587), ("tls", 465), ("none", 25)])
def test_the_port_follows_the_security(write_job, security, port):
    assert load_email(write_job(EMAIL | {"security": security})).address == ("mail.example.com", port)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lable": "x"}, '"lable".*Did you mean "label"'),
        ({"data": None}, '"data" is required'),
        ({"output": ""}, '"output"'),
        ({"baseline_weeks": 0}, '"baseline_weeks"'),
        ({"baseline_from": "2026-01-05"}, '"baseline_to"'),
        ({"baseline_from": "2026-01-05", "baseline_to": "2026-02-01", "baseline_weeks": 4}, "either"),
        ({"baseline_from": "2026-03-05", "baseline_to": "2026-02-01"}, "is after"),
        ({"timezone": "Tokyo"}, '"timezone"'),
        ({"timezone": "Asia"}, '"timezone"'),
        ({"week_start": "sundy"}, '"week_start".*"sunday"'),
        ({"host": "x"}, r"below the line \[email\]"),
    ],
)
def test_a_wrong_key_is_named(write_job, keys, message):
    with pytest.raises(OptionError, match=message):
        load_job(write_job(**keys))


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"port": "587"}, "port"),
        ({"port": 70000}, "port"),
        ({"host": None}, "host"),
        ({"host": "mail.example.com:587"}, "host"),
        ({"security": "ssl"}, "security"),
        ({"security": "none"} | LOGIN, "security"),
        ({"username": "reports"}, "password_env"),
        ({"to": []}, "to"),
        ({"to": "ann"}, "to"),
        ({"to": "ann@"}, "to"),
        ({"to": "ann@example.com, bob@example.com"}, "to"),
        ({"to": "Ann <ann@example.com>; Bob <bob@example.com>"}, "to"),
        ({"cc": "ann@example.com; bob@example.com"}, "cc"),
        ({"bcc": "ann@example.com\nSubject: x"}, "bcc"),
        ({"sender": "太郎@example.com"}, "sender"),
        ({"ca_file": "absent.pem"}, "ca_file"),
        ({"ca_file": "job.toml"}, "ca_file"),
        ({"lang": "ja"}, "lang"),
    ],
)
def test_a_wrong_mail_key_is_named(write_job, keys, named):
    with pytest.raises(OptionError, match=rf'"email\.{named}"'):
        load_job(write_job(EMAIL | keys))


@pytest.mark.parametrize(
    "text",
    [
        'password = "hunter2"',
        '[email]\npassword = "hunter2"',
        "[email]\npassword = hunter2",
        '[[email]]\npassword = "hunter2"',
        '[email]\nhost = "smtp://me:hunter2@mail"\nsender = "a@b.c"\nto = "a@b.c"',
        '[email]\nhost = "mail"\nsender = "a@b.c"\nto = "a@b.c"\nusername = "me"\npassword_env = "hunter2"',
    ],
)
def test_a_password_in_the_file_is_refused_without_being_shown(tmp_path, text):
    (tmp_path / "mail.toml").write_text(text)
    with pytest.raises(OptionError) as caught:
        load_email(tmp_path / "mail.toml")
    assert "hunter2" not in str(caught.value)


def test_a_missing_password_variable_fails_early(write_job, monkeypatch):
    monkeypatch.delenv("SMTP_PASSWORD", raising=False)
    with pytest.raises(OptionError, match="SMTP_PASSWORD"):
        load_email(write_job(EMAIL | LOGIN))


def test_a_file_saved_by_notepad_is_read(tmp_path):
    text = "\ufeffdata = '売上.csv'\r\nbaseline_from = 2026-01-05\r\nbaseline_to = '2026-03-01'\r\n"
    (tmp_path / "job.toml").write_bytes(text.encode())
    options = load_job(tmp_path / "job.toml").options
    assert (options.data, options.baseline_from) == (("売上.csv",), date(2026, 1, 5))


@pytest.mark.parametrize("path", [r"C:\Users\me\kpis.csv", r"C:\data\kpis.csv", r"C:\temp\new.csv", "C:\\"])
def test_backslashes_in_double_quotes_are_explained(tmp_path, path):
    (tmp_path / "job.toml").write_text(f'data = "{path}"\n')
    with pytest.raises(OptionError, match="backslash"):
        load_job(tmp_path / "job.toml").files()


def test_a_pattern_finds_each_export_once_and_nothing_else(write_job, tmp_path):
    folder = tmp_path / "shop [1]"
    (folder / "reports/2026-01-05").mkdir(parents=True)
    for name in ("b.xlsx", "a.xlsx", "~$a.xlsx", "c[1].csv", "c1.csv", "reports/2026-01-05/report.xlsx"):
        (folder / name).touch()
    job = load_job(write_job(name="shop [1]/job.toml", data=["**/*.xlsx", "a.xlsx", "c[1].csv"]))
    assert [path.name for path in job.files()] == ["a.xlsx", "b.xlsx", "c[1].csv"]


def test_a_pattern_without_a_match_is_an_error(write_job):
    with pytest.raises(DataError, match="No file matches"):
        load_job(write_job(data="*.csv")).files()


def test_exports_may_lie_within_the_output_folder(write_job, tmp_path):
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports/report.xlsx").touch()
    assert load_job(write_job(data="exports/*", output=".")).files() == [tmp_path / "exports/report.xlsx"]
