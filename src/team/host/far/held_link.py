"""The watch's link to a host: kept open, opened again when it ends, and lent to commands."""

import atexit
import os
import socket
import time
from contextlib import ExitStack, suppress
from functools import partial
from threading import Event, Thread

from team.errors import as_our_fault
from team.host.far import values
from team.host.far.calls import Fault
from team.host.far.channel import SERVING, Channel, join
from team.host.far.link import OFFER, Destination, Link, lost
from team.host.far.route import SILENCE
from team.host.multiplexer import Unreachable
from team.store import sockets

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
_LONGEST_PAUSE_AFTER_A_REFUSAL = 120.0  # a server may ban a client that keeps failing to log in
_STEADY_SECONDS = 10  # a channel that has lasted so long starts the pauses afresh
_UNWANTED_SECONDS = 300  # a host that nobody asks for is left alone until somebody does
_FIRST_ATTEMPT_SECONDS = 0.7  # for a borrower, which waits a second for our offer
_GLANCE_SECONDS = 1
_OLD_AGENT = "If `ssh` works in your shell, run `team up` there, to give the watch its SSH agent"


class HeldLink(Link):
    """Only its first use waits for a connection. After that, a caller gets a cause at once."""

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        self._wanted_at = time.monotonic()
        self._has_tried, self._hurry = Event(), Event()
        self._lending = ExitStack()
        with suppress(OSError):  # then each command opens a channel of its own
            listener = self._lending.enter_context(sockets.listening(destination.socket))
            Thread(target=self._accept, args=(listener,), daemon=True).start()
        atexit.register(self.close)
        Thread(target=self._keep, daemon=True).start()

    def channel(self) -> Channel:
        self._wanted_at = time.monotonic()
        self._has_tried.wait()
        if self._failure or not self._channel:
            raise Fault.of(self._failure or lost(self._destination.name)).error()
        return self._channel

    def close(self) -> None:
        super().close()
        atexit.unregister(self.close)
        self._hurry.set()
        self._lending.close()

    def _keep(self) -> None:
        pause = _FIRST_PAUSE
        while not self.is_closed:
            lasted = self._hold_one()
            if not self._is_wanted():
                break
            is_refused = self._failure and self._failure.reason in ("login", "host-key")
            longest = _LONGEST_PAUSE_AFTER_A_REFUSAL if is_refused else _LONGEST_PAUSE
            pause = _FIRST_PAUSE if lasted > _STEADY_SECONDS else min(2 * pause, longest)
            self._hurry.clear()
            time.sleep(_FIRST_PAUSE)
            self._hurry.wait(pause - _FIRST_PAUSE)
        self._has_tried.set()
        self.close()

    def _is_wanted(self) -> bool:
        return time.monotonic() < self._wanted_at + _UNWANTED_SECONDS

    def _hold_one(self) -> float:
        """Open a channel and wait for its end. Returns how long it has lasted."""
        try:
            self._channel, self._failure = (channel := self._destination.dial()), None
        except Exception as error:
            self._failure = _as_failure(error)
            return 0
        finally:
            self._has_tried.set()
        began = time.monotonic()
        if self.is_closed:
            channel.close()
        while not channel.has_ended.wait(_UNWANTED_SECONDS):
            if not (self._is_wanted() or channel.streams):  # as when it has left the team file
                self.close()
        self._failure = lost(self._destination.name, channel.cause)
        return time.monotonic() - began

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                Thread(target=self._lend, args=listener.accept()[:1], daemon=True).start()

    def _lend(self, borrower: socket.socket) -> None:
        """A borrower that is told nothing tries by itself: the fault may have been mended."""
        self._has_tried.wait(_FIRST_ATTEMPT_SECONDS)
        channel, failure = self._channel, self._failure
        with borrower, suppress(OSError):
            if channel and not channel.has_ended.is_set():
                borrower.sendall(OFFER)
                _carry(borrower, channel)
                return
            self._hurry.set()
            if failure and failure.reason == SILENCE:
                borrower.sendall(values.dump(Fault.of(failure), Fault))


def _as_failure(error: Exception) -> Unreachable:
    if not isinstance(error, Unreachable):
        return Unreachable("host", as_our_fault(error))
    if error.reason == "login":  # the watch outlives the login that it was started from
        error.repair = f"{error.repair}. {_OLD_AGENT}"
    return error


def _carry(borrower: socket.socket, channel: Channel) -> None:
    """A loan ends with its channel, since the next far end may have another clock."""
    ends = os.dup(borrower.fileno()), os.dup(borrower.fileno())
    loan = Channel(*ends, SERVING, partial(join, channel=channel))
    while not (loan.has_ended.wait(_GLANCE_SECONDS) or channel.has_ended.is_set()):
        pass
    borrower.shutdown(socket.SHUT_RDWR)
