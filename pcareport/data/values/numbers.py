"""Numbers as people type them."""

import re
from collections.abc import Sequence

import polars as pl

PADDING = " \t\r\n\0\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
PROBE = 200
MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "n.a", "<na>", "nan", "nat", "null", "none", "nil", "missing", "\\n", "?")
) | {"-", "--", "---", "―", "ー", ".", "..", "...", "…", "#n/a", "欠測", "欠損", "不明", "なし"}

# NFKC would also turn 10² into 102, and would leave the minus sign alone.
_PLAIN = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
_PLAIN |= dict.fromkeys("−–—‐‑", "-") | dict.fromkeys("\xa0\u2007\u2009\u202f\u3000", " ") | {"’": "'"}
_TRANSLATION = str.maketrans(_PLAIN)
CURRENCY = r"[A-Z]{0,2}\$|[£¥€₩₹₽₺₫฿￥￡\\円]|USD|EUR|JPY|GBP|CHF|kr|zł|Kč"
_UNIT = f"(?:{CURRENCY}|%)"


def _pattern(mark: str) -> str:
    """Valid in both Python's and polars' regular expressions."""
    group, lakhs = ("[, ']", "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}") if mark == "." else ("[. ']", "")
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+{lakhs})"
    digits = f"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    before, after = f"(?:{_UNIT} *)?", f"(?: *{_UNIT})?"
    forms = (
        f"(?:[-+▲△] *)?{before}{digits}{after}",
        f"{before}[-+▲△]{digits}",
        f"{before}{digits}(?:-{after}|{after} ?-)",
        rf"{before}\( *{before}{digits}{after} *\){after}",
        f"[-+]?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)[eE][-+]?[0-9]+",
        "[-+]?(?:inf|Inf|INF|infinity|Infinity)",
    )
    return f"^(?:{'|'.join(forms)})$"


PATTERNS = {mark: _pattern(mark) for mark in ".,"}
_SIMPLE = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")


def normalize_cell(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_TRANSLATION)).strip(PADDING)


def is_number(cell: str) -> bool:
    """Whether one cell is a number under either decimal mark."""
    if _SIMPLE.fullmatch(cell):
        return True
    cell = normalize_cell(cell)
    return bool(re.match(r"\D{0,6}\d", cell)) and any(re.match(form, cell) for form in PATTERNS.values())


def normalize(cells: pl.Series) -> pl.Series:
    """Without padding, and with ASCII for full-width characters and dashes."""
    if cells.str.len_bytes().sum() != cells.str.len_chars().sum():
        cells = cells.str.replace_many(_PLAIN)
    return cells.str.strip_chars(PADDING)


def is_missing(cells: pl.Series, spellings: Sequence[str] = ()) -> pl.Series:
    """For cells that are already normalized."""
    known = MISSING.union(normalize_cell(spelling).lower() for spelling in spellings)
    return cells.str.to_lowercase().is_in(list(known)).fill_null(True)


def concatenate(columns: Sequence[pl.Series]) -> pl.Series:
    """Many columns as one, so that the cost of a step does not grow with their count."""
    return pl.concat(columns, rechunk=True).alias("cell")


def to_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """Null where a cell is no number. Only cells that fail the plain cast pay for the full grammar."""
    # Where most cells will fail it, picking them out costs more than it saves.
    if len(cells) > 10 * PROBE and _cast(cells.gather_every(len(cells) // PROBE), mark).count() < PROBE / 2:
        return _formatted(normalize(cells), mark)
    values = _cast(cells, mark)
    if values.null_count() == cells.null_count():
        return values
    failed = (values.is_null() & cells.is_not_null()).arg_true()
    return values.scatter(failed, _formatted(normalize(cells.gather(failed)), mark))


def spelled_codes(missing_values: Sequence[str]) -> list[float]:
    """Those of the user's spellings of a missing cell that are numbers."""
    if not missing_values:
        return []
    spelled = pl.Series(missing_values, dtype=pl.String)
    return to_numbers(spelled, ".").fill_null(to_numbers(spelled, ",")).drop_nulls().to_list()


def _cast(cells: pl.Series, mark: str) -> pl.Series:
    if mark == ",":
        cells = cells.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _formatted(cells: pl.Series, mark: str) -> pl.Series:
    values = _cast(cells, mark)
    if values.null_count() == cells.null_count():
        return values
    rest = (values.is_null() & cells.str.contains(PATTERNS[mark])).arg_true()
    if rest.is_empty():
        return values
    cells = cells.gather(rest)
    size = _cast(cells.str.replace_all(f"[^0-9{mark}]+", ""), mark)
    return values.scatter(rest, size * (1 - 2 * cells.str.contains("[-(▲△]").cast(pl.Float64)))
