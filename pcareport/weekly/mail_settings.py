"""The [email] table of a job file."""

import os
import re
import ssl
from collections.abc import Mapping
from email import policy
from email.errors import MessageError
from email.headerregistry import Address
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from pcareport.errors import OptionError
from pcareport.options import Names, build
from pcareport.weekly.toml_file import located

USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
HOST = r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|([0-9a-fA-F]*:){2,7}[0-9a-fA-F]*"


class EmailSettings(Struct, frozen=True, kw_only=True):
    host: str
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str | None = None
    password_env: str | None = None
    sender: str
    to: Names = ()
    cc: Names = ()
    bcc: Names = ()
    ca_file: str | None = None
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 60.0
    max_size_mb: Annotated[float, Meta(gt=0, le=1e4)] = 20.0
    workbook: bool = False

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or USUAL_PORTS[self.security]

    @property
    def recipients(self) -> list[str]:
        """Bare addresses, each once."""
        bare = [mailbox(entry).addr_spec for entry in (*self.to, *self.cc, *self.bcc)]
        return list({address.lower(): address for address in bare}.values())

    def password(self) -> str | None:
        """Read when needed and never kept, so that no repr or traceback shows it."""
        if not self.username:
            return None
        if password := os.environ.get(self.password_env or ""):
            return password
        # Anything but a name in capitals may be the password itself, typed under the wrong key.
        shown = f" {self.password_env}" if re.fullmatch("[A-Z_]+", self.password_env or "") else ""
        raise OptionError(
            f'The environment variable{shown} that "email.password_env" names is not set. Put the password '
            "in it. A scheduler does not see the variables of your shell."
        )

    def tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise OptionError(
                f'Option "email.ca_file": could not read {self.ca_file}: {error.strerror}. '
                "Give a certificate in PEM form."
            ) from None


def mailbox(entry: str, key: str = "to") -> Address:
    """One address, perhaps with a name. Its domain is put in ASCII, which every server takes."""
    try:
        (parsed,) = policy.SMTP.header_factory("To", entry).addresses
        user, domain = parsed.username, parsed.domain.encode("idna").decode()
        if entry.isprintable() and user and user.isascii() and re.fullmatch(r"[\w.-]+", domain):
            # The parser drops what it cannot place, such as a second address after a semicolon.
            whole = entry.strip() == parsed.addr_spec or entry.rstrip().endswith(f"<{parsed.addr_spec}>")
            if whole and "=?" not in entry:
                return Address(parsed.display_name, user, domain)
    except (ValueError, IndexError, AttributeError, MessageError):
        pass
    raise OptionError(
        f'Option "email.{key}" cannot hold {entry!r}. Write one address to a string, as "name@example.com" '
        'or "Name <name@example.com>", and several as a list.'
    )


def email_settings(table: Any, folder: Path) -> EmailSettings:
    if not isinstance(table, Mapping):
        raise OptionError('Option "email" must be one table. Start it with the line [email].')
    settings = build(EmailSettings, table, "email.")
    if not re.fullmatch(HOST, settings.host):
        raise OptionError('Option "email.host" must be a name alone, such as mail.example.com, with no port.')
    if settings.username and settings.security == "none":
        raise OptionError(
            'A password is never sent without TLS. Set "email.security" to "starttls" or "tls", '
            'or remove "email.username".'
        )
    if settings.username and not settings.password_env:
        raise OptionError('Option "email.password_env" is required with "email.username".')
    if not (settings.to or settings.cc or settings.bcc):
        raise OptionError('Option "email.to" is required. Name at least one recipient.')
    tidied: dict[str, Any] = {
        key: [str(mailbox(entry, key)) for entry in getattr(settings, key)] for key in ("to", "cc", "bcc")
    }
    tidied["sender"] = str(mailbox(settings.sender, "sender"))
    if settings.ca_file is not None:
        tidied["ca_file"] = located(settings.ca_file, folder, "email.ca_file")
    settings = build(EmailSettings, {**table, **tidied})
    if settings.ca_file:
        settings.tls()
    return settings
