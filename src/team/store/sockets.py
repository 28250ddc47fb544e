"""Private unix sockets in the run folder."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from team.store.files import make_private

_LONGEST_ADDRESS = 100


@contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    """Listen at `path`, in place of whoever did before. A successor's socket is left alone."""
    draft = make_private(path.parent) / f"new-{os.urandom(4).hex()}"
    with socket.socket(socket.AF_UNIX) as listener:
        with _address_of(draft) as address:
            listener.bind(address)
        draft.chmod(0o600)
        listener.listen(128)
        ours = draft.stat()
        draft.rename(path)
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(path.stat(), ours):
                    path.unlink()
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # which wakes a thread in `accept`


def connect(path: Path, seconds: float | None = None) -> socket.socket:
    """Raises OSError if nobody listens there."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        with _address_of(path) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


@contextmanager
def _address_of(path: Path) -> Iterator[str]:
    """A socket's address is short. Linux can reach a longer path through its open folder."""
    if len(bytes(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
