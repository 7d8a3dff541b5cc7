"""What a cell means beyond its digits: percent, currency, brackets, limits, dashes, units and words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from msgspec import Struct, structs

from pcareport.data.read_log import LONGEST_EXAMPLE, Reading, Reinterpreted
from pcareport.data.values import durations, scales, units
from pcareport.data.values.numbers import CURRENCY, to_numbers
from pcareport.errors import DataError, quoted
from pcareport.options import ReadOptions
from pcareport.stats.arrays import Mask, Vector

BELOW, ABOVE = "^[<≤≦]=? *|未満$", "^[>≥≧]=? *"
TRACE = r"(?i)^\(?(?:tr\.?|trace|bdl|< ?(?:lo[dq]|m?dl)|微量)\)?$"
DASH = "^[-–—―]$"
LONGEST_SCALE = 11
WITHHELD = 10
_SAME_CURRENCY = {"円": "¥", "\\": "¥", "￥": "¥", "JPY": "¥", "US$": "$", "USD": "$", "EUR": "€"}
_SAME_CURRENCY |= {"GBP": "£", "￡": "£"}
_SIGNED = re.compile(r"(?i)profit|loss|\bnet\b|income|earning|change|growth|return|balance|varia|損|益|増減")


class ColumnConventions(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """How one column's numbers were read. A field is None where no cell has settled it."""

    decimal: Literal[".", ","] | None = None
    missing_codes: tuple[float, ...] = ()
    unit: str | None = None
    """A currency, "%" for percentage points, or "s" for durations."""
    suffix: str | None = None
    """The unit that follows each number."""
    fractions: bool | None = None
    """Whether a cell without a % sign holds 0.148 for 14.8%."""
    span: tuple[float, float] | None = None
    """The least and greatest size of percentages, or of what may be fractions."""
    brackets: Literal["negative", "estimate"] | None = None
    scale: dict[str, float] | None = None
    """The number that each worded answer counts as."""
    ranks: tuple[int, ...] = ()
    """As in `scales.Scale`."""
    dash_is_zero: bool | None = None


UNSETTLED = ColumnConventions()


@dataclass(frozen=True)
class Cells:
    """Part of a column: its plain text, and the numbers that its digits give, which are mended in place."""

    text: pl.Series
    values: Vector
    mark: str

    def having(self, pattern: str) -> Mask:
        return self.text.str.contains(pattern).fill_null(False).to_numpy()

    def fill(self, where: Mask, values: Any) -> Mask:
        """Returns the cells that gained a number."""
        self.values[where] = values
        return where & ~np.isnan(self.values)

    def unread(self, pattern: str) -> Mask:
        return self.having(pattern) & np.isnan(self.values)


