"""How a table's numbers were read, kept so that one new row alone is read as the whole table was."""

from collections.abc import Sequence
from typing import Literal

import polars as pl
from msgspec import Struct

from pcareport.data.values.numbers import to_numbers


class ColumnConventions(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A field is None where no cell has settled it."""

    decimal: Literal[".", ","] | None = None
    missing_codes: tuple[float, ...] = ()
    unit: str | None = None
    """ "%" for percentage points, "s" for durations in seconds, or a currency."""
    span: tuple[float, float] | None = None
    """The least and greatest value, where 14.8% might meet 0.148. It shows which of them to convert."""
    brackets: Literal["negative", "estimate"] | None = None
    scale: dict[str, float] | None = None
    """The number that each worded answer counts as."""


class Conventions(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Part of a saved model, so a field keeps its name and meaning."""

    missing_values: tuple[str, ...] = ()
    """The user's own spellings of a missing cell."""
    columns: dict[str, ColumnConventions] = {}
    as_written: tuple[str, ...] = ()
    transpose: bool = False
    pivot: str | None = None
    version: Literal[1, 2] = 2
    """Under 1, which models of format 1 need, a cell is a plain number or else missing."""

    @classmethod
    def released(cls, missing_values: Sequence[str] = ()) -> "Conventions":
        """Those of a saved model of format 1."""
        return cls(missing_values=tuple(missing_values), version=1)

    def column(self, name: str) -> ColumnConventions:
        return self.columns.get(name, UNSETTLED)

    def missing_codes(self, name: str) -> list[float]:
        """The numbers that stand for a missing cell in a column."""
        return sorted({*spelled_codes(self.missing_values), *self.column(name).missing_codes})


UNSETTLED = ColumnConventions()


def spelled_codes(missing_values: Sequence[str]) -> list[float]:
    if not missing_values:
        return []
    spelled = pl.Series(missing_values, dtype=pl.String)
    return to_numbers(spelled, ".").fill_null(to_numbers(spelled, ",")).drop_nulls().to_list()
