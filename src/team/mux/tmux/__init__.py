"""tmux: a private server for each session, a window for each seat, and no shell in it."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from team.mux import open_files, shell
from team.mux.protocol import Events, Failure, Launch, Pane, Presence, Silent
from team.mux.tags import Tag
from team.mux.tmux.client import Answer, Client, program, quote, quote_format
from team.mux.tmux.panes import STATUS_NOT_KNOWN, TERMINAL, PaneFormat
from team.store.files import make_private
from team.store.paths import Place, run_folder, short_hash

# The server is the session's alone, so a fixed name serves, and tmux's naming rules don't bind.
SESSION = "team"
_LAST_WINDOW = f"'={SESSION}:{{end}}'"
_CONFIG = Path(__file__).with_name("tmux.conf")
_KEYS = {"enter": "Enter", "esc": "Escape", "backspace": "BSpace"}
_STOP_SECONDS = 10
_PLENTY_OF_PANES = 4000


def is_team_server(arguments: Sequence[str]) -> bool:
    """Whether a process with these arguments is some team's server, rather than the user's own."""
    words = " ".join(arguments).split()
    return words[:1] == ["tmux"] and any(
        w.startswith("team-") and w.endswith(".sock") for w in words
    )


class Tmux:
    name = "tmux"
    oldest = "3.2"
    newest = "3.6"

    def __init__(self, place: Place, session: str) -> None:
        identity = short_hash("\0".join((str(place.root), session)))
        self.client = Client(run_folder() / f"team-{identity}.sock")
        self.session = session
        self.socket = str(self.client.socket)
        tmux = f"tmux -S {shlex.quote(self.socket)}".replace("{", "{{").replace("}", "}}")
        self.spellings: Mapping[str, str] = {
            "start": f"{tmux} start-server",
            "open": f"{tmux} new-window -d -n {{label}} -c {{folder}} {{command}}",
            "type": f"{tmux} send-keys -t {{pane}} {{text}} Enter",
            "close": f"{tmux} kill-pane -t {{pane}}",
            "stop": f"{tmux} kill-server",
            "exited": "has ended",
        }

    def version(self) -> str | None:
        if (path := shell.find_program("tmux")) is None:
            return None
        try:
            printed = subprocess.run(
                [path, "-V"], capture_output=True, text=True, timeout=15
            ).stdout
        except subprocess.TimeoutExpired:
            raise Silent("tmux", "`tmux -V` did not answer", "reinstall tmux") from None
        return printed.strip().rpartition(" ")[2].removeprefix("next-")

    def presence(self) -> Presence:
        return "absent" if self._ask([]) is None else "running"

    def start(self, environment: Mapping[str, str]) -> None:
        make_private(self.client.socket.parent)
        open_files.raise_limit()
        done = self.client.run(["-f", str(_CONFIG), "start-server"], environment=environment)
        if done.returncode or self.presence() != "running":
            cause = done.stderr.decode(errors="replace").strip() or "its server ended at once"
            raise Silent("tmux", f"tmux did not start: {cause}", "run `team doctor`")

    def stop(self) -> bool:
        self.client.batch(["kill-server"])
        deadline = time.monotonic() + _STOP_SECONDS
        while self.presence() == "running":
            if time.monotonic() > deadline:
                raise Silent(
                    "tmux", "the tmux server did not stop", self.spellings["stop"].format()
                )
            time.sleep(0.005)
        self.client.socket.unlink(missing_ok=True)
        return True

    def hold(self, values: Mapping[str, str]) -> None:
        self._insist([f"set-environment -gh TEAM_HELD {json.dumps(dict(values)).encode().hex()}"])

    def held(self) -> dict[str, str]:
        answer = self._ask(["show-environment -gh TEAM_HELD"])
        encoded = answer.output.partition("=")[2] if answer else ""
        return dict(json.loads(bytes.fromhex(encoded) or "{}"))

    def panes(self) -> list[Pane] | None:
        fields = PaneFormat()
        answer = self._ask([f"list-panes -a -F {fields.text}"])
        return None if answer is None else list(fields.parse(answer.output))

    def look(self, pane_ids: Sequence[str]) -> list[Pane | None]:
        seen = self._capture(pane_ids)
        if ended := [pane for pane in seen.values() if pane.exit_status is not None]:
            # tmux's "Pane is dead" line pushes the first rows off the screen. And where it keeps
            # login records it can miss a child's end until another child ends.
            missed = any(pane.exit_status == STATUS_NOT_KNOWN for pane in ended)
            seen |= self._capture([pane.id for pane in ended], "-S -3", ["run-shell true"] * missed)
        return [seen.get(pane_id) for pane_id in pane_ids]

    def _capture(
        self, pane_ids: Sequence[str], flags: str = "", first: Sequence[str] = ()
    ) -> dict[str, Pane]:
        fields = PaneFormat()
        # `display` would answer for some other pane if this one is gone; the capture fails first.
        lines = [
            f"capture-pane -p -e {flags} -t '{pane}' ; display -p -t '{pane}' {fields.text}"
            for pane in pane_ids
            if pane.startswith("%") and pane[1:].isdigit()
        ]
        answer = self._ask([*first, *lines]) if lines else None
        panes = fields.parse(answer.output, captured=True) if answer else ()
        return {pane.id: pane for pane in panes}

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
        report = f"display -p -t {_LAST_WINDOW} {fields.text}"
        lines = [f"{_new_window(launch)} ; {report}" for launch in possible]
        # A session can't be empty, so a new one has a spare window until a seat's has joined it.
        spare = f"new-session -d -s {SESSION} /bin/cat - ; set -w -t {_LAST_WINDOW} @team-spare 1"
        drop = f"if -F -t '={SESSION}:^' '#{{@team-spare}}' {{ kill-window -t '={SESSION}:^' }}"
        path = launches[0].environment.get("PATH") if launches else None
        answer = self._insist([spare, *lines, drop], path)
        opened = {pane.tag: pane for pane in fields.parse(answer.output)}
        refused = Failure(answer.errors.rpartition("\n")[2] or "tmux opened no window")
        return [
            opened.get(launch.tag)
            or (refused if launch in possible else Failure(f"{launch.folder} is not a folder"))
            for launch in launches
        ]

    def agent_name(self, seat: str) -> str | None:
        return None

    def name_agents(self, names: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        return [None] * len(names)

    def paste(self, texts: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        buffer = f"team-{os.getpid()}"
        # `paste-buffer` frames the text itself: newer versions would escape markers of ours.
        lines = [
            f"set-buffer -b {buffer} -- {quote(text)} ; "
            + _if_listening(pane, f"paste-buffer -p -r -b {buffer} -t '{pane.id}'")
            for pane, text in texts
        ]
        return self._confirm([pane for pane, _ in texts], [*lines, f"delete-buffer -b {buffer}"])

    def press(self, keys: Sequence[tuple[Pane, str]]) -> list[Failure | None]:
        lines = [
            _if_listening(pane, f"send-keys -t '{pane.id}' {_key_arguments(key)}")
            for pane, key in keys
        ]
        return self._confirm([pane for pane, _ in keys], lines)

    def close(self, panes: Sequence[Pane]) -> list[Failure | None]:
        lines = [
            f"if -F -t '{pane.id}' '{_is_terminal(pane)}' {{ kill-pane -t '{pane.id}' }}"
            for pane in panes
        ]
        answer = self._ask([*lines, f"list-panes -a -F '{TERMINAL}'"])
        left = set(answer.output.split()) if answer else set()
        return [Failure("tmux kept the pane") if pane.terminal in left else None for pane in panes]

    def focus(self, pane: Pane) -> None:
        self._insist([f"select-window -t '{pane.id}' ; select-pane -t '{pane.id}'"])

    def events(self) -> Events:
        from team.mux.tmux import events

        return events.Events(self.client)

    def mark(self, words: Sequence[tuple[Pane, str]]) -> None:
        self._ask([f"set -w -t '{pane.id}' @team-attention {quote(word)}" for pane, word in words])

    def attach(self) -> int:
        return self._attached().wait()

    @contextmanager
    def shown(self, pane: Pane) -> Iterator[Callable[[], bool]]:
        self.focus(pane)
        if self._insist(["list-clients -F '#{client_tty}'"]).output.strip() or not os.isatty(1):
            yield lambda: True
            return
        viewer = self._attached()
        try:
            yield lambda: viewer.poll() != 0
        finally:
            viewer.terminate()
            viewer.wait()

    def _attached(self) -> subprocess.Popen[bytes]:
        # Inside a tmux of the owner's own, this is another server, so nesting is right.
        environment = {name: value for name, value in os.environ.items() if name != "TMUX"}
        command = self.client.command("attach-session", "-t", f"={SESSION}")
        folder = self.client.socket.parent
        return subprocess.Popen(command, executable=program(), cwd=folder, env=environment)

    def _ask(self, lines: Sequence[str], path: str | None = None) -> Answer | None:
        """The answer to `lines`, proved whole by a last line of ours. None without a server."""
        answer = self.client.batch([*lines, "display -p ."], path)
        if answer is None:
            return None
        if not answer.output.endswith(".\n"):
            cause = answer.errors or "it gave no answer"
            raise Silent("tmux", f"tmux can't be read: {cause}", "run `team doctor`")
        return answer._replace(output=answer.output.removesuffix(".\n"))

    def _insist(self, lines: Sequence[str], path: str | None = None) -> Answer:
        if answer := self._ask(lines, path):
            return answer
        raise Silent("tmux", f"the tmux server of session {self.session} has ended", "team up")

    def _confirm(self, panes: Sequence[Pane], lines: Sequence[str]) -> list[Failure | None]:
        answer = self._ask(lines)
        reached = set(answer.output.split()) if answer else set()
        missed = Failure("its pane has ended, has just changed or is in copy mode")
        return [None if pane.id in reached else missed for pane in panes]


def _new_window(launch: Launch) -> str:
    """One line, so tmux tags the window before it serves anyone else."""
    variables = (f"-e {quote(f'{name}={value}')}" for name, value in launch.environment.items())
    script = f"unset TMUX TMUX_PANE; {shell.script(launch.line)}"
    seat = tag.seat if (tag := Tag.parse(launch.tag)) else ""
    return " ".join(
        [
            f"new-window -d -a -t {_LAST_WINDOW}",
            f"-n {quote_format(launch.label)} -c {quote_format(launch.folder)}",
            *variables,
            *map(quote, ("/bin/sh", "-c", script, "sh", *launch.arguments)),
            f"; set -p -t {_LAST_WINDOW} remain-on-exit on",
            f"; set -p -t {_LAST_WINDOW} @team-tag '{launch.tag.encode().hex()}'",
            f"; set -w -t {_LAST_WINDOW} @team-seat {quote(seat)}",
        ]
    )


def _is_terminal(pane: Pane) -> str:
    return f"#{{==:{TERMINAL},{pane.terminal}}}"


def _if_listening(pane: Pane, command: str) -> str:
    """`command`, then the pane's id, provided it is the same live terminal and not in copy mode.

    A dialog or a draft that has come since the pane was read has moved its cursor.
    """
    found, expected = f"{TERMINAL} #{{pane_dead}} #{{pane_in_mode}}", f"{pane.terminal} 0 0"
    if cursor := pane.capture and pane.capture.cursor:
        found += " #{cursor_x} #{cursor_y}"
        expected += f" {cursor[0]} {cursor[1]}"
    condition = f"#{{==:{found},{expected}}}"
    report = f"display -p -t '{pane.id}' '#{{pane_id}}'"
    return f"if -F -t '{pane.id}' '{condition}' {{ {command} ; {report} }}"


def _key_arguments(key: str) -> str:
    if key.startswith("ctrl+"):
        return f"C-{key[-1]}"
    return _KEYS.get(key) or f"-H {key.encode().hex(' ')}"
