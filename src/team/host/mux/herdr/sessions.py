"""What only herdr's command line does: tell its version, and start, list, stop and delete."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from team.clock import wait_until
from team.errors import ASK_THE_DOCTOR
from team.host import programs
from team.host.multiplexer import Presence, Unreachable
from team.host.mux import open_files
from team.host.mux.herdr.client import HerdrClient, NotRunning, too_long
from team.host.shell import find_program

DEFAULT = "default"  # always listed, and never deleted
_COMMAND_SECONDS = 15
_START_SECONDS = 30
_STOP_SECONDS = 20
_CLEAR_SECONDS = 5
_LONGEST_SOCKET_PATH = 107 if sys.platform == "linux" else 103
_WHERE_HERDR_LOOKS = ("XDG_CONFIG_HOME", "HERDR_CONFIG_PATH")


def socket_path(session: str) -> str:
    base = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "herdr"
    return str((base if session == DEFAULT else base / "sessions" / session) / "herdr.sock")


def version() -> str | None:
    if find_program("herdr") is None:
        return None
    return next((word for word in _output("--version").split() if word[0].isdigit()), "unknown")


def presence(client: HerdrClient) -> Presence:
    if _answers(client):
        return "running"
    with client.parsing_reply():
        sessions = json.loads(_output("session", "list", "--json"))["sessions"]
        running = [each["running"] for each in sessions if each["name"] == client.session]
    if any(running):
        if _answers(client):  # it has started since we first asked
            return "running"
        raise client.unreachable(f"it is listed as running, and nothing listens on {client.path}")
    return "stopped" if running and client.session != DEFAULT else "absent"


def start(client: HerdrClient, environment: Mapping[str, str]) -> None:
    import tempfile

    # herdr binds this one only once it answers on ours, and then exits if it can't.
    second_socket = Path(client.path).with_name("herdr-client.sock")
    if len(bytes(second_socket)) > _LONGEST_SOCKET_PATH:
        raise too_long(str(second_socket))
    open_files.raise_limit()
    inherited = {name: os.environ[name] for name in _WHERE_HERDR_LOOKS if name in os.environ}
    with tempfile.TemporaryFile() as complaints:
        server = subprocess.Popen(
            [_program(), "--session", client.session, "server"],
            cwd=Path.home(),
            env={**environment, **inherited},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=complaints,
            start_new_session=True,
        )
        deadline = time.monotonic() + _START_SECONDS
        while server.poll() in (None, 0) and time.monotonic() < deadline:
            if _answers(client):
                return
            time.sleep(0.01)
        if _answers(client):  # someone else's server won the race
            return
        server.kill()
        complaints.seek(0)
        cause = " ".join(complaints.read(1000).decode(errors="replace").split())
    message = f"herdr did not start: {cause or 'its server never answered'}"
    raise Unreachable("herdr", message, f"see why with `herdr --session {client.session} server`")


def stop(client: HerdrClient) -> None:
    """Stop the session.

    By the command, which unlike the socket's reply waits until the session has been saved.
    """
    with suppress(Unreachable):  # 0.7.1 gives up after 2 s, while its server goes on stopping
        _output("session", "stop", client.session)

    def has_stopped() -> bool:
        with suppress(Unreachable):  # a stopping server refuses requests
            return presence(client) != "running"
        return False

    if not wait_until(has_stopped, _STOP_SECONDS, pause=0.02):
        message = f"herdr session {client.session} did not stop"
        raise Unreachable("herdr", message, f"herdr session stop {client.session}")


def clear(client: HerdrClient) -> bool:
    """Make herdr forget a stopped session, and say whether it has."""

    def try_to_delete() -> bool:
        with suppress(Unreachable):
            if client.session != DEFAULT:
                _output("session", "delete", client.session)
            return presence(client) == "absent"
        return False

    return wait_until(try_to_delete, _CLEAR_SECONDS, pause=0.2)


def attach(client: HerdrClient) -> int:
    status = subprocess.call([_program(), "session", "attach", client.session])
    with suppress(Unreachable):  # not a ping, which 0.7.1 answers while it stops
        client.result_of(client.ask("workspace.list"))
        return status
    return 0  # herdr also exits 1 when the session ends under the person, as at `team down`


def _answers(client: HerdrClient) -> bool:
    try:
        client.result_of(client.ask("ping"))
    except NotRunning:
        return False
    return True


def _output(*words: str) -> str:

    done = programs.run([_program(), *words], seconds=_COMMAND_SECONDS, keep=None)
    if done.status == 0:
        return done.output.decode(errors="replace")
    typed = f"`herdr {' '.join(words)}`"
    if done.status is None:
        message = f"herdr doesn't answer: {typed} timed out after {_COMMAND_SECONDS} seconds"
        raise Unreachable("herdr", message, f"check {typed}")
    complaint = done.errors.decode(errors="replace").strip().partition("\n")[0]
    cause = complaint or f"exit status {done.status}"
    raise Unreachable("herdr", f"herdr doesn't answer: {typed} failed: {cause}", ASK_THE_DOCTOR)


def _program() -> str:
    if found := find_program("herdr"):
        return found
    raise Unreachable(
        "herdr", "herdr is not on the PATH", "install herdr, or set `multiplexer: tmux`"
    )
