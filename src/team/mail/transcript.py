"""What a seat's screen shows of a message and of the answer to it."""

import textwrap
from typing import NamedTuple

from team.mail import envelope
from team.mail.mailbag import Message
from team.screens.box import find_box
from team.screens.screen import Screen, pattern
from team.seats.keyboard import echo
from team.seats.view import SeatView


class TextAfter(NamedTuple):
    """The screen's text after a message, and whether the message itself shows."""

    text: str
    shows_message: bool  # otherwise the message has scrolled away, or never was there


def after(view: SeatView, message: Message) -> TextAfter:
    """The rows between the message and the input box; all above the box if it does not show."""
    if not (view.profile and view.pane and view.pane.capture):
        return TextAfter("", False)
    box = find_box(view.profile.box, Screen(view.pane.capture))
    above = box.above if box else ""
    ends = list(echo(envelope.ending(message)).finditer(above))
    rest = above[ends[-1].end() :].partition("\n")[2] if ends else above
    if ends and (next_message := pattern(f"^.*{envelope.HEADING}").search(rest)):
        rest = rest[: next_message.start()]
    for source in view.profile.decoration:  # blanked, so that the rows stay aligned
        rest = pattern(source).sub(lambda found: " " * len(found[0]), rest)
    return TextAfter(textwrap.dedent(rest).strip(), bool(ends))
