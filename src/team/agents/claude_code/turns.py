"""Claude Code's turns. Its hooks tell of a prompt and of an end, but not of a refusal or of Esc.

Where our hooks don't run, its transcript tells all of it, a moment later.
"""

import json
from contextlib import suppress
from pathlib import Path

from team.agents import records
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals, Turn, message_in

_ROWS = (b'"promptId"', b'"preventContinuation"', b'"isApiErrorMessage":true')
_REPLY_ROWS = b'"stop_reason"'
_GOES_ON = (None, "tool_use", "pause_turn")  # the reasons to stop a reply that end no turn
_INTERRUPTED = "[Request interrupted"
_LONGEST_PROMPT = 1_000_000  # bytes that can be in the transcript before we first look
_LATE_SECONDS = 1.5  # by which the word of a failure can trail the session's status


def hear(said: Signals, event: Row) -> Signals:
    now, last = records.present(said), said.last_turn
    if event["hook_event_name"] == "UserPromptSubmit":
        said = records.following(said, event["transcript_path"], _LONGEST_PROMPT)
        said = said.noting(has_hooks=True)
        # The user's hook can have refused the prompt before ours has started.
        if last and last.state == "refused" and message_in(event["prompt"]) in last.messages:
            return said
        turn = said.turn(event.get("prompt_id") or str(now), now).given(event["prompt"])
        return said.beginning(turn)
    turn = said.turn(event.get("prompt_id") or (last.id if last else ""), now)
    text = event.get("last_assistant_message")
    if event["hook_event_name"] == "StopFailure":
        cause = text or event.get("error")
        if event.get("error") == "rate_limit" and turn.is_open and turn in said.turns:
            # Only the transcript says when the limit resets, and it is written a moment later.
            return said.noting(limited=[turn.id, now, cause])
        return said.with_turn(turn.moved("failed", now, cause))
    return said.with_turn(turn.moved("answered", now, text))


def catch_up(setup: Setup, said: Signals) -> Signals:
    wanted: tuple[bytes, ...] = _ROWS
    if not said.notes.get("has_hooks"):
        said, wanted = _finding_transcript(setup, said), (*_ROWS, _REPLY_ROWS)
    said, rows = records.new_rows(said, *wanted)
    said = records.apply(said, records.since(setup.began_at, rows), _take_in)
    turn = said.last_turn
    limited, at, cause = said.notes.get("limited", (None, 0, ""))
    if turn and turn.is_open and turn.id == limited:
        is_overdue = at < records.present(said) - _LATE_SECONDS
        return said.with_turn(turn.moved("failed", at, cause)) if is_overdue else said
    if turn and turn.is_open:
        said, session = session_of(setup, said)
        # Esc before the first word of a reply leaves no other trace.
        idle_since = session["statusUpdatedAt"] / 1000 if session.get("status") == "idle" else 0
        if turn.at < idle_since < records.present(said) - _LATE_SECONDS:
            return said.with_turn(turn.moved("interrupted", idle_since))
    return said


def _finding_transcript(setup: Setup, said: Signals) -> Signals:
    """Follow the conversation that the process has now, which `/clear` changes."""
    said, session = session_of(setup, said)
    name = f"{session.get('sessionId') or said.conversation or setup.conversation}.jsonl"
    is_unprompted = session and "promptedAt" not in session
    if is_unprompted or Path(said.notes.get("file", "")).name == name:
        return said
    for file in Path(setup.config_folder).glob(f"projects/*/{name}"):
        return records.following(said, str(file), _LONGEST_PROMPT)._replace(conversation=file.stem)
    return said


def _take_in(said: Signals, row: Row) -> Signals:
    """One row of the transcript."""
    if row.get("isSidechain"):
        return said
    if row.get("preventContinuation"):
        return _with_refusal(said, row)
    at = records.time_of(row)
    known = [turn for turn in said.turns if row.get("promptId", turn.id) == turn.id]
    if not known:
        is_prompt = "promptSource" in row  # unlike a command, a tool's result or a summary
        turn = Turn(row["promptId"], "running", at)
        return said.beginning(turn.given(_text(row))) if is_prompt else said
    turn = known[-1]
    if row.get("isApiErrorMessage"):
        is_its = turn.state == "failed" or (turn.is_open and at > turn.at)
        resets = row.get("apiErrorParams", {}).get("rate_limit_info", {}).get("resetsAt")
        failed = turn.moved("failed", at, _text(row))._replace(retry_at=resets)
        return said.with_turn(failed) if is_its else said
    if row["type"] == "user" and _text(row).startswith(_INTERRUPTED):
        return said.with_turn(turn.moved("interrupted", at))
    if row["type"] == "user" and turn.state == "submitted":
        return said.with_turn(turn._replace(state="running"))
    if row["type"] == "assistant" and not said.notes.get("has_hooks"):
        return _with_reply(said, turn, row)
    return said


def _with_reply(said: Signals, turn: Turn, row: Row) -> Signals:
    """Each block of a reply has a row of its own."""
    reply = row["message"]
    if turn.state not in ("running", "answered") or reply["model"] == "<synthetic>":
        return said
    earlier = turn.text if said.notes.get("reply") == reply["id"] else ""
    text = "\n".join(filter(None, (earlier, _text(row))))
    goes_on = reply["stop_reason"] in _GOES_ON
    turn = turn.moved("running" if goes_on else "answered", records.time_of(row), text)
    return said.noting(reply=reply["id"]).with_turn(turn)


def _with_refusal(said: Signals, row: Row) -> Signals:
    """The row names no turn. It usually quotes the prompt, unless that was kept just above it."""
    turn, at, quoted = said.last_turn, records.time_of(row), message_in(row["content"])
    ending = row.get("promptSubmitEnding", {})
    cause = ending.get("ending", {}).get("reason")
    is_pending = turn and turn.state == "submitted" and (quoted in turn.messages or at > turn.at)
    if turn and (is_pending or ending.get("promptKept")):
        return said.with_turn(turn.moved("refused", at, cause))
    if not (quoted or ending):
        return said
    return said.beginning(Turn(str(at), "refused", at, text=cause or "").given(row["content"]))


def _text(row: Row) -> str:
    content = row["message"]["content"]
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def session_of(setup: Setup, said: Signals) -> tuple[Signals, Row]:
    """The file in which the running Claude Code keeps its status, beside its transcripts."""
    transcript, known = said.notes.get("file"), said.notes.get("session_file")
    folder = Path(transcript).parents[2] if transcript else Path(setup.config_folder)
    for file in (folder / "sessions").glob(known or "*.json"):
        with suppress(OSError, ValueError):
            session = json.loads(file.read_bytes())
            # A killed process leaves its file, with the id of the conversation that we resume.
            is_current = session.get("startedAt", 0) / 1000 > setup.began_at
            is_ours = known or session.get("sessionId") == (said.conversation or setup.conversation)
            if is_current and is_ours:
                return said.noting(session_file=file.name), session
    return said.noting(session_file=None) if known else said, {}
