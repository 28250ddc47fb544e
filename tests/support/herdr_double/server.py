"""The double's socket: one request a connection, one loop for all of them, and event streams."""

import inspect
import itertools
import json
import os
import select
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.support.herdr_double.session import OK, Refusal, Session
from tests.support.herdr_double.terminals import Gone

_LINE_LIMIT = 1 << 20
_TICK = 0.3
_POLL = 0.1


class Server:
    def __init__(self, version, name, folder):
        self.version = version
        self.socket = folder / "herdr.sock"
        self.second_socket = folder / "herdr-client.sock"
        self.session = Session(version, name, folder, Path(version.journal).parent)
        self.loop = threading.Lock()
        self.stopping = threading.Event()
        self.journal = os.open(version.journal, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def serve(self):
        listener = socket.socket(socket.AF_UNIX)
        self.socket.unlink(missing_ok=True)
        self.second_socket.unlink(missing_ok=True)
        listener.bind(str(self.socket))
        self.socket.chmod(0o600)
        listener.listen(128)
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()
        with socket.socket(socket.AF_UNIX) as for_people:  # its longer path can fail this late
            for_people.bind(str(self.second_socket))
            self.second_socket.unlink()
        while not self.stopping.wait(_TICK):
            with self.loop:
                self.session.tick()
        self.loop.acquire()
        self.session.shut_down()
        self.socket.unlink()
        os._exit(0)

    def _accept(self, listener):
        for count in itertools.count(1):
            connection, _ = listener.accept()
            late = self.version.late_every and count % self.version.late_every == 0
            threading.Thread(target=self._converse, args=[connection, late], daemon=True).start()

    def _converse(self, connection, late):
        with connection, suppress(OSError):
            if late:
                time.sleep(self.version.late_by)
            if not (line := _first_line(connection).strip()):
                return
            request = None
            try:
                request = _parse(line)
                reply = {"id": request["id"], "result": self._answer(request)}
            except Refusal as refusal:
                code, message = refusal.args
                known = "" if code == "invalid_request" else request["id"]
                reply = {"id": known, "error": {"code": code, "message": message}}
            if request:
                os.write(self.journal, _encode({"request": request, "response": reply}))
            connection.sendall(_encode(reply))
            if "result" in reply and request["method"] == "events.subscribe":
                self._stream(connection, request["params"]["subscriptions"])
            if "result" in reply and request["method"] == "server.stop":
                self.stopping.set()

    def _answer(self, request):
        method, params = request["method"], request["params"]
        if method == "ping":
            pong = {"version": self.version.number, "protocol": self.version.protocol}
            capabilities = dict.fromkeys(self.version.capabilities, True)
            return {"type": "pong", **pong, "capabilities": capabilities}
        if method == "server.stop":
            return OK
        if method == "events.subscribe":
            return {"type": "subscription_started"}
        if not serves(method):
            raise _invalid(f"unknown variant `{method}`")
        handler = getattr(self.session, method.replace(".", "_"))
        accepted = inspect.signature(handler).parameters
        for name, parameter in accepted.items():
            if parameter.default is parameter.empty and name not in params:
                raise _invalid(f"missing field `{name}`")
        with self.loop:
            try:
                return handler(**{name: params[name] for name in accepted if name in params})
            except Gone:
                raise Refusal("pane_not_found", f"pane {params['pane_id']} not found") from None

    def _stream(self, connection, subscriptions):
        """Session-wide types replay their history, one event of each type at each poll."""
        events = self.session.events
        cursors = [len(events) if "pane_id" in wanted else 0 for wanted in subscriptions]
        while True:
            for index, wanted in enumerate(subscriptions):
                while cursors[index] < len(events):
                    event = events[cursors[index]]
                    cursors[index] += 1
                    if _matches(event, wanted):
                        connection.sendall(_encode(event))
                        break
            if select.select([connection], [], [], _POLL)[0]:
                return


def serves(method):
    return "." in method and hasattr(Session, method.replace(".", "_"))


def _matches(event, wanted):
    if "pane_id" in wanted:
        return (event["event"], event["data"].get("pane_id")) == (wanted["type"], wanted["pane_id"])
    return event["event"] == wanted["type"].replace(".", "_")


def _first_line(connection):
    """Whenever the line is not all there, the server sleeps before it looks again."""
    data, deadline = b"", time.monotonic() + 5
    while b"\n" not in data:
        try:
            chunk = connection.recv(_LINE_LIMIT, socket.MSG_DONTWAIT)
        except BlockingIOError:
            if time.monotonic() > deadline:
                return b""
            time.sleep(_POLL)
            continue
        data += chunk
        if not chunk or len(data.partition(b"\n")[0]) > _LINE_LIMIT:
            return b""
    return data.partition(b"\n")[0]


def _parse(line):
    try:
        request = json.loads(line)
    except ValueError as error:
        raise _invalid(error) from None
    for field, kind in {"id": str, "method": str, "params": dict}.items():
        if not isinstance(request.get(field), kind):
            raise _invalid(f"missing field `{field}`")
    return request


def _invalid(cause):
    return Refusal("invalid_request", f"invalid request: {cause}")


def _encode(message):
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace") + b"\n"
