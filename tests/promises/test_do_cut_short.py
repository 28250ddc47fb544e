"""`team do` is cut short at each effect, from a bare project to a running team.

Unless it is killed, it says whether it has added the task. Either way, one task reaches one seat.
"""

import io
import sys
from contextlib import closing
from itertools import count

import pytest

from team.tasks import board
from tests.support import cut_short
from tests.support.audits import assert_clean
from tests.support.fake_box import FakeBox
from tests.support.mishaps import HOWS, Mishap
from tests.support.sandbox import wait_for

DO = ("do", "--cli", "practice", "write a 1")
TEAM = """\
format: 2
seats:
  - {name: lead, cli: practice}
  - {name: builder, cli: practice, mode: task}
"""


def bare(box):
    pass


def running(box):
    box.write(TEAM)
    box.approve()
    assert box.team("up").code == 0


def tasks(box):
    return {row["name"]: row["state"] for row in box.team("task", "list", "--json").json["tasks"]}


def try_once(box, monkeypatch, mishap):
    def do():
        monkeypatch.setattr(sys, "stdin", io.StringIO("3\n"))
        return box.team(*DO)

    first = mishap.run(do)
    added = [row.name for row in board.rows(box.place)]
    if first:
        assert bool(added) == ("write-a-1" in first.session), first.session
    if not added:
        assert (again := do()).code == 0, again.session
    box.wait_for(lambda: "from the task board delivered" in box.log, 60)
    assert tasks(box) == {"write-a-1": "working"}
    labels = [pane.launch.label for pane in box.here.host("beacon").mux.live]
    assert len(labels) == len(set(labels))
    assert_clean(box)


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize("prepare", [running, bare])
def test_at_each_effect(prepare, how):
    for effect in count(1):
        print(f"{how} at effect {effect}")
        with pytest.MonkeyPatch.context() as monkeypatch, closing(FakeBox(monkeypatch)) as box:
            prepare(box)
            try_once(box, monkeypatch, mishap := Mishap(box, how, effect))
            if prepare is bare:
                assert box.git("status", "--porcelain", "-uall") == ""
        if not mishap.has_struck:
            break
    assert effect > 1


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_ctrl_c_at_each_effect_until_the_task_is_followed(box):
    running(box)
    followed = 0
    for effect in count(1):
        name = f"write-{effect}-once"
        words = (cut_short.__file__, "ctrl-c", effect, "do", f"write {effect} once")
        first = box.start(*words, program=sys.executable).wait()
        print(f"ctrl-c at effect {effect}: {first.session}")
        assert first.code in (0, 130) and "Traceback" not in first.err
        assert (name in tasks(box)) == (name in first.session)
        if name in tasks(box):
            wait_for(lambda name=name: tasks(box)[name] == "review", 90)
            followed += 1
        if followed == 10 or first.code == 0:
            break
    assert box.team("down", "--wait").code == 0
    assert_clean(box)
