"""`team wait`: block until seats are free."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from team import scheduler
from team.commands.call import MOST_TIMEOUT_SECONDS, Call, check_timeout
from team.errors import Refused
from team.mail.mailbag import Mailbag
from team.mail.sending import watch_repair
from team.scheduler import Deadline, batched
from team.seats import snapshot
from team.seats.differences import has_watch
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView

_NO_WATCH_SECONDS = 10  # a watch that was killed is back sooner


class WaitResult(NamedTuple):
    """How the wait for one seat ended."""

    seat: str
    status: Literal["free", "timeout", "unreachable"]
    reading: str | None
    error: str | None = None


class Waited(NamedTuple):
    """The result of `team wait`."""

    seats: Sequence[WaitResult]

    @property
    def exit_code(self) -> int:
        return int(any(outcome.error for outcome in self.seats))


def run(call: Call, *, seat: list[str], timeout: float | None) -> Waited:
    check_timeout(timeout, least=0)
    seen = snapshot.take(call.project, read=())
    views = [seen.view_of(name) for name in dict.fromkeys(seat)]
    if call.caller.seat in seat:
        raise Refused("self", "a seat is never free while it waits for itself")
    waiter = _Waiter(call, MOST_TIMEOUT_SECONDS if timeout is None else timeout)
    return Waited(scheduler.run(map(waiter.until_free, views)))


class _Waiter:
    def __init__(self, call: Call, seconds: float) -> None:
        self._console = call.console
        self._project = call.project
        self._keyboard = Keyboard(call.project)
        self._seconds = seconds

    async def until_free(self, view: SeatView) -> WaitResult:
        deadline, shown = Deadline(self._seconds), None
        stranded = Deadline(_NO_WATCH_SECONDS)
        while True:
            # Mail first: what was delivered before this look is a turn that the look will see.
            has_mail = await batched(self._have_mail, view.name)
            try:
                view = await self._keyboard.settled(await self._keyboard.look(view))
            except self._project.hosts.tolerated(view.host):
                view = view.out_of_reach()
            why = view.why_not_free or ("has mail queued" if has_mail else None)
            if why != shown:
                self._console.progress(view.name, why)
                shown = why
            if why is None:
                return WaitResult(view.name, "free", view.reading)
            if not view.is_running:
                return self._failed(view, "unreachable", f"{view.name} {why}")
            if view.objection or has_watch(self._project):
                stranded = Deadline(_NO_WATCH_SECONDS)
            elif stranded.elapsed > _NO_WATCH_SECONDS:
                repair = watch_repair(self._project)
                error = f"{view.name} {why}, and no watch is running to deliver it: {repair}"
                return self._failed(view, "unreachable", error)
            if not await deadline.lasts():
                error = f"{view.name} {why} after {self._seconds:g} s"
                return self._failed(view, "timeout", error)

    def _have_mail(self, names: list[str]) -> list[bool]:
        heads = Mailbag(self._project.place, self._project.session).heads()
        return [name in heads for name in names]

    def _failed(
        self, view: SeatView, status: Literal["timeout", "unreachable"], error: str
    ) -> WaitResult:
        self._console.progress(view.name, None)
        self._console.warn(error)
        return WaitResult(view.name, status, view.reading, error)
