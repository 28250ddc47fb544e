"""One visit to every command, which leaves the team as it was found."""

import json
import re
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from bench import teams
from bench.cases import git
from bench.clock import Clock
from tests.support import herdr_double
from tests.support.sandbox import Sandbox, practice_seat
from tests.support.seats import faulty_seat
from tests.support.services import Services

SECTIONS = {
    "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees"],
    "workspace": {"path": "../worktrees/{task}", "base": "main"},
    "dialogs": {"trust": "coordinator"},
    "releases": [{"package": "@acme/ui", "github": "acme/ui", "trusted_publishing": True}],
}
_MCP_REQUEST = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


class Input(NamedTuple):
    multiplexer: str
    seats: int
    files: int = 10
    commits: int = 10
    lines: int = 1  # of a message, a prompt and a pull request's body


class Visit(NamedTuple):
    name: str
    arguments: str
    shows: str  # a pattern that both the text and the JSON hold, if the work was done
    times: int = 1
    typed: str = ""
    forms: tuple[str, ...] = ("", "--json")

    def time(self, clock: Clock, key: Hashable, box: Sandbox, form: str, team="team") -> None:
        command = f"{team} {self.name} {self.arguments} {form}"
        clock.time(key, box, command, shows=self.shows, times=self.times, typed=self.typed)


@contextmanager
def project(size: Input) -> Iterator[Sandbox]:
    with ExitStack() as stack:
        box = stack.enter_context(teams.sandbox())
        box.env |= stack.enter_context(Services()).env
        if size.multiplexer == "herdr":
            herdr_double.install(box, grace=0)
        git.build_checkout(box, size.files)
        git.build_history(box, size.commits)
        box.git("push", "-q")
        (box.root / ".git/info/exclude").write_text(".agents/\n*.log\n")
        text = "Here is a line of the text, about as long as most of them are.\n" * size.lines
        (box.base / "text").write_text(f"{text}\n**Agent:** Practice 1 · implementer\n")
        seats = [practice_seat(name, mode="shared") for name in teams.names(size.seats)]
        wary = faulty_seat(box, "wary", "--trust", stopped=True)
        box.declare(*seats, wary, multiplexer=size.multiplexer, **SECTIONS)
        yield box


def visits(box: Sandbox, size: Input) -> Iterator[Visit]:
    """What stands between the visits prepares the next one, and is not timed."""
    yield from _setting_up(box, size)
    yield Visit("up", "", r"seat\d+: ready", size.seats)
    yield from _looking(box, size)
    yield from _talking(box)
    yield from _changing_seats(box)
    yield from _shipping(box, size)
    yield Visit("down", "", r"seat\d+: stopped", size.seats)


def audits(box: Sandbox) -> Iterator[Visit]:
    yield Visit("audit", "", r'findings(=|": )0')
    stray = _new_task(box)
    box.git("worktree", "add", "-q", stray)
    (finding,) = box.team("audit", "--json").json["findings"]
    yield Visit("settle", f"{finding['finding_id']} --why benchmark", stray.name)
    box.git("worktree", "remove", stray)


def _setting_up(box: Sandbox, size: Input) -> Iterator[Visit]:
    approved = box.file.read_text()
    box.file.unlink()
    yield Visit("init", "", r"team\.yaml")
    box.write(approved)
    yield Visit("approve", "", r'Approved\.|"approved"', typed=f"{size.seats + 1}\n")
    yield Visit("schema", "", '"properties"')
    yield Visit("completion", "bash", "complete ")


def _looking(box: Sandbox, size: Input) -> Iterator[Visit]:
    yield Visit("status", "", "idle", size.seats)
    yield Visit("doctor", "", "the watch is running")
    yield Visit("top", "", "idle", size.seats, forms=("--json",))
    yield Visit("attach", "seat1", "seat1", forms=("--json",))
    yield Visit("peek", f"seat1 --save {box.base / 'screen'}", "Practice 1")
    yield Visit("screen", f"--cli practice {box.base / 'screen'}", "idle")
    yield Visit("list", "", "beacon")
    yield Visit("log", "", "ready", size.seats)
    yield Visit("usage", "", r"seat\d+", size.seats)


def _talking(box: Sandbox) -> Iterator[Visit]:
    yield Visit("send", f"seat1 --file {box.base / 'text'}", "delivered")
    yield Visit("wait", "seat1", "free")
    yield Visit("inbox", "", "delivered")
    yield Visit("mcp", "", '"tools"', typed=f"{_MCP_REQUEST}\n\x04", forms=("",))
    yield Visit("delegate", f"--like seat1 --file {box.base / 'text'}", "done")


def _changing_seats(box: Sandbox) -> Iterator[Visit]:
    yield Visit("restart", "seat2", "seat2: ready")
    yield Visit("remove", "seat2 --keep", "stopped")
    yield Visit("add", "seat2", "ready")
    box.team("add", "wary")
    yield Visit("answer", "wary trust", "answered")
    box.team("remove", "wary", "--keep")


def _shipping(box: Sandbox, size: Input) -> Iterator[Visit]:
    folder = _new_task(box)
    task = folder.name
    yield Visit("worktree new", task, re.escape(f"worktrees/{task}"))
    yield Visit("worktree list", "", task)
    (folder / "ignored.log").write_text("to be rescued")
    yield Visit("worktree remove", task, task)
    yield Visit("worktree prune", task, task)
    yield Visit("check", f"start..main --pr {box.base / 'text'}", f"{size.commits} commits checked")
    yield Visit("commits check", "start..main", f"{size.commits} commits checked")
    yield Visit("pr check", str(box.base / "text"), r"\bok\b")
    yield Visit("release check", "@acme/ui@1.2.0", "pass", 4)


def _new_task(box: Sandbox) -> Path:
    """A removed worktree leaves its branch, so the number of branches never repeats."""
    return box.root.with_name("worktrees") / f"task-{len(box.git('branch').splitlines())}"
