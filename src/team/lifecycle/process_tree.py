"""A seat's processes: which one is its CLI, and which go when it is stopped.

Each function takes seats of the one host that it is given.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from team.host.protocol import Description, Process, System, Tree, stamps
from team.host.shell import SHELLS
from team.seats.view import SeatView
from team.store.paths import scratch_name
from team.store.seat_record import Launched


def of_seats(host: System, views: Sequence[SeatView]) -> list[list[Process]]:
    """The live processes below each seat's pane, with those that were recorded while it ran."""
    roots = _pane_pids(host, views)
    below = dict(zip(roots, host.trees(list(roots.values())), strict=True))
    living = set(host.living(list(chain(*map(_recorded, views)))))
    found = []
    for view in views:
        members = below.get(view.name, [])
        if view.occupant == "replaced":  # the pane is ours to close, and what has left it is not
            described = _described(host, _pids(members))
            own = {pid for pid, each in described.items() if each.session == roots[view.name]}
            members = [process for process in members if process.pid in own]
        found.append(list(dict.fromkeys([*members, *filter(living.__contains__, _recorded(view))])))
    return found


def trees_of(host: System, views: Sequence[SeatView]) -> list[Tree]:
    """What has to end with each seat."""
    pairs = zip(views, of_seats(host, views), strict=True)
    return [Tree(members, _roots(view)) for view, members in pairs]


def identify(host: System, views: Sequence[SeatView]) -> list[Launched]:
    """What to record of each running seat, so that its CLI is known again."""
    trees = of_seats(host, views)
    described = _described(host, _pids(chain(*trees)))
    return [_launched(view, each, described) for view, each in zip(views, trees, strict=True)]


def command_lines(host: System, views: Sequence[SeatView]) -> list[list[list[str]]]:
    """For each seat, the arguments of those processes of its CLI that still show theirs."""
    return _command_lines(host, views, list(map(_pids, of_seats(host, views))))


def front_command_lines(host: System, views: Sequence[SeatView]) -> list[list[list[str]]]:
    """`command_lines`, of only the processes that are in front in each pane."""
    return _command_lines(host, views, [view.require_pane().front for view in views])


def _command_lines(
    host: System, views: Sequence[SeatView], trees: Sequence[Sequence[int]]
) -> list[list[list[str]]]:
    described = _described(host, list(chain(*trees)))
    return [
        [
            each.arguments
            for each in _of_cli(view, pids, described)
            # A process that sets its own title leaves blanks where its arguments were.
            if not each.goes_by(SHELLS) and "".join(each.arguments[-1:]).strip()
        ]
        for view, pids in zip(views, trees, strict=True)
    ]


def running_elsewhere(host: System, views: Sequence[SeatView]) -> list[SeatView]:
    """Their records came along with a copied or moved project, and their panes are another's."""
    leaders = {
        process: view
        for view in views
        if view.pane is None and view.record and view.record.launched
        for process in _recorded(view)
        if process.pid == view.record.launched.shell
    }
    return [leaders[process] for process in host.on_terminals(list(leaders))] if leaders else []


def daemons(host: System, stopped: Sequence[SeatView]) -> list[str]:
    """A line on each process that detached itself from a seat, and runs on.

    They are not ended unasked: one may be the browser or the key agent that its owner now uses.
    """
    inherited = host.by_launch()
    seats = {
        process: view.name
        for view in stopped
        if view.launch
        for process in sorted({*_recorded(view), *inherited.get(scratch_name(view.launch), ())})
    }
    return [f"{seats[each]}: {runs_on(host, each)}" for each in host.living(list(seats))]


def runs_on(host: System, daemon: Process) -> str:
    (described,) = host.describe([daemon.pid])
    return (
        f"a process that it started ({described.name if described else 'unnamed'}) runs on"
        f", detached: pid {daemon.pid}; `team audit` gives the command that ends it"
    )


def from_stamps(known: Mapping[str, str]) -> list[Process]:
    return [Process(int(pid), stamp) for pid, stamp in known.items() if pid.isdecimal()]


def _roots(view: SeatView) -> list[int]:
    launched = view.record.launched if view.record else None
    recorded = [launched.shell, *launched.cli] if launched else []
    return [*recorded, view.pane.pid] if view.pane else recorded


def _recorded(view: SeatView) -> list[Process]:
    launched = view.record.launched if view.record else None
    return from_stamps(launched.stamps) if launched else []


def _pane_pids(host: System, views: Sequence[SeatView]) -> dict[str, int]:
    """By seat. tmux keeps a dead pane's pid, which is left out if it is another's by now."""
    pids = {view.name: view.pane.pid for view in views if view.pane}
    if dead := [view for view in views if view.pane and not view.pane.front]:
        for view, process in zip(dead, host.identify([pids[v.name] for v in dead]), strict=True):
            if process and process not in _recorded(view):
                del pids[view.name]
    return pids


def _pids(members: Iterable[Process]) -> list[int]:
    return [process.pid for process in members]


def _described(host: System, pids: Sequence[int]) -> dict[int, Description]:
    return {each.pid: each for each in host.describe(pids) if each}


def _of_cli(
    view: SeatView, pids: Sequence[int], described: Mapping[int, Description]
) -> list[Description]:
    profile = view.require_profile()
    known = (described[pid] for pid in pids if pid in described)
    return [process for process in known if process.goes_by({profile.binary, *profile.processes})]


def _launched(
    view: SeatView, members: Sequence[Process], described: Mapping[int, Description]
) -> Launched:
    pane, named = view.require_pane(), _of_cli(view, _pids(members), described)
    # A wrapper script may bear its CLI's name, and outlive it.
    proper = [process for process in named if not process.goes_by(SHELLS)]
    pids = [process.pid for process in proper[:1] or named]
    program = pane.programs[0] if pane.programs else ""
    return Launched(pane.pid, tuple(pids or pane.front), stamps(members), program)
