"""The team file's regular expressions, which are spelled as in JavaScript, without flags."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

MAX_REPEATS = 100_000  # `regex` writes a counted repeat out in memory

_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[A-Za-z]|0[0-7]{0,2}|.|\Z)"
_QUANTIFIER = r"(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??"
_TOKEN = rf"(?s)\\k<\w+>|\\[1-9][0-9]*|{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?<?.|{_QUANTIFIER}|."
_BLANKS = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_SPELLINGS = {
    ".": r"[^\n\r\u2028\u2029]",
    "$": r"\Z",
    "[]": "(?!)",
    "[^]": r"[\s\S]",
    "{": r"\{",
    r"\s": f"[{_BLANKS}]",
    r"\S": f"[^{_BLANKS}]",
}


@cache
def compile(pattern: str) -> "regex.Pattern[str]":
    """Compile a pattern of the team file.

    Use its `search`, with a `timeout`. Raises ValueError if `pattern` is malformed.
    """
    import regex

    try:
        return regex.compile(_translate(pattern), regex.ASCII | regex.VERSION0)
    except (regex.error, RecursionError) as error:
        raise ValueError(getattr(error, "msg", "it is nested too deeply")) from None


def problem(pattern: str) -> str | None:
    """Why `pattern` is malformed. `re` vouches for most, which spares importing `regex`."""
    try:
        try:
            re.compile(_translate(pattern), re.ASCII)
        except (re.error, RecursionError, OverflowError):
            compile(pattern)
    except ValueError as error:
        return str(error)
    return None


def _translate(pattern: str) -> str:
    parts: list[str] = []
    after_quantifier, repeats = False, 1
    for token in (match[0] for match in re.finditer(_TOKEN, pattern)):
        is_quantifier = token[0] in "*+?{" and token != "{"
        if is_quantifier and after_quantifier:
            raise ValueError("nothing to repeat")
        if is_quantifier and token[0] == "{":
            least = int(token.strip("{}?").partition(",")[0]) or 1
            if parts[-1:] == [")"]:
                repeats *= least
            else:
                repeats += least
        if repeats > MAX_REPEATS:
            raise ValueError(f"its counted repeats come to more than {MAX_REPEATS:,}")
        after_quantifier = is_quantifier
        parts.append(_SPELLINGS.get(token) or _respell(token))
    return "".join(parts)


def _respell(token: str) -> str:
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token[0] == "\\":
        return _escape(token)
    if token == "[":
        raise ValueError('a "[" is not closed')
    if token[0] == "[":
        return _character_class(token[1:-1])
    if token.startswith("(?") and token[-1] not in ":=!":
        if token[2] != "<":
            raise ValueError(f'JavaScript has no "{token}" group, and flags can\'t be set')
        return f"(?P{token[2:]}"
    return token


def _escape(token: str) -> str:
    if token == "\\":
        raise ValueError("it ends in a backslash")
    if token[1] == "c" and len(token) == 3:
        return rf"\x{ord(token[2]) % 32:02x}"
    if len(token) > 2 or token[1] in "bBdDsSwWfnrtv0123456789":
        return token
    return re.escape(token[1])  # to JavaScript, `\A` and `\p` are just letters


def _character_class(body: str) -> str:
    """Only a hyphen between two single characters makes a range; all else is spelled literally."""
    negation = "^" if body.startswith("^") else ""
    member = rf"{_ESCAPE}|."
    parts = []
    for first, last in re.findall(rf"(?s)({member})(?:-({member}))?", body[len(negation) :]):
        has_set = any(end[:1] == "\\" and end[1] in "dDsSwW" for end in (first, last))
        hyphen = r"\-" if has_set else "-"
        parts.append(_member(first) + (hyphen + _member(last) if last else ""))
    return f"[{negation}{''.join(parts)}]"


def _member(token: str) -> str:
    if token == r"\s":
        return _BLANKS
    return _escape(token) if token[0] == "\\" else re.escape(token)
