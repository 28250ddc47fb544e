"""What `team` needs from the machine that a seat runs on.

Calls take many items and answer each in order, so a whole team costs one round trip. Their
arguments and results are plain data that survives JSON. Pane ids, pids, paths and times belong to
the host that gave them, and mean nothing on another. Any call may raise `Unreachable`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from team.agents.protocol import Additions, Setup, Startup
from team.agents.signals import Decision, Signals
from team.agents.spending import Allowance, Spending
from team.host.multiplexer import Failure, Multiplexer, Pane
from team.host.process_facts import Census as Census
from team.host.process_facts import Description as Description
from team.host.process_facts import Process as Process

HostName = str | None
LOCAL: HostName = None  # this machine, which a record, a tag or a fact leaves unnamed


class Tree(NamedTuple):
    """The processes of one launch or run."""

    members: Sequence[Process]  # parents first
    roots: Sequence[int] = ()  # what we launched. Their terminal sessions are ours throughout


class Program(NamedTuple):
    """A short question to a program. It runs in the home, so that no project's settings load."""

    command: Sequence[str]
    environment: Mapping[str, str]
    seconds: float


class ProgramOutput(NamedTuple):
    """How a program ended, and what it printed."""

    status: int | None  # None if it did not start, or did not end in time
    output: str  # its first few kilobytes


class Figures(NamedTuple):
    """What a machine has to spare. A gauge that can't be read is None."""

    at: float  # seconds since the epoch
    load: float | None = None  # over one minute, per core
    memory: float | None = None  # percent available
    disk: float | None = None  # bytes, like the rest
    swap_free: float | None = None  # None on a machine without swap
    swap_used: float | None = None


class Lobby(NamedTuple):
    """The lobby, as a host finds it."""

    path: str  # as people write it
    fault: str | None  # why no seat may start there, with the repair
    holds: Sequence[str] | None = None  # the allowed files in it; None if it is yet to be made


class Site(NamedTuple):
    """What a far host gives a launch in place of the owner's home and shell."""

    home: str
    variables: Mapping[str, str]  # of a login shell there, but for the secrets that nobody named
    names: Sequence[str]  # of all that shell's variables
    relay: str | None = None  # the program that stands for `team` there


class LineCheck(NamedTuple):
    """A launch line, and where it would run."""

    line: str
    binary: str  # its CLI's
    path: str  # its `PATH`
    folder: str | None  # None if that is yet to be made
    root: str | None = None  # the project's, where its author may have meant it to run


class LineFault(NamedTuple):
    """What is wrong with a launch line, or why that can't be told."""

    level: Literal["miss", "warn", "note"]
    text: str


class SeatCall(NamedTuple):
    """What a far seat's `team` asks of the owner's."""

    id: str
    terminal: str  # of the pane that it was asked from
    request: str | None  # None once the caller has left


class Target(NamedTuple):
    """What to observe of one seat. Without a pane, the multiplexer is not asked."""

    pane: str | None = None  # its id
    launch: str | None = None  # whose signals to read
    cli: tuple[Process, ...] = ()  # as they were recorded
    has_started: bool = False  # so a shell in its pane may be all that is left
    reads_screen: bool = True


class Occupancy(NamedTuple):
    """What the process table adds to a pane, since a multiplexer sees only the pane's front."""

    runs_behind: bool = False  # a process of the CLI lives on, as below a wrapper
    is_suspended: bool = False  # one is stopped in that pane, as by Ctrl-Z
    bare_shell: tuple[str, ...] | None = None  # the names of a shell with nothing below it


class SeatObservation(NamedTuple):
    """One seat's pane, occupant and signals at one moment."""

    pane: Pane | None  # None if it is gone
    occupancy: Occupancy = Occupancy()
    signals: Signals = Signals()  # read after the screen. Their `now` is the host's clock


class Observation(NamedTuple):
    """All that one look at a host has shown."""

    seats: list[SeatObservation]
    panes: list[Pane] | None = None  # None if the session is not running, or was not listed
    cause: str | None = None  # why no seat can be running there, as when a pod was evicted


class LastWords(NamedTuple):
    """All that a launch's scratch folder knows."""

    signals: Signals
    faults: list[str]  # of its hooks


