"""A seat starts as its line would by hand, whatever the user or their organisation has set up."""

import json
import re
import subprocess

import pytest

from tests.support.clis import FAKE_KEY, kits
from tests.support.real_clis import need, real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli

IN_WORKTREES = {
    "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"],
    "workspace": {"path": "../tasks/{task}", "base": "main"},
}


def prepend_to_codex(rig, text):
    rig.configure(".codex/config.toml", text + "\n" + (rig.home / ".codex/config.toml").read_text())


def test_a_gateway_is_reached_with_its_token_or_not_at_all(make_rig):
    rig = make_rig("claude-code")
    own = json.loads((rig.home / ".claude/settings.json").read_text())["env"]
    rig.configure(".claude/settings.json", {"env": {}})
    rig.env |= own | {"ANTHROPIC_AUTH_TOKEN": FAKE_KEY}
    del rig.env["CLAUDE_CODE_OAUTH_TOKEN"]
    ada = real_seat("ada", "claude-code", model="Claude Opus")
    rig.declare("lead", ada)
    refused = rig.team("up")
    assert "ada: left out: " in refused.out and "`env: [ANTHROPIC_AUTH_TOKEN]`" in refused.out
    assert refused.code == 1 and FAKE_KEY not in refused.session + rig.log
    rig.up("lead", ada | {"env": ["ANTHROPIC_AUTH_TOKEN"]})
    assert rig.ask("ada", 'say "quinces"') == "quinces"


@pytest.mark.parametrize(
    "cli",
    ["codex", *(pytest.param(cli, marks=pytest.mark.slow) for cli in kits() if cli != "codex")],
)
def test_tools_have_the_seats_variables(rig, cli):
    need(cli, "tools")
    rig.env |= {"SSH_AUTH_SOCK": "/agent", "NAMED": "yes", "UNNAMED": "no"}
    setup = ['echo "$SSH_AUTH_SOCK $NAMED $OWN $UNNAMED" > seen']
    lead = real_seat("lead", cli, env=["NAMED"])
    lead["launch"] = f"env OWN=line {lead['launch']}" + " --no-daemon" * (cli == "codex")
    rig.up(lead, **IN_WORKTREES | {"workspace": IN_WORKTREES["workspace"] | {"setup": setup}})
    rig.ask("lead", 'call worktree_new {"task": "a"}')
    assert "created" in rig.turns("worktree_new")[-1].result
    assert (rig.tasks / "a/seen").read_text() == "/agent yes line \n"


