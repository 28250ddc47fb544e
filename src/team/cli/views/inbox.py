"""A row for each message, and what the owner can do about those that are stuck."""

import time
from collections.abc import Iterator

from team.commands.inbox import Entry, Inbox
from team.text import columns, duration, epoch_of

_ADVICE = {
    "held": "held: written before the seat's fresh start."
    " The owner runs `team inbox --release <seat>` or `--drop <seat>`.",
    "uncertain": "uncertain: typed, and not seen to arrive. Look at the seat;"
    " `team inbox --release <id>` sends it again, `--drop <id>` lets it go.",
}


def text(result: Inbox) -> Iterator[str]:
    if result.action == "changed":
        yield from (f"{entry.seat}: message {entry.id} {entry.state}" for entry in result.messages)
    elif result.action == "shown":
        (entry,) = result.messages
        yield f"{entry.id}  {entry.state}  from {entry.sender} to {entry.seat}  {entry.sent_at}"
        yield entry.text
    elif result.messages:
        yield from columns([("id", "state", "from", "to", "age", ""), *map(_row, result.messages)])
        states = {entry.state for entry in result.messages}
        yield from (advice for state, advice in _ADVICE.items() if state in states)
    else:
        yield "No mail."


def _row(entry: Entry) -> tuple[str, ...]:
    age = duration(time.time() - epoch_of(entry.sent_at))
    return entry.id, entry.state, entry.sender, entry.seat, age, entry.text
