"""How a table's numbers were read, kept so that one new row alone is read as the whole table was."""

from functools import cached_property
from typing import Literal, get_args

from msgspec import Struct, structs

from pcareport.data.names import fold
from pcareport.data.values.notation import UNSETTLED, ColumnConventions
from pcareport.data.values.numbers import spelled_codes
from pcareport.options import ReadOptions
from pcareport.options.reading import ReadRule


class Conventions(
    Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, dict=True
):
    """Part of a saved model, so a field keeps its name and meaning."""

    missing_values: tuple[str, ...] = ()
    """The user's own spellings of a missing cell."""
    columns: dict[str, ColumnConventions] = {}
    as_written: tuple[ReadRule, ...] = ()
    transpose: bool = False
    pivot: str | None = None
    version: Literal[1, 2] = 2
    """Under 1, which models of format 1 need, a cell is the number that it holds, or else missing."""

    def column(self, name: str) -> ColumnConventions:
        """Names match as loosely as a model's variables do."""
        return (
            self.columns.get(name) or self._folded.get(fold(name), UNSETTLED) if self.columns else UNSETTLED
        )

    def missing_codes(self, name: str) -> list[float]:
        """The numbers that stand for a missing cell in a column."""
        return sorted({*spelled_codes(self.missing_values), *self.column(name).missing_codes})

    def under(self, options: ReadOptions) -> ReadOptions:
        """The user's options, with what these conventions add to them."""
        off, brackets = self.as_written, options.brackets
        if self.version == 1:
            off = tuple(rule for rule in get_args(ReadRule) if rule != "totals")
            brackets = brackets or "negative"
        return structs.replace(
            options,
            missing_values=tuple(dict.fromkeys((*self.missing_values, *options.missing_values))),
            as_written=tuple(dict.fromkeys((*off, *options.as_written))),
            brackets=brackets,
        )

    @cached_property
    def _folded(self) -> dict[str, ColumnConventions]:
        return {fold(name): column for name, column in self.columns.items()}


NO_CONVENTIONS = Conventions()
