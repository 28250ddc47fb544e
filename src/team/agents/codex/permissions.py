"""Codex's requests. Its hook only tells of them, since one that waits would hide the dialog."""

import time

from team.agents import records, requests
from team.agents.protocol import Asked
from team.agents.records import Row
from team.agents.signals import Fate, Signals

_FATES = {"completed": Fate("allowed", in_pane=True), "declined": Fate("denied", in_pane=True)}


def asked(event: Row) -> Asked:
    parts = {name: value for name, value in event["tool_input"].items() if name != "description"}
    request = requests.of_tool(event["tool_name"], parts)._replace(route="key")
    place = records.following(Signals(), event["transcript_path"] or "")
    return Asked(request, time.time(), place.notes)


def fate(asked: Asked) -> Fate:
    """The rollout says nothing until the tool or the turn has ended."""
    words = (b'"item_completed"', b'"task_complete"', b'"turn_aborted"')
    for row in records.new_rows(Signals(notes=asked.notes), *words)[1]:
        match row.get("payload"):
            case {"item": {"status": str(status)} as item} if _is_for(item, asked.request.command):
                return _FATES.get(status, Fate("closed"))
            case {"type": "task_complete" | "turn_aborted"}:
                return Fate("closed")
    return Fate("open")


def _is_for(item: Row, command: str) -> bool:
    if changed := item.get("changes"):
        return all(f"{path.rpartition('/')[2]}\n" in command for path in changed)
    return command in item.get("command", [])[-1:]
