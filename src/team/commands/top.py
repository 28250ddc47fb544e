"""What `team top` shows."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from team.budgets import rows
from team.catalog import repairs
from team.commands.status import row_of
from team.errors import Repair, TeamCommand
from team.project import Project
from team.screens.reading import Reading
from team.seats import differences, display
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import watch_state
from team.store.watch_state import Report, WatchState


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


def survey(project: Project, seen: Snapshot) -> Overview:
    watched = watch_state.read(project.place, project.session)
    seats = [_seat(project, seen, watched, view) for view in seen.listed]
    return Overview(
        project.team.project,
        project.session,
        project.hosts.local.mux.name,
        seen.is_running,
        sorted(seats, key=lambda seat: not seat.needs_owner),
        rows.of(project.team, project.state, time.time()),
        watched["reports"][::-1],
        _notes(project, seen),
    )


def _seat(project: Project, seen: Snapshot, watched: WatchState, view: SeatView) -> SeatSummary:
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
        seen.is_running and display.needs_owner(view),
        view.pane_id,
        view.task if view.is_running else None,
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
