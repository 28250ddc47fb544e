"""Every writing command is cut short at each of its effects. Running it again finishes the job."""

import shlex
import sys
from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests.support import cut_short
from tests.support.sandbox import Sandbox, practice_seat, wait_for
from tests.support.seats import faulty_seat, journal

TRUST = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"]
WORKSPACE = {"mode": "worktree", "path": "../tasks/{task}", "base": "main", "remove": "manual"}
TEMPORARY = "add --temporary --like b --until result:x"


def ready(box):
    """The seats that are ready, provided that each has one process and no other seat has any."""
    rows = box.team("status", "--json").json["rows"]
    names = [row["name"] for row in rows if (row["reading"], row["stored"]) == ("idle", "ready")]
    agents = [p for p in box.processes() if "--rules" in _arguments(p)]
    return names if len(agents) == len(names) else [*names, f"{len(agents)} processes"]


def _arguments(process):
    return process.as_dict(["cmdline"])["cmdline"] or []


def is_approved(box):
    return box.team("status").code == 0


def has_worktree(box):
    return (box.home / "Code/tasks/fix").exists() and "tasks/fix" in box.git("worktree", "list")


def reset_worktree(box):
    box.team("worktree", "remove", "fix")
    box.git("update-ref", "-d", "refs/heads/fix")


class Case(NamedTuple):
    command: str
    prepare: Callable[[Sandbox], object]
    is_done: Callable[[Sandbox], bool]
    done_already: str = "\0"  # how a rerun may refuse, when the first run got to its end


def run_all(*commands):
    return lambda box: [box.team(*command.split()) for command in commands]


CASES = [
    Case("up", run_all("down"), lambda box: ready(box) == ["a", "b"] and is_approved(box)),
    Case("down", run_all("up"), lambda box: wait_for(lambda: not box.processes())),
    Case("restart b", run_all("up"), lambda box: ready(box) == ["a", "b"]),
    Case(
        "add b",
        run_all("up", "remove b --keep"),
        lambda box: ready(box) == ["a", "b"] and is_approved(box),
        "already running",
    ),
    Case(
        TEMPORARY,
        run_all("up", "remove b-tmp-1"),
        lambda box: ready(box) == ["a", "b", "b-tmp-1"],
        "allows 1 temporary seats",
    ),
    Case(
        "remove b --keep",
        run_all("up", "add b"),
        lambda box: ready(box) == ["a"] and is_approved(box),
    ),
    Case("remove b", run_all("up", "add b"), lambda box: ready(box) == ["a"], "no seat"),
    Case("worktree new fix", reset_worktree, has_worktree, "already recorded"),
    Case(
        "worktree remove fix",
        lambda box: (reset_worktree(box), box.team("worktree", "new", "fix")),
        lambda box: not has_worktree(box),
        "fix",
    ),
]


def cut(box, how, effect, command):
    return box.team(cut_short.__file__, how, effect, *shlex.split(command), program=sys.executable)


def check_each_effect(box, case, how, stride):
    limits = {"seats": 5, "temporary": 1}
    seats = [practice_seat("a"), faulty_seat(box, "b")]
    box.declare(*seats, trust=TRUST, workspace=WORKSPACE, limits=limits)
    case.prepare(box)
    effects = int(cut(box, how, 0, case.command).err.splitlines()[-1])
    assert effects > 3
    tried = range(1 + effects % stride, effects + 1, stride)
    landed = 0
    for effect in tried:
        case.prepare(box)
        first = cut(box, how, effect, case.command)
        landed += first.code != 0
        story = f"{how} at effect {effect} of {effects}:\n{first.session}"
        assert "Traceback" not in first.err and "a fault in team" not in first.err, story
        wait_for(lambda: "starting" not in box.team("status").out)
        again = box.team(*case.command.split())
        story += f"run again:\n{again.session}"
        assert again.code == 0 or case.done_already in again.err, story
        assert case.is_done(box), story + box.team("status").session
        assert journal(box, "b", "key") == [], story
        audit = box.team("audit")
        assert audit.code == 0, story + audit.session
    assert landed
    print(f"{case.command}: {how} tried {len(tried)} times, landed {landed}")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.command)
def test_killed_at_some_effects(box, case):
    check_each_effect(box, case, "kill", stride=11)


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("how", cut_short.HOWS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.command)
def test_cut_short_at_every_effect(box, case, how):
    check_each_effect(box, case, how, stride=1)
