"""One run of a job. Each step leaves a record from which the next run can go on."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from pcareport.atomic import check_target, write_bytes
from pcareport.errors import DataError, DeliveryError, NoPdfEngine, OptionError, PcaReportError
from pcareport.monitor import Comparison, Monitor
from pcareport.monitor.thresholds import THRESHOLDS
from pcareport.render.report import NO_SENDER, Report
from pcareport.weekly import periods
from pcareport.weekly.delivery import Receipts, check_size, deliver
from pcareport.weekly.index import check_index, write_index
from pcareport.weekly.job import Job
from pcareport.weekly.mail_settings import EmailSettings
from pcareport.weekly.state import FORMAT_VERSION, MESSAGE, Archive, Extent, Record, locked

# After a long outage, older news is not worth a flood of mail.
CATCH_UP = 4


def run_job(
    job: Job,
    week: str | None = None,
    *,
    dry_run: bool = False,
    resend: bool = False,
    tell: Callable[[str], None] = print,
) -> None:
    """`week` is a date, "latest", or None for the last period. `tell` gets a line for each that succeeds."""
    run_day = periods.today(job)
    named = None if week is None or week.lower() == "latest" else periods.named(week, job)
    check_index(job)
    with locked(job) as archive:
        run = _Run(job, archive, run_day, dry_run)
        wanted = named or (
            periods.latest(run.monitor.history.panel, run_day, job)
            if week
            else periods.last_complete(run_day, job)
        )
        recent = [job.calendar.shift(wanted, -back) for back in range(CATCH_UP, 0, -1)]
        period = job.calendar.period
        for fault in filter(None, map(archive.damaged.get, recent)):
            warnings.warn(f"{fault}, so that {period}'s changes may be called new again.", stacklevel=1)
        owed = [one for one in recent if run.is_unfinished(one)]
        if named or dry_run:
            for other in owed:
                warnings.warn(
                    f"The {period} of {other} is unfinished. Run with --{period} {other}.", stacklevel=1
                )
            owed = []
        else:
            owed = [one for one in recent if one in owed or run.needs_correction(one)]
        failures: list[tuple[date, PcaReportError]] = []
        for one in (*owed, wanted):
            try:
                tell(f"{periods.title(one, job)}: {run.finish(one, resend and one == wanted)}")
            except PcaReportError as error:
                failures.append((one, error))
        try:
            write_index(job, archive)
        except PcaReportError:
            if not failures:
                raise
        if failures:
            raise type(failures[-1][1])(
                "\n".join(f"{periods.title(one, job)}: {error}" for one, error in failures)
            )


class _Run:
    def __init__(self, job: Job, archive: Archive, today: date, dry_run: bool) -> None:
        self.job, self.archive, self.today, self.dry_run = job, archive, today, dry_run

    @cached_property
    def monitor(self) -> Monitor:
        return periods.open_monitor(self.job)

    def is_unfinished(self, week: date) -> bool:
        """Whether a real run began it, and it did not reach everyone who can be reached."""
        if not (record := self.archive.records.get(week)):
            return False
        receipts, email = record.receipts, self.job.email
        if record.stage == "unsent" and email:
            reachable = any(address.lower() not in receipts.refused for address in receipts.lacking(email))
            return reachable or not receipts.delivered
        return record.stage == "started" and not record.dry_run

    def needs_correction(self, week: date) -> bool:
        """Whether it was sent on a partial export that is now whole. A period is corrected only once."""
        record = self.archive.records.get(week)
        if not (record and (then := record.extent) and record.receipts.may_have_arrived) or record.correction:
            return False
        # What was sent stays sent, even if the data is gone.
        with suppress(PcaReportError):
            periods.check_has_rows(week, self.monitor, self.job)
            rows, cells = self._size(week)
            grown = rows >= then.rows * (1 + THRESHOLDS.incomplete)
            if grown or (then.doubted and (rows, cells) != (then.rows, then.cells)):
                # A holiday may leave a doubt for good, so an export that has moved on counts as whole.
                moved_on = self.monitor.history.panel.periods[-1] > week
                return (grown and moved_on) or not self._compare(week).doubts
        return False

    def finish(self, week: date, resend: bool) -> str:
        record, fault = self.archive.records.get(week), self.archive.damaged.get(week)
        if self.dry_run:
            return self._rehearse(week, apart=bool(fault or (record and not record.dry_run)))
        if fault and not resend:
            raise DataError(
                f"{fault}, so it is not known who has this report. Restore it, or make and send it "
                f"afresh with --{self.job.calendar.period} {week} --resend."
            )
        # A look at a week that was still running must not stand in for its report.
        early = record and record.made <= self.job.calendar.last_day(week) < self.today
        if resend or early or not record:
            record = self._make(week)
        elif not record.receipts.may_have_arrived:
            record = self._make(week, record.correction)
        elif self.needs_correction(week):
            record = self._make(week, correction=True)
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

    def _make(self, week: date, correction: bool = False) -> Record:
        report = self._report(comparison := replace(self._compare(week), correction=correction))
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
            period=self.job.calendar.period,
            extent=Extent(*self._size(week), bool(comparison.doubts)),
            correction=correction,
        )
        self.archive.save(record)
        record.message_sha256 = sha256(self._write(report, self.archive.folder(week))).hexdigest()
        record.stage = "unsent" if self.job.email and not self.dry_run else "written"
        self.archive.save(record)
        return record

    def _size(self, week: date) -> tuple[int, int]:
        panel = self.monitor.history.panel
        at = panel.periods.index(week)
        return int(panel.rows[at].sum()), int(panel.counts[at].sum())

    def _compare(self, week: date) -> Comparison:
        periods.check_has_rows(week, self.monitor, self.job)
        comparison = self.monitor.compare(week, self.archive.memory_before(week, self.dry_run))
        return replace(comparison, skipped=self.archive.skipped_before(week, comparison.follows))

    def _report(self, comparison: Comparison) -> Report:
        report, calendar = Report(comparison, **structs.asdict(self.job.report)), self.job.calendar
        if self.today <= calendar.last_day(start := comparison.period.start):
            warnings.warn(
                f"The {calendar.period} of {start} has not ended. A run after its end reports it again.",
                stacklevel=1,
            )
        if doubts := " ".join(report.doubts):
            advice = "If the data is at fault, mend it: the next run then sends a correction."
            warnings.warn(
                f"{doubts} {advice}" if self.job.email and not comparison.correction else doubts, stacklevel=1
            )
        return report

    def _write(self, report: Report, folder: Path) -> bytes:
        """Returns the message."""
        files = {"report.html": report.to_html().encode(), "report.json": report.to_json().encode()}
        email = self.job.email
        try:
            files["report.pdf"] = report.to_pdf()
        except NoPdfEngine as error:
            if email:  # a mail promises the PDF
                raise
            warnings.warn(f"The other files are written without the PDF. {error}", stacklevel=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The report is attached as HTML")
            message = (
                report.to_email(email.sender, email.to, email.cc, email.workbook)
                if email
                else report.to_email(NO_SENDER)
            )
        for attached in message.iter_attachments():
            if (attached.get_filename() or "").endswith(".xlsx"):
                files["report.xlsx"] = attached.get_content()
        files[MESSAGE] = message.as_bytes()
        inputs = self.job.files()
        stale = {"report.xlsx", "report.pdf"} - files.keys()
        for file in (*files, *stale):
            check_target(folder / file, inputs)
        for file in stale:
            with suppress(OSError):
                (folder / file).unlink()  # an earlier edition's
        for file, content in files.items():
            write_bytes(folder / file, content)
        return files[MESSAGE]
