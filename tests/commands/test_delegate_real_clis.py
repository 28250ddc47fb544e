import shutil
from contextlib import closing
from pathlib import Path

import pytest

from team.agents import profiles
from team.screens.profile import Flags
from tests.support.audits import assert_clean
from tests.support.clis import kits
from tests.support.real_clis import Rig, real_seat
from tests.support.repos import WORKSPACE

pytestmark = pytest.mark.real_cli


@pytest.fixture(params=["claude-code", "codex"])
def cli(request):
    return request.param


@pytest.fixture
def rig(cli):
    with closing(Rig(cli)) as rig:
        yield rig


def test_it_answers_under_the_teams_rules(rig, cli):
    rig.declare(real_seat("ann", cli), rules=["Speak like a lighthouse."])
    result = rig.team("delegate", "--like", "ann", 'say "All clear."')
    assert result.session == "All clear.\nexit 0\n"
    assert "Speak like a lighthouse." in rig.turn("All clear.").request
    assert_clean(rig)


def test_a_worktree_seat(rig, cli):
    # Claude Code refuses to run unattended as root, so it gets its user's leave instead.
    rig.configure(".claude/settings.json", {"permissions": {"allow": ["Bash(touch made)"]}})
    seat = real_seat("ann", cli, permissions="unattended" if cli == "codex" else "default")
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees/beacon"]
    rig.declare(seat, workspace=WORKSPACE, trust=trust)
    rig.team("worktree", "new", "fix")
    result = rig.team("delegate", "--like", "ann", "--worktree", "fix", "run `touch made`")
    assert (rig.home / "Code/worktrees/beacon/fix/made").exists(), result.session
    assert rig.team("delegate", "--like", "ann", 'say "Here."').session == "Here.\nexit 0\n"
    assert rig.git("branch", "--format=%(refname:short)").split() == ["fix", "main"]
    assert_clean(rig)


def test_a_time_out_leaves_no_process(rig, cli):
    rig.declare(real_seat("ann", cli))
    result = rig.team("delegate", "--like", "ann", "--timeout", "3", "hold until never", "--json")
    assert (result.code, result.json["status"]) == (1, "timeout")
    assert rig.processes() == []
    assert_clean(rig)


@pytest.mark.slow
@pytest.mark.parametrize("cli", [cli for cli, kit in kits().items() if kit.is_slow])
def test_the_rules_come_by_a_flag_or_else_before_the_prompt(rig, cli):
    # The stand-in would obey the rules' "run `team send`", so their backquotes are taken out.
    rig.program("plain", f"#!/bin/sh\ntr -d '`' | {cli} \"$@\"")
    rig.declare(real_seat("ann", cli, launch="plain"), rules=["Speak like a lighthouse."])
    result = rig.team("delegate", "--like", "ann", 'say "All clear."')
    assert (result.out.rstrip("\n"), result.err, result.code) == ("All clear.", "", 0)
    has_flag = profiles.load(cli).launch.get("rules", Flags()).arguments
    turn = rig.turn("All clear.")
    assert "Speak like a lighthouse." in (turn.request if has_flag else turn.prompt)
    assert_clean(rig)


def test_the_fleet_doctor_skill_is_found_where_the_manual_installs_it(rig, cli):
    skills = rig.home / (".agents/skills" if cli == "codex" else ".claude/skills")
    shutil.copytree(Path(__file__).parents[2] / "skills", skills)
    rig.declare(real_seat("ann", cli))
    rig.team("delegate", "--like", "ann", "Which skills have you?")
    assert "fleet-doctor" in rig.turn("Which skills").request
