"""Rows under the header that are no data: totals and footnotes."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pcareport.data.chunks import Chunk, as_text
from pcareport.data.layout.bounds import ABSENT, BLANK, DATE, NUMBER, WORD, type_pattern
from pcareport.data.values.numbers import PADDING, concatenate, normalize_cell, to_numbers
from pcareport.stats.arrays import Matrix

_NEVER_A_NAME = "sub-? ?total|grand total|[合総小] *計|総 *数|総合計|全? *国(?:計|平均)?|national average"
_TOTAL = f"{_NEVER_A_NAME}|totals?|totale|totaal|sum|summe|somme|suma|gesamt|insgesamt|計|全体"
_SUMMARY = re.compile(rf"(?:{_TOTAL}|overall|average|avg|mean|平 *均値?)\.? *(?:\(.*\))? *:?")
_STATISTIC = re.compile(
    r"(?:min|max)(?:imum)?|median|s\.?d\.?|st(?:d|andard)?.{0,2}dev.*|std|count|n|最[大小]値?|中央値|標準偏差"
)
_FOOTNOTE = re.compile(r"[*※†`]|# |//|\(?注|(?:data )?(?:sources?|notes?|出典|出所|資料|備考) *[0-9]*[:)]|©")
_CODE = "(?:[0-9]+[_ .])?"
_AVERAGE = r"(?i)(?:(?:^| )(?:average|avg|mean)|平均値?)\s*$"
TOTAL_LABEL = rf"(?i)^\s*{_CODE}(?:{_TOTAL})(?:[ :(（]|$)|(?: totals?|計)\s*$"
# In standard deviations, as a root mean square. An ordinary row of five columns is this central once in 100.
_CENTRAL = 0.35
_MOST_FOOTER_ROWS = 200


def numbers(cells: pl.DataFrame, numeric: Sequence[int], mark: str, stored: pl.Series | None) -> Matrix:
    columns = [cells.to_series(index) for index in numeric]
    if any(column.dtype != pl.String for column in columns):
        columns = [
            column.cast(pl.Float64) if column.dtype != pl.String else to_numbers(column, mark)
            for column in columns
        ]
        values = concatenate(columns)
    else:
        values = to_numbers(concatenate(columns), mark)
    values = values if stored is None else stored.fill_null(values)
    found: Matrix = values.to_numpy().reshape(len(columns), -1).T
    return np.where(np.abs(found) < 1e300, found, np.nan)


def adds_up(row: Matrix, sums: Matrix, share: float = 0.5) -> NDArray[np.bool_]:
    """Whether `share` of a row's numbers are the sums, allowing for rounding. The rest may be rates."""
    matches = ((np.abs(row - sums) <= 1e-3 * np.abs(sums)) & (sums != 0)).sum(axis=-1)
    filled = (np.abs(row) > 0).sum(axis=-1)
    return np.asarray((matches >= np.clip(filled, 1, 2)) & (matches >= share * filled))


def named_totals(rows: Chunk, labels: Sequence[int], parse: Callable[[], Matrix]) -> dict[int, str]:
    """Rows anywhere that say they are totals: "Subtotal", or "North total" if the rows beside it add up.

    So is a lone "League average", if it lies at the centre of the others.
    """
    found: dict[int, str] = {}
    for index in labels:
        column = rows.cells.to_series(index)
        if column.dtype == pl.String:
            hits = column.str.contains(f"{TOTAL_LABEL}|{_AVERAGE}").arg_true()
            said = column.gather(hits)
            hits = hits.filter(said.str.contains(TOTAL_LABEL) | said.is_unique())
            # Where every row says 総数 or 全国, that is what the table is about.
            if len(hits) == column.count() > 2 and 2 * len(hits) > len(column):
                continue
            found = dict(zip(hits, column.gather(hits).str.strip_chars(PADDING), strict=True)) | found
    if not found:
        return found
    places = np.array(sorted(found))
    values = parse().copy()
    claimed, values[places] = values[places], 0
    running = np.nancumsum(values, axis=0)
    runs = np.diff(running[places], axis=0, prepend=0, append=running[-1:])
    lengths = np.diff(places, prepend=-1, append=len(values)) - 1
    beside = [adds_up(claimed, runs[side]) & (lengths[side] > 1) for side in (slice(-1), slice(1, None))]
    proven = beside[0] | beside[1] | adds_up(claimed, running[-1])
    averages = [at for at, row in enumerate(places.tolist()) if re.search(_AVERAGE, found[row])]
    if averages and len(values) > len(places) + 2:
        others = np.ma.masked_invalid(np.delete(values, places, axis=0))
        gaps = (np.ma.masked_invalid(claimed[averages]) - others.mean(axis=0)) / others.std(axis=0)
        proven[averages] |= ((gaps**2).mean(axis=1) < _CENTRAL**2).filled(False)
    return {
        row: found[row]
        for row, sure in zip(places.tolist(), proven, strict=True)
        if sure or re.fullmatch(f"{_CODE}(?:{_NEVER_A_NAME})", normalize_cell(found[row]).lower())
    }


