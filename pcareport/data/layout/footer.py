"""The summary rows and the footnotes that end a table."""

import re

from pcareport.data.chunks import Chunk, as_text
from pcareport.data.layout.bounds import ABSENT, BLANK, DATE, NUMBER, WORD, type_pattern
from pcareport.data.layout.named_totals import TOTAL
from pcareport.data.values.numbers import PADDING, normalize_cell

_SUMMARY = re.compile(rf"(?:{TOTAL}|overall|average|avg|mean|平 *均値?)\.? *(?:\(.*\))? *:?")
_STATISTIC = re.compile(
    r"(?:min|max)(?:imum)?|median|s\.?d\.?|st(?:d|andard)?.{0,2}dev.*|std|count|n|最[大小]値?|中央値|標準偏差"
)
_FOOTNOTE = re.compile(r"[*※†`]|# |//|\(?注|(?:data )?(?:sources?|notes?|出典|出所|資料|備考) *[0-9]*[:)]|©")
_MOST_FOOTER_ROWS = 200


def footer(rows: Chunk, letters: str, totals: dict[int, str]) -> tuple[dict[int, str], dict[int, str]]:
    """Both, by row. The table's columns have the types `letters`."""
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


def may_end_table(label: str) -> bool:
    """Whether a last row that starts so could be a summary or a note."""
    label = normalize_cell(label).lower()
    return bool(_SUMMARY.fullmatch(label) or _STATISTIC.fullmatch(label) or _FOOTNOTE.match(label))
