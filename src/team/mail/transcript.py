"""What a seat's screen shows of a message and of the answer to it."""

import re
import textwrap
from typing import NamedTuple

from team.mail import envelope
from team.mail.mailbag import Message
from team.screens.box import find_box
from team.screens.screen import Screen, pattern
from team.seats.view import SeatView


class Sequel(NamedTuple):
    text: str
    shows_message: bool  # otherwise the message has scrolled away, or never was there


def after(view: SeatView, message: Message) -> Sequel:
    """The rows between the message and the input box; all above the box if it does not show."""
    if not (view.profile and view.pane and view.pane.capture):
        return Sequel("", False)
    box = find_box(view.profile.box, Screen(view.pane.capture))
    above = box.above if box else ""
    # A row may break anywhere in the id, and a CLI may draw an edge before the next one.
    wrapped_id = r"\W*".join(message.id)
    ends = list(re.finditer(rf"{wrapped_id}(?!\W*\)\W*:)[^\w\n]*$", above, re.MULTILINE))
    rest = above[ends[-1].end() :] if ends else above
    if ends and (next_message := pattern(f"^.*{envelope.HEADING}").search(rest)):
        rest = rest[: next_message.start()]
    return Sequel(textwrap.dedent(rest).strip(), bool(ends))
