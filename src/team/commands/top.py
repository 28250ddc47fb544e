"""What `team top` shows."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from team.budgets import rows, totals
from team.catalog import repairs
from team.commands import needs
from team.commands.call import Call
from team.commands.needs import Need
from team.commands.status import row_of
from team.errors import Repair, TeamCommand
from team.project import Project
from team.screens.reading import Reading
from team.seats import differences
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import watch_state
from team.store.watch_state import Report, WatchState
from team.tasks import board
from team.tasks.model import Task, TaskState
from team.text import timestamp

TASK_ORDER: tuple[TaskState, ...] = ("blocked", "review", "working", "ready", "waiting", "landed")
_LANDED_SECONDS = 24 * 3600  # for which a landed task is still listed


class SeatSummary(NamedTuple):
    """One seat as the dashboard shows it."""

    name: str
    role: str | None
    state: str  # as `status` words it
    reading: Reading | None
    model: str
    seconds: int | None  # in this reading; only a watch knows
    needs_owner: bool
    pane: str | None
    task: str | None = None
    context_used: float | None = None  # percent
    tokens: int = 0  # today's, as is the cost
    cost_usd: float | None = None


class TaskSummary(NamedTuple):
    """One task as the dashboard shows it."""

    name: str
    state: TaskState
    title: str
    seat: str | None = None
    holder: str | None = None  # the seat that is building or reviewing it now
    commit: str | None = None  # the one that was handed in
    cause: str | None = None
    after: Sequence[str] = ()


class Overview(NamedTuple):
    """All that the dashboard shows at one moment."""

    project: str
    session: str
    multiplexer: str
    running: bool
    seats: Sequence[SeatSummary]  # those that need the owner first, otherwise in the file's order
    budgets: Sequence[rows.BudgetRow]
    reports: Sequence[Report]  # newest first
    notes: Sequence[str]
    needs: Sequence[Need] = ()
    tasks: Sequence[TaskSummary] = ()  # in `TASK_ORDER`
    queue: Sequence[TaskSummary] = ()


def survey(call: Call, project: Project, seen: Snapshot) -> Overview:
    watched = watch_state.read(project.place, project.session)
    now, waiting = time.time(), needs.with_messages(call, project, needs.of(project, seen))
    tasks = list(map(_task, board.open_or_changed(project.place, timestamp(now - _LANDED_SECONDS))))
    held = {task.holder: task.name for task in tasks}
    spent = totals.by("seat", totals.on_day(project.place, totals.day_of(now)))
    wanting = {need.seat for need in waiting if need.kind != "mail"}
    seats = []
    for view in seen.listed:
        used = spent.get(view.name, totals.Amount())
        seat = _seat(project, watched, view, view.name in wanting, held.get(view.name))
        seats.append(seat._replace(tokens=used.tokens, cost_usd=used.cost))
    return Overview(
        project.team.project,
        project.session,
        project.hosts.local.mux.name,
        seen.is_running,
        sorted(seats, key=lambda seat: not seat.needs_owner),
        rows.of(project.team, project.state, now),
        watched["reports"][::-1],
        _notes(project, seen),
        waiting,
        [task for state in TASK_ORDER for task in tasks if task.state == state],
        [task for task in tasks if task.state == "queued"],
    )


def _task(task: Task) -> TaskSummary:
    seat, commit = (
        task.seat or task.for_seat,
        task.landed_as if task.state == "landed" else task.head,
    )
    return TaskSummary(
        task.name, task.state, task.title, seat, task.holder, commit, task.cause, task.after
    )


def _seat(
    project: Project, watched: WatchState, view: SeatView, needs_owner: bool, task: str | None
) -> SeatSummary:
    row, seconds = row_of(project, view), None
    if view.pane and view.reading:
        seconds = watch_state.seconds_in(watched, view.name, view.pane.terminal, view.reading)
    return SeatSummary(
        view.name,
        view.role,
        row.state,
        view.reading,
        row.model,
        None if seconds is None else int(seconds),
        needs_owner or view.is_unreachable,
        view.pane_id,
        task or (view.task if view.is_running else None),
        view.signals.context_used,
    )


def _notes(project: Project, seen: Snapshot) -> list[str]:
    notes, up = [], TeamCommand("up")
    if unapproved := differences.of_approval(project):
        notes.append(Repair("{}: run `{}`", unapproved.what, unapproved.repair))
    if not seen.is_running:
        notes.append(Repair("session {} is not running: run `{}`", project.session, up))
    elif seen.needs_watch and (problem := differences.watch_problem(project, seen)):
        notes.append(Repair("{}, so times and reports are not current: run `{}`", problem, up))
    return [repairs.for_project(project, note) for note in notes]
