"""Run one coroutine for each seat, and merge what they ask for at the same time into one call.

A sequence is written for a single seat and reads top to bottom. Fifty of them still cost one round
trip to the multiplexer, or one write of the state, for each step. There are no threads, so between
two `await`s nothing else runs. What may take long waits until every other task is at rest, so it
never comes between one seat's reading and its key. `concurrently` and `Aside` are for
work that blocks.
"""

from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Sequence
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from team import clock

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Owner = TypeVar("Owner")
Result = TypeVar("Result")
Routine = Coroutine[Any, Any, Result]

_SLACK = 0.002  # oversleeping this much lets seats that fell asleep together wake together


class _Request(Generic[Result]):
    def __init__(self, function: Callable[..., Sequence[Result]] | None, item: Any, slow: bool):
        self.function = function  # None asks to be woken at the time `item`
        self.item = item
        self.slow = slow

    def __await__(self) -> Generator["_Request[Result]", Result, Result]:
        return (yield self)


class _Raised(NamedTuple):
    error: Exception


def batched(
    function: Callable[[list[Item]], Sequence[Result]], item: Item, *, slow: bool = False
) -> Awaitable[Result]:
    """`function([item])[0]`, in one call with the items of every other task that asks now."""
    return _Request(function, item, slow)


def batched_on(
    owner: Owner,
    function: Callable[[Owner, list[Item]], Sequence[Result]],
    item: Item,
    *,
    slow: bool = False,
) -> Awaitable[Result]:
    """`batched`, in one call for each `owner`, such as a host."""
    return _Request(MethodType(function, owner), item, slow)  # unlike partials, these compare equal


def until_idle() -> Awaitable[None]:
    """Wait for a moment at which this task may block."""
    return batched(list, None, slow=True)


def sleep(seconds: float) -> Awaitable[None]:
    return _Request(None, clock.monotonic() + seconds, slow=False)


class Deadline:
    """A deadline for polling: eager at first, then less and less often."""

    def __init__(self, seconds: float) -> None:
        self._began = clock.monotonic()
        self._seconds = seconds

    @property
    def elapsed(self) -> float:
        return clock.monotonic() - self._began

    async def lasts(self) -> bool:
        """Wait for the next poll. False, at once, when the time is up."""
        if (elapsed := self.elapsed) >= self._seconds:
            return False
        await sleep(min(0.005 + elapsed / 25, 0.25))
        return True


class Aside:
    """Does long jobs, one at a time, in a thread, so that the other tasks go on meanwhile."""

    def __init__(self) -> None:
        self._is_busy = False

    async def do(self, job: Callable[[], Result]) -> Result:
        from concurrent.futures import Future
        from threading import Thread

        future: Future[Result] = Future()

        def work() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        while self._is_busy:
            await sleep(0.01)
        self._is_busy = True
        try:
            Thread(target=work, daemon=True).start()  # so Ctrl-C need not wait for it
            while not await batched(_are_done, future, slow=True):
                await sleep(0)
            return future.result()
        finally:
            self._is_busy = False


def _are_done(futures: "list[Future[Any]]") -> list[bool]:
    from concurrent.futures import FIRST_COMPLETED, wait

    wait(futures, timeout=0.02, return_when=FIRST_COMPLETED)
    return [future.done() for future in futures]


def run(tasks: Iterable[Routine[Result]]) -> list[Result]:
    """Each task's result, in order. If one raises, the others are closed.

    What a batched call raises is raised in each task that had a part in it, and in no other.
    """
    tasks = list(tasks)
    results: dict[int, Result] = {}
    waiting: dict[int, _Request[Any]] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(tasks)))
    try:
        while True:
            for index, answer in sorted(answers.items()):
                waiting.pop(index, None)
                try:
                    if isinstance(answer, _Raised):
                        waiting[index] = tasks[index].throw(answer.error)
                    else:
                        waiting[index] = tasks[index].send(answer)
                except StopIteration as finished:
                    results[index] = finished.value
            if not waiting:
                return [results[index] for index in range(len(tasks))]
            answers = _serve(waiting)
    finally:
        for task in tasks:
            task.close()


def _serve(waiting: dict[int, _Request[Any]]) -> dict[int, Any]:
    """Answer the oldest request with all its like, and wake every sleeper whose time has come."""
    alarms = {index: request.item for index, request in waiting.items() if not request.function}
    requests = sorted((r for r in waiting.values() if r.function), key=lambda r: r.slow)
    answers: dict[int, Any] = {}
    if requests and (function := requests[0].function):
        items = {index: r.item for index, r in waiting.items() if r.function == function}
        try:
            answers = dict(zip(items, function(list(items.values())), strict=True))
        except Exception as error:
            answers = dict.fromkeys(items, _Raised(error))
        if requests[-1].slow:  # sleepers who woke now would put it off for ever
            return answers
    else:
        clock.sleep(max(0, min(alarms.values()) - clock.monotonic()) + _SLACK)
    now = clock.monotonic()
    return answers | {index: None for index, alarm in alarms.items() if alarm <= now}


def concurrently(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Each job's result, in order, from a thread of its own: each waits on a program or a host."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: job(), jobs))
