"""How a launch ties Codex to `team`.

Its hooks name each prompt's turn and rollout, and each request. The rollout tells the rest.

Where the hook does not run, the rollout is known by the launch's id in its instructions.
It gets no `notify` command, which would put each prompt in an argument list.
"""

import hashlib
import json
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from team.agents import records, spending, spool
from team.agents.codex import permissions, rollouts, settings
from team.agents.protocol import Additions, Asked, Integration, Setup, Startup
from team.agents.signals import Fate, Signals

_LONGEST_WAIT_SECONDS = 86_460  # `team wait` may take a day; Codex would allow a tool a minute
_HOOK_SECONDS = 15


class Codex(Integration):
    """Codex's `Integration`."""

    tells_every_end = True

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        program, *arguments = setup.server
        # An MCP server gets a few fixed variables, and those that are named to it.
        names = sorted(variables.keys() - {"HOME"})
        server = (
            f"command={_toml(program)},args={_toml(arguments)},env={{HOME={_toml(setup.home)}}},"
            f"env_vars={_toml(names)},"
            f'default_tools_approval_mode="approve",tool_timeout_sec={_LONGEST_WAIT_SECONDS}'
        )
        own = settings.of_user(setup.config_folder, setup.words)
        layers = [own, *settings.of_project(setup.folder, setup.root)]
        launcher = setup.launcher_text(variables)
        has_own = any(layer.get("developer_instructions") for layer in layers)
        withheld = ["rules"] if has_own or "developer_instructions" in launcher else []
        # Hooks in files run beside ours, but ours would replace those of the launch line.
        given = (text.partition("=")[0].strip() for text in setup.values_of("-c", "--config"))
        if any(key.partition(".")[0] == "hooks" for key in given):
            withheld.append("hooks")
        words = {"team_mcp": f"{{{server}}}", "team_hooks": _hooks(setup)}
        roots = settings.writable_roots(own, setup.config_folder)
        if setup.worktrees:
            roots.append(setup.worktrees)
            withheld.append("folder" if "default_permissions" in own else "folder_in_profile")
        words["writable_roots"] = _toml(roots)
        return Additions(words=words, withheld=withheld)

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        return settings.keys_in_use(startup)

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        if event.get("agent_id") or not event["transcript_path"]:  # a sub-agent, or an aside
            return said
        turn = said.turn(event["turn_id"], records.present(said)).given(event["prompt"])
        said = records.following(said, event["transcript_path"]).noting(has_hooks=True)
        return said.with_turn(turn)._replace(conversation=event["session_id"])

    def asked(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Asked | None:
        is_request = event.get("hook_event_name") == "PermissionRequest"
        return permissions.asked(event) if is_request else None

    def fate(self, setup: Setup, said: Signals, asked: Asked) -> Fate:
        return permissions.fate(asked)

    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        return rollouts.catch_up(setup, said)

    def find_conversation(self, setup: Setup) -> str | None:
        return rollouts.conversation_told(setup)


def _hooks(setup: Setup) -> str:
    """Our hooks, and the hashes by which Codex knows that this launch vouches for them alone."""
    commands = {
        "UserPromptSubmit": spool.line(setup, "prompt"),
        "PermissionRequest": shlex.join(setup.hook),
        "PreToolUse": spending.gate_line(setup),
    }
    handlers, trusted = [], []
    for event, command in commands.items():
        name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        hook = {"async": False, "command": command, "timeout": _HOOK_SECONDS, "type": "command"}
        identity = {"event_name": name, "hooks": [hook]}
        text = json.dumps(identity, ensure_ascii=False, separators=(",", ":"))
        digest = hashlib.sha256(text.encode()).hexdigest()
        handler = f'type="command",command={_toml(command)},timeout={_HOOK_SECONDS}'
        handlers.append(f"{event}=[{{hooks=[{{{handler}}}]}}]")
        key = f"/<session-flags>/config.toml:{name}:0:0"
        trusted.append(f'"{key}"={{trusted_hash="sha256:{digest}"}}')
    return f"{{{','.join(handlers)},state={{{','.join(trusted)}}}}}"


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


INTEGRATION: Integration = Codex()
