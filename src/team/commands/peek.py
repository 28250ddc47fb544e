"""`team peek`: a seat's screen, and how it is read."""

from pathlib import Path
from typing import NamedTuple

from team.commands.call import Call
from team.errors import Refused, TeamCommand
from team.screens.reading import Reading
from team.seats import snapshot
from team.seats.absence import absence
from team.store.files import write_atomic


class Peek(NamedTuple):
    """The result of `team peek`."""

    seat: str
    cli: str | None
    pane: str
    reading: Reading
    rule: str
    model: str | None
    title: str | None
    cursor: tuple[int, int] | None
    text: str
    saved: str | None


def run(call: Call, *, seat: str, save: str | None) -> Peek:
    view = snapshot.take(call.project, read=[seat]).reachable(seat)
    if view.pane is None or view.verdict is None:
        raise absence(view, TeamCommand("up"))
    if (capture := view.pane.capture) is None:
        raise Refused("unread", f"the screen of {seat} can't be read", "run this again")
    if save:
        write_atomic(Path(save).absolute(), capture.text.encode(errors="replace").decode())
    reading, rule, model = view.verdict
    return Peek(
        seat,
        view.profile.cli if view.profile else None,
        view.pane.id,
        reading,
        rule,
        str(model) if model else None,
        capture.title,
        capture.cursor,
        view.text,
        save,
    )
