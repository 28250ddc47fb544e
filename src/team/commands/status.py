"""`team status`: each seat, and every difference from the roster."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from team.agents.signals import Request
from team.catalog import repairs
from team.commands.call import Call
from team.errors import Repair, TeamCommand
from team.project import Project
from team.roster.model import ANY_VERSION
from team.screens import classify
from team.screens.reading import Reading
from team.seats import differences, display, drafts, snapshot
from team.seats.differences import Difference
from team.seats.snapshot import Snapshot
from team.seats.view import SUSPENDED, SeatView
from team.store import watch_state

if TYPE_CHECKING:
    from team.budgets.rows import BudgetRow


class SeatRow(NamedTuple):
    """One seat as `status` shows it."""

    name: str
    state: str
    model: str
    pane: str
    reading: Reading | None
    stored: str | None  # how far its launch came
    start_cwd: str | None
    request: Request | None
    host: str | None


class Status(NamedTuple):
    """The result of `team status`."""

    project: str
    session: str
    multiplexer: dict[str, str]
    rows: Sequence[SeatRow]
    notes: Sequence[str]
    differences: Sequence[Difference]
    budgets: "Sequence[BudgetRow]"

    @property
    def exit_code(self) -> int:
        return int(bool(self.differences))


def run(call: Call) -> Status:
    project = call.project
    seen = drafts.confirmed(project, snapshot.take(project))
    call.keep_valid_copy()
    notes = list(_session_notes(project, seen))
    notes += (f"{view.name}: {note}" for view in seen.running if (note := _note(view)))
    notes += (_request_note(call, view.name, view.request) for view in seen.running if view.request)
    waiting = (view for view in seen.listed if view.is_task_seat and not view.record)
    notes += (f"{view.name}: {view.cause}" for view in waiting if view.cause)
    notes += _standing_notes(project)
    found = differences.of_team(project, seen)
    return Status(
        project.team.project,
        project.session,
        {"name": project.hosts.local.mux.name, "socket": project.hosts.local.mux.socket},
        [row_of(project, view) for view in seen.listed],
        notes,
        [each._replace(repair=call.advice(each.repair)) for each in found],
        _budgets(project),
    )


def _session_notes(project: Project, seen: Snapshot) -> Iterator[str]:
    if not seen.is_running:
        yield f"session {project.session} is not running"
        yield from project.other_sessions()
    if not seen.is_running and seen.session.get("seats"):
        from team.lifecycle.session import foreign_seats

        yield from (refusal.with_repair for refusal in foreign_seats(project, seen))
    if (approved := project.approved) is None:
        return
    then = "after `team down`, at the next `team up`"
    if approved.session != project.team.session == project.session:
        yield f"the session takes its new name, {approved.session}, {then}"
    if seen.is_running and approved.multiplexer not in (None, project.hosts.local.mux.name):
        yield f"the team moves to {approved.multiplexer} {then}"


def row_of(project: Project, view: SeatView) -> SeatRow:
    stage, folder = (view.record.stage, view.record.start_cwd) if view.record else (None, None)
    state, pane = display.state_of(project, view), view.pane_id or "-"
    shown = view.name, state, _model(view), pane
    return SeatRow(*shown, view.reading, stage, folder, view.request, view.host)


def _model(view: SeatView) -> str:
    if view.temporary:
        return f"like {view.temporary.like}"
    if view.seat is None or view.occupant == "replaced":
        return "-"
    if other := view.other_model:
        return f"{other} (file: {view.seat.display})"
    is_told = view.signer != view.seat
    if view.is_running and view.verdict and view.verdict.model is None and not is_told:
        return f"{view.seat.display} (unread)"
    return view.signer.display


def _note(view: SeatView) -> str | None:
    if view.verdict == SUSPENDED:
        return "its CLI is suspended, as by Ctrl-Z; it is not free until it is continued"
    if view.profile and view.reading == Reading.UNKNOWN:
        return classify.advice(view.profile)
    is_pinned = view.seat is None or view.seat.version != ANY_VERSION
    if view.verdict and view.verdict.model is None and is_pinned and not view.is_temporary:
        return "its screen does not name its model now, so that is not checked"
    return None


def _request_note(call: Call, seat: str, request: Request) -> str:
    step = call.advice(TeamCommand("answer", seat))
    return f"{seat} waits for the owner ({request.title}); `{step}` shows it and asks"


def _standing_notes(project: Project) -> Iterator[str]:
    """What will not move by itself. The watch is asked first: the database loads slowly."""
    reported = watch_state.read(project.place, project.session)["standing"]
    if not differences.has_watch(project):
        yield from _mail_notes(project)
    elif reported.get("brake"):
        advice = repairs.for_project(project, Repair("`{}` lists it", TeamCommand("inbox")))
        yield f"the brake holds mail between seats; {advice}"
    if reported.get("queue"):
        yield from _queue_notes(project)
    if reported.get("caps"):
        yield from _cap_notes(project)


def _mail_notes(project: Project) -> list[str]:
    """The mail that waits for a watch."""
    from team.mail.sending import left_queued

    return left_queued(project)


def _queue_notes(project: Project) -> list[str]:
    """Why the merge queue waits."""
    from team.tasks import board

    causes = (row.cause for row in board.rows(project.place, ["queued"]))
    return list(dict.fromkeys(filter(None, causes)))


def _cap_notes(project: Project) -> list[str]:
    """Why a seat that looks idle does not go on."""
    from team.budgets import caps

    reached = (cap for cap in caps.current(project) if cap.is_reached)
    return [f"{cap.text}; {repairs.for_project(project, cap.repair)}" for cap in reached]


def _budgets(project: Project) -> "Sequence[BudgetRow]":
    if not (project.team.budgets.accounts or project.state.get("budgets")):
        return []

    from team.budgets import rows

    return rows.of(project.team, project.state, time.time())
