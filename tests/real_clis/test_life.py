"""From `init` to `down`. A practice seat leads, so that the watch's nudges go to it."""

import json
import time

import pytest
import yaml

from team.agents import profiles, tracking
from tests.support.real_clis import need, real_seat
from tests.support.sandbox import ROOMY_MACHINE, wait_for

pytestmark = pytest.mark.real_cli


@pytest.mark.slow
def test_the_seat_that_init_writes_runs_as_it_is(rig, cli):
    assert rig.team("init").code == 0
    seat, _ = yaml.safe_load(rig.file.read_text())["seats"]
    assert seat["cli"] == cli
    # `up` would rightly refuse a test machine that is short of cores, memory or disk.
    rig.write(rig.file.read_text() + yaml.safe_dump({"machine": ROOMY_MACHINE}))
    rig.approve()
    assert f"{seat['name']}: ready" in rig.up().out
    rig.until(seat["name"], "idle")
    status = rig.team("status", "--json")
    assert (status.json["differences"], status.code) == ([], 0)
    down = rig.team("down", "--wait")
    assert down.code == 0, down.session
    wait_for(lambda: not rig.processes())


@pytest.mark.slow
def test_a_trust_dialog_is_left_unanswered(make_rig, cli):
    need(cli, "trust")
    rig = make_rig(cli, trusted=False)
    rig.env["GEMINI_API_KEY"] = "fake"  # it reads no `.env` until it trusts the folder
    rig.declare("lead", real_seat("ada", cli, env=["GEMINI_API_KEY"]))
    up = rig.start("up")
    up.expect("ada is waiting at trust")
    assert rig.reading("ada") == "trust"
    up.type("s")
    assert up.wait().code == 1
    again = rig.team("up", terminal=False)
    assert "ada: left out: trust" in again.out, again.session
    assert rig.turns() == []


@pytest.mark.slow
def test_a_permission_dialog_is_reported_and_nothing_answers_it(rig, cli):
    need(cli, "permission")
    rig.up("lead", real_seat("ada", cli))
    rig.tell("ada", "run `touch marker`")
    rig.until("ada", "permission")
    wait_for(lambda: any("ada" in line and "permission" in line for line in rig.log.splitlines()))
    assert rig.team("send", "ada", "1").out == "ada: queued\n"
    assert (
        "ada: is blocked at a prompt (`--abandon` closes it); left running"
        in rig.team("down").session
    )
    assert rig.reading("ada") == "permission"
    assert not (rig.root / "marker").exists()


@pytest.mark.slow
def test_down_leaves_a_draft_intact(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    rig.until("ada", "idle")
    rig.type_into("ada", "delete the", enter=False)
    rig.until("ada", "unsent")
    assert "ada: holds unsent text in its input box; left running" in rig.team("down").session
    assert "delete the" in rig.screen("ada")
    assert profiles.load(cli).exit_command not in rig.screen("ada")
    assert rig.turns("delete the") == []


def test_an_exit_question_is_not_answered(make_rig):
    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code"))
    rig.ask("ada", "run in the background `sleep 600`")
    down = rig.team("down")
    assert "ada: sits at its own exit question; left running" in down.session
    assert (down.code, rig.reading("ada")) == (1, "exit-question")


@pytest.mark.slow
def test_an_unattended_worktree_seat_waits_in_the_lobby_and_is_asked_nothing(rig, cli):
    # Claude Code has a warning of its own for this mode, and refuses it to root outside a sandbox.
    rig.configure(".claude/settings.json", {"skipDangerousModePermissionPrompt": True})
    rig.env["IS_SANDBOX"] = "1"
    seat = real_seat("ada", cli, mode="worktree", permissions="unattended", env=["IS_SANDBOX"])
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"]
    workspace = {"mode": "shared", "path": "../tasks/{task}", "base": "main"}
    rig.up("lead", seat, trust=trust, workspace=workspace)
    rig.ask("ada", f"run `pwd > {rig.tasks}/where`")
    assert (rig.tasks / "where").read_text() == f"{rig.home}/.config/team/lobby\n"
    assert rig.team("down").code == 0
    assert "ada: ready" in rig.up().out  # what the CLI left in the lobby does not bar it


def test_a_turn_that_was_interrupted_leaves_the_seat_free(make_rig):
    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code"))
    rig.tell("ada", "run `touch marker`")
    wait_for(lambda: "to proceed?" in rig.screen("ada"), 60)
    # Escape fires no hook.
    rig.press_at_dialog("ada", "Escape", until=lambda: "to proceed?" not in rig.screen("ada"))
    assert rig.ask("ada", 'say "free again"') == "free again"


def test_claude_code_reaches_the_worktrees_folder_and_loads_nothing_from_it(make_rig):
    rig = make_rig("claude-code")
    trusted = {str(rig.home / ".config/team/lobby"): {"hasTrustDialogAccepted": True}}
    rig.configure(".claude.json", {"projects": trusted})
    rig.configure("Code/tasks/one/notes.md", "apricots")
    skill = "---\nname: quinces\ndescription: Of quinces\n---\nPeel them.\n"
    rig.configure("Code/tasks/.claude/skills/quinces/SKILL.md", skill)
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"]
    workspace = {"mode": "shared", "path": "../tasks/{task}", "base": "main"}
    seat = real_seat("ada", "claude-code", mode="worktree")
    rig.up("lead", seat, trust=trust, workspace=workspace)
    rig.ask("ada", f"call Read {json.dumps({'file_path': str(rig.tasks / 'one/notes.md')})}")
    assert "apricots" in rig.turns()[-1].result
    assert "quinces" not in rig.turns()[-1].request


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_a_seat_that_a_limit_stopped_gets_mail_only_later_and_can_always_exit(rig, cli):
    def hit_the_limit():
        """The screen shows the limit a moment before the CLI reports that its turn has ended."""
        scratch = rig.home / ".local/state/team/run" / rig.record("ada")["launch"][:8]
        began = time.time()
        rig.tell("ada", "hit the limit")
        rig.until("ada", "limit")
        wait_for(lambda: (t := tracking.read(scratch).last_turn).state == "failed" and t.at > began)
        return scratch

    rig.up("lead", real_seat("ada", cli), watch={"interval": "1s"})
    scratch = hit_the_limit()
    assert rig.team("send", "ada", "apricots").out == "ada: queued\n"
    assert rig.turns("apricots") == []
    tracking.update(scratch, lambda s: s.with_turn(s.last_turn._replace(at=time.time() - 3600)))
    rig.turn("apricots")
    rig.until("ada", "idle")
    hit_the_limit()
    restart = rig.team("restart", "ada", "--resume")
    assert restart.code == 0, restart.session
    assert rig.ask("ada", "brambles") == "Noted."
    hit_the_limit()
    assert "ada: stopped\n" in rig.team("down").out


@pytest.mark.slow
def test_codex_with_a_provider_of_its_own_needs_no_login(make_rig):
    rig = make_rig("codex")
    (rig.home / ".codex/auth.json").unlink()
    config = (rig.home / ".codex/config.toml").read_text()
    rig.env["OWN_KEY"] = "fake"
    rig.declare("lead", real_seat("ada", "codex", env=["OWN_KEY"]))
    rig.configure(".codex/config.toml", config.replace("model_provider =", "# model_provider ="))
    assert "log in to codex" in rig.team("up").session
    rig.configure(".codex/config.toml", config.replace("wire_api", 'env_key = "OWN_KEY"\nwire_api'))
    rig.up()
    assert rig.ask("ada", "hello") == "Noted."
