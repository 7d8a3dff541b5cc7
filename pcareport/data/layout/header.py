"""Column names, from any number of header rows."""

import re
from collections import Counter
from collections.abc import Sequence

from pcareport.errors import DataError, quoted
from pcareport.options import ReadOptions

FEWEST_NAMES = 3
_CODE = re.compile(r"[0-9]+|[A-Za-z]{1,6}[-_.]?[0-9][-\w.]*", re.ASCII)
_UNITS_NOTE = re.compile("[(（]?単位[:：].*[、,]")
UNIT = re.compile(
    r"[(\[（].*[)\]）]|.*[/%％°℃$€£¥].*|[kcmµμnMG]?(?:g|m|l|L|s|W|Wh|Hz|Pa|V|A|J|N)[23²³]?|-|h|min|t|pcs|ppm"
    r"|USD|EUR|JPY|GBP|yen|units?|count|years?|days?|[百千万億]*[円人個件台回点歳年日分秒]"
)


def title(above: Sequence[Sequence[str]]) -> str | None:
    """The first line above the header, if it is one phrase rather than a comment or an export's detail."""
    cells = [" ".join(cell.split()) for cell in above[0] if cell.strip()] if above else []
    phrase = len(cells) == 1 and 2 < len(cells[0]) <= 120 and re.search(r"[^\W\d_]{2}", cells[0])
    detail = r"(?i)^(?:#|//|[(（※*]|sep=|[^:：]{1,30}[:：]\s*(?:$|\d))|://|export|generated|download|ダウンロード|単位"
    return cells[0] if phrase and not re.search(detail, cells[0]) else None


def without_import_ids(header: list[list[str]]) -> list[list[str]]:
    """Qualtrics writes a third header row for its own use, and repeats its own names in the second."""
    if len(header) != 3 or not header[2][0].startswith('{"ImportId"'):
        return header
    pairs = zip(*header[:2], strict=False)
    return [
        header[0],
        ["" if text.replace(" ", "") == name.replace(" ", "") else text for name, text in pairs],
    ]


def name_row(header: Sequence[Sequence[str]]) -> int:
    """The row that best tells the columns apart in words, rather than in codes or units."""

    def score(row: Sequence[str]) -> float:
        distinct = {cell for cell in row if cell.strip("-:")}
        return sum(0.5 if UNIT.fullmatch(cell) else 0.75 if _CODE.fullmatch(cell) else 1 for cell in distinct)

    return max(range(len(header)), key=lambda index: score(header[index])) if len(header) > 1 else 0


def merge(header: Sequence[Sequence[str]]) -> tuple[list[str], dict[int, str]]:
    """A name for each column, and the columns that merely annotate another, with their captions."""
    if len(header) == 1:
        return list(header[0]), {}
    header = [["" if _UNITS_NOTE.match(cell) else cell for cell in row] for row in header[:-1]] + [header[-1]]
    main = name_row(header)
    columns = list(zip(*header, strict=True))
    below = [" ".join(_bare(cell) for cell in column[main + 1 :] if _bare(cell)) for column in columns]
    above, names = [], []
    spanning = [""] * len(header)
    for column in columns:
        # A merged cell has its text in the first of its columns only.
        for level, cell in enumerate(column):
            if cell or any(column[:level]) or not any(column[level:]):
                spanning[level] = cell
        names.append(spanning[main] or " ".join(filter(None, column[:main])))
        above.append(" ".join(filter(None, spanning[:main])) if spanning[main] else "")

    bare = {name for name, caption in zip(header[main], below, strict=True) if name and not caption}
    captioned = {
        index: below[index] for index, name in enumerate(header[main]) if name in bare and below[index]
    }
    annotations = captioned if len({names[index] for index in captioned}) > 1 else {}
    names = [
        f"{name} ({unit})" if name and unit else name or unit for name, unit in zip(names, below, strict=True)
    ]
    uses = Counter(names)
    crowded = {group for group, name in zip(above, names, strict=True) if uses[name] > 1}
    return [
        f"{group} {name}".strip() if group in crowded else name
        for group, name in zip(above, names, strict=True)
    ], annotations


def named_from_above(names: list[str], above: Sequence[Sequence[str]]) -> list[str]:
    """In a tall header of merged cells, a column's only name may stand far above the others."""
    names = list(names)
    for cells in reversed(above):
        if sum(bool(cell.strip()) for cell in cells) >= FEWEST_NAMES and not cells[0].endswith((":", "：")):
            for index, cell in enumerate(cells[: len(names)]):
                if not names[index] and (name := " ".join(cell.split())) not in names:
                    names[index] = name
    return names


def _bare(unit: str) -> str:
    return re.sub(r"^[(\[（](.*)[)\]）]$", r"\1", unit) if unit.strip("-:[]()") else ""


def distinct(
    given: Sequence[str], options: ReadOptions, source: str
) -> tuple[tuple[str, ...], frozenset[int], tuple[str, ...]]:
    """The names of a Table, the positions that had none, and the names that were numbered."""
    taken = set(given)
    if len(taken) == len(given) and "" not in taken:
        return tuple(given), frozenset(), ()
    repeated = [name for name, uses in Counter(given).items() if name and uses > 1]
    if repeated and options.repeated_names == "refuse":
        raise DataError(
            f"{source} has more than one column named {quoted(repeated)}. Rename them, give "
            "--repeated-names number to number them, or name the header's line with --header-row."
        )
    names = []
    uses: Counter[str] = Counter()
    for position, typed in enumerate(given):
        name = stem = typed or f"column {position + 1}"
        uses[stem] += 1
        if not typed or uses[stem] > 1:
            while name in taken:
                uses[stem] = max(uses[stem], 2)
                name = f"{stem} ({uses[stem]})"
                uses[stem] += name in taken
        taken.add(name)
        names.append(name)
    unnamed = frozenset(position for position, name in enumerate(given) if not name)
    return tuple(names), unnamed, tuple(repeated)
