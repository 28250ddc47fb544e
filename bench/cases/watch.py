"""What runs for hours: what the watch costs and how soon it reports, and how `top` takes keys."""

import os
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median, quantiles
from typing import NamedTuple

import psutil

from bench import teams
from bench.clock import run
from bench.report import Row, at_most, within
from team.text import epoch_of
from tests.support.sandbox import Sandbox, practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

FRAMES_A_SECOND = 10
SECONDS_A_ROUND = 2  # of idling, and of streaming
DIALOGS_A_ROUND = 4
PERCENT = "% of a core"
_FILL = """
from team.roster.find import find
from team.tasks import board, model
kinds = [{"for_role": "absent"}] * 4 + [
    {"for_role": "absent", "after": ("task-0",)},
    {"state": "review", "is_for_owner": True},
    {"state": "blocked", "cause": "it was left"},
    {"state": "landed", "is_tidy": True},
]
with board.edit(find(None), "owner") as edit:
    for n in range(10_000):
        edit.add(model.Task(f"task-{n}", f"Task number {n}", **kinds[n % len(kinds)]))
"""


class Figures(NamedTuple):
    dialog: float  # the 95th percentile of the seconds from a key to its line in the log
    idle: float  # percent of a core: the watch, its tmux clients and the tmux server
    streaming: float  # the watch and its tmux clients
    megabytes: float  # the watch's resident memory, after all of that


def watch(rounds: int) -> Iterator[Row]:
    few, many = _measure(50, rounds), _measure(500, rounds)
    for words, reviewers in (("a task seat", ["reviewer"]), ("no task seat", [])):
        work = f"watch, 50 seats, {words} and 10,000 tasks: idle, with the tmux server"
        yield within(0.5, work, _idle_with_tasks(rounds, reviewers), PERCENT)
    for work, limit, unit, at_50, at_500 in [
        ("a dialog is logged, p95", 1, "s", few.dialog, many.dialog),
        ("idle, with the tmux server", 0.5, PERCENT, few.idle, many.idle),
        ("all streaming", 10, PERCENT, few.streaming, many.streaming),
        ("memory", 40, "MB", few.megabytes, many.megabytes),
    ]:
        yield within(limit, f"watch, 50 seats: {work}", at_50, unit)
        yield at_most(12, f"watch, 500 seats: {work}", at_500, "50 seats", at_50, unit)


def top(rounds: int) -> Iterator[Row]:
    with teams.sandbox() as box:
        box.up(*teams.names(500))

        def terminal(*words: str) -> str:
            command = ["tmux", "-u", "-f", os.devnull, "-S", box.base / "top.sock", *words]
            return subprocess.check_output(command, cwd=box.root, env=box.env, text=True)

        def previewed() -> list[str]:
            return re.findall(r"─ (seat\d+) ─", terminal("capture-pane", "-p"))

        def seconds_to_preview(*words: str, after: list[str]) -> float:
            began = time.monotonic()
            terminal(*words)
            wait_for(lambda: previewed() not in ([], after))
            return time.monotonic() - began

        def shows(words: str) -> bool:
            return words in terminal("capture-pane", "-p")

        def seconds_to_outcome(outcome: str) -> float:
            began = time.monotonic()
            terminal("send-keys", "Enter")
            wait_for(lambda: shows(outcome))
            return time.monotonic() - began

        def send() -> float:
            seconds_to_preview("send-keys", "Down", after=previewed())
            (seat,) = previewed()
            terminal("send-keys", "s")
            wait_for(lambda: shows(f"Message to {seat}"))
            terminal("send-keys", "Hello")
            wait_for(lambda: shows("Hello"))
            return seconds_to_outcome(f"{seat}: delivered")

        def allow(seat: str) -> float:
            wait_for(lambda: not shows("Do you want to proceed?"))  # the last one, still listed
            box.type_into(seat, "ask")
            wait_for(lambda: terminal("send-keys", "Home") or shows("y allow"))
            # The key is refused for a moment after the list has changed.
            wait_for(lambda: shows("allow it once") or terminal("send-keys", "y"))
            return seconds_to_outcome(f"{seat}: allowed")

        opening = seconds_to_preview("new", "-d", "-x160", "-y50", "team top", after=[])
        keys = []
        for _ in range(rounds * 8):
            _fall_out_of_step()
            keys.append(seconds_to_preview("send-keys", "Down", after=previewed()))
        sends = [send() for _ in range(rounds * 2)]
        answers = [allow(seat) for seat in teams.names(500)[-rounds * 2 :]]
    yield Row("`top`, 500 seats: until the first preview", opening)
    yield within(0.2, "`top`, 500 seats: from a key to the next preview, p95", p95(keys))
    yield Row("`top`, 500 seats: a message, until it is delivered", median(sends))
    yield Row("`top`, 500 seats: a request, until it is allowed", median(answers))


