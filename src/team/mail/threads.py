"""Mail is written to one conversation of a seat, its thread, and goes to no later one unasked."""

from collections.abc import Mapping
from itertools import compress

from team.mail.mailbag import Mailbag, Message
from team.seats.view import SeatView


def thread_of(view: SeatView) -> str:
    """Names the seat's conversation. A launch by the original tool has only its terminal."""
    record, pane = view.require_record(), view.require_pane()
    return record.thread or record.launch or f"{pane.terminal} {pane.pid}"


def is_stale(message: Message, view: SeatView) -> bool:
    """Whether the seat has started afresh since the message was written."""
    return view.is_running and message.thread not in (None, thread_of(view))


def hold_stale(bag: Mailbag, views: Mapping[str, SeatView]) -> list[Message]:
    """Hold the mail that was queued for these seats before their fresh start, and return it."""
    queued = (m for m in bag.open() if m.state == "queued" and m.seat in views)
    changes = [(m, m._replace(state="held")) for m in queued if is_stale(m, views[m.seat])]
    return list(compress((held for _, held in changes), bag.change(changes)))
