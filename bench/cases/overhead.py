"""What `team` adds to a real CLI: bytes in each request, memory, and CPU time in each turn."""

import sys
import time
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import psutil

from bench import teams
from bench.clock import run
from bench.report import Goal, Row, at_most_over, within
from tests.support.model_stand_in import is_aside
from tests.support.real_clis import Rig, real_seat
from tests.support.sandbox import wait_for
from tests.support.tasks import TASK_TEAM

# Each CLI's name, its command, and a word of its idle screen.
CLIS = {
    "claude-code": ("Claude Code", "claude", "shortcuts"),
    "codex": ("Codex", "codex --no-daemon", "›"),
}
SEATS = ("lead", "builder")
TURNS_A_ROUND = 6
REST_SECONDS = 1  # after a turn, for its hooks and its status line


class Pane(NamedTuple):
    socket: object
    id: str

    def tmux(self, rig: Rig, command: str, *words: str) -> str:
        words = ("-u", "-S", self.socket, command, "-t", self.id, *words)
        return rig.team(*words, program=rig.bin / "tmux").out

    def processes(self, rig: Rig) -> list[psutil.Process]:
        root = psutil.Process(int(self.tmux(rig, "display", "-p", "#{pane_pid}")))
        return [root, *root.children(recursive=True)]


def overhead(rounds: int) -> Iterator[Row]:
    for cli, (title, command, idle) in CLIS.items():
        with teams.offline(cli) as rig:
            seats = [real_seat(name, cli, mode="shared") for name in SEATS]
            rig.up(*seats, real_seat("idle", cli, mode="task"), **TASK_TEAM)
            panes = {name: Pane(teams.socket_of(rig), rig.record(name)["pane"]) for name in SEATS}
            panes["bare"] = _bare(rig, command, idle)
            sizes = {name: _turn(rig, pane, f"{name:7}") for name, pane in panes.items()}
            for name in SEATS:
                goal = Goal("at most 2% more", sizes["bare"] * 1.02)
                work = f"{title}: a request of the {name}"
                yield Row(work, sizes[name], "alone", sizes["bare"], goal, "kB")

            seconds = {"builder": [], "bare": []}
            for turn in range(rounds * TURNS_A_ROUND):
                for name, samples in seconds.items():
                    before = _cpu_seconds(rig, panes[name])
                    _turn(rig, panes[name], f"{name} {turn}.")
                    samples.append(_cpu_seconds(rig, panes[name]) - before)
            ours, theirs = map(median, seconds.values())
            yield at_most_over(0.05, f"{title}: CPU time of a turn", ours, "alone", theirs)

            rig.ask("builder", "call inbox {}")  # a tool that has been used must leave nothing
            added = (p for p in panes["builder"].processes(rig) if sys.executable in p.cmdline())
            megabytes = sum(process.memory_full_info().pss for process in added) / 1e6
            yield within(10, f"{title}: our processes beside a seat", megabytes, "MB")


def _bare(rig: Rig, command: str, idle: str) -> Pane:
    pane = Pane(rig.base / "bare.sock", "%0")
    start = ["tmux", "-u", "-f", "/dev/null", "-S", pane.socket, "new", "-d", "-x120", "-y40"]
    run(rig, [*start, f"exec {command}"], shows="")
    wait_for(lambda: idle in pane.tmux(rig, "capture-pane", "-p"), 60)
    time.sleep(REST_SECONDS)
    return pane


def _turn(rig: Rig, pane: Pane, mark: str) -> float:
    """Type a prompt, as a person would. Returns the kilobytes of its request."""
    prompt = f"Hello {mark}!"
    pane.tmux(rig, "send-keys", "-l", prompt)
    wait_for(lambda: prompt in pane.tmux(rig, "capture-pane", "-p"))
    time.sleep(0.3)  # Codex takes an Enter that follows at once for part of a paste
    pane.tmux(rig, "send-keys", "Enter")
    turns = wait_for(lambda: [turn for turn in rig.turns(prompt) if not is_aside(turn)], 60)
    time.sleep(REST_SECONDS)
    return len(turns[0].request.encode()) / 1000


def _cpu_seconds(rig: Rig, pane: Pane) -> float:
    """Of the CLI and all below it, with the children that they have reaped."""
    return sum(sum(process.cpu_times()[:4]) for process in pane.processes(rig))
