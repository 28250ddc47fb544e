"""Starting and stopping the watch, which runs in a pane of its own."""

import shlex
import signal
import sys
from collections.abc import Mapping

from team.host import processes, termination
from team.host.mux.protocol import Failure, Launch, Pane
from team.host.processes import Process
from team.host.tags import WATCH_TAG
from team.lifecycle.journal import Journal
from team.lifecycle.plan import Outcome
from team.project import Project
from team.scheduler import Deadline, until_idle
from team.seats import environment
from team.seats.differences import has_watch
from team.seats.snapshot import Snapshot
from team.store import locks, state
from team.store.state import WatchRecord

_START_SECONDS = 30
_STOP_SECONDS = 10


def launch_of(project: Project, values: Mapping[str, str]) -> Launch:
    # -P keeps a `team.py` in the project from being run in our place.
    command = [sys.executable, "-P", "-m", "team", "watch", "--session", project.session]
    variables = environment.common(values) | environment.whereabouts(project.place, project.session)
    return Launch(WATCH_TAG, WATCH_TAG, str(project.place.root), shlex.join(command), (), variables)


def process_of(project: Project, snapshot: Snapshot) -> Process | None:
    """Our watch is known by its lock, whatever the state says. The original's holds none."""
    if pid := locks.holder(locks.watch_lock(project.place, project.session)):
        return processes.identify(pid)
    record = snapshot.session.get("watch")
    if record and "stamp" not in record and _runs_a_watch(record["pid"]):
        return processes.identify(record["pid"])
    return None


async def start(project: Project, snapshot: Snapshot, values: Mapping[str, str]) -> Outcome:
    """Started means that it has written its first heartbeat."""
    await until_idle()
    project.mux.close([pane for pane in snapshot.watch_panes if not pane.front])
    (pane,) = project.mux.open([launch_of(project, values)])
    if isinstance(pane, Failure):
        return Outcome("watch", "failed", f"did not start: {pane.cause}")
    deadline = Deadline(_START_SECONDS)
    while await deadline.lasts():
        if has_watch(project):
            if _record(project) not in (None, snapshot.session.get("watch")):
                return Outcome("watch", "ready", "started", pane.id)
        elif deadline.elapsed > 1 and _has_ended(project, pane):
            break
    return Outcome("watch", "failed", "did not start: run `team watch` to see why", pane.id)


def stop(project: Project, snapshot: Snapshot, journal: Journal) -> Outcome | None:
    """None if no watch was running."""
    if process := process_of(project, snapshot):
        termination.send_signal([process], signal.SIGTERM)
        if processes.await_exit([process], _STOP_SECONDS):
            return Outcome("watch", "failed", f"did not stop (pid {process.pid})")
    project.mux.close([pane for pane in snapshot.watch_panes if pane.tag])
    if _record(project):
        with journal.writing(), state.edit(project.place) as stored:
            state.session_of(stored, project.session).pop("watch", None)
    return Outcome("watch", "stopped", "stopped") if process else None


def _runs_a_watch(pid: int) -> bool:
    described = processes.describe(pid) if pid > 0 else None
    words = described.arguments if described else []
    return "watch" in words[1:] and any("team" in word for word in words[: words.index("watch")])


def _record(project: Project) -> WatchRecord | None:
    return state.read(project.place)["sessions"].get(project.session, {}).get("watch")


def _has_ended(project: Project, pane: Pane) -> bool:
    (now,) = project.mux.look([pane.id])
    return now is None or now.exit_status is not None
