"""A seat's processes: which one is its CLI, and ending those that outlive its pane."""

import os
import signal
from collections.abc import Mapping, Sequence

from team.host import census, processes
from team.host.processes import Process
from team.host.shell import SHELLS
from team.seats.view import SeatView
from team.store.paths import scratch_name
from team.store.state import Launched

_GRACE_SECONDS = 2


def of_seats(views: Sequence[SeatView]) -> list[list[Process]]:
    """The live processes below each seat's pane, with those that were recorded while it ran."""
    roots = {view.name: view.pane.pid for view in views if view.pane and _owns_its_pid(view)}
    below = dict(zip(roots, processes.families(roots.values()), strict=True)) if roots else {}
    families = []
    for view in views:
        recorded = filter(processes.is_alive, _recorded(view))
        families.append(list(dict.fromkeys([*below.get(view.name, ()), *recorded])))
    return families


def identify(views: Sequence[SeatView]) -> list[Launched]:
    """What to record of each running seat, so that its CLI is known again."""
    return [_launched(view, family) for view, family in zip(views, of_seats(views), strict=True)]


def runs_elsewhere(view: SeatView) -> bool:
    """Its record came along with a copied or moved project, and its pane is another server's."""
    first = view.record["launched"]["shell"] if view.record and "launched" in view.record else None
    leaders = (process for process in _recorded(view) if process.pid == first)
    return view.pane is None and any(map(processes.has_terminal, leaders))


def daemons(stopped: Sequence[SeatView]) -> list[str]:
    """A line on each process that detached itself from a seat, and runs on.

    They are not ended unasked: one may be the browser or the key agent that its owner now uses.
    """
    by_launch = census.processes_by_launch() if stopped else {}
    return [
        f"{view.name}: a process that it started runs on, detached: pid {process.pid}"
        "; `team audit` gives the command that ends it"
        for view in stopped
        if view.launch
        for process in by_launch.get(scratch_name(view.launch), ())
    ]


def stamps(family: Sequence[Process]) -> dict[str, str]:
    return {str(process.pid): process.stamp for process in family}


def from_stamps(known: Mapping[str, str]) -> list[Process]:
    return [Process(int(pid), stamp) for pid, stamp in known.items() if pid.isdecimal()]


def end(families: Sequence[Sequence[Process]]) -> list[list[Process]]:
    """End what is left of each family. Returns those that survive even SIGKILL."""
    left = [process for family in families for process in family if process.pid != os.getpid()]
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in left:
            processes.send_signal(process, number)
        left = processes.await_exit(left, _GRACE_SECONDS)
    return [[process for process in family if process in left] for family in families]


def _recorded(view: SeatView) -> list[Process]:
    launched = view.record.get("launched") if view.record else None
    return from_stamps(launched.get("stamps", {})) if launched else []


def _owns_its_pid(view: SeatView) -> bool:
    """tmux keeps a dead pane's pid, which may be a stranger's by now."""
    if view.pane is None:
        return False
    if view.pane.front:
        return True
    process = processes.identify(view.pane.pid)
    return process is None or process in _recorded(view)


def _launched(view: SeatView, family: Sequence[Process]) -> Launched:
    pane, profile = view.require_pane(), view.require_profile()
    names = {profile.binary, *profile.processes}
    described = (processes.describe(process.pid) for process in family)
    named = [process for process in described if process and process.names & names]
    # A wrapper script may bear its CLI's name, and outlive it.
    proper = [process for process in named if not process.names & SHELLS]
    pids = [process.pid for process in proper[:1] or named]
    return {
        "shell": pane.pid,
        "cli": pids or list(pane.front),
        "stamps": stamps(family),
        "program": pane.programs[0] if pane.programs else "",
    }
