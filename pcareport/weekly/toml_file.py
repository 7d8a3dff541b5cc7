"""TOML as people save it, and the paths written in it."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from pcareport.errors import OptionError

BACKSLASHES = (
    "Between double quotes a backslash is special: write 'C:\\data\\kpis.csv' or \"C:/data/kpis.csv\"."
)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise OptionError(f"Could not read {path}: {error.strerror}. Check its path.") from None
    except UnicodeError:
        raise OptionError(f"{path} is not UTF-8 text. Give the job's TOML file, saved as UTF-8.") from None
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The line is not shown, as it may hold a password.
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1]
        advice = BACKSLASHES if "\\" in line else 'Write key = "value", with text in quotes.'
        if path.suffix.lower() != ".toml":
            advice = f"If it is the data, first make a job for it: pcareport init {path}"
        raise OptionError(f"{path} is not valid TOML: {error}. {advice}") from None
    for prefix, keys in (("", table), ("email.", table.get("email"))):
        if isinstance(keys, dict) and "password" in map(str.lower, keys):
            raise OptionError(
                f'Remove "{prefix}password" from {path}. Put the password in an environment variable, '
                'and give the name of that variable as "email.password_env".'
            )
    return table


def located(written: str, folder: Path, key: str) -> Path:
    """`written`, from the folder of the file that it stands in."""
    # "C:\temp\new" is valid TOML, with a tab and a line break in it.
    if not written or min(written) < " ":
        raise OptionError(
            f'Option "{key}" cannot be {written!r}. {BACKSLASHES if written else "Give a path."}'
        )
    return Path.home() / written[2:] if written.startswith(("~/", "~\\")) else folder / written


def seen_from(folder: Path, path: Path) -> str:
    """The reverse of `located`. A link keeps its name, as it may be pointed at next week's file."""
    absolute = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(absolute, folder.resolve())).as_posix()
    except ValueError:  # Windows has no relative path to another drive
        return absolute.as_posix()
