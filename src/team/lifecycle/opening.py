"""The two ways that a seat comes to be recorded: we open its pane, or we find it running."""

from uuid import uuid4

from team.doctor import lobby
from team.host.multiplexer import Failure, Launch, Pane
from team.host.tags import Tag
from team.lifecycle import invocation, process_tree
from team.lifecycle.conversations import Conversation
from team.lifecycle.invocation import Invocation
from team.lifecycle.plan import Start
from team.lifecycle.run import Run
from team.lifecycle.stop import withdraw
from team.scheduler import batched, batched_on
from team.seats import drift, folders, rules, snapshot
from team.seats.view import SeatView
from team.store.facts import LaunchFact
from team.store.seat_record import STARTING, SeatRecord
from team.worktrees import ports


async def open_pane(run: Run, start: Start, built: Invocation) -> tuple[SeatView, Failure | None]:
    """Record the intent, write the launch's files, then open its pane and record that."""
    host, profile = run.hosts[start.seat.host], run.project.profile(start.seat.cli)
    if built.starts_in_lobby:
        lobby.prepare(host)
    view = SeatView(start.seat.name, start.seat, None, profile)
    begun = _conversation(run, start, built)
    record = _first_record(start, built, begun)
    intent = _whose(run, view, LaunchFact("intent"))
    view = await run.journal.update(view, record, fact=intent, begun=begun)
    run.keyboard.make_lock(view.name)
    await batched_on(host, invocation.put_files, built)
    pane = await batched(host.mux.open, _completed(run, start, built.launch), slow=True)
    run.admission.opened(view.name)
    if isinstance(pane, Failure):
        return view, pane
    view = view._replace(pane=pane)
    fact = _where(pane, LaunchFact("opened"))
    return await run.journal.update(view, snapshot.with_pane(record, pane), fact=fact), None


async def adopt(run: Run, view: SeatView) -> SeatView:
    """Record a running seat that the original launched, or whose record is lost or stale."""
    is_in_ledger = view.launch in run.open_launches
    if is_in_ledger and not (view.recovered or view.is_stopping):
        return view
    view = await withdraw(run, view)
    pane, launched = view.require_pane(), await run.ask_host(process_tree.identify, view)
    record = view.require_record()._replace(
        terminal=pane.terminal,
        launched=launched,
        label=pane.label,
        cli=view.require_profile().cli,
        launch=view.launch or str(uuid4()),
    )
    if is_in_ledger:
        return await run.journal.update(view, record)
    fact = _whose(run, view, _where(pane, LaunchFact("adopted", processes=launched.stamps)))
    return await run.journal.update(view, record, fact=fact)


def _completed(run: Run, start: Start, launch: Launch) -> Launch:
    """With what a dry run leaves out."""
    origin = drift.origin_of(run.project, start.seat, start.worktree, start.task)
    tag = Tag(start.seat.name, start.seat.cli, start.id, start.temporary, origin, start.seat.host)
    port = ports.variables(start.worktree) if start.worktree and not start.seat.host else {}
    return launch._replace(tag=str(tag), environment={**launch.environment, **port})


def _conversation(run: Run, start: Start, built: Invocation) -> Conversation:
    seat, digest = start.seat, rules.digest(built.rules)
    folder = folders.home_of_conversation(run.project.place, seat, start.worktree)
    if start.resumes:
        return start.resumes._replace(launch=start.id, rules=digest, state="live")
    chosen = start.id if "fresh" in run.project.profile(seat.cli).launch else None
    session = run.project.session
    return Conversation(
        start.id, session, seat.name, seat.cli, start.id, chosen, folder, digest, task=start.task
    )


def _first_record(start: Start, built: Invocation, begun: Conversation) -> SeatRecord:
    return SeatRecord(
        STARTING,
        launch=start.id,
        thread=begun.thread,
        host=start.seat.host,
        cli=start.seat.cli,
        start_cwd=str(start.worktree or built.launch.folder),
        rules="message" if built.rules_by_message else "option",
        temporary=start.temporary,
        has_worked=start.has_worked,
        task=start.task,
        recovery=start.recovery,
    )


def _whose(run: Run, view: SeatView, fact: LaunchFact) -> LaunchFact:
    session, cli = run.project.session, view.require_profile().cli
    multiplexer = run.hosts[view.host].mux.name
    return fact._replace(session=session, seat=view.name, cli=cli, multiplexer=multiplexer)


def _where(pane: Pane, fact: LaunchFact) -> LaunchFact:
    return fact._replace(pane=pane.id, terminal=pane.terminal, pid=pane.pid)
