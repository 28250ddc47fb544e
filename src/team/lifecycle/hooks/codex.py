"""Codex. Its hooks would raise a trust dialog, so `notify` tells of a turn's end, and the
conversation's log, which Codex calls a rollout, tells the rest."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from team.lifecycle.hooks import SETUP_FILE, Additions, Report, Setup, turn_ended
from team.screens.quota import Quota
from team.seats import signals

# Codex appends the event, prompt and all, to the command. This takes it out of the process list.
_HIDE_EVENT = 'TEAM_EVENT=$6 exec "$1" "$2" "$3" "$4" "$5"'
_LONGEST_WAIT_SECONDS = 86_460  # `team wait` may take a day; Codex would allow a tool a minute
_WINDOWS = {300: "session", 1440: "daily", 10080: "weekly"}  # by minutes
_OPENING_LINES = 20
_TAIL_BYTES = 1 << 20


def prepare(setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
    program, *arguments = setup.server
    server = (
        f"command={_toml(program)},args={_toml(arguments)},env={{HOME={_toml(setup.home)}}},"
        f'default_tools_approval_mode="approve",tool_timeout_sec={_LONGEST_WAIT_SECONDS}'
    )
    notify = ["/bin/sh", "-c", _HIDE_EVENT, "team", *setup.hook]
    words = {"team_mcp": f"{{{server}}}", "team_hook": _toml(notify)}
    layers = [*_layers(setup, setup.config_folder), *_project_layers(setup)]
    has_own = any(layer.get("developer_instructions") for layer in layers)
    return Additions(words=words, withheld=["rules"] * has_own)


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def hear(setup: Setup, event: Mapping[str, Any]) -> Report:
    thread = event["thread-id"]
    rollout = next(_rollouts(_config_folder(), thread), None)
    if rollout is None or not _is_the_users(rollout):
        return Report()  # a sub-agent's thread, or the hidden one that writes titles
    said = turn_ended(event.get("last-assistant-message"))
    with suppress(LookupError, TypeError, ValueError):
        said |= _usage(rollout, time.time())
    return Report(thread, said)


def _usage(rollout: Path, now: float) -> dict[str, Any]:
    with rollout.open("rb") as file:
        file.seek(max(0, rollout.stat().st_size - _TAIL_BYTES))
        counts = [line for line in file if b'"payload":{"type":"token_count"' in line]
    count = json.loads(counts[-1])["payload"]
    tokens, room = count["info"]["last_token_usage"], count["info"]["model_context_window"]
    limits = count.get("rate_limits") or {}
    quota = [
        Quota("openai", window, max(0, 100 - limit["used_percent"]), limit["resets_at"] - now)
        for limit in filter(None, map(limits.get, ("primary", "secondary")))
        if (window := _WINDOWS.get(limit["window_minutes"]))
    ]
    said = {"context_used": round(100 * tokens["total_tokens"] / room, 1)}
    return said | ({"quota": quota, "quota_at": now} if quota else {})


def pass_on(setup: Setup, event: str) -> None:
    commands = [layer["notify"] for layer in _layers(setup, _config_folder()) if "notify" in layer]
    if commands and commands[-1]:
        os.execvp(commands[-1][0], [*commands[-1], event])


def unreported(setup: Setup) -> str | None:
    """A conversation begun since the last report, known by the launch's id in its instructions."""
    scratch = Path(setup.scratch)
    since = signals.in_folder(scratch).turn_at or (scratch / SETUP_FILE).stat().st_mtime
    changed = ((path.stat().st_mtime, path) for path in _rollouts(setup.config_folder))
    for _, rollout in sorted((each for each in changed if each[0] > since), reverse=True):
        told = (entry for entry in _opening(rollout) if entry.get("role") == "developer")
        if _is_the_users(rollout) and any(setup.launch in str(entry) for entry in told):
            return str(next(_opening(rollout))["id"])
    return None


def _config_folder() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def _rollouts(config_folder: str, thread: str = "") -> Iterator[Path]:
    return Path(config_folder).glob(f"sessions/*/*/*/rollout-*{thread}.jsonl")


def _opening(rollout: Path) -> Iterator[dict[str, Any]]:
    with rollout.open("rb") as file, suppress(ValueError):  # a kill can cut the last line
        yield from (json.loads(line)["payload"] for line in islice(file, _OPENING_LINES))


def _is_the_users(rollout: Path) -> bool:
    """A sub-agent's source is an object."""
    return isinstance(next(_opening(rollout), {}).get("source"), str)


def _layers(setup: Setup, config_folder: str) -> list[dict[str, Any]]:
    """The user's configuration. A later layer wins."""
    profiles = (f"{name}.config.toml" for name in setup.values_of("-p", "--profile"))
    files = [Path(config_folder, name) for name in ("config.toml", *profiles)]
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
