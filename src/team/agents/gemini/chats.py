"""Gemini CLI's turns, from its log of prompts and from the chat file that the launch writes to.

The log goes on using the id that the process began with. After `/clear`, the chat that holds the
launch's last prompt, at the moment that the log gives, is therefore the launch's.
"""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from team.agents import records
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import RULES_START, Signals, Turn

_LAG_SECONDS = 10  # from a prompt's entry in the log to its entry in the chat
_STOP_SECONDS = 0.5  # from a prompt's entry in the chat to that of a hook which has stopped it
_ROW = b'"timestamp"'
_CLEARING = ("/clear", "/new")
_BLOCKED = ("Agent execution blocked: ", "Agent execution stopped: ")


class Prompt(NamedTuple):
    """One entry of the log of prompts."""

    session: str
    text: str
    at: float

    @property
    def is_command(self) -> bool:
        return self.text.startswith("/")

    def is_like(self, other: "Prompt") -> bool:
        return self.text == other.text and abs(self.at - other.at) < _LAG_SECONDS


def catch_up(setup: Setup, said: Signals) -> Signals:
    if "file" not in said.notes:
        if not (first := _first_chat(setup)):
            return said
        said = said.noting(file=str(first), offset=0)
    log = Path(said.notes["file"]).parents[1] / "logs.json"
    said, rows = _new_rows(said)  # first, so that the log has each row's prompt
    before, said = said, _with_prompts(setup, said, log)
    said = records.apply(said, rows, _take_in)
    turn = said.last_turn
    is_missing = turn is not None and turn.state == "submitted"
    is_due = turn and (turn != before.last_turn or time.time() - turn.at < _LAG_SECONDS)
    if is_missing and is_due and (chats := list(_chats_used(setup, log))):
        conversation, chat = chats[0]
        said = records.having_held(said, *(str(file) for _, file in chats))
        said = said._replace(conversation=conversation)
        if str(chat) != said.notes["file"]:
            said = said.noting(file=str(chat), offset=0)
            return records.apply(*_new_rows(said), _take_in)
    return said


def has_reply(setup: Setup) -> bool:
    """Whether the model has spoken in a headless run, whose chat tells of no hook."""
    chat = _first_chat(setup)
    _, rows = records.new_rows(Signals().noting(file=str(chat or "")), _ROW)
    return any("model" in row for row in rows)


def _first_chat(setup: Setup) -> Path | None:
    pattern = f".gemini/tmp/*/chats/session-*-{str(setup.conversation)[:8]}.jsonl"
    return max(_changed(Path(setup.config_folder), pattern, setup.began_at), default=None)


def _new_rows(said: Signals) -> tuple[Signals, list[Row]]:
    """A prompt that was saved just now is left for later, as it may yet be stopped."""
    further, rows = records.new_rows(said, _ROW)
    last = records.since(time.time() - _STOP_SECONDS, rows[-1:])
    return (said, []) if last and last[0].get("type") == "user" else (further, rows)


def _with_prompts(setup: Setup, said: Signals, log: Path) -> Signals:
    """A turn for each prompt that the launch has logged since the last call."""
    with suppress(OSError, ValueError):  # it is not there yet, or is being rewritten
        if (version := log.stat().st_mtime_ns) != said.notes.get("log"):
            since = said.notes.get("logged_at", setup.began_at)
            for prompt in _logged(log):
                if prompt.session == setup.conversation and prompt.at > since:
                    said = _with_prompt(said, prompt).noting(logged_at=prompt.at)
            said = said.noting(log=version)
    return said


def _with_prompt(said: Signals, prompt: Prompt) -> Signals:
    if prompt.is_command:
        return said._replace(has_lost_rules=True) if prompt.text in _CLEARING else said
    if prompt.text.startswith(RULES_START):
        said = said._replace(has_lost_rules=False)
    return said.with_turn(Turn(str(prompt.at), "submitted", prompt.at).given(prompt.text))


def _take_in(said: Signals, row: Row) -> Signals:
    """One row of the chat. It belongs to the last prompt before it, by Gemini CLI's own times."""
    at = records.time_of(row)
    if not (earlier := [turn for turn in said.turns if float(turn.id) <= at]):
        return said
    turn, text = earlier[-1], _text(row)
    if not (turn.is_open or turn.state == "answered"):  # a reply can be followed by more
        return said
    match row["type"]:
        case "user" if turn.is_open:
            turn = turn.moved("running", at)
        case "gemini" if "model" in row and turn.state != "submitted":  # else it is a filler
            said = said.noting(replied_to=turn.id)
            calls = [call.get("status") for call in row.get("toolCalls", [])]
            is_declined = calls and set(calls) == {"cancelled"}
            turn = turn.moved("interrupted" if is_declined else "running", at)
            turn = turn if calls else turn.moved("answered", at, text)
        case "warning" | "info" if text.startswith(_BLOCKED) and turn.is_open:
            is_under_way = said.notes.get("replied_to") == turn.id  # so it was a tool's hook
            cause = text.partition(": ")[2]
            turn = turn.moved("failed" if is_under_way else "refused", at, cause)
        case "error" if turn.is_open or text.startswith("[API Error"):
            turn = turn.moved("failed", at, text)
        case "info" if text.startswith(("Request cancelled", "User cancelled")):
            turn = turn.moved("interrupted", at)
    return said.with_turn(turn)


def _text(row: Row) -> str:
    content = row.get("displayContent") or row["content"]
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _chats_used(setup: Setup, log: Path) -> Iterator[tuple[str, Path]]:
    """Each prompt's chat, the latest first. One that two sessions got at once proves nothing."""
    with suppress(OSError, ValueError):
        logged = [p for p in _logged(log) if p.at > setup.began_at and not p.is_command]
        ours = [prompt for prompt in logged if prompt.session == setup.conversation]
        others = [prompt for prompt in logged if prompt.session != setup.conversation]
        chats = _changed(log.parent, "chats/session-*.jsonl", setup.began_at)
        saved = [(prompt, chat) for chat in chats for prompt in _saved(chat)]
        for prompt in reversed(ours):
            holders = {(each.session, chat) for each, chat in saved if each.is_like(prompt)}
            if len(holders) == 1 and not any(map(prompt.is_like, others)):
                yield holders.pop()


def _changed(folder: Path, pattern: str, since: float) -> list[Path]:
    return [path for path in folder.glob(pattern) if path.stat().st_mtime > since]


def _logged(log: Path) -> Iterator[Prompt]:
    for entry in json.loads(log.read_bytes()):
        yield Prompt(entry["sessionId"], entry["message"].strip(), records.time_of(entry))


def _saved(chat: Path) -> Iterator[Prompt]:
    """A chat that another copy's start deleted is written anew, without its first line."""
    with chat.open("rb") as file, suppress(ValueError, KeyError):
        session = json.loads(file.readline())["sessionId"]
        for row in (json.loads(line) for line in file if b'"type":"user"' in line):
            with suppress(LookupError, TypeError):
                yield Prompt(session, _text(row).strip(), records.time_of(row))
