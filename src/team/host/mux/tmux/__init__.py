"""tmux: a private server for each session, a window for each seat, and no shell in it."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from team.clock import wait_until
from team.errors import ASK_THE_DOCTOR, TeamCommand
from team.host import programs, shell
from team.host.multiplexer import Events, Failure, Launch, Pane, Presence, Unreachable
from team.host.mux import open_files
from team.host.mux.tmux import lines
from team.host.mux.tmux.client import BatchOutput, TmuxClient, program, quote
from team.host.mux.tmux.panes import STATUS_NOT_KNOWN, TERMINAL, PaneFormat
from team.store.files import make_private
from team.store.paths import Place, run_folder

_CONFIG = Path(__file__).with_name("tmux.conf")
_STOP_SECONDS = 10
_PLENTY_OF_PANES = 4000


def is_team_server(arguments: Sequence[str]) -> bool:
    """Whether a process with these arguments is some team's server, rather than the user's own."""
    words = " ".join(arguments).split()
    has_our_socket = any(word.startswith("team-") and word.endswith(".sock") for word in words)
    return words[:1] == ["tmux"] and has_our_socket


def commands_for(socket: str) -> dict[str, str]:
    """`Multiplexer.commands`, for a socket's path as a shell reads it."""
    tmux = f"tmux -S {socket}".replace("{", "{{").replace("}", "}}")
    return {
        "start": f"{tmux} start-server",
        "open": f"{tmux} new-window -d -n {{label}} -c {{folder}} {{command}}",
        "type": f"{tmux} send-keys -t {{pane}} {{text}} Enter",
        "close": f"{tmux} kill-pane -t {{pane}}",
        "stop": f"{tmux} kill-server",
        "exited": "has ended",
    }


@contextmanager
def viewing(attach: Callable[[], subprocess.Popen[bytes]] | None) -> Iterator[Callable[[], bool]]:
    """Lend this terminal, if we have one, to what `attach` starts. Yields whether it is on."""
    if attach is None or not os.isatty(1):
        yield lambda: True
        return
    viewer = attach()
    try:
        yield lambda: viewer.poll() != 0
    finally:
        viewer.terminate()
        viewer.wait()


