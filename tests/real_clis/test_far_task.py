"""The real Claude Code, on a real SSH host, takes tasks that land on the owner's main."""

import pytest

from tests.support.audits import assert_clean
from tests.support.real_clis import answer_trust, real_seat
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, pytest.mark.timeout(600)]


def test_far_tasks_land_after_one_trust_question(make_rig, make_lab):
    names = ["one", "two"]
    rig = make_rig("claude-code")
    lab = make_lab(rig)
    host = lab.add("big", round_trip=0.04)
    host.install("claude-code")
    (rig.bin / "claude").unlink()
    (rig.root / "put.sh").write_text('echo "$(hostname) $TEAM_PORT" > "$1"\n')
    (rig.root / ".gitignore").write_text(".agents/\n")
    rig.git("add", "-A")
    rig.git("commit", "-qm", "Set the project up")
    host.configure(".claude/settings.json", {"permissions": {"allow": ["Bash(sh put.sh:*)"]}})
    rig.teach(
        *(
            (f"Your task is {it}", "", [f"run `sh put.sh {it}`", "call task_done {}"])
            for it in names
        )
    )
    rig.up(
        practice_seat("lead", mode="shared"),
        real_seat("ada", "claude-code", mode="task", host="big"),
        hosts=lab.declared,
        landing={"review": "none", "check": ["test -e put.sh"]},
        **TASK_TEAM,
    )

    for earlier, name in enumerate(names):
        after = [word for each in names[:earlier] for word in ("--after", each)]
        assert rig.team("task", "add", name, "--name", name, *after).code == 0
    wait_for(lambda: "trust" in rig.log, 180)
    pane = rig.record("ada")["pane"]
    answer_trust(
        lambda: host.tmux("capture-pane", "-p", "-t", pane),
        lambda key: host.tmux("send-keys", "-t", pane, key),
    )
    wait_for(lambda: rig.log.count(": landed as") == len(names), 300)

    for name in names:
        where, port = rig.git("show", f"main:{name}").split()
        assert where == "big" and 20000 <= int(port) < 30000
    folders = host.home / ".local/state/team/clones/beacon/tasks"
    wait_for(lambda: not any(folders.iterdir()), 120)
    assert rig.team("down", "--wait").code == 0
    assert_clean(rig)
