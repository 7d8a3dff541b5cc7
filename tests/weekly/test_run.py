import errno
import itertools
import os
import shutil
import stat
from datetime import date
from email import policy
from email.message import EmailMessage
from email.utils import make_msgid
from pathlib import Path

import pytest
from filelock import FileLock

from pcareport.errors import DataError, DeliveryError, NoPdfEngine, OptionError, OutputError
from pcareport.weekly import periods, run
from pcareport.weekly.job import load_job

ANN, BOB = "ann@example.com", "bob@example.com"
BEFORE, LAST, NEXT = "2026-04-13", "2026-04-20", "2026-04-27"


class QuickReport:
    """Spares these tests the seconds that a PDF takes. test_commands.py uses the real one."""

    doubts = ()

    def __init__(self, comparison, **options):
        follows = comparison.follows
        self.verdict = f"{comparison.week} has {comparison.rows} rows and follows {follows}."
        self.verdict += " Corrected." * comparison.correction

    def to_html(self):
        return self.verdict

    to_json = to_html

    def to_pdf(self):
        return self.verdict.encode()

    def to_email(self, *heading):
        message = EmailMessage(policy.SMTP)
        message["Subject"], message["Message-ID"] = self.verdict, make_msgid(domain="example.com")
        message.set_content("Hello")
        return message


@pytest.fixture
def set_today(monkeypatch):
    return lambda day: monkeypatch.setattr(periods, "today", lambda job: date.fromisoformat(day))


@pytest.fixture
def go(kpis, write_job, set_today, monkeypatch):
    monkeypatch.setattr(run, "Report", QuickReport)
    set_today(NEXT)

    def once(email, week=None, dry_run=False, resend=False, **keys):
        lines = []
        job = load_job(write_job(email, baseline_weeks=1, **keys))
        run.run_job(job, week, dry_run=dry_run, resend=resend, tell=lines.append)
        return "\n".join(lines)

    return once


@pytest.fixture
def server(serve):
    return serve("none")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "reports"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def subjects(server, address=ANN):
    return [message["Subject"] for message in server.inbox(address)]


def drop_last_row(kpis):
    kpis.write_text("".join(kpis.read_text().splitlines(keepends=True)[:-1]))


def test_last_week_is_sent_once(go, server, out, kpis):
    assert go(server.table) == f"Week of {LAST}: {LAST} has 20 rows and follows None. Sent to 2 recipients."
    stored = contents(out / LAST)
    assert set(stored) == {"report.pdf", "report.html", "report.json", "message.eml", "state.json"}
    kpis.unlink()
    assert "already sent" in go(server.table | {"cc": "new@example.com"})
    assert [mail.raw for mail in server.mail] == [stored["message.eml"]]
    assert contents(out / LAST) == stored


def test_stale_data_is_never_mailed_as_new(go, server, set_today, out):
    set_today("2026-05-04")
    with pytest.raises(DataError, match=f"no rows from {NEXT} to 2026-05-03.*{LAST}"):
        go(server.table)
    assert not server.mail
    assert not (out / NEXT).exists()


def test_resend_is_a_new_message_from_the_corrected_data(go, server, kpis):
    go(server.table)
    drop_last_row(kpis)
    go(server.table, resend=True)
    first, second = server.inbox(BOB)
    assert "19 rows" in second["Subject"]
    assert first["Message-ID"] != second["Message-ID"]


def test_a_dry_run_has_no_effect_on_real_runs(go, server, out):
    go(server.table, BEFORE, dry_run=True)
    assert f"follows {BEFORE}" in go(server.table, dry_run=True)
    assert (out / LAST / "message.eml").exists()
    assert not server.offered
    go(server.table)
    assert subjects(server) == [f"{LAST} has 20 rows and follows None."]


@pytest.mark.parametrize("resend", [False, True])
def test_a_dry_run_leaves_a_sent_week_alone(go, server, kpis, out, resend):
    go(server.table)
    stored = contents(out / LAST)
    drop_last_row(kpis)
    go(server.table, dry_run=True, resend=resend)
    assert (contents(out / LAST), len(server.mail)) == (stored, 1)
    assert "19 rows" in (out / LAST / "dry-run/report.html").read_text()


def test_a_dry_run_finds_an_oversized_message(go, down):
    with pytest.raises(DeliveryError, match="max_size_mb"):
        go(down | {"max_size_mb": 1e-5}, dry_run=True)


def test_a_missing_password_warns_a_dry_run_and_fails_a_real_one(go, serve, monkeypatch):
    server = serve()
    monkeypatch.delenv("SMTP_PASSWORD")
    with pytest.warns(UserWarning, match="SMTP_PASSWORD"):
        go(server.table, dry_run=True)
    with pytest.raises(OptionError, match="SMTP_PASSWORD"):
        go(server.table)


def test_data_corrected_after_a_failed_run_is_used(go, server, down, kpis, out):
    with pytest.raises(DeliveryError):
        go(down)
    assert ">Not sent<" in (out / "index.html").read_text()
    drop_last_row(kpis)
    go(server.table)
    assert subjects(server) == [f"{LAST} has 19 rows and follows None."]


