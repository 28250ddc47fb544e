"""Take each seat's next message to its keyboard: in order, and never twice.

Whoever holds a seat's mail lock is its only courier. So a message that is marked `typing` while
the lock is free was left by a courier that died or gave up, and is not pasted again unless we
have taken it back out of the box.

These are the moves of a seat's oldest waiting message:

    state   when                             done by          may become
    queued  the seat has started afresh      `hold_stale`     held
    queued  the box has mail of ours in it   `_free_box`      as below, if that mail is this one
    queued  its rules were cleared           `_repeat_rules`  (it waits)
    queued  the seat is free                 `_type`          typing, or held if nothing fits
    typing  we have just pressed Enter       `_submit`        delivered, refused or uncertain
    typing  an earlier try left it           `_resume`        delivered, refused or uncertain
    typing  it is still in the box           `_free_box`      typing, queued, held or uncertain
"""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from team import clock, scheduler
from team.agents.signals import RULES_START, Turn
from team.host.multiplexer import Failure
from team.host.protocol import SeatObservation
from team.mail import answers, awaited, envelope, leftovers
from team.mail.leftovers import mail_lock
from team.mail.mailbag import Mailbag, Message, MessageState
from team.mail.threads import hold_stale, is_stale
from team.project import Project
from team.scheduler import Deadline, batched, batched_on, call_on
from team.screens.reading import Reading
from team.seats import rules, sites, snapshot
from team.seats.keyboard import Keyboard, box_of
from team.seats.objection import Objection
from team.seats.view import SeatView
from team.store import locks

_MOST_AT_ONCE = 100  # each holds two locks, and macOS allows a process 256 open files
_MOST_TRIES = 5
_REST_SECONDS = 2  # after a courier's death, so that the CLI can act on its last key
_WORD_SECONDS = 3  # for a CLI to tell of a prompt; after that, its hooks are taken to be off
_HOOKS_SECONDS = 10  # for the user's own hooks to pass a prompt
_IN_HOOKS = "is still running its hooks on the message"
_UNFIT = "could not show the message in its input box, so it was taken back out"
_OUTCOMES = {
    "delivered": "delivered",
    "refused": "refused by a hook of the seat's CLI",
    "queued": "taken back out of the input box, and queued again",
    "typing": "typed, not submitted",
    "uncertain": "uncertain: it is not sent again unless the owner releases it (team inbox)",
    "held": "held: it is not sent unless the owner releases it (team inbox)",
}


class Delivery(NamedTuple):
    """What became of a seat's next message."""

    seat: str
    why: str = ""  # completes "<seat> …", when the message is not delivered
    changed: Sequence[Message] = ()  # as they are stored now


def log_lines(steps: Sequence[Delivery]) -> list[str]:
    return [
        f"{m.seat}: message {m.id} from {m.sender_name} {_OUTCOMES[m.state]}"
        for step in steps
        for m in step.changed
    ]


def reread(project: Project, views: Sequence[SeatView]) -> list[SeatView]:
    """These seats as they are now, even if they were launched again meanwhile."""
    seats = snapshot.take(project, read={view.name for view in views}).seats
    return [seats.get(view.name) or view.seeing(SeatObservation(None)) for view in views]


def has_unfinished_mail(project: Project, seat: str) -> bool:
    """Whether the seat has mail to take, or an answer that is yet to be read."""
    heads = Mailbag(project.place, project.session).heads()
    return seat in heads or bool(awaited.of(project, seat))


def _not_free(view: SeatView) -> Delivery:
    return Delivery(view.name, view.why_not_free or "")


def _is_amid_rules(view: SeatView) -> bool:
    """Whether the box seems to hold the line of `_repeat_rules`, as when its Enter was lost."""
    box = box_of(view) if view.signals.has_lost_rules else None
    return box is not None and box.words.startswith(RULES_START)


