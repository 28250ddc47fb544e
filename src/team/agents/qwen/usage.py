"""Qwen Code's tokens, from its chat files. It gives no cost."""

from team.agents import records
from team.agents.meter import Meter, denial
from team.agents.records import Row
from team.agents.spending import Spend


class QwenMeter(Meter):
    """A chat has an event for each request, also for those of its subagents."""

    mark = b'"qwen-code.api_response"'
    first_file = "projects/*/chats/{}.jsonl"

    def spend_in(self, row: Row) -> Spend:
        event = row["systemPayload"]["uiEvent"]
        given, cached = event["input_token_count"], event["cached_content_token_count"]
        # Only some providers count the reasoning as output, but all count it in the total.
        output = max(event["output_token_count"], event["total_token_count"] - given)
        at = records.time_of(row)
        return Spend(row["uuid"], at, event["model"], max(0, given - cached), output, cached)

    def halt(self, reason: str) -> Row:
        """It takes `continue: false` as a refusal of this one call."""
        return denial(reason)


METER: Meter = QwenMeter()
