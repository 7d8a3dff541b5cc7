"""A path or standard input, as a file that can be read again."""

import os
import shutil
import stat
import sys
import tempfile
import weakref
from pathlib import Path
from typing import BinaryIO

from pcareport.data.limits import reading
from pcareport.errors import DataError


class File:
    def __init__(self, given: str | os.PathLike[str]) -> None:
        self.paths: tuple[Path, ...] = () if given == "-" else (Path(given),)
        # A name that is not valid Unicode could not be printed or saved.
        self.name = os.fsencode(Path(given).name).decode(errors="replace") if self.paths else "standard input"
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
            self.size = self.path.stat().st_size
            with self.path.open("rb") as stream:
                self.start = stream.read(256)
        if not self.size:
            raise DataError(f"{shown} is empty. Check the export.")

    def _spool(self, stream: BinaryIO) -> None:
        descriptor, name = tempfile.mkstemp(prefix="pcareport-")
        self.path = Path(name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as copy:
            shutil.copyfileobj(stream, copy)
