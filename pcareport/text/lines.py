"""Fitting a user's text to a line, or to a few."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from pcareport.width import length

LONGEST_NAME = 120
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")
# After a space or a joining mark, inside camelCase, and in Japanese before anything but a closing mark.
_BREAK = re.compile(
    r"(?<=[ _/-])|(?<=\.)(?=\D)|(?<=[a-z])(?=[A-Z])|(?<=[\u2e80-\uffef])(?<![（「])(?![、。）」ー？ゃゅょっ])"
)


def one_line(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text)).strip()


def clip(text: object, most: int = LONGEST_NAME) -> str:
    """On one line. Past `most` Latin letters it stops, at the end of a word if it can."""
    return wrap(one_line(text), length, most, 1)[0]


def elide(text: object, most: int) -> str:
    """On one line, without its middle: a subject or a file name ends in its date."""
    line = one_line(text)
    return line if len(line) <= most else f"{line[: most * 3 // 5]}…{line[len(line) - (most * 2 // 5 - 1) :]}"


def wrap(text: str, measure: Callable[[str], float], room: float, most: int) -> list[str]:
    """At most `most` lines. The last ends in an ellipsis if some text is left over."""
    lines: list[str] = []
    while measure(text) > room and len(text) > 1:
        last = len(lines) + 1 == most
        fitting = max(bisect_right(list(accumulate(map(measure, text))), room - last * measure("…")), 1)
        breaks = [found.start() for found in _BREAK.finditer(text, 0, fitting + 2)]
        stop = max((at for at in breaks if fitting / 3 < len(text[:at].rstrip()) <= fitting), default=fitting)
        if last:
            return [*lines, text[:stop].rstrip() + "…"]
        lines.append(text[:stop].rstrip())
        text = text[stop:].lstrip()
    return [*lines, text]
