"""Press the one key that trusts the lobby, at most once, then finish the seat's launch."""

from team import scheduler
from team.console import Console
from team.doctor import trust_wait
from team.errors import Refused
from team.lifecycle import launch
from team.lifecycle.plan import Plan
from team.lifecycle.run import Run
from team.lifecycle.stop import withdraw
from team.project import Project
from team.screens.reading import Reading
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.seat_record import AT_DIALOG, TRUST_SENT, Dialog
from team.text import timestamp

_DIALOG_LEAVES_SECONDS = 10


def give(
    project: Project, seen: Snapshot, name: str, console: Console, *, dry_run: bool
) -> str | None:
    """Answer the seat's trust dialog.

    Raises `Refused` if no key was sent. Returns why the seat is not ready though one was.
    """
    run = Run(project, console, Plan(seen), "leave")
    (trouble,) = scheduler.run([_give(run, seen.reachable(name), dry_run=dry_run)])
    return trouble


async def _give(run: Run, view: SeatView, *, dry_run: bool) -> str | None:
    dialog = view.dialog
    if view.progress is TRUST_SENT:
        return "the key was sent before, and is never sent twice; the owner runs `team up`"
    if dialog is None or dialog.kind != "trust":
        raise Refused("not-waiting", "it is not waiting at trust")
    if dialog.is_manual:
        raise Refused("manual", "the owner has opened its pane, and answers by hand")
    _check(run, view)
    if dry_run:
        return None
    async with run.keyboard.exclusive(view.name) as is_mine:
        if not is_mine:
            raise Refused("busy", "another team command is typing into it")
        view, trouble = await _press(run, await withdraw(run, view), dialog)
    if trouble:
        return trouble
    outcome = await launch.finish(run, view)
    return None if outcome.status == "ready" else outcome.detail


async def _press(run: Run, view: SeatView, dialog: Dialog) -> tuple[SeatView, str | None]:
    record, answer = view.require_record(), view.require_profile().trust_answer
    assert answer
    # Stored before the key, so that a retry after a crash can't send a second one.
    sent = record.change_state(TRUST_SENT, dialog._replace(sent_at=timestamp()))
    view = await run.journal.update(view, sent)
    try:
        view = await run.keyboard.look(view)
        _check(run, view)
    except Refused:
        await run.journal.update(view, sent.change_state(AT_DIALOG, dialog))
        raise
    if cause := await run.keyboard.answer(view, answer.key):
        return view, cause
    view, left = await run.keyboard.until(
        view, lambda now: now.reading != Reading.TRUST, _DIALOG_LEAVES_SECONDS
    )
    return view, None if left else "the dialog did not take the key"


def _check(run: Run, view: SeatView) -> None:
    if fault := trust_wait.fault(run.project, view):
        raise Refused("dialog", fault)
