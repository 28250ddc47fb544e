"""Whether the CLI that was recorded for a seat is what runs in its pane."""

from collections.abc import Collection
from typing import Literal

from team.host.multiplexer import Pane
from team.host.protocol import Occupancy, Process
from team.host.shell import SHELLS
from team.host.tags import is_same_terminal
from team.screens.profile import Profile
from team.store.seat_record import READY, Launched, SeatRecord

# absent: no pane. gone: its CLI has left the pane. replaced: something else runs there.
# unreachable: its host does not answer, so it may be any of those.
Occupant = Literal["absent", "same", "gone", "replaced", "unreachable"]


def cli_of(record: SeatRecord) -> tuple[Process, ...]:
    """The processes that were recorded as the seat's CLI."""
    if (launched := record.launched) is None:
        return ()
    return tuple(Process(pid, launched.stamps.get(str(pid), "")) for pid in launched.cli)


def occupant_of(
    record: SeatRecord, pane: Pane, occupancy: Occupancy, profile: Profile | None
) -> Occupant:
    if not pane.front:
        return "gone"
    if not is_same_terminal(record, pane) or pane.exit_status is not None:
        return "replaced"
    names = {profile.binary, *profile.processes} if profile else set()
    if (launched := record.launched) is None:  # recorded before the original kept pids
        return "same" if names & {pane.agent, *pane.programs} else "replaced"
    if not launched.cli:  # it is still starting, or the state was lost
        return "gone" if record.progress is READY and _is_vacant(occupancy, names) else "same"
    if _runs_in_front(launched, pane) or occupancy.runs_behind:
        return "same"
    return "gone" if _is_vacant(occupancy, ()) else "replaced"


def is_suspended(record: SeatRecord, pane: Pane, occupancy: Occupancy) -> bool:
    """Whether the seat's CLI is stopped, as by Ctrl-Z.

    A suspended CLI has left the front of its pane, and still holds its draft or its turn.
    """
    return occupancy.is_suspended and is_same_terminal(record, pane)


def _runs_in_front(launched: Launched, pane: Pane) -> bool:
    """A wrapper can `exec` a shell once its CLI has ended, and the pid stays."""
    program = pane.programs[0] if pane.programs else ""
    became_shell = program in SHELLS and launched.program not in (None, program)
    return not became_shell and any(pid in pane.front for pid in launched.cli)


def _is_vacant(occupancy: Occupancy, cli_names: Collection[str]) -> bool:
    """A shell with nothing below it, unless it is the CLI itself that is a shell script."""
    return occupancy.bare_shell is not None and set(cli_names).isdisjoint(occupancy.bare_shell)
