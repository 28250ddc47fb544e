"""Tells a draft that was left in an input box from a message that `team` is typing there."""

from team.clock import wait_until
from team.project import Project
from team.screens.reading import Reading, Verdict
from team.seats import snapshot
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import locks

_TYPING_SECONDS = 1
_RECEIVING = Verdict(Reading.WORKING, "receiving a message")


def confirmed(project: Project, seen: Snapshot) -> Snapshot:
    """The snapshot, with a second look at each seat that held unsent text.

    One that a command is still typing into counts as working.
    """

    def is_typed_into(view: SeatView) -> bool:
        return locks.is_held(locks.keyboard_lock(project.place, project.session, view.name))

    drafts = [view for view in seen.running if view.reading == Reading.UNSENT]
    if not drafts:
        return seen
    wait_until(lambda: not any(map(is_typed_into, drafts)), _TYPING_SECONDS, pause=0.01)
    seats = dict(seen.seats)
    for view in snapshot.ask_hosts(project.hosts, drafts, snapshot.observe):
        is_receiving = view.reading == Reading.UNSENT and is_typed_into(view)
        seats[view.name] = view._replace(verdict=_RECEIVING) if is_receiving else view
    return seen._replace(seats=seats)
