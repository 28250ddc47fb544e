from tests.support.clis import FAKE_KEY, PACKAGES, Kit, claude_style_hooks


class Gemini(Kit):
    seat = {"vendor": "google", "model": "Gemini Pro", "launch": "gemini"}
    saves_in = ".gemini/tmp"
    packages = PACKAGES
    resumes_with_new_rules = False
    lacks = {
        "tools": "MCP server for one launch",
        "empty_answer": "empty answer: it asks again until the model says something",
        "cost": "cost in money",
        "aside_tokens": "record of the tokens of a title's request",
    }

    def set_up(self, rig):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        rig.configure(".gemini/settings.json", settings)
        trust = dict.fromkeys(map(str, rig.trusted), "TRUST_FOLDER")
        rig.configure(".gemini/trustedFolders.json", trust)
        variables = f"GEMINI_API_KEY={FAKE_KEY}\nGOOGLE_GEMINI_BASE_URL={rig.url}\n"
        rig.configure(".gemini/.env", variables)

    def add_own_hook(self, rig, command):
        rig.configure(".gemini/settings.json", claude_style_hooks(command, "BeforeAgent"))


KIT = Gemini()
