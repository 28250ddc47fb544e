"""How a launch ties OpenCode to `team`.

It merges its configurations, so ours is one more, with a plugin that reports.
"""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from team.agents import requests, spending
from team.agents.opencode import settings
from team.agents.protocol import (
    LONGEST_WAIT_MILLISECONDS,
    Additions,
    Asked,
    Integration,
    Setup,
    Startup,
)
from team.agents.signals import Decision, Fate, Signals

REPLIES_FILE = "replies.jsonl"
_PLUGIN = Path(__file__).with_name("plugin.js")
_FATES_KEPT = 8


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
        files["tui.json"] = json.dumps({"plugin": [Path(setup.scratch, "tui.js").as_uri()]})
        files["tui.js"] = _PLUGIN.with_name("tui.js").read_text()
        # Two variables can carry a configuration. Ours takes one that the user has left free.
        carriers = {"config_text": "OPENCODE_CONFIG_CONTENT", "config_file": "OPENCODE_CONFIG"}
        free = [flags for flags, name in carriers.items() if name not in variables]
        withheld = carriers.keys() - {free[0]} if free else {*carriers, "rules"}
        withheld |= {"exit_status"} if "OPENCODE_TUI_CONFIG" in variables else set()
        return Additions(files, {"config": config}, sorted(withheld))

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        return settings.keys_in_use(startup)

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        if "replied" in event:
            fate = Fate("denied" if event["is_rejected"] else "allowed", event["in_pane"])
            fates = [*said.notes.get("fates", {}).items(), (event["replied"], list(fate))]
            return said.noting(fates=dict(fates[-_FATES_KEPT:]))
        turn = said.turn(event["turn"], now := time.time())
        if "prompt" in event:
            turn = turn.given(event["prompt"]).moved("running", now)
            return said.with_turn(turn)._replace(conversation=event["session"])
        said = said._replace(context_used=event.get("context", said.context_used))
        error = event.get("error")
        if error and error["name"] != "MessageAbortedError":
            cause = error.get("data", {}).get("message") or error["name"]
            return said.with_turn(turn.moved("failed", now, cause))
        if error or event.get("finish") in (None, "tool-calls"):  # as when a tool is declined
            return said.with_turn(turn.moved("interrupted", now))
        return said.with_turn(turn.moved("answered", now, event["answer"]))

    def asked(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Asked | None:
        if (told := event.get("asked")) is None:
            return None
        if "questions" in told:
            request = requests.of_questions("question", told["questions"], many="multiple")
        else:
            given = {k: v for k, v in told["metadata"].items() if k != "description"}
            is_shell = told["permission"] == "bash" and "command" in given
            patterns = {} if is_shell else {"patterns": told["patterns"]}
            request = requests.of_tool(told["permission"], patterns | given)
        return Asked(request, time.time(), {"id": told["id"]})

    def reply(self, asked: Asked, decision: Decision) -> Any:
        """The request that the plugin is to make of OpenCode."""
        if asked.request.questions:
            url = f"/question/{asked.notes['id']}/{'reply' if decision.allows else 'reject'}"
            return {"url": url, "body": {"answers": decision.answers}}
        denial = {"reply": "reject", "message": decision.reason}
        url = f"/permission/{asked.notes['id']}/reply"
        return {"url": url, "body": {"reply": "once"} if decision.allows else denial}

    def fate(self, setup: Setup, said: Signals, asked: Asked) -> Fate:
        return Fate(*said.notes.get("fates", {}).get(asked.notes["id"], ["open"]))


INTEGRATION: Integration = OpenCode()