@pytest.mark.slow
def test_a_seat_starts_while_codex_runs_a_command_in_the_lobby(make_rig):
    rig = make_rig("codex")
    # Killed in mid-command, the sandbox would leave its mount points in the machine's /tmp.
    prepend_to_codex(rig, "sandbox_workspace_write.exclude_slash_tmp = true")
    rig.up("lead", real_seat("ada", "codex"), **IN_WORKTREES)
    rig.tell("ada", "run in the sandbox `touch ~/Code/tasks/begun; sleep 600`")
    wait_for((rig.tasks / "begun").exists)
    restarted = rig.team("restart", "lead")
    assert restarted.code == 0, restarted.session


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "seat", "writable"),
    [
        ('sandbox_workspace_write.writable_roots = ["~/own"]', {}, ["own", "Code/tasks"]),
        ('default_permissions = ":workspace"', {}, ["Code/tasks"]),
        ('default_permissions = ":read-only"', {}, []),
        ('sandbox_mode = "read-only"', {}, []),
        ("", {"launch": "codex -p careful"}, []),
        ("", {"launch": "codex -s read-only", "permissions": "unattended"}, []),
        (
            "",
            {"launch": "codex --yolo", "permissions": "unattended"},
            ["own", "Code/tasks", "Code"],
        ),
    ],
)
def test_codexs_sandbox_gains_the_worktrees_and_nothing_else(make_rig, settings, seat, writable):
    rig = make_rig("codex", parent="/var/tmp")
    (rig.home / "own").mkdir()
    rig.configure(".codex/careful.config.toml", 'sandbox_mode = "read-only"\n')
    prepend_to_codex(rig, settings)
    rig.up("lead", real_seat("ada", "codex", **seat), **IN_WORKTREES)
    folders = ["own", "Code/tasks", "Code"]
    rig.ask("ada", f"run in the sandbox `touch {' '.join(f'~/{each}/x' for each in folders)}`")
    assert [folder for folder in folders if (rig.home / folder / "x").exists()] == writable


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "content", "lacks"),
    [
        ("managed-mcp.json", {"mcpServers": {}}, ["--mcp-config"]),
        ("managed-settings.json", {"disableSideloadFlags": True}, ["--mcp-config", "--plugin-dir"]),
    ],
)
def test_claude_code_starts_without_what_its_organisation_forbids(make_rig, file, content, lacks):
    if subprocess.run("unshare --mount true", shell=True, capture_output=True).returncode:
        pytest.skip("managed settings are in /etc, and need a mount namespace")
    rig = make_rig("claude-code")
    rig.configure(f"managed/{file}", content)
    own_etc = 'mount -t tmpfs none /etc && cp -r ~/managed /etc/claude-code && exec claude "$@"'
    rig.program("managed", f"#!/bin/sh\nexec unshare --mount sh -c '{own_etc}' sh \"$@\"\n")
    up = rig.up("lead", real_seat("ada", "claude-code", launch="managed"))
    assert re.findall(r"ada: .* forbid (\S+); it starts without", up.err) == lacks
    assert rig.ask("ada", 'say "quinces"') == "quinces"
    assert rig.team("down").code == 0 and rig.team("audit").code == 0


@pytest.mark.slow
def test_claude_code_waits_past_its_limit_for_a_silent_tool(make_rig):
    rig = make_rig("claude-code")
    line = "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=1000 claude"
    rig.up(real_seat("lead", "claude-code", launch=line), "busy")
    rig.tell("busy", "work 40")
    rig.tell("lead", 'call wait {"seat": ["busy"]}')
    (answered,) = wait_for(lambda: [turn for turn in rig.turns("call wait") if turn.result], 90)
    assert "team.wait" in answered.result


@pytest.mark.slow
def test_gemini_sends_without_a_dialog_and_keeps_the_users_policies(make_rig):
    rig = make_rig("gemini")
    rule = 'toolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "allow"'
    rig.configure(".gemini/policies/own.toml", f"[[rule]]\n{rule}\npriority = 100\n")
    rig.up("lead", real_seat("ada", "gemini"))
    rig.ask("ada", "run `team send lead quinces`")
    wait_for(lambda: "quinces" in rig.screen("lead"))
    rig.ask("ada", "run `touch marker`")
    assert (rig.root / "marker").exists()
    rig.tell("ada", "run `team send lead hello; mkdir other`")
    rig.until("ada", "permission")


@pytest.mark.slow
@pytest.mark.parametrize("has_browser", [True, False])
def test_gemini_reads_login_while_it_waits_for_a_person_to_sign_in(make_rig, has_browser):
    rig = make_rig("gemini")
    account = {"security": {"auth": {"selectedType": "oauth-personal"}}}
    rig.configure(".gemini/settings.json", account)
    for opener in ("xdg-open", "open"):
        rig.program(opener, "#!/bin/sh\n")
    variable = "DISPLAY=none" if has_browser else "NO_BROWSER=true"
    rig.declare("lead", real_seat("ada", "gemini", launch=f"{variable} gemini"))
    rig.start("up").expect("ada is waiting at login")
    if has_browser:
        rig.press_at_dialog("ada", "Enter", until=lambda: "navigate to:" in rig.screen("ada"))
    rig.until("ada", "login")
