"""An access token for the mail server, by the client-credentials or refresh-token grant of RFC 6749."""

import ssl
from http.client import HTTPException
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPSHandler, OpenerDirector, ProxyHandler

import msgspec

from pcareport.text.lines import clip
from pcareport.weekly.failure import Failure, redacted, untrusted
from pcareport.weekly.mail_settings import EmailSettings, OAuthSettings

LONGEST_ANSWER = 100_000
ADVICE = {
    "invalid_client": 'Check "email.oauth.client_id" and the client secret, which may have expired.',
    "invalid_grant": "The refresh token may have expired or been revoked. Get a new one.",
    "invalid_scope": 'Check "email.oauth.scope".',
}


class _Answer(msgspec.Struct):
    access_token: str | None = None
    error: str | None = None
    error_description: str | None = None


def access_token(oauth: OAuthSettings, settings: EmailSettings) -> str:
    secrets = settings.secrets()
    grant = "refresh_token" if oauth.refresh_token_env else "client_credentials"
    form = {"grant_type": grant, "client_id": oauth.client_id, **secrets}
    if oauth.scope:
        form["scope"] = oauth.scope
    server = urlsplit(oauth.token_url).netloc
    # Not urlopen, which follows redirects.
    opener = OpenerDirector()
    opener.add_handler(ProxyHandler())
    opener.add_handler(HTTPSHandler(context=settings.tls()))
    try:
        body = urlencode(form, errors="surrogateescape").encode()
        with opener.open(oauth.token_url, body, settings.timeout) as response:
            status, answer = response.status, _parsed(response.read(LONGEST_ANSWER))
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", None) or error
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise untrusted(server, cause, "email.oauth.token_url") from None
        reason = clip(redacted(getattr(cause, "strerror", None) or str(cause), secrets.values()), 200)
        raise Failure(
            f'Could not get a token from {server}: {reason}. Check the network and "email.oauth.token_url".',
            True,
        ) from None
    if status == 200 and answer.access_token:
        return answer.access_token
    temporary = status >= 500 or status in (408, 429)
    said = ": ".join(filter(None, [f"HTTP {status}", answer.error, answer.error_description]))
    usual = "Check the keys of [email.oauth]." if answer.error else 'Check "email.oauth.token_url".'
    advice = "Try again later." if temporary else ADVICE.get(answer.error or "", usual)
    raise Failure(
        f'{server} gave no token: "{clip(redacted(said, secrets.values()), 400)}". {advice}', temporary
    )


def _parsed(body: bytes) -> _Answer:
    try:
        return msgspec.json.decode(body, type=_Answer)
    except (msgspec.DecodeError, UnicodeError):
        return _Answer()
