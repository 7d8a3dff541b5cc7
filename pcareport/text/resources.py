"""The template folders: the user's, if any, in front of the built-in one."""

import base64
import mimetypes
import os
import tomllib
import warnings
from collections import ChainMap
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from pcareport.errors import OptionError, quoted

# Installed, the templates are inside the package. In a checkout they are beside it, and Python
# started there imports the checkout, whatever is installed.
BUILT_IN = next(path for up in (1, 2) if (path := Path(__file__).parents[up] / "templates").is_dir())


def user_folder(given: str | os.PathLike[str] | None) -> Path | None:
    if given is not None and not Path(given).is_dir():
        raise OptionError(f"The templates folder {given} does not exist. Check its path.")
    return None if given is None else Path(given)


def entries(name: str, folder: Path | None) -> Mapping[str, str]:
    """A TOML file's strings by dotted key, the user's in front of the built-in."""
    built_in = _built_in_entries(name)
    if folder is None or not (folder / name).is_file():
        return built_in
    try:
        own = _flatten(tomllib.loads((folder / name).read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise OptionError(
            f"Could not read {folder / name}: {error}. Mend it, and save it as UTF-8."
        ) from None
    # Keys under a table of the user's own are for the user's own templates.
    tables = {key.partition(".")[0] for key in built_in if "." in key}
    idle = [
        key for key in own if key.partition(".")[0] in tables and key.removesuffix("_one") not in built_in
    ]
    if idle:
        warnings.warn(f"{folder / name} sets {quoted(idle)}, which no built-in template uses.", stacklevel=1)
    return ChainMap(own, built_in)


def catalogue(lang: str, folder: Path | None) -> Mapping[str, str]:
    """Every sentence of a language."""
    return entries(f"locales/{lang}.toml", folder)


def environment(folder: Path | None) -> jinja2.Environment:
    return _built_in_environment() if folder is None else _environment(folder)


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@cache
def _built_in_entries(name: str) -> dict[str, str]:
    return _flatten(tomllib.loads((BUILT_IN / name).read_text("utf-8")))


@cache
def _built_in_environment() -> jinja2.Environment:
    return _environment(BUILT_IN)


def _environment(folder: Path) -> jinja2.Environment:
    def embed(name: str) -> str:
        try:
            return data_uri((folder / name).read_bytes(), mimetypes.guess_type(name)[0] or "image/png")
        except OSError as error:
            raise OptionError(f"A template embeds {folder / name}: {error.strerror}.") from None

    built_in = jinja2.PrefixLoader({"builtin": jinja2.FileSystemLoader(BUILT_IN)})
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader([folder, BUILT_IN], "utf-8-sig"), built_in]),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals["embed"] = embed
    return made


def _flatten(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: str(value)}
    return flat
