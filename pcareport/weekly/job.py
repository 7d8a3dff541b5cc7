"""The job file: every key checked, and every path made absolute."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct, structs

from pcareport.errors import DataError, OptionError, suggestion
from pcareport.monitor.api import compare_options
from pcareport.monitor.monitor import BASELINE_PERIODS
from pcareport.monitor.periods import Calendar
from pcareport.options import CompareOptions, Names, ReportOptions, Settings, build
from pcareport.weekly.mail_settings import EmailSettings, email_settings
from pcareport.weekly.toml_file import located, read_toml


class JobOptions(Struct, frozen=True, kw_only=True):
    """The keys that only a job has."""

    data: Names = ()
    output: str = "reports"
    baseline_weeks: Annotated[int, Meta(ge=1, le=520)] = BASELINE_PERIODS
    baseline_from: date | None = None
    baseline_to: date | None = None


KEYS = (*JobOptions.__struct_fields__, *CompareOptions.__struct_fields__, *ReportOptions.__struct_fields__)
# What a job writes in its output folder, which a pattern must not take for data.
WRITTEN = re.compile(
    r"index\.html|\d{4}-\d\d-\d\d/(dry-run/)?(report\.(pdf|html|json|xlsx)|message\.eml|state\.json)"
)


@dataclass(frozen=True)
class Job:
    path: Path
    output: Path
    options: JobOptions
    compare: CompareOptions
    report: ReportOptions
    email: EmailSettings | None

    @property
    def calendar(self) -> Calendar:
        """A job's period is never guessed, as its folders are named before the data is read."""
        return Calendar(self.compare.period or "week", self.compare.week_start, self.compare.country)

    def files(self) -> list[Path]:
        """A name that exists is that file, even if it looks like a pattern."""
        found = []
        for written in self.options.data:
            path = located(written, self.path.parent, "data")
            if os.path.lexists(path) or glob.escape(written) == written:
                found.append(path)
                continue
            pattern = located(written, Path(glob.escape(str(self.path.parent))), "data")
            matches = sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
            if not (matches := list(filter(self._is_data, matches))):
                raise DataError(f'No file matches {path}. Check the export, and "data" in {self.path.name}.')
            found += matches
        return list({os.path.realpath(path): path for path in found}.values())

    def _is_data(self, path: Path) -> bool:
        ours = path.is_relative_to(self.output) and WRITTEN.fullmatch(
            path.relative_to(self.output).as_posix()
        )
        # Excel keeps a ~$ file beside a workbook that is open.
        return path.is_file() and not (ours or path == self.path or path.name.startswith("~$"))


def load_job(path: Path) -> Job:
    table, folder = read_toml(path), path.absolute().parent
    email = _email(table, folder) if "email" in table else None
    for key in table:
        if key in EmailSettings.__struct_fields__:
            raise OptionError(f'Option "{key}" belongs below the line [email] in {path}.')
        if key not in (*KEYS, "email"):
            raise OptionError(f'There is no option "{key}" in {path}. {suggestion(key, (*KEYS, "email"))}')
    if type(table.get("sheet")) is int:
        table["sheet"] = str(table["sheet"])
    options, report = _part(JobOptions, table), _part(ReportOptions, table)
    compare = compare_options({key: table[key] for key in table if key in CompareOptions.__struct_fields__})
    if not options.data:
        raise OptionError(f'Option "data" is required. Name the table in {path}, as data = "kpis.csv".')
    _check_baseline(options, table)
    try:
        if compare.timezone is not None:
            ZoneInfo(compare.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise OptionError(
            f'Option "timezone" cannot be {compare.timezone!r}. Write it like Asia/Tokyo.'
        ) from None
    report = structs.replace(
        report,
        templates=report.templates and str(located(str(report.templates), folder, "templates")),
        fonts=tuple(str(located(str(font), folder, "fonts")) for font in report.fonts),
    )
    return Job(path.absolute(), located(options.output, folder, "output"), options, compare, report, email)


def load_email(path: Path) -> EmailSettings:
    """The [email] table of a job file, or of a file that has no other."""
    table = read_toml(path)
    if "email" not in table:
        raise OptionError(f"{path} has no [email] table. Add one with host, sender and to.")
    settings = _email(table, path.absolute().parent)
    settings.secrets()
    return settings


def _email(table: Mapping[str, Any], folder: Path) -> EmailSettings:
    if isinstance(table["email"], dict) and (astray := [key for key in table["email"] if key in KEYS]):
        raise OptionError(f'There is no option "email.{astray[0]}". Move it above the line [email].')
    return email_settings(table["email"], folder)


def _part(kind: type[Settings], table: Mapping[str, Any]) -> Settings:
    return build(kind, {key: value for key, value in table.items() if key in kind.__struct_fields__})


def _check_baseline(options: JobOptions, table: Mapping[str, Any]) -> None:
    first, last = options.baseline_from, options.baseline_to
    if not (first or last):
        return
    if not (first and last) or "baseline_weeks" in table:
        raise OptionError('Give either "baseline_weeks", or both "baseline_from" and "baseline_to".')
    if first > last:
        raise OptionError(f'Option "baseline_from" ({first}) is after "baseline_to" ({last}). Swap them.')
