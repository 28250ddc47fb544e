"""What a case finds, and how it is printed. A goal is a limit on our own figure."""

import os
import platform
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata
from typing import NamedTuple

import psutil

from bench.clock import BENCH, PINS


class Goal(NamedTuple):
    words: str
    limit: float


class Row(NamedTuple):
    work: str
    ours: float
    beside: str = ""
    theirs: float | None = None
    goal: Goal | None = None
    unit: str = "s"

    def cells(self) -> list[str]:
        other = ratio = goal = verdict = ""
        if self.theirs is not None:
            other = f"{self.beside}: {figure(self.theirs, self.unit)}"
            ratio = f"{self.ours / self.theirs:.2f}" if self.theirs else ""
        if self.goal:
            goal, excess = self.goal.words, self.ours - self.goal.limit
            verdict = f"**missed** by {figure(excess, self.unit)}" if excess > 0 else "met"
        return [self.work, figure(self.ours, self.unit), other, ratio, goal, verdict]


GOAL_HEADINGS = ["Work", "`team`", "Beside", "Ratio", "Goal", "Verdict"]


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.headings, ["---"] * len(self.headings), *self.rows]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def at_most(factor: float, work: str, ours: float, beside: str, theirs: float, unit="s") -> Row:
    words = f"at least {1 / factor:g}x faster" if factor < 1 else f"at most {factor:g}x"
    return Row(work, ours, beside, theirs, Goal(words, factor * theirs), unit)


def at_most_over(margin: float, work: str, ours: float, beside: str, theirs: float) -> Row:
    return Row(work, ours, beside, theirs, Goal(f"at most {figure(margin)} over", theirs + margin))


def within(limit: float, work: str, ours: float, unit="s") -> Row:
    return Row(work, ours, goal=Goal(f"at most {figure(limit, unit)}", limit), unit=unit)


def without_figures(work: str, why: str) -> list[str]:
    return [work, *[""] * (len(GOAL_HEADINGS) - 2), why]


def figure(value: float, unit: str = "s") -> str:
    return f"{value * 1000:,.0f} ms" if unit == "s" else f"{value:,.1f} {unit}"


def conditions() -> Iterator[str]:
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.release()} on {platform.machine()}"
    yield f"Machine: {os.cpu_count()} cores, {memory:.0f} GB, {system}."
    yield f"Load before the run: {os.getloadavg()[0]:.1f}."
    commit = _printed("git", "-C", BENCH, "describe", "--always", "--dirty")
    ours = [f"team {metadata.version('team')} ({commit})", f"Python {platform.python_version()}"]
    tools = [_printed("tmux", "-V"), _printed("git", "--version").replace(" version", "")]
    yield f"Versions: {', '.join([*ours, *tools, *_peers()])}."


def _peers() -> Iterable[str]:
    return PINS.read_text().replace("==", " ").splitlines() if PINS.exists() else []


def _printed(*command: object) -> str:
    return subprocess.run([*map(str, command)], capture_output=True, text=True).stdout.strip()
