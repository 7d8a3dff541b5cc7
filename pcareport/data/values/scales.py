"""Answers in words, on the usual scales of agreement, satisfaction and frequency."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pcareport.errors import OptionError

# "7 = Very good", "1 - Never", "5 (Always)", "5.とても満足" or "Agree (4)".
ANCHORED = r"^([0-9]{1,2})(?: ?[=:(] ?| - |[.)] ?)[^0-9 .,:=()-][^0-9]*$|^[^0-9()]+\(([0-9]{1,2})\)$"
# "5 Always" is like "5 days", so it needs other evidence.
_NUMBERED = ANCHORED.replace("| - |", "| - | |")
MOST_ANSWERS = 15
# Unusual words are trusted to be a scale when this many columns share them.
SHARING_COLUMNS = 3

_NO_ANSWER = re.compile(
    r"(i )?(don'?t|do not) know|not sure|unsure|no (answer|opinion|response)|not applicable|does not apply"
    r"|prefer not to (say|answer)|(わ|分)から(ない|ん)|無回答|未回答|該当(しない|なし)|答えたくない"
)
_PLAIN_STRENGTH = 3
_STRENGTHS = {
    5: "extremely",
    4: "strongly|very|completely|totally|definitely|highly"
    "|とても|非常に|大変|たいへん|強く|大いに|まったく|全く|全然|かなり|よく|すごく",
    2: "moderately|fairly|mostly|quite",
    1: "somewhat|slightly|mildly|rather|partly|tend to|a little"
    "|やや|少し|すこし|まあまあ|まあ|あまり|ある程度|どちらかと[い言](?:えば|うと)",
}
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
_NEVER = "never|not at all|(まったく|全く|全然)(し|でき)?ない"
# By the rank of the lowest answer. No two kinds of scale share a rank, and saved models hold these.
_ORDINAL_WORDS = {
    ("frequency", 100): (
        _NEVER,
        "almost never|hardly ever|very rarely",
        "rarely|seldom|(ほとんど|めったに)し?ない",
        "あまりし?ない",
        "occasionally|たまに(ある|する)?",
        "sometimes|some of the time|(ときどき|時々)(ある|する)?",
        "about half (of )?the time",
        "(fairly )?often|frequently|しばしば(ある|する)?|よく(ある|する)",
        "usually|very (often|frequently)|most of the time|almost always|たいてい(ある|する)?",
        "always|all (of )?the time|(いつも|常に)(ある|する)?",
    ),
    ("interval", 200): (
        _NEVER,
        "yearly|once a year|年に?1回(程度)?",
        "less than (monthly|once a month)|(a few|several) times a year|年に?数回",
        "monthly|once a month|月に?1回(程度)?",
        "(a few|several|2-3) times a month|月に?(数|2[~〜]3)回",
        "weekly|once a week|週に?1回(程度)?",
        "(a few|several|2-3) times a week|週に?(数|2[~〜]3)回",
        "almost (daily|every day)|ほぼ毎日",
        "daily|every day|once a day|毎日",
    ),
    ("rating", 300): (
        "very (poor|bad)|terrible|(とても|非常に)悪い",
        "poor|bad|悪い",
        "やや悪い",
        "fair|average|neutral|普通|ふつう",
        "やや[良よ]い",
        "good|[良よ]い",
        "very good|(とても|非常に)[良よ]い",
        "excellent",
    ),
}
_FAMILIES = (*_OPPOSITES, *(family for family, _ in _ORDINAL_WORDS))
_USUAL_FREQUENCY = (100, 102, 105, 107, 109)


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


@lru_cache(4096)
def ranks_of(answer: str) -> dict[str, int]:
    """An answer's rank on each usual scale that has it. Between opposites, the middle one is 0."""
    found = {
        family: rank
        for (family, lowest), answers in _ORDINAL_WORDS.items()
        for rank, words in enumerate(answers, lowest)
        if re.fullmatch(words, answer)
    }
    if re.fullmatch(_NEUTRAL, answer):
        return found | dict.fromkeys(_OPPOSITES, 0)
    answer = re.sub("^not at all ", "very not ", re.sub("^not (very|so) ", "somewhat not ", answer))
    strength, stem = _PLAIN_STRENGTH, answer
    for degree, words in _STRENGTHS.items():
        if (bare := re.sub(f"^(?:{words}) ?| (?:{words})$", "", answer)) != answer:
            strength, stem = degree, bare
    return found | {
        family: sign * strength
        for family, sides in _OPPOSITES.items()
        for sign, words in zip((1, -1), sides, strict=True)
        if re.fullmatch(words, stem)
    }


