"""A request as the owner reads it, in `team answer` and in the dashboard."""

import unicodedata
from collections.abc import Iterator

from rich.cells import cell_len

from team.agents.signals import Request
from team.text import plural

_INVISIBLE_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_ROW, _SAME_ROW = "│ ", "┆ "
_LONG_ROWS = 15


def lines(request: Request, width: int | None = None) -> list[str]:
    """The whole request, with nothing that a terminal would obey or hide.

    Each row of it starts with a bar, so none can pass for a line of ours. A row that is wider than
    `width` goes on behind a broken bar.
    """
    text = "\n".join(filter(None, (request.command, request.details)))
    rows = [row for line in text.split("\n") for row in _rows(line, width)]
    if len(rows) > _LONG_ROWS:
        size = plural(text.count("\n") + 1, "line")
        rows.append(f"That is {size} and {len(text):,} characters; read it from its start.")
    if not request.is_whole:
        rows.append("That is only a part of it.")
    if not request.questions and any(char.isalpha() and not char.isascii() for char in text):
        rows.append("It holds letters outside ASCII, which may look like others.")
    return rows


def _rows(line: str, width: int | None) -> Iterator[str]:
    row, cells = _ROW, len(_ROW)
    for piece in map(_visible, line):
        size = cell_len(piece) or 1  # as the dashboard counts, which would cut off a wider row
        if width and cells + size > width:
            yield row
            row, cells = _SAME_ROW, len(_SAME_ROW)
        row, cells = row + piece, cells + size
    yield row


def _visible(char: str) -> str:
    if char == "\t":
        return "⇥"
    is_mark = unicodedata.category(char) in ("Mn", "Me")
    is_plain = char.isprintable() and not is_mark and char not in _INVISIBLE_LETTERS
    return char if is_plain else f"‹U+{ord(char):04X}›"
