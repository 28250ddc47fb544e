"""A far seat's `task done` is cut short at each effect, on the owner's machine and on the host."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path
from shutil import which

import pytest

from team.store.paths import Place
from team.tasks import board
from tests.support import cut_short, mail
from tests.support.audits import assert_clean
from tests.support.sandbox import practice_seat, wait_for
from tests.support.ssh_stand_in import StandInHost
from tests.support.tasks import TASK_TEAM

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

# On the host, the call that the file `left` counts down to goes wrong.
GIT = """#!/bin/sh
[ -s "$HOME/left" ] || exec {git} "$@"
left=$(($(cat "$HOME/left") - 1)); echo $left > "$HOME/left"
[ $left = 0 ] || exec {git} "$@"
{mishap}
"""
ON_THE_HOST = {
    "its-end-dies": '{git} "$@"; kill -KILL $PPID',
    "git-fails": "echo 'fatal: No space left on device' >&2; exit 128",
}


class FarSeat:
    """`ada` has a task on a host. No watch runs, so the test passes her calls on as one would."""

    def __init__(self, box):
        self.box, self.host = box, StandInHost(box, "big")
        self.place = Place(box.root, box.file)
        seats = practice_seat("lead", mode="shared"), practice_seat("ada", host="big", mode="task")
        box.up(*seats, hosts={"big": {"ssh": "big"}}, **TASK_TEAM)
        box.team("task", "add", "One", "--brief", "work 900")
        wait_for(lambda: "from the task board delivered" in box.log, 90)
        mail.kill_watch(box)
        self.record = box.record("ada")

    def done(self, how="kill", effect=10**6):
        call = {"verb": "task done", "words": [], "json": False, "input": ""}
        words = [cut_short.__file__, how, str(effect), "-m", "team.cli.relayed", "big"]
        return subprocess.run(
            [sys.executable, *words],
            input=f"{json.dumps(self.record['terminal'])}\n{json.dumps(call)}",
            cwd=self.box.root,
            env=self.box.env,
            capture_output=True,
            text=True,
        )

    def hand_in(self, name, cut):
        """A failure that it lives to report has changed nothing, and a second call finishes."""
        box, before = self.box, int(self.box.git("rev-list", "--count", "one"))
        Path(self.record["start_cwd"], name).write_text("work\n")
        first = cut()
        print(name, first.returncode, first.stdout, first.stderr)
        assert "Traceback" not in first.stderr and "a fault in team" not in first.stderr
        is_in = board.get(self.place, "one").state == "review"
        assert is_in == (first.returncode == 0) or first.returncode in (-9, 130)
        if not is_in:
            assert (again := self.done()).returncode == 0, again.stderr
        task = board.get(self.place, "one")
        assert task.state == "review" and box.git("show", f"{task.head}:{name}") == "work\n"
        assert int(box.git("rev-list", "--count", task.head)) == before + 1
        board.move(self.place, "owner", task, "sent-back", "working")
        return first


@pytest.fixture
def ada(box, monkeypatch):
    monkeypatch.setenv("HOME", str(box.home))
    yield FarSeat(box)
    assert_clean(box)


@pytest.mark.parametrize("how", ["kill", "ctrl-c", "full-disk"])
def test_at_each_effect_on_the_owners_machine(ada, how):
    ada.hand_in("first", ada.done)
    effects = int(ada.hand_in("count", lambda: ada.done(how, 0)).stderr.split()[-1])
    assert effects
    for effect in range(1, effects + 1):
        ada.hand_in(f"try{effect}", lambda effect=effect: ada.done(how, effect))


@pytest.mark.parametrize("how", ON_THE_HOST)
def test_at_each_call_of_git_on_the_host(ada, how):
    ada.box.program("git", GIT.replace("{mishap}", ON_THE_HOST[how]).format(git=which("git")))
    left = ada.host.home / "left"
    for call in count(1):
        left.write_text(f"{call}\n")
        ada.hand_in(f"try{call}", ada.done)
        if int(left.read_text()) > 0:
            break
    left.unlink()
    assert call > 1
