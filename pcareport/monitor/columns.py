"""Which columns date, name, group and measure the rows of the tables being compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec.structs import replace

from pcareport.data.column_names import names_a_group
from pcareport.data.keys import guess_group, guess_label, joined, tidy_keys
from pcareport.data.names import locate, require
from pcareport.data.read_log import EMPTY_LOG, ReadLog
from pcareport.data.roles import assign_roles
from pcareport.data.table import Table
from pcareport.data.to_numpy import matrix
from pcareport.errors import DataError
from pcareport.options import CompareOptions

# Joins the columns of a label until they are shown. A tidied key has none.
BETWEEN_KEYS = "\n"
LARGEST_VALUE = 1e150
SPARSE = ("empty", "mostly_empty")


@dataclass(frozen=True)
class Columns:
    date: str | None
    label: tuple[str, ...]
    group: str | None
    variables: tuple[str, ...]
    """Also those that only some periods have."""
    summed: tuple[str, ...]
    requested: frozenset[str]
    excluded: Mapping[str, str]
    numeric: frozenset[str]
    """The columns that hold numbers, whether or not they are measures."""


def choose_columns(
    tables: Sequence[Table], days: Sequence[pl.Series], date: str | None, options: CompareOptions
) -> Columns:
    """A column's role is settled by the first table in which it has values."""
    names = list(tables[0].names)
    for table in tables[1:]:
        shared = locate(names, table.names, table.name)
        names += [name for position, name in enumerate(table.names) if position not in shared]

    def spelled(*wanted: str) -> list[str]:
        return [names[position] for position in require(wanted, names, tables[0].name)]

    requested, summed = spelled(*options.columns), spelled(*options.sum)
    aside = spelled(*options.exclude), spelled(*options.supplementary)
    label = tuple(spelled(*filter(None, options.label)))
    group = next(iter(spelled(*filter(None, [options.group]))), None)
    reasons: dict[str, str | None] = {}
    for table in tables:
        found = dict(zip(names, locate(names, table.names, table.name), strict=True))
        has = [tuple(name for name in listed if found[name] is not None) for listed in (requested, *aside)]
        narrowed = replace(options, columns=has[0], exclude=has[1], supplementary=has[2], label="", group="")
        reserved = require([name for name in (date, *label, group) if name], table.names, table.name)
        roles = assign_roles(table, narrowed, reserved)
        for name, position in found.items():
            if position is not None and reasons.get(name, "empty") in SPARSE:
                reason = roles.excluded.get(position)
                # What is named in `sum` is a measure, whatever it looks like.
                named = name in summed and table.kinds[position] == "number"
                reasons[name] = None if named and reason in ("identifier", "row_number") else reason
    variables = tuple(name for name in names if reasons[name] in (None, *SPARSE))
    if not variables:
        raise DataError(f"{tables[0].name or 'The table'} has no numeric column to compare. Check the data.")

    if not options.label or options.group is None:
        spare = [name for name in names if reasons[name] in ("text", "identifier") or name == group]
        keys = {name: _column(tables, days, name) for name in (*spare, *label)}
        period = pl.concat(dates.cast(pl.Int64) * len(days) + at for at, dates in enumerate(days))
        if not options.label:
            label = guess_label({name: keys[name] for name in spare}, period)
            label = () if label == (group,) else label
        if options.group is None:
            named_keys = [name for name in keys if reasons[name] != "identifier" or names_a_group(name)]
            subject = joined([keys[name] for name in label]) if label else None
            group = guess_group(
                {name: keys[name] for name in named_keys if (name,) != label}, period, subject
            )
    excluded = {
        name: "label" if name in label else "group" if name == group else why
        for name, why in reasons.items()
        if why and name not in variables
    }
    numeric = {
        name
        for table in tables
        for name, kind in zip(table.names, table.kinds, strict=True)
        if kind == "number"
    }
    return Columns(
        date, label, group, variables, tuple(summed), frozenset(requested), excluded, frozenset(numeric)
    )


def read_rows(table: Table, days: pl.Series, columns: Columns) -> tuple[pl.DataFrame, ReadLog]:
    """day, label, group, and the variables by position: null where a cell, or the column, is missing."""
    found = locate(columns.variables, table.names, table.name)
    present = {index: position for index, position in enumerate(found) if position is not None}
    batches = list(table.batches(list(present.values()))) if present else []
    values = np.full((len(days), len(found)), np.nan, order="F")
    if batches:
        values[:, list(present)] = np.concatenate([matrix(batch.numbers) for batch in batches])
    values[np.isinf(values)] = np.nan
    if (huge := np.flatnonzero((np.abs(values) > LARGEST_VALUE).any(axis=0))).size:
        raise DataError(
            f'"{columns.variables[huge[0]]}" has values too large to compare. Change their unit, '
            "or leave the column out with --exclude."
        )
    label = [_column([table], [days], name) for name in columns.label]
    keys = {
        "day": days,
        "label": joined(label, BETWEEN_KEYS) if label else None,
        "group": texts(table, columns.group),
    }
    numbers = {str(index): column for index, column in enumerate(values.T)}
    rows = pl.DataFrame(keys | numbers, nan_to_null=True).cast({"label": pl.String, "group": pl.String})
    return rows, sum((batch.log for batch in batches), EMPTY_LOG)


def count_rows(table: Table) -> int:
    return sum(batch.texts.height for batch in table.batches(texts=[0]))


def texts(table: Table, name: str | None) -> pl.Series | None:
    position = locate([name], table.names, table.name)[0] if name else None
    if position is None:
        return None
    texts = pl.concat([batch.texts.to_series() for batch in table.batches(texts=[position])])
    # One blank turns a column of store numbers into floats, and store 7 into 7.0.
    return tidy_keys(texts.str.strip_suffix(".0") if table.kinds[position] == "number" else texts)


def _column(tables: Sequence[Table], days: Sequence[pl.Series], name: str) -> pl.Series:
    parts = (
        pl.DataFrame({"day": dates, "key": texts(table, name)})
        for table, dates in zip(tables, days, strict=True)
    )
    return pl.concat(part["key"].cast(pl.String) for part in parts)