def answers_among(uses: Mapping[str, int]) -> set[str]:
    """Of a column's different cells. A rare "Other" or slip of the pen does not hide a usual scale."""
    answers = Counter[str]()
    for cell, count in uses.items():
        answers[key(cell)] += count * (not is_no_answer(key(cell)))
    unusual = {answer for answer in +answers if not (ranks_of(answer) or answer.isdecimal())}
    rare = 10 * sum(answers[answer] for answer in unusual) <= answers.total() and len(unusual) < 3
    return set(+answers) - (
        unusual if rare and not any(re.match(_NUMBERED, one) for one in unusual) else set()
    )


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
    ends: dict[int, dict[str, int]] = {}
    inner: set[int] = set()
    for position, given in answers.items():
        anchors = {answer: re.match(_NUMBERED, answer) for answer in given}
        values = {answer: float(match[1] or match[2]) for answer, match in anchors.items() if match}
        if len(values) == len(given) > 1:
            usual = any(ranks_of(re.sub(r"[0-9=:().]| - ", " ", answer).strip()) for answer in given)
            (found if usual else numbered)[position] = Scale(values)
            continue
        digits = {int(answer) for answer in given if re.fullmatch("[0-9]", answer)}
        ranks = {answer: ranks_of(answer) for answer in given if not re.fullmatch("[0-9]", answer)}
        for family in _FAMILIES:
            if ranks and all(family in rank for rank in ranks.values()):
                own = {answer: rank[family] for answer, rank in ranks.items()}
                if digits:
                    ends[position], inner = own, inner | digits
                else:
                    families[family][position] = own
                break
    if ends:
        found |= _with_worded_ends(ends, inner)
    for position, scale in numbered.items():
        sharing = sum(len(scale.values.keys() & other.values) > 2 for other in numbered.values())
        if sharing >= SHARING_COLUMNS:
            found[position] = scale
    for family, columns in families.items():
        seen = {rank for ranks in columns.values() for rank in ranks.values()}
        # With two answers alone, such as agree and disagree, it is a category.
        # So is one rating by itself, such as the condition of a house.
        if len(seen) > 2 and (family != "rating" or len(columns) > 1):
            whole = _completed(family, seen)
            for position, own in columns.items():
                found[position] = Scale({word: whole.index(own[word]) + 1.0 for word in sorted(own)}, whole)
    return found


def _with_worded_ends(columns: Mapping[int, dict[str, int]], inner: set[int]) -> dict[int, Scale]:
    """Strongly disagree, 2, 3, 4, Strongly agree. The middle may be a word too."""
    if min(inner) != 2:
        return {}
    top = max(inner) + 1.0
    places = {0: (top + 1) / 2, -4: 1.0, -5: 1.0, 100: 1.0, 300: 1.0, 4: top, 5: top, 109: top, 307: top}
    return {
        position: Scale({word: places[rank] for word, rank in sorted(own.items())})
        for position, own in columns.items()
        if places.keys() >= set(own.values())
    }


def _completed(family: str, seen: set[int]) -> tuple[int, ...]:
    """With the answers that were offered, but that nobody chose."""
    if seen.issubset(_USUAL_FREQUENCY):
        return _USUAL_FREQUENCY
    if family not in _OPPOSITES:
        return tuple(sorted(seen))
    above, below = {rank for rank in seen if rank > 0}, {-rank for rank in seen if rank < 0}
    # Japanese scales are often worded unevenly: とても満足, 満足, 普通, やや不満, 不満.
    # "Not at all, slightly, moderately, very" has one side only.
    if not (above < below or below < above) or (below == {4} and len(above) > 2):
        return tuple(sorted(seen))
    return tuple(sorted(seen | {-rank for rank in seen}))