def test_a_corrected_address_gets_the_message_that_the_others_got(go, server, kpis):
    server.at_rcpt["bbo@example.com"] = ["550 Unknown"]
    with pytest.raises(DeliveryError, match="bbo@"):
        go(server.table | {"to": [ANN, "bbo@example.com"]})
    drop_last_row(kpis)
    assert "Sent to 1 recipient." in go(server.table | {"to": [ANN.upper(), BOB]})
    assert [mail.recipients for mail in server.mail] == [[ANN], [BOB]]
    assert server.mail[0].raw == server.mail[1].raw


def test_removing_a_refused_address_completes_the_week(go, server, out):
    server.at_rcpt[BOB] = ["550 Unknown"]
    with pytest.raises(DeliveryError):
        go(server.table)
    assert "already sent" in go(server.table | {"to": ANN})
    assert ">Sent<" in (out / "index.html").read_text()


def test_a_repeat_after_a_dropped_connection_is_the_same_message(go, server, kpis):
    server.at_data = ["drop"] * 2
    with pytest.raises(DeliveryError, match="Perhaps"):
        go(server.table)
    drop_last_row(kpis)
    go(server.table)
    assert [mail.raw for mail in server.mail] == [server.mail[0].raw] * 3


def test_an_altered_message_is_not_sent_to_the_rest(go, server, out):
    server.at_rcpt[BOB] = ["550 Unknown"]
    with pytest.raises(DeliveryError):
        go(server.table)
    (out / LAST / "message.eml").write_bytes(b"")
    with pytest.raises(DataError, match="--resend"):
        go(server.table)


def test_a_week_left_unsent_goes_out_before_the_next(go, server, down):
    with pytest.raises(DeliveryError):
        go(down, BEFORE)
    go(server.table)
    assert subjects(server) == [
        f"{BEFORE} has 20 rows and follows None.",
        f"{LAST} has 20 rows and follows {BEFORE}.",
    ]


def test_naming_a_week_sends_no_other(go, server, down):
    with pytest.raises(DeliveryError):
        go(down, BEFORE)
    with pytest.warns(UserWarning, match=f"--week {BEFORE}"):
        go(server.table, LAST)
    assert len(server.mail) == 1


@pytest.mark.parametrize(
    ("week", "answer", "copies"),
    [(BEFORE, "450 Full", 2), (BEFORE, "550 Gone", 1), ("2026-03-16", "450 Full", 1)],
)
def test_only_recent_temporary_refusals_are_caught_up(go, server, week, answer, copies):
    server.at_rcpt[BOB] = [answer] * (4 if answer < "5" else 1)
    with pytest.raises(DeliveryError):
        go(server.table, week)
    go(server.table)
    assert (len(server.inbox(ANN)), len(server.inbox(BOB))) == (2, copies)


def test_a_failing_earlier_week_does_not_hold_up_the_new_one(go, server):
    server.at_data = ["554 Spam"] * 2
    for week in (BEFORE, None):
        with pytest.raises(DeliveryError, match=f"Week of {BEFORE}"):
            go(server.table, week)
    assert [subject[:10] for subject in subjects(server)] == [LAST]


def test_an_older_week_neither_follows_nor_alters_a_newer_one(go, server, out):
    go(server.table)
    stored = contents(out / LAST)
    assert "follows None" in go(server.table, "2026-04-15")
    assert contents(out / LAST) == stored
    index = (out / "index.html").read_text()
    assert index.index(f'"{LAST}/report.pdf"') < index.index(f'"{BEFORE}/report.pdf"')


def test_a_look_at_a_running_week_does_not_stand_in_for_its_report(go, server, set_today):
    set_today("2026-04-22")
    with pytest.warns(UserWarning, match="has not ended"):
        go(server.table, LAST)
    assert "already sent" in go(server.table, LAST)
    set_today(NEXT)
    go(server.table)
    go(server.table)
    assert len(server.mail) == 2


def without_last_rows(kpis, count):
    """Returns the whole export."""
    whole = kpis.read_text()
    kpis.write_text("".join(whole.splitlines(keepends=True)[:-count]))
    return whole


def test_a_partial_export_is_corrected_once_by_the_first_run_that_finds_it_whole(go, server, kpis):
    whole = without_last_rows(kpis, 8)
    go(server.table)
    kpis.write_text(whole)
    without_last_rows(kpis, 3)
    assert "already sent" in go(server.table)
    kpis.write_text(whole)
    go(server.table)
    kpis.write_text(
        whole + "".join(line.replace("Store", "Shop") for line in whole.splitlines(keepends=True)[-5:])
    )
    assert "already sent" in go(server.table)
    assert subjects(server) == [
        f"{LAST} has 12 rows and follows None.",
        f"{LAST} has 20 rows and follows None. Corrected.",
    ]


