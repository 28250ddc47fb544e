"""One `send`: store the message, deliver it if the seat is free, and perhaps await the answer."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from team import clock
from team.catalog import repairs
from team.errors import Refused, Repair, TeamCommand, TeamError, Unreadable
from team.mail import answers, awaited, courier, envelope, owner
from team.mail.brake import Brake, Pair
from team.mail.mailbag import WAITING, Mailbag, Message
from team.mail.threads import is_stale, thread_of
from team.project import Project
from team.seats import snapshot
from team.seats.differences import has_watch
from team.seats.objection import Objection
from team.seats.view import SeatView, reset_note
from team.store import database
from team.text import plural

ReceiptStatus = Literal[
    "answered",
    "failed",
    "interrupted",
    "delivered",
    "queued",
    "held",
    "uncertain",
    "timeout",
    "unreachable",
    "refused",
]
_TURN_SECONDS = 10  # how long a sender that does not wait keeps trying for a seat that looks free
_MOST_POLL_SECONDS = 0.25
_NEVER_TWICE = "it is never typed twice; `team inbox` shows what became of it"


class Receipt(NamedTuple):
    """What became of a message to one seat."""

    seat: str
    status: ReceiptStatus
    error: str | None = None
    id: str | None = None  # None if nothing was stored
    reply: str | None = None
    source: Literal["cli", "screen"] | None = None  # whose word a receipt or an outcome is


def watch_repair(project: Project) -> str:
    repair = Repair("start the watch with `{}` or `{}`", TeamCommand("up"), TeamCommand("watch"))
    return repairs.for_project(project, repair)


def left_queued(project: Project) -> list[str]:
    """A line for each seat whose mail waits for a watch. For when none runs."""
    try:
        mail = Mailbag(project.place, project.session).open()
    except Unreadable:  # `team audit` reports that
        return []
    counts = Counter(message.seat for message in mail if message.state in WAITING)
    repair = Repair("`{}` lists it, and `{}` starts one", TeamCommand("inbox"), TeamCommand("up"))
    advice = f"no watch is running to deliver it; {repairs.for_project(project, repair)}"
    return [f"{seat} has {plural(n, 'message')} queued, and {advice}" for seat, n in counts.items()]


class Sending:
    """Takes one message from its storing to each seat's receipt."""

    def __init__(self, project: Project, log: Callable[..., None]) -> None:
        self._project = project
        self._log = log
        self._bag = Mailbag(project.place, project.session)
        self._brake = Brake(project.place, project.session)
        self._courier = courier.Courier(project)
        self._views: dict[str, SeatView] = {}
        self._messages: dict[str, Message] = {}  # those with no receipt yet, by seat
        self._whys: dict[str, str] = {}
        self._waiting: list[str] = []  # the seats with a command that waits for this message
        self._receipts: list[Receipt] = []

    def store(
        self,
        sender: str | None,
        views: Sequence[SeatView],
        body: str,
        answered: Sequence[Message] = (),
    ) -> None:
        """Store a message for each seat. It is the answer to their mail that is in `answered`.

        The views may be unread: the first round of deliveries reads them.
        """
        envelope.require_room(self._project.place, body)  # or it would block its queue for ever
        self._views = {view.name: view for view in views}
        threads = {view.name: thread_of(view) for view in views}
        self._waiting = [str(m.sender) for m in answered if owner.is_awaited(self._project, m)]
        with database.transaction(self._project.place):
            stored = {m.seat: m for m in self._brake.apply(self._bag.add(sender, threads, body))}
            for message in answered:
                if not self._bag.mark_answered(message, stored[str(message.sender)]):
                    cause = f"message {message.id} was answered or dropped already"
                    raise Refused("state", f"{cause}; nothing was sent", TeamCommand("inbox"))
        self._messages = stored

    def finish(self, seconds: float | None) -> list[Receipt]:
        """Deliver the stored messages, and return the receipts.

        With `seconds`, the answers too. A failure must not invite sending the message again.
        """
        try:
            return self._converse(seconds) if seconds else self._deliver()
        except (OSError, TeamError) as error:
            why = f"{error}; the message is stored, so don't send it again: `team inbox`"
            unfinished = self._messages.values()
            return self._receipts + [Receipt(m.seat, "uncertain", why, m.id) for m in unfinished]

    def _deliver(self) -> list[Receipt]:
        """Give each seat its mail up to ours, for as long as it is free to take it."""
        for seat in self._waiting:
            if owner.is_taken(self._project, message := self._messages[seat]):
                self._close(Receipt(seat, "delivered", id=message.id))
        for _ in self._rounds(_TURN_SECONDS):
            for message in list(self._messages.values()):
                why = self._whys.get(message.seat)
                is_hindered = why and why is not Objection.TAKEN
                if message.state not in WAITING or is_hindered:
                    self._close(self._receipt_now(message))
        return self._receipts + [self._receipt_now(m) for m in self._messages.values()]

    def _converse(self, seconds: float) -> list[Receipt]:
        """Deliver whenever each seat is free, and wait for the end of the turn that follows."""
        claimed = list(self._messages.values())
        listener = answers.Listener(self._project)
        try:
            self._claim()
            for _ in self._rounds(seconds):
                self._listen(listener)
                self._claim()
        finally:
            for message in claimed:
                awaited.give_up(self._project, message)
        return self._receipts + [self._timed_out(m, seconds) for m in self._messages.values()]

    def _rounds(self, seconds: float) -> Iterable[None]:
        """Yields after each round of deliveries, until all have a receipt or the time is up."""
        began = clock.monotonic()
        views = snapshot.refresh(self._project.hosts, list(self._views.values()))
        self._views = {view.name: view for view in views}
        while True:
            waiting = [self._views[m.seat] for m in self._messages.values() if m.state in WAITING]
            steps = self._courier.round([view for view in waiting if view.is_running])
            self._log(*courier.log_lines(steps))
            self._whys = {view.name: why for view in waiting if (why := view.why_not_free)}
            self._whys |= {step.seat: step.why for step in steps}
            self._messages = {m.seat: m for m in self._bag.reread(list(self._messages.values()))}
            yield
            elapsed = clock.monotonic() - began
            if not self._messages or elapsed >= seconds:
                return
            clock.sleep(min(0.005 + elapsed / 10, _MOST_POLL_SECONDS))
            views = courier.reread(self._project, [self._views[seat] for seat in self._messages])
            self._views |= {view.name: view for view in views}

    def _claim(self) -> None:
        for message in self._messages.values():
            awaited.claim(self._project, message)

    def _listen(self, listener: answers.Listener) -> None:
        for seat, message in list(self._messages.items()):
            view = self._views[seat]
            if message.state not in (*WAITING, "delivered"):
                self._close(self._receipt_now(message))
            elif not view.is_running or is_stale(message, view):
                what = view.why_not_free if not view.is_running else "has started afresh"
                error = f"{seat} {what}; {_delivery_note(message)}"
                self._close(Receipt(seat, "unreachable", error, message.id))
        delivered = [m for m in self._messages.values() if m.state == "delivered"]
        for message, ending in listener.hear([(self._views[m.seat], m) for m in delivered]):
            self._close(_receipt_of(message, ending))

    def _close(self, receipt: Receipt) -> None:
        self._receipts.append(receipt)
        awaited.give_up(self._project, self._messages.pop(receipt.seat))

    @property
    def capped(self) -> list[str]:
        """The seats whose message waits for the owner to raise a cap."""
        return [seat for seat, why in self._whys.items() if why is Objection.CAPPED]

    def _receipt_now(self, message: Message) -> Receipt:
        seat, state = message.seat, message.state
        why = f"{seat} {self._whys.get(seat) or 'has earlier mail to take'}"
        told = snapshot.ask_hosts(self._project.hosts, [self._views[seat]], snapshot.signals_of)
        turn = told[0].turn_of(message.id) if told else None
        if state == "delivered":
            return Receipt(seat, state, None, message.id, source="cli" if turn else "screen")
        if state == "refused":
            return _receipt_of(message, answers.TurnEnding(state, turn.text if turn else "", "cli"))
        if state == "queued":
            no_watch = (
                f"{why}, and no watch is running to deliver the message later; it stays queued,"
                f" so don't send it again: {watch_repair(self._project)}"
            )
            error = None if has_watch(self._project) else no_watch
            return Receipt(seat, "queued", error, message.id)
        if state == "held" and message.sender and Pair(message.sender, seat) in self._brake.held():
            error = (
                f"{message.sender} has written to {seat} too often, so this mail is held and the"
                " owner decides; don't send it again, and don't answer acknowledgements"
            )
            return Receipt(seat, "held", error, message.id)
        if state == "held":
            is_old = is_stale(message, self._views[seat])
            cause = "has started afresh" if is_old else self._whys.get(seat) or "did not take it"
            error = f"{seat} {cause}, so the owner decides: `team inbox`"
            return Receipt(seat, "held", error, message.id)
        if state == "dropped":
            return Receipt(seat, "refused", "the owner dropped the message", message.id)
        cause = f" ({why})" if self._whys.get(seat) else ""
        error = f"typed, not submitted{cause}; {_NEVER_TWICE}"
        return Receipt(seat, "uncertain", error, message.id)

    def _timed_out(self, message: Message, seconds: float) -> Receipt:
        why = self._views[message.seat].why_not_free or "shows none"
        error = f"no answer within {seconds:g} s: {message.seat} {why}; {_delivery_note(message)}"
        return Receipt(message.seat, "timeout", error, message.id)


def _receipt_of(message: Message, ending: answers.TurnEnding) -> Receipt:
    seat, status = message.seat, ending.status
    if status == "answered":
        return Receipt(seat, status, None, message.id, ending.text, ending.source)
    cause = ending.text.strip()
    error = {
        "failed": f"{seat} got the message, and its turn failed: {cause or 'no cause was given'}",
        "interrupted": f"{seat} got the message, and its turn was interrupted in its pane",
        "refused": f"a hook of {seat}'s CLI refused the message, so it was not delivered: "
        + (cause or f"`team peek {seat}` shows why"),
    }[status]
    if note := reset_note(ending.resets_in, clock.now()):
        error += f" (a usage limit{note})"
    return Receipt(seat, status, error, message.id, source=ending.source)


def _delivery_note(message: Message) -> str:
    if message.state == "queued":
        return "the message stays queued"
    if message.state == "typing":
        return f"the message was typed, not submitted, and {_NEVER_TWICE}"
    return "the message was delivered"
