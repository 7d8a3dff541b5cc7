"""A connection to the mail server, and its failures in the operator's words."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pcareport.text.lines import clip
from pcareport.weekly.failure import Failure, as_base64, redacted, untrusted
from pcareport.weekly.mail_settings import EmailSettings
from pcareport.weekly.oauth import access_token

# RFC 5321, 4.5.3.2.6. A server that is still scanning a message delivers it, so a retry makes a second copy.
SECONDS_TO_ACCEPT = 600
# By the status code in the reply: Microsoft 365 gives the first two, and Gmail the last.
USE_OAUTH = "Log in with OAuth instead: add an [email.oauth] table."
PASSWORD_ADVICE = {
    "5.7.139": f"The server may have password logins turned off. {USE_OAUTH}",
    "5.7.30": f"The server has password logins turned off. {USE_OAUTH}",
    "5.7.9": "Use an app password in place of the account's own, or OAuth: add an [email.oauth] table.",
}


def answer(code: int, text: bytes | str) -> str:
    return clip(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}", 400)


def is_permanent(code: int) -> bool:
    return 500 <= code < 600


class _Connection(smtplib.SMTP):
    secrets: tuple[str, ...] = ()
    """What the login has sent. No reply shows it."""

    def getreply(self) -> tuple[int, bytes]:
        code, text = super().getreply()
        if self.sock:
            # After 354 comes the message, and then the answer to it.
            self.sock.settimeout(max(self.timeout, SECONDS_TO_ACCEPT) if code == 354 else self.timeout)
        return code, text if code == 334 else redacted(text.decode(errors="replace"), self.secrets).encode()


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    pass


@contextmanager
def connected(settings: EmailSettings) -> Iterator[smtplib.SMTP]:
    """Secured and logged in. Whatever goes wrong on the wire, here or in the block, is a Failure."""
    host, port = settings.address
    secret = access_token(settings.oauth, settings) if settings.oauth else settings.secrets().get("password")
    try:
        # Given no name for this machine, smtplib would ask DNS for one, with no timeout.
        with closing(
            _TlsConnection(host, port, "localhost", timeout=settings.timeout, context=settings.tls())
            if settings.security == "tls"
            else _Connection(host, port, "localhost", settings.timeout)
        ) as server:
            assert server.sock
            ours = server.sock.getsockname()[0]
            server.local_hostname = f"[IPv6:{ours}]" if ":" in ours else f"[{ours}]"
            if settings.security == "starttls":
                server.starttls(context=settings.tls())
            server.ehlo_or_helo_if_needed()
            if settings.username and secret:
                (_present_token if settings.oauth else _present_password)(server, settings.username, secret)
            yield server
            with suppress(OSError):
                server.quit()
    except (OSError, UnicodeError) as error:
        raise _explained(error, settings) from None


def _present_token(server: _Connection, username: str, token: str) -> None:
    if "XOAUTH2" not in _mechanisms(server):
        raise smtplib.SMTPNotSupportedError("it offers no OAuth login (XOAUTH2)")
    response = as_base64(f"user={username}\1auth=Bearer {token}\1\1")
    server.secrets = (token, response)
    code, text = server.docmd("AUTH XOAUTH2", response)
    if code == 334:  # a refusal, whose reason follows an empty line
        code, text = server.docmd("")
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, text)


def _present_password(server: _Connection, username: str, password: str) -> None:
    """smtplib's own login knows only ASCII, and buries the reason for a refusal by trying again."""
    offered, plain = _mechanisms(server), as_base64(f"\0{username}\0{password}")
    server.secrets = (password, plain)
    if "PLAIN" in offered:
        code, text = server.docmd("AUTH PLAIN", plain)
    elif "LOGIN" in offered:
        code, text = server.docmd("AUTH LOGIN")
        for response in (username, password):
            if code == 334:
                code, text = server.docmd(as_base64(response))
    elif "XOAUTH2" in offered:
        raise Failure(f"The server takes no password. {USE_OAUTH}")
    else:
        code, text = server.login(username, password)  # CRAM-MD5, or its error for no login at all
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, text)


def _mechanisms(server: smtplib.SMTP) -> list[str]:
    return server.esmtp_features.get("auth", "").upper().split()


def _login_advice(code: int, said: str, settings: EmailSettings) -> str:
    if not is_permanent(code):
        return "Try again later."
    if settings.oauth:
        return (
            'Check "email.username" and "email.oauth.scope", that the application may send as that mailbox, '
            "and that SMTP AUTH is turned on for it."
        )
    known = (advice for status, advice in PASSWORD_ADVICE.items() if status in said.split())
    return next(known, 'Check "email.username" and the password.')


def _explained(error: Exception, settings: EmailSettings) -> Failure:
    server = "{}:{}".format(*settings.address)
    match error:
        case smtplib.SMTPAuthenticationError(smtp_code=code, smtp_error=text):
            advice = _login_advice(code, said := answer(code, text), settings)
            return Failure(f'{server} refused the login: "{said}". {advice}', not is_permanent(code))
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=text):
            advice = ' Check "email.security" and "email.username".' if code == 530 else ""
            return Failure(f'{server} answered "{answer(code, text)}".{advice}', not is_permanent(code))
        case ssl.SSLCertVerificationError():
            return untrusted(server, error, "email.host")
        case smtplib.SMTPServerDisconnected() | ssl.SSLEOFError() | TimeoutError():
            cause = "did not answer in time" if "timed out" in str(error) else "dropped the connection"
            return Failure(f'{server} {cause}. If this lasts, check "email.port" and "email.security".', True)
        case smtplib.SMTPException() | ssl.SSLError():
            return Failure(
                f"{server} does not work as the settings say: {str(error).rstrip('.')}. "
                'Check "email.port", "email.security" and "email.username".'
            )
        case UnicodeEncodeError():  # its own words would quote a letter of the password
            return Failure(f"{server} offers only a login that needs a user name and password in ASCII.")
    cause = getattr(error, "strerror", None) or str(error)
    return Failure(
        f'Could not reach {server}: {cause}. Check the server, "email.host" and "email.port".', True
    )