def test_next_weeks_run_corrects_last_week_first_even_after_a_failure(go, server, down, kpis):
    whole = without_last_rows(kpis, 28)
    go(server.table, BEFORE)
    kpis.write_text(whole)
    with pytest.raises(DeliveryError):
        go(down)
    go(server.table)
    assert subjects(server)[1:] == [
        f"{BEFORE} has 20 rows and follows None. Corrected.",
        f"{LAST} has 20 rows and follows {BEFORE}.",
    ]


def test_revised_figures_alone_send_nothing(go, server, kpis):
    go(server.table)
    kpis.write_text(kpis.read_text().replace("26276", "46276"))
    assert "already sent" in go(server.table)


def test_a_folder_of_weeks_is_not_taken_for_months(go, server):
    go(server.table)
    with pytest.raises(OptionError, match='new "output"'):
        go(server.table, period="month")


def test_without_mail_a_missing_pdf_engine_costs_only_the_pdf(go, out, monkeypatch):
    def fail(report):
        raise NoPdfEngine("Pango")

    go(None)
    monkeypatch.setattr(QuickReport, "to_pdf", fail)
    with pytest.warns(UserWarning, match="without the PDF"):
        go(None)
    assert set(contents(out / LAST)) == {"report.html", "report.json", "message.eml", "state.json"}


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", [Killed(), OSError(errno.ENOSPC, "No space left on device")])
def test_after_a_fault_at_any_write_the_next_run_finishes(go, server, out, tmp_path, monkeypatch, fault):
    go(server.table, BEFORE)
    earlier, start = contents(out / BEFORE), shutil.copytree(out, tmp_path / "start")
    repeats = 0
    for spared in itertools.count():
        shutil.rmtree(out)
        shutil.copytree(start, out)
        server.mail.clear()
        writes = itertools.count()

        def fsync(descriptor, writes=writes, spared=spared):
            if stat.S_ISREG(os.fstat(descriptor).st_mode) and next(writes) >= spared:
                raise fault

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                go(server.table)
                break
            except (Killed, OutputError):
                pass
        (out / LAST / ".0123456789abcdef.partial").touch()
        go(server.table)
        assert {mail.raw for mail in server.mail} == {(out / LAST / "message.eml").read_bytes()}
        assert (contents(out / BEFORE), len(contents(out / LAST))) == (earlier, 5)
        assert (out / "index.html").read_text().count(">Sent<") == 2
        repeats += len(server.mail) - 1
    # Only the write that follows the server's answer can cost a repeat.
    assert (spared > 5, repeats) == (True, 1)


def test_without_a_pdf_nothing_is_mailed_and_the_week_stays_due(go, server, monkeypatch):
    def fail(report):
        raise NoPdfEngine("Pango")

    with monkeypatch.context() as patch:
        patch.setattr(QuickReport, "to_pdf", fail)
        with pytest.raises(NoPdfEngine):
            go(server.table, BEFORE)
    assert not server.mail
    go(server.table)
    assert len(server.mail) == 2


def test_overlapping_runs_lock_each_other_out(go, server, out):
    with FileLock(out / ".lock"), pytest.raises(OutputError, match="Another run"):
        go(server.table)
    assert not server.mail


@pytest.mark.parametrize("text", [b"", b"\xff\0", b"[]", b'{"format_version": 1}', None])
def test_a_damaged_record_stops_its_own_week_only(go, server, out, text):
    go(server.table, BEFORE)
    state = out / BEFORE / "state.json"
    state.unlink() if text is None else state.write_bytes(text)
    with pytest.raises(DataError, match="--resend"):
        go(server.table, BEFORE)
    with pytest.warns(UserWarning, match="state.json"):
        go(server.table)
    assert "Record unreadable" in (out / "index.html").read_text()
    go(server.table, BEFORE, resend=True)
    assert [subject[:10] for subject in subjects(server)] == [BEFORE, LAST, BEFORE]


def test_state_from_a_newer_version_is_not_touched(go, server, out):
    (out / LAST).mkdir(parents=True)
    (out / LAST / "state.json").write_text('{"format_version": 3}')
    with pytest.raises(DataError, match="newer pcareport"):
        go(server.table, resend=True)
    assert contents(out / LAST) == {"state.json": b'{"format_version": 3}'}


def test_state_of_format_1_is_still_read(go, server, out):
    (out / LAST).mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("state-v1.json"), out / LAST / "state.json")
    assert "already sent" in go(server.table)
    assert "wait_minutes" in (out / "index.html").read_text()


def test_two_jobs_cannot_share_a_folder_but_one_can_be_renamed(go, server, tmp_path):
    go(server.table)
    with pytest.raises(OptionError, match="another job"):
        go(server.table, name="other.toml")
    (tmp_path / "job.toml").unlink()
    assert "already sent" in go(server.table, name="other.toml")


def test_someone_elses_index_is_not_overwritten(go, tmp_path):
    (tmp_path / "index.html").write_text("Our intranet")
    with pytest.raises(OptionError, match="would be overwritten"):
        go(None, output=".")


def test_the_index_keeps_a_title_as_text(go, out):
    go(None, title="<script>", lang="ja")
    index = (out / "index.html").read_text("utf-8")
    assert "<h1>&lt;script&gt;</h1>" in index
    assert "2026年4月20日" in index
