"""Short forms of long names that share most of their words, as a survey's questions do."""

import re
from collections.abc import Sequence
from os.path import commonprefix

LONG = 28
FEWEST_ALIKE = 3
SHORTEST_SHARED = 6
_NUMBERING = re.compile(r"(\S{0,4}?\d+[.:)）．：]?\s*)?(.*)", re.S)


def abbreviations(names: Sequence[str]) -> dict[str, str]:
    """Each long name without the opening and ending that all of them have. Its number stays."""
    parts = {name: _NUMBERING.findall(name)[0] for name in names if len(name) > LONG}
    if len(parts) < FEWEST_ALIKE:
        return {}
    texts = [text for _, text in parts.values()]
    opening = _shared(texts)
    ending = _shared([text[opening:][::-1] for text in texts])
    short = {name: number + text[opening : len(text) - ending] for name, (number, text) in parts.items()}
    distinct = len({*short.values(), *names}) == len(short) + len(names)
    return short if distinct and all(text.strip() and not text.isdecimal() for text in short.values()) else {}


def _shared(texts: list[str]) -> int:
    """The length of the common start, in whole words where the text has spaces."""
    start = commonprefix(texts)  # noqa: RUF071
    length = start.rfind(" ") + 1 if " " in texts[0] else len(start)
    return length if length >= SHORTEST_SHARED else 0
