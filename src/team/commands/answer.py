"""`team answer`: carry out the owner's decision on one request, or trust the lobby."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from team.agents.signals import Decision, Request
from team.catalog import rights
from team.commands import decisions
from team.commands.call import Call
from team.errors import Refused, Repair, TeamCommand, TeamError, UsageError
from team.screens.reading import Reading
from team.seats import answering, snapshot
from team.seats.view import SeatView
from team.store.facts import AnswerFact
from team.text import printable

_AT_THE_PROMPT = {"y": "allow", "yes": "allow", "n": "deny", "no": "deny"}
_SUCCESSES = ("allowed", "denied", "answered", "sent")
_TRUST_LINES = {
    "answered": "trust answered; ready",
    "dry-run": "trust would be answered",
    "recovery": "trust sent; recovery required",
}


class Answered(NamedTuple):
    """The result of `team answer`. It never holds the request's command."""

    seat: str
    dialog: str  # trust, permission or question
    status: answering.Status | Literal["dry-run", "refused", "recovery"]
    state: str | None = None
    reason: str | None = None
    dry_run: bool = False
    request: str | None = None  # its id
    tool: str | None = None

    @property
    def exit_code(self) -> int:
        return int(not self.dry_run and self.status not in _SUCCESSES)

    @property
    def summary(self) -> str:
        if self.dialog == "trust":
            return f"{self.seat}: {_TRUST_LINES.get(self.status, self.reason)}"
        which = f" ({self.tool}, request {self.request})" if self.request else ""
        return f"{self.seat}: {self.reason or self.status}{which}"


def run(
    call: Call,
    *,
    seat: str,
    dialog: str | None,
    words: Sequence[str],
    request: str | None,
    dry_run: bool,
) -> Answered:
    """`dialog` is the first word of the answer, and `request` the id that it is meant for."""
    if dialog == "trust" and not request:
        if words:
            raise UsageError(f'unexpected "{words[0]}"')
        return _trust(call, seat, dry_run=dry_run)
    given = [] if dialog is None else [dialog, *words]
    answer = Answered(seat, "permission", "refused", dry_run=dry_run)
    try:
        if refusal := call.refusal(rights.DECIDE):
            raise refusal
        view = snapshot.take(call.project, read=[seat]).reachable(seat)
        asked = _meant(call, view, request, dialog)
        kind = "question" if asked.questions else "permission"
        answer = answer._replace(dialog=kind, request=asked.id, tool=asked.tool)
        decision = decisions.parse(seat, asked, *given) if given else None
        if dry_run or not (request and decision):
            _show(call, seat, asked)
        if dry_run:
            action = decisions.in_words(decision) if decision else "ask for your answer"
            return answer._replace(status="dry-run", reason=f"would {action}")
        if decision is None:
            decision = _typed_decision(call, seat, asked)
        elif not request:
            _confirm(call, decision)
        status, why = _give(call, view, asked, decision)
    except Refused as refusal:
        repair = f"; repair: {call.advice(refusal.repair)}" if refusal.repair else ""
        return answer._replace(reason=refusal.message + repair)
    return answer._replace(status=status, reason=why)


# Which right a caller needs depends on the answer, so `run` checks it again in any case.
refused = run


def _meant(call: Call, view: SeatView, request_id: str | None, first_word: str | None) -> Request:
    """The open request with that id, or else the one that the seat has waited at longest."""
    for request in view.requests:
        if request_id in (None, request.id):
            return request
    if request_id:
        raise answering.gone(request_id)
    if view.reading in (Reading.PERMISSION, Reading.QUESTION):
        why = "its dialog can be answered only in its pane; nothing was sent"
        raise Refused("pane-only", why, TeamCommand("attach", view.name))

    from team.mail import owner  # only now, since the database loads slowly

    if owner.next_to_answer(call.project, view.name):
        why = "it has no request, but has written to you; nothing was sent"
        raise Refused("not-waiting", why, Repair("{} <words>", TeamCommand("send", view.name)))
    if first_word not in (None, "allow", "deny"):
        raise UsageError(f"{view.name} asks no question, so the answer is allow, deny or trust")
    raise Refused("not-waiting", "it is not waiting at a request; nothing was sent")


