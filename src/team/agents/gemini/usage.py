"""Gemini CLI's tokens, from its chat files. It gives no cost, and takes no hook of ours."""

from collections.abc import Iterator
from pathlib import Path

from team.agents import records
from team.agents.meter import Meter
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals
from team.agents.spending import Spend


class GeminiMeter(Meter):
    """A reply's row is written again each time that one of its tool calls moves on."""

    mark = b'"tokens":{'

    def files(self, setup: Setup, said: Signals, since: float) -> Iterator[Path]:
        """A chat's name ends with the start of its id, and its subagents' folder has all of it."""
        for chat in records.followed(said):
            start = chat.stem.rpartition("-")[2]
            yield from chat.parent.glob(f"session-*-{start}.jsonl")
            yield from chat.parent.glob(f"{start}*/**/*.jsonl")

    def spend_in(self, row: Row) -> Spend:
        tokens = row["tokens"]
        return Spend(
            row["id"],
            records.time_of(row),
            row["model"],
            max(0, tokens["input"] - tokens["cached"]) + tokens.get("tool", 0),
            tokens["output"] + tokens.get("thoughts", 0),
            tokens["cached"],
        )


METER: Meter = GeminiMeter()
