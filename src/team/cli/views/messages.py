"""The views of the verbs that carry messages."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from team.cli.views import without_nulls
from team.commands.send import Directory, Sent
from team.mail.sending import Receipt
from team.text import columns, duration, epoch_of

if TYPE_CHECKING:
    from team.commands.inbox import Inbox, MailRow
    from team.commands.wait import Waited

_ADVICE = {
    "unanswered": "unanswered: for the owner. `team inbox --show <id>` prints it,"
    " `team send <seat> <words>` answers it, and `team inbox --drop <id>` lets it go.",
    "held": "held: written before the seat's fresh start, or its CLI would not take it."
    " The owner runs `team inbox --release <seat>` or `--drop <seat>`.",
    "uncertain": "uncertain: typed, and not seen to arrive. Look at the seat;"
    " `team inbox --release <id>` sends it again, `--drop <id>` lets it go.",
}


def send_text(result: Sent | Directory) -> Iterator[str]:
    """A line for each seat, with its answer under it."""
    if isinstance(result, Directory):
        rows = [
            (seat, role or "-", why or "is free", f"{queued} queued" if queued else "")
            for seat, role, _, why, queued in result.seats
        ]
        yield from columns(rows)
        return
    for receipt in result.results:
        yield f"{receipt.seat}: {receipt.status}"
        if receipt.reply:
            yield receipt.reply


def send_document(result: Sent | Directory) -> Any:
    """A lone seat's fields stand at the top level too."""
    if isinstance(result, Directory):
        return result
    results = [_send_fields(receipt) for receipt in result.results]
    return (results[0] if len(results) == 1 else {"exit": result.exit_code}) | {"results": results}


def _send_fields(receipt: Receipt) -> dict[str, Any]:
    return {
        "seat": receipt.seat,
        "status": receipt.status,
        "exit": int(bool(receipt.error)),
        **without_nulls({"reply": receipt.reply, "error": receipt.error, "source": receipt.source}),
        # An answer is not stored as a message, so it has no id.
        "ids": {"sent": receipt.id, "reply": None},
    }


def inbox_text(result: Inbox) -> Iterator[str]:
    """A row for each message, and what the owner can do about those that are stuck."""
    if result.action == "changed":
        yield from (f"{entry.seat}: message {entry.id} {entry.state}" for entry in result.messages)
    elif result.action == "shown":
        (entry,) = result.messages
        yield f"{entry.id}  {entry.state}  from {entry.sender} to {entry.seat}  {entry.sent_at}"
        yield entry.text
    elif result.messages:
        yield from columns(
            [("id", "state", "from", "to", "age", ""), *map(_inbox_row, result.messages)]
        )
        states = {entry.state for entry in result.messages}
        yield from (advice for state, advice in _ADVICE.items() if state in states)
    else:
        yield "No mail."


def _inbox_row(entry: MailRow) -> tuple[str, ...]:
    age = duration(time.time() - epoch_of(entry.sent_at))
    return entry.id, entry.state, entry.sender, entry.seat, age, entry.text


def wait_text(result: Waited) -> Iterator[str]:
    """A line for each seat."""
    return (f"{outcome.seat}: {outcome.status}" for outcome in result.seats)
