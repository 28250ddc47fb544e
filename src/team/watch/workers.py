"""Slow work runs beside the loop, one job for each named worker. No failure ends the watch."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

from team import clock
from team.errors import TeamError, as_our_fault, of_system

Result = TypeVar("Result")


class Workers:
    """Runs the watch's slow jobs.

    Only jobs run on other threads. What follows a job runs in `collect`, on the loop's.
    """

    def __init__(self, wake: Callable[[], None] = lambda: None) -> None:
        self._wake = wake
        self.troubles: dict[str, str] = {}  # by worker, why its last job failed
        self._busy: dict[str, Thread] = {}
        self._ended: SimpleQueue[Callable[[], None]] = SimpleQueue()  # what follows each job

    def is_free(self, worker: str) -> bool:
        return worker not in self._busy

    def offer(
        self,
        worker: str,
        job: Callable[[], Result],
        then: Callable[[Result], object] = lambda _: None,
        *,
        always: Callable[[bool], object] = lambda _: None,
        is_urgent: Callable[[Result], bool] = lambda _: False,
    ) -> bool:
        """Start `job`, unless the worker's last one has not been collected.

        `then` follows only a success. `always` follows either way, and is told of a failure.
        An urgent result wakes the loop, and any other waits for its next pass.
        """
        if worker in self._busy:
            return False

        def finish(outcome: Callable[[], object]) -> None:
            self._busy.pop(worker, None)
            with self.guard(worker):
                outcome()
            always(worker in self.troubles)

        def work() -> None:
            try:
                result = job()
            except Exception as error:
                self._ended.put(partial(finish, partial(_raise, error)))
            else:
                self._ended.put(partial(finish, partial(then, result)))
                if is_urgent(result):
                    self._wake()

        thread = Thread(target=work, daemon=True)
        thread.start()
        self._busy[worker] = thread
        return True

    def collect(self) -> None:
        while not self._ended.empty():
            self._ended.get()()

    def join(self, seconds: float, *workers: str) -> None:
        """Give these workers up to `seconds` to finish."""
        deadline = time.monotonic() + seconds
        for worker in workers:
            if thread := self._busy.get(worker):
                thread.join(max(0, deadline - time.monotonic()))
        self.collect()

    @contextmanager
    def guard(self, worker: str) -> Iterator[None]:
        """A failure in the block becomes the worker's trouble, and a success clears it."""
        try:
            yield
        except Exception as error:
            self.troubles[worker] = _explained(error)
        else:
            self.troubles.pop(worker, None)


class Every:
    """A timer that is due at once, and then each time that its span has passed."""

    def __init__(self) -> None:
        self._last = float("-inf")

    def is_due(self, seconds: float) -> bool:
        """Whether the span has passed. If so, the next one starts."""
        if (now := clock.monotonic()) < self._last + seconds:
            return False
        self._last = now
        return True


def _raise(error: Exception) -> None:
    raise error


def _explained(error: Exception) -> str:
    if isinstance(error, TeamError):
        return error.message
    if isinstance(error, OSError):
        return of_system(error).message
    return as_our_fault(error)
