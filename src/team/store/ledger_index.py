"""What the ledger's facts add up to. A matter is one launch, worktree, run or settled finding."""

from collections.abc import Mapping
from typing import Any

Fact = Mapping[str, Any]
Key = tuple[str, str]  # the field that names the matter, and its name

_NAMED_BY = {
    "launch": "launch",
    "stop": "launch",
    "worktree": "task",
    "delegation": "run",
    "settlement": "finding",
    # The board knows which tasks are open, so these two have no session and are never indexed.
    "task": "task_name",
    "check": "commit",
}
_ENDINGS = ("done", "failed", "removed")
_DETOURS = (("stop", "intent"), ("stop", "left"), ("worktree", "removing"))


def key_of(fact: Fact) -> Key:
    topic = _NAMED_BY[fact["kind"]]
    return topic, fact[topic]


def ends(fact: Fact) -> bool:
    return fact["event"] in _ENDINGS


def advance(known: Fact | None, fact: Fact) -> Fact | None:
    """The matter's facts in one, the later winning. None if the matter is not open after `fact`.

    `stage` is the last event that was no detour, such as a stop that may yet be given up.
    """
    if ends(fact) or (known is None and "session" not in fact):
        return None
    merged = {**(known or {}), **fact}
    if (fact["kind"], fact["event"]) not in _DETOURS:
        merged["stage"] = fact["event"]
    return merged
