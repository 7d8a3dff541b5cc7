"""How much room a text takes, for what chooses names and for what prints them."""

from unicodedata import east_asian_width


def length(text: str) -> int:
    """In Latin letters, of which a Japanese character takes two."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)
