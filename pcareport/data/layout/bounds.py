"""Where the header and the data lie among the first rows of a file or sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median

from pcareport.data.layout.header import UNIT, name_row
from pcareport.data.values.dates import is_date
from pcareport.data.values.numbers import MISSING, is_number, normalize_cell
from pcareport.errors import DataError
from pcareport.options import ReadOptions

TOP_ROWS = 200
JUDGED_COLUMNS = 200
BLANK, ABSENT, NUMBER, DATE, WORD = " ", "-", "n", "d", "w"
_NOT_MEASURED = re.compile(r"(?i)[<>#]|(?:n\.?d\.?|error|err|tbd|pending|closed|unknown)$|not |未|不|欠")


@dataclass(frozen=True)
class Line:
    number: int
    cells: Sequence[str]


@dataclass(frozen=True)
class Layout:
    above: Sequence[Line]
    header: Sequence[Line]
    body: Sequence[Line]


def type_pattern(cells: Sequence[str], missing: Sequence[str] = ()) -> str:
    """One letter for the type of each cell."""
    letters = (ABSENT if cell in missing else _cell_type(cell) for cell in cells[:JUDGED_COLUMNS])
    return "".join(letters).ljust(JUDGED_COLUMNS)


@lru_cache(1 << 14)
def _cell_type(cell: str) -> str:
    if is_number(cell):
        return NUMBER
    bare = normalize_cell(cell).lower()
    return BLANK if not bare else ABSENT if bare in MISSING else DATE if is_date(cell) else WORD


def find_layout(lines: Sequence[Line], options: ReadOptions, source: str) -> Layout:
    """Split the lines that are not blank."""
    lines = [line for line in lines if line.number <= (options.last_row or line.number)]
    lines = [line for line in lines if any(normalize_cell(cell) for cell in line.cells)]
    skipped = sum(line.number < (options.header_row or 0) for line in lines)
    above, lines = lines[:skipped], lines[skipped:]
    top = end = 0
    if lines and options.header_row != 0:
        rows = _HeaderFinder(lines, options.missing_values)
        top, end = (0, rows.header_end(0)) if options.header_row else rows.header()
        if options.header_rows:
            if end - top > options.header_rows and not options.header_row:
                top = max(
                    top, top + name_row([line.cells for line in lines[top:end]]) - options.header_rows + 1
                )
            end = sum(line.number < lines[top].number + options.header_rows for line in lines)
    if not lines[end:]:
        chosen = options.header_row or options.header_rows or options.last_row
        advice = "Check --header-row, --header-rows and --last-row." if chosen else "Check the export."
        raise DataError(f"{source} has no rows of data. {advice}")
    return Layout([*above, *lines[:top]], lines[top:end], lines[end:])


class _HeaderFinder:
    """A header is told from data by the columns that hold numbers or dates further down."""

    def __init__(self, lines: Sequence[Line], missing: Sequence[str]) -> None:
        self.lines = lines
        self.patterns = [type_pattern(line.cells, missing) for line in lines]
        self.filled = [JUDGED_COLUMNS - letters.count(BLANK) for letters in self.patterns]
        valued = [row for row, letters in enumerate(self.patterns) if NUMBER in letters or DATE in letters]
        widest = max((self.filled[row] for row in valued), default=0)
        body = [row for row in valued if 2 * self.filled[row] > widest]
        self.usual = median(self.filled[row] for row in body) if body else max(self.filled)
        lower = (
            "".join(column)
            for column in zip(*(self.patterns[row] for row in body[len(body) > 1 :]), strict=True)
        )
        self.columns = {
            index: max(NUMBER, DATE, key=column.count)
            for index, column in enumerate(lower)
            if 0 < column.count(NUMBER) + column.count(DATE) >= column.count(WORD)
        }
        self.counts = [Counter(letters[index] for index in self.columns) for letters in self.patterns]

    def header(self) -> tuple[int, int]:
        """The header's first row, and the first row after it."""
        rows = range(len(self.lines))
        first = next((row for row in rows if self._is_data(row) and not self._numbers_the_columns(row)), None)
        if first is None:
            top = next(row for row in rows if self.filled[row] >= min(self.usual, max(self.filled)))
            return top, top + 1
        # Export details, or each column's year or code, can look like data, but a row of names follows.
        for row in range(first + 1, min(first + 20, (len(rows) + first) // 2 + 1, len(rows) - 1)):
            years = all(_are_years(self._numbers(between)) for between in range(first, row))
            apart = years or not self._adjoins(row) or self.filled[row] > max(self.filled[first:row])
            codes = (
                row == first + 1
                and WORD not in self.patterns[first]
                and self.filled[row] >= self.filled[first]
            )
            full = codes or (apart and self.filled[row] >= self.usual)
            if full and self._is_names(row) and self._is_data(row + 1):
                fullest = max(self.filled[:row]) < self.filled[row]
                if fullest or years or not any(map(self._is_names, range(first))):
                    first = row + 1
                break
        names = [row for row in range(first) if self._is_names(row) and not self._is_stray(row)]
        if self._is_numbered_header(first) and not (names and self.filled[names[-1]] >= self.filled[first]):
            names.append(first)
        if not names:
            while (
                first
                and self._adjoins(first)
                and self.filled[first - 1] > 1
                and not self.counts[first - 1][WORD]
            ):
                first -= 1
            # A few names are still a header, when they stand right above the data.
            if not (first and self._adjoins(first) and self.filled[first - 1] > 1):
                return first, first
            names.append(first - 1)
        top = names[-1]
        while top and self._is_upper_header(top - 1):
            top -= 1
        return top, self.header_end(names[-1])

    def header_end(self, row: int) -> int:
        """After the names may come words where numbers belong, dashes, or years under merged cells."""
        end = row + 1
        while end < len(self.lines) - 1 and self._adjoins(end):
            counts = self.counts[end]
            upper = [cell for index, cell in enumerate(self.lines[end - 1].cells) if index in self.columns]
            merged = len(set(upper) - {""}) < len(upper) and _are_years(self._numbers(end))
            worded = counts[WORD] and not counts[NUMBER] + counts[DATE] and not self._is_stray(end)
            ruled = not "".join(self.lines[end].cells).strip("-: ")
            if not (worded or ruled or (merged and not _are_years(self._numbers(end + 1)))):
                break
            end += 1
        return end

    def _adjoins(self, row: int) -> bool:
        before = self.lines[row - 1]
        return self.lines[row].number - before.number <= 1 + sum(cell.count("\n") for cell in before.cells)

    def _is_data(self, row: int) -> bool:
        counts = self.counts[row]
        values = counts[NUMBER] + counts[DATE]
        return (
            0 < values >= counts[WORD] and self.filled[row] >= 0.7 * self.usual and not self._is_comment(row)
        )

    def _numbers_the_columns(self, row: int) -> bool:
        """1, 2, 3... and nothing else, above the names."""
        steps = _steps(self._numbers(row))
        counting = WORD not in self.patterns[row] and len(steps) > 3 and set(steps) == {1}
        return counting and any(map(self._is_names, range(row + 1, min(row + 20, len(self.lines)))))

    def _is_names(self, row: int) -> bool:
        counts = self.counts[row]
        covers = 2 * counts[BLANK] < len(self.columns) and self.filled[row] >= min(2, self.usual)
        return covers and counts[WORD] > counts[NUMBER] + counts[DATE]

    def _is_comment(self, row: int) -> bool:
        return bool(re.match(r"#+ |//", self.lines[row].cells[0]))

    def _is_upper_header(self, row: int) -> bool:
        same_width = len(self.lines[row].cells) == len(self.lines[row + 1].cells)
        spans = self.filled[row] > 1 or self.patterns[row].startswith(BLANK)
        keyed = self.lines[row].cells[0].endswith((":", "："))
        close = self._adjoins(row + 1) or (self._is_names(row) and self.filled[row] > self.filled[row + 1])
        return (
            close
            and same_width
            and spans
            and bool(self.counts[row][WORD])
            and not (keyed or self._is_comment(row))
        )

    def _is_stray(self, row: int) -> bool:
        """Whether a row under the names is data that has words for numbers, as later rows have."""
        if not row or not self._is_names(row - 1):
            return False
        if self.counts[row][NUMBER] + self.counts[row][DATE]:
            return self.filled[row - 1] >= self.filled[row]
        later = [
            line for index, line in enumerate(self.lines) if index > row and NUMBER in self.patterns[index]
        ]
        words = {self.lines[row].cells[index] for index in self.columns if self.patterns[row][index] == WORD}
        seen = {cell for line in later for index, cell in enumerate(line.cells) if index in self.columns}
        labelled = self.filled[row] > len(self.columns) - self.counts[row][BLANK]
        remark = labelled and len(words) == 1 and not UNIT.fullmatch(min(words).strip())
        return remark or words <= seen or all(_NOT_MEASURED.match(word) for word in words)

    def _numbers(self, row: int) -> dict[int, float]:
        cells = {
            index: self.lines[row].cells[index]
            for index in self.columns
            if self.patterns[row][index] == NUMBER
        }
        return {index: value for index, cell in cells.items() if (value := _to_float(cell)) is not None}

    def _is_numbered_header(self, row: int) -> bool:
        """Years, dates or wavelengths as names: a rising or falling run that is unlike the rows below."""
        below = range(row + 1, min(row + 30, len(self.lines)))
        measured = [index for index, letter in self.columns.items() if letter == NUMBER]
        if not below or 2 * sum(self.patterns[row][index] == DATE for index in measured) > len(measured):
            return bool(below)
        numbers, others = self._numbers(row), [self._numbers(other) for other in below]
        steps = _steps(numbers)
        if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
            return False
        if self.counts[row][WORD]:
            return not any(self.counts[other][WORD] for other in below[:-1] if self._is_data(other))
        runs_are_usual = 2 * sum(_is_even(_steps(other)) for other in others) >= len(others)
        even = _is_even(steps) and not runs_are_usual
        if _are_years(numbers):
            return even or not _are_years(others[0])
        if len(steps) < 2 or not (even or len(steps) >= 7) or runs_are_usual:
            return False
        # Data seldom runs evenly for long, and still less often from 1, or in a file with labels.
        signs = (steps[0] == 1 and min(numbers.values()) in (0, 1)) + (WORD in self.patterns[row])
        corner = self.patterns[row][0] == BLANK != self.patterns[row + 1][0]
        if even and (corner or len(steps) >= (6, 3, 2)[signs]):
            return True
        unlike = 0
        for index, value in numbers.items():
            column = [other[index] for other in others if index in other] or [value]
            spread = max(column) - min(column)
            outside = not min(column) - spread <= value <= max(column) + spread
            unlike += outside or (value.is_integer() and not any(other.is_integer() for other in column))
        return unlike >= 0.8 * len(numbers) and (len(others) > 2 or even)


def _to_float(cell: str) -> float | None:
    try:
        return float(normalize_cell(cell).replace(",", "."))
    except ValueError:
        return None


def _steps(numbers: dict[int, float]) -> list[float]:
    return [round(after - before, 9) for before, after in pairwise(numbers.values())]


def _is_even(steps: Sequence[float]) -> bool:
    return len(set(steps)) == 1 and steps[0] != 0


def _are_years(numbers: dict[int, float]) -> bool:
    return len(numbers) > 1 and all(year.is_integer() and 1900 <= year <= 2100 for year in numbers.values())
