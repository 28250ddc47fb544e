"""How a launch ties OpenCode to `team`.

It merges its configurations, so ours is one more, with a plugin that reports.
"""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from team.agents import spending
from team.agents.opencode import settings
from team.agents.protocol import LONGEST_WAIT_MILLISECONDS, Additions, Integration, Setup, Startup
from team.agents.signals import Signals

REPLIES_FILE = "replies.jsonl"
_PLUGIN = Path(__file__).with_name("plugin.js")


class OpenCode(Integration):
    """OpenCode's `Integration`."""

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        server = {"type": "local", "command": setup.server, "environment": {"HOME": setup.home}}
        config = json.dumps(
            {
                # Without its chip for a paste, the box can't prove a long message.
                "experimental": {"disable_paste_summary": False},
                "instructions": [str(rules)],
                "mcp": {"team": server | {"timeout": LONGEST_WAIT_MILLISECONDS}},
                "permission": {"team_*": "allow"},
                "plugin": [Path(setup.scratch, "plugin.js").as_uri()],
            }
        )
        constants = {
            "HOOK": setup.hook,
            "GATE": spending.gate(setup),
            "ALLOWANCE": f"{setup.scratch}/{spending.ALLOWANCE_FILE}",
            "REPLIES": f"{setup.scratch}/{REPLIES_FILE}",
        }
        lines = (f"const {name} = {json.dumps(value)}\n" for name, value in constants.items())
        files = {"opencode.json": config, "plugin.js": "".join(lines) + _PLUGIN.read_text()}
        # Two variables can carry a configuration. Ours takes one that the user has left free.
        carriers = {"config_text": "OPENCODE_CONFIG_CONTENT", "config_file": "OPENCODE_CONFIG"}
        free = [flags for flags, name in carriers.items() if name not in variables]
        withheld = carriers.keys() - {free[0]} if free else {*carriers, "rules"}
        return Additions(files, {"config": config}, sorted(withheld))

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        return settings.keys_in_use(startup)

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        turn = said.turn(event["turn"], now := time.time())
        if "prompt" in event:
            turn = turn.given(event["prompt"]).moved("running", now)
            return said.with_turn(turn)._replace(conversation=event["session"])
        error = event.get("error")
        if error and error["name"] != "MessageAbortedError":
            cause = error.get("data", {}).get("message") or error["name"]
            return said.with_turn(turn.moved("failed", now, cause))
        if error or event.get("finish") in (None, "tool-calls"):  # as when a tool is declined
            return said.with_turn(turn.moved("interrupted", now))
        return said.with_turn(turn.moved("answered", now, event["answer"]))


INTEGRATION: Integration = OpenCode()
