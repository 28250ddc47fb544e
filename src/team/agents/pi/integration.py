"""Pi. One extension, loaded beside the user's own, gives the rules and tools and reports."""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from team.agents import records, spending
from team.agents.pi import settings
from team.agents.protocol import LONGEST_WAIT_MILLISECONDS, Additions, Integration, Setup, Startup
from team.agents.signals import Signals, TurnState

_EXTENSION = Path(__file__).with_name("extension.js")
# By why the run's last reply stopped. Any other run was cut off.
_ENDINGS: Mapping[object, TurnState] = {"stop": "answered", "length": "answered", "error": "failed"}


class Pi(Integration):
    """Pi's `Integration`."""

    tells_every_end = True

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        program, *arguments = setup.server
        server = {
            "command": program,
            "args": arguments,
            "env": {"HOME": setup.home},
            "exposure": "direct",
            "timeout": LONGEST_WAIT_MILLISECONDS // 1000,
        }
        allowance = f"{setup.scratch}/{spending.ALLOWANCE_FILE}"
        cap = {"gate": spending.gate(setup), "allowance": allowance}
        team = json.dumps({"hook": setup.hook, "server": server, "rules": str(rules), **cap})
        return Additions({"team.js": f"const TEAM = {team}\n{_EXTENSION.read_text()}"})

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        return settings.keys_in_use(startup)

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        turn = said.turn(event["turn"], now := time.time())
        if "prompt" in event:
            turn = turn.given(event["prompt"]).moved("running", now)
            said = records.having_held(said, event["file"]) if event.get("file") else said
            return said.with_turn(turn)._replace(conversation=event["session"])
        state = _ENDINGS.get(event.get("stop"), "interrupted")
        said = said.with_turn(
            turn.moved(state, now, None if state == "interrupted" else event.get("text"))
        )
        return said._replace(context_used=event.get("context"))


INTEGRATION: Integration = Pi()
