"""One line of the doctor's report."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warn", "miss", "note"]
    text: str
    blocks: bool = False  # `up` and `add` refuse to run


def ok(text: str) -> Finding:
    return Finding("ok", text)


def warn(text: str) -> Finding:
    return Finding("warn", text)


def miss(text: str, *, blocks: bool = True) -> Finding:
    return Finding("miss", text, blocks)


def note(text: str) -> Finding:
    return Finding("note", text)
