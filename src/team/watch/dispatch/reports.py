"""What the owner is told of the board. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from team.errors import Repair, TeamCommand
from team.roster.model import Team
from team.tasks import review
from team.tasks.model import Task
from team.watch.conditions import Condition
from team.watch.dispatch.planner import Line, is_on_duty, line_of

_MOST_AT_ONCE = 20  # the others are reported as these are dealt with


def of_board(team: Team, tasks: Sequence[Task]) -> list[Condition]:
    return list(islice(_of_tasks(team, tasks[::-1]), _MOST_AT_ONCE))


def of_waits(waits: Mapping[str, str]) -> list[Condition]:
    """`waits` says, by seat, why it can't go on."""
    return [
        Condition("task", f"seat/{seat}", f"{seat} has to wait: {why}", "owner", seat)
        for seat, why in waits.items()
    ]


def of_queue(waits: str | None) -> list[Condition]:
    return [Condition("queue", waits, f"nothing can land: {waits}", "owner")] if waits else []


def _of_tasks(team: Team, tasks: Sequence[Task]) -> Iterator[Condition]:
    seats = list(filter(is_on_duty, team.seats.values()))
    has_takers: dict[Line, bool] = {}
    for task in tasks:
        name, repair = task.name, Repair("{}", TeamCommand("task show", task.name))
        if (line := line_of(task)) not in has_takers:
            has_takers[line] = any(review.is_offered(team, seat, task) for seat in seats)
        has_taker = task.holder or has_takers[line]
        if task.state == "blocked":
            text = f"{name} is blocked: {task.cause}"
            repair = Repair("deal with the cause, then {}", TeamCommand("task retry", name))
        elif task.state == "review" and not has_taker:
            text = f"{name} waits for your review"
            text += f": {task.cause}" if task.is_for_owner and task.cause else ""
            read, accept = TeamCommand("task diff", name), TeamCommand("task accept", name)
            repair = Repair("{}, then {}", read, accept)
        elif task.state == "ready" and not has_taker and (task.is_assigned or team.task_seats):
            text = f"{name} is ready, and no seat that may take it is on duty"
        else:
            continue
        yield Condition("task", f"{name}/{task.revision}", text, "owner", repair=repair)
