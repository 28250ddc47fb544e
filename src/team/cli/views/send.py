"""A line for each seat, with its answer under it."""

from collections.abc import Iterator
from typing import Any

from team.cli.json_view import without_nulls
from team.commands.send import Directory, Sent
from team.mail.sending import Receipt
from team.text import columns


def text(result: Sent | Directory) -> Iterator[str]:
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


def document(result: Sent | Directory) -> Any:
    """A lone seat's fields stand at the top level too."""
    if isinstance(result, Directory):
        return result
    results = [_fields(receipt) for receipt in result.results]
    return (results[0] if len(results) == 1 else {"exit": result.exit_code}) | {"results": results}


def _fields(receipt: Receipt) -> dict[str, Any]:
    return {
        "seat": receipt.seat,
        "status": receipt.status,
        "exit": int(bool(receipt.error)),
        **without_nulls({"reply": receipt.reply, "error": receipt.error, "source": receipt.source}),
        # An answer is not stored as a message, so it has no id.
        "ids": {"sent": receipt.id, "reply": None},
    }
