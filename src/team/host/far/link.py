"""A process's way to one host: the watch's channel if it lends one, or else its own."""

import os
import time
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from team.host import protocol
from team.host.far import values
from team.host.far.calls import Fault
from team.host.far.channel import ASKING, ENDED, SILENT, Channel
from team.host.far.route import SILENCE, Route
from team.host.far.wire import Garbled
from team.host.multiplexer import Unreachable
from team.store import sockets
from team.store.paths import run_folder, short_hash

OFFER = b"+"  # a lender's first byte. Any other begins its host's `Fault`

_OFFER_SECONDS = 1
_SILENT_FOR_SECONDS = 10  # so that one command waits only once for a host that is cut off
_REFUSED_FOR_SECONDS = 1
# An installation rewrites every file, so this tells our code from that of an older watch.
_CODE = protocol.__file__, os.stat(protocol.__file__).st_mtime_ns


class Destination(NamedTuple):
    """One session on one far host."""

    name: str
    route: Route
    root: str  # stands for the project there
    session: str
    incarnation: str = ""  # tells it from an earlier host of its name, as with pods

    @property
    def socket(self) -> Path:
        """Where the watch lends its channel."""
        key = self.name, self.route.command([]), self.root, self.session, self.incarnation, _CODE
        return run_folder() / f"link-{short_hash(repr(key))}"

    def dial(self) -> Channel:
        from team.host.far import dialing

        return dialing.dial(self.name, self.route, [self.name, self.root, self.session])


class Link:
    """Gives the channel to one host, and opens a new one when that has ended."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._channel: Channel | None = None
        self._failure: Unreachable | None = None
        self._retry_at = 0.0
        self.is_closed = self.is_borrowed = False
        self._lock = Lock()

    def channel(self) -> Channel:
        with self._lock:
            if self._channel and not self._channel.has_ended.is_set():
                return self._channel
            if self._failure and time.monotonic() < self._retry_at:
                raise Fault.of(self._failure).error()
            try:
                borrowed = _borrow(self._destination.socket)
                self.is_borrowed = borrowed is not None
                self._channel = borrowed or self._destination.dial()
            except Unreachable as error:
                pause = _SILENT_FOR_SECONDS if error.reason == SILENCE else _REFUSED_FOR_SECONDS
                self._failure, self._retry_at = error, time.monotonic() + pause
                raise
            return self._channel

    def close(self) -> None:
        self.is_closed = True
        if self._channel:
            self._channel.close()


def lost(host: str, cause: str = ENDED) -> Unreachable:
    """The failure of a channel that has ended or gone quiet."""
    reason = SILENCE if cause == SILENT else "host"
    return Unreachable(reason, f"{host} {cause}", "check that it is up, and its network")


def _borrow(path: Path) -> Channel | None:
    """Raises what the watch knows of a silent host, which spares us the wait."""
    with suppress(OSError, Garbled), sockets.connect(path, _OFFER_SECONDS) as lender:
        if (first := lender.recv(1)) == OFFER:
            lender.settimeout(None)
            return Channel(os.dup(lender.fileno()), lender.detach(), ASKING)
        with lender.makefile("rb") as rest:
            fault: Fault = values.load(first + rest.read(), Fault)
        raise Unreachable(fault.reason, fault.message, fault.repair or None)
    return None
