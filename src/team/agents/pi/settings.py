"""The user's own settings of Pi, which are only ever read."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from team.agents.protocol import AWS_KEYS, Startup, read_settings
from team.launch_line import values_of

# Any other provider's key is named after it, as `GROQ_API_KEY` is.
_KEYS_BY_PROVIDER = {
    "amazon-bedrock": AWS_KEYS,
    "anthropic": (
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"),
        "ANTHROPIC_IDENTITY_TOKEN_FILE",
    ),
    "azure": ("AZURE_OPENAI_API_KEY",),
    "azure-openai-responses": ("AZURE_OPENAI_API_KEY",),
    "cloudflare-ai-gateway": ("CLOUDFLARE_API_KEY",),
    "cloudflare-workers-ai": ("CLOUDFLARE_API_KEY",),
    "github-copilot": ("COPILOT_GITHUB_TOKEN",),
    "google": ("GEMINI_API_KEY",),
    "google-vertex": ("GOOGLE_CLOUD_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"),
    "huggingface": ("HF_TOKEN",),
    "kimi-coding": ("KIMI_API_KEY",),
    "moonshotai": ("MOONSHOT_API_KEY",),
    "moonshotai-cn": ("MOONSHOT_API_KEY",),
    "opencode-go": ("OPENCODE_API_KEY",),
    "vercel-ai-gateway": ("AI_GATEWAY_API_KEY",),
}
_LIKELY_PROVIDERS = ("anthropic", "openai", "google", "openrouter")


def keys_in_use(startup: Startup) -> Iterator[str]:
    """What its files ask for, and the key of its provider. A saved login outranks that key.

    With no provider named it takes any that has a key.
    """
    folder = Path(
        startup.folder, *values_of(startup.words, ["--agent-dir"])[-1:] or [startup.config_folder]
    )
    logins, own = _table(folder / "auth.json"), _table(folder / "models.json").get("providers", {})
    named = _provider(startup, folder)
    for provider in [named] if named else [*own, *_LIKELY_PROVIDERS]:
        entries = [each[provider] for each in (logins, own) if provider in each]
        yield from re.findall(r"\$\{?(\w+)", json.dumps(entries))
        if provider not in logins and not values_of(startup.words, ["--api-key"]):
            usual = f"{provider.upper().replace('-', '_')}_API_KEY"
            yield from _KEYS_BY_PROVIDER.get(provider, [usual])


def _provider(startup: Startup, folder: Path) -> str | None:
    if given := values_of(startup.words, ["--provider"]):
        return given[-1]
    if models := values_of(startup.words, ["--model"]):
        return models[-1].partition("/")[0] if "/" in models[-1] else None
    files = (Path(startup.folder, ".pi/settings.json"), folder / "settings.json")
    saved = (_table(file).get("defaultProvider") for file in files)
    return next((each for each in saved if isinstance(each, str)), None)


def _table(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(read_settings(file))
    return {}
