"""`team watch`: look after a running team until told to stop."""

import os
from typing import NamedTuple

from team.commands.call import Call
from team.errors import Refused
from team.watch import singleton


class Watched(NamedTuple):
    """The result of `team watch`, once it has ended."""

    session: str
    reports: int


def run(call: Call, *, no_nudge: bool, no_notify: bool) -> Watched:
    project, pulse, watch = call.project, singleton.Pulse(), None
    _ = project.state  # now, since damage must not end the watch once `up` has said "started"
    try:
        with singleton.hold(project.place, project.session, pulse):
            if pulse.is_orphaned:  # `down` has closed the pane while we started
                raise singleton.Shutdown
            # `up` waits for the first heartbeat, so all that is slow to load comes after it.
            from team.watch.loop import WatchLoop

            if not pulse.is_supervised:  # away from its pane, it would pass for the owner
                call.keep_valid_copy()
            watch = WatchLoop(
                project, call.console, pulse, nudges=not no_nudge, notifies=not no_notify
            )
            watch.run()
    except Refused as refusal:
        # A supervisor would start us again and again beside a watch that was started by hand.
        if not (pulse.is_supervised and refusal.reason == "running"):
            raise
    if watch and watch.is_terminal_blocked:
        os._exit(0)  # an ordinary exit would wait to flush the output
    return Watched(project.session, watch.reporter.count if watch else 0)
