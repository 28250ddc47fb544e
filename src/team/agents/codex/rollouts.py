"""Codex's logs of its conversations, which it calls rollouts."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

PATTERN = "rollout-*.jsonl"
_OPENING_LINES = 20


class Event(NamedTuple):
    at: float
    conversation: str
    payload: Mapping[str, Any]


class Rollout:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0

    def conversation(self) -> str | None:
        """Its id. None for a sub-agent's thread, whose source is an object."""
        head = next(self._opening(), {})
        return head.get("id") if isinstance(head.get("source"), str) else None

    def was_told(self, words: str) -> bool:
        told = (entry for entry in self._opening() if entry.get("role") == "developer")
        return any(words in str(entry) for entry in told)

    def news(self) -> list[Event]:
        """The user's conversation's events since the last call."""
        events: list[Event] = []
        with suppress(OSError):
            if self._path.stat().st_size > self._offset:
                conversation = self.conversation()
                for line in self._new_lines():
                    if conversation and b'"event_msg"' in line:
                        events += _event(conversation, line)
        return events

    def _new_lines(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            while (line := file.readline()).endswith(b"\n"):  # else it is still being written
                self._offset += len(line)
                yield line

    def _opening(self) -> Iterator[dict[str, Any]]:
        with suppress(OSError, ValueError), self._path.open("rb") as file:  # a kill can cut a line
            yield from (json.loads(line)["payload"] for line in islice(file, _OPENING_LINES))


def _event(conversation: str, line: bytes) -> Iterator[Event]:
    with suppress(ValueError, LookupError, TypeError):
        entry = json.loads(line)
        at = datetime.fromisoformat(entry["timestamp"]).timestamp()
        yield Event(at, conversation, entry["payload"])


def begun_since(config_folder: str, since: float) -> list[Rollout]:
    """The last changed first. A day's folder tells whether any file in it is new."""
    days = Path(config_folder).glob("sessions/*/*/*")
    paths = (path for day in days if day.stat().st_mtime > since for path in day.glob(PATTERN))
    changed = sorted(((path.stat().st_mtime, path) for path in paths), reverse=True)
    return [Rollout(path) for at, path in changed if at > since]
