"""The owner's variables, kept in memory for as long as the herdr server lives.

herdr has no private place for them: whatever its server is given, every pane inherits. So a small
process holds them and serves them on a socket in our private folder. It runs this very file, which
therefore imports nothing of ours.
"""

import json
import os
import select
import socket
import sys
from collections.abc import Mapping
from contextlib import chdir, suppress
from pathlib import Path

_TELL, _END = b"?", b"!"
_ANSWER_SECONDS = 10


def hold(path: Path, values: Mapping[str, str], lifeline: socket.socket) -> None:
    """Replace the keeper at `path`. The new one ends when the other end of `lifeline` closes."""
    import subprocess

    release(path)
    with socket.socket(socket.AF_UNIX) as listener:
        with chdir(path.parent):  # a socket's whole path may pass the system's limit
            listener.bind(path.name)
        path.chmod(0o600)
        listener.listen()
        descriptors = [listener.fileno(), lifeline.fileno()]
        keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, *map(str, descriptors)],
            cwd="/",
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,
        )
    assert keeper.stdin
    with keeper.stdin:
        keeper.stdin.write(json.dumps(dict(values)).encode())


def held(path: Path) -> dict[str, str]:
    return dict(json.loads(_ask(path, _TELL) or "{}"))


def release(path: Path) -> None:
    _ask(path, _END)
    with suppress(OSError):
        path.unlink()


def _ask(path: Path, question: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection, suppress(FileNotFoundError, ConnectionError):
        connection.settimeout(_ANSWER_SECONDS)
        with chdir(path.parent):
            connection.connect(path.name)
        connection.sendall(question)
        with connection.makefile("rb") as stream:
            return stream.read()
    return b""


def _keep(listener: socket.socket, lifeline: socket.socket) -> None:
    values = sys.stdin.buffer.read()
    json.loads(values)  # cut short if our starter was killed, and then better not served
    while True:
        ready = select.select([listener, lifeline], [], [])[0]
        if lifeline in ready and not lifeline.recv(65536):
            return
        if listener in ready:
            with listener.accept()[0] as connection, suppress(OSError):
                connection.settimeout(_ANSWER_SECONDS)
                if connection.recv(1) == _END:
                    os._exit(0)
                connection.sendall(values)


if __name__ == "__main__":
    _keep(*(socket.socket(fileno=int(number)) for number in sys.argv[1:]))
