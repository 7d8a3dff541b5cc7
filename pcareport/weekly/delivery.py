"""Getting one message to each recipient once, as far as SMTP allows."""

import re
import smtplib
from collections.abc import Callable
from time import sleep
from typing import TYPE_CHECKING, cast

from msgspec import Struct

from pcareport.errors import DeliveryError
from pcareport.weekly.failure import Failure
from pcareport.weekly.mail_settings import EmailSettings, mailbox
from pcareport.weekly.smtp import answer, connected, is_permanent

if TYPE_CHECKING:
    from pcareport.render.report import Report

RETRY_WAITS = (1, 3, 8)
# A server that takes the message and then falls silent would otherwise get a copy at every retry.
MOST_UNCONFIRMED = 2


class Receipts(Struct):
    """What has become of one message. Addresses are in lower case."""

    delivered: set[str] = set()
    unconfirmed: set[str] = set()
    """Handed to the server, which did not say whether it took it."""
    refused: dict[str, str] = {}
    """With the server's permanent answer."""

    @property
    def may_have_arrived(self) -> bool:
        return bool(self.delivered or self.unconfirmed)

    def lacking(self, settings: EmailSettings) -> list[str]:
        return [address for address in settings.recipients if address.lower() not in self.delivered]


def send_report(report: "Report", settings: EmailSettings) -> None:
    report.to_pdf()  # without an engine this fails, where `to_email` would attach the page instead
    message = report.to_email(settings.sender, settings.to, settings.cc, settings.workbook)
    deliver(message.as_bytes(), settings, Receipts())


def check_size(message: bytes, settings: EmailSettings) -> None:
    if len(message) > settings.max_size_mb * 1e6:
        raise DeliveryError(
            f'The message is {len(message) / 1e6:.3g} MB, over the {settings.max_size_mb:g} MB of "email.'
            f'max_size_mb", so it does not go to {", ".join(settings.recipients)}. Raise the limit, or leave '
            "out the workbook or some sections."
        )


def deliver(
    message: bytes, settings: EmailSettings, receipts: Receipts, save: Callable[[], None] = lambda: None
) -> None:
    """Send to those who lack it. `save` is called whenever `receipts` have news that a kill must not lose."""
    check_size(message, settings)
    sending = _Sending(message, settings, receipts, save)
    for wait in (0, *RETRY_WAITS):
        if not sending.waiting or sending.handovers_unconfirmed == MOST_UNCONFIRMED:
            break
        sleep(wait)
        try:
            with connected(settings) as server:
                sending.attempt(server)
        except Failure as failure:
            sending.reasons |= dict.fromkeys(sending.waiting, str(failure))
            if not failure.temporary:
                break
    if receipts.lacking(settings):
        raise DeliveryError(sending.account())


class _Sending:
    def __init__(
        self, message: bytes, settings: EmailSettings, receipts: Receipts, save: Callable[[], None]
    ) -> None:
        self.message, self.settings, self.receipts, self.save = message, settings, receipts, save
        self.waiting = receipts.lacking(settings)
        self.reasons: dict[str, str] = {}
        self.handovers_unconfirmed = 0

    def attempt(self, server: smtplib.SMTP) -> None:
        size, most = len(self.message), server.esmtp_features.get("size", "")
        if most.isdecimal() and 0 < int(most) < size:
            raise Failure(
                f"The message is {size / 1e6:.3g} MB, and the server takes {int(most) / 1e6:.3g} MB at most. "
                "Leave out the workbook or some sections."
            )
        untried = list(self.waiting)
        while untried:
            code, text = server.mail(
                mailbox(self.settings.sender).addr_spec, [f"SIZE={size}"] if most else []
            )
            if code != 250:
                raise smtplib.SMTPResponseException(code, text)
            accepted: set[str] = set()
            while untried:
                code, text = server.rcpt(untried[0])
                # The message may have all the recipients that it can take (RFC 5321, 4.5.3.1.10).
                # If the trouble is with this address instead, it shows again at the head of the next.
                if accepted and code in (452, 552):
                    break
                if self._is_accepted(address := untried.pop(0), code, text):
                    accepted.add(address.lower())
            if accepted:
                self._hand_over(server, accepted)

    def _is_accepted(self, address: str, code: int, text: bytes) -> bool:
        if code in (421, 530):  # about the connection, not the address
            raise smtplib.SMTPResponseException(code, text)
        self.receipts.refused.pop(address.lower(), None)
        if code in (250, 251):
            return True
        permanent = is_permanent(code) and not (code == 552 and re.search(rb"(?i)too many|5\.5\.3", text))
        advice = "Check the address." if permanent else "Try again later."
        self.reasons[address] = f'The server answered "{answer(code, text)}". {advice}'
        if permanent:
            self.waiting.remove(address)
            self.receipts.refused[address.lower()] = answer(code, text)
            self.save()
        return False

    def _hand_over(self, server: smtplib.SMTP, accepted: set[str]) -> None:
        receipts, before = self.receipts, self.receipts.unconfirmed
        receipts.unconfirmed = before | accepted
        self.save()
        self.handovers_unconfirmed += 1
        try:
            code, text = server.data(self.message)
        except smtplib.SMTPDataError as error:
            code, text = error.smtp_code, cast(bytes, error.smtp_error)
        if code == 250:
            receipts.delivered |= accepted
            self.waiting = [address for address in self.waiting if address.lower() not in accepted]
        if code == 250 or 400 <= code < 600:
            self.handovers_unconfirmed -= 1
            receipts.unconfirmed = before - receipts.delivered
            self.save()
        if code != 250:
            raise smtplib.SMTPResponseException(code, text)

    def account(self) -> str:
        alike: dict[tuple[str, str], list[str]] = {}
        for address in (lacking := self.receipts.lacking(self.settings)):
            fate = (
                "Perhaps not delivered" if address.lower() in self.receipts.unconfirmed else "Not delivered"
            )
            alike.setdefault((fate, self.reasons[address]), []).append(address)
        parts = [f"{fate} to {', '.join(who)}: {reason}" for (fate, reason), who in alike.items()]
        if reached := [address for address in self.settings.recipients if address not in lacking]:
            parts.append(f"Delivered to {', '.join(reached)}.")
        return " ".join(parts)
