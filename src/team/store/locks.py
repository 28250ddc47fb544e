"""Locks between processes. The kernel releases them, so a killed holder blocks nobody."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from team.errors import Refused
from team.store import sources
from team.store.files import make_private, open_private
from team.store.paths import Place, run_folder


def try_lock(path: Path) -> int | None:
    """A descriptor that holds the lock until it is closed; None if someone else has it."""
    make_private(path.parent)
    try:
        descriptor = open_private(path, os.O_RDWR | os.O_CREAT)
    except OSError:
        if not path.exists():
            raise
        descriptor = open_private(path, os.O_RDONLY)  # `down` needs its locks on a read-only disk
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    with suppress(OSError):  # the pid only serves messages, so a full disk may lose it
        os.pwrite(descriptor, b"%-10d\n" % os.getpid(), 0)
    return descriptor


@contextmanager
def hold(path: Path, what: str, *, wait: float = 5, reason: str = "locked") -> Iterator[None]:
    """Hold the lock at `path`, or refuse after `wait` seconds, naming `what` it guards."""
    deadline = time.monotonic() + wait
    while (descriptor := try_lock(path)) is None:
        if time.monotonic() >= deadline:
            message = f"another team command (pid {holder(path) or 'unknown'}) is working on {what}"
            raise Refused(reason, message, "run this again when it has finished")
        time.sleep(0.005)
    try:
        yield
    finally:
        os.close(descriptor)


def lock_path(place: Place, *scope: str) -> Path:
    """A lock outside the project, where `git clean` can't take it from its holder."""
    return run_folder() / "locks" / place.id_of(*scope)


def run_lock(place: Place, session: str) -> Path:
    """The lock of the one command that is starting or stopping the session's seats."""
    return lock_path(place, "run", session)


def closing_lock(place: Place, session: str) -> Path:
    """The lock that `down --wait` holds while it waits, so that no seat is given a new task."""
    return lock_path(place, "closing", session)


def keyboard_lock(place: Place, session: str, seat: str) -> Path:
    """The lock of the one command that is typing into the seat."""
    return lock_path(place, "seat", session, seat)


def watch_lock(place: Place, session: str) -> Path:
    """The lock that the session's watch holds for as long as it lives."""
    return lock_path(place, "watch", session)


def watch_code_lock(place: Place, session: str) -> Path:
    """The lock that the watch also holds if it was started from the very files that we run."""
    return lock_path(place, "watch", session, sources.version())


def watch_agent_lock(place: Place, session: str) -> Path:
    """The lock that the watch also holds if it has the same SSH agent as we do."""
    return lock_path(place, "watch-agent", session, os.environ.get("SSH_AUTH_SOCK", ""))


def watch_pane_lock(place: Place, session: str) -> Path:
    """The lock that the watch also holds if it was started in a pane, and ends with the session."""
    return lock_path(place, "watch-pane", session)


def is_held(path: Path) -> bool:
    """Whether someone holds the lock.

    Writes nothing. Asking takes the lock for an instant, so a taker should wait a little.
    """
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def holder(path: Path) -> int | None:
    """The pid that holds the lock now."""
    written = path.read_text().strip() if is_held(path) else ""
    return int(written) if written.isdigit() else None
