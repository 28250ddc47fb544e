"""Waiting for something that sends no signal."""

import time
from collections.abc import Callable


def wait_until(condition: Callable[[], object], seconds: float, *, pause: float) -> bool:
    """Whether `condition` came to hold in time. It is asked at least once."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
    return True