class System(Protocol):
    """A machine's processes, programs, files and resources, apart from any session."""

    def identify(self, pids: Sequence[int]) -> list[Process | None]:
        """The live process with each pid."""

    def describe(self, pids: Sequence[int]) -> list[Description | None]: ...

    def trees(self, roots: Sequence[int]) -> list[list[Process]]:
        """Each root and its descendants, parents first, with the orphans of its session."""

    def living(self, processes: Sequence[Process], seconds: float = 0) -> list[Process]:
        """Those that are still alive, once they have had `seconds` to exit."""

    def on_terminals(self, processes: Sequence[Process]) -> list[Process]:
        """Those that still have a terminal, which goes with their pane or their multiplexer."""

    def census(self) -> Census: ...

    def by_launch(self) -> dict[str, list[Process]]:
        """The live processes, daemons too, by the name of the scratch folder they inherited."""

    def working_in(self, folder: str) -> list[str]:
        """Every other process that works in `folder` or below it, as `name (pid 12)`."""

    def end(self, trees: Sequence[Tree]) -> list[list[Process]]:
        """End each tree but for its daemons. Returns what survives of each, daemons aside."""

    def kill(self, processes: Sequence[Process], seconds: float) -> list[Process]:
        """End just these, daemons or not, with `seconds` for each signal. Returns the survivors."""

    def locate(self, programs: Sequence[str], path: str) -> list[str | None]:
        """Where each program is, on that `PATH`."""

    def run(self, programs: Sequence[Program]) -> list[ProgramOutput]:
        """Run them all at once."""

    def cores(self) -> int: ...

    def measure(self, folder: str) -> Figures:
        """The figures now, with the free space of the volume that holds `folder`."""

    def mount_points(self) -> list[str]: ...

    def lobby(self, allowed: Sequence[str], make: bool) -> Lobby:
        """Check the lobby, which may hold the `allowed` files. `make` makes an absent one."""

    def integrate(self, setup: Setup, variables: Mapping[str, str], rules: str) -> Additions:
        """What the CLI's integration adds to a launch, given the user's own settings there."""

    def check_lines(self, checks: Sequence[LineCheck]) -> list[LineFault | None]:
        """Read each launch line against the disk. None of them is run."""

    def keys_in_use(self, cli: str, startup: Startup) -> list[str]:
        """The variables from which the CLI would take its account, given its settings there."""

    def mentions(self, folder: str, files: str, pattern: str) -> bool:
        """Whether a regular expression is found in any of the `files`, a glob in `folder`."""

    def put(self, folders: Sequence[str], files: Mapping[str, str]) -> None:
        """Make private folders, then write each file whole."""

    def read(self, files: Sequence[str]) -> list[str | Failure]: ...

    def decide(self, launch: str, decision: Decision) -> bool:
        """Claim a request that the CLI has told of, and answer its hook, if one waits.

        False if the request is no longer open.
        """

    def last_words(self, launches: Sequence[str]) -> list[LastWords]:
        """Unlike `Host.observe`, this searches for a conversation that no hook has named."""

    def spending(self, bookmarks: Sequence[tuple[str, str]], is_final: bool) -> list[Spending]:
        """What each launch has used beyond its bookmark, which is empty at first."""

    def allow(self, allowances: Sequence[Allowance]) -> list[float | None]:
        """Leave each for its launch's hook. Returns when that last stopped a tool call."""

    def remove(self, launches: Sequence[str], files: Sequence[str]) -> None:
        """Remove these launches' scratch folders, and these files."""


class Host(System, Protocol):
    """A machine with one session of a team on it."""

    @property
    def name(self) -> HostName: ...

    @property
    def mux(self) -> Multiplexer:
        """Starts and stops the session, and opens, types into and closes its panes."""

    def observe(self, targets: Sequence[Target], lists: bool = False) -> Observation:
        """All that decides how these seats read. With `lists`, every pane of the session too."""

    def site(self, named: Sequence[str]) -> Site:
        """Ask a login shell for its variables, and write the relay. Only a far host is asked."""

    def await_calls(self, seconds: float) -> list[SeatCall]:
        """Wait up to `seconds` for calls through the relay. Each is handed out once."""

    def reply(self, call: str, text: str) -> None:
        """Answer the call with this id, if its caller still waits."""


def stamps(members: Iterable[Process]) -> dict[str, str]:
    """The processes as the state and the ledger store them."""
    return {str(process.pid): process.stamp for process in members}


def title_of(host: HostName) -> str:
    return f"the host {host}" if host else "this machine"


def on(host: HostName, thing: str) -> str:
    """`thing` with its host, unless that is this machine."""
    return f"{thing} on {host}" if host else thing
