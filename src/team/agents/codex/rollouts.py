"""Codex's records of its conversations, which it calls rollouts. They tell how each turn ends."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from team.agents import records
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals, Turn
from team.screens.quota import Quota

_OPENING_LINES = 20
_OPENING_SECONDS = 5  # from a rollout's creation until those lines are written
_LONGEST_PROMPT = 1_000_000  # bytes that a resumed rollout can have gained before we first look
_WINDOWS = {300: "session", 1440: "daily", 10080: "weekly"}  # by minutes
_ACCOUNT_LIMITS = (None, "codex")  # any other `limit_id` is one model's own
_TRY_AGAIN = r"(?i)try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)"


def catch_up(setup: Setup, said: Signals) -> Signals:
    if not said.notes.get("has_hooks"):
        said = _finding_rollout(setup, said)
    said, rows = records.new_rows(said, b'"event_msg"')
    return records.apply(said, records.since(setup.began_at, rows), _take_in)


def _finding_rollout(setup: Setup, said: Signals) -> Signals:
    """The search is slow, so it runs once, and again only when today's folder gains a file."""
    today = Path(setup.config_folder, f"sessions/{datetime.now():%Y/%m/%d}")
    changed_at = today.stat().st_mtime if today.exists() else 0
    if said.notes.get("searched") == changed_at:
        return said
    if time.time() - changed_at > _OPENING_SECONDS:
        said = said.noting(searched=changed_at)
    conversation = conversation_told(setup) or setup.conversation
    if conversation in (setup.launch, said.conversation):  # the launch's own id names no rollout
        return said
    for file in Path(setup.config_folder).glob(f"sessions/*/*/*/rollout-*-{conversation}.jsonl"):
        said = records.following(said, str(file), _LONGEST_PROMPT)
        return said._replace(conversation=conversation)
    return said


def _take_in(said: Signals, row: Row) -> Signals:
    event, at = row["payload"], records.time_of(row)
    if event["type"] == "token_count":
        return _with_usage(said, event, at)
    turn = said.turn(event.get("turn_id") or said.turns[-1].id, at)
    match event:
        case {"type": "task_started"}:
            return said.with_turn(turn)
        case {"type": "user_message"} | {"item": {"type": "UserMessage"}} if turn.is_open:
            parts = event.get("item", {}).get("content", ())
            prompt = event.get("message") or "".join(part.get("text", "") for part in parts)
            return said.with_turn(turn.given(prompt).moved("running", at))
        case {"type": "turn_aborted"}:
            return said.with_turn(turn.moved("interrupted", at))
        case {"type": "task_complete", "error": {"message": str(cause)} as error}:
            failed = turn.moved("failed", at, cause)
            if error.get("codex_error_info") == "usage_limit_exceeded":
                return _at_limit(said, failed)
            return said.with_turn(failed)
        case {"type": "task_complete"}:
            answer = event.get("last_agent_message")
            # A prompt that a hook refuses is left out of the record.
            is_refused = turn.state == "submitted" and not answer
            return said.with_turn(turn.moved("refused" if is_refused else "answered", at, answer))
    return said


def _with_usage(said: Signals, event: Row, at: float) -> Signals:
    if (info := event.get("info")) and info.get("model_context_window"):
        used = info["last_token_usage"]["total_tokens"] / info["model_context_window"]
        said = said._replace(context_used=round(100 * used, 1))
    limits = event.get("rate_limits") or {}
    quota = tuple(
        Quota("openai", window, max(0, 100 - limit["used_percent"]), reset and reset - at)
        for limit in filter(None, map(limits.get, ("primary", "secondary")))
        if (window := _WINDOWS.get(limit["window_minutes"]))
        for reset in [limit.get("resets_at")]
    )
    if quota and limits.get("limit_id") in _ACCOUNT_LIMITS:
        return said._replace(quota=quota, quota_at=at)
    return said


def _at_limit(said: Signals, turn: Turn) -> Signals:
    """A refusal need not come with figures, and those of the request before it are then wrong."""
    ends = {q: (said.quota_at or 0) + q.resets_in for q in said.quota if q.resets_in}
    if spent := [end for quota, end in ends.items() if quota.left == 0 and end > turn.at]:
        return said.with_turn(turn._replace(retry_at=max(spent)))
    retry_at = _time_named(turn)
    if retry_at and "limit for " not in turn.text:  # else it is one model's own
        seconds = retry_at - turn.at
        window = "session" if seconds <= min(_WINDOWS) * 60 else "weekly"
        said = said._replace(quota=(Quota("openai", window, 0, seconds),), quota_at=turn.at)
    return said.with_turn(turn._replace(retry_at=retry_at))


def _time_named(turn: Turn) -> float | None:
    """The end of the minute that the refusal names, in local time. It omits today's date."""
    if (found := re.search(_TRY_AGAIN, turn.text)) is None:
        return None
    day = found[1] + found[2] if found[1] else f"{datetime.fromtimestamp(turn.at):%b %d, %Y}"
    named = datetime.strptime(f"{day} {found[3]}", "%b %d, %Y %I:%M %p")
    return (named + timedelta(minutes=1)).timestamp()


def conversation_told(setup: Setup) -> str | None:
    """The latest conversation whose instructions hold the launch's id, sub-agents' aside."""
    words, since, folder = setup.launch, setup.began_at, Path(setup.config_folder)
    # A day's folder tells whether any file in it is new.
    days = [day for day in folder.glob("sessions/*/*/*") if day.stat().st_mtime > since]
    paths = (path for day in days for path in day.glob("rollout-*.jsonl"))
    for at, path in sorted(((path.stat().st_mtime, path) for path in paths), reverse=True):
        head, *rest = (at > since and list(_opening(path))) or [{}]
        is_told = any(words in str(entry) for entry in rest if entry.get("role") == "developer")
        if is_told and isinstance(head.get("source"), str):  # a sub-agent's is an object
            return str(head["id"])
    return None


def _opening(path: Path) -> Iterator[Row]:
    with suppress(OSError, ValueError), path.open("rb") as file:  # a kill can cut a line
        yield from (json.loads(line)["payload"] for line in islice(file, _OPENING_LINES))