def footer(rows: Chunk, letters: str, totals: dict[int, str]) -> tuple[dict[int, str], dict[int, str]]:
    """The summary rows and the footnotes that end a table, whose columns have the types `letters`."""
    cells, width = rows.cells, len(letters.rstrip())
    run = []
    for row in range(cells.height - 1, max(cells.height - _MOST_FOOTER_ROWS, 0), -1):
        texts = [cell or "" for cell in cells.row(row)]
        own = type_pattern(texts)
        column = next((index for index, cell in enumerate(texts) if normalize_cell(cell)), 0)
        label = normalize_cell(texts[column]).lower()
        filled = len(own) - own.count(BLANK)
        words = sum(
            mine == WORD == usual
            for mine, usual in zip(own[column + 1 :], letters[column + 1 :], strict=True)
        )
        earlier = as_text(cells.to_series(column).head(row))
        if row in totals or (
            _SUMMARY.fullmatch(label) and not words and texts[column].strip() not in earlier
        ):
            role, opens = "total", True
        elif _STATISTIC.fullmatch(label) and not words:
            role, opens = "total", False
        elif _FOOTNOTE.match(label) and (filled < width or NUMBER not in own or ":" in label):
            role, opens = "footnote", True
        elif filled < max(width, 2) or NUMBER not in own:
            alone = NUMBER not in own and ABSENT not in own and own[column : column + 1] == WORD
            longest = max(earlier.tail(_MOST_FOOTER_ROWS).drop_nulls().str.len_chars(), default=0)
            prose = filled <= 3 and len(label) > max(longest, 12)
            misplaced = letters[column : column + 1] in (NUMBER, DATE, BLANK) and filled < width
            apart = rows.lines[row] - rows.lines[row - 1] > 1 and filled < width
            role, opens = "footnote", alone and (prose or misplaced or apart)
            if own.count(NUMBER) > 1 or (NUMBER in own and filled > 2):
                break
        else:
            break
        run.append((row, role, opens, texts[column].strip(PADDING)))
    while run and not run[-1][2]:
        run.pop()
    summaries, footnotes = (
        {row: label for row, role, _, label in run if role == kind} for kind in ("total", "footnote")
    )
    return summaries, footnotes


def is_bare_total(values: Matrix, unlabelled: bool) -> bool:
    """Whether the last row holds the column sums. There, fewer digits than elsewhere are proof enough."""
    last, rest = values[-1], values[:-1]
    if (np.abs(last) > 0).sum() < (1 if unlabelled else 2):
        return False
    if (np.abs(rest) > 0).sum(axis=0).max() < (2 if unlabelled else 4):
        return False
    return bool(adds_up(last, np.nansum(rest, axis=0), 0.5 if unlabelled else 0.75))


def may_end_table(label: str) -> bool:
    """Whether a last row that starts so could be a summary or a note."""
    label = normalize_cell(label).lower()
    return bool(_SUMMARY.fullmatch(label) or _STATISTIC.fullmatch(label) or _FOOTNOTE.match(label))
