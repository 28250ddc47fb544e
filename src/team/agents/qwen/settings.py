"""The user's own settings of Qwen Code, which are only ever read."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from team.agents.protocol import Startup, first_setting, read_settings
from team.launch_line import values_of

_KEYS_BY_METHOD = {
    "openai": ("OPENAI_API_KEY",),
    "openai-responses": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "gemini": ("GEMINI_API_KEY",),
    "vertex-ai": ("GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"),
}
_METHODS_BY_VARIABLE = {
    "OPENAI_BASE_URL": "openai",
    "ANTHROPIC_BASE_URL": "anthropic",
    "GEMINI_MODEL": "gemini",
    "GOOGLE_MODEL": "vertex-ai",
}


def system_defaults(variables: Mapping[str, str]) -> dict[str, Any]:
    """The layer that a launch's own file stands in for, and so must hold whole."""
    is_mac = sys.platform == "darwin"
    folder = Path("/Library/Application Support/QwenCode" if is_mac else "/etc/qwen-code")
    if system := variables.get("QWEN_CODE_SYSTEM_SETTINGS_PATH"):
        folder = Path(system).parent
    file = Path(variables.get("QWEN_CODE_SYSTEM_DEFAULTS_PATH") or folder / "system-defaults.json")
    return dict(read_settings(file)) if file.exists() else {}


def keys_in_use(startup: Startup) -> Iterator[str]:
    """What its model's entry names, or else the key of the chosen way to sign in."""
    words, variables = startup.words, startup.variables
    suggested = (method for name, method in _METHODS_BY_VARIABLE.items() if name in variables)
    chosen = _setting(startup, "security", "auth", "selectedType") or next(suggested, "")
    method = [str(chosen), *values_of(words, ["--auth-type"])][-1]
    model = [_setting(startup, "model", "name"), *values_of(words, ["--model", "-m"])][-1]
    entry = {}
    with suppress(TypeError, LookupError, StopIteration):
        entry = next(e for e in _setting(startup, "modelProviders", method) if e["id"] == model)
    yield from re.findall(r"\$\{?(\w+)", json.dumps([entry, _setting(startup, "security", "auth")]))
    if "envKey" in entry:
        yield str(entry["envKey"])
    elif not values_of(words, ["--openai-api-key"]):
        yield from _KEYS_BY_METHOD.get(method, ())


def _setting(startup: Startup, *keys: str) -> Any:
    """The project's value, else the user's."""
    folders = (Path(startup.folder, ".qwen"), Path(startup.config_folder))
    return first_setting((folder / "settings.json" for folder in folders), keys)
