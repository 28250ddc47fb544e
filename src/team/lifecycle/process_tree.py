"""A seat's processes: which one is its CLI, and which go when it is stopped."""

from collections.abc import Mapping, Sequence

from team.host import processes
from team.host.processes import Process
from team.host.shell import SHELLS
from team.host.termination import Tree
from team.seats.view import SeatView
from team.store.paths import scratch_name
from team.store.seat_record import Launched


def of_seats(views: Sequence[SeatView]) -> list[list[Process]]:
    """The live processes below each seat's pane, with those that were recorded while it ran."""
    roots = {view.name: view.pane.pid for view in views if view.pane and _owns_its_pid(view)}
    below = dict(zip(roots, processes.trees(roots.values()), strict=True))
    found = []
    for view in views:
        members = below.get(view.name, [])
        if view.occupant == "replaced":  # the pane is ours to close, and what has left it is not
            members = [p for p in members if processes.session_of(p.pid) == roots[view.name]]
        recorded = filter(processes.is_alive, _recorded(view))
        found.append(list(dict.fromkeys([*members, *recorded])))
    return found


def trees_of(views: Sequence[SeatView]) -> list[Tree]:
    """What has to end with each seat."""
    return [Tree(each, _roots(view)) for view, each in zip(views, of_seats(views), strict=True)]


def identify(views: Sequence[SeatView]) -> list[Launched]:
    """What to record of each running seat, so that its CLI is known again."""
    return [_launched(view, members) for view, members in zip(views, of_seats(views), strict=True)]


def runs_elsewhere(view: SeatView) -> bool:
    """Its record came along with a copied or moved project, and its pane is another server's."""
    first = view.record.launched.shell if view.record and view.record.launched else None
    leaders = (process for process in _recorded(view) if process.pid == first)
    return view.pane is None and any(map(processes.has_terminal, leaders))


def daemons(stopped: Sequence[SeatView]) -> list[str]:
    """A line on each process that detached itself from a seat, and runs on.

    They are not ended unasked: one may be the browser or the key agent that its owner now uses.
    """
    inherited = processes.by_launch() if stopped else {}
    return [
        f"{view.name}: {runs_on(process)}"
        for view in stopped
        if view.launch
        for process in sorted({*_recorded(view), *inherited.get(scratch_name(view.launch), ())})
        if processes.is_alive(process)
    ]


def runs_on(daemon: Process) -> str:
    return (
        f"a process that it started ({processes.name_of(daemon.pid)}) runs on"
        f", detached: pid {daemon.pid}; `team audit` gives the command that ends it"
    )


def from_stamps(known: Mapping[str, str]) -> list[Process]:
    return [Process(int(pid), stamp) for pid, stamp in known.items() if pid.isdecimal()]


def _roots(view: SeatView) -> set[int]:
    launched = view.record.launched if view.record else None
    recorded = {launched.shell, *launched.cli} if launched else set()
    return recorded | {view.pane.pid} if view.pane else recorded


def _recorded(view: SeatView) -> list[Process]:
    launched = view.record.launched if view.record else None
    return from_stamps(launched.stamps) if launched else []


def _owns_its_pid(view: SeatView) -> bool:
    """tmux keeps a dead pane's pid, which may be a stranger's by now."""
    if view.pane is None:
        return False
    if view.pane.front:
        return True
    process = processes.identify(view.pane.pid)
    return process is None or process in _recorded(view)


def _launched(view: SeatView, members: Sequence[Process]) -> Launched:
    pane, profile = view.require_pane(), view.require_profile()
    names = {profile.binary, *profile.processes}
    described = (processes.describe(process.pid) for process in members)
    named = [process for process in described if process and process.names & names]
    # A wrapper script may bear its CLI's name, and outlive it.
    proper = [process for process in named if not process.names & SHELLS]
    pids = [process.pid for process in proper[:1] or named]
    program = pane.programs[0] if pane.programs else ""
    return Launched(pane.pid, tuple(pids or pane.front), processes.stamps(members), program)
