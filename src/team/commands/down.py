"""`team down`: stop the free seats, the watch and the session."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from team import clock
from team.commands.action import Action, apply_or_print, planning, snapshot_for_stop
from team.commands.call import Call
from team.errors import Refused, TeamError, Unreadable
from team.lifecycle import planners, session
from team.lifecycle.plan import Plan
from team.mail.mailbag import Mailbag
from team.mail.sending import left_queued
from team.seats import snapshot
from team.seats.differences import has_watch
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import ledger, locks
from team.store.paths import QUEUE_WORKTREE

_WAIT_SECONDS = 120
# A CLI can show its prompt for a moment in the middle of a turn.
_CALM_SECONDS = 0.5


def run(call: Call, *, dry_run: bool, wait: bool, abandon: bool) -> Action:
    refusals = list(call.denials)
    project = call.project
    spared = () if call.caller.is_owner else project.team.leads
    if not dry_run:
        call.keep_valid_copy()
    with _planning(call, spared, dry_run=dry_run, wait=wait and not dry_run) as seen:
        refusals += session.foreign_seats(project, seen)
        seats = planners.down(seen, abandon=abandon, spared=spared)
        # A full disk is when an owner most needs the team to stop.
        plan = Plan(seen, seats, refusals, watch="stop", needs_records=False)
        action = apply_or_print(call, project, plan, dry_run=dry_run)
    if not (dry_run or has_watch(project)):
        _finish_tidying(call)
        for line in left_queued(project):
            call.console.warn(line)
    if seen.is_running:
        return action
    for line in project.other_sessions():
        call.console.warn(line)
    summary = f"session {project.session} is not running: nothing to stop"
    return action.concluded(action.status if dry_run else "not-running", summary)


def _finish_tidying(call: Call) -> None:
    """The watch may have ended amid a check or a removal. A running `land` does its own tidying."""
    with suppress(TeamError, OSError):  # what is left is for the audit to report
        if not (worktrees := [each.task for each in ledger.open_worktrees(call.place)]):
            return

        from team.tasks import board

        if QUEUE_WORKTREE in worktrees or board.untidy(call.place):
            from team.landing.queue import Queue

            Queue(call.console).tidy(call.project)


@contextmanager
def _planning(
    call: Call, spared: Collection[str], *, dry_run: bool, wait: bool
) -> Iterator[Snapshot]:
    """The snapshot to plan from. With `wait`, a turn that begins just before it is awaited too."""
    deadline = clock.monotonic() + _WAIT_SECONDS
    with ExitStack() as held:
        if wait:
            closing = locks.closing_lock(call.place, call.project.session)
            with suppress(Refused, OSError):  # another `down` has it, or the disk is full
                held.enter_context(locks.hold(closing, "the session", wait=0.1))
        while True:
            if wait:
                _await_calm(call, spared, deadline)
            with planning(call, dry_run=dry_run):
                seen = snapshot_for_stop(call, dry_run=dry_run)
                may_wait = wait and clock.monotonic() < deadline
                if not (may_wait and _busy(call, seen.running, spared)):
                    yield seen
                    return


def _await_calm(call: Call, spared: Collection[str], deadline: float) -> None:
    views, last_work = snapshot.take(call.project).running, clock.monotonic()
    while views and clock.monotonic() < deadline:
        busy = _busy(call, views, spared)
        for view in views:
            call.console.progress(view.name, busy.get(view.name))
        if busy:
            last_work = clock.monotonic()
        elif clock.monotonic() - last_work > _CALM_SECONDS:
            return
        clock.sleep(0.1)
        views = snapshot.refresh(call.project.hosts, views)


def _busy(call: Call, views: Sequence[SeatView], spared: Collection[str]) -> dict[str, str]:
    """Why each seat is worth waiting for: it works, or mail is about to set it to work."""
    project, heads = call.project, {}
    with suppress(Unreadable):  # a damaged database must not keep a team from stopping
        heads = Mailbag(project.place, project.session).heads() if has_watch(project) else {}
    busy = {}
    for view in (view for view in views if view.name not in spared):
        head = heads.get(view.name)
        if view.is_working:
            busy[view.name] = "working"
        elif head and view.is_running and (view.objection is None or head.state == "typing"):
            busy[view.name] = "has mail queued"
    return busy
