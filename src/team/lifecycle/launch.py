"""The sequence that launches one seat: open its pane, see it idle, name it, hand it its rules."""

from pathlib import Path
from uuid import uuid4

from team.doctor import lobby
from team.errors import Refused
from team.lifecycle import dialog, family, invocation
from team.lifecycle.conversations import Conversation
from team.lifecycle.invocation import Invocation
from team.lifecycle.plan import Outcome, Start
from team.lifecycle.run import Run
from team.lifecycle.stop import close, withdraw
from team.mux.protocol import Failure
from team.screens.reading import DIALOGS, START_DIALOGS, Reading
from team.seats import rules, snapshot
from team.seats.together import Patience, batched, sleep
from team.seats.view import SeatView
from team.store import paths
from team.store.files import make_private, write_atomic
from team.store.state import SeatRecord

_NAMING_SECONDS = 5
_NEEDS_OWNER = DIALOGS | {Reading.LIMIT}
_IN_USE = (Reading.WORKING, Reading.UNSENT, Reading.MENU)


async def launch(run: Run, view: SeatView, start: Start) -> Outcome:
    run.console.progress(view.name, "queued")
    try:
        breach = await run.admission.enter(start)
        if run.quitting or breach:
            return left_out(view, breach or "stopped cleanly")
        return await _launch(run, view, start)
    except Refused as refusal:
        if refusal.reason != "lobby":
            raise
        return left_out(view, refusal.message)
    finally:
        run.admission.leave(view.name)


async def _launch(run: Run, view: SeatView, start: Start) -> Outcome:
    run.console.progress(view.name, "starting")
    view, failure = await _open(run, view, start)
    if failure:
        await close(run, view, "gone", on_purpose=False)
        return left_out(view, failure.cause)
    view = await _await_idle(run, view, is_new=True)
    is_lost = view.profile and not view.is_running and view.profile.has_lost_conversation(view.text)
    if start.resumes and is_lost and not run.quitting:
        # CLIs exit at once on a conversation that is gone or never had a turn.
        await close(run, view, "gone", on_purpose=False)
        why = f"{start.seat.cli} could not resume {start.resumes.id}"
        fresh = start._replace(id=str(uuid4()), resumes=None, why_fresh=why)
        return await _launch(run, view, fresh)
    if view.is_running and start.why_fresh:
        run.console.warn(f"{view.name}: started fresh: {start.why_fresh}")
    elif view.is_running and start.resumes:
        run.console.warn(f"{view.name}: resumed its conversation {start.resumes.id}")
    elif start.resumes:
        run.console.warn(f"{view.name}: its conversation is kept; `team up --fresh` starts anew")
    return await _conclude(run, view, is_new=True)


async def finish(run: Run, view: SeatView) -> Outcome:
    """Carry on a launch whose pane is there already."""
    run.console.progress(view.name, "starting")
    return await _conclude(run, await _await_idle(run, view, is_new=False), is_new=False)


async def adopt(run: Run, view: SeatView) -> SeatView:
    """Record a running seat that the original launched, or whose record is lost or stale."""
    is_ledgered = view.launch in run.open_launches
    if is_ledgered and not (view.recovered or view.is_stopping):
        return view
    view = await withdraw(run, view)
    assert view.record and view.pane and view.profile
    launched = await batched(family.identify, view)
    record = view.record | {"terminal": view.pane.terminal, "launched": launched}
    record |= {"label": view.pane.label, "cli": view.profile.cli}
    record["launch"] = view.launch or str(uuid4())
    if is_ledgered:
        return await run.journal.update(view, record)
    fact = _fact(run, view, "adopted") | _where(view) | {"processes": launched["stamps"]}
    return await run.journal.update(view, record, fact=fact)


def left_out(view: SeatView, why: str) -> Outcome:
    return Outcome(view.name, "left-out", f"left out: {why}", view.pane and view.pane.id)


async def _open(run: Run, view: SeatView, start: Start) -> tuple[SeatView, Failure | None]:
    project, seat = run.project, start.seat
    profile = project.profile(seat.cli)
    built = invocation.build(project, profile, start, run.values)
    if built.launch.folder == str(paths.lobby()):
        lobby.prepare()
    view = SeatView(seat.name, seat, None, profile)
    begun = _conversation(run, start, built)
    record: SeatRecord = {
        "stage": "launched",
        "launch": start.id,
        "thread": begun.thread,
        "cli": seat.cli,
        "start_cwd": built.launch.folder,
        "rules": "message" if built.rules_by_message else "option",
    }
    if start.temporary:
        record["temporary"] = start.temporary
    view = await run.journal.update(view, record, fact=_fact(run, view, "intent"), begun=begun)
    for folder in built.folders:
        make_private(folder)
    for path, text in built.files.items():
        write_atomic(path, text)
    pane = await batched(run.mux.open, built.launch, slow=True)
    run.admission.opened(seat.name)
    if isinstance(pane, Failure):
        return view, pane
    view = view._replace(pane=pane)
    fact = {"kind": "launch", "event": "opened", **_where(view)}
    return await run.journal.update(view, snapshot.whereabouts(pane), fact=fact), None


