"""Being the session's one watch: the lock, the record in the state, and the signals that end it."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from team.errors import Refused, TeamError
from team.host import processes
from team.store import locks, state
from team.store.paths import Place
from team.text import timestamp

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_LOCK_SECONDS = 0.5  # `locks.is_held` takes the lock for an instant


class Shutdown(BaseException):
    """The watch is to end, and nothing is wrong."""


@contextmanager
def hold(place: Place, session: str) -> Iterator[None]:
    """The block ends quietly at a signal, or when it raises `Shutdown`."""
    for number in _ENDING_SIGNALS:
        signal.signal(number, _shut_down)
    with suppress(Shutdown), _alone(place, session):
        try:
            beat(place, session)
            yield
        finally:
            ignore_signals()
            with suppress(TeamError, OSError):
                _sign_off(place, session)


def beat(place: Place, session: str) -> None:
    """Write the heartbeat, but never bring back a folder that was deleted."""
    me = processes.identify(os.getpid())
    with state.edit(place) as stored:
        if me and place.state.parent.is_dir():
            record = state.WatchRecord(pid=me.pid, heartbeat=timestamp(), stamp=me.stamp)
            state.session_of(stored, session)["watch"] = record


def ignore_signals() -> None:
    """So that a second signal does not cut the ending short."""
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def is_shutting_down() -> bool:
    """Python drops an exception that a signal raises inside a finalizer, so the loop asks too."""
    return signal.getsignal(signal.SIGTERM) == signal.SIG_IGN


def _shut_down(*_: object) -> NoReturn:
    ignore_signals()
    raise Shutdown


@contextmanager
def _alone(place: Place, session: str) -> Iterator[None]:
    lock = locks.watch_lock(place, session)
    try:
        with locks.hold(lock, "the watch", wait=_LOCK_SECONDS, reason="running"):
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
