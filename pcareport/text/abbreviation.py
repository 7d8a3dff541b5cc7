"""Short forms of long names, such as a survey's questions. None is ever cut in the middle."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from pcareport.text.lines import LONGEST_NAME, clip, length

# Lengths are in Latin letters. Past LONG, a stem that nearly all names share is not worth repeating;
# past LONGEST_LABEL, a name does not fit two lines of a plot.
LONG, LONGEST_LABEL = 28, 48
NEARLY_ALL = 0.7
# A shorter opening that only some names share, such as "My manager", is part of what they mean.
LONG_STEM = 24
FEWEST_ALIKE = 3
SHORTEST_SHARED = 6
_NUMBERING = re.compile(r"(\S{0,4}?\d+[a-z]?(?:[.:)）．：_]\s*|\s+|(?=[^\x00-\x7f])))?(.*)", re.S)
_WORD = re.compile(r"[^\x00-\u2e7f]|[^\s_.\u2e80-\U0010ffff]+[\s_.]*|[\s_.]+")
_TRIMMED = " \u3000:：-–_.、"


@dataclass(frozen=True)
class ShortNames:
    stemless: Mapping[str, str] = field(default_factory=dict)
    keys: Mapping[str, str] = field(default_factory=dict)
    """What goes before a name that is cut short, so that the legend can be searched for it."""

    def __call__(self, name: str, most: int = LONGEST_NAME) -> str:
        short = self.stemless.get(name, name)
        return clip(short if length(short) <= most else self.keys.get(name, "") + short, most)

    def legend(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """Each name that a page may shorten: its shortest form, and the whole."""
        return [
            (self(name, LONGEST_LABEL), name) for name in names if name in self.keys or name in self.stemless
        ]


def shorten(*lists: Sequence[str]) -> ShortNames:
    """Each list is of one kind, such as the variables or the groups."""
    stemless: dict[str, str] = {}
    keys: dict[str, str] = {}
    for names in lists:
        short = _without_stems(names)
        uses = Counter(short.get(name, name) for name in names)
        openings = Counter(clip(short.get(name, name), LONGEST_LABEL) for name in names)
        for number, name in enumerate(names, 1):
            text = short.get(name, name)
            if name in short and uses[text] > 1:
                short[name] = f"[{number}] {text}"
                keys[name] = ""
            elif length(text) > LONGEST_LABEL:
                numbered = _NUMBERING.findall(text)[0][0] and openings[clip(text, LONGEST_LABEL)] == 1
                keys[name] = "" if numbered else f"[{number}] "
        stemless |= short
    return ShortNames(stemless, keys)


def _without_stems(names: Sequence[str]) -> dict[str, str]:
    """Names that open alike lose the opening and the ending that they share. A question's number stays."""
    if all(length(name) <= LONG for name in names):
        return {}
    parts = {name: _NUMBERING.findall(name)[0] for name in names}
    short: dict[str, str] = {}
    for end in (slice(SHORTEST_SHARED * 2), slice(SHORTEST_SHARED), slice(-SHORTEST_SHARED, None)):
        families = defaultdict(list)
        for name, (_, text) in parts.items():
            if name not in short:
                families[text[end]].append(name)
        for family in families.values():
            if len(family) >= FEWEST_ALIKE and max(map(length, family)) > LONG:
                rests = _differences([_WORD.findall(parts[name][1]) for name in family])
                found = {name: parts[name][0] + rest for name, rest in zip(family, rests, strict=True)}
                saved = length(family[0]) - length(found[family[0]])
                worthwhile = len(family) >= NEARLY_ALL * len(names) or saved >= LONG_STEM
                if worthwhile and all(rests) and not any(text.isdecimal() for text in found.values()):
                    short |= {name: text for name, text in found.items() if text != name}
    return short


def _differences(texts: list[list[str]]) -> list[str]:
    opening = _shared(texts)
    ending = _shared([words[opening:][::-1] for words in texts])
    # A bare number would not read as a name, so it keeps the words just before it.
    if all("".join(words[opening : len(words) - ending]).strip(_TRIMMED).isdecimal() for words in texts):
        kept = list(accumulate(map(length, reversed(texts[0][:opening]))))
        opening = max(opening - bisect_left(kept, SHORTEST_SHARED) - 1, 0)
    return ["".join(words[opening : len(words) - ending]).strip(_TRIMMED) for words in texts]


def _shared(texts: list[list[str]]) -> int:
    """How many words all start with, if that is enough to matter."""
    same = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False))]
    return len(same) if len("".join(same)) >= SHORTEST_SHARED else 0
