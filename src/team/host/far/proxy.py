"""A far host as its callers see it: each call of `Host` and `Multiplexer` goes to its far end."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MethodType
from typing import Any

from team.host.far import link, values
from team.host.far.calls import PARTS, Viewer, declared
from team.host.far.channel import Stream
from team.host.far.client import Client
from team.host.far.route import Route
from team.host.far.viewer import FarViewer
from team.host.far.wire import Garbled
from team.host.multiplexer import Events, Multiplexer, Pane
from team.host.mux.tmux import Tmux, commands_for, viewing
from team.store.paths import Place, tilde

_FLOOD_SECONDS = 0.1  # for taking in changes that have piled up


class Proxy:
    """A part of a host. Each method of its protocol that it does not define goes to `forward`."""

    def __init__(self, part: str, forward: Callable[..., Any]) -> None:
        self._part, self._forward = part, forward
        self.lane = forward  # the scheduler waits for this host on a thread of its own

    def __getattr__(self, name: str) -> Any:
        if self._part == "host" and name in PARTS:
            return vars(self).setdefault(name, Proxy(name, self._forward))
        if declared(call := f"{self._part}.{name}") is None:
            raise AttributeError(name)
        method = MethodType(lambda _, *given, **named: self._forward(call, *given, **named), self)
        return vars(self).setdefault(name, method)  # the scheduler batches calls of one function


class FarHost(Proxy):
    """Another machine, with one session of tmux."""

    def __init__(
        self, name: str, route: Route, place: Place, session: str, incarnation: str = ""
    ) -> None:
        """Nothing is connected before the first call."""
        root = f"{place.root}@{name}"  # two hosts may be one account, and each has its own session
        self.client = Client(link.Destination(name, route, root, session, incarnation))
        super().__init__("host", self.client)
        self.name = name
        self.mux: Multiplexer = FarMux(self.client)

    def disconnect(self) -> None:
        """End this process's channel, and forget why the last attempt failed."""
        self.client.disconnect()


class FarMux(Proxy):
    """A far host's tmux. Its `socket` and `commands` are as one would type them on that host."""

    name, oldest, newest = Tmux.name, Tmux.oldest, Tmux.newest

    def __init__(self, client: Client) -> None:
        super().__init__("mux", client)
        self._client = client
        _, self._route, root, self.session, _ = client.destination
        self.socket = tilde(Tmux(Place(Path(root), Path(root)), self.session).socket)
        self.commands: Mapping[str, str] = commands_for(self.socket)

    def agent_name(self, seat: str) -> str | None:
        return None

    def events(self) -> Events:
        return _Events(self._client)

    @contextmanager
    def holding_keys(self, pane: Pane) -> Iterator[None]:
        with self._client.during("server.holding_keys", pane):
            yield

    def attach(self) -> int:
        return self._attached(self._viewer()).wait()

    @contextmanager
    def shown(self, pane: Pane) -> Iterator[Callable[[], bool]]:
        self.focus(pane)
        viewer = self._viewer()
        with viewing(None if viewer.is_attached else lambda: self._attached(viewer)) as is_shown:
            yield is_shown

    def _viewer(self) -> Viewer:
        viewer: Viewer = self._client("server.viewer", os.environ.get("TERM", "xterm"))
        return viewer

    def _attached(self, viewer: Viewer) -> FarViewer:
        words = [word.replace("\0", "") for word in viewer.command]
        return FarViewer(self._route.command(words, terminal=True))


class _Events:
    """The changes that the far end sends by itself, so asking costs no round trip."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._stream: Stream | None = None

    def changed(self, timeout: float) -> set[str] | None:
        if self._stream is None:
            self._stream = self._client.subscribe("server.events")
            return None
        changed: set[str] = set()
        deadline = time.monotonic() + timeout
        while frame := self._stream.next_frame(0 if changed else timeout):
            try:
                panes = None if frame.is_last else values.load(frame.data, set[str] | None)
            except Garbled:
                panes = None
            if frame.is_last:
                self.close()
            if panes is None:
                return None
            changed |= panes
            if time.monotonic() > deadline + _FLOOD_SECONDS:
                return None
        return changed

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None
