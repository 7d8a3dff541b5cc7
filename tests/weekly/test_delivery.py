import asyncio
import ssl
from base64 import b64encode

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pcareport.errors import DeliveryError
from pcareport.weekly import smtp
from pcareport.weekly.delivery import Receipts, deliver
from pcareport.weekly.mail_settings import email_settings

MESSAGE = b"Message-ID: <1@example.com>\r\nSubject: Hello\r\n\r\n.A line that starts with a dot\r\n"
ANN, BOB = "ann@example.com", "bob@example.com"


@pytest.fixture
def send(tmp_path):
    def run(table, receipts=None, **changes):
        table = {key: value for key, value in (table | changes).items() if value is not None}
        deliver(MESSAGE, email_settings(table, tmp_path), receipts or Receipts())

    return run


@pytest.mark.parametrize("security", ["starttls", "tls", "none"])
def test_the_message_arrives_unchanged(serve, send, security):
    server = serve(security)
    send(server.table, cc="Cy <cy@example.com>", bcc=["di@bücher.example", ANN])
    (mail,) = server.mail
    assert mail.raw == MESSAGE
    assert mail.recipients == [ANN, BOB, "cy@example.com", "di@xn--bcher-kva.example"]
    assert (mail.secure, server.logins) == ((False, []) if security == "none" else (True, ["reports"]))


def test_a_server_without_starttls_gets_neither_password_nor_mail(serve, send, waits):
    server = serve("none")
    with pytest.raises(DeliveryError, match="STARTTLS"):
        send(server.table, security=None, username="reports", password_env="SMTP_PASSWORD")
    assert not (server.logins or server.offered or any(waits))


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize(("name", "ca_file"), [("127.0.0.1", None), ("other.example", "ca.pem")])
def test_a_certificate_of_an_unknown_authority_or_another_name_is_refused(
    serve, send, security, name, ca_file
):
    server = serve(security, name)
    with pytest.raises(DeliveryError, match=r"not trusted.*email\.ca_file"):
        send(server.table, ca_file=ca_file)
    assert not (server.logins or server.offered)


def test_an_authority_without_key_usage_is_trusted_under_the_rules_of_python_3_13(
    serve, send, authority, tmp_path, monkeypatch
):
    usual = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    plain = x509.CertificateBuilder(
        usual.issuer,
        usual.subject,
        usual.public_key(),
        1,
        usual.not_valid_before_utc,
        usual.not_valid_after_utc,
    ).add_extension(x509.BasicConstraints(True, None), critical=True)
    key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    (tmp_path / "ca.pem").write_bytes(
        plain.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    )
    server, default = serve(), ssl.create_default_context

    def strict(**options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    send(server.table)
    assert len(server.mail) == 1


def test_implicit_tls_against_a_starttls_port_names_the_settings(serve, send):
    with pytest.raises(DeliveryError, match=r"email\.security"):
        send(serve().table, security="tls")


def test_a_wrong_password_is_not_retried_or_shown(serve, send, waits, monkeypatch):
    server = serve()
    monkeypatch.setenv("SMTP_PASSWORD", "hunter2")
    with pytest.raises(DeliveryError, match=r"refused the login.*535 .* is wrong.*the password") as caught:
        send(server.table)
    assert "hunter2" not in str(caught.value)
    assert not any(waits)


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("535 5.7.139 Authentication unsuccessful, basic authentication is disabled.", "[email.oauth]"),
        ("534 5.7.9 Application-specific password required.", "app password"),
    ],
)
def test_a_refused_login_shows_the_reason_and_the_remedy_after_one_try(
    serve, send, monkeypatch, reply, advice
):
    tries = []

    def refuse(*_):
        tries.append(1)
        return AuthResult(success=False, handled=False, message=reply)

    monkeypatch.setattr(type(serve()), "authenticate", refuse)
    with pytest.raises(DeliveryError) as caught:
        send(serve().table)
    assert reply in str(caught.value) and advice in str(caught.value)
    assert len(tries) == 1


@pytest.mark.parametrize("password", ["hunter2", "ひみつの言葉", "a long 'pass\\phrase' of several words"])
def test_a_password_is_hidden_however_the_server_quotes_it(serve, send, monkeypatch, password):
    raw = password.encode()
    quotes = [repr(raw)[2:-1], b64encode(raw).decode(), b64encode(b"\0reports\0" + raw).decode()[:30]]
    refusal = AuthResult(success=False, handled=False, message=f"535 Bad: <{'> <'.join(quotes)}>")
    monkeypatch.setattr(type(serve()), "authenticate", lambda *_: refusal)
    monkeypatch.setenv("SMTP_PASSWORD", password)
    with pytest.raises(DeliveryError) as caught:
        send(serve().table)
    assert "535 Bad: <***> <***> <***>" in str(caught.value)


@pytest.mark.parametrize("withheld", ["PLAIN", "LOGIN"])
def test_a_password_may_be_japanese_under_either_mechanism(serve, send, monkeypatch, withheld):
    server = serve(auth_exclude_mechanism=[withheld])
    server.password = "ひみつ"
    monkeypatch.setenv("SMTP_PASSWORD", "ひみつ")
    send(server.table)
    assert len(server.mail) == 1


def test_a_server_that_wants_a_login_names_the_key(serve, send):
    with pytest.raises(DeliveryError, match=r"530.*email\.username"):
        send(serve().table, username=None)


