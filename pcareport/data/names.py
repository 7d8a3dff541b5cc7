"""Finding a column by the name that a user typed."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from pcareport.errors import OptionError, quoted, suggestion


def tidy(text: str) -> str:
    """Without the differences that nobody can see: spacing and Unicode composition."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def fold(text: str) -> str:
    """Also without differences of case and width."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def locate(wanted: Sequence[str], names: Sequence[str], source: str) -> list[int | None]:
    """Each wanted name's position: its exact match, or else its only loose one."""
    if not wanted:
        return []
    exact = {name: position for position, name in enumerate(names)}
    found = [exact.get(name) for name in wanted]
    for loosen in (tidy, fold):
        if None not in found:
            break
        alike = defaultdict(list)
        for position, name in enumerate(names):
            alike[loosen(name)].append(position)
        for index, name in enumerate(wanted):
            matches = alike[loosen(name)] if found[index] is None else []
            if len(matches) > 1:
                raise OptionError(
                    f'"{name}" could mean {quoted(names[match] for match in matches)} in '
                    f"{source or 'the table'}. Type the name exactly."
                )
            if matches:
                found[index] = matches[0]
    return found


def require(wanted: Sequence[str], names: Sequence[str], source: str) -> list[int]:
    positions = []
    for name, position in zip(wanted, locate(wanted, names, source), strict=True):
        # A user may leave out a unit or label in brackets, and type Weight for "Weight (kg)".
        if position is None:
            longer = [at for at, known in enumerate(names) if known.startswith(f"{name} (")]
            position = longer[0] if len(longer) == 1 else None
        if position is None:
            raise OptionError(f'{source or "The table"} has no column "{name}". {suggestion(name, names)}')
        positions.append(position)
    return positions
