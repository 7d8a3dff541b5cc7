"""What columns of text hold, and which decimal mark they use."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from pcareport.data.values.dates import look_like_dates
from pcareport.data.values.numbers import PATTERNS, end_to_end, is_missing, plain

# A code is digits that were typed as text, such as 001. An empty column has no value in the head.
ColumnKind = Literal["number", "code", "date", "text", "empty"]
# An open cell, such as 1,234, is a number under either mark.
_COUNTED = ("filled", "number", "date", "digits", "zero_led", "point", "comma", "open_point", "open_comma")
_Counts = np.dtype([(name, np.int64) for name in (*_COUNTED, "small", "dollar")])
_FORMS = PATTERNS | {
    "digits": "^[0-9]+$",
    "zero_led": "^0[0-9]+$",
    "small": "^[^0-9.,]*[1-9][0-9]{0,2}[^0-9.,]*$",
    "dollar": r"(?:^|[^R])\$|[£¥￥円\\]",
}


class TypeCounts:
    """Counts of each form of cell, by column position."""

    def __init__(self, width: int, missing: Sequence[str], separator: str | None) -> None:
        self._counts = np.zeros(width, _Counts)
        self._missing = missing
        self._separator = separator

    def add(self, positions: Sequence[int], columns: Sequence[pl.Series]) -> None:
        if not columns or not len(columns[0]):
            return
        cells = plain(end_to_end(columns))
        filled = ~is_missing(cells, self._missing)
        # In one query, so that polars searches for the patterns side by side.
        found = cells.to_frame().select(
            pl.first().str.contains(form).alias(name) for name, form in _FORMS.items()
        )
        point, comma = found["."] & filled, found[","] & filled
        number, either = point | comma, point & comma
        flags = {
            "filled": filled,
            "number": number,
            "date": look_like_dates(cells.set(number.fill_null(False), None)),
            "digits": found["digits"],
            "zero_led": found["zero_led"],
            "point": point & ~comma,
            "comma": comma & ~point,
            "open_point": either & cells.str.contains(".", literal=True),
            "open_comma": either & cells.str.contains(",", literal=True),
            "small": either & found["small"],
            "dollar": either & found["dollar"],
        }
        for name, flag in flags.items():
            by_column = flag.fill_null(False).to_numpy().reshape(len(columns), -1)
            self._counts[name][list(positions)] += by_column.sum(axis=1)

    def kind(self, position: int) -> ColumnKind:
        filled, number, date, digits, zero_led = self._counts[position].item()[:5]
        if not filled:
            return "empty"
        if 2 * number >= filled and number > date:
            return "code" if zero_led and digits >= number else "number"
        return "date" if 2 * date >= filled else "text"

    def has_marks(self, position: int) -> bool:
        return any(self._counts[name][position] for name in ("point", "comma", "open_point", "open_comma"))

    def marks(self, usual: str | None) -> list[str | None]:
        """Each column's decimal mark: from its own cells, else from the table's, else `usual` or a hint."""
        counts = self._counts
        numeric = counts[2 * counts["number"] >= counts["filled"]]
        points, commas = numeric["point"].sum(), numeric["comma"].sum()
        # Where commas are decimal marks, files are separated by semicolons or tabs.
        if self._separator not in (";", "\t"):
            points += numeric["open_point"].sum()
        hinted = np.zeros(len(counts), bool)
        if points or commas:
            usual = "." if points > 10 * commas else "," if commas > 10 * points else None
        elif numeric["dollar"].any():
            usual = "."
        elif self._separator != ";" and not usual:
            # Beside 567, 1,234 is a larger count. Without such cells, 1.234 is what it seems.
            small = counts["small"] > 0
            hinted = np.where(small, counts["open_comma"], counts["open_point"]) > 0
        lead = np.sign(counts["point"] - counts["comma"]).tolist()
        return [
            "," if own < 0 else "." if own > 0 or hint else usual
            for own, hint in zip(lead, hinted.tolist(), strict=True)
        ]
