"""A report as an email: page one in the body, the rest attached."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import formataddr, formatdate, make_msgid, parseaddr

from pcareport.errors import OptionError
from pcareport.plot.canvas import Plot
from pcareport.plot.image import as_png
from pcareport.render.content import Content
from pcareport.text.lines import elide

KEY_PLOT = "key-plot@pcareport.invalid"
LONGEST_SUBJECT = 250
TYPES = {
    ".pdf": ("application", "pdf"),
    ".html": ("text", "html"),
    ".xlsx": ("application", "vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}


@dataclass(frozen=True)
class _MailedPage:
    """What the summary template sees as `page` in a message."""

    mailed: str = KEY_PLOT
    brevity: int = 0
    key_height: None = None
    printed: bool = False
    pictures: dict[str, bytes] = field(default_factory=dict)
    """By content ID."""

    def attach(self, picture: Plot | bytes) -> str:
        """The address of a plot or a PNG within the message."""
        name = f"picture-{len(self.pictures) + 1}@pcareport.invalid"
        self.pictures[name] = picture if isinstance(picture, bytes) else as_png(picture)
        return f"cid:{name}"


def compose(
    content: Content,
    attachments: Mapping[str, bytes],
    filename: str | None,
    sender: str | None,
    to: Sequence[str],
    cc: Sequence[str],
) -> EmailMessage:
    """`attachments` are by suffix."""
    # Without 7bit, Japanese is sent as raw bytes, which not every relay passes. The newer way of folding
    # long headers loses spaces and quotes, so these are encoded the older way and left as they are.
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit", refold_source="none"))
    subject = content.translate.plain(
        "message.subject", title=elide(content.title, 80), verdict=content.verdict
    )
    message.set_raw(
        "Subject", Header(_literal(elide(subject, LONGEST_SUBJECT)), header_name="Subject").encode()
    )
    for header, addresses in (("From", [sender] if sender else []), ("To", to), ("Cc", cc)):
        if addresses:
            message.set_raw(header, ",\n ".join(_address(header, address) for address in addresses))
    message["Date"] = formatdate(localtime=True)
    domain = parseaddr(sender or "")[1].rpartition("@")[2]
    message["Message-ID"] = make_msgid(domain=domain or "pcareport.invalid")

    message.set_content(content.fill("message.txt"))
    page = _MailedPage()
    html = content.fill("message.html", page=page, **content.visuals)
    if plot := content.key_plot():
        page.pictures[KEY_PLOT] = as_png(plot)
    # Neither Outlook nor Gmail knows <bdi>. Users' text is escaped, so these are the translator's own.
    message.add_alternative(
        html.replace("<bdi>", '<span dir="auto">').replace("</bdi>", "</span>"), subtype="html"
    )
    if body := message.get_body(("html",)):
        for name, picture in page.pictures.items():
            body.add_related(picture, "image", "png", cid=f"<{name}>", disposition="inline")
    stem = re.sub(r'[\\/:*?"<>|]', "_", elide(filename or content.title, 100)).strip(". ") or "report"
    for suffix, attached in attachments.items():
        message.add_attachment(attached, *TYPES[suffix], filename=stem.removesuffix(".pdf") + suffix)
    return message


def _address(header: str, given: str) -> str:
    name, address = parseaddr(given)
    if "@" not in address or not address.isascii() or len(given.splitlines()) > 1:
        raise OptionError(f"{header} needs addresses like name@example.com, not {given!r}.")
    return formataddr((_literal(name), address))


def _literal(text: str) -> str:
    """The email package would decode a user's =?utf-8?...?=, which can hide a line break."""
    return text.replace("=?", "= ?")