def _show(call: Call, seat: str, request: Request) -> None:
    from team.commands import request_text  # a script's answer is not shown, and Rich loads slowly

    width = None
    with suppress(OSError):
        width = os.get_terminal_size(0).columns
    for line in (f"{seat} asks ({request.title}):", *request_text.lines(request, width)):
        call.console.say(line)


def _typed_decision(call: Call, seat: str, request: Request) -> Decision:
    """Ask for the words that would have followed the seat's name."""
    if request.questions:
        numbers = range(1, len(request.questions) + 1)
        words = [_ask(call, f"Your answer to question {number}: ") for number in numbers]
    else:
        first, *why = _ask(call, "Type allow, or deny and why: ").split(maxsplit=1)
        words = [_AT_THE_PROMPT.get(first.lower(), first.lower()), *why]
    try:
        return decisions.parse(seat, request, *words)
    except UsageError as slip:  # the command line was right, so its usage would not help
        raise Refused("declined", f"{slip.message}; nothing was sent") from None


def _confirm(call: Call, decision: Decision) -> None:
    action = decisions.in_words(decision)
    if _ask(call, f"{action[0].upper()}{action[1:]}? [y/N] ").lower() not in ("y", "yes"):
        raise Refused("declined", "nothing was sent")


def _ask(call: Call, prompt: str) -> str:
    if not call.console.can_ask:
        why = "without a terminal, give the answer and --request <id>; nothing was sent"
        raise Refused("no-terminal", why)
    call.console.drop_typed_ahead()
    if typed := (call.console.ask(prompt) or "").strip():
        return typed
    raise Refused("declined", "nothing was sent")


def _give(
    call: Call, view: SeatView, request: Request, decision: Decision
) -> answering.AnswerOutcome:
    """The record has the tool and the id. The command and the owner's words may hold a secret."""
    verb = "answer" if decision.answers else "allow" if decision.allows else "deny"
    subject = f"{view.name}: {request.title}"
    call.log(f"{subject}: the owner's decision is {verb}")
    try:
        outcome = answering.give(call.project, view, request, decision)
    except Refused:
        call.log(f"{subject}: nothing was sent")
        raise
    call.log(f"{subject}: {outcome.status}")

    from team.store import ledger  # only now, since the agent waits and the database loads slowly

    fact = AnswerFact(outcome.status, request.id, view.name, request.tool, verb, view.host)
    try:
        ledger.append(call.place, [fact])
    except (TeamError, OSError) as error:  # the answer stands, and must still be reported
        call.console.warn(f"the ledger could not record this answer: {error}")
    if decision.why and request.route == "key" and outcome.status in _SUCCESSES:
        _send_why(call, view, decision)
    return outcome


def _send_why(call: Call, view: SeatView, decision: Decision) -> None:
    """A key carries no words, so they follow as a message. The answer stands even if they can't."""
    from team.mail.sending import Sending

    sending = Sending(call.project, call.log)
    try:
        sending.store(None, [view], printable(decision.reason))
    except (TeamError, OSError) as error:
        call.console.warn(f"your reason was not sent, so tell it with `team send`: {error}")
        return
    for receipt in sending.finish(None):
        call.console.say(f"{view.name}: your reason goes as a message: {receipt.status}")


def _trust(call: Call, seat: str, *, dry_run: bool) -> Answered:
    from team.commands.action import launching
    from team.lifecycle import preflight, trust_answer

    answer = Answered(seat, "trust", "answered", "ready", dry_run=dry_run)
    try:
        if call.denials:
            raise call.denials[0]
        project = call.project
        if refusals := preflight.approval_refusals(project, project.unapproved):
            raise refusals[0]
        if project.team.trust_dialog == "owner":
            why = "`dialogs.trust` leaves trust to the owner, who runs `team up` at a terminal"
            raise Refused("policy", why)
        with launching(call, [], dry_run=dry_run):
            seen = snapshot.take(project, read=[seat])
            trouble = trust_answer.give(project, seen, seat, call.console, dry_run=dry_run)
    except Refused as refusal:
        return answer._replace(status="refused", state=None, reason=refusal.message)
    if dry_run:
        return answer._replace(status="dry-run", state=None)
    call.log(f"{seat}: trust sent; {trouble or 'ready'}")
    if trouble:
        return answer._replace(status="recovery", state="trust-sent-recovery", reason=trouble)
    return answer
