"""Normalise a text, so that differences that its reader can't see do not count."""

import unicodedata


def trimmed(text: str) -> str:
    return "\n".join(map(str.rstrip, text.split("\n")))


def composed(text: str) -> str:
    """Each accent as one character, even if it was typed as two."""
    return unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """Composed, and without the no-break spaces that pasting from a browser leaves."""
    text = composed(text).replace("\N{NO-BREAK SPACE}", " ")
    return text.replace("\N{NARROW NO-BREAK SPACE}", " ")
