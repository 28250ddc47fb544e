"""`team send`: a message to one or more seats, or from a seat to the owner."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from team import clock
from team.catalog import rights
from team.commands.call import Call, check_timeout
from team.errors import Refused, TeamCommand, TeamError, UsageError
from team.mail import body, owner
from team.mail.brake import MOST_UNDELIVERED, Brake, Pair
from team.mail.mailbag import OWNER, WAITING, Mailbag, Message
from team.mail.sending import Receipt, Sending
from team.seats import snapshot
from team.seats.differences import has_watch
from team.seats.objection import Objection
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView

_DEFAULT_SECONDS = 120
_OWNERS_NAMES = ("owner", OWNER)  # a seat may have the first


class Sent(NamedTuple):
    """The result of `team send`: a receipt for each seat."""

    results: Sequence[Receipt]

    @property
    def exit_code(self) -> int:
        return int(any(receipt.error for receipt in self.results))


class Address(NamedTuple):
    """One seat as `send --list` shows it."""

    seat: str
    role: str | None
    reading: str | None
    why: str | None  # why it can't take a message now
    queued: int


class Directory(NamedTuple):
    """The result of `team send --list`."""

    seats: Sequence[Address]


def run(
    call: Call,
    *,
    seat: Sequence[str],
    words: str | None,
    file: str | None,
    all: bool,
    role: str | None,
    wait: bool,
    timeout: float | None,
    list: bool,
    reply: str | None,
) -> Sent | Directory:
    """Send a message, or list the seats.

    From a command line, `seat` holds the message's words too: only the team tells them apart.
    """
    if list:
        if seat or words or file or all or role or wait or reply:
            raise UsageError("--list sends nothing, so it takes no seat and no message")
        return _directory(call)
    check_timeout(timeout)
    if not (seat or all or role):
        raise UsageError("a <seat>, --all or --role is required")
    if all and role:
        raise UsageError("give --all or --role, not both")
    seen = snapshot.take(call.project, read=())
    seats = seen.seats
    if file is None and words is None:
        least = 0 if all or role else 1
        seat, words = body.split_from_seats(seat, () if all else seats, least=least)
    elif file and len(seat) > 1 and seat[-1] not in (*seats, *_OWNERS_NAMES):
        raise UsageError(f'"{seat[-1]}" is no seat, and a message is either words or --file')
    text = body.of_file(file) if file else body.of_words(words or "")
    group = _group(call, seats, role) if all or role else []
    names = [*dict.fromkeys([*seat, *group])]
    seconds = (timeout or _DEFAULT_SECONDS) if wait else None
    answered = _answered(call, names if reply else seat, reply)
    if for_owner := [name for name in names if name in _OWNERS_NAMES and name not in seats]:
        others = [name for name in names if name not in for_owner]
        receipts = _send_to_owner_and(call, others, seen, text, seconds)
    else:
        receipts = _send(call, names, seen, text, seconds, answered)
    for receipt in receipts:
        if receipt.error:
            call.console.warn(receipt.error)
        elif receipt.reply is not None and receipt.source == "screen":
            call.console.warn(f"{receipt.seat}: its CLI reports no answers, so this is its screen")
    return Sent(receipts)


def _answered(call: Call, names: Sequence[str], reply: str | None) -> list[Message]:
    """The mail to the owner that this message answers: one from each seat that the owner names."""
    if reply is None:
        found = (owner.next_to_answer(call.project, name) for name in dict.fromkeys(names))
        return [message for message in found if message] if call.caller.is_owner else []
    message = Mailbag(call.place, call.project.session).find(reply)
    if message is None or message.seat != OWNER:
        raise Refused("unknown", f'there is no message "{reply}" to you', TeamCommand("inbox"))
    if [message.sender] != names:
        raise UsageError(f"message {reply} is from {message.sender}, so name that seat alone")
    return [message]


def _send_to_owner_and(
    call: Call, others: list[str], seen: Snapshot, text: str, seconds: float | None
) -> list[Receipt]:
    project, sender, began = call.project, call.caller.seat, clock.monotonic()
    bag = Mailbag(call.place, project.session)
    if sender is None:
        raise Refused("caller", "only a seat writes to the owner; nothing was sent")
    if sum(message.sender == sender for message in bag.unanswered()) >= MOST_UNDELIVERED:
        cause = f"the owner has {MOST_UNDELIVERED} unanswered messages from {sender}"
        raise Refused("full", f"{cause}; nothing was sent")
    message = bag.add_for_owner(sender, text)
    call.log(f"owner: message {message.id} queued")
    if not has_watch(project):
        call.console.warn("no watch is running, so the owner is not notified of it yet")
    try:  # from here on, a failure must not invite writing to the owner again
        receipts = _send(call, others, seen, text, seconds)
    except (OSError, TeamError) as error:
        receipts = [Receipt(name, "refused", f"{error}; nothing was sent") for name in others]
    if seconds is None:
        return [Receipt("owner", "queued", id=message.id), *receipts]
    return [_await_owner(call, message, began, seconds), *receipts]


def _await_owner(call: Call, message: Message, began: float, seconds: float) -> Receipt:
    project, receipt = call.project, Receipt("owner", "timeout", id=message.id)
    cause = f"no answer within {seconds:g} s"
    try:
        if answer := owner.await_answer(project, message, began + seconds - clock.monotonic()):
            return receipt._replace(status="answered", reply=answer)
        if Mailbag(call.place, project.session).reread([message])[0].state == "dropped":
            return receipt._replace(status="refused", error="the owner dropped the message")
    except (OSError, TeamError) as error:
        receipt, cause = receipt._replace(status="queued"), f"can't wait for the answer: {error}"
    return receipt._replace(error=f"{cause}; don't ask again: it will come as a message")


def _send(
    call: Call,
    names: list[str],
    seen: Snapshot,
    text: str,
    seconds: float | None,
    answered: Sequence[Message] = (),
) -> list[Receipt]:
    receipts = {name: _rejection(call, name, seen, waits=bool(seconds)) for name in names}
    if reachable := [seen.seats[name] for name in names if receipts[name] is None]:
        sending = Sending(call.project, call.log)
        answered = [message for message in answered if receipts[str(message.sender)] is None]
        sending.store(call.caller.seat, reachable, text, answered)
        for message in answered:
            call.log(f"owner: message {message.id} from {message.sender} answered")
            call.console.warn(f"this answers {message.sender}'s message {message.id}")
        sent = sending.finish(seconds)
        for seat in sending.capped:
            call.console.warn(f"{seat} {Objection.CAPPED}; the message waits until that is raised")
        receipts |= {receipt.seat: receipt for receipt in sent}
        queued = (receipt for receipt in sent if receipt.status == "queued")
        call.log(*(f"{receipt.seat}: message {receipt.id} queued" for receipt in queued))
    return [receipt for receipt in receipts.values() if receipt]


def _rejection(call: Call, name: str, seen: Snapshot, *, waits: bool) -> Receipt | None:
    """Why nothing is stored for this seat."""
    try:
        view = seen.view_of(name)
    except Refused as unknown:
        return Receipt(name, "refused", unknown.message)
    if refusal := _refusal(call, name, seen.seats):
        leads = " or ".join(dict.fromkeys(call.project.team.leads))
        return Receipt(name, "refused", f"{refusal.message}; write to {leads}")
    if waits and name == call.caller.seat:
        return Receipt(name, "refused", "a seat can't wait for its own answer")
    if not view.is_running:
        return Receipt(name, "unreachable", f"{name} {view.why_not_free}; nothing was sent")
    sender = call.caller.seat
    if sender and Brake(call.place, call.project.session).is_full(Pair(sender, name)):
        error = f"{name} has {MOST_UNDELIVERED} unread messages from {sender}; nothing was sent"
        return Receipt(name, "refused", error)
    if not view.is_ready:  # a seat that was left out for its model never takes mail
        (view,) = snapshot.refresh(call.project.hosts, [view])
        if model := view.other_model:
            why = f"it runs {model}, and the file says {view.require_seat().display}"
            error = f"{name} was left out: {why}; nothing was sent, and `team status` has a repair"
            return Receipt(name, "unreachable", error)
    return None


def _refusal(call: Call, name: str, seats: Mapping[str, SeatView]) -> Refused | None:
    """Any seat may write to a lead, and to the seats that were launched in its own worktree."""
    sender = seats.get(call.caller.seat or "")
    is_beside = sender and sender.worktree and sender.worktree == seats[name].worktree
    if is_beside or name in call.project.team.leads:
        return None
    return call.refusal(rights.SEND_TO_ANY_SEAT)


def _group(call: Call, seats: Mapping[str, SeatView], role: str | None) -> list[str]:
    """The other running seats with this role; with none, all that the caller may write to."""
    others = [view for view in seats.values() if view.name != call.caller.seat]
    others = [view for view in others if view.is_running or (view.is_unreachable and view.record)]
    if role:
        group = [view.name for view in others if view.role == role]
    else:
        group = [view.name for view in others if not _refusal(call, view.name, seats)]
    if not group:
        which = f'with the role "{role}"' if role else "that you may write to"
        raise Refused("no-seat", f"no seat {which} is running", TeamCommand("send", "--list"))
    return group


def _directory(call: Call) -> Directory:
    project = call.project
    mail = Mailbag(project.place, project.session).open()
    queued = Counter(message.seat for message in mail if message.state in WAITING)
    seats = [
        Address(name, view.role, view.reading, view.why_not_free, queued[name])
        for name, view in snapshot.take(project).seats.items()
    ]
    return Directory(seats)