async def _await_idle(run: Run, view: SeatView, *, is_new: bool) -> SeatView:
    """Until the CLI is up, needs its owner or has ended, or the time is up."""
    assert view.profile
    patience, settle = Patience(view.profile.start_timeout), view.profile.settle
    while True:
        view = await run.keyboard.look(view)
        if view.reading == Reading.IDLE:  # some CLIs draw their box before their first dialog
            run.admission.signed_in(view.name)
            await sleep(settle)
            view = await run.keyboard.look(view)
        is_unborn = is_new and view.pane and not view.pane.front and view.pane.exit_status is None
        has_ended = not view.is_running and not is_unborn
        if has_ended or run.quitting or _is_up(view, is_new) or view.reading in _NEEDS_OWNER:
            return view
        if not await patience.lasts():
            return view


def _is_up(view: SeatView, is_new: bool) -> bool:
    """The owner may have answered an older launch's dialog by hand, and set the seat to work."""
    in_use = not is_new and view.reading in {*_IN_USE, *_NEEDS_OWNER} - START_DIALOGS
    return view.is_running and (view.reading == Reading.IDLE or in_use)


async def _conclude(run: Run, view: SeatView, *, is_new: bool) -> Outcome:
    while view.is_running and not _is_up(view, is_new):
        view, verdict = await dialog.meet(run, view, is_new=is_new)
        if verdict:
            return left_out(view, verdict)
        view = await _await_idle(run, view, is_new=is_new)
    if not view.is_running:
        return await _report_exit(run, view)
    assert view.record and view.seat
    launched = await batched(family.identify, view)
    record = view.record | {"launched": launched}
    if model := view.other_model:
        await run.journal.update(view, record, without=["waiting"], fact=dialog.WAITING)
        declared = f"{view.seat.model} {view.seat.version}"
        return left_out(view, f"it runs {model}; the file says {declared}")
    await _name(run, view)
    if record.get("rules") in ("message", "undelivered"):
        view = await run.journal.update(view, record | {"stage": "named"}, without=["waiting"])
        fault = await _deliver_rules(run, view)
        record |= {"stage": "named", "rules": "undelivered" if fault else "message"}
        if fault:
            await run.journal.update(view, record, without=["waiting"], fact=dialog.WAITING)
            return left_out(view, f"its rules were not delivered: {fault}")
    fact = {"kind": "launch", "event": "ready", "processes": launched["stamps"]}
    await run.journal.update(view, record | {"stage": "ready"}, without=["waiting"], fact=fact)
    return Outcome(view.name, "ready", "ready", view.pane and view.pane.id)


async def _report_exit(run: Run, view: SeatView) -> Outcome:
    pane = view.pane
    if pane is None or view.occupant == "replaced":
        why = "its pane was closed" if pane is None else f"it {view.objection}"
    else:
        known = pane.exit_status is not None and pane.exit_status >= 0
        why = f"its launch line ended{f' with exit status {pane.exit_status}' * known}"
    dialog.show_last_lines(run, view)
    if view.occupant != "replaced":
        await close(run, view, "gone", on_purpose=False)
    return left_out(view._replace(pane=None), why)


async def _name(run: Run, view: SeatView) -> None:
    """The multiplexer may need a moment to notice the agent. A seat works without a name."""
    assert view.pane and view.profile
    is_known = view.profile.tested is not None  # no multiplexer knows the practice agent
    name, patience = run.mux.agent_name(view.name), Patience(_NAMING_SECONDS * is_known)
    while name and (failure := await batched(run.mux.name_agents, (view.pane, name))):
        if not await patience.lasts():
            if is_known:
                run.console.warn(f"{view.name}: {run.mux.name} did not name it: {failure.cause}")
            break


async def _deliver_rules(run: Run, view: SeatView) -> str | None:
    """Type the line that points at the rules' file. Returns the fault, if there is one."""
    assert view.seat and view.record and view.profile
    run.console.progress(view.name, "delivering its rules")
    place, task = run.project.place, view.record.get("temporary", {}).get("task")
    worktree = Path(view.record["start_cwd"]) if task and "start_cwd" in view.record else None
    text = rules.text(run.project.team, place, view.seat, worktree)
    path = rules.file_of(place, view.name)
    if (line := rules.first_message(path, text)) is None:
        return f"the path {path} holds characters that a CLI could misread"
    write_atomic(path, text)
    # The multiplexer's word on the agent can lag behind the screen.
    view, _ = await run.keyboard.until(view, lambda now: not now.other_objection, 5)
    typed = await run.keyboard.submit(view, line, may_be_typed=True)
    return None if typed.outcome == "submitted" else f"it {typed.why}"


def _conversation(run: Run, start: Start, built: Invocation) -> Conversation:
    seat, folder, digest = start.seat, built.launch.folder, rules.digest(built.rules)
    if start.resumes:
        return start.resumes._replace(launch=start.id, rules=digest, state="live")
    chosen = start.id if "fresh" in run.project.profile(seat.cli).launch else None
    session = run.project.session
    return Conversation(start.id, session, seat.name, seat.cli, start.id, chosen, folder, digest)


def _fact(run: Run, view: SeatView, event: str) -> dict[str, object]:
    assert view.profile
    who = {"session": run.project.session, "seat": view.name, "cli": view.profile.cli}
    return {"kind": "launch", "event": event, **who, "multiplexer": run.mux.name}


def _where(view: SeatView) -> dict[str, object]:
    assert view.pane
    return {"pane": view.pane.id, "terminal": view.pane.terminal, "pid": view.pane.pid}
