"""The sequence that launches one seat: open its pane, see it idle, name it, hand it its rules."""

import re
from collections.abc import Sequence
from functools import partial
from uuid import uuid4

from team.catalog import repairs
from team.errors import Refused, TeamCommand
from team.lifecycle import dialog, far_start, invocation, process_tree
from team.lifecycle.opening import open_pane
from team.lifecycle.plan import Outcome, Start
from team.lifecycle.run import Run
from team.lifecycle.standstill import Standstill, show_last_lines
from team.lifecycle.stop import close
from team.scheduler import Deadline, batched, call_on, sleep
from team.screens.reading import START_DIALOGS, Reading
from team.seats import rules, sites
from team.seats.display import NEEDS_OWNER
from team.seats.view import SeatView
from team.store.facts import LaunchFact
from team.store.seat_record import NAMED, READY, RULES_UNDELIVERED, STARTING, WAITING_STATES

_NAMING_SECONDS = 5
_ANYONES_WORD = r"-[\w-]*|.{0,19}"  # a flag, or a value that is shorter than an id, a path or rules
_DROPPED = (
    "its launch line did not pass team's arguments on to the CLI, {};"
    ' put "$@" after the command that starts the CLI, in the launcher script or in the line'
)
_STATUS_LAG_SECONDS = 5  # by which the multiplexer's word on an agent can trail its screen
_IN_USE = (NEEDS_OWNER - START_DIALOGS) | {Reading.WORKING, Reading.UNSENT, Reading.MENU}


async def launch(run: Run, view: SeatView, start: Start) -> Outcome:
    run.console.progress(view.name, "queued")
    try:
        if start.seat.host:
            start = await far_start.prepare(run, start)
        breach = await run.admission.enter(start)
        if run.quitting or breach:
            return left_out(view, breach or "stopped cleanly")
        return await _launch(run, start)
    except Refused as refusal:
        if refusal.reason != "lobby" and not start.seat.host:
            raise
        return left_out(view, refusal.with_repair if start.seat.host else refusal.message)
    finally:
        run.admission.leave(view.name)


async def _launch(run: Run, start: Start) -> Outcome:
    run.console.progress(start.seat.name, "starting")
    host, profile = run.hosts[start.seat.host], run.project.profile(start.seat.cli)
    built = await call_on(host, partial(invocation.build, run.project, profile, start, run.values))
    view, failure = await open_pane(run, start, built)
    if failure:
        await close(run, view, "gone", on_purpose=False)
        return left_out(view, failure.cause)
    view = await _await_idle(run, view, is_new=True)
    if not view.is_running and (again := await _second_try(run, view, start)):
        return await _launch(run, again)
    if view.is_running and await _has_dropped(run, view, built.launch.arguments):
        if start.resumes:
            await close(run, view, "closed", on_purpose=False)
            return left_out(view._replace(pane=None), _DROPPED.format("which did not resume"))
        run.console.warn(f"{view.name}: {_DROPPED.format('which has no tools and no hooks')}")
        view = await run.journal.update(view, view.require_record()._replace(rules="message"))
    _tell_of_conversation(run, view, start)
    return await _conclude(run, view, is_new=True)


async def _second_try(run: Run, view: SeatView, start: Start) -> Start | None:
    """If the CLI has exited over a flag or a lost conversation, close it and go without that."""
    profile, cli = view.require_profile(), start.seat.cli
    if run.quitting:
        return None
    if (refused := profile.refused_flags(view.text)).keys() - start.without:
        # Only the CLI knows all the places that its policies come from, so it is left to say no.
        await close(run, view, "gone", on_purpose=False)
        for flags in refused.values():
            forbidden = f"the settings of {cli} forbid {flags.arguments[0].partition('=')[0]}"
            run.console.warn(f"{view.name}: {forbidden}; it starts without {flags.gives}")
        return start._replace(id=str(uuid4()), without=start.without.union(refused))
    if start.resumes and profile.has_lost_conversation(view.text):
        # CLIs exit at once on a conversation that is gone or never had a turn.
        await close(run, view, "gone", on_purpose=False)
        why = f"{cli} could not resume {start.resumes.id}"
        return start._replace(id=str(uuid4()), resumes=None, why_fresh=why)
    return None


def _tell_of_conversation(run: Run, view: SeatView, start: Start) -> None:
    if view.is_running and start.why_fresh:
        run.console.warn(f"{view.name}: started fresh: {start.why_fresh}")
    elif view.is_running and start.resumes:
        run.console.warn(f"{view.name}: resumed its conversation {start.resumes.id}")
    elif start.resumes:
        run.console.warn(f"{view.name}: its conversation is kept; `team up --fresh` starts anew")


async def _has_dropped(run: Run, view: SeatView, arguments: Sequence[str]) -> bool:
    """Whether its CLI runs with none of the values that only this launch can have given it."""
    values = {each for each in arguments if not re.fullmatch(_ANYONES_WORD, each)}
    if not values:
        return False
    in_front = await run.ask_host(process_tree.front_command_lines, view)
    if not all(map(values.isdisjoint, in_front)):  # which spares most launches a scan
        return False
    commands = await run.ask_host(process_tree.command_lines, view)
    return bool(commands) and all(map(values.isdisjoint, commands))


async def finish(run: Run, view: SeatView) -> Outcome:
    """Carry on a launch whose pane is there already."""
    run.console.progress(view.name, "starting")
    return await _conclude(run, await _await_idle(run, view, is_new=False), is_new=False)


