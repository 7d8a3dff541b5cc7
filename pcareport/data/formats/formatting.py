"""What a sheet shows beyond its values: number formats, merged cells and hidden rows.

The library that reads the values gives none of these. Rows and columns count from 0, at A1.
"""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

import numpy as np

from pcareport.data.files import File
from pcareport.data.limits import MOST_BLANK_CELLS, MOST_CELLS_AT_ONCE, MOST_UNPACKED_BYTES, check_limit
from pcareport.errors import DataError

# What a format says: a fraction shown as a percentage, a length of time, or else a sign beside the number.
PERCENT, ELAPSED = "percent", "elapsed"
_BUILT_IN = {9: "0%", 10: "0.00%", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"}
_LITERAL = r'"[^"]*"|[\\_*].'
_FILLED = rb'c r="([A-Z]+)([0-9]+)"[^>/]*>'


@dataclass
class Formatting:
    cells: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    """Rows and columns, by what their format says."""
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    """The first row, the last row and the first column of each range."""
    hidden_rows: list[int] = field(default_factory=list)
    empty_formulas: int = 0
    seconds: dict[tuple[int, int], float] = field(default_factory=dict)
    """The times of an OpenDocument sheet, which the library leaves blank."""


def read_formatting(file: File, sheet: str) -> Formatting:
    if not file.start.startswith(b"PK"):
        return _of_xls(file, sheet)
    with zipfile.ZipFile(file.path) as archive:
        if "content.xml" in archive.namelist():
            return _of_ods(archive, sheet)
        return _of_xlsx(archive, sheet) if "xl/workbook.xml" in archive.namelist() else Formatting()


def check_size(file: File) -> None:
    """The library holds a sheet as a full rectangle, so one far-off cell could exhaust the memory."""
    with zipfile.ZipFile(file.path) as archive:
        parts = archive.infolist()
        check_limit(
            sum(part.file_size for part in parts), MOST_UNPACKED_BYTES, "bytes when unpacked", file.name
        )
        for part in parts:
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            with archive.open(part) as sheet:
                piece = sheet.read(4096)
                declared = re.search(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"', piece)
                if declared and (_column(declared[1]) + 1) * int(declared[2]) <= MOST_BLANK_CELLS:
                    continue
                # The declared size also counts cells that are merely formatted.
                right, bottom, filled = b"A", 1, 0
                while piece:
                    if found := re.findall(_FILLED, piece):
                        right = max(
                            right, *(letters for letters, _ in found), key=lambda one: (len(one), one)
                        )
                        bottom, filled = int(found[-1][1]), filled + len(found)
                    area = (_column(right) + 1) * bottom
                    check_limit(area, MOST_CELLS_AT_ONCE, "cells from A1 to a sheet's last cell", file.name)
                    piece = piece[-200:] + more if (more := sheet.read(1 << 20)) else b""
                if area - filled > MOST_BLANK_CELLS:
                    raise DataError(
                        f"{file.name} has a sheet that reaches column {right.decode()} and row {bottom:,}, "
                        f"past the limit of {MOST_BLANK_CELLS:,} blank cells. Delete the stray cell there."
                    )


def _meaning(code: str) -> str | None:
    code = code.partition(";")[0]
    bare = re.sub(_LITERAL, "", code)
    if "%" in bare:
        return PERCENT
    if re.search(r"(?i)\[[hms]+\]|^m+:s", bare):
        return ELAPSED
    # [$€-407] is a euro sign, and [$-411] only a locale.
    sign = re.search("[%$£¥€₩₹円]", re.sub(r"\[\$([^]-]*)[^]]*\]|_.", r"\1", code))
    return sign[0] if sign else None


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _of_xlsx(archive: zipfile.ZipFile, sheet: str) -> Formatting:
    def elements(part: str, path: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(part)).findall(path) if part in archive.namelist() else []

    (entry,) = (one for one in elements("xl/workbook.xml", ".//{*}sheet") if one.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(one for one in elements("xl/_rels/workbook.xml.rels", "*") if one.get("Id") == link)
    content = archive.read(posixpath.normpath(posixpath.join("/xl", target.attrib["Target"])).lstrip("/"))
    codes = _BUILT_IN | {
        int(one.attrib["numFmtId"]): one.attrib["formatCode"]
        for one in elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
    }
    styles = elements("xl/styles.xml", "{*}cellXfs/{*}xf")
    meanings = [_meaning(codes.get(int(style.get("numFmtId", 0)), "")) for style in styles]

    found = Formatting()
    if telling := "|".join(str(index) for index, meaning in enumerate(meanings) if meaning):
        pattern = rf'[<:]c (?=[^>]*\bs="({telling})")[^>]*?\br="([A-Z]+)([0-9]+)"[^>/]*>'.encode()
        for style, letters, row in re.findall(pattern, content):
            found.cells[meanings[int(style)] or ""].append((int(row) - 1, _column(letters)))
    for letters, first, last in re.findall(rb'mergeCell ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"', content):
        found.merged.append((int(first) - 1, int(last) - 1, _column(letters)))
    if b'hidden="' in content:
        hidden = re.findall(rb'row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="([0-9]+)"', content)
        found.hidden_rows = [int(row) - 1 for row in hidden]
    if b"</f>" in content:
        # A formula whose result is "" has the type str.
        empty = rb"<c (?![^>]*t=\"str\")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"
        found.empty_formulas = len(re.findall(empty, content))
    return found


def _of_xls(file: File, sheet: str) -> Formatting:
    import xlrd

    with xlrd.open_workbook(file.path, logfile=io.StringIO(), formatting_info=True, on_demand=True) as book:
        grid, found = book.sheet_by_name(sheet), Formatting()
        formats = (book.format_map.get(style.format_key) for style in book.xf_list)
        meanings = [_meaning(one.format_str or "") if one else None for one in formats]
        for row, column in np.ndindex(grid.nrows, grid.ncols) if any(meanings) else ():
            if meaning := meanings[grid.cell_xf_index(row, column)]:
                found.cells[meaning].append((row, column))
        found.merged = [(first, end - 1, column) for first, end, column, _ in grid.merged_cells]
        found.hidden_rows = [row for row, info in grid.rowinfo_map.items() if info.hidden]
        return found


def _of_ods(archive: zipfile.ZipFile, sheet: str) -> Formatting:
    def attributes(element: ElementTree.Element) -> dict[str, str]:
        return {key.rpartition("}")[2]: value for key, value in element.items()}

    def placed(
        elements: Iterator[ElementTree.Element], repeat: str
    ) -> Iterator[tuple[int, ElementTree.Element, dict[str, str]]]:
        """With each one's place. Blank ones, which may be repeated a million times, are passed over."""
        place = 0
        for element in elements:
            own = attributes(element)
            count = int(own.get(repeat, 1))
            if any(element.itertext()):
                yield from ((at, element, own) for at in range(place, place + count))
            place += count

    found = Formatting()
    tables = ElementTree.fromstring(archive.read("content.xml")).iterfind(".//{*}table")
    table = next(one for one in tables if attributes(one).get("name") == sheet)
    for row, cells, own in placed(table.iterfind(".//{*}table-row"), "number-rows-repeated"):
        if own.get("visibility", "visible") != "visible":
            found.hidden_rows.append(row)
        for column, _, cell in placed(iter(cells), "number-columns-repeated"):
            if meaning := PERCENT if cell.get("value-type") == "percentage" else cell.get("currency"):
                found.cells[meaning].append((row, column))
            if time := re.fullmatch(r"(-?)PT(\d+)H(\d+)M([\d.]+)S", cell.get("time-value", "")):
                seconds = int(time[2]) * 3600 + int(time[3]) * 60 + float(time[4])
                found.seconds[row, column] = -seconds if time[1] else seconds
            if "number-rows-spanned" in cell:
                found.merged.append((row, row + int(cell["number-rows-spanned"]) - 1, column))
    return found
