"""The errors that pcareport raises. Each message says what, where and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class PcaReportError(Exception):
    """The base of every error that pcareport raises on purpose."""

    exit_code = 1


class DataError(PcaReportError):
    """A table or saved file that the user must mend."""

    exit_code = 2


class OptionError(PcaReportError):
    """An option or job setting that the user must mend."""

    exit_code = 2


class OutputError(PcaReportError):
    """A result could not be made or written."""


class NoPdfEngine(OutputError):
    """No library that prints a PDF can be loaded on this machine."""


class DeliveryError(PcaReportError):
    """A message did not reach all of its recipients."""


def quoted(names: Iterable[str], most: int = 12) -> str:
    listed = [f'"{name}"' for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(typed.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"Choose from {quoted(by_folded.values())}."
