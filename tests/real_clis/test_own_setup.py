"""What the user has set up for a CLI keeps working beside what a launch adds."""

import json

import pytest

from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli


def command(text):
    return {"type": "command", "command": text}


def test_claude_codes_status_line_and_hooks(make_rig):
    rig = make_rig("claude-code")
    own = {
        "statusLine": command("grep -q session_id && echo my own line"),
        "hooks": {"Stop": [{"hooks": [command("touch stopped")]}]},
    }
    rig.configure(".claude/settings.json", own)
    rig.up("lead", real_seat("ada", "claude-code"))
    rig.ask("ada", "hello")
    wait_for(lambda: "my own line" in rig.screen("ada") and (rig.root / "stopped").exists())
    wait_for(lambda: rig.team("usage", "--json").json["seats"][1]["cost_usd"])


def test_claude_codes_flags(make_rig):
    rig = make_rig("claude-code")
    rig.configure("own.json", {"statusLine": command("echo my own line")})
    flags = "--settings ~/own.json --append-system-prompt Quinces --allowedTools 'Bash(touch *)'"
    rig.up("lead", real_seat("ada", "claude-code", launch=f"claude {flags}"))
    path = rig.turn("Read your rules in").prompt.split()[4]
    assert rig.ask("ada", f"call Read {json.dumps({'file_path': path})}")
    assert "Rules for ada" in rig.turns()[-1].result
    rig.ask("ada", "run `touch marker`")
    assert (rig.root / "marker").exists() and "Quinces" in rig.turns()[-1].request
    wait_for(lambda: "my own line" in rig.screen("ada"))


def test_codexs_notify_and_instructions(make_rig):
    rig = make_rig("codex")
    heard = rig.base / "heard"
    notify = json.dumps(["sh", "-c", f'echo "$0" >> {heard}'])
    rest = (rig.home / ".codex/config.toml").read_text()
    own = f'notify = {notify}\ndeveloper_instructions = "Quinces"\n'
    rig.configure(".codex/config.toml", own + rest)
    rig.up("lead", real_seat("ada", "codex"))
    assert rig.ask("ada", 'say "**apricots**"') == "**apricots**"
    request = rig.turn("apricots").request
    assert "Quinces" in request and "Read your rules in" in request
    wait_for(lambda: heard.exists() and '"**apricots**"}' in heard.read_text())


@pytest.mark.slow
def test_opencodes_configuration(make_rig):
    rig = make_rig("opencode")
    rig.configure("own.md", "Quinces")
    rig.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"instructions": [str(rig.home / "own.md")]})
    rig.up("lead", real_seat("ada", "opencode", env=["OPENCODE_CONFIG_CONTENT"]))
    rig.ask("ada", "hello")
    turn = rig.turn("hello")
    assert "Quinces" in turn.request and "Rules for ada" in turn.request
    assert "team_send" in turn.tools
