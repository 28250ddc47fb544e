"""Run a program so that nothing of it but a daemon outlives the run, however the run ends."""

import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Literal, NamedTuple

from team.host import connect, programs
from team.host.multiplexer import Launch
from team.host.protocol import Process, System, Tree
from team.launch_line import parse
from team.store.paths import scratch_name

RunStatus = Literal["success", "failed", "timeout", "interrupted", "overflow"]

MOST_OUTPUT_BYTES = 16 << 20
_CENSUS_SECONDS = 0.5
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class RunEnding(NamedTuple):
    """How a delegated run ended."""

    status: RunStatus
    pid: int
    exit_code: int  # below 0 for a signal
    seconds: float
    output: bytes
    errors: bytes
    survivors: list[Process]  # its daemons, and what not even SIGKILL ended
    refusal: str | None = None  # why a hook kept the prompt from the model; it may be empty


@contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Hold back interrupts for the block.

    Signals are only listed, so that they can't cut short the cleaning up or its record.
    """
    received: list[int] = []
    heeded = (each for each in _INTERRUPTS if signal.getsignal(each) != signal.SIG_IGN)
    handlers = {each: signal.signal(each, lambda got, _: received.append(got)) for each in heeded}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run(
    run_id: str,
    launch: Launch,
    prompt: str,
    seconds: float,
    interrupts: list[int],
    on_start: Callable[[Process], None],
) -> RunEnding:
    """Run the launch to its end, its time limit or an interrupt.

    The streams are nameless files: a child that keeps a pipe open would make us wait for it.
    """
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
        programs.guard() as entrust,
        ExitStack() as stack,
    ):
        stdin.write(prompt.encode())
        stdin.seek(0)
        began = time.monotonic()
        starting = programs.started(
            ["/bin/sh", "-c", parse(launch.line).script, "sh", *launch.arguments],
            launch.folder,
            launch.environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
        )
        child = stack.enter_context(starting)
        entrust(child.pid)

        def reason_to_stop() -> RunStatus | None:
            if interrupts:
                return "interrupted"
            if max(_size(stdout), _size(stderr)) > MOST_OUTPUT_BYTES:
                return "overflow"
            return "timeout" if time.monotonic() - began > seconds else None

        here = connect.this_machine()
        seen: set[Process] = set()
        cut_short = None
        try:
            if root := here.identify([child.pid])[0]:
                on_start(root)
                cut_short = _await(here, root, seen, reason_to_stop)
        finally:
            took = time.monotonic() - began
            seen.update(here.by_launch().get(scratch_name(run_id), ()))
            members = list(dict.fromkeys([*here.trees([child.pid])[0], *seen]))
            here.end([Tree(members, [child.pid])])
            survivors = here.living(members)
        code = child.wait()  # only now, so that the pid stayed ours for as long as we used it
        if _size(stdout) > MOST_OUTPUT_BYTES:
            cut_short = "overflow"
        status = cut_short or ("failed" if code else "success")
        return RunEnding(status, child.pid, code, took, _read(stdout), _read(stderr), survivors)


def _await(
    here: System, root: Process, seen: set[Process], reason_to_stop: Callable[[], RunStatus | None]
) -> RunStatus | None:
    """Meanwhile note its descendants, which may yet leave its session and its environment."""
    while here.living([root]):
        seen.update(*here.trees([root.pid]))
        next_census = time.monotonic() + _CENSUS_SECONDS
        while time.monotonic() < next_census and here.living([root], 0.02):
            if reason := reason_to_stop():
                return reason
    return None


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _read(file: IO[bytes]) -> bytes:
    return os.pread(file.fileno(), min(_size(file), MOST_OUTPUT_BYTES), 0)
