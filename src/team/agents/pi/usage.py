"""Pi's tokens and cost, from its session files."""

from team.agents import records
from team.agents.meter import Meter
from team.agents.records import Row
from team.agents.spending import Spend


class PiMeter(Meter):
    """A reply has its usage in its message, and a summary in the row itself."""

    mark = b'"usage":{'
    gives_cost = True
    first_file = "sessions/*/*_{}.jsonl"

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
