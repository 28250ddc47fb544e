"""What `up`, `down`, `add`, `remove` and `restart` share: plan, then print the plan or apply it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from team.catalog.verb import NOTHING_WAS_RUN
from team.commands.call import Call
from team.errors import Refused, TeamError, Unreadable
from team.host.multiplexer import Unreachable
from team.lifecycle import steps
from team.lifecycle.apply import apply, exclusively
from team.lifecycle.plan import Outcome, Plan
from team.lifecycle.run import AtDialog
from team.lifecycle.steps import Step
from team.mail import leftovers
from team.project import Project
from team.seats import snapshot
from team.seats.snapshot import NOTHING_SEEN, Snapshot


class Action(NamedTuple):
    """The result of `up`, `down`, `add`, `remove` or `restart`."""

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
        """This result with `summary` as its last line."""
        return self._replace(status=status, action_summary=summary, last_line=prefix + summary)


def supports_dry_run(verb: Callable[..., Action]) -> Callable[..., Action]:
    """Make a dry run of `verb` also print a refusal that comes before there is a plan."""

    def run(call: Call, **options: Any) -> Action:
        try:
            return verb(call, **options)
        except Refused as refusal:
            if not options["dry_run"] or refusal.reason == "unknown":  # no such seat
                raise
            plan = Plan(NOTHING_SEEN, refusals=[refusal])
            return apply_or_print(call, call.project, plan, dry_run=True)

    return run


@contextmanager
def launching(call: Call, refusals: Sequence[TeamError], *, dry_run: bool) -> Iterator[None]:
    """Plan under the run lock. An unreachable multiplexer becomes a refusal, not an error."""
    try:
        with planning(call, dry_run=dry_run):
            yield
    except Unreachable as error:
        raise _as_one([*refusals, error]) from error


@contextmanager
def planning(call: Call, *, dry_run: bool) -> Iterator[None]:
    with nullcontext() if dry_run else exclusively(call.project):
        yield


def snapshot_for_stop(call: Call, seat: str | None = None, *, dry_run: bool) -> Snapshot:
    """The seats, once our own mail is out of their boxes, where it would pass for a draft."""
    project, read = call.project, [seat] if seat else None
    seen = snapshot.take(project, read=read)
    with suppress(Unreadable):  # a damaged database must not keep a seat from stopping
        if not dry_run and leftovers.clear(project, seen.running):
            return snapshot.take(project, read=read)
    return seen


def refuse(plan: Plan) -> None:
    if plan.refusals:
        raise _as_one(plan.refusals)


def _as_one(refusals: Sequence[TeamError]) -> Refused:
    first, message = refusals[0], "\n".join(each.message for each in refusals)
    repair = first.repair if len(refusals) == 1 else None
    return Refused(first.reason, message, repair, rule=first.rule)


def apply_or_print(
    call: Call, project: Project, plan: Plan, *, dry_run: bool, at_dialog: AtDialog = "leave"
) -> Action:
    action = Action(project.team.project, project.session, "dry-run", NOTHING_WAS_RUN)
    if len(plan.seats) == 1 and call.verb not in ("up", "down"):
        action = action._replace(seat=plan.seats[0].name)
    if dry_run:
        planned = list(steps.of(project, plan, call.verb))
        return action._replace(plan=planned, last_line=action.action_summary)
    refuse(plan)
    outcomes = apply(project, plan, call.console, at_dialog)
    call.log(*map(str, outcomes))
    ready = {each.seat: each.pane for each in outcomes if each.status == "ready"}
    action = action._replace(outcomes=outcomes, pane=ready.get(action.seat or ""))
    success = "stopped" if call.verb in ("down", "remove") else "ready"
    status = "incomplete" if action.exit_code else success
    return action._replace(status=status, action_summary="; ".join(map(str, outcomes)))
