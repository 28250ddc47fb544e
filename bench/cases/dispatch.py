"""How long a new task takes to reach a model, beside git and the CLI by themselves."""

import time
from collections.abc import Iterator

from bench import teams
from bench.clock import Clock, run
from bench.report import Row, at_most_over
from tests.support.real_clis import Rig, real_seat
from tests.support.sandbox import wait_for
from tests.support.tasks import TASK_TEAM


def first_brief(rounds: int) -> Iterator[Row]:
    """The floor is `git worktree add`, then the CLI in bare tmux with the brief as its argument."""
    clock = Clock()
    with teams.offline("claude-code") as rig:
        rig.up(real_seat("ada", "claude-code", mode="task"), **TASK_TEAM)
        _by_hand(rig, "first")  # its very first start does more
        for n in range(rounds):
            clock.seconds["floor"].append(_by_hand(rig, f"plain{n}"))
            clock.seconds["ours"].append(_by_the_board(rig, f"task{n}"))
    work = "from `task add` to the brief reaching Claude Code's model"
    yield at_most_over(0.5, work, clock["ours"], "git and the CLI", clock["floor"])


def _by_the_board(rig: Rig, name: str) -> float:
    seconds = _until_heard(rig, name, "team", "task", "add", name, "--brief", _brief(name))
    run(rig, f"team task drop {name}", shows="dropped")
    rig.release(name)
    wait_for(lambda: not any(map(rig.state["sessions"]["beacon"].get, ("seats", "worktrees"))), 60)
    return seconds


def _by_hand(rig: Rig, name: str) -> float:
    folder, socket = rig.tasks / name, rig.base / f"{name}.sock"
    tmux = f"tmux -u -f /dev/null -S {socket} new -d -c {folder} claude '{_brief(name)}'"
    before = set(rig.processes())
    script = f"git worktree add -q -b {name} {folder} && {tmux}"
    seconds = _until_heard(rig, name, "/bin/sh", "-c", script)
    run(rig, ["tmux", "-S", socket, "kill-server"], shows="")
    wait_for(lambda: not any(each.name() == "claude" for each in set(rig.processes()) - before))
    return seconds


def _brief(name: str) -> str:
    """The model keeps its answer back, so that no later request is logged."""
    return f"hold until {name}"


def _until_heard(rig: Rig, name: str, program: str, *words: str) -> float:
    began = time.time()
    result = rig.team(*words, program=program)
    assert result.code == 0, result.session
    rig.turn(_brief(name))
    return (rig.base / "turns.jsonl").stat().st_mtime - began
