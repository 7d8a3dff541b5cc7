"""Rows whose label says that they sum up others, and a last row that does so with no label."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from pcareport.data.chunks import Chunk
from pcareport.data.values.dates import worded_part
from pcareport.data.values.numbers import PADDING, normalize_cell
from pcareport.stats.arrays import Mask, Matrix

_NEVER_A_NAME = (
    "sub-? ?total|grand total|[合総小] *計|総 *数|総合計|全国(?:計|\\w{0,4}平均)|national average"
    "|\\w{0,6}[市郡町村区県府都道部局]計"
)
# These also name a kind of owner, market or contract.
_NATION, _YEAR = "全? *国", "annual|year(?:ly)?|[全通]?年|年間"
TOTAL = f"{_NEVER_A_NAME}|全 *国|totals?|totale|totaal|sum|summe|somme|suma|gesamt|insgesamt|計|全体"
_WORLD, _SOME_COUNTRIES = "World", ("Japan", "France", "India", "Brazil", "Kenya")
_CODE = "(?:[0-9]+[_ .]|# )?"
_AVERAGE = r"(?i)(?:(?:^| )(?:average|avg|mean)|平均値?)\s*$"
TOTAL_LABEL = rf"(?i)^\s*{_CODE}(?:{TOTAL})(?:[ :(（]|$)|(?:[ -]totals?|計)\s*$"
# The words of "Euro area", "South Asia" and "Upper middle income", which stand among countries.
_OF_COUNTRIES = (
    r"(?i)\b(?:africa|asia|europe|americas?|oceania|caribbean|pacific|middle east|arab|euro(?:pean)?|eu|oecd"
    r"|income|develop(?:ed|ing|ment)|dividend|ida|ibrd|hipc|fragile|small states)\b"
)
_COUNTRIES = r"(?i)^\s*(?:south africa|united (?:states|arab)|syrian|libyan|egypt)"
# In standard deviations, as a root mean square. An ordinary row of five columns is this central once in 100.
_CENTRAL = 0.35
# Smaller counts often add up by chance.
_TELLING_SUM = 30


def named_totals(rows: Chunk, labels: Sequence[int], parse: Callable[[], Matrix]) -> dict[int, str]:
    """Any "Subtotal", "North total" if the rows beside it add up, "League average" if it is central."""
    found: dict[int, str] = {}
    sure: set[int] = set()
    for column in (rows.cells.to_series(index) for index in labels):
        if column.dtype == pl.String:
            hits = column.str.contains(
                rf"{TOTAL_LABEL}|{_AVERAGE}|^(?:{_NATION}|{_YEAR}|{_WORLD})$"
            ).arg_true()
            if (column.gather(hits) == _WORLD).any() and len(blocs := _blocs(column, parse)):
                found |= dict(zip(blocs, column.gather(blocs), strict=True))
                sure.update(blocs)
            for row in _cities(column, parse):
                found[row] = column[row].strip(PADDING)
                sure.add(row)
            for label, places in _by_label(column, hits).items():
                if _is_sure(column, label, len(places)):
                    sure.update(places)
                if len(places) == 1 or not re.search(_AVERAGE, label) or places[0] in sure:
                    found = dict.fromkeys(places, label) | found
    if found.keys() - sure:
        places = sorted(found)
        values = parse()
        averages = np.array([bool(re.search(_AVERAGE, found[row])) for row in places])
        proven = _add_up_their_runs(values, places) | (averages & _are_central(values, places))
        sure.update(np.compress(proven, places).tolist())
    return {row: label for row, label in found.items() if row in sure}


def _blocs(column: pl.Series, parse: Callable[[], Matrix]) -> pl.Series:
    """The world and its parts: anywhere if it dwarfs every row, or else in one block after the countries."""
    world = column == _WORLD
    rows = (world | (column.str.contains(_OF_COUNTRIES) & ~column.str.contains(_COUNTRIES))).arg_true()
    values = np.nan_to_num(parse())
    countries = np.delete(values, rows.to_numpy(), axis=0).max(axis=0, initial=0)
    if not ((values[world.arg_true().to_numpy()].max(axis=0) > 2 * countries) & (countries > 0)).any():
        runs = (rows.diff().fill_null(0) > 2).cum_sum()
        rows = rows.filter(runs == runs.filter(world.gather(rows))[-1])
    return rows if len(rows) > 2 and has_world(column) else rows.clear()


def has_world(labels: pl.Series) -> bool:
    return _WORLD in labels and bool(labels.is_in(_SOME_COUNTRIES).any())


def _cities(column: pl.Series, parse: Callable[[], Matrix]) -> list[int]:
    """A Japanese city that stands before its wards. There, one column that adds up is proof enough."""
    wards = column.str.contains(r"区\s*$").fill_null(False).to_numpy()
    runs = np.flatnonzero(np.diff(wards, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [
        first - 1
        for first, end in runs
        if first and end - first > 2
        if any((parse()[first - 1] == parse()[first:end].sum(axis=0)) & (parse()[first - 1] >= _TELLING_SUM))
    ]


def _by_label(column: pl.Series, hits: pl.Series) -> dict[str, list[int]]:
    # Where every row says 総数 or 全国, that is what the table is about.
    if hits.is_empty() or (len(hits) == column.count() > 2 and 2 * len(hits) > len(column)):
        return {}
    said = pl.DataFrame({"label": column.gather(hits).str.strip_chars(PADDING), "row": hits})
    return dict(said.group_by("label", maintain_order=True).agg("row").rows())


def _is_sure(column: pl.Series, label: str, uses: int) -> bool:
    """The whole nation, or the whole year, has as many rows as each of its parts."""
    word = re.sub(f"^{_CODE}", "", normalize_cell(label).lower())
    if not re.fullmatch(f"{_NATION}|{_YEAR}", word):
        return bool(re.search(f"(?:^| )(?:{_NEVER_A_NAME})(?: [a-z -]+)?$", word))
    parts = column.filter(column.str.strip_chars(PADDING) != label)
    counts = parts.unique_counts().to_numpy()
    alike = len(counts) > 2 and abs(uses / np.median(counts) - 1) < 0.2
    return bool(alike and (re.fullmatch(_NATION, word) or worded_part(parts) in (4, 12)))


def _add_up_their_runs(values: Matrix, places: list[int]) -> Mask:
    """Each such row against the rows before it, the rows after it, and all of them."""
    claimed, values = values[places], values.copy()
    values[places] = 0
    running = np.nancumsum(values, axis=0)
    runs = np.diff(running[places], axis=0, prepend=0, append=running[-1:])
    lengths = np.diff(places, prepend=-1, append=len(values)) - 1
    beside = [_adds_up(claimed, runs[side]) & (lengths[side] > 1) for side in (slice(-1), slice(1, None))]
    return beside[0] | beside[1] | _adds_up(claimed, running[-1])


def _are_central(values: Matrix, places: list[int]) -> Mask:
    if len(values) < len(places) + 3:
        return np.zeros(len(places), bool)
    others = np.ma.masked_invalid(np.delete(values, places, axis=0))
    gaps = (np.ma.masked_invalid(values[places]) - others.mean(axis=0)) / others.std(axis=0)
    return np.asarray(((gaps**2).mean(axis=1) < _CENTRAL**2).filled(False))


def is_bare_total(values: Matrix, unlabelled: bool) -> bool:
    """Whether the last row holds the column sums. There, fewer digits than elsewhere are proof enough."""
    last, rest = values[-1], values[:-1]
    if (np.abs(last) > 0).sum() < (1 if unlabelled else 2):
        return False
    if (np.abs(rest) > 0).sum(axis=0).max() < (2 if unlabelled else 4):
        return False
    return bool(_adds_up(last, np.nansum(rest, axis=0), 0.5 if unlabelled else 0.75))


def _adds_up(row: Matrix, sums: Matrix, share: float = 0.5) -> Mask:
    """Whether `share` of a row's numbers are the sums, allowing for rounding. The rest may be rates."""
    matches = ((np.abs(row - sums) <= 1e-3 * np.abs(sums)) & (sums != 0)).sum(axis=-1)
    filled = (np.abs(row) > 0).sum(axis=-1)
    return np.asarray((matches >= np.clip(filled, 1, 2)) & (matches >= share * filled))
