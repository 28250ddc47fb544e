"""Claude Code's requests. Its hook may wait for an answer while the dialog stays usable.

That hook is not told of a yes in the pane, nor which call it was run for. So the session's status
and the transcript tell what became of a request.
"""

import json
import time
from pathlib import Path
from typing import Any

from team.agents import records, requests
from team.agents.claude_code import turns
from team.agents.protocol import Asked, Setup
from team.agents.records import Row
from team.agents.signals import Decision, Fate, Signals

_QUESTION_TOOL = "AskUserQuestion"
_NEED_INPUT = (_QUESTION_TOOL, "ExitPlanMode")  # for these, a plain allow does nothing
_BYTES_BACK = 500_000  # from the transcript's end to the call, besides the call's own input
_LATE_SECONDS = 1.5  # by which the transcript and the status can trail what has happened


def asked(setup: Setup, said: Signals, event: Row) -> Asked:
    tool, given = event["tool_name"], event["tool_input"]
    if tool == _QUESTION_TOOL:
        request = requests.of_questions(tool, given["questions"], many="multiSelect")
    else:  # a shell command's description is only the agent's word for it
        parts = {k: v for k, v in given.items() if (tool, k) != ("Bash", "description")}
        request = requests.of_tool(tool, parts)
    file, agent = Path(event["transcript_path"]), event.get("agent_id")
    if agent:
        name, folder = f"agent-{agent}.jsonl", file.with_suffix("") / "subagents"
        file = next(folder.rglob(name), folder / name)
    start = records.following(Signals(), str(file), _BYTES_BACK + 2 * len(json.dumps(given)))
    deadline = time.monotonic() + _LATE_SECONDS
    while True:
        place, calls = _open_calls(start, tool)
        call = next((each["id"] for each in calls if each["input"] == given), None)
        is_shown = agent or turns.session_of(setup, said)[1].get("status") in (None, "waiting")
        if (call and is_shown) or time.monotonic() > deadline:
            break
        time.sleep(0.02)
    if call is None and len(calls) == 1:  # Claude Code or a hook has rewritten its input
        call = calls[0]["id"]
    notes = {**place.notes, "call": call, "agent": agent}
    notes |= {"input": given} if tool in _NEED_INPUT else {}
    return Asked(request, time.time(), notes, hides_dialog=bool(agent))


def _open_calls(start: Signals, tool: str) -> tuple[Signals, list[Row]]:
    """The last reply's calls to `tool` that have no result, and the place at which they end."""
    place, rows = records.new_rows(start, b'"tool_use')
    calls: dict[str, Row] = {}
    reply = None
    for row in rows:
        if row.get("type") == "assistant" and row["message"]["id"] != reply:
            calls, reply = {}, row["message"]["id"]
        for block in _blocks(row):
            calls.pop(block.get("tool_use_id", ""), None)
            if block.get("type") == "tool_use" and block["name"] == tool:
                calls[block["id"]] = block
    return place, list(calls.values())


def _blocks(row: Row) -> list[Row]:
    content = row["message"]["content"] if row.get("type") in ("assistant", "user") else None
    return content if isinstance(content, list) else []


def reply(asked: Asked, decision: Decision) -> Any:
    told: dict[str, Any] = {"behavior": "allow"}
    if not decision.allows:
        told = {"behavior": "deny", "message": decision.reason}
    elif "input" in asked.notes:
        pairs = zip(asked.request.questions, decision.answers, strict=True)
        answers = {question.text: ", ".join(chosen) for question, chosen in pairs}
        told["updatedInput"] = asked.notes["input"] | ({"answers": answers} if answers else {})
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": told}}


def fate(setup: Setup, said: Signals, asked: Asked) -> Fate:
    session = {} if asked.notes["agent"] else turns.session_of(setup, said)[1]
    if recorded := _recorded(asked):
        return recorded
    if "status" not in session:
        return Fate("open")
    status, since = session["status"], session["statusUpdatedAt"] / 1000
    if status == "idle" or (asked.notes["call"] is None and since > asked.at):
        return Fate("closed")
    if status == "waiting":
        return Fate("open")
    # A refusal is recorded at once, but leave to run only when the tool has ended.
    is_running = since > asked.at and time.time() - since > _LATE_SECONDS
    return Fate("running" if is_running else "unseen")


def _recorded(asked: Asked) -> Fate | None:
    if (call := asked.notes["call"]) is None:
        return None
    _, rows = records.new_rows(Signals(notes=asked.notes), call.encode())
    for row in rows:
        if (note := row.get("attachment", {})).get("type") == "hook_permission_decision":
            return Fate("allowed" if note["decision"] == "allow" else "denied")
    for row in rows:
        if any(block.get("tool_use_id") == call for block in _blocks(row)):
            return Fate("denied" if "toolDenialKind" in row else "allowed", in_pane=True)
    return None
