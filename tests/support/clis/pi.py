from tests.support.clis import FAKE_KEY, Kit

OWN_EXTENSION = """export default (pi) =>
  pi.on("input", ({ text }) => ({ action: text.includes("forbidden") ? "handled" : "continue" }))
"""


class Pi(Kit):
    seat = {"vendor": "pi", "model": "Pi", "launch": "pi"}
    saves_in = ".pi/agent/sessions"
    clear = "/new"
    lacks = {
        "permission": "permission dialog",
        "refusal": "word of a prompt that another extension has taken",
        "subagent": "subagent",
    }

    def set_up(self, rig):
        prices = {"input": 1, "output": 1, "cacheRead": 0, "cacheWrite": 0}
        provider = {"baseUrl": f"{rig.url}/v1", "api": "openai-completions", "apiKey": FAKE_KEY}
        provider["models"] = [{"id": "scripted", "cost": prices}]
        rig.configure(".pi/agent/models.json", {"providers": {"stand-in": provider}})
        chosen = {"defaultProvider": "stand-in", "defaultModel": "scripted"}
        rig.configure(".pi/agent/settings.json", chosen)
        rig.configure(".pi/agent/trust.json", dict.fromkeys(map(str, rig.trusted), True))
        if not rig.trusted:  # it asks only about a project that has settings
            rig.configure(rig.root / ".pi/settings.json", {})
        rig.env["PI_OFFLINE"] = "1"

    def add_own_hook(self, rig, command):
        rig.configure(".pi/agent/extensions/own.js", OWN_EXTENSION)


KIT = Pi()