class Notation:
    """Settles each column's conventions when its cells first show them, and keeps to them afterwards."""

    def __init__(
        self, names: Sequence[str], known: dict[int, ColumnConventions], options: ReadOptions, source: str
    ) -> None:
        self._names, self._options, self._source = names, options, source
        self.known = known
        self._fractions: dict[int, bool] = {}

    def __getitem__(self, position: int) -> ColumnConventions:
        return self.known.get(position, UNSETTLED)

    def settle(self, position: int, **fields: Any) -> None:
        self.known[position] = structs.replace(self[position], **fields)

    def read(self, columns: Mapping[int, Cells]) -> Iterator[Reinterpreted]:
        bracketed = {p: cells.having(r"\(") & (cells.values <= 0) for p, cells in columns.items()}
        bracketed = {position: where for position, where in bracketed.items() if where.any()}
        self._settle_brackets(columns, bracketed)
        dashed = {} if "dashes" in self._options.as_written else self._dashes(columns)
        for position, cells in columns.items():
            changed = self._words(position, cells)
            if position in dashed:
                changed["dash"] = cells.fill(dashed[position], 0)
            if (where := bracketed.get(position)) is not None:
                if (self._options.brackets or self[position].brackets) == "estimate":
                    changed["estimate"] = cells.fill(where, np.abs(cells.values[where]))
                else:
                    changed["negative"] = where
            if "limits" not in self._options.as_written:
                changed["limit"] = _limits(cells)
            if "percent" not in self._options.as_written:
                changed["fraction"] = self._percent(position, cells)
            if "currencies" not in self._options.as_written:
                self._check_currency(position, cells)
            for change, where in changed.items():
                if where.any():
                    first = int(where.argmax())
                    example = (cells.text[first] or "")[:LONGEST_EXAMPLE]
                    yield Reinterpreted(
                        change, self._names[position], int(where.sum()), example, float(cells.values[first])
                    )

    def _dashes(self, columns: Mapping[int, Cells]) -> dict[int, Mask]:
        """Official statistics write a count of nothing as a dash: their counts go down to 1, never to 0."""
        missing = set(self._options.missing_values)
        dashed = {
            position: where
            for position, cells in columns.items()
            if (where := cells.having(DASH)).any() and missing.isdisjoint(cells.text.filter(where).unique())
        }
        known = {
            p: columns[p].values[np.isfinite(columns[p].values)]
            for p in dashed
            if self[p].dash_is_zero is None
        }
        counts = {p: v for p, v in known.items() if len(v) and v.min() > 0 and (v == np.rint(v)).all()}
        counts = {p: v for p, v in counts.items() if not columns[p].having("[%％]").any()}
        # In a ranking only one row has 1, and a short scale is no count.
        shown = any((values == 1).sum() > 1 and values.max() > LONGEST_SCALE for values in counts.values())
        # Or they withhold the smallest counts, beside which the others are huge.
        shown |= any(values.min() <= WITHHELD < values.max() / 100 for values in counts.values())
        shown &= not any((values == 0).any() for values in known.values())
        for position, values in known.items():
            # The rates beside such counts go down to nearly nothing too.
            small = len(values) > 0 and 0 < values.min() < np.median(values) / 4
            self.settle(position, dash_is_zero=bool(shown and (position in counts or small)))
        return {position: where for position, where in dashed.items() if self[position].dash_is_zero}

    def _words(self, position: int, cells: Cells) -> dict[Reading, Mask]:
        known, unread = self[position], np.isnan(cells.values) & cells.text.is_not_null().to_numpy()
        text = cells.text.filter(unread)
        if known.unit == "s":
            return {"duration": cells.fill(unread, durations.to_seconds(text))}
        if known.suffix:
            return {"unit": cells.fill(unread, units.without_unit(text, known.suffix))}
        if text.is_empty() or ("words" in self._options.as_written and not known.scale):
            return {}
        anchored = text.str.extract_groups(scales.ANCHORED).struct.unnest()
        values = anchored.select(pl.coalesce(pl.all()).cast(pl.Float64)).to_series()
        if known.scale:
            scale = scales.Scale(known.scale, known.ranks)
            by_word = {word: scales.value_of(scales.key(word), scale) for word in text.unique()}
            values = text.replace_strict(by_word, return_dtype=pl.Float64).fill_null(values)
        return {"worded": cells.fill(unread, values)}

    def _percent(self, position: int, cells: Cells) -> Mask:
        """Bring 0.148 and 14.8% to the column's one unit."""
        known, sized = self[position], np.abs(cells.values) > 0
        signed = cells.having("%")
        points, bare = np.abs(cells.values[sized & signed]), np.abs(cells.values[sized & ~signed])
        other = sized & (~signed if known.unit == "%" else signed)
        if not other.any():
            return other
        if position not in self._fractions:
            if known.span:
                size = np.median(np.abs(cells.values[other]))
                sizes = np.array([size, size * 100 if known.unit == "%" else size / 100])
                as_written, converted = (known.span[0] / 2 <= sizes) & (sizes <= known.span[1] * 2)
                fractions = bool(known.fractions if as_written == converted else converted)
            else:
                fractions = bool(len(points) and len(bare) and np.median(points) > 10 * np.median(bare))
            self._fractions[position] = fractions
            self.settle(position, fractions=fractions)
        if not self._fractions[position]:
            return np.zeros_like(other)
        return cells.fill(other, shifted(cells.values[other], 2 if known.unit == "%" else -2))

    def _check_currency(self, position: int, cells: Cells) -> None:
        signs = cells.text.filter(~np.isnan(cells.values)).str.extract(f"({CURRENCY})").drop_nulls()
        unit = self[position].unit
        found = {_SAME_CURRENCY.get(sign, sign) for sign in signs.unique()}
        if unit in ("%", "s") or not found:
            return
        if len(found := found | ({unit} if unit else set())) > 1:
            raise DataError(
                f'{self._source}: column "{self._names[position]}" would mix the currencies '
                f"{quoted(sorted(found))}. Convert the amounts to one, or leave it out with --exclude."
            )
        self.settle(position, unit=found.pop())

    def _settle_brackets(self, columns: Mapping[int, Cells], bracketed: Mapping[int, Mask]) -> None:
        """Accounts put losses in brackets, and food tables estimates. A table does one or the other."""
        unsettled = [position for position in bracketed if not self[position].brackets]
        if self._options.brackets:
            for position in bracketed:
                self.settle(position, brackets=self._options.brackets)
            return
        possible = [
            position
            for position in unsettled
            if not _SIGNED.search(self._names[position]) and not columns[position].having(CURRENCY).any()
        ]
        telling = [p for p in possible if _are_estimates(columns[p].values, bracketed[p])]
        estimates = 3 * len(telling) >= len(possible) > 0
        if estimates and sum(bracketed[position].sum() for position in possible) < 3:
            example = columns[telling[0]].text[int(bracketed[telling[0]].argmax())]
            raise DataError(
                f'{self._source}: the brackets of "{example}" in column "{self._names[telling[0]]}" may mark '
                "a loss or an estimate. Give --brackets negative or --brackets estimate."
            )
        estimates |= any(column.brackets == "estimate" for column in self.known.values())
        for position in unsettled:
            self.settle(position, brackets="estimate" if estimates and position in possible else "negative")


