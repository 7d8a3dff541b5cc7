"""`pcareport init`: a first job file for a table."""

import json
import os
from pathlib import Path

import msgspec

from pcareport.atomic import write_bytes
from pcareport.comparison import load_history
from pcareport.data.roles import assign_roles
from pcareport.data.sources import open_table
from pcareport.data.table import Table
from pcareport.errors import DataError, OptionError, quoted
from pcareport.options import CompareOptions, Options, ReadOptions
from pcareport.text import resources
from pcareport.text.translator import Translator, clip
from pcareport.weekly.index import catalogue
from pcareport.weekly.toml_file import seen_from


def write_starter(data: Path, path: Path, date: str | None, lang: str, reading: ReadOptions) -> str:
    """Returns what to tell the user."""
    if os.path.lexists(path):
        raise OptionError(f"{path} already exists. Edit it, or name another file with -o.")
    if not os.path.isfile(data):  # noqa: PTH113 (Path.is_file can raise)
        raise DataError(f"{data} is not a file. Name the table that the job will read each week.")
    table, defaults = open_table(data, reading), ReadOptions()
    given = {
        key: value
        for key, value in msgspec.structs.asdict(reading).items()
        if value != getattr(defaults, key)
    }
    columns = load_history(table, CompareOptions(date=date or _date_column(table), **given)).columns
    shown = clip(path, 1000)
    command = f'pcareport weekly "{shown}"' if " " in shown else f"pcareport weekly {shown}"
    text = (
        resources.environment(None)
        .get_template("weekly/job.txt")
        .render(
            t=Translator(catalogue(lang, None)),
            toml=_toml,
            command=command,
            data=seen_from(path.parent, data),
            reading=given,
            columns=columns,
            output=f"{path.stem}-reports",
            lang=lang,
            title=data.stem,
        )
    )
    write_bytes(path, f"{text}\n".encode(errors="replace"))
    roles = {"date": columns.date, "label": columns.label, "group": columns.group}
    guessed = ", ".join(f"{role} {quoted([name]) if name else 'none'}" for role, name in roles.items())
    return f"Wrote {path} with {guessed}. Check these, then try:\n  {command} --week latest --dry-run"


def _date_column(table: Table) -> str:
    """The first whose dates fill most weeks of their span, as opening dates and birthdays do not."""
    excluded = assign_roles(table, Options(label="", group="")).excluded
    candidates = [position for position, reason in excluded.items() if reason == "date"]
    unread = []
    for position in candidates:
        try:
            weeks = table.dates(position).drop_nulls().dt.truncate("1w").unique().sort()
        except DataError:
            unread.append(position)
            continue
        if len(weeks) > 1 and len(weeks) > (weeks[-1] - weeks[0]).days / 14:
            return table.names[position]
    # One that could not be read may be the right one, and reading it again will say what to mend.
    if typed := [position for position in unread + candidates if table.kinds[position] == "date"]:
        return table.names[typed[0]]
    raise OptionError(
        f"{table.name} has no obvious date column, and a weekly job needs one. Name it with --date."
    )


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are also TOML's, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
