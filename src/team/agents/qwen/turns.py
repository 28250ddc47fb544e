"""Qwen Code's turns. No hook tells of a refusal or of Esc, but one tells that it is idle again."""

from team.agents import records
from team.agents.records import Row
from team.agents.signals import Signals

_ROWS = (b'"real_user"', b'"qwen-code.api_')


def hear(said: Signals, event: Row) -> Signals:
    at, last = records.time_of(event), said.last_turn
    match event["hook_event_name"]:
        case "UserPromptSubmit":
            # It also comes for a tool's result, and for a prompt that steers the turn.
            turn = said.turn(event["prompt_id"], at).given(event["prompt"])
            said = records.following(said, event["transcript_path"]).noting(error=None)
            return said.beginning(turn)._replace(conversation=event["session_id"])
        case "Stop":
            answer = event.get("last_assistant_message")
            said = said.with_turn(said.turn(event["prompt_id"], at).moved("answered", at, answer))
            used = event.get("context_usage")
            return said._replace(context_used=used and 100 * used)
        case "StopFailure":
            cause = event.get("error_details") or event["error"]
            return said.with_turn(said.turn(event["prompt_id"], at).moved("failed", at, cause))
        case "Notification" if last and last.is_open and last.at < at:
            if error := said.notes.get("error"):  # `StopFailure` may come later, or never
                return said.with_turn(last.moved("failed", at, error))
            is_refused = last.state == "submitted"
            return said.with_turn(last.moved("refused" if is_refused else "interrupted", at))
    return said


def catch_up(said: Signals) -> Signals:
    return records.apply(*records.new_rows(said, *_ROWS), _take_in)


def _take_in(said: Signals, row: Row) -> Signals:
    """One row of the chat. A prompt is saved there once every hook has passed it."""
    if (turn := said.last_turn) is None or not turn.is_open:
        return said
    if row["type"] == "user":
        return said.with_turn(turn._replace(state="running"))
    request = row["systemPayload"]["uiEvent"]
    is_its_own = request["prompt_id"] == turn.id
    return said.noting(error=request.get("error_message")) if is_its_own else said
