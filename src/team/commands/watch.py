"""`team watch`: look after a running team until told to stop."""

from typing import NamedTuple

from team.commands.call import Call
from team.watch import singleton


class Watched(NamedTuple):
    session: str
    reports: int


def run(call: Call, *, no_nudge: bool, no_notify: bool) -> Watched:
    project, watch = call.project, None
    _ = project.state  # now, since damage must not end the watch once `up` has said "started"
    with singleton.hold(project.place, project.session):
        # `up` waits for the first heartbeat, so all that is slow to load comes after it.
        from team.watch.loop import Watch

        call.keep_valid_copy()
        watch = Watch(project, call.console, nudges=not no_nudge, notifies=not no_notify)
        watch.run()
    return Watched(project.session, watch.reporter.count if watch else 0)
