"""Codex. Its hooks would raise a trust dialog, and its `notify` puts each prompt in an argument
list. So it gets neither, and `follower` reads what they would tell from its rollouts."""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from team.agents import signals
from team.agents.codex import rollouts
from team.agents.protocol import Additions, Report, Setup, turn_began, turn_ended
from team.screens.quota import Quota

_LONGEST_WAIT_SECONDS = 86_460  # `team wait` may take a day; Codex would allow a tool a minute
_WINDOWS = {300: "session", 1440: "daily", 10080: "weekly"}  # by minutes


def prepare(setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
    arguments = ["-P", "-m", f"{__package__}.follower", setup.scratch]
    server = (
        f"command={_toml(sys.executable)},args={_toml(arguments)},env={{HOME={_toml(setup.home)}}},"
        f'default_tools_approval_mode="approve",tool_timeout_sec={_LONGEST_WAIT_SECONDS}'
    )
    layers = [*_layers(setup), *_project_layers(setup)]
    has_own = any(layer.get("developer_instructions") for layer in layers)
    withheld = ["rules"] if has_own else []
    return Additions(words={"team_mcp": f"{{{server}}}"}, withheld=withheld)


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def report_of(events: Iterable[rollouts.Event]) -> Report:
    """The seat's conversation is the one that last began a turn."""
    conversation = None
    said: dict[str, Any] = {}
    for event in events:
        match event.payload:
            case {"type": "task_started"}:
                conversation = event.conversation
                said |= turn_began(event.at)
            case {"type": "task_complete" | "turn_aborted"}:
                said |= turn_ended(event.payload.get("last_agent_message"), event.at)
            case {"type": "token_count"}:
                with suppress(LookupError, TypeError, ZeroDivisionError):
                    said |= _quota(event.payload.get("rate_limits") or {}, event.at)
                    said |= _context(event.payload["info"])
    return Report(conversation, said)


def _quota(limits: Mapping[str, Any], at: float) -> dict[str, Any]:
    quota = [
        Quota("openai", window, max(0, 100 - limit["used_percent"]), limit["resets_at"] - at)
        for limit in filter(None, map(limits.get, ("primary", "secondary")))
        if (window := _WINDOWS.get(limit["window_minutes"]))
    ]
    return {"quota": quota, "quota_at": at} if quota else {}


def _context(info: Mapping[str, Any]) -> dict[str, Any]:
    used = info["last_token_usage"]["total_tokens"] / info["model_context_window"]
    return {"context_used": round(100 * used, 1)}


def last_report(setup: Setup) -> float:
    return signals.in_folder(Path(setup.scratch)).turn_at or setup.began_at


def unreported(setup: Setup) -> str | None:
    """A conversation begun since the last report, known by the launch's id in its instructions."""
    for rollout in rollouts.begun_since(setup.config_folder, last_report(setup)):
        if rollout.was_told(setup.launch) and (conversation := rollout.conversation()):
            return conversation
    return None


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
