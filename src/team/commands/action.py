"""What `up`, `down`, `add`, `remove` and `restart` share: plan, then print the plan or apply it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from team.authority.project import Project
from team.commands.call import Call
from team.errors import Refused, TeamError
from team.lifecycle import steps
from team.lifecycle.apply import apply, exclusively
from team.lifecycle.plan import Outcome, Plan
from team.lifecycle.run import AtDialog
from team.lifecycle.steps import Step
from team.mux.protocol import Silent


class Action(NamedTuple):
    project: str
    session: str
    status: str
    action_summary: str
    outcomes: Sequence[Outcome] = ()
    plan: Sequence[Step] | None = None  # only on a dry run
    seat: str | None = None
    pane: str | None = None
    last_line: str | None = None

    @property
    def exit_code(self) -> int:
        return int(any(outcome.falls_short for outcome in self.outcomes))

    def concluded(self, status: str, summary: str, *, prefix: str = "") -> "Action":
        """With `summary` as its last line."""
        return self._replace(status=status, action_summary=summary, last_line=prefix + summary)


def denials(call: Call, *rights: str, dry_run: bool) -> list[TeamError]:
    """A dry run lists the rights that its caller lacks. Any other run ends at the first.

    So does a dry run that another caller than the owner aims at some other file or session.
    """
    denied = [refusal for right in (call.verb, *rights) if (refusal := call.refusal(right))]
    if denied and (not dry_run or denied[0].reason.endswith("-owner")):
        raise denied[0]
    return list(denied)


@contextmanager
def launching(call: Call, *, dry_run: bool) -> Iterator[None]:
    """`planning`, for the commands to which a silent multiplexer is one more gate that refuses."""
    try:
        with planning(call, dry_run=dry_run):
            yield
    except Silent as silence:
        raise Refused(silence.reason, silence.message, silence.repair) from silence


@contextmanager
def planning(call: Call, *, dry_run: bool) -> Iterator[None]:
    with nullcontext() if dry_run else exclusively(call.project):
        yield


def refuse(plan: Plan) -> None:
    """Raise all of the plan's refusals as one."""
    if plan.refusals:
        first, message = plan.refusals[0], "\n".join(each.message for each in plan.refusals)
        repair = first.repair if len(plan.refusals) == 1 else None
        raise Refused(first.reason, message, repair, rule=first.rule)


def carry_out(
    call: Call, project: Project, plan: Plan, *, dry_run: bool, at_dialog: AtDialog = "leave"
) -> Action:
    action = Action(project.team.project, project.session, "dry-run", "dry run: nothing was run")
    if len(plan.seats) == 1 and call.verb not in ("up", "down"):
        action = action._replace(seat=plan.seats[0].name)
    if dry_run:
        planned = list(steps.of(project, plan, call.verb))
        return action._replace(plan=planned, last_line=action.action_summary)
    refuse(plan)
    outcomes = apply(project, plan, call.console, at_dialog)
    call.log(*map(str, outcomes))
    pane = next(
        (each.pane for each in outcomes if each.seat == action.seat and each.status == "ready"),
        None,
    )
    action = action._replace(outcomes=outcomes, pane=pane)
    status = "incomplete" if action.exit_code else "ready" if plan.values else "stopped"
    return action._replace(status=status, action_summary="; ".join(map(str, outcomes)))
