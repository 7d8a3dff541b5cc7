"""What separates the cells of a line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pcareport.data.layout.bounds import JUDGED_COLUMNS, NUMBER, Line, type_pattern
from pcareport.data.values.numbers import is_number


def split_lines(lines: Sequence[str], separator: str, first: int) -> Iterator[Line]:
    if separator == " ":
        lines = [re.sub(r"^# (?=\w)", "", line.replace("\t", " ").strip()) + "\n" for line in lines]
    elif len(lines) > 1:
        lines = list(_without_stray_quotes(lines, separator))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = first
    for cells in reader:
        yield Line(number, cells)
        number = first + reader.line_num


def _without_stray_quotes(lines: Sequence[str], separator: str) -> Iterator[str]:
    """A quotation mark is a character, such as a ditto, if its line is then a row like the ones beside it."""
    inside, usual = False, ""
    ditto = re.compile(
        f'(?:^|{re.escape(separator)})"{re.escape(separator)}"(?:{re.escape(separator)}|\\s*$)'
    )
    for index, line in enumerate(lines):
        if inside:
            inside = line.count('"') % 2 == 0
        elif '"' in line and (opens := _opens_cell(line, separator), ditto.search(line)) != (False, None):
            beside = [*lines[index + 1 : index + 2]] if opens else []
            beside += [usual] if usual and (not opens or len(lines) - index < 3) else []
            if any(_are_alike(line, other, separator) for other in beside):
                cells = line.rstrip("\r\n").split(separator)
                line = separator.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"
            else:
                inside = opens
        elif '"' not in line:
            usual = line
        yield line


def _opens_cell(line: str, separator: str) -> bool:
    """Whether the line ends inside a quoted cell."""
    reader = csv.reader([line, ""], delimiter=separator, skipinitialspace=True)
    return line.count('"') % 2 == 1 and bool(next(reader)) and reader.line_num > 1


def _are_alike(line: str, other: str, separator: str) -> bool:
    cells, others = (one.rstrip("\r\n").split(separator) for one in (line, other))
    numbers = any(
        mine == theirs == NUMBER
        for mine, theirs in zip(type_pattern(cells), type_pattern(others), strict=True)
    )
    return len(cells) == len(others) > 1 and numbers


def find_separator(top: Sequence[str]) -> str:
    """The one that frees the most digits as numbers, in rows of equal length."""
    top = [line[: 1 << 20] for line in top if not line.startswith("#")]
    sample = top if len(top) < 60 else top[-40:]

    def score(separator: str) -> tuple[float, int]:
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
    merits = {separator: score(separator) for separator in "\t;,| "}
    best = max(merits, key=merits.__getitem__)
    return best if any(merits[best]) else ","
