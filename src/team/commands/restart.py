"""`team restart`: stop one declared seat and launch it again, without touching the file."""

from team.commands.action import (
    Action,
    apply_or_print,
    launching,
    refuse,
    snapshot_for_stop,
    supports_dry_run,
)
from team.commands.call import Call
from team.commands.up import resume_policy
from team.doctor import models
from team.errors import Refused, Repair, TeamCommand
from team.lifecycle import planners, preflight
from team.lifecycle.plan import Plan, SeatPlan
from team.screens.reading import Reading
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView

_BOX = {
    Reading.IDLE: "empty",
    Reading.UNSENT: "holds unsent text",
    Reading.UNKNOWN: "not read (the screen is not recognised)",
}


@supports_dry_run
def run(
    call: Call, *, seat: str, abandon: bool, dry_run: bool, resume: bool, fresh: bool
) -> Action:
    policy = resume_policy(resume=resume, fresh=fresh) or "fresh"
    refusals = list(call.denials)
    project = call.project
    with launching(call, refusals, dry_run=dry_run):
        seen = snapshot_for_stop(call, seat, dry_run=dry_run)
        view = _declared(seen, seat, resume=resume)
        plan = Plan(seen, values=preflight.values_for(project, seen, is_owner=call.caller.is_owner))
        try:
            _check(call, seen, view, abandon=abandon)
            start = preflight.starter(project, policy)(view)
            restart = planners.restart(view, start, abandon=abandon)
            plan = plan._replace(seats=[restart._replace(spares_turn=not call.caller.is_owner)])
        except Refused as refusal:
            refusals.append(refusal)
        for unapproved in preflight.approval_refusals(project, project.unapproved):
            refusals.append(Refused("not-ready", unapproved.message))
        plan = preflight.gated_alone(project, plan._replace(refusals=refusals), call.console)
        if not dry_run:
            refuse(plan)
            for fact in _facts(plan.seats[0]):
                call.console.say(f"{seat}: {fact}")
        action = apply_or_print(call, project, plan, dry_run=dry_run)._replace(seat=seat)
    if dry_run:
        return action
    if action.exit_code:
        last = action.outcomes[-1]
        reason = "busy" if last.status == "failed" else "not-ready"
        raise Refused(reason, f"{seat} was not restarted: {last.detail}")
    summary = f"restarted {seat}; pane {view.pane_id or 'none'} -> {action.pane}"
    return action.concluded("ready", summary, prefix="team restart: ")


def _declared(seen: Snapshot, name: str, *, resume: bool) -> SeatView:
    view = seen.view_of(name)
    if view.is_temporary and not resume:  # started fresh, it would not know its task
        message = f"{name} is a temporary seat: remove it, and add another"
        raise Refused("temporary", message, TeamCommand("restart", name, "--resume"))
    if view.seat is None:
        raise Refused("unknown", f"{name} is no longer in the file", TeamCommand("remove", name))
    return view


def _check(call: Call, seen: Snapshot, view: SeatView, *, abandon: bool) -> None:
    name, by_seat = view.name, not call.caller.is_owner
    if call.caller.seat == name:
        raise Refused("self", f"{name} can't restart its own seat: ask the owner")
    if by_seat and abandon and name in call.project.team.leads:
        raise Refused("lead", "only the owner abandons the coordinator's or the operator's seat")
    if by_seat and abandon and view.is_working:
        raise Refused("abandon-working", f"{name} is working, and only the owner abandons a turn")
    if view.is_parked or view.is_marked_stopped:
        mark = "stopped" if view.is_marked_stopped else "parked"
        raise Refused("signed-off", f"{name} is marked {mark} in the file; left as it is")
    if view.is_task_seat and not view.is_running:
        raise Refused("no-task", f"{name} runs only while it has a task", TeamCommand("task list"))
    if not seen.is_running:
        raise Refused(
            "no-session", f"session {call.project.session} is not running", TeamCommand("up")
        )
    seat = view.require_seat()
    if mismatch := models.mismatch(seat, call.project.profile(seat.cli)):
        if view.is_running and view.is_ready:  # it would not become ready again
            repair = Repair("make the two agree in the file, then run `{}`", TeamCommand("approve"))
            raise Refused("not-ready", f"{name}: {mismatch}; left as it is", repair)
        call.console.warn(f"{name}: {mismatch}")


def _facts(plan: SeatPlan) -> list[str]:
    """What the restart is about to cost."""
    view, start = plan.view, plan.start
    assert start
    context = "its conversation is resumed" if start.resumes else "no transcript carries over"
    ends = f'context: the pane ends; "{start.seat.launch}" runs in a new workspace; {context}'
    if view.reading is None:
        return [ends]
    box = _BOX.get(view.reading, f"not read (the screen shows {view.reading})")
    state = view.status or view.reading
    turn = "mid-turn (working)" if view.is_working else f"not working ({state})"
    return [f"input box: {box}", f"turn: {turn}", ends]
