"""Bare `team` in a project: where things stand, and the one next step."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from team.approvals import approval
from team.commands import needs
from team.commands.call import Call
from team.project import Project
from team.seats import differences, drafts, snapshot
from team.seats.snapshot import Snapshot
from team.store.paths import tilde
from team.tasks import board, model
from team.tasks.board import TaskRow
from team.text import plural

_DO = '`team do "<what>"`'


class Standing(NamedTuple):
    summary: str
    step: str


def run(call: Call) -> Standing:
    place = call.place
    if not os.path.lexists(place.file):
        step = f"{_DO} writes one, asks for your approval, and starts the task"
        if approval.read(place).record:
            step = "`team init --restore` brings back the one that you approved"
        return Standing(f"{tilde(place.root)} has no team file.", step)
    project = call.project
    seen = drafts.confirmed(project, snapshot.take(project))
    tasks = board.rows(place, model.OPEN) if place.data_store().exists() else []
    seats = f"{len(seen.running)} of {plural(len(seen.listed), 'seat')} running"
    counts = Counter(task.state for task in tasks)
    states = ", ".join(f"{counts[state]} {state}" for state in model.OPEN if counts[state])
    work = f"{plural(len(tasks), 'open task')}: {states}" if tasks else "no open task"
    summary = f"team {project.team.project}: {seats if seen.is_running else 'not running'}; {work}."
    return Standing(summary, next(_steps(project, seen, tasks)))


def _steps(project: Project, seen: Snapshot, tasks: Sequence[TaskRow]) -> Iterator[str]:
    """The most pressing first."""
    for need in needs.of(project, seen):
        if need.kind == "review":
            yield f"`{need.repair}`, then `team task accept {need.subject}`"
        elif need.repair.startswith("team "):
            yield f"`{need.repair}`, since {need.what}"
        else:
            yield f"{need.repair} ({need.what})"
    takes_tasks = bool(project.team.task_seats)
    if not seen.is_running and (tasks or not takes_tasks):
        yield "`team up` starts the team"
    if seen.is_running:
        yield from (f"{each.repair} ({each.what})" for each in differences.of_team(project, seen))
    if tasks:
        yield "`team task list` shows how far the tasks are"
    yield f"{_DO} gives the team a task" if takes_tasks else "`team attach` opens the team"
