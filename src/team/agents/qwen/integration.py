"""Qwen Code. Its lowest layer of settings can be named for one launch, and carries our hooks and
tools. Hooks of every layer run, and so do their MCP servers."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from team.agents import spending
from team.agents.protocol import LONGEST_WAIT_MILLISECONDS, Additions, Integration, Setup, Startup
from team.agents.qwen import settings, turns
from team.agents.signals import Signals

_EVENTS = {
    "UserPromptSubmit": {},
    "Stop": {},
    "StopFailure": {},
    "Notification": {"matcher": "idle_prompt"},
}


class Qwen(Integration):
    """Qwen Code's `Integration`."""

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        flag = "--append-system-prompt"
        has_own_rules = setup.values_of(flag) or flag in setup.launcher_text(variables)
        withheld = ["rules"] if has_own_rules else []
        try:
            defaults = _with_ours(setup, settings.system_defaults(variables))
        except (OSError, ValueError, TypeError, AttributeError):  # so Qwen Code must see it itself
            return Additions(withheld=[*withheld, "settings"])
        return Additions({"defaults.json": json.dumps(defaults)}, withheld=withheld)

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        return settings.keys_in_use(startup)

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        # A Qwen Code that the seat runs in its shell inherits our settings, and this mark.
        is_another = "QWEN_CODE" in os.environ or "agent_id" in event
        return said if is_another else turns.hear(said, event)

    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        return turns.catch_up(said)


def _with_ours(setup: Setup, defaults: dict[str, Any]) -> dict[str, Any]:
    command = {"type": "command", "command": shlex.join(setup.hook)}
    for event, when in _EVENTS.items():
        defaults.setdefault("hooks", {}).setdefault(event, []).append({**when, "hooks": [command]})
    gate = {"type": "command", "command": spending.gate_line(setup)}
    defaults["hooks"].setdefault("PreToolUse", []).append({"hooks": [gate]})
    # A suggested next prompt would look like a draft, and keep all mail out of the box.
    defaults.setdefault("ui", {}).setdefault("enableFollowupSuggestions", False)
    program, *arguments = setup.server
    defaults.setdefault("mcpServers", {})["team"] = {
        "command": program,
        "args": arguments,
        "env": {"HOME": setup.home},
        "timeout": LONGEST_WAIT_MILLISECONDS,
        "trust": True,
        "alwaysLoadTools": True,
    }
    return defaults


INTEGRATION: Integration = Qwen()
