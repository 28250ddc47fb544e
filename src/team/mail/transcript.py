"""What a seat's screen shows of a message and of the answer to it."""

import textwrap
from typing import NamedTuple

from team.mail import envelope
from team.mail.mailbag import Message
from team.screens.box import find_box
from team.screens.screen import Screen, pattern
from team.seats.keyboard import echo
from team.seats.view import SeatView

# Gemini CLI's: in the margin of a reply's first row, and around a message in true colour.
_REPLY_MARKER = "^✦ "
_EDGE = "^[▀▄]+$"
_TOP_OF_BOX = r"^─+\s*\Z"  # Codex's, where the box is found by its prompt alone


class Sequel(NamedTuple):
    text: str
    shows_message: bool  # otherwise the message has scrolled away, or never was there


def after(view: SeatView, message: Message) -> Sequel:
    """The rows between the message and the input box; all above the box if it does not show."""
    if not (view.profile and view.pane and view.pane.capture):
        return Sequel("", False)
    box = find_box(view.profile.box, Screen(view.pane.capture))
    above = pattern(_TOP_OF_BOX).sub("", box.above) if box else ""
    ends = list(echo(envelope.ending(message)).finditer(above))
    rest = above[ends[-1].end() :].partition("\n")[2] if ends else above
    if ends and (next_message := pattern(f"^.*{envelope.HEADING}").search(rest)):
        rest = rest[: next_message.start()]
    unmarked = pattern(_REPLY_MARKER).sub("  ", pattern(_EDGE).sub("", rest))
    return Sequel(textwrap.dedent(unmarked).strip(), bool(ends))