class Tmux:
    """One tmux server, as a `Multiplexer`."""

    name = "tmux"
    oldest = "3.2"
    newest = "3.7"

    def __init__(self, place: Place, session: str) -> None:
        self.client = TmuxClient(run_folder() / f"team-{place.id_of(session)}.sock")
        self.session = session
        self.socket = str(self.client.socket)
        self.commands: Mapping[str, str] = commands_for(shlex.quote(self.socket))

    def version(self) -> str | None:
        if (path := shell.find_program("tmux")) is None:
            return None
        done = programs.run([path, "-V"], seconds=15, keep=100)
        if done.status is None:
            raise Unreachable("tmux", "`tmux -V` did not answer", "reinstall tmux")
        version = done.output.decode(errors="replace").strip().rpartition(" ")[2]
        return version.removeprefix("next-")

    def presence(self) -> Presence:
        return "absent" if self._ask([]) is None else "running"

    def start(self, environment: Mapping[str, str]) -> None:
        make_private(self.client.socket.parent)
        open_files.raise_limit()
        done = self.client.run(["-f", str(_CONFIG), "start-server"], environment=environment)
        if done.status or self.presence() != "running":
            cause = done.errors.decode(errors="replace").strip() or "its server ended at once"
            raise Unreachable("tmux", f"tmux did not start: {cause}", ASK_THE_DOCTOR)

    def stop(self) -> bool:
        self.client.batch(["kill-server"])
        if not wait_until(lambda: self.presence() != "running", _STOP_SECONDS, pause=0.005):
            raise Unreachable(
                "tmux", "the tmux server did not stop", self.commands["stop"].format()
            )
        with suppress(OSError):  # a socket that is left behind answers as no server does
            self.client.socket.unlink()
        return True

    def hold(self, values: Mapping[str, str]) -> None:
        self._insist([f"set-environment -gh TEAM_HELD {json.dumps(dict(values)).encode().hex()}"])

    def held(self) -> dict[str, str]:
        answer = self._ask(["show-environment -gh TEAM_HELD"])
        encoded = answer.output.partition("=")[2] if answer else ""
        return dict(json.loads(bytes.fromhex(encoded) or "{}"))

    def panes(self, read: Sequence[str] = ()) -> list[Pane] | None:
        fields = PaneFormat()
        answer = self._ask([*_captures(read, fields.id_alone), f"list-panes -a -F {fields.text}"])
        return None if answer is None else list(self._parsed(fields, answer.output).values())

    def look(self, pane_ids: Sequence[str]) -> list[Pane | None]:
        fields = PaneFormat()
        answer = self._ask(captures) if (captures := _captures(pane_ids, fields.text)) else None
        seen = self._parsed(fields, answer.output) if answer else {}
        return [seen.get(pane_id) for pane_id in pane_ids]

    def _parsed(self, fields: PaneFormat, output: str) -> dict[str, Pane]:
        """The panes in `output`, by id. One that has ended is captured again."""
        seen = {pane.id: pane for pane in fields.parse(output)}
        if ended := [p for p in seen.values() if p.capture and p.exit_status is not None]:
            # Where tmux keeps login records, it can miss a child's end until another child ends.
            missed = any(pane.exit_status == STATUS_NOT_KNOWN for pane in ended)
            first = ["run-shell true"] if missed else []
            # Its "Pane is dead" line pushes the first rows off the screen.
            again = self._ask([*first, *_captures([p.id for p in ended], fields.text, "-S -3")])
            seen |= {pane.id: pane for pane in fields.parse(again.output if again else "")}
        return seen

    def open(self, launches: Sequence[Launch]) -> list[Pane | Failure]:
        room = self._room(len(launches))
        crowded = Failure("tmux has no room for its pane: raise `ulimit -Hn`")
        return self._open(launches[:room]) + [crowded] * (len(launches) - room)

    def _room(self, wanted: int) -> int:
        """A server that runs out of open files stops answering, even to `kill-server`."""
        if (most := open_files.most_panes()) > _PLENTY_OF_PANES:
            return wanted
        return max(0, min(wanted, most - len(self.panes() or [])))

    def _open(self, launches: Sequence[Launch]) -> list[Pane | Failure]:
        fields = PaneFormat()
        # tmux would start a pane whose folder is missing somewhere else, and report success.
        possible = [launch for launch in launches if os.path.isdir(launch.folder)]
        report = f"display -p -t {lines.LAST_WINDOW} {fields.text}"
        windows = [f"{lines.new_window(launch)} ; {report}" for launch in possible]
        path = launches[0].environment.get("PATH") if launches else None
        answer = self._insist([lines.ADD_SPARE, *windows, lines.DROP_SPARE], path)
        opened = {pane.tag: pane for pane in fields.parse(answer.output)}
        refused = Failure(answer.errors.rpartition("\n")[2] or "tmux opened no window")

        def failure(launch: Launch) -> Failure:
            return refused if launch in possible else Failure(f"{launch.folder} is not a folder")

        return [opened.get(launch.tag) or failure(launch) for launch in launches]

    def agent_name(self, seat: str) -> str | None:
        return None

    def name_agents(self, names: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        return [None] * len(names)

    def paste(self, texts: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        buffer = f"team-{os.urandom(5).hex()}"  # a far end pastes for several callers at once
        pastes = [lines.paste(pane, text, buffer) for pane, text in texts]
        return self._confirm([pane for pane, _ in texts], [*pastes, f"delete-buffer -b {buffer}"])

    def press(self, keys: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        presses = [lines.press(pane, key) for pane, key in keys]
        return self._confirm([pane for pane, _ in keys], presses)

    def erase(self, counts: Sequence[tuple[Pane, int]]) -> list[Failure | None]:
        erasures = [lines.erase(pane, count) for pane, count in counts]
        return self._confirm([pane for pane, _ in counts], erasures)

    @contextmanager
    def holding_keys(self, pane: Pane) -> Iterator[None]:
        channel = f"team-{os.urandom(5).hex()}"
        self._ask(lines.hold_keys(pane, channel, [program(), "-S", self.client.socket.name]))
        try:
            yield
        finally:
            self._ask([lines.release_keys(channel)])

    def close(self, panes: Sequence[Pane]) -> list[Failure | None]:
        answer = self._ask([*map(lines.close, panes), f"list-panes -a -F '{TERMINAL}'"])
        left = set(answer.output.split()) if answer else set()
        return [Failure("tmux kept the pane") if pane.terminal in left else None for pane in panes]

    def focus(self, pane: Pane) -> None:
        self._insist([f"select-window -t '{pane.id}' ; select-pane -t '{pane.id}'"])

    def events(self) -> Events:
        from team.host.mux.tmux import events

        return events.TmuxEvents(self.client)

    def mark(self, words: Sequence[tuple[Pane, str]]) -> None:
        self._ask([f"set -w -t '{pane.id}' @team-attention {quote(word)}" for pane, word in words])

    def attach(self) -> int:
        return self._attached().wait()

    @contextmanager
    def shown(self, pane: Pane) -> Iterator[Callable[[], bool]]:
        self.focus(pane)
        with viewing(None if self.is_attached() else self._attached) as is_shown:
            yield is_shown

    def is_attached(self) -> bool:
        return bool(self._insist(["list-clients -F '#{client_tty}'"]).output.strip())

    def viewer(self) -> list[str]:
        """The command that attaches a terminal, to be run in the socket's folder."""
        return self.client.command("attach-session", "-t", f"={lines.SESSION}")

    def _attached(self) -> subprocess.Popen[bytes]:
        # Inside a tmux of the owner's own, this is another server, so nesting is right.
        environment = {name: value for name, value in os.environ.items() if name != "TMUX"}
        environment.setdefault("TERM", "xterm")  # tmux refuses a terminal that has no name
        command = self.viewer()
        folder = self.client.socket.parent
        return subprocess.Popen(command, executable=program(), cwd=folder, env=environment)

    def _ask(self, batch: Sequence[str], path: str | None = None) -> BatchOutput | None:
        """The answer to `batch`, proved whole by a last line of ours. None without a server."""
        answer = self.client.batch([*batch, "display -p ."], path)
        if answer is None:
            return None
        if not answer.output.endswith(".\n"):
            cause = answer.errors or "it gave no answer"
            raise Unreachable("tmux", f"tmux can't be read: {cause}", ASK_THE_DOCTOR)
        return answer._replace(output=answer.output.removesuffix(".\n"))

    def _insist(self, batch: Sequence[str], path: str | None = None) -> BatchOutput:
        if answer := self._ask(batch, path):
            return answer
        raise Unreachable(
            "tmux", f"the tmux server of session {self.session} has ended", TeamCommand("up")
        )

    def _confirm(self, panes: Sequence[Pane], batch: Sequence[str]) -> list[Failure | None]:
        answer = self._ask(batch)
        reached = set(answer.output.split()) if answer else set()
        missed = Failure("its pane has ended, has just changed or is in copy mode")
        return [None if pane.id in reached else missed for pane in panes]


def _captures(pane_ids: Sequence[str], fields: str, flags: str = "") -> list[str]:
    """The commands that print each pane's screen, and then `fields`."""
    # `display` would answer for some other pane if this one is gone; the capture fails first.
    return [
        f"capture-pane -p -e {flags} -t '{pane}' ; display -p -t '{pane}' {fields}"
        for pane in pane_ids
        if pane.startswith("%") and pane[1:].isdigit()
    ]
