"""How the watch launches seats: within every limit, and keeping count of the tries that fail."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from team import clock
from team.console import Console
from team.delegation.record import under_way
from team.doctor import machine
from team.lifecycle import preflight
from team.lifecycle.apply import apply
from team.lifecycle.plan import Outcome, Plan, SeatPlan
from team.project import Project
from team.roster.model import Seat
from team.seats import crashes, snapshot
from team.seats.snapshot import Snapshot
from team.watch import recoveries


class Applied(NamedTuple):
    """What became of the seats that were to be launched or stopped."""

    outcomes: Mapping[str, Outcome] = {}  # by seat
    waits: Mapping[str, str] = {}  # by seat, why it can't be launched now
    lines: Sequence[str] = ()  # for the log


def apply_plans(project: Project, seen: Snapshot, plans: Sequence[SeatPlan]) -> Applied:
    """Apply those of the plans that may go ahead. Hold the run lock from before `seen`."""
    console = Console()
    values = preflight.values_for(project, seen, is_owner=False)
    plan = Plan(seen, [_admitted(project, each) for each in plans], values=values)
    plan = preflight.within_limits(project, plan, console, delegated(project))
    going = [_announced(project, each) for each in plan.seats if not each.refused]
    applied = apply(project, plan._replace(seats=going), console) if going else []
    # Clearing a dead seat away has no outcome of its own.
    outcomes = {each.name: Outcome(each.name, "stopped", "stopped") for each in going}
    outcomes |= {each.seat: each for each in applied}
    waits = {each.name: each.refused for each in plan.seats if each.refused}
    waits |= {each.seat: each.detail for each in applied if each.status == "failed"}
    lines = [*map(str, applied)]
    if failed := [e.name for e in going if e.recovery and outcomes[e.name].status == "left-out"]:
        for view in filter(None, map(snapshot.take(project, read=failed).seats.get, failed)):
            if crashes.is_coming_back(view):  # and not waiting at a dialog
                cause = outcomes[view.name].detail.removeprefix("left out: ")
                lines += recoveries.note_crash(project, view, cause, is_turn_cut=False)
    return Applied(outcomes, waits, lines)


def counted(plan: SeatPlan, *, is_first: bool = False) -> SeatPlan:
    """`plan` as one try in a row, so that another follows if it fails."""
    recovery = crashes.next_try(None if is_first else plan.view.recovery, clock.now())
    start = plan.start and plan.start._replace(recovery=recovery._replace(phase="starting"))
    return plan._replace(start=start, recovery=recovery)


def delegated(project: Project) -> list[Seat | None]:
    return [project.team.seats.get(like) for like in under_way(project.place, project.session)]


def _admitted(project: Project, plan: SeatPlan) -> SeatPlan:
    """The load is left out, since the team's own work causes it."""
    if plan.start is None:
        return plan
    seat = plan.start.seat
    try:
        figures = machine.figures_of(project, seat.host)._replace(load=None)
    except project.hosts.tolerated(seat.host):
        return SeatPlan(plan.view, refused=f"it {plan.view.out_of_reach().objection}")
    reasons = [each.message for each in preflight.approval_refusals(project, project.unapproved)]
    reasons += machine.refusals(project, [seat], figures)
    return SeatPlan(plan.view, refused="; ".join(reasons)) if reasons else plan


def _announced(project: Project, plan: SeatPlan) -> SeatPlan:
    """Intent first: else the pane that we close would look as if a person had closed it."""
    if plan.recovery and (plan.finish or crashes.is_coming_back(plan.view)):
        return plan._replace(view=recoveries.store(project, plan.view, plan.recovery))
    return plan
