import json
import ssl
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl

import pytest
from aiosmtpd.smtp import AuthResult
from click.testing import CliRunner

from pcareport.cli import main
from pcareport.errors import DeliveryError, OptionError
from pcareport.weekly.delivery import Receipts, deliver
from pcareport.weekly.mail_settings import email_settings

TOKEN, SECRET, REFRESH = "eyJ0eXAiOiJKV1Qi" + "x7Qp" * 20, "Ab8Q~s3cr+t/v&lue", "1//0refresh-Zk39fj2"
GRANTED = (200, {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3599})


class TokenServer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.forms.append(
            dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        )
        status, body = self.server.answers.pop(0) if self.server.answers else GRANTED
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


async def xoauth2(room, server, arguments):
    given = b64decode(arguments[1]).decode()
    room.logins.append(given)
    if given == f"user=reports\1auth=Bearer {TOKEN}\1\1":
        return AuthResult(success=True, auth_data="reports")
    await server.challenge_auth('{"status":"401"}')
    return AuthResult(success=False, handled=False, message=f"535 5.7.3 No good: {given!a} {arguments[1]}")


@pytest.fixture
def tokens(authority, monkeypatch):
    """A token server on loopback. Queue `answers`; otherwise it grants."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    for name, value in {"no_proxy": "*", "MAIL_SECRET": SECRET, "MAIL_REFRESH": REFRESH}.items():
        monkeypatch.setenv(name, value)
    with HTTPServer(("127.0.0.1", 0), TokenServer) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.forms, server.answers = [], []
        server.table = {
            "token_url": f"https://127.0.0.1:{server.server_port}/token",
            "client_id": "app",
            "client_secret_env": "MAIL_SECRET",
            "scope": "mail.send offline",
        }
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setattr(type(serve()), "auth_XOAUTH2", xoauth2, raising=False)
    return serve(auth_exclude_mechanism=["PLAIN", "LOGIN"])


@pytest.fixture
def send(server, tokens, tmp_path):
    def given(table):
        return {key: value for key, value in table.items() if value is not None}

    def run(email=(), **oauth):
        table = server.table | {"password_env": None, "oauth": given(tokens.table | oauth)} | dict(email)
        deliver(b"Subject: Hello\r\n\r\nHello\r\n", email_settings(given(table), tmp_path), Receipts())

    return run


def test_client_credentials_are_exchanged_for_a_login(send, server, tokens):
    send()
    assert tokens.forms == [
        {
            "grant_type": "client_credentials",
            "client_id": "app",
            "client_secret": SECRET,
            "scope": "mail.send offline",
        }
    ]
    assert len(server.mail) == 1


def test_a_refresh_token_needs_neither_secret_nor_scope(send, server, tokens):
    send(refresh_token_env="MAIL_REFRESH", client_secret_env=None, scope=None)
    assert tokens.forms == [{"grant_type": "refresh_token", "client_id": "app", "refresh_token": REFRESH}]
    assert len(server.mail) == 1


def test_a_busy_token_server_is_tried_again(send, server, tokens):
    tokens.answers += [(503, "<h1>Busy</h1>"), (429, {"error": "slow_down"})]
    send()
    assert (len(tokens.forms), len(server.mail)) == (3, 1)


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (
            (401, {"error": "invalid_client", "error_description": f"AADSTS7000215: {SECRET} is invalid."}),
            r"invalid_client: AADSTS7000215: \*\*\* is invalid.*client secret",
        ),
        (
            (400, {"error": "invalid_grant", "error_description": REFRESH}),
            r"invalid_grant: \*\*\*.*a new one",
        ),
        ((200, "<html>Sign in</html>"), "no token.*token_url"),
        ((200, {"access_token": 5}), "no token.*token_url"),
        ((302, ""), "HTTP 302.*token_url"),
    ],
)
def test_a_refusal_of_a_token_is_explained_and_not_retried(send, server, tokens, answer, shown):
    tokens.answers.append(answer)
    with pytest.raises(DeliveryError, match=shown):
        send(refresh_token_env="MAIL_REFRESH")
    assert (len(tokens.forms), server.logins) == (1, [])


def test_a_refused_token_is_not_shown(send, server, tokens):
    tokens.answers.append((200, {"access_token": "revoked-" + TOKEN}))
    with pytest.raises(DeliveryError, match=r"535 5.7.3 No good.*Bearer \*\*\*\S* \*\*\*.*oauth\.scope"):
        send()
    assert len(server.logins) == 1


def test_an_untrusted_token_server_gets_no_secret(send, tokens):
    with pytest.raises(DeliveryError, match=r"not trusted.*token_url"):
        send({"ca_file": None})
    assert not tokens.forms


def test_a_token_server_that_is_down_is_tried_four_times(send, down, waits):
    with pytest.raises(DeliveryError, match=r"Could not get a token from 127\.0\.0\.1"):
        send(token_url=f"https://127.0.0.1:{down['port']}/token")
    assert len(waits) == 4


def test_a_login_of_the_wrong_kind_is_named(send, serve, server):
    with pytest.raises(DeliveryError, match=r"takes no password.*email\.oauth"):
        send({"oauth": None, "password_env": "SMTP_PASSWORD"})
    with pytest.raises(DeliveryError, match="offers no OAuth login"):
        send({"port": serve(auth_exclude_mechanism=["XOAUTH2"]).table["port"]})


@pytest.mark.parametrize(
    ("email", "oauth", "shown"),
    [
        ({}, {"token_url": "http://127.0.0.1/token"}, "without TLS"),
        ({}, {"token_url": "https://app:hunter2@127.0.0.1/token"}, "token_url"),
        ({}, {"client_secret": "hunter2"}, "Remove.*client_secret_env"),
        ({}, {"client_secret_env": "hunter2"}, "client_secret_env.*not set"),
        ({}, {"refresh_token_env": "M365_REFRESH"}, "M365_REFRESH.*not set"),
        ({}, {"client_secret_env": None}, "client_secret_env.*required"),
        ({}, {"to": "ann@example.com"}, r"above the line \[email.oauth\]"),
        ({"oauth": "hunter2"}, {}, "one table"),
        ({"username": None}, {}, "username.*required"),
        ({"security": "none"}, {}, "without TLS"),
    ],
)
def test_a_slip_in_the_settings_is_named_and_shows_no_secret(send, tokens, email, oauth, shown):
    with pytest.raises(OptionError, match=shown) as caught:
        send(email, **oauth)
    assert "hunter2" not in str(caught.value) and not tokens.forms


def test_a_job_mails_by_oauth_and_stores_no_secret(server, tokens, write_job, kpis, tmp_path):
    job = write_job(server.table | {"password_env": None}, sections=["summary"])
    keys = [f"{key} = {json.dumps(value)}" for key, value in tokens.table.items()]
    job.write_text("\n".join([job.read_text(), "[email.oauth]", *keys]))
    server.at_rcpt["bob@example.com"] = [f"550 Not with {TOKEN}"]
    done = CliRunner().invoke(main, ["weekly", str(job), "--week", "latest"])
    assert "550 Not with ***" in done.output and len(server.inbox("ann@example.com")) == 1
    written = done.output.encode() + b"".join(path.read_bytes() for path in tmp_path.rglob("*.*"))
    assert TOKEN.encode() not in written and SECRET.encode() not in written
