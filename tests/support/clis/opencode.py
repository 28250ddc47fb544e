from tests.support.clis import FAKE_KEY, PACKAGES, Kit

OWN_PLUGIN = """export const Own = async () => ({
  "chat.message": async (_, { parts }) => {
    if (parts.some((part) => part.text?.includes("forbidden"))) throw new Error("no fruit here")
  },
})
"""


class OpenCode(Kit):
    seat = {"vendor": "opencode", "model": "OpenCode", "launch": "opencode"}
    saves_in = ".local/share/opencode"
    packages = PACKAGES
    clear = "/new"
    lacks = {
        "trust": "trust dialog",
        "refusal": "word of a prompt that another plugin has refused",
        "conversation_file": "file for each conversation: they are rows of one database",
        "aside_tokens": "record of the tokens of a title's request",
    }

    def set_up(self, rig):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{rig.url}/v1", "apiKey": FAKE_KEY},
            "models": {"scripted": {"cost": {"input": 1, "output": 1}}},
        }
        settings = {"model": "stand-in/scripted", "provider": {"stand-in": provider}}
        settings |= {"permission": {"bash": "ask"}, "autoupdate": False}
        rig.configure(".config/opencode/opencode.json", settings)

    def add_own_hook(self, rig, command):
        rig.configure(".config/opencode/plugin/own.js", OWN_PLUGIN)


KIT = OpenCode()
