"""`team inbox`: what became of the mail, and the owner's say on what was not delivered."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import compress
from typing import Literal, NamedTuple

from team import scheduler
from team.commands.call import Call
from team.errors import Refused, TeamCommand, UsageError
from team.mail import leftovers
from team.mail.mailbag import Mailbag, Message, MessageState
from team.mail.sending import watch_repair
from team.mail.threads import hold_stale, is_stale, thread_of
from team.seats import snapshot
from team.seats.differences import has_watch
from team.seats.keyboard import Keyboard
from team.store import locks
from team.text import timestamp

_CLOSED_SHOWN = 10
_PREVIEW_CHARACTERS = 48


class MailRow(NamedTuple):
    """One message as `inbox` shows it."""

    id: str
    seat: str
    sender: str
    state: MessageState
    sent_at: str
    text: str  # how it starts; all of it for `--show`


class Inbox(NamedTuple):
    """The result of `team inbox`."""

    action: Literal["listed", "shown", "changed"]
    messages: Sequence[MailRow]


def run(
    call: Call, *, seat: str | None, show: str | None, release: list[str], drop: list[str]
) -> Inbox:
    if sum(map(bool, (seat, show, release or drop))) > 1:
        raise UsageError("give a <seat>, --show, or --release and --drop: one of the three")
    mail = _VisibleMail(call)
    if release or drop:
        return Inbox("changed", mail.entries(mail.decide(release, drop)))
    if show:
        message = mail.find(show)
        entry = mail.entries([message])[0]
        return Inbox("shown", [entry._replace(text=mail.bag.bodies([message])[0])])
    return Inbox("listed", mail.entries(mail.listing(seat)))


class _VisibleMail:
    """The mail that the caller may see: all of it for the owner, else what it sent or was sent."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._project = call.project
        self.bag = Mailbag(call.place, call.project.session)
        self._snapshot = snapshot.take(call.project, read=())
        self._seats = self._snapshot.seats
        self._locked: set[str] = set()  # the seats whose courier we have stopped

    def listing(self, seat: str | None) -> list[Message]:
        def wanted(messages: list[Message]) -> list[Message]:
            return [m for m in messages if self._may_see(m) and seat in (None, m.receiver_name)]

        found = wanted(self.bag.open() + self.bag.unanswered())
        found += wanted(self.bag.latest_closed())[-_CLOSED_SHOWN:]
        if seat and seat != "owner" and not found:
            self._snapshot.view_of(seat)  # a misspelt name must not pass for an empty inbox
        return sorted(found)

    def find(self, identifier: str) -> Message:
        message = self.bag.find(identifier)
        if message is None or not self._may_see(message):
            raise Refused("unknown", f'there is no message "{identifier}"', TeamCommand("inbox"))
        return message

    def entries(self, messages: Sequence[Message]) -> list[MailRow]:
        starts = self.bag.bodies(messages, _PREVIEW_CHARACTERS + 1) if messages else []
        return [
            MailRow(
                m.id,
                m.receiver_name,
                m.sender or "owner",
                self._state(m),
                timestamp(m.sent_at),
                _cut(s),
            )
            for m, s in zip(messages, starts, strict=True)
        ]

    def decide(self, release: Sequence[str], drop: Sequence[str]) -> list[Message]:
        named = {name: view for name, view in self._seats.items() if name in (*release, *drop)}
        hold_stale(self.bag, named)  # now, or a courier might do it under our hands
        with ExitStack() as stack:
            in_hand = {m.seat for m in self.bag.heads().values() if m.id in (*release, *drop)}
            for seat in sorted(in_hand):  # its courier finishes this try, and begins no other
                lock = leftovers.mail_lock(self._project, seat)
                stack.enter_context(locks.hold(lock, f"{seat}'s mail", wait=leftovers.TRY_SECONDS))
                self._locked.add(seat)
            return self._change(release, drop)

    def _change(self, release: Sequence[str], drop: Sequence[str]) -> list[Message]:
        changes = {m: self._released(m) for m in self._meant(release, ("held", "uncertain"))}
        for message in self._meant(drop, ("held", "uncertain", "queued", "unanswered")):
            changes[message] = message._replace(state="dropped")
        self._take_back([old for old, new in changes.items() if new.state == "dropped"])
        stored = self.bag.change(list(changes.items()))
        changed = list(compress(changes.values(), stored))
        self._call.log(
            *(f"{m.receiver_name}: message {m.id} {m.state} by the owner" for m in changed)
        )
        if not all(stored):
            raise Refused(
                "changed", "some of that mail was being delivered just now", TeamCommand("inbox")
            )
        if release and not has_watch(self._project):
            repair = watch_repair(self._project)
            self._call.console.warn(f"no watch is running to deliver it: {repair}")
        return changed

    def _take_back(self, dropped: Sequence[Message]) -> None:
        """Now, since nothing will know a chip in the box for theirs once they are dropped."""
        seats = [self._seats[m.seat] for m in dropped if m.typed_at and m.seat in self._seats]
        keyboard = Keyboard(self._project)
        for view in snapshot.refresh(self._project.hosts, seats) if seats else ():
            if (left := leftovers.find(self._project, view)) and left.message in dropped:
                scheduler.run([keyboard.take_back(view, left.text)])

    def _meant(self, words: Sequence[str], states: Sequence[MessageState]) -> list[Message]:
        messages, open_mail = [], self.bag.open()
        for word in words:
            if word in self._seats or any(message.seat == word for message in open_mail):
                held = [m for m in open_mail if m.seat == word and m.state == "held"]
                if not held:
                    raise Refused("state", f"{word} has no held mail", "name a message by its id")
                messages += held
                continue
            message = self.find(word)
            if (state := self._state(message)) not in states:
                raise Refused("state", f"message {word} is {state}, not {' or '.join(states)}")
            messages.append(message)
        return messages

    def _released(self, message: Message) -> Message:
        view = self._seats.get(message.seat)
        thread = thread_of(view) if view and view.is_running else None
        return message._replace(state="queued", thread=thread, tries=0, left_at=None)

    def _state(self, message: Message) -> MessageState:
        """As it stands, which a courier may not have come round to storing yet."""
        view = self._seats.get(message.seat)
        if message.state == "queued" and view and is_stale(message, view):
            return "held"
        if message.state == "typing":
            lock = leftovers.mail_lock(self._project, message.seat)
            is_in_hand = message.seat not in self._locked and locks.is_held(lock)
            return "typing" if is_in_hand and message.left_at is None else "uncertain"
        return message.state

    def _may_see(self, message: Message) -> bool:
        caller = self._call.caller
        return caller.is_owner or caller.seat in (message.seat, message.sender)


def _cut(start: str) -> str:
    line = " ".join(start[:_PREVIEW_CHARACTERS].split())
    return f"{line}…" if len(start) > _PREVIEW_CHARACTERS else line
