import shlex

from tests.support.clis import Kit


class Copilot(Kit):
    seat = {"vendor": "github", "model": "Claude Sonnet", "launch": "copilot"}
    saves_in = ".copilot/session-state"
    lacks = {
        "empty_answer": "empty answer: it ends such a turn with an error",
        "cost": "cost in money",
        "halt": "hook that ends a turn",
    }

    def set_up(self, rig):
        rig.configure(".copilot/config.json", {"trustedFolders": list(map(str, rig.trusted))})
        rig.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{rig.url}/v1",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            # It unpacks 200 MB of itself there, which takes longer than most tests.
            "COPILOT_CACHE_HOME": str(self.packages / "node_modules/.cache/copilot"),
        }

    def add_own_hook(self, rig, command):
        block = shlex.quote('{"decision": "block", "reason": "no fruit here"}')
        hooks = {"userPromptSubmitted": [{"type": "command", "bash": f"{command} || echo {block}"}]}
        rig.configure(".copilot/hooks/own.json", {"version": 1, "hooks": hooks})


KIT = Copilot()
