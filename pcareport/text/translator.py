"""Sentences from the catalogues, with their placeholders filled."""

import re
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import accumulate
from numbers import Integral
from string import Formatter
from typing import Any
from unicodedata import bidirectional

from markupsafe import Markup, escape

from pcareport.errors import OptionError
from pcareport.notes import Note, Several
from pcareport.text import digits
from pcareport.text.abbreviation import ShortNames
from pcareport.text.lines import LONGEST_NAME, clip
from pcareport.width import length

MOST_LISTED = 40
# A list that is not meant to be whole has fewer names where they are long.
LETTERS_EACH, MOST_LETTERS = 33, 150
# A name that would melt into the sentence around it.
_PHRASE = re.compile(r"[,?] |\?$| (and|with|versus) |( \S+){4}| (is|are|was|were) |[^\x00-\u2e7f]{16}")
_SPEC = re.compile(r"([a-z]*)(\d*)")
_SYMBOLS = re.compile(r"\$([^$]+)\$")
_SYMBOL_PART = re.compile(r"([_^])([A-Za-z0-9]+)|([A-Za-zα-ω])")


@dataclass(frozen=True)
class _Filled:
    """Text that is already written and escaped."""

    text: str


@dataclass(frozen=True)
class Translator:
    """Call it with a key and values, or with a note. A `count` of 1 picks the key's `_one` form."""

    catalogue: Mapping[str, str]
    html: bool = False
    size_threshold: float = 1.0
    share_threshold: float = 1.0
    short_names: ShortNames = field(default_factory=ShortNames)

    @property
    def plain(self) -> "Translator":
        return replace(self, html=False)

    def __call__(self, key: str | Note, /, **values: Any) -> str:
        if isinstance(key, Note):
            return self(key.code, **{**key.values, **values})
        singular = self.catalogue.get(f"{key}_one") if values.get("count") == 1 else None
        pieces = []
        try:
            # Only the catalogue's text is parsed. What fills a placeholder is never looked at again.
            for literal, placeholder, spec, _ in Formatter().parse(singular or self.catalogue[key]):
                pieces.append(self._literal(literal))
                if placeholder is not None:
                    pieces.append(self.value(values[placeholder], spec or ""))
        except (KeyError, ValueError) as error:
            # A wording must not cost the report, which may be made with nobody watching.
            if isinstance(self.catalogue, ChainMap) and key in self.catalogue.parents:
                warnings.warn(
                    f'Your sentence "{key}" cannot be filled in ({error}), so the built-in one is used.',
                    stacklevel=1,
                )
                return replace(self, catalogue=self.catalogue.maps[-1])(key, **values)
            raise OptionError(
                f'The sentence "{key}" cannot be filled in: {error}. Check its catalogue.'
            ) from error
        return self._joined("", pieces)

    def paragraph(self, notes: Iterable[Note]) -> str:
        return self._joined(self.catalogue["format.between_sentences"], map(self, notes))

    def value(self, value: Any, spec: str = "") -> str:
        """A placeholder's text. After its kind, `spec` may give the digits, or the most items of a list."""
        kind, number = _SPEC.findall(spec)[0]
        if isinstance(value, Note):
            return self(value)
        if isinstance(value, tuple):
            value = Several(value, int(number or MOST_LISTED))
        if isinstance(value, Several):
            return self._list(value, kind)
        if isinstance(value, date):
            months = self.catalogue[
                "format.short_months" if kind in ("day", "tick") else "format.months"
            ].split()
            parts = {"year": str(value.year), "month": months[value.month - 1], "day": value.day}
            return self(
                {"day": "format.day", "month": "format.month", "tick": "format.tick"}.get(
                    kind, "format.date"
                ),
                **parts,
            )
        if isinstance(value, _Filled):
            return value.text
        if isinstance(value, str):
            named = kind in ("name", "bare", "quoted")
            return self._name(value, kind) if named else self._escaped(clip(value, 800))
        if isinstance(value, Integral) and kind in ("", "clauses"):
            return f"{value:,}"
        return self._escaped(self._number(value, kind, int(number) if number else None))

    def short_name(self, name: str, most: int = LONGEST_NAME) -> str:
        return self.short_names(name, most)

    def short(self, value: float, places: int = 3) -> str:
        """As a manager would say it: 5.2M, or 520万."""
        units = [pair.split("=") for pair in self.catalogue["format.large_units"].split()]
        for size, unit in units:
            if abs(value) >= max(float(size), 10 ** (places + 2)):
                return digits.significant(value / float(size), places) + unit
        if places > 3 and abs(value) < 1000 and value != round(value):
            return digits.significant(value, places)
        return digits.exact(value, 3 if abs(value) < 100 else 4)

    def _number(self, value: float, kind: str, places: int | None) -> str:
        writers: dict[str, Callable[[], str]] = {
            "": lambda: digits.exact(value, places or 15),
            "f": lambda: digits.fixed(value, places or 0),
            "signed": lambda: "+" * bool(value > 0) + digits.fixed(value, 2),
            "factor": lambda: digits.factor(digits.exact(value, places or 15)),
            "sig": lambda: digits.significant(value, places or 4),
            "pct": lambda: digits.percent(value, decimals=1 if places is None else places),
            "target": lambda: f"{digits.exact(100 * value, 6)}%",
            "cumulative": lambda: digits.percent(value, self.share_threshold),
            "eigenvalue": lambda: digits.eigenvalue(value, self.size_threshold),
            "p": lambda: digits.p_value(value),
            "short": lambda: self.short(value, places or 3),
        }
        return writers[kind]()

    def _list(self, several: Several, kind: str) -> str:
        count, most = len(several.items), several.most
        items = [self.value(item, kind) for item in several.items[: most + 1]]
        if kind == "name" and most < MOST_LISTED:
            lengths = accumulate(length(self.short_name(name)) for name in several.items[:most])
            most = max(sum(total <= min(LETTERS_EACH * most, MOST_LETTERS) for total in lengths), 1)
        if kind == "clauses":
            return self._joined(self.catalogue["format.between_clauses"], items)
        comma = self.catalogue["format.between_names" if kind == "name" else "format.between_items"]
        if count > most + 1:  # "and 1 more" would be no shorter than its name
            return self(
                "format.more",
                items=_Filled(self._joined(comma, items[:most])),
                more=count - most,
            )
        if count < 2:
            return self._joined("", items)
        code = "format.pair" if count == 2 else "format.names" if kind == "name" else "format.series"
        return self(code, items=_Filled(self._joined(comma, items[:-1])), last=_Filled(items[-1]))

    def _name(self, text: str, kind: str) -> str:
        """A user's text, in the language's quotes unless it is `bare`. A phrase is always `quoted`."""
        shown = self.short_name(text)
        usual = self.catalogue["format.name"] if kind == "name" else "{}"
        phrase = kind == "quoted" or text in self.short_names.wordy or _PHRASE.search(shown)
        before, after = (self.catalogue["format.phrase"] if phrase else usual).split("{}")
        if self.html and any(bidirectional(character) in ("R", "AL") for character in shown):
            return Markup("{}<bdi>{}</bdi>{}").format(before, shown, after)
        return self._escaped(before + shown + after)

    def _literal(self, text: str) -> str:
        """Between dollar signs, letters are symbols, and _ and ^ start a subscript or superscript."""
        if not self.html:
            return text.replace("$", "").replace("\u00a0", " ")
        return Markup(_SYMBOLS.sub(lambda found: _SYMBOL_PART.sub(_symbol, found[1]), str(escape(text))))

    def _escaped(self, text: str) -> str:
        return escape(text) if self.html else text

    def _joined(self, separator: str, pieces: Iterable[str]) -> str:
        return self._escaped(separator).join(pieces)


def _symbol(found: re.Match[str]) -> str:
    if found[3]:
        return f"<var>{found[3]}</var>"
    tag = "sub" if found[1] == "_" else "sup"
    return f"<{tag}>{found[2]}</{tag}>"
