"""Pi's tokens and cost, from its session files."""

from collections.abc import Iterable
from pathlib import Path

from team.agents import records
from team.agents.meter import Meter
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals
from team.agents.spending import Spend


class PiMeter(Meter):
    """A reply has its usage in its message, and a summary in the row itself."""

    marks = (b'"usage":{',)
    gives_cost = True

    def files(self, setup: Setup, said: Signals, since: float) -> Iterable[Path]:
        first = Path(setup.config_folder).glob(f"sessions/*/*_{setup.conversation}.jsonl")
        return records.followed(said) or first

    def spend_in(self, row: Row) -> Spend:
        reply = row.get("message", row)
        usage = reply["usage"]
        return Spend(
            f"{row['id']} {row['timestamp']}",  # its ids are short
            records.time_of(row),
            reply.get("model", ""),
            usage["input"],
            usage["output"],
            usage["cacheRead"],
            usage["cacheWrite"],
            usage["cost"]["total"] or None,  # 0 for a model whose prices it lacks
        )


METER: Meter = PiMeter()
