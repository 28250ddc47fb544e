"""The time as deadlines and sleeps see it. A test puts a clock of its own in `source`."""

import time
from collections.abc import Callable
from typing import Protocol


class Clock(Protocol):
    """A source of time, which tests replace."""

    def time(self) -> float: ...

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


source: Clock = time


def now() -> float:
    """Seconds since the epoch."""
    return source.time()


def monotonic() -> float:
    return source.monotonic()


def sleep(seconds: float) -> None:
    source.sleep(seconds)


def wait_until(condition: Callable[[], object], seconds: float, *, pause: float) -> bool:
    """Whether `condition` came to hold in time. It is asked at least once."""
    deadline = monotonic() + seconds
    while not condition():
        if monotonic() >= deadline:
            return False
        sleep(pause)
    return True
