"""The user's own settings of Gemini CLI, which are only ever read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from team.agents.protocol import Startup, first_setting

_KEYS_BY_METHOD = {
    "gemini-api-key": ("GEMINI_API_KEY",),
    "gateway": ("GEMINI_API_KEY",),
    "vertex-ai": ("GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"),
    "oauth-personal": ("GOOGLE_CLOUD_ACCESS_TOKEN",),
}


def keys_in_use(startup: Startup) -> Sequence[str]:
    """The variables that hold its account's key.

    Those of the chosen way to sign in; with none chosen, of the one that variables suggest.
    """
    is_vertex = startup.variables.get("GOOGLE_GENAI_USE_VERTEXAI") == "true"
    chosen = _setting(startup.folder, startup.config_folder, "security", "auth", "selectedType")
    method = chosen or ("vertex-ai" if is_vertex else "gemini-api-key")
    return (*_KEYS_BY_METHOD.get(str(method), ()), "GEMINI_CLI_CUSTOM_HEADERS")


def policies(config_folder: str) -> list[str]:
    """Where the user's policies are. A project's own list is left to its trust question."""
    listed = _setting(config_folder, config_folder, "policyPaths")
    paths = list(map(str, listed)) if isinstance(listed, list) else []
    return paths or [str(Path(config_folder, ".gemini/policies"))]


def has_project_policies(folder: str, config_folder: str) -> bool:
    return folder != config_folder and _setting(folder, folder, "policyPaths") is not None


def _setting(folder: str, config_folder: str, *keys: str) -> Any:
    """The project's value, else the user's."""
    files = (Path(parent, ".gemini/settings.json") for parent in (folder, config_folder))
    return first_setting(files, keys)