def shifted(values: Any, places: int) -> Vector:
    """With the decimal point moved, exactly: 0.148 * 100 is not the float that "14.8" is."""
    numbers = pl.Series(values, dtype=pl.Float64)
    parts = numbers.cast(pl.String).str.split_exact("e", 1).struct.unnest()
    exponent = pl.nth(1).cast(pl.Int64).fill_null(0) + places
    moved = parts.select(pl.format("{}e{}", pl.nth(0), exponent).cast(pl.Float64, strict=False))
    return moved.to_series().fill_null(numbers).to_numpy()


def _limits(cells: Cells) -> Mask:
    """Half a lower limit, the usual substitute in environmental statistics; an upper limit; 0 for a trace."""
    found = cells.fill(cells.unread(TRACE), 0)
    for pattern, share in ((BELOW, 0.5), (ABOVE, 1)):
        if (where := cells.unread(pattern)).any():
            limits = to_numbers(cells.text.filter(where).str.replace(pattern, ""), cells.mark).to_numpy()
            found |= cells.fill(where, np.where(limits > 0, limits * share, limits))
    return found


def _are_estimates(values: Vector, bracketed: Mask) -> bool:
    """They are like the other values, and as negatives would lie far from all of them. No loss is (0)."""
    sizes, others = np.abs(values[bracketed]), values[~bracketed & np.isfinite(values)]
    if len(others) < 5 or others.min() < 0:
        return False
    low, high = np.quantile(others, (0.1, 0.9))
    alike = np.mean((others.min() / 2 <= sizes) & (sizes <= others.max() * 1.5)) >= 0.8
    return bool(np.mean(sizes == 0) > 0.1 or (alike and sizes.min() + others.min() > (high - low) / 2))
