"""Being the session's one watch: its lock, heartbeat and pulse, and the signals that end it."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NoReturn

from team.errors import Refused, TeamError
from team.host import connect
from team.store import locks, state
from team.store.paths import Place
from team.text import timestamp
from team.watch.supervisor import PULSE_VARIABLE, START_SECONDS

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_LOCK_SECONDS = 0.5  # `locks.is_held` takes the lock for an instant
_HANDOVER_SECONDS = 10  # for the watch that has opened our pane to end


class Shutdown(BaseException):
    """The watch is to end, and nothing is wrong."""


class Pulse:
    """Tells the supervisor that the loop still turns. A watch that was started by hand has none."""

    def __init__(self) -> None:
        named = os.environ.pop(PULSE_VARIABLE, None)
        self._pipe = int(named) if named else None
        self.is_orphaned = False  # the supervisor has gone, as when its pane is closed
        if self._pipe is not None:
            os.set_inheritable(self._pipe, False)
            os.set_blocking(self._pipe, False)

    @property
    def is_supervised(self) -> bool:
        return self._pipe is not None

    def send(self, seconds: float) -> None:
        """Send a pulse. Without another pulse in this time, the watch counts as hung."""
        if self._pipe is None:
            return
        try:
            os.write(self._pipe, bytes([min(int(seconds), 255)]))
        except BrokenPipeError:
            self.is_orphaned = True
        except BlockingIOError:  # the supervisor is suspended
            return


@contextmanager
def hold(place: Place, session: str, pulse: Pulse) -> Iterator[None]:
    """Be the session's watch for the block.

    Raises `Shutdown` at a signal, which may come before the block has begun.
    """
    for number in _ENDING_SIGNALS:
        signal.signal(number, _shut_down)
    with _alone(place, session, pulse):
        pulse.send(START_SECONDS)
        if pulse.is_orphaned:  # `down` has closed the pane while we started
            raise Shutdown
        try:
            with suppress(OSError):  # a full disk is for the loop to report
                beat(place, session)
            yield
        finally:
            ignore_signals()
            with suppress(TeamError, OSError):
                _sign_off(place, session)


def beat(place: Place, session: str) -> None:
    """Write the heartbeat, but never bring back a folder that was deleted."""
    (me,) = connect.this_machine().identify([os.getpid()])
    with state.edit(place) as stored:
        if me and place.state.parent.is_dir():
            record = state.WatchRecord(pid=me.pid, heartbeat=timestamp(), stamp=me.stamp)
            state.session_of(stored, session)["watch"] = record


def ignore_signals() -> None:
    """Ignore signals from now on, so that a second one does not cut the ending short."""
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def is_shutting_down() -> bool:
    """Whether a signal has asked the watch to end.

    Python drops an exception that a signal raises inside a finalizer, so the loop asks too.
    """
    return signal.getsignal(signal.SIGTERM) == signal.SIG_IGN


def _shut_down(*_: object) -> NoReturn:
    ignore_signals()
    raise Shutdown


@contextmanager
def _alone(place: Place, session: str, pulse: Pulse) -> Iterator[None]:
    lock, pane_lock = locks.watch_lock(place, session), locks.watch_pane_lock(place, session)
    wait = _HANDOVER_SECONDS if pulse.is_supervised else _LOCK_SECONDS
    try:
        with (
            locks.hold(lock, "the watch", wait=wait, reason="running"),
            locks.hold(locks.watch_code_lock(place, session), "the watch"),
            locks.hold(locks.watch_agent_lock(place, session), "the watch"),
            locks.hold(pane_lock, "the watch") if pulse.is_supervised else nullcontext(),
        ):
            yield
    except Refused as refusal:
        if refusal.reason != "running":
            raise
        message = f'a watch already runs for the session "{session}" (pid {locks.holder(lock)})'
        raise Refused("running", message, f"its reports are in {place.log}") from None


def _sign_off(place: Place, session: str) -> None:
    if place.state.exists():
        with state.edit(place) as stored:
            stored["sessions"].get(session, {}).pop("watch", None)
