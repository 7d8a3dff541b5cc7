"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pcareport.errors import OptionError, OutputError


def check_suffix(path: Path, allowed: Sequence[str]) -> str:
    if path.suffix.lower() not in allowed:
        raise OptionError(f"The format of {path} is unknown. End its name in one of {', '.join(allowed)}.")
    return path.suffix.lower()


def check_target(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that is a folder, or one of the inputs under any name."""
    try:
        if path.is_dir():
            raise OptionError(f"{path} is a folder. Give a file name, such as {path / 'report.pdf'}.")
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise OptionError(f"{path} is an input and would be overwritten. Choose another name.")
    except OSError as error:
        raise OutputError(f"Could not write {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` only if the block ends without an error."""
    target = path.resolve()
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)  # a private file stays private
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise OutputError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _sync_folder(folder: Path) -> None:
    """Makes the new name survive a power cut, on the systems that allow it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)
