"""Answers in words, on the usual scales of agreement, satisfaction and frequency."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pcareport.errors import OptionError

# "7 = Very good", "1 - Never", "5 (Always)", "5.とても満足" or "Agree (4)".
ANCHORED = r"^([0-9]{1,2})(?: ?[=:(] ?| - |[.)] ?| )[^0-9 .,:=()-][^0-9]*$|^[^0-9()]+\(([0-9]{1,2})\)$"
MOST_ANSWERS = 15
# Unusual words are trusted to be a scale when this many columns share them.
SHARING_COLUMNS = 3

_NO_ANSWER = re.compile(
    r"(i )?(don'?t|do not) know|not sure|unsure|no (answer|opinion|response)|not applicable|does not apply"
    r"|prefer not to (say|answer)|(わ|分)から(ない|ん)|無回答|未回答|該当(しない|なし)|答えたくない"
)
_STRONG = "strongly|very|extremely|completely|totally|definitely|highly"
_MILD = "somewhat|slightly|mildly|moderately|fairly|rather|mostly|partly|tend to|a little"
_STRONG_JA = "とても|非常に|大変|たいへん|強く|大いに|まったく|全く|全然|かなり|よく|すごく"
_MILD_JA = "やや|少し|すこし|まあ|まあまあ|あまり|ある程度|どちらかと[い言](?:えば|うと)"
_NEUTRAL = "neutral|undecided|neither( .* nor .*)?|どちら(とも[い言]えない|でもない)|普通|ふつう|中立"
_OPPOSITES = {
    "agreement": (
        "agree|(そう)?思う|(あ|当)てはまる|同意(する|できる)?|賛成",
        "disagree|(そうは?)?思わない|(あ|当)てはまらない|同意(しない|できない)|反対",
    ),
    "satisfaction": (
        "satisfied|満足(している|である|だ)?",
        "(dis|un|not )satisfied|不満足?(である|だ)?|満足していない",
    ),
    "likelihood": ("likely", "unlikely|not likely"),
    "importance": ("important|重要(である|だ)?", "unimportant|not important|重要では?ない"),
}
_FREQUENCY = (
    "never|not at all|(まったく|全く|全然)(し|でき)?ない",
    "almost never|hardly ever|very rarely",
    "rarely|seldom|(ほとんど|めったに)し?ない",
    "あまりし?ない",
    "occasionally|たまに(ある|する)?",
    "sometimes|(ときどき|時々)(ある|する)?",
    "(fairly )?often|frequently|しばしば(ある|する)?|よく(ある|する)",
    "usually|very (often|frequently)|most of the time|almost always|たいてい(ある|する)?",
    "always|all (of )?the time|(いつも|常に)(ある|する)?",
)
_USUAL_FREQUENCY = (0, 2, 5, 6, 8)


@dataclass(frozen=True)
class Scale:
    values: dict[str, float]
    """By answer, as `key` gives it."""
    ranks: tuple[int, ...] = ()
    """Of a usual scale: the ranks that count 1, 2, 3..., which place an answer that nobody gave yet."""


def key(answer: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", answer).replace("’", "'").casefold().split()).rstrip(".。")


def is_no_answer(answer: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(answer))


def ranks_of(answer: str) -> dict[str, int]:
    """An answer's rank on each usual scale that has it: from -3 to 3 between opposites."""
    if re.fullmatch(_NEUTRAL, answer):
        return dict.fromkeys(_OPPOSITES, 0)
    for rank, words in enumerate(_FREQUENCY):
        if re.fullmatch(words, answer):
            return {"frequency": rank}
    answer = re.sub("^not at all ", "very not ", re.sub("^not (very|so) ", "somewhat not ", answer))
    strength, stem = 2, answer
    for degree, words in ((3, f"{_STRONG}|{_STRONG_JA}"), (1, f"{_MILD}|{_MILD_JA}")):
        if (bare := re.sub(f"^(?:{words}) ?| (?:{words})$", "", answer)) != answer:
            strength, stem = degree, re.sub("^あ(?=満足)", "", bare)
    return {
        family: sign * strength
        for family, sides in _OPPOSITES.items()
        for sign, words in zip((1, -1), sides, strict=True)
        if re.fullmatch(words, stem)
    }


def value_of(answer: str, scale: Scale) -> float | None:
    if answer in scale.values:
        return scale.values[answer]
    ranks = ranks_of(answer).values() if scale.ranks else ()
    return next((scale.ranks.index(rank) + 1.0 for rank in ranks if rank in scale.ranks), None)


def in_order(answers: Iterable[str]) -> Scale:
    return Scale({key(answer): float(place) for place, answer in enumerate(answers, 1)})


def given_scales(typed: Sequence[str]) -> list[Scale]:
    """Each is one text of answers. A plain list of answers is one scale."""
    lists = [re.split(r"\|" if "|" in text else "[,、，]", text) for text in typed]
    if typed and all(len(answers) == 1 for answers in lists):
        lists = [list(typed)]
    for answers in lists:
        if not 1 < len(answers) == len(set(map(key, answers)) - {""}):
            raise OptionError(
                f'--scale cannot be "{",".join(answers)}". Give two or more different answers, lowest first, '
                'such as "poor,fair,good".'
            )
    return list(map(in_order, lists))


def find_scales(answers: Mapping[int, set[str]]) -> dict[int, Scale]:
    """From each column's different answers. Columns of one kind of scale share their numbering."""
    found: dict[int, Scale] = {}
    families: dict[str, dict[int, dict[str, int]]] = defaultdict(dict)
    numbered: dict[int, Scale] = {}
    for position, given in answers.items():
        anchors = {answer: re.match(ANCHORED, answer) for answer in given}
        values = {answer: float(match[1] or match[2]) for answer, match in anchors.items() if match}
        if len(values) == len(given) > 1:
            usual = any(ranks_of(re.sub(r"[0-9=:().]| - ", " ", answer).strip()) for answer in given)
            (found if usual else numbered)[position] = Scale(values)
            continue
        ranks = {answer: ranks_of(answer) for answer in given}
        for family in (*_OPPOSITES, "frequency"):
            if given and all(family in rank for rank in ranks.values()):
                families[family][position] = {answer: rank[family] for answer, rank in ranks.items()}
                break
    for position, scale in numbered.items():
        sharing = sum(len(scale.values.keys() & other.values) > 2 for other in numbered.values())
        if sharing >= SHARING_COLUMNS:
            found[position] = scale
    for family, columns in families.items():
        seen = {rank for ranks in columns.values() for rank in ranks.values()}
        # With two answers alone, such as agree and disagree, it is a category.
        if len(seen) > 2:
            whole = _completed(family, seen)
            for position, own in columns.items():
                found[position] = Scale({word: whole.index(own[word]) + 1.0 for word in sorted(own)}, whole)
    return found


def _completed(family: str, seen: set[int]) -> tuple[int, ...]:
    """With the answers that were offered, but that nobody chose."""
    if family == "frequency":
        return _USUAL_FREQUENCY if seen.issubset(_USUAL_FREQUENCY) else tuple(sorted(seen))
    above, below = {rank for rank in seen if rank > 0}, {-rank for rank in seen if rank < 0}
    # Japanese scales are often worded unevenly: とても満足, 満足, 普通, やや不満, 不満.
    if len(above) == len(below) or not (above <= below or below <= above):
        return tuple(sorted(seen))
    return tuple(sorted(seen | {-rank for rank in seen}))
