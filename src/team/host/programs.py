"""Run a program of the owner's, which may hang, flood its output or leave children behind."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_running: set[subprocess.Popen[bytes]] = set()


class Ended(NamedTuple):
    status: int | None  # None if it was killed at its time limit; 127 if it could not start
    output: bytes = b""


def run(
    command: Sequence[str],
    *,
    seconds: float,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    keep: int = 0,
) -> Ended:
    """`stdin` must fit in a pipe. Only the first `keep` bytes of stdout are kept, and no stderr."""
    try:
        process = subprocess.Popen(
            command,
            bufsize=0,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError:
        return Ended(127)
    _running.add(process)
    with process:
        try:
            assert process.stdin
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(stdin)
            return _await_end(process, time.monotonic() + seconds, keep)
        finally:
            _kill(process)
            _running.discard(process)


def end_all() -> None:
    """For a process that exits while its threads are still in `run`."""
    for process in list(_running):
        _kill(process)


def _await_end(process: subprocess.Popen[bytes], deadline: float, keep: int) -> Ended:
    assert process.stdout
    output = b""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            status = process.poll()  # a child that it left behind may keep the pipe open
            if selector.select(0.05 if status is None else 0):
                if not (piece := process.stdout.read(1 << 16)):
                    break
                output = (output + piece)[:keep]
            elif status is not None:
                break
    try:
        return Ended(process.wait(max(0, deadline - time.monotonic())), output)
    except subprocess.TimeoutExpired:
        return Ended(None)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
