"""One run of a job. Each step leaves a record from which the next run can go on."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from pcareport.atomic import check_target, write_bytes
from pcareport.comparison import Comparison, History, compare_week, load_history
from pcareport.errors import DataError, DeliveryError, OptionError, PcaReportError
from pcareport.render.report import Report
from pcareport.weekly import periods
from pcareport.weekly.delivery import Receipts, check_size, deliver
from pcareport.weekly.index import check_index, write_index
from pcareport.weekly.job import Job
from pcareport.weekly.mail_settings import EmailSettings
from pcareport.weekly.state import FORMAT_VERSION, MESSAGE, Archive, Record, locked

# After a long outage, older news is not worth a flood of mail.
CATCH_UP = 4 * periods.WEEK


def run_job(
    job: Job,
    week: str | None = None,
    *,
    dry_run: bool = False,
    resend: bool = False,
    tell: Callable[[str], None] = print,
) -> None:
    """`week` is a date, "latest", or None for last week. `tell` gets a line for each week that succeeds."""
    run_day = periods.today(job)
    named = None if week is None or week.lower() == "latest" else periods.named(week, job)
    check_index(job)
    with locked(job) as archive:
        run = _Run(job, archive, run_day, dry_run)
        wanted = named or (
            periods.latest(run.history.weeks, run_day) if week else periods.last_complete(run_day, job)
        )
        for other, fault in archive.damaged.items():
            if wanted - CATCH_UP <= other < wanted:
                warnings.warn(f"{fault}, so that week's changes may be called new again.", stacklevel=1)
        owed = run.owed_before(wanted)
        if named or dry_run:
            for other in owed:
                warnings.warn(f"The week of {other} is unfinished. Run with --week {other}.", stacklevel=1)
            owed = []
        failures: list[tuple[date, PcaReportError]] = []
        for one in (*owed, wanted):
            try:
                tell(f"Week of {one}: {run.finish(one, resend and one == wanted)}")
            except PcaReportError as error:
                failures.append((one, error))
        try:
            write_index(job, archive)
        except PcaReportError:
            if not failures:
                raise
        if failures:
            raise type(failures[-1][1])("\n".join(f"Week of {one}: {error}" for one, error in failures))


class _Run:
    def __init__(self, job: Job, archive: Archive, today: date, dry_run: bool) -> None:
        self.job, self.archive, self.today, self.dry_run = job, archive, today, dry_run

    @cached_property
    def history(self) -> History:
        return load_history(self.job.files(), self.job.compare)

    def owed_before(self, week: date) -> list[date]:
        """Recent weeks that a real run began and that did not reach everyone who can be reached."""

        def owed(record: Record) -> bool:
            receipts, email = record.receipts, self.job.email
            if record.stage == "unsent" and email:
                reachable = any(
                    address.lower() not in receipts.refused for address in receipts.lacking(email)
                )
                return reachable or not receipts.delivered
            return record.stage == "started" and not record.dry_run

        records = self.archive.records
        recent = (week - back * periods.WEEK for back in range(CATCH_UP // periods.WEEK, 0, -1))
        return [one for one in recent if one in records and owed(records[one])]

    def finish(self, week: date, resend: bool) -> str:
        record, fault = self.archive.records.get(week), self.archive.damaged.get(week)
        if self.dry_run:
            return self._rehearse(week, apart=bool(fault or (record and not record.dry_run)))
        if fault and not resend:
            raise DataError(
                f"{fault}, so it is not known who has this week's report. Restore it, or make and send "
                f"the week afresh with --week {week} --resend."
            )
        # A look at a week that was still running must not stand in for its report.
        early = record and record.made <= periods.last_day(week) < self.today
        if resend or early or not record or not record.receipts.may_have_arrived:
            record = self._make(week)
        if record.stage == "sent":
            return "already sent; --resend sends it again."
        if email := self.job.email:
            return self._send(record, email)
        return f"{record.verdict} Written to {self.archive.folder(week)}."

    def _send(self, record: Record, email: EmailSettings) -> str:
        def save() -> None:
            record.stage = "unsent" if record.receipts.lacking(email) else "sent"
            self.archive.save(record)

        if not (waiting := len(record.receipts.lacking(email))):
            save()
            return "already sent to all who are still on the list."
        try:
            deliver(self.archive.message(record), email, record.receipts, save)
        except DeliveryError as error:
            raise DeliveryError(f"{error} A new run sends it to those who lack it.") from None
        return f"{record.verdict} Sent to {waiting} recipient{'s' * (waiting != 1)}."

    def _rehearse(self, week: date, apart: bool) -> str:
        """`apart` leaves alone what a real run has made."""
        folder = self.archive.folder(week)
        if apart:
            report = self._report(self._compare(week))
            verdict, message = report.verdict, self._write(report, folder := folder / "dry-run")
        else:
            record = self._make(week)
            verdict, message = record.verdict, self.archive.message(record)
        if email := self.job.email:
            check_size(message, email)
            try:
                email.secrets()
            except OptionError as error:
                warnings.warn(str(error), stacklevel=1)
        return f"{verdict} Dry run: written to {folder}, not sent."

    def _make(self, week: date) -> Record:
        report = self._report(comparison := self._compare(week))
        record = Record(
            FORMAT_VERSION,
            week,
            job=self.archive.owner,
            made=self.today,
            dry_run=self.dry_run,
            stage="started",
            verdict=report.verdict,
            message_sha256="",
            receipts=Receipts(),
            memory=comparison.memory,
        )
        self.archive.save(record)
        record.message_sha256 = sha256(self._write(report, self.archive.folder(week))).hexdigest()
        record.stage = "unsent" if self.job.email and not self.dry_run else "written"
        self.archive.save(record)
        return record

    def _compare(self, week: date) -> Comparison:
        baseline = periods.baseline(week, self.history.weeks, self.job)
        if self.today <= periods.last_day(week):
            warnings.warn(
                f"The week of {week} has not ended. A run after its end reports it again.", stacklevel=1
            )
        previous = self.archive.memory_before(week, self.dry_run)
        return compare_week(self.history, week, baseline, self.job.compare, previous)

    def _report(self, comparison: Comparison) -> Report:
        report = Report(comparison, **structs.asdict(self.job.report))
        if doubts := " ".join(report.doubts):
            advice = f"If the data is at fault, mend it and run with --week {comparison.week} --resend."
            warnings.warn(f"{doubts} {advice}", stacklevel=1)
        return report

    def _write(self, report: Report, folder: Path) -> bytes:
        """Returns the message."""
        # The PDF comes first: without Pango it fails, where `to_email` would attach the page instead.
        files = {
            "report.pdf": report.to_pdf(),
            "report.html": report.to_html().encode(),
            "report.json": report.to_json().encode(),
        }
        if email := self.job.email:
            message = report.to_email(email.sender, email.to, email.cc, email.workbook)
        else:
            message = report.to_email()
        for attached in message.iter_attachments():
            if (attached.get_filename() or "").endswith(".xlsx"):
                files["report.xlsx"] = attached.get_content()
        files[MESSAGE] = message.as_bytes()
        inputs = self.job.files()
        for file in (*files, "report.xlsx"):
            check_target(folder / file, inputs)
        if "report.xlsx" not in files:
            with suppress(OSError):
                (folder / "report.xlsx").unlink()  # an earlier edition's
        for file, content in files.items():
            write_bytes(folder / file, content)
        return files[MESSAGE]
