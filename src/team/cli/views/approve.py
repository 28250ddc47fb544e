"""The summary was said before the question; what is left is the outcome."""

from collections.abc import Iterator

from team.commands.approve import Approval


def text(result: Approval) -> Iterator[str]:
    if result.status == "approved":
        signed = f"signed with key {result.key}"
        yield f"Approved. The record is in {result.store}; {signed}. Next: `team up`."
