"""Starting and stopping the watch, which runs on this machine in a pane of its own."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from team.errors import Refused
from team.host.multiplexer import Failure, Launch, Pane
from team.host.protocol import Process, System
from team.host.tags import WATCH_TAG
from team.lifecycle.journal import Journal
from team.lifecycle.plan import Outcome
from team.project import Project
from team.scheduler import Deadline, until_idle
from team.seats import environment
from team.seats.differences import has_watch, watch_lacks_our_agent, watch_problem
from team.seats.snapshot import Snapshot, take
from team.store import locks, state, status_socket
from team.store.state import WatchRecord

_START_SECONDS = 30
_STOP_SECONDS = 5  # for each signal
_SUPERVISOR = Path(__file__).parents[1] / "watch/supervisor.py"


def launch_of(project: Project, values: Mapping[str, str]) -> Launch:
    command = [sys.executable, "-I", "-S", str(_SUPERVISOR), str(project.place.log)]
    command += ["--session", project.session]
    variables = environment.for_watch(values)
    variables |= environment.team_variables(project.place, project.session)
    root, line = str(project.place.root), shlex.join(command)
    return Launch(WATCH_TAG, WATCH_TAG, root, line, (), variables, needs_last_words=False)


def process_of(project: Project, snapshot: Snapshot) -> Process | None:
    """The watch's process.

    Our watch is known by its lock, whatever the state says. The original's holds none.
    """
    if process := _lock_holder(project):
        return process
    here, record = project.hosts.local, snapshot.session.get("watch")
    if record and "stamp" not in record and _runs_a_watch(here, record["pid"]):
        return here.identify([record["pid"]])[0]
    return None


def is_sound(project: Project, snapshot: Snapshot) -> bool:
    """Whether a watch runs and has not fallen silent, with our code and our SSH agent."""
    if watch_problem(project, snapshot) or watch_lacks_our_agent(project):
        return False
    had_pane = locks.is_held(locks.watch_pane_lock(project.place, project.session))
    if had_pane and not any(map(_is_supervising, snapshot.watch_panes)):
        return False  # it is about to end, as after its multiplexer was killed
    return locks.is_held(locks.watch_code_lock(project.place, project.session))  # the slow question


async def start(project: Project, snapshot: Snapshot, values: Mapping[str, str]) -> Outcome:
    """Start a watch in place of any that runs.

    Started means that it has written its first heartbeat.
    """
    await until_idle()
    former = process_of(project, snapshot)
    panes = [pane for pane in snapshot.watch_panes if _is_supervising(pane) or not pane.front]
    if survivor := _end(project, former, panes):
        return Outcome("watch", "failed", f"the earlier one did not stop (pid {survivor.pid})")
    (pane,) = project.hosts.local.mux.open([launch_of(project, values)])
    if isinstance(pane, Failure):
        return Outcome("watch", "failed", f"did not start: {pane.cause}")
    deadline = Deadline(_START_SECONDS)
    while await deadline.lasts():
        if has_watch(project):
            if _record(project) not in (None, snapshot.session.get("watch")):
                return Outcome("watch", "ready", "replaced" if former else "started", pane.id)
        elif deadline.elapsed > 1 and _has_ended(project, pane):
            break
    return Outcome("watch", "failed", "did not start: run `team watch` to see why", pane.id)


def reopen(project: Project) -> bool:
    """For a watch that has lost its pane: open one for its successor. Not while a command runs."""
    if (lock := locks.try_lock(locks.run_lock(project.place, project.session))) is None:
        return False
    try:
        if not (seen := take(project, read=())).needs_watch:
            return False
        project.hosts.local.mux.close([pane for pane in seen.watch_panes if not pane.front])
        (pane,) = project.hosts.local.mux.open([launch_of(project, os.environ)])
    finally:
        os.close(lock)
    if isinstance(pane, Failure):
        raise Refused("watch", f"its pane can't be opened again: {pane.cause}")
    return True


def stop(project: Project, snapshot: Snapshot, journal: Journal) -> Outcome | None:
    """Stop the watch. None if no watch was running."""
    process = process_of(project, snapshot)
    if survivor := _end(project, process, [pane for pane in snapshot.watch_panes if pane.tag]):
        return Outcome("watch", "failed", f"did not stop (pid {survivor.pid})")
    if _record(project):
        with journal.writing(), state.edit(project.place) as stored:
            state.session_of(stored, project.session).pop("watch", None)
    with suppress(OSError):  # a watch that was killed has left it
        os.unlink(status_socket.path_for(project.place.root))
    was_running = process or any(map(_is_supervising, snapshot.watch_panes))
    return Outcome("watch", "stopped", "stopped") if was_running else None


def _end(project: Project, watch: Process | None, panes: Sequence[Pane]) -> Process | None:
    """End the watch and its supervisor, and close their panes. Returns a watch that lives on."""
    here = project.hosts.local
    pids = [pid for pane in panes if _is_supervising(pane) for pid in pane.front]
    supervisors = list(filter(None, here.identify(pids)))
    # The watch may be killed at any instant and lose nothing, so one that hangs is.
    if watch and here.kill([watch], _STOP_SECONDS):
        return watch
    if project.hosts.addresses:
        from team.host.far.client import drop_borrowed

        drop_borrowed()
    here.mux.close(panes)
    here.living(supervisors, _STOP_SECONDS)
    # One that the supervisor had started meanwhile. Any later one sees that it is alone, and ends.
    latest = _lock_holder(project)
    return latest if latest and here.kill([latest], _STOP_SECONDS) else None


def _lock_holder(project: Project) -> Process | None:
    pid = locks.holder(locks.watch_lock(project.place, project.session))
    return project.hosts.local.identify([pid])[0] if pid else None


def _is_supervising(pane: Pane) -> bool:
    return bool(pane.tag) and pane.exit_status is None


def _runs_a_watch(here: System, pid: int) -> bool:
    (described,) = here.describe([pid])
    words = described.arguments if described else []
    return "watch" in words[1:] and any("team" in word for word in words[: words.index("watch")])


def _record(project: Project) -> WatchRecord | None:
    return state.read_session(project.place, project.session).get("watch")


def _has_ended(project: Project, pane: Pane) -> bool:
    (now,) = project.hosts.local.mux.look([pane.id])
    return now is None or now.exit_status is not None
