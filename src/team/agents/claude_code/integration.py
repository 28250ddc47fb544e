"""How a launch ties Claude Code to `team`.

A plugin's hooks run beside the user's; its one status line has to be shared.
"""

import json
import os
import shlex
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from team.agents import records, spending, spool
from team.agents.claude_code import permissions, settings, turns
from team.agents.protocol import (
    LONGEST_WAIT_MILLISECONDS,
    Additions,
    Asked,
    Integration,
    Setup,
    Startup,
)
from team.agents.signals import Decision, Fate, Signals
from team.agents.spending import Spend
from team.screens.quota import Quota

_REQUEST_SECONDS = 7 * 86_400  # for which a hook waits; its dialog stays after that
_WINDOWS = {"five_hour": "session", "seven_day": "weekly"}


class ClaudeCode(Integration):
    """Claude Code's `Integration`."""

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        program, *arguments = setup.server
        server = {"command": program, "args": arguments, "env": {"HOME": setup.home}}
        line = {"type": "command", "command": spool.line(setup, "status")}
        ours: dict[str, Any] = {"statusLine": _own_status_line(setup, setup.config_folder) | line}
        if setup.worktrees:
            ours["permissions"] = {"additionalDirectories": [setup.worktrees]}
        files = {
            "mcp.json": {"mcpServers": {"team": server | {"timeout": LONGEST_WAIT_MILLISECONDS}}},
            "plugin/.claude-plugin/plugin.json": {"name": "team-hooks"},
            "plugin/hooks/hooks.json": {"hooks": _hooks(setup)},
            "settings.json": ours,
        }
        # Of each of these flags only the last counts, and a launcher may give settings unseen.
        is_launcher = "claude" not in map(os.path.basename, setup.words)
        has_own_settings = is_launcher or setup.values_of("--settings")
        clashes = {
            "status_line": has_own_settings,
            # The settings give access to files alone. `--add-dir` also loads the folder's skills
            # and commands, and so asks for trust at every launch.
            "folder": setup.worktrees and not has_own_settings,
            "rules": setup.values_of("--append-system-prompt", "--append-system-prompt-file")
            or "--append-system-prompt" in setup.launcher_text(variables),
        }
        withheld = [name for name, clash in clashes.items() if clash]
        return Additions(
            {name: json.dumps(data) for name, data in files.items()}, withheld=withheld
        )

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        return settings.keys_in_use(startup)

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        match event.get("hook_event_name"):
            case None:
                return _with_usage(setup, said, event)
            case "SessionStart":
                return said._replace(conversation=event["session_id"], is_resumed=True)
        said = _counting(said, event["session_id"], 0)._replace(conversation=event["session_id"])
        return turns.hear(said, event)

    def asked(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Asked | None:
        is_request = event.get("hook_event_name") == "PermissionRequest"
        return permissions.asked(setup, said, event) if is_request else None

    def reply(self, asked: Asked, decision: Decision) -> Any:
        return permissions.reply(asked, decision)

    def fate(self, setup: Setup, said: Signals, asked: Asked) -> Fate:
        return permissions.fate(setup, said, asked)

    def pass_on(self, setup: Setup, event: str) -> None:
        if "hook_event_name" in json.loads(event):
            return
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        read_at, command = time.time(), _own_status_line(setup, folder).get("command") or ""
        sources = settings.files(setup.folder, folder, setup.words)
        spool.name_own_line(setup, command, sources, read_at)
        if command:
            reading, writing = os.pipe()
            os.set_blocking(writing, False)  # a status is far smaller than a pipe
            os.write(writing, event.encode())
            os.dup2(reading, 0)
            os.execv("/bin/sh", ["sh", "-c", command])

    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        return turns.catch_up(setup, said)

    def submit_key(self, setup: Setup) -> str | None:
        return settings.submit_key(setup.config_folder)


def _hooks(setup: Setup) -> dict[str, Any]:
    def hook(command: str, seconds: int = 15, **when: str) -> list[Any]:
        return [{**when, "hooks": [{"type": "command", "command": command, "timeout": seconds}]}]

    report = spool.line(setup, "other")
    return {
        # A fresh start has the id that we gave it. A hook there would also run while Claude Code
        # holds the lock on its configuration, for which every other starting seat then waits.
        "SessionStart": hook(report, matcher="^(?!startup$)"),
        "UserPromptSubmit": hook(spool.line(setup, "prompt")),
        "Stop": hook(report),
        "StopFailure": hook(report),
        "PreToolUse": hook(spending.gate_line(setup)),
        # With `exec`, no shell stays behind for as long as the hook waits.
        "PermissionRequest": hook(f"exec {shlex.join(setup.hook)}", _REQUEST_SECONDS),
    }


def _with_usage(setup: Setup, said: Signals, status: Mapping[str, Any]) -> Signals:
    now, limits = records.present(said), status.get("rate_limits") or {}
    quota = tuple(
        Quota("anthropic", window, max(0, 100 - limit["used_percentage"]), limit["resets_at"] - now)
        for name, window in _WINDOWS.items()
        if (limit := limits.get(name))
    )
    total = status["cost"]["total_cost_usd"]
    said = _counting(said, status["session_id"], total)
    spent = max(0, total - said.notes["total"])
    # Each redraw repeats the last request's figures, which are no fresher for that.
    if quota and (spent or [q.left for q in quota] != [q.left for q in said.quota]):
        said = said._replace(quota=quota, quota_at=now)
    context_used = status["context_window"].get("used_percentage")
    model, before = (status.get("model") or {}).get("id"), said.cost or 0
    if spent:  # if this process dies before `said` is stored, the next one writes the same id
        name = (model or "").partition("[")[0]  # the transcript omits a `[1m]`
        spending.note(setup, Spend(f"{setup.launch} {before}", now, name, cost=spent))
    return said.noting(total=total)._replace(
        model=model, context_used=context_used, cost=before + spent
    )


def _counting(said: Signals, conversation: str, total: float) -> Signals:
    """Claude Code's total is one conversation's. What that held before its first turn here was
    spent by another launch."""
    if said.notes.get("counted") == conversation:
        return said
    return said.noting(counted=conversation, total=total)


def _own_status_line(setup: Setup, config_folder: str) -> dict[str, Any]:
    return next(iter(settings.tables("statusLine", setup.folder, config_folder, setup.words)), {})


INTEGRATION: Integration = ClaudeCode()
