"""`team watch`: look after a running team until told to stop."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from team.commands.call import Call
from team.errors import Refused
from team.host import far
from team.store import state
from team.store.paths import Place
from team.watch import singleton

Service = Callable[[Place, str], AbstractContextManager[None]]  # lasts as long as a session's watch


class Watched(NamedTuple):
    """The result of `team watch`, once it has ended."""

    session: str
    reports: int


def run(call: Call, *, no_nudge: bool, no_notify: bool, beside: Service) -> Watched:
    pulse, watch = singleton.Pulse(), None
    far.is_holder = True
    # `up` has just read the team file, and names the session, so ours can be read later.
    session = call.session if pulse.is_supervised and call.session else call.project.session
    stored = state.read(call.place)  # now: damage must not end a watch that `up` called started
    try:
        with suppress(singleton.Shutdown), singleton.hold(call.place, session, pulse):
            # `up` waits for the first heartbeat, so all that is slow to load comes after it.
            from team.watch.loop import WatchLoop

            call.project.state = stored
            if not pulse.is_supervised:  # away from its pane, it would pass for the owner
                call.keep_valid_copy()
            watch = WatchLoop(
                call.project, call.console, pulse, nudges=not no_nudge, notifies=not no_notify
            )
            with beside(call.place, session):
                watch.run()
    except Refused as refusal:
        # A supervisor would start us again and again beside a watch that was started by hand.
        if not (pulse.is_supervised and refusal.reason == "running"):
            raise
    if watch and watch.is_terminal_blocked:
        os._exit(0)  # an ordinary exit would wait to flush the output
    return Watched(session, watch.reporter.count if watch else 0)
