"""The sequence that stops one seat."""

from typing import Literal

from team.host.protocol import stamps
from team.lifecycle import process_tree
from team.lifecycle.plan import Outcome, SeatPlan
from team.lifecycle.run import Run
from team.lifecycle.standstill import Standstill
from team.scheduler import Deadline, batched
from team.screens.reading import DIALOGS, Reading
from team.seats.objection import Objection
from team.seats.view import SeatView
from team.store.facts import StopFact
from team.store.files import write_atomic
from team.store.seat_record import STOPPING
from team.text import timestamp


async def stop(run: Run, plan: SeatPlan) -> Outcome:
    """Stop one seat. Check again what the plan assumed, and do no more than it allows."""
    run.console.progress(plan.name, "stopping")
    view = plan.view
    if plan.stop == "exit":
        view, setback = await _exit(run, view)
        if setback is None:
            return await close(run, view, "exit", on_purpose=not plan.comes_back)
        if not plan.abandon_on_failure:
            await withdraw(run, view)
            return setback
    earlier, view = view, await run.keyboard.look(view)
    if plan.spares_turn and (earlier.is_working or view.is_working):
        await withdraw(run, view)
        return Outcome(view.name, "skipped", f"{Objection.WORKING}; left running")
    if plan.stop == "close" and view.pane and _condition(view) != _condition(earlier):
        return Outcome(view.name, "skipped", f"{view.why_not_free or 'has changed'}; left running")
    if view.has_left:
        # One that died keeps its conversation for the next `up`, unless it was asked to go.
        is_asked = view.is_stopping or bool(view.pane and not plan.start)
        return await close(run, view, "gone", on_purpose=is_asked and not plan.comes_back)
    if view.reading == Reading.UNKNOWN:
        _save_screen(run, view)
    return await close(run, await _announce(run, view), "closed", on_purpose=True)


async def close(
    run: Run, view: SeatView, how: Literal["exit", "closed", "gone"], *, on_purpose: bool
) -> Outcome:
    """Close the pane, end what outlives it, and forget the seat."""
    host = run.hosts[view.host]
    tree = await run.ask_host(process_tree.trees_of, view)
    if view.pane and (failure := await batched(host.mux.close, view.pane)):
        why = f"its pane did not close: {failure.cause}"
        return Outcome(view.name, "failed", why, view.pane.id)
    if survivors := await batched(host.end, tree, slow=True):
        pids = ", ".join(str(process.pid) for process in survivors)
        return Outcome(view.name, "failed", f"its processes {pids} did not end")
    run.closed.append(view)
    with run.journal.writing():
        await run.ask_host(run.clear_files, view)
    fact = StopFact("done", how=how, processes=stamps(tree.members))
    await run.journal.drop(view, fact, on_purpose=on_purpose, keeps_place=_is_retried(run, view))
    return Outcome(view.name, "stopped", "stopped", view.pane_id)


def _is_retried(run: Run, view: SeatView) -> bool:
    """Whether the watch goes on trying. It does not once a person has closed a try's pane."""
    if view.name not in run.retried or view.recovery is None or view.is_stopping:
        return False
    was_closed = view.require_record().pane and not view.pane
    return view.recovery.phase == "due" or (view.recovery.phase == "starting" and not was_closed)


async def _exit(run: Run, view: SeatView) -> tuple[SeatView, Outcome | None]:
    """Ask the CLI to exit and see it leave. The outcome is the setback, if there is one.

    A CLI can look idle for seconds on its way out, so nobody else may type until it has gone.
    """
    async with run.keyboard.exclusive(view.name) as is_mine:
        if not is_mine:
            return view, Outcome(view.name, "skipped", f"{Objection.TAKEN}; left running")
        view, setback = await _type_exit(run, view)
        return (view, setback) if setback or view.has_left else await _await_exit(run, view)


async def _type_exit(run: Run, view: SeatView) -> tuple[SeatView, Outcome | None]:
    profile, announced = view.require_profile(), view

    async def announce() -> None:
        nonlocal announced
        announced = await _announce(run, view)

    command = profile.exit_command
    typed = await run.keyboard.submit(view, command, before_typing=announce, may_be_typed=True)
    view = typed.view._replace(record=announced.record)
    if view.has_left:
        return view, None
    if typed.outcome in ("busy", "unfit"):
        return view, Outcome(view.name, "skipped", f"{typed.why}; left running")
    if not typed.entered or view.holds(command):
        why = f"its exit was typed, not submitted: it {typed.why}"
        return view, Outcome(view.name, "failed", f"{why}; left running")
    return view, None


async def _await_exit(run: Run, view: SeatView) -> tuple[SeatView, Outcome | None]:
    profile = view.require_profile()
    deadline, standstill = Deadline(profile.stop_timeout), Standstill(run.console)
    why = f"did not leave its pane within {profile.stop_timeout:g} s"
    while await deadline.lasts():
        view = await run.keyboard.look(view)
        if view.has_left:
            return view, None
        is_asking = standstill.notice(view) and view.reading in {*DIALOGS, Reading.MENU}
        if is_asking or view.reading == Reading.EXIT_QUESTION:
            why = str(view.why_not_free)
            break
    return view, Outcome(view.name, "failed", f"{why}; left running")


def _condition(view: SeatView) -> tuple[object, ...]:
    return view.occupant, view.reading, view.status == "working", view.other_objection


async def _announce(run: Run, view: SeatView) -> SeatView:
    """Record the intent, with the children that will have no parent to be found by."""
    members = stamps(await run.ask_host(process_tree.of_seats, view))
    record = view.require_record().change_state(STOPPING).with_stamps(members)
    fact = StopFact("intent", processes=members)
    return await run.journal.update(view, record, fact=fact)


async def withdraw(run: Run, view: SeatView) -> SeatView:
    """Take back the intent to stop a seat that goes on running."""
    if not (view.record and view.is_stopping):
        return view
    fact = StopFact("left")
    return await run.journal.update(view, view.record.change_state(view.record.progress), fact=fact)


def _save_screen(run: Run, view: SeatView) -> None:
    """Nobody could tell what the pane held, so keep what it showed."""
    if view.pane and view.pane.capture:
        name = f"{view.name}-{timestamp().replace(':', '')}.ansi"
        path = run.project.place.data_store() / "screens" / name
        with run.journal.writing():
            write_atomic(path, view.pane.capture.text.encode(errors="replace").decode())
            run.console.warn(f"{view.name}: its screen was not read, and is saved in {path}")
