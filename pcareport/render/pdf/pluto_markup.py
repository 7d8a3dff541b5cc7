"""The print page, rewritten where PlutoPrint lacks what the stylesheet asks for.

Patterns are enough to find the tags, because the templates escape all text.
"""

import re
from base64 import b64decode
from html import unescape

_SVG_IMAGE = re.compile(r'<img src="data:image/svg\+xml;base64,([^"]*)"([^>]*)>')
_SECTION = re.compile(
    r'(?P<start><section id="(?P<id>[\w-]+)"[^>]*>\s*<h2)(?P<rest>[^>]*>(?P<title>.*?)</h2>)', re.S
)
# Japanese breaks anywhere as it is.
_TAG_OR_LONG_WORD = re.compile(
    r"(<(style|svg|title)\b.*?</\2>|<[^>]*>)|[^\s<\u3000-\u9fff\uff00-\uffef]{24,}", re.S
)
_OPENING = re.compile(r"\s*<(\w+)[^>]*>")
_HEADING = re.compile(r'<h[23]\b|<p class="[^"]*\blead-in\b')
# These may be taller than what is left of a page, and are meant to break.
_LONG = re.compile(r'<(section|nav)\b|<div class="table"')


def adapted(html: str) -> str:
    html = _with_inline_formulas(_with_long_words_marked(html))
    return _with_headings_kept(_with_links_to_headings(html))


def section_titles(html: str) -> list[tuple[str, str]]:
    """The id and the heading's text of each section that starts with one."""
    return [(found["id"], unescape(re.sub("<.*?>", "", found["title"]))) for found in _SECTION.finditer(html)]


def _with_links_to_headings(html: str) -> str:
    """A section would be its link's target on every page that it covers, so its heading is instead."""
    for name, _ in section_titles(html):
        html = html.replace(f'<a href="#{name}"', f'<a href="#to-{name}"')
    return _SECTION.sub(r'\g<start> id="to-\g<id>"\g<rest>', html)


def _with_long_words_marked(html: str) -> str:
    """`overflow-wrap` would split any word that follows a tag near a line's end, so only these get it."""
    return _TAG_OR_LONG_WORD.sub(lambda found: found[1] or f"<long-word>{found[0]}</long-word>", html)


def _with_inline_formulas(html: str) -> str:
    """An SVG image cannot see the page's fonts, so one with text goes into the page."""

    def inline(image: re.Match[str]) -> str:
        svg = b64decode(image[1]).decode(errors="replace")
        return svg.replace("<svg", f"<svg{image[2]}", 1) if 'font-family="pca-' in svg else image[0]

    return _SVG_IMAGE.sub(inline, html)


def _with_headings_kept(html: str) -> str:
    """For `break-after: avoid`: headings share a box with what follows, or else reserve room below them."""
    parts, done = [], 0
    while heading := _HEADING.search(html, done):
        end, kind = heading.start(), "together"
        while following := _OPENING.match(html, end):
            if _LONG.match(tag := following[0].lstrip()):
                kind = "before-long"
                break
            end = _end_of(following, html)
            if not _HEADING.match(tag):
                break
        end = max(end, heading.end())
        parts += [
            html[done : heading.start()],
            f'<div class="{kind}">',
            html[heading.start() : end],
            "</div>",
        ]
        done = end
    return "".join([*parts, html[done:]])


def _end_of(opening: re.Match[str], html: str) -> int:
    """Where the element ends; for one that is never closed, such as an image, where its tag does."""
    depth = 1
    for tag in re.compile(rf"<(/?){opening[1]}\b[^>]*>").finditer(html, opening.end()):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return opening.end()
