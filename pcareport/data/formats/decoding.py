"""A text file as blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import BinaryIO

import numpy as np

from pcareport.data.files import File
from pcareport.data.limits import MOST_LINE_BYTES, check_limit
from pcareport.errors import DataError, OptionError

FIRST_BLOCK_BYTES = 2 << 20
BLOCK_BYTES = 8 << 20
# The last block is at least this long, so that it holds the whole footer.
FOOTER_BYTES = 64 << 10
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, "cp932", "cp1252")
# Their words are runs of bytes above ASCII. Without such a word they would only claim a £ or a ³.
_OTHER_SCRIPTS = ("euc-jp", "cp949", "gb18030", "big5", "cp1251")
# No character of those encodings has one of these separators for its second byte.
_SEPARATORS = rb'[,;\t"]'


class Text:
    def __init__(self, file: File, encoding: str | None, version: int = 2) -> None:
        """`version` is that of the Conventions. A saved model knows its columns by the names read then."""
        self.file, self._version = file, version
        self.encoding = encoding
        """None while every byte has been ASCII."""
        if encoding is not None:
            try:
                "".encode(encoding)
            except (LookupError, ValueError):
                raise OptionError(f'"{encoding}" is no text encoding. Give --encoding like euc-jp.') from None
            self.encoding = codecs.lookup(encoding).name

        self._given = encoding is not None

    @property
    def guessed(self) -> bool:
        return not self._given and self.encoding not in (None, *_UNICODE)

    def runs(self, start: int, count: int, size: int) -> Iterator[bytes]:
        """Whole lines from `count` places after the byte `start`, about `size` bytes from each."""
        encoding, end = self.encoding or "utf-8", self.file.size - FOOTER_BYTES
        if encoding in ("utf-16", "utf-32"):
            encoding += "-le" if self.file.start.startswith(codecs.BOM_UTF16_LE) else "-be"
        size = min(size * len("\n".encode(encoding.removesuffix("-sig"))), (end - start) // count)
        with self.file.open() as stream:
            for place in range(1, count + 1) if size > 0 else ():
                stream.seek((start + (end - start) * place // count - size) // 4 * 4)
                run = _with_line_feeds(stream.read(size).decode(encoding, "backslashreplace").encode())
                yield run[run.find(b"\n") + 1 : run.rfind(b"\n") + 1]

    def blocks(self) -> Iterator[tuple[bytes, bool]]:
        """Each block, and whether it is the last. None ends inside a quoted cell."""
        rest = b""
        for piece, following in pairwise(chain(self._pieces(), [None])):
            data = rest + (piece or b"")
            whole = following is None or (not rest and data.endswith(b"\n") and b'"' not in data)
            cut = len(data) if whole else _cut(data)
            block, rest = data[:cut], data[cut:]
            check_limit(len(rest), MOST_LINE_BYTES, "bytes in a line", self.file.name)
            if block or following is None:
                yield _with_line_feeds(block), following is None

    def _pieces(self) -> Iterator[bytes]:
        decoder, size = None, FIRST_BLOCK_BYTES
        with self.file.unchanged(), self.file.open() as stream:
            raw = _lines(stream, size) if self.file.size > size + FOOTER_BYTES else stream.read()
            while raw:
                if self.encoding is None and (
                    not raw.isascii() or (stream.tell() == len(raw) and b"\0" in raw)
                ):
                    self.encoding = self._detect(raw)
                if self.encoding not in (None, "utf-8", "utf-8-sig"):
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding or "")()
                    raw = decoder.decode(raw, final=not stream.peek(1)).encode()
                yield raw.removeprefix(codecs.BOM_UTF8)
                # The last block is read as text for its footer's sake, so a long file's is kept short.
                left = self.file.size - stream.tell()
                raw = (
                    _lines(stream, min(BLOCK_BYTES, left - FOOTER_BYTES))
                    if left > 2 * FOOTER_BYTES
                    else stream.read()
                )

    def _detect(self, raw: bytes) -> str:
        import chardet

        if self._version == 1:
            raw = raw[max(int((np.frombuffer(raw, np.uint8) - 1 > 0x7E).argmax()) - 1000, 0) :]
        # Digits would drown the evidence, so it is shown the words of the lines that are not ASCII.
        elif b"\0" not in raw and not raw.startswith(
            (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        ):
            start = raw.rfind(b"\n", 0, int((np.frombuffer(raw, np.uint8) > 0x7F).argmax())) + 1
            # Cut inside a character, UTF-8 would look like another encoding.
            shown = raw[start : raw.rfind(b"\n", start, start + (1 << 18)) + 1 or None]
            lines = (line for line in shown.splitlines() if not line.isascii())
            cells = (cell for line in lines for cell in re.split(_SEPARATORS, line))
            words = (cell.strip(b"0123456789. ") for cell in cells)
            raw = b",".join(dict.fromkeys(word for word in words if re.search(rb"[^ -@]", word))) + b"\n"
        allowed = _ENCODINGS + (
            _OTHER_SCRIPTS if self._version > 1 and re.search(rb"[\xa1-\xfe]{4}", raw) else ()
        )
        found = chardet.detect(raw, include_encodings=allowed, compat_names=False)["encoding"]
        if found is None:
            raise DataError(
                f"{self.file.name} is a binary file of no known table format. "
                "Export it as CSV, Excel or Parquet."
            )
        return codecs.lookup(found).name


def _lines(stream: BinaryIO, most: int) -> bytes:
    """Up to `most` bytes. If they end with a line, they need not be copied to make a block."""
    start, near = stream.tell(), min(most, 4096)
    stream.seek(start + most - near)
    end = stream.read(near).rfind(b"\n") + 1 or near
    stream.seek(start)
    return stream.read(most - near + end)


def _cut(data: bytes) -> int:
    """A line's end, shortly before the end of `data`, that follows an even count of quotation marks."""
    limit = max(len(data) - FOOTER_BYTES, 0)
    ending = b"\n" if data.find(b"\n", 0, limit) >= 0 else b"\r"
    cut = latest = data.rfind(ending, 0, limit) + 1
    quotes = np.count_nonzero(np.frombuffer(data, np.uint8, cut) == ord('"')) if b'"' in data else 0
    while quotes % 2:
        earlier = data.rfind(ending, 0, data.rfind(b'"', 0, cut)) + 1
        quotes -= data.count(b'"', earlier, cut)
        cut = earlier
        if latest - cut > FIRST_BLOCK_BYTES // 4:
            # No cell is this long, so the odd mark is a stray one, as in 5" disk.
            return latest
    return cut


def _with_line_feeds(block: bytes) -> bytes:
    if b"\r" in block:
        codes = np.frombuffer(block, np.uint8)
        if block.endswith(b"\r") or (codes[np.flatnonzero(codes == ord("\r")) + 1] != ord("\n")).any():
            return re.sub(rb"\r*\n|\r", b"\n", block)
    return block
