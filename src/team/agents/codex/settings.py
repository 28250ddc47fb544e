"""The user's own configuration of Codex, which is only ever read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from team.agents.protocol import AWS_KEYS, Startup
from team.launch_line import values_of

Table = dict[str, Any]


def of_user(config_folder: str, words: Sequence[str]) -> Table:
    """The settings in force.

    The machine's file, the user's, the chosen profile and the line's `-c`; the last one wins.
    """
    profiles = (f"{name}.config.toml" for name in values_of(words, ("-p", "--profile")))
    files = [Path(config_folder, name) for name in ("config.toml", *profiles)]
    given = [_parsed(text) or _as_text(text) for text in values_of(words, ("-c", "--config"))]
    settings: Table = {}
    for layer in (*map(_read, [Path("/etc/codex/config.toml"), *files]), *given):
        settings = _merged(settings, layer)
    return settings


def of_project(folder: str, root: str) -> list[Table]:
    start = Path(folder)
    inside = (each for each in (start, *start.parents) if each.is_relative_to(root))
    return [_read(each / ".codex/config.toml") for each in inside]


def writable_roots(settings: Table, config_folder: str) -> list[str]:
    """The folders that the user lets its sandbox write to.

    Codex takes a relative one in a file from that file's folder.
    """
    roots = _table(settings, "sandbox_workspace_write").get("writable_roots")
    listed = map(str, roots) if isinstance(roots, list) else ()
    return [root if root.startswith("~") else str(Path(config_folder, root)) for root in listed]


def keys_in_use(startup: Startup) -> Iterator[str]:
    """The variables that hold its account's key.

    With its own provider it signs in by its saved login, whatever `OPENAI_API_KEY` holds.
    """
    settings = of_user(startup.config_folder, startup.words)
    name = "oss" if "--oss" in startup.words else str(settings.get("model_provider", "openai"))
    provider = _table(settings, "model_providers", name)
    yield from map(str, _table(provider, "env_http_headers").values())
    if "env_key" in provider:
        yield str(provider["env_key"])
    elif name.startswith("amazon-bedrock"):
        yield from AWS_KEYS
    elif name == "openai" or provider.get("requires_openai_auth"):
        yield from ("CODEX_ACCESS_TOKEN", "OPENAI_IDENTITY_TOKEN_FILE")


def _table(settings: Table, *keys: str) -> Table:
    for key in keys:
        settings = inner if isinstance(inner := settings.get(key), dict) else {}
    return settings


def _merged(lower: Table, upper: Table) -> Table:
    return lower | {
        key: _merged(_table(lower, key), value) if isinstance(value, dict) else value
        for key, value in upper.items()
    }


def _read(file: Path) -> Table:
    with suppress(OSError, ValueError):
        return _parsed(file.read_text(encoding="utf-8-sig"))
    return {}


def _parsed(text: str) -> Table:
    import tomllib

    with suppress(ValueError):
        return tomllib.loads(text)
    return {}


def _as_text(assignment: str) -> Table:
    """Codex takes a value that is no TOML as text."""
    path, _, value = assignment.partition("=")
    key, dot, rest = path.strip().partition(".")
    return {key: _as_text(f"{rest}={value}") if dot else value.strip()}
