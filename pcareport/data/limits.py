"""How much a file may hold, and what becomes of one that cannot be read."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager

from pcareport.errors import DataError, PcaReportError

MOST_COLUMNS = 100_000
MOST_CELL_CHARACTERS = 100_000
MOST_LINE_BYTES = 16 << 20
MOST_UNPACKED_BYTES = 1 << 30
MOST_CELLS_AT_ONCE = 50_000_000
# A sheet takes about 85 bytes for each cell of its rectangle, filled or not.
MOST_BLANK_CELLS = 8_000_000


def check_limit(amount: int, limit: int, what: str, source: str) -> None:
    if amount > limit:
        raise DataError(
            f"{source} is past the limit of {limit:,} {what}. Check that it is the right file, "
            "and export only the table itself."
        )


def changed(source: str) -> DataError:
    return DataError(f"{source} changed while it was in use. Let it be finished, and then run again.")


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Turn whatever a parser raises into a DataError."""
    try:
        yield
    except (PcaReportError, Warning):
        raise
    except UnicodeError as error:
        raise DataError(
            f"{source} is not {getattr(error, 'encoding', 'valid')} text throughout. "
            "Name its encoding with --encoding, or export it again as UTF-8."
        ) from error
    except OSError as error:
        raise DataError(f"{source} cannot be read: {error.strerror or error}. Check the path.") from error
    except csv.Error as error:
        raise DataError(
            f"{source} has a cell past the limit of {MOST_CELL_CHARACTERS:,} characters. "
            "Look for a quotation mark that is never closed."
        ) from error
    except BaseException as error:
        # A Rust panic is no Exception, and each extension module has its own class for it.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise DataError(
            f"{source} cannot be read: {reason}. It may be damaged or cut short; export it again."
        ) from error
