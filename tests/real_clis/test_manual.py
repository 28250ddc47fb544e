"""The format 1 team of docs/team-file.md does its job, on CLIs that have trusted nothing."""

import json
import re
from functools import partial
from pathlib import Path

import pytest
import yaml

from tests.support.real_clis import answer_trust
from tests.support.sandbox import ROOMY_MACHINE, wait_for

pytestmark = pytest.mark.real_cli

PAGE = Path(__file__).parents[2] / "docs/team-file.md"


def up_and_trust(rig):
    """Run `up`, and open each pane that it offers. Returns the seats that asked, and the result."""
    up, asked = rig.start("up"), []

    def next_question():
        waiting = re.findall(r"(\S+) is waiting at trust: \[o\]", up.out)
        return waiting[len(asked) :] or up.has_ended

    while (waiting := wait_for(next_question, 100)) is not True:
        asked.append(seat := waiting[0])
        up.type("o")
        up.expect(f"{seat}: answer in its pane")
        press = partial(rig.tmux, "send-keys", "-t", rig.record(seat)["pane"])
        answer_trust(partial(rig.screen, seat), press)
    return asked, up.wait()


def test_a_lead_briefs_a_builder_who_edits_a_worktree(make_rig):
    # By default, Codex's sandbox may write anywhere under /tmp.
    rig = make_rig("claude-code", "codex", trusted=False, parent="/var/tmp")
    # The sandbox would otherwise put a `.git` in /tmp for a moment, above other tests' folders.
    codex = rig.home / ".codex/config.toml"
    codex.write_text("sandbox_workspace_write.exclude_slash_tmp = true\n" + codex.read_text())
    example = re.search(r"```yaml\n(format: 1\n.*?)```", PAGE.read_text(), re.DOTALL)[1]
    rig.write(example + yaml.safe_dump({"machine": ROOMY_MACHINE}))
    rig.approve()
    asked, up = up_and_trust(rig)
    assert (sorted(asked), up.code) == (["builder", "lead"], 0), up.session

    def lead_calls(tool, **arguments):
        rig.ask("lead", f"call {tool} {json.dumps(arguments)}")
        return rig.turns(f"call {tool}")[-1].result

    folder = rig.home / "Code/worktrees/beacon/login"
    assert str(folder) in lead_calls("worktree_new", task="login")
    edit = f"echo done > {folder}/login.txt; touch {rig.root}/stray"
    for builder in ("builder", "builder-2"):
        lead_calls("send", seat=builder, words=f"run in the sandbox `{edit}`")
        wait_for((folder / "login.txt").exists, 60)
        rig.until(builder, "idle")
        (folder / "login.txt").rename(folder / builder)
    assert not (rig.root / "stray").exists()

    rig.ask("builder", 'call send {"seat": "lead", "words": "login is \\u0072eady"}')
    assert "builder" in rig.turn("login is ready").prompt
    down = rig.team("down", "--wait")
    assert down.code == 0 and "stopped and cleared" in down.out, down.session
    audit = rig.team("audit", "--json")
    assert (audit.code, audit.json["findings"]) == (0, []), audit.session
