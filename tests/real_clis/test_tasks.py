"""From a lead's list of tasks to a green base, with no key pressed by the owner."""

import json

import pytest

from tests.support.clis import kits
from tests.support.real_clis import real_seat
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

pytestmark = pytest.mark.real_cli

DONE, OBJECTION = "call task_done {}", "Name the port."
TEST, NAME_THE_PORT = "run in the sandbox `sh test.sh`", "run in the sandbox `sh port.sh`"


def call(tool, **arguments):
    return f"call {tool} {json.dumps(arguments)}"


def claude_edits(name, text):
    """Its tool overwrites only a file that it has read."""
    write = call("Write", file_path=name, content=f"{text}\n")
    return [call("Read", file_path=name), write, TEST, DONE]


def codex_edits(name, text):
    patch = f"*** Begin Patch\n*** Add File: {name}\n+{text}\n*** End Patch"
    return [call("apply_patch", patch=patch), TEST, DONE]


def task(name, seat, **fields):
    return call("task_add", title=f"Do {name}", name=name, seat=seat, **fields)


def trust_only_the_project(rig):
    rig.trusted = [rig.root]
    for cli in ("claude-code", "codex"):
        kits()[cli].set_up(rig)


def commit_the_projects_settings(rig):
    (rig.root / ".claude").mkdir()
    allowed = {"permissions": {"allow": ["Edit(./**)", "Bash(sh test.sh)", "Bash(sh port.sh)"]}}
    (rig.root / ".claude/settings.json").write_text(json.dumps(allowed))
    (rig.root / "test.sh").write_text('! grep -s BROKEN count && echo "green in ${PWD##*/}"\n')
    (rig.root / "port.sh").write_text('echo "$TEAM_PORT" > docs\n')
    (rig.root / ".gitignore").write_text(".agents/\n")
    rig.git("add", "-A")
    rig.git("commit", "-qm", "Set the project up")


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_four_tasks_land_through_a_rejection_a_conflict_and_a_red_check(make_rig):
    rig = make_rig("claude-code", "codex", trusted=False)
    trust_only_the_project(rig)
    commit_the_projects_settings(rig)
    plan = [
        task("greet", "ada", brief="hold until begun"),
        task("welcome", "bob", brief="hold until begun"),
        task("count", "bob", brief="Count to three."),
        task("docs", "ada", brief="Describe the greeting.", after=["greet"]),
    ]
    rig.teach(
        ("Build the feature", "", plan),
        ("Your task is greet", "", claude_edits("greeting", "Hello")),
        ("Your task is welcome", "", codex_edits("greeting", "Welcome")),
        ("Your task is count", "", codex_edits("count", "BROKEN")),
        ("Your task is docs", "", claude_edits("docs", "Vague")),
        # Each of these needs the conversation that the task had before.
        ("It conflicts with main", "Your task is greet", claude_edits("greeting", "Both")),
        ("It conflicts with main", "Your task is welcome", codex_edits("greeting", "Both")),
        ("Make the check pass", "Count to three.", codex_edits("count", "123")),
        (OBJECTION, "Describe the greeting.", [NAME_THE_PORT, DONE]),
        ("Review the task docs", OBJECTION, ["call task_accept {}"]),
        ("Review the task docs", "", [call("task_reject", task="docs", why=OBJECTION)]),
        ("Review the task", "", ["call task_diff {}", "call task_accept {}"]),
    )
    passed = rig.base / "passed"
    rig.up(
        real_seat("lead", "claude-code", role="lead", mode="shared"),
        real_seat("ada", "claude-code", mode="task"),
        real_seat("bob", "codex", mode="task"),
        real_seat("rita", "codex", mode="task", role="reviewer"),
        trust=["~/Code/beacon", "~/Code/tasks"],
        workspace={"path": "../tasks/{task}", "base": "main"},
        landing={
            "check": ["sh test.sh", f"git rev-parse HEAD >> {passed}"],
            "review": "reviewer",
        },
    )

    rig.tell("lead", "Build the feature.")
    wait_for(lambda: rig.turns("Your task is greet") and rig.turns("Your task is welcome"), 180)
    rig.release("begun")
    wait_for(lambda: rig.log.count(": landed as") == 4 or "(for the owner)" in rig.log, 600)

    assert "(for the owner)" not in rig.log, rig.log
    for cause in ("it conflicts with main in greeting", "count: sent back"):
        assert cause in rig.log
    files = {name: (rig.root / name).read_text().strip() for name in ("greeting", "count", "docs")}
    assert 20000 <= int(files.pop("docs")) < 30000
    assert files == {"greeting": "Both", "count": "123"}
    for name in ("greet", "welcome"):
        results = (turn.result or "" for turn in rig.turns(f"Your task is {name}"))
        assert any(f"green in {name}" in result for result in results)
    tips = rig.git("reflog", "--format=%H", "main").split()[:-2]
    assert tips and set(tips) <= set(passed.read_text().split())
    assert "ada, bob (implementer), rita (reviewer)" in rig.turn("Build the feature").request
    wait_for(lambda: any("docs" in turn.prompt for turn in rig.turns("Landed: ")), 60)
    wait_for(lambda: not rig.state["sessions"]["beacon"]["worktrees"], 60)
    assert rig.team("status").code == 0
    assert rig.team("down", "--wait").code == 0
    audit = rig.team("audit")
    assert "findings:\n  none\n\nwarnings:\n  none" in audit.out, audit.session


@pytest.mark.slow
@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_a_worktree_seat_keeps_both_conversations_through_down_and_up(rig, cli):
    rig.up(practice_seat("lead", mode="shared"), real_seat("ada", cli), **TASK_TEAM)
    rig.ask("ada", "apricots")
    rig.teach(("still yours", "", [DONE]))
    rig.team("task", "add", "One", "--seat", "ada", "--brief", "brambles; hold until never")
    assert "apricots" not in rig.turn("Your task is one").request
    wait_for(lambda: "from the task board delivered" in rig.log and rig.has_saved("brambles"))
    (rig.tasks / "one/half").write_text("done\n")

    assert rig.team("down", "--abandon").code == 0
    rig.up()
    carried_on = rig.turn("You were restarted during the task one").request
    assert "brambles" in carried_on and "apricots" not in carried_on

    wait_for(lambda: "one waits for your review" in rig.log, 60)
    wait_for(lambda: rig.team("status").out.count("idle  ") == 2, 60)
    rig.ask("ada", "cherries")
    at_home = rig.turn("cherries").request
    assert "apricots" in at_home and "brambles" not in at_home
