"""What the definitions of the options are made of."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

# A type checker sees what a caller may pass; `build` turns that into what is stored.
if TYPE_CHECKING:
    Names = Sequence[str]
    PathText = str | os.PathLike[str]
    Paths = Sequence[PathText]
else:
    Names = Paths = tuple[str, ...]
    PathText = str
Count = Annotated[int, Meta(ge=1)]


def doc(text: str, flag: str | None = None) -> Meta:
    """An option's help, and its command-line name where that is not the field's."""
    return Meta(description=text, extra={"flag": flag})
