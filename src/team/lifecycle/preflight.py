"""Everything that is checked before a launch, for `up`, `add` and `restart` alike."""

import os
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from uuid import uuid4

from team.approvals import index
from team.budgets import gate
from team.console import Console
from team.errors import Refused, Repair, TeamCommand
from team.host.multiplexer import Unreachable, format_command
from team.host.outages import outages
from team.host.protocol import LOCAL, HostName, on
from team.lifecycle import conversations, gates, planners, session
from team.lifecycle.conversations import Conversation
from team.lifecycle.plan import Plan, SeatPlan, Start
from team.project import Project
from team.roster import trust
from team.roster.model import Seat, Team
from team.seats import environment, folders
from team.seats.snapshot import Snapshot, agent_label
from team.seats.view import SeatView
from team.store import state
from team.text import did_you_mean


def values_for(project: Project, seen: Snapshot, *, is_owner: bool) -> dict[str, str]:
    """The owner's variables. A seat that launches another passes on none of its own accounts."""
    held = project.hosts.local.mux.held() if LOCAL in seen.running_on else {}
    if is_owner:
        return environment.owner_values(project.team, held)
    return held or environment.without_accounts(os.environ)


def starter(project: Project, policy: planners.ResumePolicy) -> planners.Starter:
    latest: dict[str, Conversation] = {}
    is_own = project.session == project.team.session
    former = index.sessions(project.place) if is_own else []  # conversations outlive a renaming
    for name in dict.fromkeys([project.session, *former]):
        latest = conversations.latest(project.place, name) | latest

    @cache
    def caught_up(name: HostName) -> dict[str, Conversation]:
        told = project.hosts.ask([name], lambda host: conversations.caught_up(host, latest))[name]
        if isinstance(told, Unreachable):
            raise Refused("unreachable", told.message, told.repair)
        return told

    def start_of(view: SeatView) -> Start:
        if view.is_running and view.task and view.worktree:
            return start_on_task(project, view, view.task, Path(view.worktree), policy)
        seat, temporary = view.require_seat(), view.temporary
        worktree = worktree_folder(project, temporary.task if temporary else None)
        folder = folders.home_of_conversation(project.place, seat, worktree)
        view = view._replace(profile=project.profile(seat.cli))
        last = None if view.is_unreachable else caught_up(view.host).get(view.name)
        start = planners.start_of(view, str(uuid4()), folder, last, policy)
        has_worked = bool(view.record and view.record.has_worked)
        return start._replace(temporary=temporary, worktree=worktree, has_worked=has_worked)

    return start_of


def start_on_task(
    project: Project,
    view: SeatView,
    task: str,
    worktree: Path,
    policy: planners.ResumePolicy = "resume",
) -> Start:
    """A launch in the task's worktree, with the conversation that the seat has had there."""
    view = view._replace(profile=project.profile(view.require_seat().cli))
    if earlier := conversations.of_task(project.place, task, view.name):
        earlier = conversations.caught_up(project.hosts[view.host], earlier)
    last = earlier.get(view.name)
    folder = folders.home_of_conversation(project.place, view.require_seat(), worktree)
    start = planners.start_of(view, str(uuid4()), folder, last, policy if last else "fresh")
    return start._replace(task=task, worktree=worktree)


def approval_refusals(project: Project, differences: Sequence[str]) -> list[Refused]:
    if project.approval.problem:
        return [Refused("approval", project.approval.problem)]
    if differences:
        message = f"the file is not the approved one ({'; '.join(differences)}): run `team approve`"
        return [Refused("approval", message)]
    return []


def approved_seat(approved: Team, name: str) -> Seat:
    if name not in approved.seats:
        hint = did_you_mean(name, list(approved.seats))
        message = f"{name} is not a seat of the approved file{hint}"
        raise Refused(
            "unknown",
            message,
            Repair("declare it in the file, then run `{}`", TeamCommand("approve")),
        )
    return approved.seats[name]


def worktree_folder(project: Project, task: str | None) -> Path | None:
    if task is None:
        return None
    session = state.read_session(project.place, project.session)
    if (record := session.get("worktrees", {}).get(task)) is None:
        raise Refused(
            "worktree", f'no worktree "{task}" is recorded', TeamCommand("worktree new", task)
        )
    folder = trust.from_root(project.place, record["path"])
    if record["setup"] != "ok":
        repair = TeamCommand("worktree remove", task)
        raise Refused("worktree", f"worktree {task}: its setup failed", repair)
    if not (folder.is_dir() and trust.covers(project.team, project.place, folder)):
        raise Refused("worktree", f"worktree {task}: {folder} is gone, or outside `trust`")
    return folder


def gated(
    project: Project, plan: Plan, console: Console, delegated: Sequence[Seat | None] = ()
) -> Plan:
    """`plan` with the run's refusals, and without the launches that a seat's own gate drops."""
    coming = [each.view for each in plan.seats if each.start or each.finish]
    # The watch asks no gate that takes time, so a task seat passes those now.
    coming += (each.view for each in plan.seats if each.awaits_task)
    seats = [view.seat for view in coming if view.seat]
    messages = gates.refusals(project, seats, plan.values) if seats else []
    refusals = [Refused("not-ready", message) for message in messages]
    refusals += _session_refusals(project, plan.snapshot)
    wanted = {each.view.host for each in plan.seats if each.refused}
    for outage in outages(plan.snapshot.unreachable):
        if wanted.intersection(outage.hosts):
            console.warn(str(outage))
    plan = within_limits(project, plan, console, delegated)
    return plan._replace(refusals=[*plan.refusals, *refusals])


def within_limits(
    project: Project, plan: Plan, console: Console, delegated: Sequence[Seat | None]
) -> Plan:
    """`plan` without the launches that a budget, a ceiling or a launch line's fault drops."""
    plans = [_through_own_gates(project, seat, plan.values, console) for seat in plan.seats]
    if record := project.approval.record:
        plans = planners.within_ceilings(plans, plan.snapshot, record.ceilings, delegated)
    return plan._replace(seats=plans)


def gated_alone(
    project: Project, plan: Plan, console: Console, delegated: Sequence[Seat | None] = ()
) -> Plan:
    """`gated`, for a run of one seat, where that seat's own gate refuses the run."""
    plan = gated(project, plan, console, delegated)
    own = [Refused("not-ready", f"{s.name}: {s.refused}") for s in plan.seats if s.refused]
    return plan._replace(seats=[], refusals=[*plan.refusals, *own]) if own else plan


def _session_refusals(project: Project, seen: Snapshot) -> list[Refused]:
    title = f"session {project.session}"
    if not seen.is_running and project.hosts.local.mux.presence() == "stopped":
        clear = format_command(project.hosts.local.mux, "clear")
        return [Refused("session", f"{title} is stopped: run `{clear}` first")]
    unmanaged = [f"{agent_label(pane)} ({on(host, pane.id)})" for host, pane in seen.unmanaged]
    if unmanaged:
        message = f"{title} has agents that team did not launch: {', '.join(unmanaged)}"
        return [Refused("session", message, "close them, or give this team a session of its own")]
    return session.foreign_seats(project, seen)


def _through_own_gates(
    project: Project, plan: SeatPlan, values: Mapping[str, str], console: Console
) -> SeatPlan:
    if plan.start is None:
        return plan
    seat = plan.start.seat
    ruling = gate.judge(project.team, project.state, seat, time.time())
    if ruling.note:
        console.warn(f"{seat.name}: {ruling.note}")
    why = gates.launch_line_problem(project, seat, values) or ruling.refusal
    return SeatPlan(plan.view, refused=why) if why else plan
