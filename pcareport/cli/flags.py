"""Command-line options, made from the definitions in options.py."""

import glob
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec
from click.core import ParameterSource
from msgspec import inspect

from pcareport.options import ReadOptions

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(path_type=Path, readable=False)
_SCALARS = {inspect.IntType: click.INT, inspect.FloatType: click.FLOAT, inspect.BoolType: click.BOOL}


def expand_wildcards(_: click.Context, __: click.Parameter, names: Sequence[str]) -> tuple[str, ...]:
    """For the names of data files: no shell does this on Windows. Only * and ?, which no name there holds."""

    def matches(name: str) -> list[str]:
        if platform.system() != "Windows":
            return [name]
        name = os.path.expanduser(name)  # noqa: PTH111
        return sorted(glob.glob(name.replace("[", "[[]"), recursive=True)) or [name]  # noqa: PTH207

    return tuple(found for name in names for found in matches(name))


class ReadingOption(click.Option):
    """Listed apart in the help, as few users need one."""


class Sectioned(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, reading in (("Options", False), ("If the file is misread", True)):
            listed = [p for p in self.get_params(ctx) if isinstance(p, ReadingOption) == reading]
            if records := [
                record for p in listed if isinstance(p, click.Option) and (record := p.get_help_record(ctx))
            ]:
                with formatter.section(title):
                    formatter.write_dl(records)


def flags(*kinds: type[msgspec.Struct]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for kind in reversed(kinds):
            described = inspect.type_info(kind)
            assert isinstance(described, inspect.StructType)
            for field in reversed(described.fields):
                command = _option(field)(command)
        return command

    return decorate


def pick(kind: type[msgspec.Struct], given: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the user typed, so that the API can tell a choice from a default, as it does in Python."""
    source = click.get_current_context().get_parameter_source
    return {name: given[name] for name in kind.__struct_fields__ if source(name) != ParameterSource.DEFAULT}


def _option(field: inspect.Field) -> Callable[[Command], Command]:
    assert isinstance(field.type, inspect.Metadata)
    help_text, extra = (field.type.extra_json_schema or {})["description"], field.type.extra or {}
    inner = field.type.type
    many = isinstance(inner, inspect.VarTupleType)
    if isinstance(inner, inspect.VarTupleType):
        inner = inner.item_type
    elif isinstance(inner, inspect.UnionType) and len(inner.types) == 2:  # a count or a word stays text
        inner = inner.types[0]
    choices = isinstance(inner, inspect.LiteralType) and click.Choice(inner.values, case_sensitive=False)
    return click.option(
        f"--{extra.get('flag') or field.name.replace('_', '-')}",
        field.name,
        cls=ReadingOption if field.name in ReadOptions.__struct_fields__ else click.Option,
        type=choices or _SCALARS.get(type(inner), click.STRING),
        metavar="NAME" if many else None,
        multiple=many,
        is_flag=isinstance(inner, inspect.BoolType),
        default=field.default,
        show_default=bool(field.default),
        help=help_text + " Repeatable." * many,
    )
