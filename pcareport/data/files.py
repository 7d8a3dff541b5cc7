"""A path or standard input, as a plain file that can be read again."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pcareport.data.limits import MOST_UNPACKED_BYTES, changed, check_limit, reading
from pcareport.errors import DataError, OutputError, quoted

_COMPRESSED: dict[bytes, Any] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_WORKBOOK_PARTS = ("[Content_Types].xml", "xl/workbook.xml", "mimetype")
_NO_TABLE = re.compile(r"(?i)(^|/)(__MACOSX/|\.|readme|licen[cs]e)|/$|\.(pdf|md|html?|docx?)$")


class File:
    """Standard input, a pipe and a compressed file are copied to a temporary file while they are in use."""

    def __init__(self, given: str | os.PathLike[str]) -> None:
        self.paths: tuple[Path, ...] = () if given == "-" else (Path(given),)
        self.name = shown_name(given) if self.paths else "standard input"
        shown = os.fspath(given) if self.paths else self.name
        with reading(shown):
            if not self.paths:
                self._spool(sys.stdin.buffer)
            elif stat.S_ISREG(mode := Path(given).stat().st_mode):
                self.path = Path(given).absolute()
            elif stat.S_ISFIFO(mode):
                with Path(given).open("rb") as pipe:
                    self._spool(pipe)
            else:
                raise DataError(f"{shown} is a folder or a device. Name the files to read.")
            self._look()
            self._unpack()
        if not self.size:
            raise DataError(f"{shown} is empty. Check the export.")

    def open(self) -> io.BufferedReader:
        return self.path.open("rb")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Around a pass. Whatever else goes wrong in a file that is being rewritten, that is the cause."""
        self._check()
        try:
            yield
        except Exception:
            self._check()
            raise
        self._check()

    def _check(self) -> None:
        if stamp(self.path) != self._stamp:
            raise changed(self.name)

    def _look(self) -> None:
        self._stamp = stamp(self.path)
        self.size = self._stamp[0]
        with self.open() as stream:
            self.start = stream.read(256)

    def _unpack(self) -> None:
        for magic, unpacked in _COMPRESSED.items():
            if re.match(magic, self.start):
                with unpacked(self.path) as stream:
                    self._spool(stream, MOST_UNPACKED_BYTES)
                return self._look()
        if self.start.startswith(b"PK\3\4"):
            with zipfile.ZipFile(self.path) as archive:
                if set(archive.namelist()).isdisjoint(_WORKBOOK_PARTS):
                    with archive.open(self._only_table(archive)) as member:
                        self._spool(member, MOST_UNPACKED_BYTES)
                    self._look()
        return None

    def _only_table(self, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
        tables = [part for part in archive.infolist() if not _NO_TABLE.search(part.filename)]
        if len(tables) != 1:
            held = quoted(part.filename for part in tables) or "no table"
            raise DataError(f"{self.name} holds {held}. Unpack it, and name the file to read.")
        if tables[0].flag_bits & 1:
            raise DataError(f"{self.name} has a password. Unpack it first.")
        check_limit(tables[0].file_size, MOST_UNPACKED_BYTES, "bytes when unpacked", self.name)
        return tables[0]

    def _spool(self, stream: IO[bytes], most: int | None = None) -> None:
        with self._writing():
            descriptor, name = tempfile.mkstemp(prefix="pcareport-")
        self.path = Path(name)
        remove = weakref.finalize(self, _remove, self.path)
        try:
            with os.fdopen(descriptor, "wb", buffering=0) as copy:
                while piece := memoryview(stream.read(1 << 20)):
                    if most:
                        check_limit(copy.tell() + len(piece), most, "bytes when unpacked", self.name)
                    with self._writing():
                        while piece:
                            piece = piece[copy.write(piece) :]
        except BaseException:
            remove()
            raise

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(
                f"Could not write a temporary copy of {self.name}: {error.strerror}. "
                "Free some disk space, or set TMPDIR to another folder."
            ) from error


class Joined(File):
    """Small text files as one, in memory."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.paths, self._content = name, (), content
        self.size, self.start = len(content), content[:256]

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(io.BytesIO(self._content))

    def _check(self) -> None:
        pass


def shown_name(path: str | os.PathLike[str]) -> str:
    """A name that is not valid Unicode could not be printed or saved."""
    return os.fsencode(Path(path).name).decode(errors="replace")


def stamp(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)  # noqa: PTH116 - making a Path would double the cost for each of many files
    return status.st_size, status.st_mtime_ns


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
