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
