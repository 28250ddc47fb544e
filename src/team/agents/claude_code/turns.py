"""Claude Code's turns. Its hooks tell of a prompt and of an end, but not of a refusal or of Esc."""

import json
import time
from contextlib import suppress
from pathlib import Path

from team.agents import records
from team.agents.records import Row
from team.agents.signals import Signals, message_in

_ROWS = (b'"promptId"', b'"preventContinuation"', b'"isApiErrorMessage":true')
_INTERRUPTED = "[Request interrupted"
_LONGEST_REFUSAL = 1_000_000  # bytes
_LATE_SECONDS = 1.5  # by which the word of a failure can trail the session's status


def hear(said: Signals, event: Row) -> Signals:
    now, last = time.time(), said.last_turn
    if event["hook_event_name"] == "UserPromptSubmit":
        turn = said.turn(event.get("prompt_id") or str(now), now).given(event["prompt"])
        if last and last.is_open and last.id != turn.id:
            said = said.with_turn(last.moved("interrupted", now))
        # The user's hook can have refused the prompt before ours has started.
        refused, cause = said.notes.get("refusal") or (None, None)
        if refused == message_in(event["prompt"]) and turn.state == "submitted":
            turn = turn.moved("refused", now, cause)
        said = records.following(said, event["transcript_path"], _LONGEST_REFUSAL)
        return said.noting(refusal=None).with_turn(turn)
    turn = said.turn(event.get("prompt_id") or (last.id if last else ""), now)
    text = event.get("last_assistant_message")
    if event["hook_event_name"] == "StopFailure":
        return said.with_turn(turn.moved("failed", now, text or event.get("error")))
    return said.with_turn(turn.moved("answered", now, text))


def catch_up(said: Signals) -> Signals:
    said = records.apply(*records.new_rows(said, *_ROWS), _take_in)
    turn = said.last_turn
    if turn and turn.is_open:
        said, session = _session(said)
        # Esc before the first word of a reply leaves no other trace.
        idle_since = session["statusUpdatedAt"] / 1000 if session.get("status") == "idle" else 0
        if turn.at < idle_since < time.time() - _LATE_SECONDS:
            return said.with_turn(turn.moved("interrupted", idle_since))
    return said


def _take_in(said: Signals, row: Row) -> Signals:
    """One row of the transcript."""
    if row.get("preventContinuation"):
        return _with_refusal(said, row)
    known = [turn for turn in said.turns if row.get("promptId", turn.id) == turn.id]
    if not known or row.get("isSidechain"):
        return said
    turn, at = known[-1], records.time_of(row)
    if row.get("isApiErrorMessage") and (turn.state == "failed" or (turn.is_open and at > turn.at)):
        resets = row.get("apiErrorParams", {}).get("rate_limit_info", {}).get("resetsAt")
        return said.with_turn(turn.moved("failed", at, _text(row))._replace(retry_at=resets))
    if row["type"] == "user" and _text(row).startswith(_INTERRUPTED):
        return said.with_turn(turn.moved("interrupted", at))
    if row["type"] == "user" and turn.state == "submitted":
        return said.with_turn(turn._replace(state="running"))
    return said


def _with_refusal(said: Signals, row: Row) -> Signals:
    """The row names no turn, but it usually quotes the prompt."""
    turn, at, quoted = said.last_turn, records.time_of(row), message_in(row["content"])
    cause = row.get("promptSubmitEnding", {}).get("ending", {}).get("reason")
    if turn and turn.state == "submitted" and (quoted in turn.messages or at > turn.at):
        return said.with_turn(turn.moved("refused", at, cause))
    return said.noting(refusal=[quoted, cause])


def _text(row: Row) -> str:
    content = row["message"]["content"]
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _session(said: Signals) -> tuple[Signals, Row]:
    """The file in which the running Claude Code keeps its status, beside its transcripts."""
    folder = Path(said.notes.get("file", ""), "../../../sessions").resolve()
    for pattern in filter(None, (said.notes.get("session_file"), "*.json")):
        for file in folder.glob(pattern):
            with suppress(OSError, ValueError):
                session = json.loads(file.read_bytes())
                # A killed process leaves its file, with the id of the conversation that we resume.
                is_current = session.get("promptedAt", 0) / 1000 > said.turns[0].at - _LATE_SECONDS
                if session.get("sessionId") == said.conversation and is_current:
                    return said.noting(session_file=file.name), session
    return said, {}
