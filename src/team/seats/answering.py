"""Carry the owner's decision to one request, and see what becomes of it."""

from typing import Literal, NamedTuple

from team import scheduler
from team.agents.signals import Decision, Fate, Request
from team.errors import Refused, TeamCommand
from team.project import Project
from team.screens.dialogs import Answering
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView

_EVIDENCE_SECONDS = 5
_ENDS = ("allowed", "denied")

Status = Literal["allowed", "denied", "answered", "sent", "uncertain", "too-late"]


class AnswerOutcome(NamedTuple):
    """What became of an answer.

    sent: the CLI took it, and has not told of its effect. uncertain: it was not seen to be taken.
    """

    status: Status
    why: str | None = None


def give(project: Project, view: SeatView, request: Request, decision: Decision) -> AnswerOutcome:
    """Raises `Refused` if nothing was sent, as when the seat no longer waits at `request`."""
    route = _by_channel if request.route == "channel" else _by_key
    (outcome,) = scheduler.run([route(project, view, request, decision)])
    return outcome


def gone(request_id: str) -> Refused:
    why = f"request {request_id} was answered already, or has changed; nothing was sent"
    return Refused("request-gone", why, TeamCommand("status"))


async def _by_channel(
    project: Project, view: SeatView, request: Request, decision: Decision
) -> AnswerOutcome:
    keyboard = Keyboard(project)
    view = await keyboard.look(view)
    if request not in view.requests or not _claim(project, view, decision):
        raise gone(request.id)

    def fate(now: SeatView) -> Fate:
        told = now.signals.fates.get(request.id, Fate("open"))
        # A tool that runs on has had a yes, which can only be the pane's if ours was a no.
        return Fate("allowed", not decision.allows) if told.state == "running" else told

    view, _ = await keyboard.until(view, lambda now: fate(now).state in _ENDS, _EVIDENCE_SECONDS)
    return _outcome(view, decision, fate(view), is_taken=True)


async def _by_key(
    project: Project, view: SeatView, request: Request, decision: Decision
) -> AnswerOutcome:
    answering, keyboard = view.require_profile().answering, Keyboard(project)
    assert answering
    key = _key_for(answering, request, decision)

    def fate(now: SeatView) -> Fate:
        if request in now.requests:
            return Fate("open")
        if shown := answering.outcome_since(view.text, now.text):
            return Fate("allowed" if decision.answers else shown)
        return now.signals.fates.get(request.id, Fate("closed"))._replace(in_pane=False)

    async with keyboard.exclusive(view.name) as is_mine:
        if not is_mine:
            raise Refused("busy", "another team command is typing into it; nothing was sent")
        view, cause = await keyboard.press_while(view, key, lambda now: request in now.requests)
        if request not in view.requests:
            raise gone(request.id)
        if cause:
            raise Refused("busy", f"no key reached it: {cause}", TeamCommand("attach", view.name))
        last, is_taken = await keyboard.until(
            view, lambda now: request not in now.requests, _EVIDENCE_SECONDS
        )
        if is_taken:
            _claim(project, last, decision)
            last, _ = await keyboard.until(
                last, lambda now: fate(now).state in _ENDS, _EVIDENCE_SECONDS
            )
            await keyboard.take_back_key(last, key)
    return _outcome(last, decision, fate(last), is_taken=is_taken)


def _key_for(answering: Answering, request: Request, decision: Decision) -> str:
    if decision.answers:
        return str(request.questions[0].choices.index(decision.answers[0][0]) + 1)
    if request.questions:
        return "esc"
    return answering.allow if decision.allows else answering.deny


def _claim(project: Project, view: SeatView, decision: Decision) -> bool:
    return bool(view.launch and project.hosts[view.host].decide(view.launch, decision))


def _outcome(view: SeatView, decision: Decision, fate: Fate, *, is_taken: bool) -> AnswerOutcome:
    wanted: Status = "allowed" if decision.allows else "denied"
    if fate.state == wanted and not fate.in_pane:
        return AnswerOutcome("answered" if decision.answers else wanted)
    if fate.state in _ENDS:
        how = "answered" if decision.answers else fate.state
        return AnswerOutcome("too-late", f"it was {how} in the pane first")
    if not view.is_running:
        return AnswerOutcome("uncertain", f"the answer was sent, but the seat {view.objection}")
    if not is_taken:
        return AnswerOutcome("uncertain", "the key was pressed, but the dialog is still there")
    return AnswerOutcome("sent", "the answer was sent, and its CLI has not yet told of the effect")
