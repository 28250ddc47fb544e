"""Which panes may have changed.

herdr has no event for output, and replays its other events in no order. So we compare its screens
and its pane list on a beat.
"""

import time

from team.host.multiplexer import Unreachable
from team.host.mux.herdr.client import HerdrClient, JsonObject, NotRunning, Reply
from team.host.mux.herdr.panes import listing, screen_request

_BEAT = 0.5
# herdr serves nobody else while it lists its panes, and 0.7.1 scans every process for each one.
_REST_PER_LISTING = 20
_LONGEST_REST = 5


class HerdrEvents:
    """Tells which of herdr's panes are worth reading again."""

    def __init__(self, client: HerdrClient) -> None:
        self._client = client
        self._records: dict[str, JsonObject] = {}
        # None while herdr can't be read.
        self._seen: dict[str, tuple[JsonObject, Reply]] | None = None
        self._next_beat = self._next_listing = 0.0
        self._compare()

    def changed(self, timeout: float) -> set[str] | None:
        """Wait up to `timeout` for changes since the last call. None: anything may have changed."""
        deadline = time.monotonic() + timeout
        while True:
            time.sleep(max(0, min(deadline, self._next_beat) - time.monotonic()))
            changes = self._compare() if time.monotonic() >= self._next_beat else set()
            if changes != set() or time.monotonic() >= deadline:
                return changes

    def close(self) -> None:
        """Do nothing: no connection stays open between beats."""

    def _compare(self) -> set[str] | None:
        before = self._seen
        try:
            self._seen = now = self._read()
        except Unreachable as silence:
            self._seen, self._next_listing = None, 0
            is_still_stopped = before is None and isinstance(silence, NotRunning)
            return set() if is_still_stopped else None
        finally:
            self._next_beat = time.monotonic() + _BEAT
        if before is None or before.keys() != now.keys():
            return None
        return {pane for pane in now if now[pane] != before[pane]}

    def _read(self) -> dict[str, tuple[JsonObject, Reply]]:
        if (began := time.monotonic()) >= self._next_listing:
            self._records = listing(self._client, ["pane"]).panes
            rest = (time.monotonic() - began) * _REST_PER_LISTING
            self._next_listing = began + min(rest, _LONGEST_REST)
        reads = self._client.ask_all([screen_request(pane) for pane in self._records])
        return {
            pane: (record, read)
            for (pane, record), read in zip(self._records.items(), reads, strict=True)
        }
