"""Which panes may have changed, from a client that has the server list them on a beat.

Control mode would have to attach, which makes a session count as looked at, and its stream of
output slows the panes when its reader lags. This client never attaches, and ends by itself.
"""

import os
import select
import subprocess
import time
from contextlib import suppress

from team.host.mux.tmux.client import TmuxClient, program

_BEAT, _RESTING_BEAT = 0.4, 0.7  # the beat is most of what an idle team costs
_LIVELY_SECONDS = 5  # after a change
_BEATS = 25  # for one client, which is also how long it can outlive a watch that was killed
_SILENCE = 5  # seconds without a beat, after which nothing is known
_PANE = "#{pane_id} #{window_activity} #{pane_pid}.#{pane_dead}.#{pane_in_mode}"
_LISTING = f"display -p '%s'\nlist-panes -a -F '{_PANE}'\ndisplay -p .\n"
_END = b"\n.\n"


class TmuxEvents:
    """Tells which of tmux's panes are worth reading again."""

    def __init__(self, client: TmuxClient) -> None:
        self._client = client
        self._reader: subprocess.Popen[bytes] | None = None
        self._unread = b""
        self._heard = self._started = 0.0
        self._changed_at, self._beat = time.monotonic(), _BEAT
        self._second = 0  # the server's clock at the last beat
        self._panes: dict[bytes, bytes] | None = None  # None while there is no server

    def changed(self, timeout: float) -> set[str] | None:
        deadline = time.monotonic() + timeout
        while True:
            changes = self._listen(max(0, deadline - time.monotonic()))
            if changes != set():
                self._changed_at = time.monotonic()
            if self._reader and self._beat != self._due_beat:
                self.close()  # the next client has the right one
            if changes != set() or time.monotonic() >= deadline:
                return changes

    @property
    def _due_beat(self) -> float:
        return _BEAT if time.monotonic() - self._changed_at < _LIVELY_SECONDS else _RESTING_BEAT

    def close(self) -> None:
        if self._reader:
            with self._reader:
                self._reader.kill()
        self._reader, self._unread = None, b""

    def _listen(self, seconds: float) -> set[str] | None:
        if self._reader is None:
            if (early := self._started + _BEAT - time.monotonic()) > 0:
                time.sleep(min(early, seconds))
                return set()
            self._start()
        if self._reader is None:
            return self._lose()
        assert self._reader.stdout
        if not select.select([self._reader.stdout], [], [], min(seconds, _SILENCE))[0]:
            return self._check_silence()
        if not (piece := self._reader.stdout.read(1 << 16)):
            self.close()
            return set() if self._heard > self._started else self._lose()
        *beats, self._unread = (self._unread + piece).split(_END)
        return self._compare(beats[-1]) if beats else set()

    def _start(self) -> None:
        self._started = time.monotonic()
        self._beat = self._due_beat
        if not self._client.socket.exists():
            return
        self._reader = subprocess.Popen(
            self._client.command("source-file", "-"),
            executable=program(),
            cwd=self._client.socket.parent,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._reader.stdin
        with suppress(BrokenPipeError), self._reader.stdin:
            script = f"{_LISTING}run-shell -d {self._beat}\n" * _BEATS
            os.write(self._reader.stdin.fileno(), script.encode())

    def _check_silence(self) -> set[str] | None:
        if time.monotonic() - max(self._heard, self._started) < _SILENCE:
            return set()
        self.close()
        self._panes = None
        return None

    def _lose(self) -> set[str] | None:
        known, self._panes = self._panes, None
        return set() if known is None else None

    def _compare(self, beat: bytes) -> set[str] | None:
        second, *lines = beat.split(b"\n")
        panes = {pane: facts for pane, _, facts in (line.partition(b" ") for line in lines)}
        # Activity is stamped in whole seconds, so more may have followed in the last beat's second.
        recent = (b"%d " % self._second, b"%d " % (self._second + 1))
        before, self._panes = self._panes, panes
        self._heard, self._second = time.monotonic(), int(second)
        if before is None or before.keys() != panes.keys():
            return None
        return {
            pane.decode()
            for pane, facts in panes.items()
            if facts != before[pane] or facts.startswith(recent)
        }
