"""The most that one task, and the team in one day, may use. Each is judged from stored usage."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, time, timedelta
from typing import Literal, NamedTuple

from team import clock
from team.agents.spending import Allowance, Remainder
from team.budgets import metering, totals
from team.budgets.metering import Metered
from team.budgets.totals import Amount
from team.errors import Repair, TeamCommand
from team.host.protocol import Host
from team.project import Project
from team.roster.model import Cap
from team.store import database

_COST_LAG_SECONDS = 30  # by which a CLI may tell a cost later than its tokens
_HALT = "{} is reached. Call no more tools, and end your turn. You will be told when to go on."


class CapStatus(NamedTuple):
    """How near the team is to one cap."""

    scope: Literal["day", "task"]
    subject: str  # the day, or the task's name
    cap: Cap
    used: Amount

    @property
    def left(self) -> Remainder:
        tokens, cost = self.cap
        midnight = datetime.combine(datetime.fromtimestamp(clock.now()), time()) + timedelta(1)
        return Remainder(
            _HALT.format(f"The owner's cap for the {self.scope}"),
            None if tokens is None else tokens - self.used.tokens,
            None if cost is None else cost - (self.used.cost or 0),
            midnight.timestamp() if self.scope == "day" else None,
        )

    @property
    def is_reached(self) -> bool:
        left = self.left
        return any(each is not None and each <= 0 for each in (left.tokens, left.cost))

    @property
    def figures(self) -> str:
        tokens, cost = self.cap
        parts = [f"{self.used.tokens:,} of {tokens:,} tokens"] if tokens else []
        parts += [f"{self.used.cost or 0:.2f} of {cost:.2f} USD"] if cost else []
        return " and ".join(parts)

    @property
    def name(self) -> str:
        return "today's cap" if self.scope == "day" else f"the cap of task {self.subject}"

    @property
    def text(self) -> str:
        return f"{self.name} is reached, with {self.figures}"

    @property
    def repair(self) -> Repair:
        return Repair("raise budgets.caps.{}, then {}", self.scope, TeamCommand("approve"))


def statuses(project: Project, tasks: Iterable[str | None] = ()) -> list[CapStatus]:
    """Today's, and each of these tasks', as far as there are caps for them."""
    caps, place, today = project.team.budgets.caps, project.place, totals.day_of(clock.now())
    if not any(caps):
        return []
    with database.transaction(place, write=False):
        found = []
        if caps.day:
            used = totals.sum_of(totals.on_day(place, today))
            found.append(CapStatus("day", today, caps.day, used))
        if caps.task:
            for task in dict.fromkeys(filter(None, tasks)):
                used = totals.sum_of(totals.on_task(place, task))
                found.append(CapStatus("task", task, caps.task, used))
        return found


def current(project: Project) -> list[CapStatus]:
    """Today's, and those of the tasks that seats have now."""
    is_capped = any(project.team.budgets.caps)
    meters = metering.metered(project.place) if is_capped else []
    return statuses(project, (each.held_task for each in meters))


def over_tasks(project: Project, tasks: Collection[str]) -> dict[str, str]:
    """By task, which cap keeps it from being given out."""
    found = [each for each in statuses(project, tasks) if each.is_reached]
    return {task: f"{cap.name} is reached" for task in tasks if (cap := _reached_for(found, task))}


def holding(project: Project, launches: Collection[str | None]) -> dict[str | None, CapStatus]:
    """By launch, the cap that keeps mail from it. One that seems free is first read afresh."""
    if not any(project.team.budgets.caps):
        return {}
    if len(held := _holding(project, launches)) == len(launches):
        return held
    metering.collect(project)
    enforce(project)
    return _holding(project, launches)


def enforce(project: Project) -> list[Metered]:
    """Tell each seat's hook what is left. Returns the seats that a hook has stopped lately."""
    with database.transaction(project.place, write=False):  # so sums and bookmarks agree
        meters = [m for m in metering.metered(project.place) if m.session == project.session]
        found = statuses(project, (each.held_task for each in meters))
    own = metering.by_host(project, meters)

    def allow(host: Host) -> list[Metered]:
        ours = own[host.name]
        pairs = zip(ours, host.allow([_allowance(each, found) for each in ours]), strict=True)
        return [m._replace(halted_at=at) for m, at in pairs if at and at != m.halted_at]

    answers = project.hosts.ask(own, allow).values()
    return [each for answer in answers if isinstance(answer, list) for each in answer]


def blind_spots(project: Project) -> Iterator[tuple[str, str]]:
    """Each seat whose use a cap can't see, and a line on that."""
    caps = project.team.budgets.caps
    if not any(caps):
        return

    from team.agents import meter

    in_money = [f"budgets.caps.{s}" for s, cap in caps._asdict().items() if cap and not cap.tokens]
    now = clock.now()
    today = totals.by("seat", totals.on_day(project.place, totals.day_of(now)))
    lately = totals.by("seat", totals.since(project.place, now - _COST_LAG_SECONDS))
    for name, seat in project.team.seats.items():
        own, used = meter.load(seat.cli), today.get(name, Amount())
        is_overdue = used.cost is None and used.tokens > lately.get(name, Amount()).tokens
        if own is None:
            yield name, f"no cap counts what {name} uses: {seat.cli} tells team no tokens or cost"
        elif in_money and (is_overdue or not own.gives_cost):
            cause = f"{seat.cli} {'has told' if own.gives_cost else 'tells'} no cost"
            repair = "add tokens to the cap, as in `20 USD or 50M tokens`"
            yield name, f"{' and '.join(in_money)} can't count what {name} uses: {cause}; {repair}"


def _holding(project: Project, launches: Collection[str | None]) -> dict[str | None, CapStatus]:
    tasks: dict[str | None, str | None] = dict.fromkeys(launches)
    tasks |= {each.launch: each.held_task for each in metering.metered(project.place, launches)}
    found = statuses(project, tasks.values())
    return {launch: cap for launch, task in tasks.items() if (cap := _reached_for(found, task))}


def _allowance(metered: Metered, found: Iterable[CapStatus]) -> Allowance:
    remainders = [each.left for each in _over(found, metered.held_task)]
    return Allowance(metered.launch, metered.bookmark, remainders)


def _reached_for(found: Iterable[CapStatus], task: str | None) -> CapStatus | None:
    """The cap that stops work on this task, or work without a task."""
    return next((each for each in _over(found, task) if each.is_reached), None)


def _over(found: Iterable[CapStatus], task: str | None) -> list[CapStatus]:
    return [each for each in found if each.scope == "day" or each.subject == task]
