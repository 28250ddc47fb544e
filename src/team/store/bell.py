"""The bell that ends a watch's wait, so that it need not keep looking for work.

A ring only saves time. Whatever it announces is stored, and the watch's next pass finds it anyway.
"""

import os
import select
from contextlib import suppress
from pathlib import Path

from team.store.files import make_private
from team.store.locks import lock_path
from team.store.paths import Place, short_hash


class Bell:
    """One watch's bell. Its own threads ring it through a pipe, and commands through a FIFO."""

    def __init__(self, place: Place, session: str) -> None:
        self._path = _folder(place) / short_hash(session)
        reader, self._writer = os.pipe()
        os.set_blocking(self._writer, False)
        self._readers = [reader]
        with suppress(OSError):  # as on a full disk
            make_private(self._path.parent)
            self._path.unlink(missing_ok=True)
            os.mkfifo(self._path, 0o600)
            # With no writer of our own, it would read as ended after the first ring.
            self._readers.append(os.open(self._path, os.O_RDWR | os.O_NONBLOCK))

    def ring(self) -> None:
        with suppress(BlockingIOError):  # it is ringing already
            os.write(self._writer, b".")

    def wait(self, seconds: float) -> bool:
        """Whether it was rung since the last wait, or within this time."""
        rung = select.select(self._readers, [], [], seconds)[0]
        for reader in rung:
            os.read(reader, 1 << 16)
        return bool(rung)

    def take_down(self) -> None:
        """The pipe stays open, since a thread that is left may still ring."""
        with suppress(OSError):
            self._path.unlink()


def ring(place: Place) -> None:
    """Wake each watch of the project."""
    with suppress(OSError):  # no watch has run
        for path in _folder(place).iterdir():
            with suppress(OSError):  # its watch was killed, or has not heard the last rings yet
                writer = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
                try:
                    os.write(writer, b".")
                finally:
                    os.close(writer)


def _folder(place: Place) -> Path:
    return lock_path(place, "bells")
