"""The user's own settings of Claude Code, which are only ever read."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from team.agents.protocol import AWS_KEYS, Startup
from team.launch_line import values_of

_KEYS_BY_SWITCH = {
    "CLAUDE_CODE_USE_BEDROCK": AWS_KEYS,
    "CLAUDE_CODE_USE_MANTLE": AWS_KEYS,
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": (*AWS_KEYS, "ANTHROPIC_AWS_API_KEY"),
    "CLAUDE_CODE_USE_VERTEX": ("GOOGLE_APPLICATION_CREDENTIALS",),
    "CLAUDE_CODE_USE_FOUNDRY": (
        "ANTHROPIC_FOUNDRY_API_KEY",
        "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
        "AZURE_CLIENT_SECRET",
    ),
}
_OWN_KEYS = (
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "ANTHROPIC_IDENTITY_TOKEN",
    "ANTHROPIC_IDENTITY_TOKEN_FILE",
)
_WITH_ANY_PROVIDER = (
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_CLIENT_KEY",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
)
_SYNONYMS = {"control": "ctrl", "meta": "alt", "opt": "alt", "option": "alt", "return": "enter"}
_PRESSABLE = r"(?:(?:alt|ctrl|shift)\+)?enter|ctrl\+[a-z]"


def files(folder: str, config_folder: str, words: Sequence[str]) -> list[Path]:
    """The settings files in force, the strongest first."""
    sources = {
        "local": Path(folder, ".claude/settings.local.json"),
        "project": Path(folder, ".claude/settings.json"),
        "user": Path(config_folder, "settings.json"),
    }
    chosen = values_of(words, ["--setting-sources"])
    return [file for name, file in sources.items() if not chosen or name in chosen[-1].split(",")]


def tables(key: str, folder: str, config_folder: str, words: Sequence[str]) -> list[dict[str, Any]]:
    """What each of those files has under `key`."""
    found = []
    for file in files(folder, config_folder, words):
        with suppress(OSError, ValueError, LookupError, TypeError):
            found.append(dict(json.loads(file.read_bytes())[key]))
    return found


def keys_in_use(startup: Startup) -> Iterator[str]:
    """The variables that hold its account's key.

    A variable in its settings takes the place of the shell's.
    """
    own: dict[str, Any] = {}
    for table in tables("env", startup.folder, startup.config_folder, startup.words):
        own = table | own
    variables = {**startup.variables, **own}
    switches = [name for name in _KEYS_BY_SWITCH if _is_on(variables.get(name))]
    keys = [key for name in switches for key in _KEYS_BY_SWITCH[name]] or _OWN_KEYS
    return (key for key in (*keys, *_WITH_ANY_PROVIDER) if key not in own)


def submit_key(config_folder: str) -> str | None:
    """Claude Code reloads its key bindings as they change, and so do we."""
    actions = {"enter": "chat:submit"}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for block in json.loads(Path(config_folder, "keybindings.json").read_bytes())["bindings"]:
            if block["context"] == "Chat":
                actions |= {_spelling(key): action for key, action in block["bindings"].items()}
    keys = (key for key, action in actions.items() if action == "chat:submit")
    return next((key for key in keys if re.fullmatch(_PRESSABLE, key)), None)


def _spelling(key: str) -> str:
    return "+".join(_SYNONYMS.get(part, part) for part in key.lower().split("+"))


def _is_on(value: object) -> bool:
    return str(value).strip().lower() in ("1", "true", "yes", "on")
