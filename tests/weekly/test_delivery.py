import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pcareport.errors import DeliveryError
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


def test_implicit_tls_against_a_starttls_port_names_the_settings(serve, send):
    with pytest.raises(DeliveryError, match=r"email\.security"):
        send(serve().table, security="tls")


def test_a_wrong_password_is_not_retried_or_shown(serve, send, waits, monkeypatch):
    server = serve()
    monkeypatch.setenv("SMTP_PASSWORD", "hunter2")
    with pytest.raises(DeliveryError, match="refused the login") as caught:
        send(server.table)
    assert "hunter2" not in str(caught.value)
    assert not any(waits)


def test_a_password_may_be_japanese(serve, send, monkeypatch):
    server = serve()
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
