"""Gemini CLI. It takes no hook for one launch, so a `/clear` is found afterwards, from its files.

Its log of prompts goes on using the id that the process began with. A chat that holds the launch's
last prompt, at the moment that the log gives, is therefore the launch's.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from team.agents.protocol import Additions, Setup

_LAG_SECONDS = 10  # from a prompt's entry in the log to its entry in the chat


class Prompt(NamedTuple):
    session: str
    text: str
    at: float

    def is_like(self, other: "Prompt") -> bool:
        return self.text == other.text and abs(self.at - other.at) < _LAG_SECONDS


def prepare(setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
    return Additions()


def unreported(setup: Setup) -> str | None:
    """A prompt that two sessions were given at once proves nothing, so the one before it counts."""
    since = setup.began_at
    for log in _changed(Path(setup.config_folder), ".gemini/tmp/*/logs.json", since):
        logged = [prompt for prompt in _logged(log) if prompt.at > since]
        if not (ours := [prompt for prompt in logged if prompt.session == setup.conversation]):
            continue
        others = [prompt for prompt in logged if prompt.session != setup.conversation]
        chats = _changed(log.parent, "chats/session-*.jsonl", since)
        saved = [prompt for chat in chats for prompt in _saved(chat)]
        for prompt in reversed(ours):
            holders = {each.session for each in saved if each.is_like(prompt)}
            if len(holders) == 1 and not any(map(prompt.is_like, others)):
                return holders.pop()
    return None


def _changed(folder: Path, pattern: str, since: float) -> list[Path]:
    return [path for path in folder.glob(pattern) if path.stat().st_mtime > since]


def _logged(log: Path) -> Iterator[Prompt]:
    with suppress(ValueError):  # a kill can cut it
        for entry in json.loads(log.read_bytes()):
            yield _prompt(entry["sessionId"], entry["message"], entry["timestamp"])


def _saved(chat: Path) -> Iterator[Prompt]:
    """A chat that another copy's start deleted is written anew, without its first line."""
    with chat.open("rb") as file, suppress(ValueError, KeyError):
        session = json.loads(file.readline())["sessionId"]
        for entry in (json.loads(line) for line in file if b'"type":"user"' in line):
            with suppress(LookupError, TypeError):  # a tool's result has no text
                yield _prompt(session, entry["content"][0]["text"], entry["timestamp"])


def _prompt(session: str, text: str, timestamp: str) -> Prompt:
    return Prompt(session, text.strip(), datetime.fromisoformat(timestamp).timestamp())
