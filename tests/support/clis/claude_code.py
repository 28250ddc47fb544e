from tests.support.clis import FAKE_KEY, PACKAGES, Kit, claude_style_hooks


class ClaudeCode(Kit):
    seat = {"vendor": "anthropic", "model": "Claude Sonnet", "launch": "claude"}
    saves_in = ".claude/projects"
    packages = PACKAGES
    is_slow = False
    lacks = {
        "aside_tokens": "record of the tokens of a title's request",
    }

    def set_up(self, rig):
        projects = {str(folder): {"hasTrustDialogAccepted": True} for folder in rig.trusted}
        answered = {"hasCompletedOnboarding": True, "hasSeenAutoDefaultNudge": True}
        rig.configure(".claude.json", answered | {"projects": projects})
        variables = {
            "ANTHROPIC_BASE_URL": rig.url,
            "CLAUDE_CODE_OAUTH_TOKEN": FAKE_KEY,  # only a subscriber is told of rate limits
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        settings = {"env": variables, "permissions": {"defaultMode": "default"}}
        rig.configure(".claude/settings.json", settings)

    def add_own_hook(self, rig, command):
        rig.configure(
            ".claude/settings.json", claude_style_hooks(command, "UserPromptSubmit", "Stop")
        )


KIT = ClaudeCode()
