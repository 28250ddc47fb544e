"""Run a program that may hang, flood its output or leave children behind."""

import os
import select
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

Stream = IO[bytes] | int

NOT_STARTED = 127
_GRACE_SECONDS = 1
# Its input ends when we do, even by SIGKILL.
_GUARD = 'read group && { read _; kill -s KILL -- "-$group"; }'
_running: set[subprocess.Popen[bytes]] = set()  # those that lead a process group


class Ended(NamedTuple):
    """How a program ended, and what it printed."""

    status: int | None  # None if it was ended at its time limit
    output: bytes = b""
    errors: bytes = b""  # or why it was `NOT_STARTED`


def run(
    command: Sequence[str | Path],
    *,
    seconds: float | None,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    keep: int | None = 0,
    log: IO[bytes] | None = None,
    guarded: bool = False,
    executable: str | None = None,
) -> Ended:
    """Run `command` to its end, or end it and its process group after `seconds`.

    The first `keep` bytes of each stream are returned, or all with None; with a `log`, both go
    there. Without a time limit the program stays in our terminal's session, where Ctrl-C finds it.
    With one, a `guarded` program is also ended if we are killed.
    """
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    out = log or subprocess.PIPE
    with ExitStack() as stack:
        entrust = stack.enter_context(guard()) if guarded else None
        starting = started(
            command,
            folder,
            environment,
            stdout=out,
            stderr=out,
            detached=seconds is not None,
            executable=executable,
        )
        try:
            process = stack.enter_context(starting)
        except OSError as error:
            return Ended(NOT_STARTED, errors=str(error).encode(errors="replace"))
        if entrust:
            entrust(process.pid)
        output, errors = _exchange(process, stdin, deadline, keep)
        try:
            left = None if seconds is None else max(0, deadline - time.monotonic())
            return Ended(process.wait(left), output, errors)
        except subprocess.TimeoutExpired:
            return Ended(None)


@contextmanager
def started(
    command: Sequence[str | Path],
    folder: Path | str | None = None,
    environment: Mapping[str, str] | None = None,
    *,
    stdin: Stream = subprocess.PIPE,
    stdout: Stream = subprocess.PIPE,
    stderr: Stream = subprocess.PIPE,
    detached: bool = True,
    executable: str | None = None,
) -> Iterator["subprocess.Popen[bytes]"]:
    """A program that runs no longer than the block. A `detached` one is ended with its group."""
    with subprocess.Popen(
        command,
        executable=executable,
        cwd=folder,
        env=environment,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=detached,
    ) as process:
        if detached:
            _running.add(process)
        try:
            yield process
        finally:
            _end(process)
            _running.discard(process)


@contextmanager
def guard() -> Iterator[Callable[[int], object]]:
    """Yields a function that takes the process group to kill if we die."""
    reading, writing = os.pipe()
    process = subprocess.Popen(
        ["/bin/sh", "-c", _GUARD],
        stdin=reading,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield lambda group: os.write(writing, b"%d\n" % group)
    finally:
        process.kill()
        process.wait()
        os.close(reading)
        os.close(writing)


def end_all() -> None:
    """End every running program, for a process that exits while its threads are still in `run`."""
    for process in list(_running):
        _end(process)


def _exchange(
    process: subprocess.Popen[bytes], stdin: bytes, deadline: float, keep: int | None
) -> tuple[bytes, bytes]:
    """Feed the program and read it, until it has ended or closed its streams, or time is up."""
    assert process.stdin
    unwritten, output, errors = memoryview(stdin), bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        for stream, kept in ((process.stdout, output), (process.stderr, errors)):
            if stream:
                selector.register(stream, selectors.EVENT_READ, kept)
        while selector.get_map() and time.monotonic() < deadline:
            has_ended = process.poll() is not None  # a child that it left may keep a pipe open
            if not (ready := selector.select(0 if has_ended else 0.05)) and has_ended:
                break
            for key, _ in ready:
                if key.fileobj is process.stdin:
                    if not (unwritten := _feed(key.fd, unwritten)):
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif piece := os.read(key.fd, 1 << 16):
                    key.data.extend(piece if keep is None else piece[: keep - len(key.data)])
                else:
                    selector.unregister(key.fileobj)
    return bytes(output), bytes(errors)


def _feed(pipe: int, unwritten: memoryview) -> memoryview:
    """Write as much as can't block, and return the rest."""
    try:
        return unwritten[os.write(pipe, unwritten[: select.PIPE_BUF]) :]
    except BrokenPipeError:
        return unwritten[:0]


def _end(process: subprocess.Popen[bytes]) -> None:
    """SIGTERM comes first, so that a program such as git can take its lock files away."""
    if process.poll() is not None:
        return
    kill = os.killpg if process in _running else os.kill
    # macOS answers PermissionError for a group that has only zombies left.
    with suppress(ProcessLookupError, PermissionError):
        kill(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        if process.returncode is None or process in _running:
            kill(process.pid, signal.SIGKILL)
