"""A text file as blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from pcareport.data.files import File
from pcareport.data.limits import MOST_LINE_BYTES, within
from pcareport.errors import DataError, OptionError

FIRST_BLOCK_BYTES = 2 << 20
BLOCK_BYTES = 8 << 20
# The last block is at least this long, so that it holds the whole footer.
FOOTER_BYTES = 64 << 10
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")


class Text:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding
        """None while every byte has been ASCII."""
        if encoding is not None:
            try:
                "".encode(encoding)
            except (LookupError, ValueError):
                raise OptionError(f'"{encoding}" is no text encoding. Give --encoding like euc-jp.') from None
            self.encoding = codecs.lookup(encoding).name

    def blocks(self) -> Iterator[tuple[bytes, bool]]:
        """Each block, and whether it is the last. None ends inside a quoted cell."""
        rest = b""
        for piece, following in pairwise(chain(self._pieces(), [None])):
            data = rest + (piece or b"")
            cut = len(data) if following is None else _cut(data)
            block, rest = data[:cut], data[cut:]
            within(len(rest), MOST_LINE_BYTES, "bytes in a line", self.file.name)
            if block or following is None:
                yield _with_line_feeds(block), following is None

    def _pieces(self) -> Iterator[bytes]:
        decoder, size = None, FIRST_BLOCK_BYTES
        with self.file.path.open("rb") as stream:
            raw = stream.read(size)
            while raw:
                if self.encoding is None and (not raw.isascii() or (stream.tell() <= size and b"\0" in raw)):
                    self.encoding = self._detect(raw)
                if self.encoding not in (None, "utf-8", "utf-8-sig"):
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding or "")()
                    raw = decoder.decode(raw, final=not stream.peek(1)).encode()
                yield raw.removeprefix(codecs.BOM_UTF8)
                # The last block is read as text for its footer's sake, so a long file's is kept short.
                left = self.file.size - stream.tell()
                raw = stream.read(min(BLOCK_BYTES, left - FOOTER_BYTES) if left > 2 * FOOTER_BYTES else -1)

    def _detect(self, raw: bytes) -> str:
        import chardet

        # It weighs only the first 256 KiB, whatever `max_bytes` says, and the first accent may come later.
        telling = re.search(rb"[^\x01-\x7f]", raw)
        start = max((telling.start() if telling else 0) - 1000, 0)
        found = chardet.detect(raw[start:], include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        if found is None:
            raise DataError(
                f"{self.file.name} is a binary file of no known table format. "
                "Unpack it if it is compressed, or export it as CSV, Excel or Parquet."
            )
        return codecs.lookup(found).name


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
