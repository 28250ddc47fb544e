"""Run one coroutine for each seat, and merge what they ask for at the same time into one call.

A sequence is written for a single seat and reads top to bottom. Fifty of them still cost one round
trip to the multiplexer, or one write of the state, for each step. Between two `await`s no other
task runs. What may take long waits until every other task is at rest, so it never comes between one
seat's reading and its key. A far host's batches wait in threads, so it holds up only its own seats.
`concurrently` and `Aside` are for work that blocks.
"""

from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Sequence
from queue import Empty, SimpleQueue
from threading import Thread
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from team import clock

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Owner = TypeVar("Owner")
Result = TypeVar("Result")
Routine = Coroutine[Any, Any, Result]
_Batch = Callable[..., Sequence[Any]]

_FAR_PATIENCE, _IDLE_PATIENCE = 0.25, 10  # seconds
_SLACK = 0.002  # oversleeping this much lets seats that fell asleep together wake together


class _Request(Generic[Result]):
    def __init__(self, function: Callable[..., Sequence[Result]] | None, item: Any, slow: bool):
        self.function = function  # None asks to be woken at the time `item`
        self.item = item
        self.slow = slow
        self.is_near = bool(function) and lane_of(getattr(function, "__self__", None)) is None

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
    owner: Owner, function: Callable[[Owner, list[Item]], Sequence[Result]], item: Item
) -> Awaitable[Result]:
    """`batched`, in one call for each `owner`, such as a host."""
    return batched(MethodType(function, owner), item)  # unlike partials, these compare equal


async def call_on(owner: object, job: Callable[[], Result]) -> Result:
    """`job()`, which asks `owner` something. Only the task that asks waits for a far host."""
    if lane_of(owner) is None:
        return job()
    return await batched_on(owner, lambda _owner, _items: [job()], None)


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
    far = _FarCalls()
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
            answers = _serve(waiting, far)
    except Exception:
        far.finish()  # before the tasks let go of their locks
        raise
    finally:
        for task in tasks:
            task.close()


def lane_of(owner: object) -> object | None:
    """What a far host and its parts have in common. None for anything on this machine."""
    return getattr(owner, "lane", None)


def _serve(waiting: dict[int, _Request[Any]], far: "_FarCalls") -> dict[int, Any]:
    """Answer the oldest request with all its like, and wake every sleeper whose time has come."""
    alarms = {index: request.item for index, request in waiting.items() if not request.function}
    far.begin(waiting)
    if answers := far.collect(0):
        return answers
    requests = sorted((r for r in waiting.values() if r.is_near), key=lambda r: r.slow)
    if requests and requests[0].slow and (pause := far.holds_back(requests[0])) > 0:
        return far.collect(pause)
    if requests and (function := requests[0].function):
        answers = _answers(function, _batch_of(function, waiting))
        if requests[-1].slow:  # sleepers who woke now would put it off for ever
            return answers
    else:
        pause = min(alarms.values(), default=clock.monotonic() + 1) - clock.monotonic()
        if far.is_busy:
            answers = far.collect(max(0, pause) + _SLACK)
        else:
            clock.sleep(max(0, pause) + _SLACK)
    return answers | _woken(alarms)


def _woken(alarms: dict[int, float]) -> dict[int, None]:
    now = clock.monotonic()
    return {index: None for index, alarm in alarms.items() if alarm <= now}


def _batch_of(function: _Batch, waiting: dict[int, _Request[Any]]) -> dict[int, Any]:
    return {index: r.item for index, r in waiting.items() if r.function == function}


def _answers(function: _Batch, items: dict[int, Any]) -> dict[int, Any]:
    try:
        return dict(zip(items, function(list(items.values())), strict=True))
    except Exception as error:
        return dict.fromkeys(items, _Raised(error))


class _FarCalls:
    """The batches that far hosts are working on, each in a thread, and one for each function."""

    def __init__(self) -> None:
        self._began: dict[_Batch, float | None] = {}  # None for a slow one
        self._ended: SimpleQueue[tuple[_Batch, dict[int, Any]]] = SimpleQueue()

    @property
    def is_busy(self) -> bool:
        return bool(self._began)

    def begin(self, waiting: dict[int, _Request[Any]]) -> None:
        for request in waiting.values():
            if (function := request.function) and not (request.is_near or function in self._began):
                self._began[function] = None if request.slow else clock.monotonic()
                batch = function, _batch_of(function, waiting)
                Thread(target=self._call, args=batch, daemon=True).start()

    def holds_back(self, slow: _Request[Any]) -> float:
        """How long a slow request yet waits for far readings. Only `until_idle` outwaits a cut."""
        if (latest := max(filter(None, self._began.values()), default=None)) is None:
            return 0
        patience = _IDLE_PATIENCE if slow.function is list else _FAR_PATIENCE
        return latest + patience - clock.monotonic()

    def collect(self, seconds: float) -> dict[int, Any]:
        """The answers of the next batch to end, if one does in time."""
        try:
            function, answers = self._ended.get(timeout=seconds)
        except Empty:
            return {}
        del self._began[function]
        return answers

    def finish(self) -> None:
        while self._began:
            self.collect(1)

    def _call(self, function: _Batch, items: dict[int, Any]) -> None:
        self._ended.put((function, _answers(function, items)))


def concurrently(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Each job's result, in order, from a thread of its own: each waits on a program or a host."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: job(), jobs))
