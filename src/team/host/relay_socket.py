"""Both ends of the socket through which a far seat's `team` reaches the owner's.

A caller is known by the pane that it runs in, and never by what it says. It sends its request only
once it is told that the owner listens, so it knows for sure when nothing was done.
"""

import select
import socket
import struct
import sys
from contextlib import chdir, suppress
from pathlib import Path
from uuid import uuid4

from team.clock import wait_until
from team.errors import Refused
from team.host.multiplexer import Multiplexer, Unreachable
from team.host.protocol import SeatCall
from team.store.files import make_private

MOST_REQUEST_BYTES = 8 << 20  # the longest message, with each of its bytes escaped
_ANSWER_SECONDS = 10
_TRANSFER_SECONDS = 2
_GO_AHEAD, _NO_SEAT = b"+\n", b"-\n"
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # of macOS


def ask(path: Path, request: str) -> str:
    """The owner's reply to one line, however long that takes."""
    if len(line := request.encode() + b"\n") > MOST_REQUEST_BYTES:
        raise Refused("too-large", "the request is too large to send to the owner's machine")
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as lines:
        link.settimeout(_ANSWER_SECONDS)
        greeting = reply = b""
        with suppress(OSError), chdir(path.parent):  # the whole path may be too long for a socket
            # The watch may be on its way, as just after a launch.
            if wait_until(lambda: link.connect_ex(path.name) == 0, _ANSWER_SECONDS, pause=0.1):
                greeting = lines.readline()
        if greeting == _NO_SEAT:
            raise Refused("caller", "on this machine, only a seat's own pane reaches the team")
        if greeting != _GO_AHEAD:
            cause = "the owner's machine does not answer, so nothing was done"
            raise Unreachable("host", cause, "go on with your work, and try again later")
        link.settimeout(None)
        with suppress(OSError):
            link.sendall(line)
            reply = lines.readline()
    if not reply.endswith(b"\n"):
        cause = "the link to the owner's machine was lost, so this may or may not have been done"
        raise Unreachable("host", cause, "look before you try it again")
    return reply.decode()


class RelaySocket:
    """Takes the calls of one session's seats, and holds each until it has its reply."""

    def __init__(self, mux: Multiplexer) -> None:
        self.path = Path(mux.socket).with_suffix(".calls")
        self._mux = mux
        self._listener: socket.socket | None = None
        self._inode: int | None = None
        self._waiting: dict[str, socket.socket] = {}

    def calls(self, seconds: float) -> list[SeatCall]:
        listener, waiting = self._listening(), dict(self._waiting)
        poll = select.poll()
        for each in (listener, *waiting.values()):
            with suppress(ValueError):  # it has just had its reply
                poll.register(each, select.POLLIN)
        stirring = {descriptor for descriptor, _ in poll.poll(seconds * 1000)}
        found = []
        for call, link in waiting.items():  # a caller says no more, so this is its end
            if link.fileno() in stirring and self._waiting.pop(call, None) is not None:
                link.close()
                found.append(SeatCall(call, "", None))
        if listener.fileno() in stirring and (taken := self._take(listener.accept()[0])):
            found.append(taken)
        return found

    def reply(self, call: str, text: str) -> None:
        if link := self._waiting.pop(call, None):
            with link, suppress(OSError):
                link.settimeout(_ANSWER_SECONDS)
                link.sendall(text.encode() + b"\n")

    def _listening(self) -> socket.socket:
        """Takes the path over, as from a far end that a cut link has left behind."""
        with suppress(OSError):
            if self._listener and self.path.stat().st_ino == self._inode:
                return self._listener
        if self._listener:
            self._listener.close()
        make_private(self.path.parent)
        self.path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with chdir(self.path.parent):
            self._listener.bind(self.path.name)
        self._listener.listen(128)
        self._inode = self.path.stat().st_ino
        return self._listener

    def _take(self, link: socket.socket) -> SeatCall | None:
        link.settimeout(_TRANSFER_SECONDS)
        with suppress(OSError, UnicodeError), link.makefile("rb") as lines:
            terminal = self._terminal_of(_peer_of(link))
            link.sendall(_GO_AHEAD if terminal else _NO_SEAT)
            if terminal and (line := lines.readline(MOST_REQUEST_BYTES)).endswith(b"\n"):
                call = SeatCall(uuid4().hex, terminal, line.decode())
                self._waiting[call.id] = link
                return call
        link.close()
        return None

    def _terminal_of(self, pid: int) -> str | None:
        from team.host import processes

        above = {each.pid for each in processes.ancestors(pid) or ()}
        panes = self._mux.panes() or ()
        return next((pane.terminal for pane in panes if pane.front and pane.pid in above), None)


def _peer_of(link: socket.socket) -> int:
    if sys.platform == "darwin":
        return link.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
    size = struct.calcsize("3i")
    return int(struct.unpack("3i", link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, size))[0])
