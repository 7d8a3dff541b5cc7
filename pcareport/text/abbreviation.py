"""Short forms of long names, such as a survey's questions. None is ever cut in the middle."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from pcareport.text.lines import LONGEST_NAME, clip
from pcareport.width import length

# Lengths are in Latin letters. Past LONG, a stem that nearly all names share is not worth repeating;
# past LONGEST_LABEL, a name does not fit two lines of a plot.
LONG, LONGEST_LABEL = 28, 48
# A stem is understood if it is that of nearly all the names, or is a long one that many have. Otherwise it is
# part of what a name means, as in "Proportion of seats won by Labour".
NEARLY_ALL, MANY, LONG_STEM = 0.7, 0.3, 24
FEWEST_ALIKE = 3
SHORTEST_SHARED = 6
_NUMBERING = re.compile(r"(\S{0,4}?\d+[a-z]?(?:[.:)）．：_]\s*|\s+|(?=[^\x00-\x7f])))?(.*)", re.S)
_WORD = re.compile(r"[^\x00-\u2e7f]|[):\]/]|[^\s_.):\]/\u2e80-\U0010ffff]+[\s_.]*|[\s_.]+")
_UNIT = re.compile(r"[(（【][^()（）【】]{1,16}[)）】]")
_MEASURE = re.compile(r"(?i)[円千万億%％$€£¥]|thousand|million|billion|000")
# 組 合 数, spread over its cell.
_SPREAD = re.compile(r"(?<![^\s(（])([\u3040-\u9fff])[ \u3000]+(?=[\u3040-\u9fff](?![^\s)）]))")
_TRIMMED = " \u3000:：-–_.、/"


@dataclass(frozen=True)
class ShortNames:
    stemless: Mapping[str, str] = field(default_factory=dict)
    keyed: Mapping[str, str] = field(default_factory=dict)
    """What stands for a name that does not fit. It starts with a key that the legend explains."""
    wordy: frozenset[str] = frozenset()
    """The names of each list that is mostly phrases. A sentence quotes them all alike."""

    def __call__(self, name: str, most: int = LONGEST_NAME) -> str:
        short = self.stemless.get(name, name)
        short = _SPREAD.sub(r"\1", short)
        return clip(short if length(short) <= most else self.keyed.get(name, short), most)

    def example(self, names: Sequence[str]) -> list[dict[str, str]]:
        """One of these whose stem no sentence shows."""
        shortened = [name for name in names if self.stemless.get(name, name) != name]
        return [{"short": self(name), "whole": clip(name, LONGEST_NAME)} for name in shortened[:1]]

    def legend(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """Each name that a page may shorten: its shortest form, and the whole."""
        return [
            (self(name, LONGEST_LABEL), name) for name in names if name in self.keyed or name in self.stemless
        ]


def shorten(*lists: Sequence[str]) -> ShortNames:
    """Each list is of one kind, such as the variables or the groups."""
    stemless: dict[str, str] = {}
    keyed: dict[str, str] = {}
    wordy: set[str] = set()
    for names in lists:
        short, rests = _without_stems(names)
        if 2 * sum(short.get(name, name).count(" ") >= 2 for name in names) > len(names):
            wordy.update(names)
        # Where two names differ only in their stems, it is the stem that tells what each is.
        uses = Counter(short.get(name, name) for name in names)
        if any(uses[text] > 1 for text in short.values()):
            short, rests = {}, rests | short
        openings = Counter(short.get(name, name)[:LONG] for name in names)
        for number, name in enumerate(names, 1):
            text = short.get(name, name)
            if length(text) > LONGEST_LABEL:
                alike = openings[text[:LONG]] > 1
                key = "" if _NUMBERING.findall(text)[0][0] and not alike else f"[{number}] "
                rest = rests.get(name, text) if alike else text
                keyed[name] = key + "…" * (rest[0].islower() and not text.startswith(rest)) + rest
        stemless |= short
    return ShortNames(stemless, keyed, frozenset(wordy))


def _without_stems(names: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Names that are alike, less the opening and the ending that they share. A question's number stays.

    First those whose stem is understood, then the others.
    """
    understood: dict[str, str] = {}
    others: dict[str, str] = {}
    if all(length(name) <= LONG for name in names):
        return understood, others
    parts = {name: _NUMBERING.findall(name)[0] for name in names}
    # Where one stem leaves all the names short enough, some must not lose more than the others.
    rests = _differences([_WORD.findall(text) for _, text in parts.values()])
    stems = [slice(LONG_STEM)] * (max(map(length, rests)) > LONG)
    for end in (*stems, slice(SHORTEST_SHARED), slice(-SHORTEST_SHARED, None)):
        families = defaultdict(list)
        for name, (_, text) in parts.items():
            if name not in understood:
                families[text[end]].append(name)
        for family in families.values():
            if len(family) < FEWEST_ALIKE or max(map(length, family)) <= LONG:
                continue
            rests = _differences([_WORD.findall(parts[name][1]) for name in family])
            found = {
                name: parts[name][0] + _with_unit(name, rest)
                for name, rest in zip(family, rests, strict=True)
            }
            if not all(rests) or any(text.isdecimal() for text in found.values()):
                continue
            if all(text == name for name, text in found.items()):
                continue
            long_stem = length(family[0]) - length(parts[family[0]][0] + rests[0]) >= LONG_STEM
            if len(family) >= (MANY if long_stem else NEARLY_ALL) * len(names):
                understood |= found
            else:
                others = found | others
    return understood, others


def _with_unit(name: str, rest: str) -> str:
    """Figures need their unit, though all names share it, and a unit alone is no name."""
    if rest and not _UNIT.sub("", rest).strip():
        return str(_NUMBERING.findall(name)[0][1])
    units = [unit for unit in _UNIT.findall(name.replace(rest, "", 1)) if _MEASURE.search(unit)]
    return f"{rest} {units[-1]}" if units and rest else rest


def _differences(texts: list[list[str]]) -> list[str]:
    opening = _shared(texts)
    ending = _shared([words[opening:][::-1] for words in texts])
    while not _is_closed(texts[0][:opening]):
        opening -= 1
    while ending and not _is_closed(texts[0][-ending:]):
        ending -= 1
    # A number would not read as the start of a name, so it keeps the words just before it.
    if all("".join(words[opening : len(words) - ending]).strip(_TRIMMED)[:1].isdecimal() for words in texts):
        kept = list(accumulate(map(length, reversed(texts[0][:opening]))))
        opening = max(opening - bisect_left(kept, SHORTEST_SHARED) - 1, 0)
    return ["".join(words[opening : len(words) - ending]).strip(_TRIMMED) for words in texts]


def _is_closed(words: list[str]) -> bool:
    """Whether they can go without leaving half a pair of brackets."""
    return len(re.findall(r"[(（\[【]", "".join(words))) == len(re.findall(r"[)）\]】]", "".join(words)))


def _shared(texts: list[list[str]]) -> int:
    """How many words all start with, if that is enough to matter."""
    same = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False))]
    return len(same) if len("".join(same)) >= SHORTEST_SHARED else 0
