"""GitHub Copilot CLI's turns, from the file of events that it keeps for each conversation."""

import time
import zlib
from contextlib import suppress
from pathlib import Path

from team.agents import records
from team.agents.protocol import Setup, first_setting
from team.agents.records import Row
from team.agents.signals import Signals, Turn, message_in

_ROWS = (b'.message"', b'"hook.end"', b'"abort"', b'"session.error"', b'"session.usage_record"')
_MARK_BYTES = 200  # a row ends with its id and its time


def file_of(setup: Setup, conversation: str) -> Path:
    return Path(setup.config_folder, "session-state", conversation, "events.jsonl")


def hear(setup: Setup, said: Signals, event: Row) -> Signals:
    """A prompt, before the user's own hooks have passed it, or a conversation's end."""
    if event.get("reason") == "user_exit":  # which it also says of a signal
        return said.noting(ended=[event["sessionId"], event["timestamp"] / 1000])
    if "prompt" not in event or "agentId" in event:  # the latter is a sub-agent's
        return said
    at, last = event["timestamp"] / 1000, said.last_turn
    if last and last.state == "running" and not message_in(event["prompt"]):  # it steers that turn
        return said
    said = _marked(records.following(said, str(file_of(setup, event["sessionId"]))))
    turn = Turn(str(at), "submitted", at).given(event["prompt"])
    return said.beginning(turn).noting(reply="")._replace(conversation=event["sessionId"])


def catch_up(said: Signals) -> Signals:
    if (turn := said.last_turn) is None:
        return said
    if _marked(said) != said:
        # Esc before the first word of a reply leaves no event: the prompt is cut out of the file.
        file = said.notes["file"]
        said = _marked(records.following(said.noting(file=None), file))
        return said.with_turn(turn.moved("interrupted", time.time())) if turn.is_open else said
    said, rows = records.new_rows(said, *_ROWS)
    return records.apply(_marked(said), rows, _take_in)


def is_left_open(setup: Setup, said: Signals) -> bool:
    """Only a person's exit takes a conversation off its list of those that are open."""
    if not (ended := said.notes.get("ended")):
        return False
    conversation, at = ended
    listing = Path(setup.config_folder, "open-sessions-state.json")
    opened = first_setting([listing], (conversation, "openedAt"))
    return bool(opened) and records.time_of({"timestamp": opened}) < at  # else by a later process


def _marked(said: Signals) -> Signals:
    """With a checksum of the last bytes that were read, which shows when they have gone."""
    offset, end = said.notes["offset"], b""
    with suppress(OSError), open(said.notes["file"], "rb") as file:
        end = file.read(offset - file.seek(max(0, offset - _MARK_BYTES)))
    return said.noting(mark=zlib.crc32(end))


def _take_in(said: Signals, row: Row) -> Signals:
    if (turn := said.last_turn) is None or "agentId" in row:
        return said
    at, data = records.time_of(row), row["data"]
    verdict = data.get("output") or {}  # of the user's hooks
    is_blocked = verdict.get("decision") == "block"
    match row["type"], data.get("hookType"):
        case "hook.end", "userPromptSubmitted" if is_blocked and turn.state == "submitted":
            turn = turn.moved("refused", at, verdict.get("reason"))
        case "user.message", _ if turn.is_open:
            turn = turn.moved("running", at)
        case "assistant.message", _ if turn.state == "running":
            return said.noting(reply="" if data.get("toolRequests") else data["content"])
        # It makes an error of an empty reply, just after this.
        case "hook.end", "agentStop" if turn.is_open and not is_blocked and said.notes["reply"]:
            turn = turn.moved("answered", at, said.notes["reply"])
        case "session.error", _ if turn.is_open:
            turn = turn.moved("failed", at, data["message"])
        case "abort", _ if turn.is_open:
            turn = turn.moved("interrupted", at)
        case "session.usage_record", _ if data["usage"]["interactionType"] == "conversation-agent":
            usage = data["usage"]
            return said._replace(context_used=100 * usage["inputTokens"] / usage["maxPromptTokens"])
    return said.with_turn(turn)
