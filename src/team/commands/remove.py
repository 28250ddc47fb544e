"""`team remove`: stop one seat, then take it out of the file or mark it stopped."""

from team.authority import amendment
from team.catalog import rights
from team.commands.action import (
    Action,
    apply_or_print,
    launching,
    snapshot_for_stop,
    supports_dry_run,
)
from team.commands.call import Call
from team.errors import Refused
from team.lifecycle import planners, preflight, session
from team.lifecycle.plan import Plan, SeatPlan
from team.lifecycle.steps import Step
from team.project import Project
from team.roster import edit
from team.seats.view import SeatView


@supports_dry_run
def run(call: Call, *, name: str, keep: bool, abandon: bool, dry_run: bool) -> Action:
    refusals = list(call.denials)
    project = call.project
    is_lead = name in project.team.leads
    if is_lead and not refusals and (denial := call.refusal(rights.REMOVE_LEAD)):
        if not dry_run:
            raise denial
        refusals.append(denial)
    with launching(call, refusals, dry_run=dry_run):
        refusals += preflight.approval_refusals(project, ())
        seen = snapshot_for_stop(call, name, dry_run=dry_run)
        refusals += session.foreign_seats(project, seen)
        view = seen.view_of(name)
        edited = project.edited(_edited(project, view, keep=keep), name)
        refusals += amendment.refusals(project, edited)
        seats = [planners.stop(view, abandon=abandon)] if view.record else []
        if seats and seats[0].skip:
            repair = planners.abandon_advice(view, "remove", *["--keep"] * keep)
            refusals.append(Refused("busy", f"{name} {seats[0].skip}; left as it is", repair))
            seats = []
        elif not seats and seen.has_pod(view):
            seats = [SeatPlan(view, vacates=True)]
        action = apply_or_print(call, project, Plan(seen, seats, refusals), dry_run=dry_run)
        action = action._replace(seat=name)
        if action.plan is not None:
            if edited.text == project.text:
                return action
            change = f"mark {name} stopped in" if keep else f"take {name} out of"
            editing = Step("edit", f"{change} {project.place.file}", "+", name)
            return action._replace(plan=[*action.plan, editing])
        if setback := next((each for each in action.outcomes if each.status != "stopped"), None):
            raise Refused("busy", f"{name} was not removed: {setback.detail}")
        amendment.store(project, edited, name)
        if unapproved := edited.unapproved:
            call.console.warn(f"the file now needs `team approve`: {'; '.join(unapproved)}")
    status = "stopped" if keep else "removed"
    summary = f"{status} temporary {name}" if view.is_temporary else f"{status} {name}"
    call.log(summary)
    return action.concluded(status, summary)


def _edited(project: Project, view: SeatView, *, keep: bool) -> str:
    """The file's new text, made first: a seat is not stopped for an edit that can't be made."""
    if view.name in project.written.seats and not view.is_temporary:
        if keep:
            return edit.set_stopped(project.text, project.place, view.name, True)
        return edit.remove_seat(project.text, project.place, view.name)
    if keep:
        what = "a temporary seat" if view.is_temporary else "not in the file"
        raise Refused("keep", f"{view.name} is {what}, so there is nothing to keep: drop --keep")
    return project.text
