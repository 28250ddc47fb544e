"""Write down a crash and a restart, and tell a seat to carry on. The results are lines to log."""

from typing import Literal

from team import clock
from team.agents.signals import Turn
from team.mail.mailbag import Mailbag
from team.project import Project
from team.seats import crashes
from team.seats.view import SeatView
from team.store import ledger, seat_record, state
from team.store.facts import RecoveryFact
from team.store.paths import short_hash
from team.store.seat_record import Recovery
from team.text import timestamp

SENDER = "the watch"  # which no seat can be named
# Older mail may reach the seat first, so each of these says which turn it means.
_CUT = "Your CLI crashed at {at} and was restarted, so the turn that you were in was cut short."
_LIMITED = "A usage limit ended your turn at {at}, and should have reset by now."
_CARRY_ON = "If that work is unfinished, check how far it came, and carry on."
_LOST = "That conversation could not be resumed, and its files are as it left them."


def note_crash(project: Project, view: SeatView, cause: str, *, is_turn_cut: bool) -> list[str]:
    recovery = crashes.after_crash(view, cause, clock.now(), is_turn_cut=is_turn_cut)
    facts = [_fact(project, view, "crashed", cause)]
    if recovery.phase == "fatal":
        facts.append(_fact(project, view, "gave-up", cause))
    # The facts go first, since a crash that the record tells of is not looked at again.
    ledger.append(project.place, [it for it in facts if not ledger.has_lately(project.place, it)])
    store(project, view, recovery)
    return [f"{view.name}: crashed: {cause}"]


def note_restart(project: Project, view: SeatView, *, has_task: bool) -> list[str]:
    """A seat with a task hears of the cut from the board, with its briefing."""
    record, recovery = view.require_record(), view.recovery
    assert recovery
    is_resumed = record.thread != record.launch
    text = f"{_CUT.format(at=timestamp(recovery.since))} {_CARRY_ON if is_resumed else _LOST}"
    fact = _fact(project, view, "restarted", recovery.cause)
    if not ledger.has_lately(project.place, fact):
        with ledger.recording(project.place, [fact]):
            if recovery.is_turn_cut and not has_task:
                _send_once(project, view, "crash", text)
    store(project, view, recovery._replace(phase="running", since=clock.now()))
    return [f"{view.name}: restarted, {'with its' if is_resumed else 'in a new'} conversation"]


def continue_turn(project: Project, view: SeatView, turn: Turn) -> list[str]:
    """Have the seat go on with a turn that a limit ended."""
    text = f"{_LIMITED.format(at=timestamp(turn.at))} {_CARRY_ON}"
    with ledger.collecting(project.place) as facts:
        if _send_once(project, view, turn.id, text):
            facts.append(_fact(project, view, "continued"))
    return [f"{view.name}: told to carry on, as its limit has reset"] if facts else []


def store(project: Project, view: SeatView, recovery: Recovery) -> SeatView:
    """Hold the run lock, so that the seat is still in the launch that `view` shows."""
    before = view.require_record()
    record = before._replace(recovery=recovery)
    with state.edit(project.place) as stored:
        if view.recovered or not state.update_seat(
            stored, project.session, view.name, before, record
        ):
            seats = state.session_of(stored, project.session)["seats"]
            seats[view.name] = seat_record.encode(record)
    return view._replace(record=record, recovered=False)


def _send_once(project: Project, view: SeatView, occasion: str, text: str) -> bool:
    """The message's id comes from its occasion, so a later watch finds that it was sent."""
    bag = Mailbag(project.place, project.session)
    identifier = short_hash(f"{view.launch} {occasion}")[:10]
    if bag.find(identifier):
        return False
    bag.add(SENDER, {view.name: None}, text, identifier)
    return True


def _fact(
    project: Project,
    view: SeatView,
    event: Literal["crashed", "restarted", "gave-up", "continued"],
    cause: str | None = None,
) -> RecoveryFact:
    return RecoveryFact(event, view.name, project.session, view.task, cause, view.host, view.launch)
