"""The output folder: what has been made and sent. Each period keeps its own record, so damage stays local."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock, Timeout

from pcareport.atomic import write_bytes
from pcareport.errors import DataError, OptionError, OutputError
from pcareport.monitor import Memory
from pcareport.options.comparison import Period
from pcareport.weekly.delivery import Receipts
from pcareport.weekly.job import Job
from pcareport.weekly.toml_file import seen_from

FORMAT_VERSION = 2
STATE, MESSAGE = "state.json", "message.eml"
WEEK_FOLDER = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


class _Versioned(msgspec.Struct):
    format_version: int


class Extent(msgspec.Struct, frozen=True):
    """How much of the period's data there was."""

    rows: int
    cells: int
    doubted: bool


class Record(_Versioned):
    week: date
    job: str
    """The job file, as seen from the output folder."""
    made: date
    dry_run: bool
    stage: Literal["started", "written", "unsent", "sent"]
    verdict: str
    message_sha256: str
    receipts: Receipts
    memory: Memory
    # Version 1 has none of these, and the defaults are right for it: its doubts were too many to act on.
    period: Period = "week"
    extent: Extent | None = None
    correction: bool = False


class Archive:
    """Use it only while holding the lock."""

    def __init__(self, job: Job) -> None:
        self.root, self.calendar = job.output, job.calendar
        self.records: dict[date, Record] = {}
        self.damaged: dict[date, str] = {}
        self.owner = seen_from(self.root, job.path)
        for folder in sorted(self.root.glob(WEEK_FOLDER)):
            with suppress(ValueError):
                self._load(date.fromisoformat(folder.name))
        for other in {self.root.resolve() / record.job for record in self.records.values()}:
            # A job file that is gone has been renamed to this one.
            if other.exists() and not other.samefile(job.path):
                raise OptionError(
                    f"{self.root} holds the weeks of another job, {other.resolve()}, whose mail would count "
                    f'as this one\'s. Give {job.path.name} its own "output".'
                )
        if any(one.period != self.calendar.period and not one.dry_run for one in self.records.values()):
            raise OptionError(
                f'{self.root} holds reports of another "period", which would count as sent. Give '
                f'{job.path.name} a new "output".'
            )

    def folder(self, week: date) -> Path:
        return self.root / week.isoformat()

    def save(self, record: Record) -> None:
        record.format_version = FORMAT_VERSION
        encoded = msgspec.json.format(msgspec.json.encode(record, order="deterministic"), indent=1)
        write_bytes(self.folder(record.week) / STATE, encoded + b"\n")
        self.records[record.week] = record
        self.damaged.pop(record.week, None)

    def message(self, record: Record) -> bytes:
        path = self.folder(record.week) / MESSAGE
        with suppress(OSError):
            if sha256(stored := path.read_bytes()).hexdigest() == record.message_sha256:
                return stored
        raise DataError(f"{path} is missing or altered. Restore it, or send to everyone again with --resend.")

    def memory_before(self, week: date, dry_run: bool) -> Memory | None:
        """A real run ignores dry runs, or it would call a change continuing that nobody was told of."""
        earlier = [
            one
            for one, record in self.records.items()
            if one < week and self.calendar.start_of(one) == one and (dry_run or not record.dry_run)
        ]
        return self.records[max(earlier)].memory if earlier else None

    def skipped_before(self, week: date, last: date | None) -> tuple[date, ...]:
        """The periods between the last report and this one."""
        skipped = []
        while last and (last := self.calendar.shift(last, 1)) < week:
            skipped += [last] * (last not in self.damaged)
        return tuple(skipped)

    def _load(self, week: date) -> None:
        path = self.folder(week) / STATE
        try:
            stored = path.read_bytes()
            if (version := msgspec.json.decode(stored, type=_Versioned).format_version) > FORMAT_VERSION:
                raise DataError(f"{path} is from a newer pcareport (format {version}). Upgrade pcareport.")
            record = msgspec.json.decode(stored, type=Record)
        except (FileNotFoundError, NotADirectoryError):
            # The record is written first, so files without one were not left by an interrupted run.
            if path.with_name(MESSAGE).exists() or any(path.parent.glob("report.*")):
                self.damaged[week] = f"{path} is missing"
        except (OSError, ValueError, msgspec.DecodeError) as error:
            self.damaged[week] = f"{path} cannot be read ({getattr(error, 'strerror', error)})"
        else:
            if record.week == week:
                self.records[week] = record
            else:
                self.damaged[week] = f"{path} is about another week"


@contextmanager
def locked(job: Job) -> Iterator[Archive]:
    """The system drops the lock when its holder dies, so a kill leaves none behind."""
    lock = FileLock(job.output / ".lock", blocking=False)
    try:
        job.output.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise OutputError(f"Another run is using {job.output}. Let it finish.") from None
    except OSError as error:
        raise OutputError(f'Could not write to {job.output}: {error.strerror}. Check "output".') from error
    try:
        for within in ("", f"{WEEK_FOLDER}/**/"):
            for left_by_a_kill in job.output.glob(f"{within}.{'[0-9a-f]' * 16}.partial"):
                with suppress(OSError):
                    left_by_a_kill.unlink()
        yield Archive(job)
    finally:
        lock.release()
