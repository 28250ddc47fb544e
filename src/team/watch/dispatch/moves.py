"""Launching seats in their tasks' worktrees, and taking them out again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from team import clock
from team.budgets import gate
from team.console import Console
from team.delegation.record import under_way
from team.doctor import machine
from team.lifecycle import planners, preflight
from team.lifecycle.apply import apply, exclusively
from team.lifecycle.plan import Outcome, Plan, SeatPlan, Start
from team.mail import courier
from team.project import Project
from team.roster.model import Seat
from team.seats import snapshot
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.tasks import board
from team.tasks.board import Task
from team.tasks.work import Workplace
from team.watch.dispatch import briefings
from team.watch.dispatch.planner import DispatchStep


class MoveResult(NamedTuple):
    """What became of the seats that were to be launched or stopped."""

    outcomes: Mapping[str, Outcome] = {}  # by seat
    waits: Mapping[str, str] = {}  # by seat, why it can't be launched now
    lines: Sequence[str] = ()  # for the log


def hindrance(
    project: Project, seen: Snapshot, view: SeatView, coming: Sequence[SeatView]
) -> str | None:
    """Why the seat may not be given a task now. `coming` have one, and may not be running yet."""
    seat, record = view.require_seat(), project.approval.record
    if refusals := preflight.approval_refusals(project, project.unapproved):
        return refusals[0].message
    if refusal := gate.judge(project.team, project.state, seat, clock.now()).refusal:
        return refusal
    if view.is_running or record is None:
        return None
    starting = (each for each in (*coming, view) if each.seat and not each.is_running)
    plans = [SeatPlan(each, start=Start(each.require_seat(), "")) for each in starting]
    return planners.within_ceilings(plans, seen, record.ceilings, _delegated(project))[-1].refused


def apply_moves(
    project: Project, steps: Sequence[DispatchStep], workplaces: Mapping[str, Workplace]
) -> MoveResult:
    """Launch or stop these seats, and brief those that have come up. `workplaces` are by seat.

    A step is left out if the seat or its task has changed since it was planned.
    """
    console = Console()
    with exclusively(project):
        # The command that had the lock may have taken a seat out of the file.
        project = Project(project.place, project.session, fall_back=True)
        seen = snapshot.take(project, read=[step.seat for step in steps])
        if not seen.is_running:
            return MoveResult()
        plans = [_plan(project, seen, step, workplaces.get(step.seat)) for step in steps]
        values = preflight.values_for(project, seen, is_owner=False)
        plan = Plan(seen, [_admitted(project, each) for each in plans if each], values=values)
        plan = preflight.within_limits(project, plan, console, _delegated(project))
        going = [each for each in plan.seats if not each.refused]
        outcomes = {each.seat: each for each in apply(project, plan._replace(seats=going), console)}
    lines = [*map(str, outcomes.values())]
    ready = [name for name, outcome in outcomes.items() if outcome.status == "ready"]
    if tasks := {s.seat: workplaces[s.seat].task for s in steps if s.task and s.seat in ready}:
        lines += _brief(project, tasks, is_alone=len(going) == 1)
    return MoveResult(
        outcomes, {each.name: each.refused for each in plan.seats if each.refused}, lines
    )


def _brief(project: Project, tasks: Mapping[str, Task], *, is_alone: bool) -> list[str]:
    """The watch would do this a moment later. A seat that came up alone has just been read idle."""
    views = [view for view in snapshot.take(project, read=tasks).running if view.name in tasks]
    for view in views:
        briefings.brief(project, view, tasks[view.name], None)
    if not (is_alone and views and views[0].require_record().rules == "option"):
        return []
    return courier.log_lines(courier.Courier(project, has_settled=True).round(views))


def _plan(
    project: Project, seen: Snapshot, step: DispatchStep, workplace: Workplace | None
) -> SeatPlan | None:
    view, held = seen.seats.get(step.seat), board.held_by(project.place, step.seat)
    if view is None or (held and held.name) != (step.task and step.task.name):
        return None
    if step.kind == "finish":
        return SeatPlan(view, adopt=True, finish=True) if view.is_running else None
    if held and view.task == held.name and view.is_running and not view.is_stopping:
        return None
    plan = planners.leave(view) if view.record else SeatPlan(view)
    if plan.skip:
        return None
    if view.seat is None or view.is_marked_stopped or (view.is_task_seat and not held):
        return plan
    if held and workplace:
        return plan._replace(
            start=preflight.start_on_task(project, view, held.name, workplace.folder)
        )
    at_home = view._replace(record=None)
    return plan._replace(start=preflight.starter(project, "resume")(at_home))


def _admitted(project: Project, plan: SeatPlan) -> SeatPlan:
    """The load is left out, since the team's own work causes it."""
    if plan.start is None:
        return plan
    seat = plan.start.seat
    figures = project.hosts[seat.host].measure(str(project.place.root))._replace(load=None)
    reasons = [each.message for each in preflight.approval_refusals(project, project.unapproved)]
    reasons += machine.refusals(project, [seat], figures)
    return SeatPlan(plan.view, refused="; ".join(reasons)) if reasons else plan


def _delegated(project: Project) -> list[Seat | None]:
    return [project.team.seats.get(like) for like in under_way(project.place, project.session)]
