"""What `team` needs from a multiplexer.

Calls take many panes at once, so that a backend can serve a whole team in one round trip. A call
that acts returns one entry for each item, in order; a `Failure` there concerns that item alone.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from team.errors import Unreadable
from team.screens.screen import Capture

Presence = Literal["running", "stopped", "absent"]  # only herdr remembers a stopped session


class Unreachable(Unreadable):
    """A host or its multiplexer is missing, hangs or answers nonsense. Never taken for absence."""


class Absent(Unreachable):
    """A host that exists only while its seat needs it, as a pod does, is known not to be there."""


class Failure(NamedTuple):
    """Why an action on one pane did not happen."""

    cause: str


class Pane(NamedTuple):
    """One pane at one moment."""

    id: str
    workspace: str  # herdr's workspace, tmux's window
    terminal: str  # never reused, unlike the id
    label: str
    tag: str  # the `Launch.tag` it was opened with; empty if we did not open this very terminal
    pid: int  # its first process: a shell on herdr, the launch line on tmux
    front: tuple[int, ...]  # pids in the foreground; empty at herdr's shell and in a dead pane
    programs: tuple[str, ...]  # their names; on herdr, only `look` is sure to know them
    folder: str
    alone: bool = True  # the only pane of its workspace
    exit_status: int | None = None  # of the launch line, once it has ended
    input_blocked: bool = False  # keys would not reach the program, as in tmux's copy mode
    is_viewed: bool = False  # known to have the keyboard of an attached person
    agent: str | None = None  # the CLI that the multiplexer itself recognises in it
    agent_name: str | None = None
    agent_status: str | None = None  # herdr's word: idle, done, working, blocked or unknown
    capture: Capture | None = None  # set by `look`, unless the screen could not be read


class Launch(NamedTuple):
    """What to run in a new pane."""

    tag: str
    label: str
    folder: str
    line: str  # the owner's shell line
    arguments: tuple[str, ...]  # appended to it, as they are
    environment: Mapping[str, str]  # all that the program gets beside the terminal's own variables
    needs_last_words: bool = True  # what it prints as it ends; making sure of that costs tmux 2 ms


class Events(Protocol):
    """Tells which panes are worth reading again."""

    def changed(self, timeout: float) -> set[str] | None:
        """Wait up to `timeout` for panes that changed since the last call. None: any may have."""

    def close(self) -> None: ...


class Multiplexer(Protocol):
    """One session of one multiplexer. Any call may raise `Unreachable`."""

    name: str
    session: str
    socket: str
    oldest: str  # the versions we support, and have tested up to
    newest: str
    commands: Mapping[str, str]  # each action as a command line, for plans and repairs

    def version(self) -> str | None:
        """The multiplexer's version. None if the program is not installed."""

    def presence(self) -> Presence: ...

    def start(self, environment: Mapping[str, str]) -> None:
        """Start the session's server with `environment`, and return once it answers."""

    def stop(self) -> bool:
        """End the session and see it gone. False if it stopped but could not be cleared."""

    def hold(self, values: Mapping[str, str]) -> None:
        """Keep the owner's variables in memory, out of every pane's environment."""

    def held(self) -> dict[str, str]: ...

    def panes(self, read: Sequence[str] = ()) -> list[Pane] | None:
        """Every pane, with a capture for the ids in `read`. None if the session is not running."""

    def look(self, pane_ids: Sequence[str]) -> list[Pane | None]:
        """These panes afresh, each with its capture. None for one that is gone."""

    def open(self, launches: Sequence[Launch]) -> list[Pane | Failure]:
        """A pane for each launch, in order. It carries its tag before its program starts."""

    def agent_name(self, seat: str) -> str | None:
        """What the multiplexer should call this seat's agent. None if it names no agents."""

    def name_agents(self, names: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        """Give each pane's agent a name from `agent_name`. Fails until the agent is detected."""

    def paste(self, texts: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        """One bracketed paste each, with no Enter. Only `seats.keyboard` calls this."""

    def press(self, keys: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        """One key each: `[<modifier>+]enter`, `esc`, `backspace`, `ctrl+<letter>`, a character.

        One that tells where the cursor is also takes `ctrl+end`.
        """

    def erase(self, counts: Sequence[tuple[Pane, int]]) -> list[Failure | None]:
        """Press so many backspaces in each pane."""

    def holding_keys(self, pane: Pane) -> AbstractContextManager[None]:
        """Keep back what a person types into a viewed pane, and hand it over after the block.

        The keys are also handed over if this process dies.
        """

    def close(self, panes: Sequence[Pane]) -> list[Failure | None]:
        """Close each pane, provided it is still the same terminal, and see it gone."""

    def focus(self, pane: Pane) -> None:
        """Make `pane` the one that an attached person sees."""

    def shown(self, pane: Pane) -> AbstractContextManager[Callable[[], bool]]:
        """Focus `pane` for the block, which gets a function that is false once the person leaves.

        A backend with nobody attached may borrow this terminal.
        """

    def attach(self) -> int:
        """Hand this terminal to the session until the person leaves. Returns the exit status."""

    def events(self) -> Events:
        """A cheap way to learn which panes are worth a `look`. It outlasts the server's absence."""

    def mark(self, words: Sequence[tuple[Pane, str]]) -> None:
        """Show a word beside each pane's name, where there is a place for it. "" takes it off."""


def format_command(mux: Multiplexer, action: str, **words: str) -> str | None:
    """`action` as the person would type it; None if this multiplexer has no such step.

    Actions and their words: start; open (folder, label, command); run (pane, command); name (pane,
    name); type (pane, text); close (pane, workspace); stop; clear; and `exited`, which is no
    command but says how a pane looks once its CLI has left. Words arrive quoted for the shell.
    """
    template = mux.commands.get(action)
    return template.format(**words) if template else None
