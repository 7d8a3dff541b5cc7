import json
import shutil
import socket
import ssl
from email import message_from_bytes, policy
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from pcareport.weekly import delivery

HOST = "127.0.0.1"
SERVICE = {"sender": "reports@example.com", "to": ["ann@example.com", "bob@example.com"]}


class Mailroom:
    """A real SMTP server's handler. Queue answers in `at_rcpt` and `at_data`; otherwise it accepts."""

    password = "correct horse"

    def __init__(self):
        self.mail, self.offered, self.logins = [], [], []
        self.at_rcpt, self.at_data = {}, []
        self.on_arrival = lambda: None

    def inbox(self, address):
        return [item.message for item in self.mail if address in item.recipients]

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append(given.login.decode())
        if given.password.decode() == self.password:
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message=f"535 {given.password!a} is wrong")

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.offered.append(address)
        if self.at_rcpt.get(address):
            return self.at_rcpt[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        answer = self.at_data.pop(0) if self.at_data else "250 OK"
        if answer in ("250 OK", "drop"):
            message = message_from_bytes(envelope.content, policy=policy.default)
            secure = server.transport.get_extra_info("ssl_object") is not None
            self.mail.append(
                SimpleNamespace(
                    recipients=envelope.rcpt_tos, raw=envelope.content, message=message, secure=secure
                )
            )
            self.on_arrival()
        if answer == "drop":
            server.transport.abort()
        return answer


class _OnBoundSocket(Controller):
    """Keeps its port from the moment it is chosen, which parallel tests need."""

    def __init__(self, handler, **options):
        self.listener = socket.create_server((HOST, 0))
        super().__init__(handler, HOST, self.listener.getsockname()[1], server_hostname="test", **options)

    def _create_server(self):
        return self.loop.create_server(self._factory_invoker, sock=self.listener, ssl=self.ssl_context)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(delivery, "sleep", waited.append)
    return waited


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def serve(authority, tmp_path, monkeypatch):
    """Starts a server on loopback. Its `table` is the [email] table that reaches it."""
    running = []
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SMTP_PASSWORD", Mailroom.password)

    def start(security="starttls", name=HOST, **options):
        room, context = Mailroom(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        options |= {
            "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": context, "auth_require_tls": False},
            "none": {"auth_require_tls": False},
        }[security]
        controller = _OnBoundSocket(room, authenticator=room.authenticate, **options)
        controller.start()
        running.append(controller)
        room.table = {"host": HOST, "port": controller.port, "security": security, **SERVICE}
        if security != "none":
            room.table |= {"ca_file": "ca.pem", "username": "reports", "password_env": "SMTP_PASSWORD"}
        return room

    yield start
    for controller in running:
        controller.stop()


@pytest.fixture
def idle_socket():
    """A port of ours that refuses connections, or after `listen()` takes them and says nothing."""
    with socket.socket() as idle:
        idle.bind((HOST, 0))
        yield idle


@pytest.fixture
def down(idle_socket):
    return {"host": HOST, "port": idle_socket.getsockname()[1], **SERVICE}


@pytest.fixture
def write_job(tmp_path):
    def write(email=None, name="job.toml", **keys):
        def lines(table):
            return [f"{key} = {json.dumps(value)}" for key, value in table.items() if value is not None]

        keys = {"data": "kpis.csv", "date": "week", "label": "store", "group": "region"} | keys
        (tmp_path / name).write_text("\n".join(lines(keys) + (["[email]", *lines(email)] if email else [])))
        return tmp_path / name

    return write


@pytest.fixture
def example():
    return Path(__file__).parents[2] / "examples" / "weekly"


@pytest.fixture
def kpis(example, tmp_path):
    """The weeks of 5 January to 20 April 2026. The last has the changes of make_data.py."""
    return Path(shutil.copy(example / "kpis.csv", tmp_path))
