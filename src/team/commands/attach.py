"""`team attach`: open the team's session in this terminal."""

import os
from typing import NamedTuple

from team.commands.call import Call
from team.errors import Refused, Repair, TeamCommand
from team.host.protocol import LOCAL
from team.seats import snapshot
from team.seats.absence import absence


class Attachment(NamedTuple):
    """The result of `team attach`."""

    session: str
    seat: str | None
    multiplexer: dict[str, str]
    attached: bool


def run(call: Call, *, seat: str | None) -> Attachment:
    project = call.project
    seen = snapshot.take(project, read=[])
    if not seen.is_running:
        raise Refused("not-running", f"session {project.session} is not running", TeamCommand("up"))
    view = seen.reachable(seat) if seat else None
    mux, pane = project.hosts[view.host if view else LOCAL].mux, view.pane if view else None
    if view and pane is None:
        raise absence(view, TeamCommand("add", view.name))
    where = {"name": mux.name, "socket": mux.socket}
    if not call.console.owns_output:  # with --json, say where the team is instead
        return Attachment(project.session, seat, where, attached=False)
    if pane:
        mux.focus(pane)
    if "TMUX" in os.environ and mux.name == "tmux":
        call.console.warn("inside your own tmux, press the prefix twice to reach the team's")
    if status := mux.attach():
        if view and view.host:  # `ssh` and `kubectl` also fail when their link is cut
            snapshot.take(project, read=[]).reachable(view.name)
        problem = f"{mux.name} could not attach (exit status {status})"
        repair = Repair(
            "if it does not know your terminal, run `TERM=xterm-256color {}`", TeamCommand("attach")
        )
        raise Refused("attach", problem, repair)
    return Attachment(project.session, seat, where, attached=True)