def test_a_temporary_refusal_is_retried_for_that_recipient_alone(serve, send):
    server = serve()
    server.at_rcpt[BOB] = ["450 Greylisted"] * 2
    send(server.table)
    assert [mail.recipients for mail in server.mail] == [[ANN], [BOB]]


@pytest.mark.parametrize("reply", ["452 4.5.3 Too many recipients", "552 Too many recipients", "552 Limit"])
def test_a_long_list_goes_in_as_many_messages_as_the_server_needs(serve, send, waits, monkeypatch, reply):
    async def take_two(self, server, session, envelope, address, options):
        if len(envelope.rcpt_tos) == 2:
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    monkeypatch.setattr(type(serve()), "handle_RCPT", take_two)
    server, everyone = serve(), [f"reader{i}@example.com" for i in range(15)]
    send(server.table, to=everyone)
    assert [address for mail in server.mail for address in mail.recipients] == everyone
    assert len(server.mail) == 8 and not any(waits)


def test_552_for_a_full_mailbox_is_permanent(serve, send):
    server, receipts = serve(), Receipts()
    server.at_rcpt[BOB] = ["552 5.2.2 Mailbox full"] * 9
    with pytest.raises(DeliveryError, match="Mailbox full"):
        send(server.table, receipts, cc="cy@example.com")
    assert (set(receipts.refused), receipts.delivered) == ({BOB}, {ANN, "cy@example.com"})


@pytest.fixture
def slow(serve, monkeypatch):
    """It keeps each message, and takes 1.2 s to say so."""
    room = type(serve())
    keep = room.handle_DATA

    async def keep_and_scan(*arguments):
        reply = await keep(*arguments)
        await asyncio.sleep(1.2)
        return reply

    monkeypatch.setattr(room, "handle_DATA", keep_and_scan)
    return serve("none")


def test_a_server_that_is_slow_to_accept_gets_one_copy(slow, send):
    send(slow.table, timeout=0.5)
    assert len(slow.mail) == 1


def test_the_wait_for_acceptance_has_an_end(slow, send, monkeypatch):
    monkeypatch.setattr(smtp, "SECONDS_TO_ACCEPT", 0.1)
    with pytest.raises(DeliveryError, match=r"Perhaps not delivered.*did not answer in time"):
        send(slow.table, timeout=0.5)


def test_a_permanent_refusal_is_reported_and_not_retried(serve, send):
    server = serve()
    server.at_rcpt[BOB] = ["550 No such user"]
    with pytest.raises(DeliveryError, match=f"Not delivered to {BOB}.*550 No such user.*Delivered to {ANN}"):
        send(server.table)
    assert server.offered == [ANN, BOB]


@pytest.mark.parametrize(("answer", "attempts"), [("451 Busy", 4), ("421 Closing", 4), ("554 Spam", 1)])
def test_a_rejected_message_is_known_not_to_have_arrived(serve, send, answer, attempts):
    server, receipts = serve(), Receipts()
    server.at_data = [answer] * 9
    with pytest.raises(DeliveryError, match=f"Not delivered to {ANN}, {BOB}.*{answer}"):
        send(server.table, receipts)
    assert server.offered.count(ANN) == attempts
    assert not receipts.may_have_arrived


def test_a_server_that_keeps_dropping_after_data_gets_only_one_repeat(serve, send):
    server, receipts = serve(), Receipts()
    server.at_data = ["drop"] * 9
    with pytest.raises(DeliveryError, match=r"Perhaps not delivered.*dropped"):
        send(server.table, receipts)
    assert [mail.raw for mail in server.mail] == [MESSAGE] * 2
    assert receipts.unconfirmed == {ANN, BOB}


def test_a_later_rejection_does_not_settle_an_earlier_doubt(serve, send):
    server, receipts = serve(), Receipts()
    server.at_data = ["drop", "554 No"]
    with pytest.raises(DeliveryError):
        send(server.table, receipts)
    assert receipts.may_have_arrived


def test_a_server_that_is_down_is_tried_four_times(down, send, waits):
    with pytest.raises(DeliveryError, match=f"{ANN}, {BOB}: Could not reach"):
        send(down)
    assert len(waits) == 4


def test_a_silent_server_times_out(down, idle_socket, send):
    idle_socket.listen()
    with pytest.raises(DeliveryError, match="did not answer in time"):
        send(down, timeout=0.02)


@pytest.mark.parametrize(("ours", "servers"), [(1e-5, 1000), (1, 10)])
def test_an_oversized_message_is_refused_before_sending(serve, send, ours, servers):
    server = serve(data_size_limit=servers)
    with pytest.raises(DeliveryError, match=r"The message is .* MB"):
        send(server.table, max_size_mb=ours)
    assert not server.offered


answers = st.lists(st.sampled_from(["450 Later", "452 Too many", "421 Closing", "550 No"]), max_size=4)


@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(answers, answers, answers)
def test_whatever_the_server_refuses_each_recipient_ends_with_one_copy(serve, send, ann, bob, data):
    server, receipts = serve("none"), Receipts()
    server.at_rcpt, server.at_data = {ANN: list(ann), BOB: list(bob)}, list(data)
    for _ in range(len(ann + bob + data) + 1):
        try:
            send(server.table, receipts)
        except DeliveryError:
            assert not (server.inbox(ANN) and server.inbox(BOB))
    assert len(server.inbox(ANN)) == len(server.inbox(BOB)) == 1
