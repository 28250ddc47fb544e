"""GitHub Copilot CLI. A hook names each prompt's conversation, whose events tell the rest."""

import json
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from team.agents import spending
from team.agents.copilot import events
from team.agents.protocol import LONGEST_WAIT_MILLISECONDS, Additions, Integration, Setup, Startup
from team.agents.signals import Signals

# It records a turn's end only if a hook hears of it.
_EVENTS = ("userPromptSubmitted", "agentStop", "sessionEnd")
_INSTRUCTIONS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
_GITHUB_KEYS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")  # the first that is set wins
_PROVIDER_KEYS = (
    "COPILOT_PROVIDER_API_KEY",
    "COPILOT_PROVIDER_BEARER_TOKEN",
    "COPILOT_PROVIDER_HEADERS",
)


class Copilot(Integration):
    """GitHub Copilot CLI's `Integration`."""

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        program, *arguments = setup.server
        server = {
            "type": "local",
            "command": program,
            "args": arguments,
            "env": {"HOME": setup.home},
            "tools": ["*"],
            "timeout": LONGEST_WAIT_MILLISECONDS,
        }
        hook = {"type": "command", "bash": shlex.join(setup.hook), "timeoutSec": 15}
        hooks = {event: [hook] for event in _EVENTS}
        hooks["preToolUse"] = [hook | {"bash": spending.gate_line(setup)}]
        files = {
            "mcp.json": {"mcpServers": {"team": server}},
            "plugin/plugin.json": {"name": "team-hooks", "hooks": "hooks.json"},
            "plugin/hooks.json": {"version": 1, "hooks": hooks},
        }
        own = " ".join([*variables, *setup.words, setup.launcher_text(variables)])
        clashes = _INSTRUCTIONS in own or "--no-custom-instructions" in own or "," in setup.scratch
        return Additions(
            {name: json.dumps(data) for name, data in files.items()},
            withheld=["rules", "instructions"] if clashes else [],
            rules_at="instructions/team.instructions.md",
        )

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        """A token in a variable outranks a saved login."""
        if startup.variables.get("COPILOT_PROVIDER_BASE_URL"):
            return _PROVIDER_KEYS
        given = (at for at, name in enumerate(_GITHUB_KEYS) if startup.variables.get(name))
        return _GITHUB_KEYS[: next(given, None)]

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        return events.hear(setup, said, event)

    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        return events.catch_up(said)._replace(was_signalled=events.is_left_open(setup, said))

    def find_conversation(self, setup: Setup) -> str | None:
        has_events = events.file_of(setup, str(setup.conversation)).exists()
        return setup.conversation if has_events else None


INTEGRATION: Integration = Copilot()
