"""The server on standard input and output.

Written by hand because every seat starts a server as it launches, and the official SDK takes about
a second to import. A request that does work runs in a process of its own: it holds up no other, it
reads the team and its rights afresh, a signal cancels it, and its memory goes when it ends.
"""

import os
import selectors
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from team.authority.ranks import Rank
from team.mcp import protocol, tools
from team.mcp.protocol import Id, Params, ProtocolError, RpcResult, View, failure, response

_MOST_CALLS = 64
_GRACE_SECONDS = 20  # for calls in progress, once the client has closed our input
_CHUNK = 1 << 16


class _Worker(NamedTuple):
    id: Id
    pid: int
    response: bytearray


class Server:
    """Reads requests, and writes each response as it is ready."""

    def __init__(
        self, view: View, rank: Rank | None, relay: Callable[[Params], RpcResult] | None = None
    ) -> None:
        """With `rank`, the tools are listed without a look at the team.

        On a far host, the `relay` has each call run on the owner's machine.
        """
        self._relay = relay
        self._view = view
        self._rank = rank
        self._selector = selectors.SelectSelector()  # the one kind that takes a file as input too
        self._workers: dict[int, _Worker] = {}  # by the pipe that each answers on
        self._cancelled: set[int] = set()
        self._line = bytearray()
        self._deadline: float | None = None

    def serve(self) -> None:
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: sys.exit(0))
        self._selector.register(0, selectors.EVENT_READ)
        try:
            while (left := self._time_left()) != 0:
                for key, _ in self._selector.select(left):
                    if key.fd == 0:
                        self._read()
                    else:
                        self._collect(key.fd)
        finally:
            for worker in self._workers.values():
                os.kill(worker.pid, signal.SIGINT)

    def _time_left(self) -> float | None:
        if self._deadline is None:
            return None
        return max(0, self._deadline - time.monotonic()) if self._workers else 0

    def _read(self) -> None:
        if not (data := os.read(0, _CHUNK)):
            self._selector.unregister(0)
            self._deadline = time.monotonic() + _GRACE_SECONDS
        *ends, rest = (data or b"\n").split(b"\n")
        for end in ends:
            line, self._line = self._line + end, bytearray()
            if line.rstrip(b"\r"):
                self._receive(line)
        if len(self._line) <= protocol.LONGEST_LINE:
            self._line += rest

    def _receive(self, line: bytearray) -> None:
        try:
            message = protocol.parse(line)
        except ProtocolError as error:
            _write(failure(None, error.code, str(error)))
            return
        method, params = message.get("method"), message.get("params") or {}
        if method == "notifications/cancelled" and isinstance(params, dict):
            self._cancel(params.get("requestId"))
        elif "id" in message and not message.keys() & {"result", "error"}:
            try:
                self._answer(message["id"], method, params)
            except ProtocolError as error:
                _write(failure(message["id"], error.code, str(error)))

    def _answer(self, id: Id, method: Any, params: Any) -> None:
        if not isinstance(params, dict):
            raise ProtocolError(protocol.INVALID_PARAMS, "params must be an object")
        match method:
            case "initialize":
                _write(response(id, partial(protocol.greeting, params)))
            case "ping":
                _write(response(id, dict))
            case "tools/list" if self._rank:
                _write(response(id, partial(tools.listing, self._rank, is_far=bool(self._relay))))
            case "tools/call" if self._relay:
                self._start(id, partial(self._relay, params))
            case "tools/list" | "tools/call":
                self._start(id, partial(_with_the_team, method, params, self._view))
            case str():
                raise ProtocolError(protocol.UNKNOWN_METHOD, f"unknown method: {method}")
            case _:
                raise ProtocolError(protocol.INVALID_REQUEST, "a request needs a method")

    def _start(self, id: Id, work: Callable[[], RpcResult]) -> None:
        if len(self._workers) >= _MOST_CALLS:
            raise ProtocolError(
                protocol.INTERNAL_ERROR, f"{_MOST_CALLS} calls are in progress already"
            )
        reader, writer = os.pipe()
        if (pid := os.fork()) == 0:
            try:
                os.close(reader)
                _leave_the_protocol_streams()
                with open(writer, "wb") as pipe:
                    pipe.write(response(id, work))
            finally:
                os._exit(0)
        os.close(writer)
        self._workers[reader] = _Worker(id, pid, bytearray())
        self._selector.register(reader, selectors.EVENT_READ)

    def _collect(self, pipe: int) -> None:
        if data := os.read(pipe, _CHUNK):
            self._workers[pipe].response.extend(data)
            return
        worker = self._workers.pop(pipe)
        self._selector.unregister(pipe)
        os.close(pipe)
        os.waitpid(worker.pid, 0)
        if worker.pid in self._cancelled:
            self._cancelled.remove(worker.pid)
        elif worker.response.endswith(b"\n"):
            _write(bytes(worker.response))
        else:
            _write(
                failure(worker.id, protocol.INTERNAL_ERROR, "the call was ended before it answered")
            )

    def _cancel(self, id: Any) -> None:
        """As by Ctrl-C, which every command can take at any step. No response follows."""
        for worker in self._workers.values():
            if worker.id == id:
                self._cancelled.add(worker.pid)
                os.kill(worker.pid, signal.SIGINT)


def _with_the_team(method: str, params: Params, view: View) -> RpcResult:
    from team.mcp import calls  # in the worker, so that the server stays small

    return calls.call_tool(params, view) if method == "tools/call" else calls.list_tools()


def _leave_the_protocol_streams() -> None:
    """Nothing that a command starts may read the client's requests or write among the responses."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a CLI may have started us deaf to it
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)


def _write(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()
