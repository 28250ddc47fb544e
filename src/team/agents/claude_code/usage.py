"""Claude Code's tokens, from its transcripts. Its cost comes through the status line."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from team.agents import records
from team.agents.meter import Meter, denial
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals
from team.agents.spending import Spend

_COUNTS = (
    *("input_tokens", "output_tokens"),
    *("cache_read_input_tokens", "cache_creation_input_tokens"),
)


class ClaudeCodeMeter(Meter):
    """Each block of a reply has a row, and only the last has the whole output."""

    mark = b'"input_tokens"'
    gives_cost = True
    first_file = "projects/*/{}.jsonl"

    def files(self, setup: Setup, said: Signals, since: float) -> Iterator[Path]:
        for transcript in super().files(setup, said, since):
            yield transcript
            yield from transcript.with_suffix("").glob("subagents/**/agent-*.jsonl")

    def spend_in(self, row: Row) -> Spend | None:
        reply = row["message"]
        if row["type"] != "assistant" or reply["model"] == "<synthetic>":
            return None
        counts = [reply["usage"].get(name) or 0 for name in _COUNTS]
        return Spend(reply["id"], records.time_of(row), reply["model"], *counts)

    def at_the_end(self, setup: Setup, said: Signals) -> Iterator[Spend]:
        """Without our status line, as in a delegated run, the cost is told only at the exit.

        That total covers a whole conversation, so it counts only for one that this launch began.
        """
        if said.cost is not None or said.is_resumed:
            return
        for transcript in self.first_files(setup):
            with suppress(OSError, ValueError), transcript.open("rb") as file:
                for row in (json.loads(line) for line in file if b'"type":"cost-state"' in line):
                    for model, used in row["modelUsage"].items():
                        name, key = model.partition("[")[0], f"{setup.launch} {model}"
                        yield Spend(key, time.time(), name, cost=used["costUSD"])

    def halt(self, reason: str) -> Row:
        return {"continue": False, "stopReason": reason, **denial(reason)}


METER: Meter = ClaudeCodeMeter()
