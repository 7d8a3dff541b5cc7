"""`pcareport init`: a first job file for a table."""

import glob
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from msgspec import structs

from pcareport.atomic import write_bytes
from pcareport.data.sources import open_table
from pcareport.data.table import Table
from pcareport.errors import DataError, OptionError, quoted
from pcareport.monitor import Monitor, load_history
from pcareport.monitor.api import compare_options
from pcareport.monitor.dates import date_columns, read_days
from pcareport.monitor.suggest import suggest
from pcareport.options import CompareOptions, ReadOptions, ReportOptions
from pcareport.text import resources
from pcareport.text.lines import clip
from pcareport.text.translator import Translator
from pcareport.weekly import periods
from pcareport.weekly.index import catalogue
from pcareport.weekly.job import Job, JobOptions
from pcareport.weekly.replay import verdicts
from pcareport.weekly.toml_file import seen_from

RECENT = 6


def write_starter(
    data: Sequence[str], path: Path | None, date: str | None, lang: Literal["en", "ja"], reading: ReadOptions
) -> str:
    """`data` are files and patterns. Returns what to tell the user."""
    sources = _as_pattern(data)
    stem = (
        re.split(r"[*?]", Path(sources[0]).stem)[0].rstrip("-_ .")
        or Path(sources[0]).absolute().parent.name.strip("*")
        or "job"
    )
    path = path or Path(f"{stem}.toml")
    if os.path.lexists(path):
        raise OptionError(f"{path} already exists. Edit it, or name another file with -o.")
    written = [seen_from(path.parent, Path(source)) for source in sources]
    given = {
        key: value for key, value in structs.asdict(reading).items() if value != getattr(ReadOptions(), key)
    }
    job = Job(
        Path(path.name).absolute(),
        path.absolute().with_name(f"{path.stem}-reports"),
        JobOptions(data=tuple(sources)),
        CompareOptions(),
        ReportOptions(lang=lang),
        None,
    )
    if stray := [file for file in job.files() if not os.path.isfile(file)]:  # noqa: PTH113 (Path.is_file can raise)
        raise DataError(f"{stray[0]} is not a file. Name the table that the job will read each time.")
    table = open_table(job.files(), reading)
    given["date"] = date or _date_column(table, compare_options(given))
    given |= suggest(table, compare_options(given))
    job = replace(job, compare=compare_options(given))
    monitor = Monitor(load_history(table, job.compare), job.compare)
    last = None
    with suppress(DataError):  # no period has ended yet
        last = periods.latest(monitor.panel, periods.today(job), job)
    ended = [start for start in monitor.panel.periods if not last or start <= last]
    recent = list(verdicts(job, monitor, ended[-RECENT:][0], last))

    shown, period = clip(path, 1000), given["period"]
    command = f'pcareport weekly "{shown}"' if " " in shown else f"pcareport weekly {shown}"
    template = resources.environment(None).get_template("weekly/job.txt")
    text = template.render(
        t=Translator(catalogue(lang, None)),
        toml=_toml,
        command=command,
        data=written,
        reading={key: given[key] for key in given if key in ReadOptions.__struct_fields__},
        job=given,
        measures=monitor.history.columns.variables,
        output=job.output.name,
        lang=lang,
        title=stem,
    )
    write_bytes(path, f"{text}\n".encode(errors="replace"))
    guessed = {key: given[key] for key in ("date", "label", "group", "period", "sum", "main", "exclude")}
    listed = ", ".join(f"{key} {_named(value)}" for key, value in guessed.items())
    return "\n".join(
        [
            f"Wrote {path} with {listed}.",
            "Its latest verdicts would have been:",
            *(f"  {line}" for line in recent),
            'Check these, set "country" if its holidays matter, then try:',
            f"  {command} --{period} latest --dry-run",
        ]
    )


def _as_pattern(data: Sequence[str]) -> Sequence[str]:
    """A shell turns exports/*.csv into today's files, and a job must find next week's too."""
    patterns = {
        str(Path(name).with_name(re.sub(r"\d[\dW_.-]*\d|\d", "*", Path(name).stem) + Path(name).suffix))
        for name in data
        if Path(name).name
    }
    if len(data) > 1 and len(patterns) == 1:
        (pattern,) = patterns
        if set(map(Path, glob.glob(pattern))) == set(map(Path, data)):  # noqa: PTH207
            return [pattern]
    return data


def _named(value: str | Sequence[str]) -> str:
    return quoted([value] if isinstance(value, str) else value) if value else "none"


def _date_column(table: Table, options: CompareOptions) -> str:
    """The first whose dates fill most months of their span, as opening dates and birthdays do not."""
    candidates, unread = date_columns(table), []
    if not candidates:
        raise OptionError(
            f"{table.name} has no obvious date column, and a weekly job needs one. Name it with --date."
        )
    for name in candidates:
        try:
            days = read_days(table, name, options).drop_nulls().unique().sort()
        except DataError:
            unread.append(name)
            continue
        if len(days) > 1 and days.dt.month_start().n_unique() > (days[-1] - days[0]).days / 45:
            return name
    # One that could not be read may be the right one, and reading it again will say what to mend.
    return (unread + candidates)[0]


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are also TOML's, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
