from tests.support.clis import FAKE_KEY, Kit, claude_style_hooks


class Qwen(Kit):
    seat = {"vendor": "alibaba", "model": "Qwen Coder Plus", "launch": "qwen"}
    saves_in = ".qwen/projects"
    lacks = {
        "cause": "record of why a hook refused a prompt",
        "empty_answer": "empty answer: it asks again until the model says something",
        "halt": "hook that ends a turn",
        "cost": "cost in money",
    }

    def set_up(self, rig):
        settings = {
            "security": {"auth": {"selectedType": "openai"}, "folderTrust": {"enabled": True}},
            "tools": {"approvalMode": "default", "useRipgrep": False},
            "permissions": {"allow": ["agent"]},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "memory": {"enableManagedAutoMemory": False},  # its requests would quote each prompt
        }
        trust = dict.fromkeys(map(str, rig.trusted), "TRUST_FOLDER")
        rig.configure(".qwen/settings.json", settings)
        rig.configure(".qwen/trustedFolders.json", trust)
        rig.configure(".qwen/.env", f"OPENAI_API_KEY={FAKE_KEY}\n")
        rig.env |= {"OPENAI_BASE_URL": f"{rig.url}/v1", "OPENAI_MODEL": "qwen3-coder-plus"}

    def add_own_hook(self, rig, command):
        hooks = claude_style_hooks(command, "UserPromptSubmit", "Stop")
        rig.configure(".qwen/settings.json", hooks)


KIT = Qwen()
