"""Takes the calls of far seats from their hosts, and has each run in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from threading import Thread

from team import clock
from team.errors import TeamError
from team.host.protocol import Host, HostName, SeatCall
from team.project import Project
from team.seats import environment
from team.seats.snapshot import Snapshot

_POLL_SECONDS = 5
_RETRY_SECONDS = 0.5
_REPLY_TRIES = 5
_ORPHAN_SECONDS = 120  # for a call whose link was lost, before it is interrupted
_MOST_CALLS = 64  # of one host at once
_MOST_REPLY_BYTES = 2_000_000


class FarCalls:
    """Keeps a listener on each far host that the session runs on."""

    def __init__(self) -> None:
        self._listeners: dict[HostName, _Listener] = {}

    def follow(self, project: Project, snapshot: Snapshot) -> None:
        for host in self._listeners.keys() - {*snapshot.running_on, *snapshot.unreachable}:
            self._listeners.pop(host).is_wanted = False
        for host in filter(None, snapshot.running_on):
            if host not in self._listeners:
                self._listeners[host] = _Listener(project, host)
            self._listeners[host].project = project

    def deaf_until(self) -> dict[HostName, float]:
        """By host, the latest date at which a call of its seats may have gone unheard."""
        return {host: listener.deaf_until for host, listener in self._listeners.items()}

    def close(self) -> None:
        for listener in self._listeners.values():
            listener.is_wanted = False
            listener.interrupt_all()


class _Listener:
    def __init__(self, project: Project, host: str) -> None:
        self.project, self.is_wanted = project, True
        self.deaf_until = clock.now()
        self._name = host
        self._running: dict[str, subprocess.Popen[bytes]] = {}  # by call
        self._orphaned_at: dict[str, float] = {}
        Thread(target=self._listen, daemon=True).start()

    def interrupt_all(self) -> None:
        for call in list(self._running):
            self._interrupt(call)

    def _listen(self) -> None:
        while self.is_wanted:
            try:
                host = self.project.hosts[self._name]
                for call in host.await_calls(_POLL_SECONDS):
                    self._take(host, call)
            except (TeamError, OSError):  # the loop reports a host that does not answer
                self.deaf_until = clock.now()
                lost = dict.fromkeys(list(self._running), time.monotonic())
                self._orphaned_at = lost | self._orphaned_at
                time.sleep(_RETRY_SECONDS)
            for name, since in list(self._orphaned_at.items()):
                if time.monotonic() - since > _ORPHAN_SECONDS:
                    self._interrupt(name)
                    del self._orphaned_at[name]
        self.interrupt_all()

    def _take(self, host: Host, call: SeatCall) -> None:
        if call.request is None:
            self._interrupt(call.id)
        elif len(self._running) >= _MOST_CALLS or call.id in self._running:
            host.reply(call.id, _failure(f"{_MOST_CALLS} calls are in progress already"))
        else:
            try:
                self._running[call.id] = self._start()
            except OSError as error:
                host.reply(call.id, _failure(f"the call was not run: {error.strerror}"))
            else:
                Thread(target=self._finish, args=(host, call), daemon=True).start()

    def _start(self) -> "subprocess.Popen[bytes]":
        place, pipe = self.project.place, subprocess.PIPE
        variables = os.environ | environment.team_variables(place, self.project.session)
        return subprocess.Popen(
            [sys.executable, "-X", "utf8", "-P", "-m", "team.cli.relayed", self._name],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=place.root,
            env=variables | {"AGENT_UNATTENDED": "1"},
            start_new_session=True,
        )

    def _finish(self, host: Host, call: SeatCall) -> None:
        process, given = self._running[call.id], f"{json.dumps(call.terminal)}\n{call.request}"
        output, errors = process.communicate(given.encode(errors="replace"))
        del self._running[call.id]
        reply = _reply(process.returncode, output, errors)
        if len(output) + len(errors) > _MOST_REPLY_BYTES:
            reply = _failure("it was run, and its output is over the 2 MB that a far seat is sent")
        for _ in range(_REPLY_TRIES):  # a call takes one reply, so a second does no harm
            with suppress(TeamError, OSError):
                host.reply(call.id, reply)
                return
            time.sleep(_RETRY_SECONDS)

    def _interrupt(self, call: str) -> None:
        """As by Ctrl-C, which every command can take at any step."""
        if process := self._running.get(call):
            process.send_signal(signal.SIGINT)


def _reply(status: int, output: bytes, errors: bytes) -> str:
    out, err = (each.decode(errors="surrogateescape") for each in (output, errors))
    return json.dumps({"status": status, "output": out, "errors": err})


def _failure(cause: str) -> str:
    return _reply(1, b"", f"team: {cause}\n".encode())
