"""The two ways in which a check fails, and how several checks run at once."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Missing(Exception):
    """The service answered, and what a release needs is not there."""


class Unknown(Exception):
    """No answer that can be relied on. It outranks `Missing`."""


def start(work: Callable[..., T], *arguments: Any) -> Future[T]:
    """Run `work` on a daemon thread. A pool's would hold up the exit behind a stalled server."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def wait_for_all(*futures: Future[Any]) -> None:
    """Wait for all of the checks, and raise the gravest of their failures."""
    if failures := [error for future in futures if (error := future.exception())]:
        raise min(failures, key=lambda error: isinstance(error, Missing))
