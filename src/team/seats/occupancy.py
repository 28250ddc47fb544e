"""Whether the CLI that was recorded for a seat is what runs in its pane.

`processes` is imported late, since the usual case needs only what the multiplexer has told.
"""

from collections.abc import Collection
from typing import Literal

from team.host.mux.protocol import Pane
from team.host.shell import SHELLS
from team.host.tags import is_same_terminal
from team.screens.profile import Profile
from team.store.seat_record import READY, Launched, SeatRecord

# absent: no pane. gone: its CLI has left the pane. replaced: something else runs there.
Occupant = Literal["absent", "same", "gone", "replaced"]


def occupant_of(record: SeatRecord, pane: Pane, profile: Profile | None) -> Occupant:
    if not pane.front:
        return "gone"
    if not is_same_terminal(record, pane) or pane.exit_status is not None:
        return "replaced"
    names = {profile.binary, *profile.processes} if profile else set()
    if (launched := record.launched) is None:  # recorded before the original kept pids
        return "same" if names & {pane.agent, *pane.programs} else "replaced"
    if not launched.cli:  # it is still starting, or the state was lost
        return "gone" if record.progress is READY and _is_bare_shell(pane, names) else "same"
    if _runs_in_front(launched, pane) or _runs_behind(launched, pane):
        return "same"
    return "gone" if _is_bare_shell(pane, ()) else "replaced"


def is_suspended(record: SeatRecord, pane: Pane) -> bool:
    """A suspended CLI has left the front of its pane, and still holds its draft or its turn."""
    cli = record.launched.cli if record.launched else ()
    behind = set(cli) - set(pane.front)
    if not behind or pane.exit_status is not None or not is_same_terminal(record, pane):
        return False
    from team.host import processes

    return any(processes.is_suspended(pid, pane.pid) for pid in behind)


def _runs_in_front(launched: Launched, pane: Pane) -> bool:
    """A wrapper can `exec` a shell once its CLI has ended, and the pid stays."""
    program = pane.programs[0] if pane.programs else ""
    became_shell = program in SHELLS and launched.program not in (None, program)
    return not became_shell and any(pid in pane.front for pid in launched.cli)


def _runs_behind(launched: Launched, pane: Pane) -> bool:
    """The multiplexer sees only the front of the pane, and the CLI may run below a wrapper."""
    from team.host import processes

    stamps = launched.stamps
    behind = set(launched.cli) - set(pane.front)
    return any(processes.is_alive(processes.Process(p, stamps.get(str(p), ""))) for p in behind)


def _is_bare_shell(pane: Pane, cli_names: Collection[str]) -> bool:
    """A shell with nothing below it, unless it is the CLI itself that is a shell script."""
    if not SHELLS.intersection(pane.programs[:1]):
        return False
    from team.host import processes

    shell = processes.describe(pane.pid)
    is_cli = shell is not None and not shell.names.isdisjoint(cli_names)
    return not is_cli and processes.is_childless(pane.pid)
