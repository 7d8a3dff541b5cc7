"""Every option and its default, once, for the API, the command line and the job file."""

import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from pcareport.errors import OptionError, suggestion

Method = Literal["correlation", "covariance"]
Rule = Literal["either", "eigenvalue", "cumulative", "parallel"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
AnalysisSection = Literal[
    "summary", "data", "components", "meaning", "variables", "rows", "groups", "trust", "derivation", "checks"
]
ComparisonSection = Literal["summary", "changes", "trends", "structure", "week", "method"]
Section = Literal[AnalysisSection, ComparisonSection]
Names = tuple[str, ...]
Count = Annotated[int, Meta(ge=1)]


def _doc(text: str, flag: str | None = None) -> Meta:
    """An option's help, and its command-line name where that is not the field's."""
    return Meta(description=text, extra={"flag": flag})


class ReadOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Overrides for what the reader would otherwise work out from the file."""

    sheet: Annotated[str | None, _doc("Workbook sheet, by name or by number from 1.")] = None
    encoding: Annotated[str | None, _doc("Text encoding, such as euc-jp.")] = None
    separator: Annotated[str | None, _doc("Field separator: one character, 'tab' or 'space'.")] = None
    decimal: Annotated[Literal[".", ","] | None, _doc("Decimal mark; the other groups thousands.")] = None
    header_row: Annotated[
        Annotated[int, Meta(ge=0)] | None, _doc("Line on which the header starts; 0 if there is none.")
    ] = None
    header_rows: Annotated[Count | None, _doc("How many lines the header takes.")] = None
    last_row: Annotated[Count | None, _doc("Line on which the data ends.")] = None
    missing_values: Annotated[Names, _doc("Another spelling of a missing cell.", "missing-value")] = ()
    repeated_names: Annotated[Literal["refuse", "number"], _doc("What to do when columns share a name.")] = (
        "refuse"
    )
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, _doc("Order of day, month and year in dates.")
    ] = None


class Options(ReadOptions, frozen=True, kw_only=True):
    """What to analyse, and how."""

    columns: Annotated[Names, _doc("Analyse this column; by default, every measurement.", "column")] = ()
    exclude: Annotated[Names, _doc("Leave this column out.")] = ()
    label: Annotated[str | None, _doc("Column that names the rows; '' for none.")] = None
    group: Annotated[str | None, _doc("Column that groups the rows; '' for none.")] = None
    supplementary: Annotated[Names, _doc("Project this column without letting it shape the axes.")] = ()
    method: Annotated[Method, _doc("Matrix to decompose.")] = "correlation"
    rule: Annotated[Rule, _doc("How to choose the number of components.")] = "either"
    components: Annotated[Count | None, _doc("Keep this many components, whatever the rule.")] = None
    min_eigenvalue: Annotated[
        float, Meta(gt=0, le=1e6), _doc("Eigenvalue rule: threshold, in mean eigenvalues.")
    ] = 1.0
    min_cumulative: Annotated[
        float, Meta(gt=0, le=1), _doc("Cumulative rule: threshold, as a fraction such as 0.8.")
    ] = 0.8
    rotate: Annotated[Literal["varimax"] | None, _doc("Also give rotated components.")] = None
    missing: Annotated[
        Literal["drop", "impute", "error"], _doc("What to do with a row that has a blank.")
    ] = "drop"
    names: Annotated[Names, _doc("Your name for PC1; repeat for PC2 and so on.", "name")] = ()
    seed: Annotated[int, Meta(ge=0), _doc("Seed for samples and simulations.")] = 0


class CompareOptions(Options, frozen=True, kw_only=True):
    """How to set one week against earlier ones."""

    date: Annotated[str | None, _doc("Column that dates the rows.")] = None
    sum: Annotated[Names, _doc("Add this column up within a label and week; others are averaged.")] = ()
    week_start: Annotated[Weekday, _doc("First day of the week.")] = "monday"
    timezone: Annotated[str | None, _doc("Time zone of the weeks, such as Asia/Tokyo.")] = None
    false_alarm: Annotated[
        float, Meta(gt=0, lt=1), _doc("Accepted chance that a quiet week reports a change.")
    ] = 0.05


class ReportOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How a report looks."""

    lang: Annotated[Literal["en", "ja"], _doc("Language of the report.")] = "en"
    title: Annotated[str | None, _doc("Title on page one.")] = None
    author: Annotated[str | None, _doc("Author on page one.")] = None
    paper: Annotated[Literal["A4", "A3", "A5", "B4", "B5", "letter", "legal"], _doc("Paper size.")] = "A4"
    sections: Annotated[tuple[Section, ...], _doc("Include this section; by default, all.", "section")] = ()
    templates: Annotated[str | None, _doc("Folder of templates and CSS that override the built-in.")] = None
    fonts: Annotated[Names, _doc("Font file for scripts that the bundled fonts lack.", "font")] = ()


Settings = TypeVar("Settings", bound=Struct)


def build(kind: type[Settings], given: Mapping[str, Any], within: str = "") -> Settings:
    """Check `given` and fill in the defaults. `within` prefixes the keys named in messages."""
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    checked = {}
    for key, value in given.items():
        if key not in fields:
            raise OptionError(f'There is no option "{within}{key}". {_elsewhere(key, fields)}')
        field = fields[key]
        choices = [str(choice) for choice in _choices(field.type)]
        if isinstance(value, str):
            value = next((choice for choice in choices if choice.casefold() == value.casefold()), value)
        try:
            checked[field.name] = msgspec.convert(_plain(value, field.default == ()), field.type)
        except msgspec.ValidationError as error:
            hint = suggestion(str(value), choices) if choices else _expectation(error, field.type)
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
    helps = [part.description for part in get_args(annotation) if isinstance(part, Meta) and part.description]
    return " ".join([wanted, *helps])


def _plain(value: Any, many: bool) -> Any:
    """Accept paths for text, numpy numbers for numbers, and one name where several may be given."""
    if many:
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return [_plain(item, False) for item in (value if several else [] if value is None else [value])]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _choices(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in _choices(part))
