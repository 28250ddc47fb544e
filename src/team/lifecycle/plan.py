"""A plan is data. `--dry-run` prints the very value that a real run applies."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from team.errors import TeamError
from team.host.protocol import LOCAL, HostName
from team.lifecycle.conversations import Conversation
from team.roster.model import Seat
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.seat_record import Recovery, Temporary

AWAITS_TASK = "starts when it has a task"


class Start(NamedTuple):
    """One launch of one seat."""

    seat: Seat
    id: str  # a UUID, which is also the id of a fresh conversation where we may choose that
    resumes: Conversation | None = None
    why_fresh: str | None = None  # why a conversation that was wanted can't be resumed
    temporary: Temporary | None = None
    worktree: Path | None = None
    without: frozenset[str] = frozenset()  # the parts of its integration that its CLI has refused
    has_worked: bool = False  # a temporary seat that is brought back may have reached its end
    task: str | None = None  # of the board; `worktree` is its worktree
    recovery: Recovery | None = None  # the watch tries again if this launch fails
    far_folder: str | None = None  # where a far seat starts
    far_variables: Mapping[str, str] = {}  # those that go with that folder


class SeatPlan(NamedTuple):
    """What happens to one seat, in the order of the fields."""

    view: SeatView
    # exit: ask it to. close: its pane, if it still shows the same. abandon: its pane, regardless.
    stop: Literal["exit", "close", "abandon"] | None = None
    abandon_on_failure: bool = False  # abandon it if its exit fails
    spares_turn: bool = False  # but not if it is found working
    start: Start | None = None
    finish: bool = False  # carry on a launch that an earlier run left half done
    adopt: bool = False  # bring the state and the ledger in line with a running seat
    awaits_task: bool = False  # its launch is left to the watch
    vacates: bool = False  # it has a pod that it never ran in, and no longer needs
    skip: str | None = None  # why it is left as it is
    refused: str | None = None  # why it can't be launched
    recovery: Recovery | None = None  # the watch's try that this is

    @property
    def name(self) -> str:
        return self.view.name

    @property
    def comes_back(self) -> bool:
        """It is stopped only to move to a task, and will go on with this conversation later."""
        return bool(self.start and self.start.task and not self.view.task)


class Plan(NamedTuple):
    """What one command will do to the seats, the watch and the session."""

    snapshot: Snapshot  # what it was made from
    seats: Sequence[SeatPlan] = ()
    refusals: Sequence[TeamError] = ()  # any of them stops the whole run
    watch: Literal["start", "stop"] | None = None
    needs_records: bool = True  # else it goes on where nothing can be written
    values: Mapping[str, str] = {}  # the owner's variables, which no view may print

    @property
    def launches(self) -> list[Start]:
        return [seat.start for seat in self.seats if seat.start]

    @property
    def starts_session_on(self) -> list[HostName]:
        """The hosts that it launches on without the session running there. The watch needs ours."""
        wanted = [start.seat.host for start in self.launches]
        if wanted or self.watch == "start":
            wanted.insert(0, LOCAL)
        known = {*self.snapshot.running_on, *self.snapshot.unreachable}
        return [host for host in dict.fromkeys(wanted) if host not in known]

    @property
    def stops_session(self) -> bool:
        """Whether the session is stopped: after the watch, and only if nothing is left in it."""
        return self.snapshot.is_running and self.watch == "stop"


class Outcome(NamedTuple):
    """What became of one seat, of the watch or of the session."""

    seat: str
    status: Literal["ready", "stopped", "skipped", "left-out", "failed"]
    detail: str  # completes "<seat>: "
    pane: str | None = None

    @property
    def falls_short(self) -> bool:
        return self.status in ("left-out", "failed")

    def __str__(self) -> str:
        return f"{self.seat}: {self.detail}"
