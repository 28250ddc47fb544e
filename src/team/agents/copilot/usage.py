"""GitHub Copilot CLI's tokens, from its events. Its `cost` counts premium requests, not money."""

from collections.abc import Iterable
from pathlib import Path

from team.agents import records
from team.agents.copilot import events
from team.agents.meter import Meter
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals
from team.agents.spending import Spend


class CopilotMeter(Meter):
    """A subagent's requests are among its conversation's events."""

    mark = b'"session.usage_record"'

    def files(self, setup: Setup, said: Signals, since: float) -> Iterable[Path]:
        return [events.file_of(setup, str(setup.conversation)), *records.followed(said)]

    def spend_in(self, row: Row) -> Spend:
        usage = row["data"]["usage"]
        read, written = usage.get("cacheReadTokens", 0), usage.get("cacheWriteTokens", 0)
        fresh = max(0, usage["inputTokens"] - read - written)
        at = records.time_of(row)
        return Spend(row["id"], at, usage["model"], fresh, usage["outputTokens"], read, written)

    def halt(self, reason: str) -> Row:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


METER: Meter = CopilotMeter()
