"""Launching seats in their tasks' worktrees, and taking them out again."""

from collections.abc import Mapping, Sequence

from team import clock
from team.budgets import gate
from team.lifecycle import planners, preflight
from team.lifecycle.apply import exclusively
from team.lifecycle.plan import SeatPlan, Start
from team.mail import courier
from team.project import Project
from team.seats import crashes, snapshot
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.tasks import board
from team.tasks.model import Task
from team.tasks.work import Workplace
from team.watch import launches
from team.watch.dispatch import briefings
from team.watch.dispatch.planner import DispatchStep, is_held_back
from team.watch.launches import Applied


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
    delegated = launches.delegated(project)
    return planners.within_ceilings(plans, seen, record.ceilings, delegated)[-1].refused


def apply_moves(
    project: Project, steps: Sequence[DispatchStep], workplaces: Mapping[str, Workplace]
) -> Applied:
    """Launch or stop these seats, and brief those that have come up. `workplaces` are by seat.

    A step is left out if the seat or its task has changed since it was planned.
    """
    with exclusively(project):
        # The command that had the lock may have taken a seat out of the file.
        project = Project(project.place, project.session, fall_back=True)
        seen = snapshot.take(project, read=[step.seat for step in steps])
        if not seen.is_running:
            return Applied()
        plans = [_plan(project, seen, step, workplaces.get(step.seat)) for step in steps]
        moved = launches.apply_plans(project, seen, list(filter(None, plans)))
    ready = [name for name, outcome in moved.outcomes.items() if outcome.status == "ready"]
    if tasks := {s.seat: workplaces[s.seat].task for s in steps if s.task and s.seat in ready}:
        briefed = _brief(project, tasks, is_alone=len(moved.outcomes) == 1)
        return moved._replace(lines=[*moved.lines, *briefed])
    return moved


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
    if held and is_held_back(view, held, clock.now()):
        return None
    if step.kind == "finish":
        finish = SeatPlan(view, adopt=True, finish=True)
        return launches.counted(finish) if view.is_running else None
    if held and view.task == held.name and view.is_running and not view.is_stopping:
        return None
    plan = planners.leave(view) if view.record else SeatPlan(view)
    if plan.skip:
        return None
    if view.seat is None or view.is_marked_stopped or (view.is_task_seat and not held):
        return plan._replace(vacates=seen.has_pod(view))
    if held and workplace:
        start = preflight.start_on_task(project, view, held.name, workplace.folder)
        is_first = view.task != held.name or not crashes.is_coming_back(view)
        return launches.counted(plan._replace(start=start), is_first=is_first)
    if crashes.was_exited(view):
        return plan
    at_home = view._replace(record=None)
    return plan._replace(start=preflight.starter(project, "resume")(at_home))