class Courier:
    """Delivers queued mail to the seats that are free."""

    def __init__(self, project: Project, *, has_settled: bool = False) -> None:
        self._project = project
        self._bag = Mailbag(project.place, project.session)
        self._keyboard = Keyboard(project, has_settled=has_settled)

    def round(self, views: Sequence[SeatView]) -> list[Delivery]:
        """One step for each of these seats that has mail waiting."""
        heads = self._bag.heads()
        due = [(view, heads[view.name]) for view in views if view.name in heads]
        steps = []
        for at in range(0, len(due), _MOST_AT_ONCE):
            batch = due[at : at + _MOST_AT_ONCE]
            steps += scheduler.run(self._contained_step(view, head) for view, head in batch)
        return steps

    async def _contained_step(self, view: SeatView, head: Message) -> Delivery:
        """A host that stops answering leaves its own message as a courier's death would."""
        try:
            return await self._step(view, head)
        except self._project.hosts.tolerated(view.host):
            return Delivery(view.name, str(view.out_of_reach().objection))

    async def _step(self, view: SeatView, head: Message) -> Delivery:
        if is_stale(head, view):  # or else the view is older than the message
            view = await batched(self._reread, view)
        elif head.state == "queued" and (why := self._hindrance(view, head)):
            return Delivery(view.name, why)
        if (descriptor := locks.try_lock(mail_lock(self._project, view.name))) is None:
            return Delivery(view.name, Objection.TAKEN)
        try:
            if await batched(self._heads, view.name) != head:
                return Delivery(view.name, Objection.TAKEN)
            if head.state == "typing":
                return await self._resume(view, head)
            return await self._begin(view, head)
        finally:
            os.close(descriptor)

    async def _begin(self, view: SeatView, head: Message) -> Delivery:
        """Type a queued message, unless something has to come first."""
        if is_stale(head, view):
            held = hold_stale(self._bag, {view.name: view})
            return Delivery(view.name, "has started afresh", held)
        if why := self._hindrance(view, head):
            return Delivery(view.name, why)
        if any(self._project.team.budgets.caps) and await batched(self._are_capped, view):
            return Delivery(view.name, Objection.CAPPED)
        if view.reading == Reading.UNSENT and not _is_amid_rules(view):
            return await self._free_box(view, head)
        if view.signals.has_lost_rules:  # the watch's view may be older than the last repeat
            view = await self._keyboard.look(view)
        if view.signals.has_lost_rules:
            return await self._repeat_rules(view)
        return await self._type(view, head)

    def _hindrance(self, view: SeatView, head: Message) -> str | None:
        if view.record and not view.is_ready:  # its rules must reach it first
            return view.why_not_free or Objection.STARTING
        if leftover := leftovers.find(self._project, view):
            # Whoever looks at the pane may be about to edit a prompt that their CLI has put back.
            is_theirs = leftover.message != head and view.require_pane().is_viewed
            return view.why_not_free if is_theirs else None
        if view.objection and not _is_amid_rules(view):
            return view.why_not_free
        if any(number < head.number for number in awaited.of(self._project, view.name)):
            return "has an answer that another command is waiting for"
        return None

    def _are_capped(self, views: list[SeatView]) -> list[bool]:
        from team.budgets import caps

        held = caps.holding(self._project, {view.launch for view in views})
        return [view.launch in held for view in views]

    def _reread(self, views: list[SeatView]) -> list[SeatView]:
        return reread(self._project, views)

    def _heads(self, seats: list[str]) -> list[Message | None]:
        return list(map(self._bag.heads().get, seats))

    async def _repeat_rules(self, view: SeatView) -> Delivery:
        """Rules that came as a message are cleared with the conversation, so they come again."""
        host = self._project.hosts[view.host]
        path = await call_on(host, partial(sites.rules_file_of, self._project, view))
        text = await batched(host.read, str(path))
        if isinstance(text, Failure):
            return Delivery(view.name, f"can't be given its rules again: {path}: {text.cause}")
        line = rules.first_message(path, text) or ""
        typed = await self._keyboard.submit(view, line, may_be_typed=True)
        # Until the CLI has told of this prompt, the next courier would repeat it.
        word, view = Deadline(_WORD_SECONDS), typed.view
        while typed.outcome == "submitted" and view.signals.has_lost_rules and await word.lasts():
            view = await self._keyboard.look(view)
        return Delivery(view.name, typed.why or "is reading its rules again")

    async def _free_box(self, view: SeatView, head: Message) -> Delivery:
        """Finish typing `head` if the box proves it, or else take out what is ours."""
        if not (leftover := leftovers.find(self._project, view)):
            return _not_free(view)
        is_head, has_tries = leftover.message == head, head.tries < _MOST_TRIES
        if is_head and has_tries and view.holds(leftover.text):
            return await self._submit(view, head, leftover.text) or Delivery(view.name)
        view, is_gone = await self._keyboard.take_back(view, leftover.text)
        if is_head and not has_tries:
            state: MessageState = "held" if is_gone else "uncertain"
            return await self._record(head, state, "does not take Enter to send a prompt")
        if is_head and is_gone:
            await batched(self._bag.change, (head, again := leftovers.requeued(head)))
            return _not_free(view)._replace(changed=[again])
        return _not_free(view)

    async def _type(self, view: SeatView, message: Message) -> Delivery:
        """Paste and submit a queued message, in the first form that the box proves."""
        if not (box := box_of(view)):
            return _not_free(view)
        body = await batched(self._bag.bodies, message)
        place, host = self._project.place, self._project.hosts[view.host]
        folder = envelope.folder_for(place, view)
        for text in envelope.pastes(folder, message, body, box):
            try:
                if view.host:
                    await call_on(host, partial(envelope.send, host, folder, message, body, text))
                else:
                    envelope.store(place, message, body, text)
            except OSError as error:
                why = f"can't be given the file {error.filename}: {error.strerror}"
                return Delivery(view.name, why)
            if step := await self._submit(view, message, text):
                return step
        return await self._record(message, "held", _UNFIT)

    async def _submit(self, view: SeatView, message: Message, text: str) -> Delivery | None:
        """None if the box could not prove `text`, and is clean again."""
        is_typed, now = view.reading == Reading.UNSENT, message

        async def mark() -> bool:
            """False if the owner has dropped the message just now."""
            nonlocal now
            marked = message._replace(
                state="typing", tries=message.tries + 1, typed_at=clock.now(), left_at=None
            )
            if is_stored := await batched(self._bag.change, (message, marked)):
                now = marked
            return is_stored

        typed = await self._keyboard.submit(
            view, text, before_typing=mark, may_be_typed=is_typed, may_paste=not is_typed
        )
        if typed.outcome in ("busy", "unfit"):
            if now != message:
                await batched(self._bag.change, (now, message))
            return Delivery(view.name, typed.why) if typed.outcome == "busy" else None
        if not typed.view.is_running:
            return await self._record(now, "uncertain", "ended as the message was typed")
        if typed.entered and (turn := await self._await_word(typed.view, now)):
            return await self._take_word(typed.view, now, turn)
        if typed.outcome != "submitted":
            return await self._record(now, "typing", typed.why)
        if await self._has_no_trace(typed.view, now):
            return await self._record(now, "typing", "shows no turn for it, and has told of none")
        return await self._record(now, "delivered", "")

    async def _has_no_trace(self, view: SeatView, message: Message) -> bool:
        """From a CLI that should have told of the prompt, an empty box alone proves nothing."""
        if not view.signals.is_expected or view.reading != Reading.IDLE:
            return False
        view = await self._keyboard.look(view)
        return view.reading == Reading.IDLE and not answers.text_after(view, message).shows_message

    async def _await_word(self, view: SeatView, message: Message) -> Turn | None:
        """The message's turn, once the CLI has taken or refused it. None if it tells nothing."""
        word, hooks = Deadline(_WORD_SECONDS), Deadline(_HOOKS_SECONDS)
        while True:
            said = await batched_on(self._project.hosts[view.host], snapshot.signals_of, view)
            turn = said.turn_of(message.id)
            is_pending = turn.state == "submitted" if turn else said.is_expected
            if not (is_pending and await (hooks if turn else word).lasts()):
                return turn

    async def _take_word(self, view: SeatView, message: Message, turn: Turn) -> Delivery:
        if turn.state == "submitted":
            return await self._record(message, "typing", _IN_HOOKS)
        if turn.state != "refused":
            return await self._record(message, "delivered", "")
        view = await self._keyboard.look(view)  # some CLIs put a refused prompt back in the box
        if leftover := leftovers.find(self._project, view):
            await self._keyboard.take_back(view, leftover.text)
        return await self._record(message, "refused", "")

    async def _resume(self, view: SeatView, message: Message) -> Delivery:
        """Decide on a message whose typing was cut short, once the seat's box can be seen."""
        said = await batched_on(self._project.hosts[view.host], snapshot.signals_of, view)
        turn = said.turn_of(message.id)
        if turn and turn.state != "submitted":
            return await self._take_word(view, message, turn)
        why = "has not been seen to take an earlier message"
        if message.left_at is None:
            await batched(self._bag.change, (message, message._replace(left_at=clock.now())))
            return Delivery(view.name, why)
        if abs(clock.now() - message.left_at) < _REST_SECONDS:
            return Delivery(view.name, why)
        if is_stale(message, view):
            return await self._record(message, "uncertain", "has started afresh")
        if view.reading == Reading.UNSENT:
            leftover = leftovers.find(self._project, view)
            if turn and leftover and leftover.message == message:  # its CLI has handed it back
                return await self._take_word(view, message, turn._replace(state="refused"))
            return await self._free_box(view, message)
        view = await self._keyboard.settled(view)
        if hindrance := view.why_not_free:
            return Delivery(view.name, hindrance)
        has_arrived = answers.text_after(view, message).shows_message
        return await self._record(message, "delivered" if has_arrived else "uncertain", why)

    async def _record(self, message: Message, state: MessageState, why: str) -> Delivery:
        # The keyboard has watched this try to its end, so the next one needs no rest.
        changed = message._replace(state=state, left_at=clock.now() - _REST_SECONDS)
        is_stored = await batched(self._bag.change, (message, changed))
        why = "" if state == "delivered" else why
        return Delivery(message.seat, why, [changed] if is_stored else [])
