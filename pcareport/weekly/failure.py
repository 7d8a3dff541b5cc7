"""Why a message did not go, in words that are safe to print and to store."""

import re
import ssl
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import quote_plus

# A server may quote only the start of a long token. No ordinary word shares this much with a secret.
TELLING_LENGTH = 12


class Failure(Exception):
    def __init__(self, reason: str, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


def untrusted(server: str, error: ssl.SSLCertVerificationError, key: str) -> Failure:
    return Failure(
        f"The certificate of {server} is not trusted: {error.verify_message.rstrip('.')}. "
        f'Check "{key}", or name a private CA as "email.ca_file".'
    )


def as_base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()


def redacted(text: str, secrets: Iterable[str]) -> str:
    """A server may quote what it was sent: as it is, escaped, encoded or cut short."""
    hidden = list(text)
    for secret in filter(None, secrets):
        raw = secret.encode(errors="surrogateescape")
        for form in {secret, ascii(secret)[1:-1], repr(raw)[2:-1], quote_plus(raw), as_base64(secret)}:
            length = min(len(form), TELLING_LENGTH)
            for start in range(len(text) - length + 1):
                if text[start : start + length] in form:
                    hidden[start : start + length] = "\0" * length
    return re.sub("\0+", "***", "".join(hidden))
