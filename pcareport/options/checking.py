"""From what a user typed to checked options."""

import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from pcareport.errors import OptionError, suggestion
from pcareport.options.analysis import Options
from pcareport.options.comparison import CompareOptions
from pcareport.options.keywords import choices, descriptions
from pcareport.options.report import ReportOptions

Settings = TypeVar("Settings", bound=Struct)


def build(kind: type[Settings], given: Mapping[str, Any], within: str = "") -> Settings:
    """Check `given` and fill in the defaults. `within` prefixes the keys named in messages."""
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    checked = {}
    for key, value in given.items():
        if key not in fields:
            raise OptionError(f'There is no option "{within}{key}". {_elsewhere(key, fields)}')
        field = fields[key]
        allowed = [str(choice) for choice in choices(field.type)]
        if isinstance(value, str):
            value = next((choice for choice in allowed if choice.casefold() == value.casefold()), value)
            if allowed and value.isdecimal():  # a count that may also be a word comes from a shell as text
                value = int(value)
        try:
            checked[field.name] = msgspec.convert(_plain(value, field.default == ()), field.type)
        except msgspec.ValidationError as error:
            worded = allowed and not (isinstance(value, int) and "`int`" in str(error).partition("got")[0])
            hint = suggestion(str(value), allowed) if worded else _expectation(error, field.type)
            raise OptionError(f'Option "{within}{key}" cannot be {reprlib.repr(value)}. {hint}') from None
    for key, field in fields.items():
        if field.required and key not in given:
            raise OptionError(f'Option "{within}{key}" is required.')
    return kind(**checked)


def _elsewhere(key: str, known: Iterable[str]) -> str:
    for kind, home in ((Options, "analyze()"), (CompareOptions, "compare()"), (ReportOptions, "Report()")):
        if key in kind.__struct_fields__:
            return f"It belongs to {home}."
    return suggestion(key, known)


def _expectation(error: msgspec.ValidationError, annotation: Any) -> str:
    """msgspec's complaint in plain words, and then the option's help."""
    kinds = {
        "int": "a whole number",
        "float": "a number",
        "str": "text",
        "bool": "true or false",
        "array": "a list",
    }
    found = re.match(r"Expected `(\w+)[^`]*`( [<>]=? [\d.]+)?", str(error))
    wanted = f"It must be {kinds.get(found[1], f'a {found[1]}')}{found[2] or ''}." if found else f"{error}."
    return " ".join([wanted, *descriptions(annotation)])


def _plain(value: Any, many: bool) -> Any:
    """Accept paths for text, numpy numbers for numbers, and one name where several may be given."""
    if many:
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return [_plain(item, False) for item in (value if several else [] if value is None else [value])]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value
