"""Codex. One hook names each prompt's turn and rollout, and the rollout tells the rest.

It gets no `notify` command, which would put each prompt in an argument list.
"""

import hashlib
import json
import shlex
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from team.agents import records
from team.agents.codex import rollouts
from team.agents.protocol import Additions, Integration, Setup
from team.agents.signals import Signals

_LONGEST_WAIT_SECONDS = 86_460  # `team wait` may take a day; Codex would allow a tool a minute
_HOOK_SECONDS = 15


class Codex(Integration):
    tells_every_end = True

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        program, *arguments = setup.server
        server = (
            f"command={_toml(program)},args={_toml(arguments)},env={{HOME={_toml(setup.home)}}},"
            f'default_tools_approval_mode="approve",tool_timeout_sec={_LONGEST_WAIT_SECONDS}'
        )
        layers = [*_layers(setup), *_project_layers(setup)]
        has_own = any(layer.get("developer_instructions") for layer in layers)
        withheld = ["rules"] if has_own else []
        # Hooks in files run beside ours, but ours would replace those of the launch line.
        given = (text.partition("=")[0].strip() for text in setup.values_of("-c", "--config"))
        if any(key.partition(".")[0] == "hooks" for key in given):
            withheld.append("hooks")
        words = {"team_mcp": f"{{{server}}}", "team_hooks": _hooks(shlex.join(setup.hook))}
        return Additions(words=words, withheld=withheld)

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        if event.get("agent_id") or not event["transcript_path"]:  # a sub-agent, or an aside
            return said
        turn = said.turn(event["turn_id"], time.time()).given(event["prompt"])
        said = records.following(said, event["transcript_path"])
        return said.with_turn(turn)._replace(conversation=event["session_id"])

    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        return rollouts.catch_up(said)

    def find_conversation(self, setup: Setup) -> str | None:
        return rollouts.conversation_told(setup.config_folder, setup.launch, setup.began_at)


def _hooks(command: str) -> str:
    """Our hook, and the hash by which Codex knows that this launch vouches for that hook alone."""
    hook = {"async": False, "command": command, "timeout": _HOOK_SECONDS, "type": "command"}
    identity = {"event_name": "user_prompt_submit", "hooks": [hook]}
    text = json.dumps(identity, ensure_ascii=False, separators=(",", ":"))
    digest = hashlib.sha256(text.encode()).hexdigest()
    handler = f'type="command",command={_toml(command)},timeout={_HOOK_SECONDS}'
    trust = (
        f'"/<session-flags>/config.toml:user_prompt_submit:0:0"={{trusted_hash="sha256:{digest}"}}'
    )
    return f"{{UserPromptSubmit=[{{hooks=[{{{handler}}}]}}],state={{{trust}}}}}"


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _layers(setup: Setup) -> list[dict[str, Any]]:
    """The user's configuration."""
    profiles = (f"{name}.config.toml" for name in setup.values_of("-p", "--profile"))
    files = [Path(setup.config_folder, name) for name in ("config.toml", *profiles)]
    given = [_parsed(text) or _as_text(text) for text in setup.values_of("-c", "--config")]
    return [*map(_read, [Path("/etc/codex/config.toml"), *files]), *given]


def _project_layers(setup: Setup) -> list[dict[str, Any]]:
    start = Path(setup.folder)
    inside = (folder for folder in (start, *start.parents) if folder.is_relative_to(setup.root))
    return [_read(folder / ".codex/config.toml") for folder in inside]


def _read(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return _parsed(file.read_text(encoding="utf-8-sig"))
    return {}


def _parsed(text: str) -> dict[str, Any]:
    import tomllib

    with suppress(ValueError):
        return tomllib.loads(text)
    return {}


def _as_text(assignment: str) -> dict[str, Any]:
    """Codex takes a value that is no TOML as text."""
    key, _, value = assignment.partition("=")
    return {key.strip(): value}


INTEGRATION: Integration = Codex()
