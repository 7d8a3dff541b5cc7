"""A fact to tell the reader, in no language yet."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Note:
    """`code` names a sentence in the catalogues, and `values` fill its placeholders."""

    code: str
    values: Mapping[str, Any]


def note(code: str, /, **values: Any) -> Note:
    return Note(code, values)


@dataclass(frozen=True)
class Several:
    """A list for a placeholder, of which only the first `most` are named. A plain tuple will also do."""

    items: tuple[Any, ...]
    most: int
