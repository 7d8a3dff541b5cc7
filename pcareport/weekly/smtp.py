"""A connection to the mail server, and its failures in the operator's words."""

import smtplib
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pcareport.text.translator import clip
from pcareport.weekly.mail_settings import EmailSettings


class Failure(Exception):
    def __init__(self, reason: str, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


def answer(code: int, text: bytes | str) -> str:
    return clip(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}", 200)


def is_permanent(code: int) -> bool:
    return 500 <= code < 600


@contextmanager
def connected(settings: EmailSettings) -> Iterator[smtplib.SMTP]:
    """Secured and logged in. Whatever goes wrong on the wire, here or in the block, is a Failure."""
    password, (host, port) = settings.password(), settings.address
    try:
        # Given no name for this machine, smtplib would ask DNS for one, with no timeout.
        with closing(
            smtplib.SMTP_SSL(host, port, "localhost", timeout=settings.timeout, context=settings.tls())
            if settings.security == "tls"
            else smtplib.SMTP(host, port, "localhost", settings.timeout)
        ) as server:
            assert server.sock
            ours = server.sock.getsockname()[0]
            server.local_hostname = f"[IPv6:{ours}]" if ":" in ours else f"[{ours}]"
            if settings.security == "starttls":
                server.starttls(context=settings.tls())
            server.ehlo_or_helo_if_needed()
            if settings.username and password:
                _log_in(server, settings.username, password)
            yield server
            with suppress(OSError):
                server.quit()
    except (OSError, UnicodeError) as error:
        raise _explained(error, settings) from None


def _log_in(server: smtplib.SMTP, username: str, password: str) -> None:
    if (username + password).isascii():
        server.login(username, password)
        return
    # smtplib knows only ASCII, though PLAIN is defined for UTF-8.
    secret = b64encode(f"\0{username}\0{password}".encode(errors="surrogateescape")).decode()
    code, text = server.docmd("AUTH PLAIN", secret)
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, text)


def _explained(error: Exception, settings: EmailSettings) -> Failure:
    server = "{}:{}".format(*settings.address)
    match error:
        case smtplib.SMTPAuthenticationError(smtp_code=code):
            # Only the code, because a server may quote what it was sent.
            advice = 'Check "email.username" and the password.' if is_permanent(code) else "Try again later."
            return Failure(f"{server} refused the login (code {code}). {advice}", not is_permanent(code))
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=text):
            advice = ' Check "email.security" and "email.username".' if code == 530 else ""
            return Failure(f'{server} answered "{answer(code, text)}".{advice}', not is_permanent(code))
        case ssl.SSLCertVerificationError():
            return Failure(
                f"The certificate of {server} is not trusted: {error.verify_message.rstrip('.')}. "
                'Check "email.host", or name a private CA as "email.ca_file".'
            )
        case smtplib.SMTPServerDisconnected() | ssl.SSLEOFError() | TimeoutError():
            cause = "did not answer in time" if "timed out" in str(error) else "dropped the connection"
            return Failure(f'{server} {cause}. If this lasts, check "email.port" and "email.security".', True)
        case smtplib.SMTPException() | ssl.SSLError():
            return Failure(
                f"{server} does not work as the settings say: {str(error).rstrip('.')}. "
                'Check "email.port", "email.security" and "email.username".'
            )
    cause = getattr(error, "strerror", None) or str(error)
    return Failure(
        f'Could not reach {server}: {cause}. Check the server, "email.host" and "email.port".', True
    )
