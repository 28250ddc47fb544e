"""Talking to one tmux server: any number of commands in one round trip."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from team.errors import ASK_THE_DOCTOR
from team.host import programs
from team.host.multiplexer import Unreachable
from team.host.shell import find_program

_ANSWER_SECONDS = 15
_SECONDS_PER_COMMAND = 0.2
_GONE = ("no server running", "No such file or directory", "server exited", "lost server")
_ESCAPES = {
    **{ord(special): f"\\{special}" for special in '\\"$~'},
    **{code: f"\\{code:03o}" for code in range(0x20)},
    **{0xDC00 + byte: f"\\{byte:03o}" for byte in range(0x80, 0x100)},  # bytes that are not UTF-8
}


def quote(text: str) -> str:
    """`text` as one word for tmux's parser."""
    return f'"{text.translate(_ESCAPES)}"'


def quote_format(text: str) -> str:
    """`text` as one word, for the arguments in which tmux also expands `#`."""
    return quote(text.replace("#", "##"))


class BatchOutput(NamedTuple):
    """What a batch of commands printed."""

    output: str
    errors: str


class TmuxClient:
    """Runs commands on one server."""

    def __init__(self, socket: Path) -> None:
        self.socket = socket

    def command(self, *words: str) -> list[str]:
        """The command line that reaches the server.

        To be run in the socket's folder: a socket's whole path may pass the system's limit.
        """
        return ["tmux", "-u", "-S", self.socket.name, *words]

    def batch(self, lines: Sequence[str], path: str | None = None) -> BatchOutput | None:
        """Run each line; an error skips only the rest of its line. None if there is no server.

        The lines travel on stdin, so they show in no argument list. tmux gives a new pane its
        client's PATH whatever else it is told, hence `path`.
        """
        if not self.socket.exists():
            return None
        environment = os.environ if path is None else {**os.environ, "PATH": path}
        seconds = _ANSWER_SECONDS + _SECONDS_PER_COMMAND * len(lines)
        # If we are killed while we write, the block is left open and tmux runs none of it.
        script = "\n".join(["%if 1", *lines, "%endif", ""])
        done = self.run(["source-file", "-"], script, environment, seconds)
        errors = done.errors.decode(errors="replace").strip()
        if done.status and not done.output and any(sign in errors for sign in _GONE):
            return None
        return BatchOutput(done.output.decode(errors="surrogateescape"), errors)

    def run(
        self,
        words: Sequence[str],
        script: str = "",
        environment: Mapping[str, str] | None = None,
        seconds: float = _ANSWER_SECONDS,
    ) -> programs.Ended:
        done = programs.run(
            self.command(*words),
            seconds=seconds,
            folder=self.socket.parent,
            environment=environment,
            stdin=script.encode(),
            keep=None,
            executable=program(),
        )
        if done.status is None:
            message = f"tmux did not answer within {seconds:.0f} s"
            raise Unreachable("tmux", message, f"resume or end the server at {self.socket}")
        if done.status == programs.NOT_STARTED:  # its cause could pass for a server that has gone
            message = f"tmux can't be run: {done.errors.decode(errors='replace').strip()}"
            raise Unreachable("tmux", message, ASK_THE_DOCTOR)
        return done


def program() -> str:
    if found := find_program("tmux"):
        return found
    raise Unreachable("tmux", "tmux is not on the PATH", "install tmux 3.2 or later")