def left_out(view: SeatView, why: str) -> Outcome:
    return Outcome(view.name, "left-out", f"left out: {why}", view.pane_id)


async def _await_idle(run: Run, view: SeatView, *, is_new: bool) -> SeatView:
    """Until the CLI is up, needs its owner or has ended, or the time is up."""
    profile = view.require_profile()
    deadline, standstill = Deadline(profile.start_timeout), Standstill(run.console)
    while True:
        view = await run.keyboard.look(view)
        if view.reading == Reading.IDLE:  # some CLIs draw their box before their first dialog
            run.admission.signed_in(view.name)
            await sleep(profile.settle)
            view = await run.keyboard.look(view)
        has_ended = not view.is_running and not (is_new and _is_yet_to_start(view))
        if has_ended or run.quitting or _is_up(view, is_new) or view.reading in NEEDS_OWNER:
            return view
        if standstill.notice(view) and view.reading in (Reading.MENU, Reading.UNSENT):
            return view
        if not await deadline.lasts():
            return view


def _is_yet_to_start(view: SeatView) -> bool:
    """Nothing runs in its pane, and nothing has ended there."""
    return view.pane is not None and not view.pane.front and view.pane.exit_status is None


def _is_up(view: SeatView, is_new: bool) -> bool:
    """The owner may have answered an older launch's dialog by hand, and set the seat to work."""
    in_use = not is_new and view.reading in _IN_USE
    return view.is_running and (view.reading == Reading.IDLE or in_use)


async def _conclude(run: Run, view: SeatView, *, is_new: bool) -> Outcome:
    while view.is_running and not _is_up(view, is_new):
        view, why_left_out = await dialog.meet(run, view, is_new=is_new)
        if why_left_out and view.pane and view.dialog:
            kind = view.dialog.kind or "a dialog"
            repair = repairs.for_project(run.project, TeamCommand("attach", view.name))
            detail = f"left running, and waiting for you at {kind}: `{repair}`"
            return Outcome(view.name, "left-out", detail, view.pane_id)
        if why_left_out:
            return left_out(view, why_left_out)
        view = await _await_idle(run, view, is_new=is_new)
    if not view.is_running:
        return await _report_exit(run, view)
    return await _make_ready(run, view)


async def _make_ready(run: Run, view: SeatView) -> Outcome:
    """Check the model of a CLI that is up, name it and hand it its rules."""
    seat, launched = view.require_seat(), await run.ask_host(process_tree.identify, view)
    record = view.require_record()._replace(launched=launched)
    if model := view.other_model:
        if record.state in WAITING_STATES:
            record = record.change_state(STARTING)
        await run.journal.update(view, record, fact=LaunchFact("waiting"))
        return left_out(
            view, f"it runs {model}; the file says {seat.model} {seat.version}".rstrip()
        )
    await _name(run, view)
    if record.rules == "message":
        record = record.change_state(NAMED)
        view = await run.journal.update(view, record)
        if fault := await _deliver_rules(run, view):
            record = record.change_state(RULES_UNDELIVERED)
            await run.journal.update(view, record, fact=LaunchFact("waiting"))
            return left_out(view, f"its rules were not delivered: {fault}")
    fact = LaunchFact("ready", processes=launched.stamps)
    await run.journal.update(view, record.change_state(READY), fact=fact)
    return Outcome(view.name, "ready", "ready", view.pane_id)


async def _report_exit(run: Run, view: SeatView) -> Outcome:
    pane = view.pane
    if pane is None:
        why = "its pane was closed"
    elif view.occupant == "replaced":
        why = f"it {view.why_not_free}"
    elif pane.exit_status is not None and pane.exit_status >= 0:
        why = f"its launch line ended with exit status {pane.exit_status}"
    else:
        why = "its launch line ended"
    show_last_lines(run.console, view)
    if view.occupant != "replaced":
        await close(run, view, "gone", on_purpose=False)
    return left_out(view._replace(pane=None), why)


async def _name(run: Run, view: SeatView) -> None:
    """The multiplexer may need a moment to notice the agent. A seat works without a name."""
    mux = run.hosts[view.host].mux
    if not (name := mux.agent_name(view.name)):
        return
    deadline = Deadline(_NAMING_SECONDS)
    while failure := await batched(mux.name_agents, (view.require_pane(), name)):
        if not view.require_profile().known_to_herdr:
            return
        if not await deadline.lasts():
            run.console.warn(f"{view.name}: {mux.name} did not name it: {failure.cause}")
            return


async def _deliver_rules(run: Run, view: SeatView) -> str | None:
    """Type the line that points at the rules' file. Returns the fault, if there is one."""
    run.console.progress(view.name, "delivering its rules")
    place, host = run.project.place, run.hosts[view.host]
    text = rules.text(run.project.team, place, view.require_seat(), view.worktree, view.task)
    path = await call_on(host, partial(sites.rules_file_of, run.project, view))
    if (line := rules.first_message(path, text)) is None:
        return f"the path {path} holds characters that a CLI could misread"
    await call_on(host, partial(host.put, [], {str(path): text}))
    view, _ = await run.keyboard.until(view, lambda v: not v.other_objection, _STATUS_LAG_SECONDS)
    typed = await run.keyboard.submit(view, line, may_be_typed=True)
    return None if typed.outcome == "submitted" else f"it {typed.why}"
