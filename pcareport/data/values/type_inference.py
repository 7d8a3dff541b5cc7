"""What columns of text hold, from counts of each form of cell."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from pcareport.data.values.dates import PERIOD, look_like_dates
from pcareport.data.values.durations import DURATION
from pcareport.data.values.notation import ABOVE, BELOW, TRACE
from pcareport.data.values.numbers import PATTERNS, concatenate, is_missing, normalize
from pcareport.data.values.scales import ANCHORED

# A code is digits that were typed as text, such as 001. An empty column has no value in the head.
ColumnKind = Literal["number", "code", "date", "text", "empty"]
_FORMS = PATTERNS | {
    "digits": "^[0-9]+$",
    "zero_led": "^0[0-9]+$",
    "small": "^[^0-9.,]*[1-9][0-9]{0,2}[^0-9.,]*$",
    "dollar": r"(?:^|[^R])\$|[£¥￥円\\]",
    "percent": "%",
    "duration": DURATION,
    "limit": f"(?:{BELOW}|{ABOVE})[.,]?[0-9]|[0-9]未満$|{TRACE}",
    "anchored": ANCHORED,
    "period": PERIOD,
    "band": r"^[0-9]+(?: ?[-–~〜] ?[0-9]+|\+|以上)$",
}
_AS_FOUND = ("digits", "zero_led", "duration", "limit", "anchored", "period", "band")
# An open cell, such as 1,234, is a number under either mark.
_MARKS = ("point", "comma", "open_point", "open_comma")
Counts = np.dtype(
    [
        (name, np.int64)
        for name in ("filled", "number", "date", "small", "dollar", "percent", *_AS_FOUND, *_MARKS)
    ]
)


class TypeCounts:
    """By column position."""

    def __init__(self, width: int, missing: Sequence[str]) -> None:
        self.counts = np.zeros(width, Counts)
        self._missing = missing

    def add(
        self, positions: Sequence[int], columns: Sequence[pl.Series], stored: pl.Series | None = None
    ) -> None:
        """`stored` has the numbers that a workbook holds as such, whose text shows nobody's decimal mark."""
        if not columns or not len(columns[0]):
            return
        cells = concatenate(columns)
        # Most cells are like 0.25 or 1.234, and need no search for other forms.
        decimal, is_open = (
            cells.str.contains(form).fill_null(False).to_numpy()
            for form in (r"^-?[0-9]+\.[0-9]+$", r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")
        )
        known = {"filled": decimal, "number": decimal, "point": decimal & ~is_open, "open_point": is_open}
        rest = np.flatnonzero(~decimal)
        typed = np.True_ if stored is None else stored.is_null().to_numpy()
        for name, flag in self._flags(cells.gather(rest)).items():
            found = known[name].copy() if name in known else np.zeros(len(cells), bool)
            found[rest] = flag.fill_null(False).to_numpy()
            found = found & typed if name in _MARKS else found
            self.counts[name][list(positions)] += np.count_nonzero(found.reshape(len(columns), -1), axis=1)

    def _flags(self, cells: pl.Series) -> dict[str, pl.Series]:
        # Each different cell is judged once.
        distinct = cells.unique()
        if len(distinct) < len(cells) / 2:
            flags = pl.DataFrame(self._flags(distinct)).with_columns(distinct)
            return cells.to_frame().join(flags, on="cell", how="left", maintain_order="left")[:, 1:].to_dict()
        cells = normalize(cells)
        filled = ~is_missing(cells, self._missing)
        # In one query, so that polars searches for the patterns side by side.
        found = cells.to_frame().select(
            pl.first().str.contains(form).alias(name) for name, form in _FORMS.items()
        )
        point, comma = found["."] & filled, found[","] & filled
        number, either = point | comma, point & comma
        return {name: found[name] for name in _AS_FOUND} | {
            "filled": filled,
            "number": number,
            "date": look_like_dates(cells.set(number.fill_null(False), None)),
            "point": point & ~comma,
            "comma": comma & ~point,
            "open_point": either & cells.str.contains(".", literal=True),
            "open_comma": either & cells.str.contains(",", literal=True),
            "small": either & found["small"],
            "dollar": either & found["dollar"],
            "percent": number & found["percent"],
        }

    def kinds(self, as_written: Sequence[str]) -> list[ColumnKind]:
        counts = self.counts
        filled, number, date = counts["filled"], counts["number"], counts["date"]
        # "<5", "5-10" and ">10" are categories, so a limit counts only where nearly all else is a number.
        qualified = counts["limit"] * ("limits" not in as_written)
        qualified += counts["anchored"] * ("words" not in as_written)
        nearly = (number + qualified >= 0.9 * filled) & (10 * number >= filled)
        numeric = ((2 * number >= filled) | nearly) & (number > date)
        # Ages 20, 21, 22-23 and 65+ are names. As blanks, the bands would be filled with estimates.
        numeric &= (counts["band"] <= np.maximum(filled / 5, 2)) | ("limits" in as_written)
        code = numeric & (counts["zero_led"] > 0) & (counts["digits"] >= number)
        # Among seasons such as 2012-13, 2010-11 is no month.
        dated = (2 * date >= filled) | (date + counts["period"] == filled)
        kinds = np.select([filled == 0, code, numeric, dated], ["empty", "code", "number", "date"], "text")
        found: list[ColumnKind] = kinds.tolist()
        return found

    def has_marks(self, position: int) -> bool:
        return any(self.counts[name][position] for name in _MARKS)
