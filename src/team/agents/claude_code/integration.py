"""Claude Code. A plugin's hooks run beside the user's; its one status line has to be shared."""

import json
import os
import shlex
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from team.agents import signals
from team.agents.protocol import Additions, Report, Setup, turn_began, turn_ended
from team.screens.quota import Quota

_EVENTS = {
    # A fresh start has the id that we gave it. A hook there would also run while Claude Code holds
    # the lock on its configuration, for which every other starting seat then waits.
    "SessionStart": {"matcher": "^(?!startup$)"},
    "UserPromptSubmit": {},
    "Stop": {},
    "StopFailure": {},
}
_WINDOWS = {"five_hour": "session", "seven_day": "weekly"}


def prepare(setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
    command = {"type": "command", "command": shlex.join(setup.hook)}
    hooks = {"hooks": [command | {"timeout": 15}]}
    events = {event: [{**when, **hooks}] for event, when in _EVENTS.items()}
    program, *arguments = setup.server
    server = {"command": program, "args": arguments, "env": {"HOME": setup.home}}
    status_line = _own_status_line(setup, setup.config_folder) | command
    settings: dict[str, Any] = {"statusLine": status_line}
    if setup.worktrees:
        settings["permissions"] = {"additionalDirectories": [setup.worktrees]}
    files = {
        "mcp.json": {"mcpServers": {"team": server}},
        "plugin/.claude-plugin/plugin.json": {"name": "team-hooks"},
        "plugin/hooks/hooks.json": {"hooks": events},
        "settings.json": settings,
    }
    # Of each of these flags only the last counts, and a launcher may give settings unseen.
    is_launcher = "claude" not in map(os.path.basename, setup.words)
    has_own_settings = is_launcher or setup.values_of("--settings")
    clashes = {
        "status_line": has_own_settings,
        # The settings give access to files alone. `--add-dir` also loads the folder's skills and
        # commands, and so asks for trust at every launch.
        "folder": setup.worktrees and not has_own_settings,
        "rules": setup.values_of("--append-system-prompt", "--append-system-prompt-file"),
    }
    withheld = [name for name, clash in clashes.items() if clash]
    return Additions({name: json.dumps(data) for name, data in files.items()}, withheld=withheld)


def hear(setup: Setup, event: Mapping[str, Any]) -> Report:
    match event.get("hook_event_name"):
        case "SessionStart":
            return Report(event["session_id"], {"is_reporting": True})
        case "UserPromptSubmit":
            return Report(signals=turn_began())
        case "Stop":
            return Report(signals=turn_ended(event.get("last_assistant_message")))
        case "StopFailure":
            return Report(signals=turn_ended(None))
    return Report(signals=_usage(event, signals.in_folder(Path(setup.scratch))))


def _usage(status: Mapping[str, Any], before: signals.Signals) -> dict[str, Any]:
    now, limits = time.time(), status.get("rate_limits") or {}
    quota = [
        Quota("anthropic", window, max(0, 100 - limit["used_percentage"]), limit["resets_at"] - now)
        for name, window in _WINDOWS.items()
        if (limit := limits.get(name))
    ]
    cost = status["cost"]["total_cost_usd"]
    said = {"context_used": status["context_window"].get("used_percentage"), "cost": cost}
    # Each redraw repeats the last request's figures, which are no fresher for that.
    is_news = cost > (before.cost or 0) or [q.left for q in quota] != [q.left for q in before.quota]
    return said | ({"quota": quota, "quota_at": now} if quota and is_news else {})


def pass_on(setup: Setup, event: str) -> None:
    if "hook_event_name" in json.loads(event):
        return
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    if command := _own_status_line(setup, folder).get("command"):
        reading, writing = os.pipe()
        os.set_blocking(writing, False)  # a status is far smaller than a pipe
        os.write(writing, event.encode())
        os.dup2(reading, 0)
        os.execv("/bin/sh", ["sh", "-c", command])


def _own_status_line(setup: Setup, config_folder: str) -> dict[str, Any]:
    files = {
        "local": Path(setup.folder, ".claude/settings.local.json"),
        "project": Path(setup.folder, ".claude/settings.json"),
        "user": Path(config_folder, "settings.json"),
    }
    chosen = setup.values_of("--setting-sources")
    for source, file in files.items():
        if not chosen or source in chosen[-1].split(","):
            with suppress(OSError, ValueError, LookupError, TypeError):
                return dict(json.loads(file.read_bytes())["statusLine"])
    return {}


def unreported(setup: Setup) -> None:
    """A hook names each new conversation before its first turn."""
