"""Which request a seat waits at, and how it is shown to the owner. Pure."""

import unicodedata
from collections.abc import Iterator

from team.agents.signals import Question, Request, Signals
from team.screens.dialogs import Answering, Shown
from team.screens.screen import pattern
from team.text import plural

_LETTERS_ABOVE = 400  # of the transcript, which tell a dialog from an earlier one just like it
_TIMER_OR_GAP = r"\b(?:[\d.]+[hms])+\b|\W"
_INVISIBLE_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_ROW, _SAME_ROW = "│ ", "┆ "
_LONG_ROWS = 15


def on_screen(answering: Answering, screen: str, said: Signals, launch: str) -> Request | None:
    """The request that a key would answer now.

    The CLI's own word for it is whole, so that counts where the dialog can be no other request.
    """
    if (shown := answering.shown(screen)) is None:
        return None
    told = [each for each in said.requests if each.route == "key" and _is_shown(each, shown)]
    if len({(each.command, each.details) for each in told}) == 1:
        details = filter(None, (told[-1].details, shown.details))
        return told[-1]._replace(details="\n".join(details))
    if answering.only_if_told:
        return None

    from hashlib import sha256

    turn = said.last_turn.id if said.last_turn else ""
    above = pattern(_TIMER_OR_GAP).sub("", shown.above)[-_LETTERS_ABOVE:]
    seen = (launch, turn, above, shown.tool, shown.command, shown.details, shown.choices)
    request_id = sha256(ascii(seen).encode()).hexdigest()[:8]
    is_whole = bool(shown.command) and not shown.is_cut
    request = Request(request_id, shown.tool, shown.command, (), shown.details, "key", is_whole)
    if not shown.choices:
        return request
    choices = (f"  {number}. {choice}" for number, choice in enumerate(shown.choices, 1))
    question = Question(shown.command, shown.choices, takes_text=False)
    return request._replace(command="\n".join((shown.command, *choices)), questions=(question,))


def _is_shown(told: Request, shown: Shown) -> bool:
    """Rows break anywhere, so spaces don't count. A dialog may name the tool alone."""
    whole, part = "".join(told.command.split()), "".join(shown.command.split())
    is_same = whole.startswith(part) if shown.is_cut or not part else whole == part
    return told.tool == shown.tool and is_same


def title(request: Request) -> str:
    """All that a log or a notification may say of it."""
    return f"{request.tool}, request {request.id}"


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
        size = len(piece) + (unicodedata.east_asian_width(piece[0]) in "WF")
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
