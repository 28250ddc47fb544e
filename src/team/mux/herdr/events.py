"""Which panes may have changed.

herdr has no event for output, and replays old events in no order. So an event only prompts a look
at the pane list, and the screens are compared on a beat of their own.
"""

import socket
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from team.mux.herdr.client import NotRunning, readable
from team.mux.herdr.panes import listing, screen_request
from team.mux.protocol import Silent

if TYPE_CHECKING:
    from team.mux.herdr import Herdr

_BEAT = 0.5
_CUES = (
    "workspace.created",
    "workspace.closed",
    "pane.closed",
    "pane.exited",
    "pane.agent_detected",
)


class Events:
    def __init__(self, herdr: "Herdr") -> None:
        self._client = herdr.client
        self._stream: socket.socket | None = None
        self._records: dict[str, object] | None = None  # None while herdr can't be read
        self._screens: dict[str, object] = {}
        self._next_beat = 0.0
        self._compare()

    def changed(self, timeout: float) -> set[str] | None:
        """Wait up to `timeout` for changes since the last call. None: anything may have changed."""
        deadline = time.monotonic() + timeout
        while True:
            cued = self._await_cue(min(deadline, self._next_beat) - time.monotonic())
            due = cued or time.monotonic() >= self._next_beat
            changes = self._compare() if due else set()
            if changes != set() or time.monotonic() >= deadline:
                return changes

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _await_cue(self, seconds: float) -> bool:
        if not readable([self._stream] if self._stream else [], seconds):
            return False
        with suppress(OSError):
            if self._stream and self._stream.recv(65536):
                return True
        self.close()
        return False

    def _compare(self) -> set[str] | None:
        records, screens = self._records, self._screens
        try:
            self._read()
        except Silent as silence:
            self.close()
            self._records = None
            self._next_beat = time.monotonic() + _BEAT
            is_still_stopped = records is None and isinstance(silence, NotRunning)
            return set() if is_still_stopped else None
        if records is None or self._records is None or records.keys() != self._records.keys():
            return None
        return {
            pane
            for pane, record in self._records.items()
            if (record, self._screens.get(pane)) != (records[pane], screens.get(pane))
        }

    def _read(self) -> None:
        self._records = dict(listing(self._client, ["pane"]).panes)
        if time.monotonic() >= self._next_beat:
            self._stream = self._stream or self._client.subscribe(*_CUES)
            reads = self._client.ask_all([screen_request(pane) for pane in self._records])
            self._screens = dict(zip(self._records, reads, strict=True))
            self._next_beat = time.monotonic() + _BEAT