def _measure(seats: int, rounds: int) -> Figures:
    names, seconds = teams.names(seats), rounds * SECONDS_A_ROUND
    with teams.sandbox() as box:
        box.up(*names)
        watcher, supervisor, _ = _watchers(box)
        idle = _idle(box, rounds)
        ask = partial(box.type_into, text="ask")
        delays = [dialog_delay(box, name, ask) for name in names[: rounds * DIALOGS_A_ROUND]]
        streaming = _percent([watcher], lambda: _stream(box, seconds))
        # The supervisor shares the interpreter's pages with the watch, so they count once.
        memory = watcher.memory_info().rss + supervisor.memory_full_info().uss
        return Figures(p95(delays), idle, streaming, memory / 1e6)


def _idle_with_tasks(rounds: int, reviewers: list[str]) -> float:
    """The tasks are in each state that can last, and no seat on duty may take one."""
    with teams.sandbox() as box:
        seats = [practice_seat(name, mode="shared") for name in teams.names(50)]
        seats += [practice_seat(name, role="reviewer", mode="task") for name in reviewers]
        box.declare(*seats, **TASK_TEAM)
        run(box, ["python", "-c", _FILL], shows="")
        before = box.team("task", "list").out
        box.up()
        percent = _idle(box, rounds)
        assert box.team("task", "list").out == before, "the board has changed"
        assert before.count("Task number") > 5000
        assert "task-9998 is blocked" in box.log and "[watch] watch: " not in box.log, box.log
        return percent


def _watchers(box: Sandbox) -> list[psutil.Process]:
    """The watch, its supervisor and the tmux server."""
    watcher = psutil.Process(box.state["sessions"]["beacon"]["watch"]["pid"])
    return [watcher, watcher.parent(), psutil.Process(int(box.tmux("display", "-p", "#{pid}")))]


def _idle(box: Sandbox, rounds: int) -> float:
    seconds = max(15, rounds * SECONDS_A_ROUND)  # the system counts CPU time in steps of 10 ms
    time.sleep(5)  # its start is no part of its idling
    return _percent(_watchers(box), lambda: time.sleep(seconds))


def p95(samples: list[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


def _fall_out_of_step() -> None:
    """Or each sample would meet the same moment of the program's own cycle."""
    time.sleep(random.uniform(0, 0.5))


def _percent(processes: list[psutil.Process], meanwhile: Callable[[], None]) -> float:
    def used() -> float:  # its own time, and that of the children that it has reaped
        return sum(sum(process.cpu_times()[:4]) for process in processes)

    began, before = time.monotonic(), used()
    meanwhile()
    return 100 * (used() - before) / (time.monotonic() - began)


def dialog_delay(box: Sandbox, seat: str, ask: Callable[[str], None]) -> float:
    _fall_out_of_step()
    began = time.time()
    ask(seat)
    report = f"attention: {seat} "
    line = wait_for(lambda: next((ln for ln in box.log.splitlines() if report in ln), None))
    return epoch_of(line.split()[0]) - began


def _stream(box: Sandbox, seconds: float) -> None:
    """Draw a full screen of changing, styled text into every seat's terminal."""
    listed = box.tmux("list-panes", "-a", "-f", "#{@team-seat}", "-F", "#{pane_tty}").split()
    rule, began = "─" * 120, time.monotonic()
    with ExitStack() as stack:
        terminals = [
            stack.enter_context(open(os.open(tty, os.O_WRONLY | os.O_NOCTTY), "wb"))
            for tty in listed
        ]
        while (elapsed := time.monotonic() - began) < seconds:
            row = f"\x1b[32m{elapsed:9.3f}\x1b[m {'some words of an answer ' * 4}"
            rows = [*[row] * 35, rule, "❯ ", rule, "  Practice 1 · working"]
            frame = "\x1b[H" + "\x1b[K\r\n".join(rows) + "\x1b[J\x1b[37;3H"
            for terminal in terminals:
                terminal.write(frame.encode())
                terminal.flush()
            time.sleep(1 / FRAMES_A_SECOND)
