"""The far end: this machine's `LocalHost`, served on the standard streams.

It holds no lock and no state, so a new one can start while an old one sits out a cut link. It ends
when the link closes or stays silent.
"""

import os
import signal
import sys
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

from team.host import programs
from team.host.far import copies, values
from team.host.far.calls import LATE, Answer, FarCall, Fault, Viewer, signature
from team.host.far.channel import SERVING, Channel, Stream
from team.host.far.wire import Frame, FrameKind
from team.host.local import LocalHost
from team.host.multiplexer import Pane, Unreachable
from team.host.mux.tmux import Tmux
from team.host.mux.tmux.client import program
from team.store.paths import Place

_FINISH_SECONDS = 30  # for calls that are under way when the link ends
_EVENT_SECONDS = 0.5
_KNOWN_TERM = "xterm-256color"


class _TmuxInPod(Tmux):
    """A pod's variables are all meant for its one seat, and its secrets need never leave it."""

    def start(self, environment: Mapping[str, str]) -> None:
        super().start({**os.environ, **environment})


class FarEnd:
    """Answers each call on a thread of its own."""

    def __init__(self, name: str, place: Place, session: str, reading: int, writing: int) -> None:
        self.tmux = (_TmuxInPod if "TEAM_POD" in os.environ else Tmux)(place, session)
        self.host = LocalHost(name, self.tmux)
        self._threads: list[Thread] = []
        self.channel = Channel(reading, writing, SERVING, self._accept)

    def serve(self) -> None:
        self.channel.has_ended.wait()
        deadline = time.monotonic() + _FINISH_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _accept(self, stream: Stream, frame: Frame) -> None:
        thread = Thread(target=self._answer, args=(stream, frame), daemon=True)
        thread.start()
        self._threads = [*filter(Thread.is_alive, self._threads), thread]

    def _answer(self, stream: Stream, frame: Frame) -> None:
        try:
            answer = Answer(self._run(values.load(frame.data, FarCall), stream))
            frame = Frame.of(FrameKind.CLOSE, values.dump(answer, Answer))
        except Exception as error:
            frame = Frame.of(FrameKind.CLOSE, values.dump(Answer(fault=Fault.of(error)), Answer))
        stream.forward(frame._replace(at=time.monotonic()))

    def _run(self, request: FarCall, stream: Stream) -> Any:
        hints, result = signature(request.call)
        part, _, method = request.call.partition(".")
        target = {"host": self.host, "server": _End(self.tmux, stream)}.get(part)
        if part == "clones":  # by name, since it builds on the worktrees' code, a higher layer
            target = import_module("team.clones.local").LocalClones()
        given = {name: values.read(data, hints[name]) for name, data in request.arguments.items()}
        if request.deadline is not None and time.monotonic() > request.deadline:
            raise Unreachable(LATE, "the request came too late, so nothing was done", "try again")
        return values.write(getattr(target or getattr(self.host, part), method)(**given), result)


class _End:
    """`calls.End`, for one stream."""

    def __init__(self, tmux: Tmux, stream: Stream) -> None:
        self._tmux, self._stream = tmux, stream

    def ping(self) -> None:
        pass

    def viewer(self, term: str) -> Viewer:
        is_known = programs.run(["tput", "-T", term, "clear"], seconds=5).status == 0
        variables = ["env", "-u", "TMUX", f"TERM={term if is_known else _KNOWN_TERM}"]
        folder = str(self._tmux.client.socket.parent)
        inside = ["sh", "-c", 'cd "$0" && exec "$@"', folder]
        viewer = [program(), *self._tmux.viewer()[1:]]  # a bare `ssh` has a shorter PATH
        return Viewer([*inside, *variables, *viewer], self._tmux.is_attached())

    def events(self) -> None:
        with closing(self._tmux.events()) as events:
            while self._stream.next_frame(0) is None:
                if (changed := events.changed(_EVENT_SECONDS)) != set():
                    self._stream.send(values.dump(changed, set[str] | None))

    def holding_keys(self, pane: Pane) -> None:
        with self._tmux.holding_keys(pane):
            self._stream.send(b"")
            self._stream.receive()


def main(mark: str, name: str, root: str, session: str) -> None:
    signal.alarm(0)  # the loader's
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(os.get_exec_path()))
    with suppress(OSError):
        os.chdir(Path.home())
    # No stray print may reach the link, and no program that we start may keep it open.
    reading, writing, nothing = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDWR)
    os.dup(2)  # kept open, since containerd closes a command's input once its errors have ended
    for standard in range(3):
        os.dup2(nothing, standard)
    os.write(writing, f"\n{mark} ready\n".encode())
    server = FarEnd(name, Place(Path(root), Path(root)), session, reading, writing)
    Thread(target=copies.tidy, daemon=True).start()
    server.serve()
    programs.end_all()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
