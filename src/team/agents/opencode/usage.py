"""OpenCode's tokens and cost. Our plugin writes each reply's figures to the scratch folder.

A delegated run has no plugin, so its replies are looked up in OpenCode's database.
"""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from team.agents.meter import Meter
from team.agents.opencode.integration import REPLIES_FILE
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals
from team.agents.spending import Spend

# The profile gives a delegated run's conversation that title.
_MESSAGES = """WITH RECURSIVE ours(id) AS (
    SELECT id FROM session WHERE title = 'team ' || ?
    UNION SELECT session.id FROM session JOIN ours ON parent_id = ours.id)
    SELECT id, data FROM message WHERE session_id IN ours"""


class OpenCodeMeter(Meter):
    """A reply gets its figures only once its tool calls have ended."""

    mark = b'"tokens":{'
    gives_cost = True

    def files(self, setup: Setup, said: Signals, since: float) -> Iterator[Path]:
        yield Path(setup.scratch, REPLIES_FILE)

    def spend_in(self, row: Row) -> Spend:
        tokens = row["tokens"]
        return Spend(
            row["id"],
            row["time"]["created"] / 1000,
            row["modelID"],
            tokens["input"],
            tokens["output"] + tokens["reasoning"],
            tokens["cache"]["read"],
            tokens["cache"]["write"],
            row["cost"] or None,  # 0 for a model whose prices it lacks
        )

    def at_the_end(self, setup: Setup, said: Signals) -> Iterator[Spend]:
        if said.conversation:
            return
        import sqlite3

        data = os.environ.get("XDG_DATA_HOME") or Path(setup.home, ".local/share")
        for database in Path(data, "opencode").glob("opencode*.db"):
            with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
                for key, text in connection.execute(_MESSAGES, [setup.launch]):
                    if "tokens" in (message := json.loads(text)):
                        yield self.spend_in(message | {"id": key})


METER: Meter = OpenCodeMeter()
