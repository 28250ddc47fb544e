"""What the watch costs, and how soon it reports. Try: `python -m bench.cases.watch [seats]`."""

import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import psutil

from team.text import epoch_of
from tests.support.sandbox import Sandbox, wait_for

FRAMES_A_SECOND = 10


class Figures(NamedTuple):
    dialog_p95_seconds: float
    idle_percent: float  # of a core: the watch, its tmux clients and the tmux server
    streaming_percent: float  # the watch and its tmux clients
    megabytes: float  # the watch's resident memory, after all of that


def measure(box: Sandbox, seats: int = 50, seconds: float = 30) -> Figures:
    names = [f"seat{number}" for number in range(seats)]
    box.up(*names)
    watch = psutil.Process(box.state["sessions"]["beacon"]["watch"]["pid"])
    server = psutil.Process(int(box.tmux("display", "-p", "#{pid}")))
    time.sleep(5)  # its start is no part of its idling
    idle = _percent([watch, server], lambda: time.sleep(seconds))
    delays = [_dialog_delay(box, name) for name in names[:40]]
    streaming = _percent([watch], lambda: _stream(box, seconds))
    p95 = statistics.quantiles(delays, n=20, method="inclusive")[-1]
    return Figures(p95, idle, streaming, watch.memory_info().rss / 1e6)


def _percent(processes: list[psutil.Process], meanwhile: Callable[[], None]) -> float:
    def used() -> float:  # its own time, and that of the children that it has reaped
        return sum(sum(process.cpu_times()[:4]) for process in processes)

    began, before = time.monotonic(), used()
    meanwhile()
    return 100 * (used() - before) / (time.monotonic() - began)


def _dialog_delay(box: Sandbox, seat: str) -> float:
    time.sleep(random.uniform(0, 0.5))  # so as not to fall in step with the watch
    began = time.time()
    box.type_into(seat, "ask")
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


if __name__ == "__main__":
    sandbox = Sandbox()
    try:
        print(measure(sandbox, *map(int, sys.argv[1:])))
    finally:
        sandbox.close()
