import hashlib
import json

from tests.support.clis import FAKE_KEY, PACKAGES, Kit, claude_style_hooks


class Codex(Kit):
    seat = {"vendor": "openai", "model": "GPT Astra", "launch": "codex"}
    saves_in = ".codex/sessions"
    packages = PACKAGES
    is_slow = False
    resumes_with_new_rules = False
    lacks = {
        "cause": "record of why a hook refused a prompt",
        "cost": "cost in money",
        "halt": "hook that ends a turn",
        "aside_tokens": "record of the tokens of a title's request",
    }

    def set_up(self, rig):
        rig.configure(".codex/auth.json", {"OPENAI_API_KEY": FAKE_KEY})
        lines = [
            'model_provider = "stand-in"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "[model_providers.stand-in]",
            f'name = "stand-in"\nbase_url = "{rig.url}/v1"\nwire_api = "responses"',
            *(f'[projects."{folder}"]\ntrust_level = "trusted"' for folder in rig.trusted),
        ]
        rig.configure(".codex/config.toml", "\n".join(lines) + "\n")

    def add_own_hook(self, rig, command):
        rig.configure(".codex/hooks.json", claude_style_hooks(command, "UserPromptSubmit", "Stop"))
        for event in ("user_prompt_submit", "stop"):
            hook = {"async": False, "command": command, "timeout": 15_000, "type": "command"}
            identity = json.dumps({"event_name": event, "hooks": [hook]}, separators=(",", ":"))
            key = f"{rig.home}/.codex/hooks.json:{event}:0:0"
            digest = hashlib.sha256(identity.encode()).hexdigest()
            with open(rig.home / ".codex/config.toml", "a") as config:
                config.write(f'[hooks.state."{key}"]\ntrusted_hash = "sha256:{digest}"\n')


KIT = Codex()
