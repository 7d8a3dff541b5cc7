"""What separates the cells of a line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pcareport.data.layout.bounds import JUDGED_COLUMNS, Line
from pcareport.data.values.numbers import is_number


def split_lines(lines: Sequence[str], separator: str, first: int) -> Iterator[Line]:
    if separator == " ":
        lines = [re.sub(r"^# (?=\w)", "", line.replace("\t", " ").strip()) + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = first
    for cells in reader:
        yield Line(number, cells)
        number = first + reader.line_num


def find_separator(top: Sequence[str]) -> str:
    """The one that frees the most digits as numbers, in rows of equal length."""
    top = [line[: 1 << 20] for line in top if not line.startswith("#")]
    sample = top if len(top) < 60 else top[-40:]

    def merit(separator: str) -> tuple[float, int]:
        try:
            # Each line alone, since the sample may begin inside a quoted cell.
            rows = [
                row.cells for line in sample if separator in line for row in split_lines([line], separator, 1)
            ]
        except csv.Error:
            return 0, 0
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if 2 * widths.total() < sum(map(is_number, map(str.strip, sample))) or not widths:
            return 0, 0
        width = max(widths, key=lambda width: width * widths[width])
        numbers = (
            cell
            for cells in rows
            if len(cells) == width
            for cell in cells[:JUDGED_COLUMNS]
            if is_number(cell)
        )
        # Spaces also occur inside cells, so they have to do much better.
        return sum(map(len, numbers)) / (3 if separator == " " else 1), widths[width] * (separator != " ")

    filled = [line.strip() for line in top if line.strip()]
    if len(filled) > 1 and not re.search(r"[,;\t|]|\d", filled[0]) and all(map(is_number, filled[1:])):
        return ";"
    merits = {separator: merit(separator) for separator in "\t;,| "}
    best = max(merits, key=merits.__getitem__)
    return best if any(merits[best]) else ","
