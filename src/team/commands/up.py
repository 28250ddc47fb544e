"""`team up`: make every seat ready, from wherever each one stands."""

from collections.abc import Iterator
from contextlib import contextmanager

from team.commands.action import Action, apply_or_print, launching, refuse, supports_dry_run
from team.commands.call import Call
from team.errors import UsageError
from team.lifecycle import planners, preflight, watchdog
from team.lifecycle.plan import Plan
from team.lifecycle.run import AtDialog
from team.seats import snapshot


@supports_dry_run
def run(call: Call, *, dry_run: bool, resume: bool, fresh: bool) -> Action:
    return start(call, resume_policy(resume=resume, fresh=fresh), dry_run=dry_run)


def start(
    call: Call, policy: planners.ResumePolicy, *, dry_run: bool = False, opens_panes: bool = False
) -> Action:
    """With `opens_panes`, a seat at a dialog is shown at once, without the question before that."""
    with _planned(call, policy, dry_run=dry_run) as plan:
        if not (dry_run or plan.refusals):
            call.keep_valid_copy()
        at_dialog: AtDialog = "open" if opens_panes else "ask" if call.console.can_ask else "close"
        return apply_or_print(call, call.project, plan, dry_run=dry_run, at_dialog=at_dialog)


def refused(call: Call, **_: object) -> None:
    """Refuse a caller who may not run `up`, and name every other gate that would refuse too."""
    with _planned(call, None, dry_run=True) as plan:
        refuse(plan)


@contextmanager
def _planned(call: Call, policy: planners.ResumePolicy, *, dry_run: bool) -> Iterator[Plan]:
    project = call.project
    policy = policy or ("continue" if project.team.resume else None)
    refusals = [*call.denials, *preflight.approval_refusals(project, project.unapproved)]
    with launching(call, refusals, dry_run=dry_run or bool(refusals)):
        seen = snapshot.take(project)
        plan = Plan(
            seen,
            planners.up(seen, preflight.starter(project, policy)),
            refusals,
            values=preflight.values_for(project, seen, is_owner=True),
        )
        plan = preflight.gated(project, plan, call.console)
        has_seats = seen.running or plan.launches or project.team.task_seats
        if has_seats and not watchdog.is_sound(project, seen):
            plan = plan._replace(watch="start")
        yield plan


def resume_policy(*, resume: bool, fresh: bool) -> planners.ResumePolicy:
    if resume and fresh:
        raise UsageError("--resume and --fresh exclude each other")
    if resume:
        return "resume"
    return "fresh" if fresh else None
