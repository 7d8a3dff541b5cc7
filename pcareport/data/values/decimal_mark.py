"""Whether 1,234 and 1.234 are a thousand and more, or one and a bit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pcareport.data.values.type_inference import TypeCounts


@dataclass(frozen=True)
class MarkHints:
    """What is known besides the cells."""

    given: str | None = None
    separator: str | None = None
    """Of a text file; "" for a workbook."""
    saved: Mapping[int, str] = field(default_factory=dict)
    """The marks that these columns had in a table that was read before."""
    names: Sequence[str] = ()
    """None of them where the encoding is a guess, which must decide nothing about numbers."""
    stored_fractions: bool = False
    """Whether a workbook has true numbers with decimals, beside which 1,234 is seldom one more of them."""


def decimal_marks(types: TypeCounts, hints: MarkHints) -> list[str | None]:
    """Each column's mark: from its own cells, else from the table's, else from a hint."""
    counts = types.counts
    if hints.given:
        return [hints.given] * len(counts)
    marks: list[str | None] = [
        "," if lead < 0 else "." if lead else None for lead in (counts["point"] - counts["comma"]).tolist()
    ]
    # Unless this file shows that it is written another way, the earlier one speaks for it.
    if all(marks[position] in (None, mark) for position, mark in hints.saved.items()):
        marks = [own or hints.saved.get(position) for position, own in enumerate(marks)]

    numeric = counts[2 * counts["number"] >= counts["filled"]]
    points, commas = numeric["point"].sum(), numeric["comma"].sum()
    # Where commas are decimal marks, files are separated by semicolons or tabs.
    if hints.separator not in (";", "\t") and not (commas and hints.separator == ""):
        points += numeric["open_point"].sum()
    if points or commas:
        usual = "." if points > 10 * commas else "," if commas > 10 * points else None
        return [own or usual for own in marks]
    japanese = re.search("[ぁ-ヿ一-鿿ｦ-ﾟ]", "".join(hints.names))
    if japanese or hints.separator == "," or hints.stored_fractions or numeric["dollar"].any():
        return [own or "." for own in marks]
    if hints.separator == ";":
        return marks
    # Beside 567, 1,234 is a larger count. Without such cells, 1.234 is what it seems.
    hinted = np.where(counts["small"] > 0, counts["open_comma"], counts["open_point"]) > 0
    return [own or ("." if hint else None) for own, hint in zip(marks, hinted.tolist(), strict=True)]
