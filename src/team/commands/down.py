"""`team down`: stop the free seats, the watch and the session."""

import time
from collections.abc import Collection

from team.commands.action import Action, apply_or_print, planning
from team.commands.call import Call
from team.lifecycle import planners, session
from team.lifecycle.plan import Plan
from team.seats import snapshot

_WAIT_SECONDS = 120
# A CLI can show its prompt for a moment in the middle of a turn.
_CALM_SECONDS = 0.5


def run(call: Call, *, dry_run: bool, wait: bool, abandon: bool) -> Action:
    refusals = list(call.denials)
    project = call.project
    spared = () if call.caller.is_owner else project.team.leads
    if not dry_run:
        call.keep_valid_copy()
    if wait and not dry_run:
        _wait_for_turns(call, spared)
    with planning(call, dry_run=dry_run):
        seen = snapshot.take(project)
        refusals += session.foreign_seats(project, seen)
        seats = planners.down(seen, abandon=abandon, spared=spared)
        # A full disk is when an owner most needs the team to stop.
        plan = Plan(seen, seats, refusals, watch="stop", needs_records=False)
        action = apply_or_print(call, project, plan, dry_run=dry_run)
    if seen.is_running:
        return action
    summary = f"session {project.session} is not running: nothing to stop"
    return action.concluded(action.status if dry_run else "not-running", summary)


def _wait_for_turns(call: Call, spared: Collection[str]) -> None:
    views = [view for view in snapshot.take(call.project).running if view.name not in spared]
    began = last_work = time.monotonic()
    while views and time.monotonic() - began < _WAIT_SECONDS:
        for view in views:
            call.console.progress(view.name, "working" if view.is_working else None)
        if any(view.is_working for view in views):
            last_work = time.monotonic()
        elif time.monotonic() - last_work > _CALM_SECONDS:
            return
        time.sleep(0.1)
        views = snapshot.refresh(call.project.mux, views)
