"""The user's own configuration of OpenCode, which is only ever read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from team.agents.protocol import AWS_KEYS, Startup
from team.launch_line import values_of

# Any other provider's key is named after it, as `GROQ_API_KEY` is.
_KEYS_BY_PROVIDER = {
    "amazon-bedrock": AWS_KEYS,
    "google": ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"),
    "google-vertex": ("GOOGLE_APPLICATION_CREDENTIALS",),
    "google-vertex-anthropic": ("GOOGLE_APPLICATION_CREDENTIALS",),
    "github-copilot": ("GITHUB_TOKEN",),
    "huggingface": ("HF_TOKEN",),
}
_LIKELY_PROVIDERS = ("anthropic", "openai", "openrouter", "google", "opencode")


def keys_in_use(startup: Startup) -> Iterator[str]:
    """The variables that hold its account's key.

    What its configuration asks for, and the key of its model's provider.

    With no model named it takes any provider that has a key. A saved login outranks a key.
    """
    variables = startup.variables
    home = Path(variables.get("HOME") or Path.home())
    start = Path(startup.folder)
    own = Path(variables.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    folders = [own, *reversed(start.parents), start, start / ".opencode"]
    folders += map(Path, filter(None, [variables.get("OPENCODE_CONFIG_DIR")]))
    files = [Path(each, f"opencode.{kind}") for each in folders for kind in ("json", "jsonc")]
    files.insert(2, Path(variables.get("OPENCODE_CONFIG", "")))
    text = _text_of(files) + variables.get("OPENCODE_CONFIG_CONTENT", "")
    text = re.sub(r"(?m)^\s*//.*", "", text)
    yield from re.findall(r'"(?:apiKey|baseURL|model)"\s*:\s*"[^"{]*\{env:(\w+)\}', text)
    yield "OPENCODE_AUTH_CONTENT"
    models = re.findall(r'"model"\s*:\s*"([^"]+)', text)
    models += values_of(startup.words, ("-m", "--model"))
    data = Path(variables.get("XDG_DATA_HOME") or home / ".local/share")
    logins = _text_of([data / "opencode/auth.json"])
    for provider in [models[-1].partition("/")[0]] if models else _LIKELY_PROVIDERS:
        if f'"{provider}"' not in logins:
            usual = f"{provider.upper().replace('-', '_')}_API_KEY"
            yield from _KEYS_BY_PROVIDER.get(provider, [usual])


def _text_of(files: Sequence[Path]) -> str:
    texts = []
    for file in files:
        with suppress(OSError, ValueError):
            texts.append(file.read_text(errors="replace"))
    return "\n".join(texts)
