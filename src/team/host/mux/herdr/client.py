"""herdr's socket: one JSON line in and one out, on a connection of its own for each request."""

import errno
import json
import select
import socket
import struct
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from team.host.multiplexer import Failure, Unreachable

JsonObject = dict[str, Any]

_ANSWER_SECONDS = 15
_IN_FLIGHT = 8
# herdr sleeps 100 ms if a line is not there when it first looks. Asking again is quicker,
# except for the lists of panes and agents, which can themselves take that long.
_REPEAT_AFTER = 0.02
_REPEATABLE = ("ping", "workspace.list", ".get", ".process_info", ".read")
LINE_LIMIT = 1 << 20


class NotRunning(Unreachable):
    """Nothing listens on the session's socket."""


class ApiCall(NamedTuple):
    """One call of herdr's API."""

    method: str
    params: JsonObject = {}

    def encode(self) -> bytes:
        document = {"id": "team", "method": self.method, "params": self.params}
        return json.dumps(document, ensure_ascii=False).encode(errors="replace") + b"\n"


class Reply(NamedTuple):
    """The result of a request, or its error."""

    result: JsonObject
    code: str | None = None  # of the error, if herdr refused
    message: str = ""

    @property
    def failure(self) -> Failure | None:
        return Failure(self.message) if self.code else None

    @property
    def is_gone(self) -> bool:
        return self.code in ("pane_not_found", "workspace_not_found")


class HerdrClient:
    """Sends requests to one session's socket."""

    def __init__(self, path: str, session: str) -> None:
        self.path = path
        self.session = session

    def ask(self, method: str, **params: object) -> Reply:
        return self.ask_all([ApiCall(method, params)])[0]

    def ask_all(self, requests: Sequence[ApiCall]) -> list[Reply]:
        """The replies in order. Several are in flight at once, so herdr may serve any first."""
        replies: dict[int, Reply] = {}
        unsent = deque(range(len(requests)))
        flying: dict[socket.socket, int] = {}
        repeated: set[int] = set()
        try:
            while len(replies) < len(requests):
                while unsent and len(flying) < _IN_FLIGHT:
                    index = unsent.popleft()
                    flying[self.send(requests[index])] = index
                waiting = {i for i in flying.values() if requests[i].method.endswith(_REPEATABLE)}
                stuck = waiting - repeated
                seconds = _REPEAT_AFTER if stuck else _ANSWER_SECONDS
                if ready := select.select(list(flying), [], [], seconds)[0]:
                    index = flying[ready[0]]
                    replies[index] = self.receive(ready[0])
                    for connection in [each for each in flying if flying[each] == index]:
                        del flying[connection]
                        connection.close()
                elif stuck:
                    repeated |= stuck
                    flying.update((self.send(requests[index]), index) for index in stuck)
                else:
                    raise self.unreachable(f"it did not answer within {_ANSWER_SECONDS} s")
        finally:
            for connection in flying:
                connection.close()
        return [replies[index] for index in range(len(requests))]

    def lifeline(self) -> socket.socket:
        """A connection that stays open until the server ends: a subscription to a rare event."""
        subscriptions = [{"type": "workspace.renamed"}]
        return self.send(ApiCall("events.subscribe", {"subscriptions": subscriptions}))

    def send(self, request: ApiCall) -> socket.socket:
        line = request.encode()
        connection = socket.socket(socket.AF_UNIX)
        # The kernel's own limit: under Python's, a full backlog would fail instead of waiting.
        limit = struct.pack("ll", _ANSWER_SECONDS, 0)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, limit)
        try:
            connection.connect(self.path)
            connection.sendall(line)
        except OSError as error:
            connection.close()
            raise self._unreachable(error) from None
        return connection

    def receive(self, connection: socket.socket) -> Reply:
        connection.settimeout(_ANSWER_SECONDS)
        try:
            with connection.makefile("rb") as stream:
                line = stream.readline()
        except OSError as error:
            raise self._unreachable(error) from None
        if not line:
            raise self.unreachable("it hung up without an answer")
        with self.parsing_reply():
            document = json.loads(line)
            if refusal := document.get("error"):
                return Reply({}, str(refusal["code"]), str(refusal["message"]))
            return Reply(dict(document["result"]))

    def result_of(self, reply: Reply) -> JsonObject:
        """A reply's result. For a request that a working server never refuses."""
        if reply.code:
            raise self.unreachable(reply.message)
        return reply.result

    @contextmanager
    def parsing_reply(self) -> Iterator[None]:
        """Treat a reply of an unknown shape, met in the block, as no answer."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise self.unreachable(f"its answer makes no sense ({error!r})") from error

    def unreachable(self, cause: str) -> Unreachable:
        message = f"herdr doesn't answer for session {self.session}: {cause}"
        return Unreachable("herdr", message, "check it with `herdr session list`")

    def _unreachable(self, error: OSError) -> Unreachable:
        if error.errno in (errno.ENOENT, errno.ECONNREFUSED):
            return NotRunning("herdr", f"herdr session {self.session} is not running", "team up")
        if error.errno is None and "too long" in str(error):
            return too_long(self.path)
        return self.unreachable(error.strerror or str(error))


def too_long(path: str) -> Unreachable:
    message = f"the path of herdr's socket is too long for this system: {path}"
    return Unreachable("herdr", message, "choose a shorter `session` in the team file")
