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
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from pcareport.errors import OptionError
from pcareport.options import Names, build
from pcareport.weekly.toml_file import located

USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
HOST = r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|([0-9a-fA-F]*:){2,7}[0-9a-fA-F]*"


class OAuthSettings(Struct, frozen=True, kw_only=True):
    token_url: str
    client_id: str
    client_secret_env: str | None = None
    scope: str | None = None
    refresh_token_env: str | None = None


class EmailSettings(Struct, frozen=True, kw_only=True):
    host: str
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str | None = None
    password_env: str | None = None
    oauth: OAuthSettings | None = None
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

    def secrets(self) -> dict[str, str]:
        """What the login needs, by name. Read when needed and never kept, so that no repr shows it."""
        if self.oauth:
            named = {
                "client_secret": self.oauth.client_secret_env,
                "refresh_token": self.oauth.refresh_token_env,
            }
        else:
            named = {"password": self.password_env if self.username else None}
        table = "email.oauth" if self.oauth else "email"
        return {name: _secret(name, variable, table) for name, variable in named.items() if variable}

    def tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise OptionError(
                f'Option "email.ca_file": could not read {self.ca_file}: {error.strerror}. '
                "Give a certificate in PEM form."
            ) from None
        # Python 3.13 also demands extensions that a company's own authority often lacks, such as key usage.
        # Signatures, dates and the host's name are verified all the same.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def _secret(name: str, variable: str, table: str) -> str:
    if secret := os.environ.get(variable):
        return secret
    # Anything but a name in capitals may be the secret itself, typed under the wrong key.
    shown = f" {variable}" if re.fullmatch("[A-Z]+|[A-Z0-9]*_[A-Z0-9_]+", variable) else ""
    raise OptionError(
        f'The environment variable{shown} that "{table}.{name}_env" names is not set. Put the '
        f"{name.replace('_', ' ')} in it. A scheduler does not see the variables of your shell."
    )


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
    if "oauth" in table:
        table = {**table, "oauth": _oauth_settings(table["oauth"])}
    settings = build(EmailSettings, table, "email.")
    if not re.fullmatch(HOST, settings.host):
        raise OptionError('Option "email.host" must be a name alone, such as mail.example.com, with no port.')
    if settings.username and settings.security == "none":
        raise OptionError(
            'A password or token is never sent without TLS. Set "email.security" to "starttls" or "tls", '
            'or remove "email.username".'
        )
    if settings.username and not (settings.password_env or settings.oauth):
        raise OptionError('Option "email.username" needs "email.password_env", or an [email.oauth] table.')
    if settings.oauth and not settings.username:
        raise OptionError(
            'Option "email.username" is required with [email.oauth]. Name the mailbox that sends.'
        )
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


def _oauth_settings(table: Any) -> OAuthSettings:
    if not isinstance(table, Mapping):
        raise OptionError('Option "email.oauth" must be one table. Start it with the line [email.oauth].')
    for key in table:
        if f"{key.lower()}_env" in OAuthSettings.__struct_fields__:
            raise OptionError(
                f'Remove "email.oauth.{key}" from the file. Put its value in an environment variable, '
                f'and give the name of that variable as "email.oauth.{key.lower()}_env".'
            )
        if key in EmailSettings.__struct_fields__:
            raise OptionError(
                f'There is no option "email.oauth.{key}". Move it above the line [email.oauth].'
            )
    oauth = build(OAuthSettings, table, "email.oauth.")
    if not _is_https(oauth.token_url):
        raise OptionError(
            'Option "email.oauth.token_url" must be an address such as https://login.example.com/token. '
            "A secret is never sent without TLS."
        )
    if not (oauth.client_secret_env or oauth.refresh_token_env):
        raise OptionError(
            'Option "email.oauth.client_secret_env" is required, unless there is a "refresh_token_env".'
        )
    return oauth


def _is_https(url: str) -> bool:
    try:
        parts = urlsplit(url)
        plain = re.fullmatch("[!-~]+", url) and parts.username is None and parts.port != 0
    except ValueError:
        return False
    return bool(plain and parts.scheme == "https" and re.fullmatch(HOST, parts.hostname or ""))
