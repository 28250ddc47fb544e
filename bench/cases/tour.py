"""One visit to every command, after which the team is ready for the next tour."""

import json
import re
import shlex
import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from bench import teams
from bench.cases import git
from bench.clock import Clock
from tests.support import herdr_double
from tests.support.sandbox import Sandbox, practice_seat, wait_for
from tests.support.seats import errand_seat, faulty_seat
from tests.support.services import Services

SECTIONS = {
    "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees"],
    "workspace": {"path": "../worktrees/{task}", "base": "main"},
    "landing": {"check": ["true"], "review": "owner"},
    "dialogs": {"trust": "coordinator"},
    "releases": [{"package": "@acme/ui", "github": "acme/ui", "trusted_publishing": True}],
}
AS_TOOL = "mcp"  # the form in which the lead calls a verb through its MCP server
_LEAD = "seat0"


class Input(NamedTuple):
    multiplexer: str
    seats: int
    files: int = 10
    commits: int = 10
    lines: int = 1  # of a message, a prompt and a pull request's body


class Visit(NamedTuple):
    name: str  # the verb, and in brackets what sets this visit apart
    arguments: str
    shows: str  # a pattern that both the text and the JSON hold, if the work was done
    times: int = 1
    typed: str = ""
    forms: tuple[str, ...] = ("", "--json")
    inputs: Mapping[str, object] | None = None  # for the same work as a tool
    seat: str | None = None  # that runs it, if the owner does not

    def time(self, clock: Clock, key: Hashable, box: Sandbox, form: str, team="team") -> None:
        verb = self.name.partition("(")[0].strip()
        command, seat = f"{team} {verb} {self.arguments} {form}", self.seat
        shows = self.shows
        if form == AS_TOOL:
            shows = f'(?:{shows})(?=.*"isError": ?false)'
            call = _request("tools/call", name=verb.replace(" ", "_"), arguments=self.inputs)
            (file := box.base / "call.json").write_text(call)
            script = f"exec {team} mcp --rank coordinator < {shlex.quote(str(file))}"
            command, seat = shlex.join(["sh", "-c", script]), _LEAD
        clock.time(key, box, command, shows=shows, times=self.times, typed=self.typed, seat=seat)


def _request(method: str, **params: object) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n"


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
        box.git("tag", "history")
        (box.root / ".git/info/exclude").write_text(".agents/\n*.log\n")
        text = "Here is a line of the text, about as long as most of them are.\n" * size.lines
        (box.base / "text").write_text(f"{text}\n**Agent:** Practice 1 · implementer\n")
        seats = [practice_seat(name, mode="shared") for name in teams.names(size.seats)]
        seats[0] = errand_seat(box, _LEAD, mode="shared")
        builder = practice_seat("builder", mode="task")
        wary = faulty_seat(box, "wary", "--trust", stopped=True)
        box.declare(*seats, wary, builder, multiplexer=size.multiplexer, **SECTIONS)
        yield box


def visits(box: Sandbox, size: Input) -> Iterator[Visit]:
    """What stands between the visits prepares the next one, and is not timed."""
    yield from _setting_up(box, size)
    yield Visit("up", "", r"seat\d+: ready", size.seats)
    time.sleep(2)  # the watch first types what the last tour has left for the lead
    box.team("wait", _LEAD)
    yield from _looking(box, size)
    yield from _talking(box)
    yield from _changing_seats(box)
    yield from _shipping(box, size)
    task = _new_task(box).name
    yield from _handing_out(box, task)
    yield Visit("down", "", r"seat\d+: stopped", size.seats)
    yield from _landing(task)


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
    yield Visit("approve", "", r'Approved\.|"approved"', typed=f"{size.seats + 2}\n")
    yield Visit("schema", "", '"properties"')
    yield Visit("completion", "bash", "complete ")


def _looking(box: Sandbox, size: Input) -> Iterator[Visit]:
    yield Visit("(bare)", "", "beacon", forms=("",))
    yield Visit("status", "", "idle", size.seats, inputs={})
    yield Visit("status (without the watch's help)", "--session beacon", "idle", size.seats)
    yield Visit("doctor", "", "the watch is running")
    yield Visit("top", "", "idle", size.seats, forms=("--json",))
    yield Visit("attach", "seat1", "seat1", forms=("--json",))
    yield Visit("peek", f"seat1 --save {box.base / 'screen'}", "Practice 1")
    yield Visit("peek (not saved)", "seat1", "Practice 1", inputs={"seat": "seat1"})
    yield Visit("screen", f"--cli practice {box.base / 'screen'}", "idle")
    yield Visit("list", "", "beacon")
    yield Visit("log", "", "ready", size.seats)
    yield Visit("usage", "", r"seat\d+", size.seats, inputs={})


def _talking(box: Sandbox) -> Iterator[Visit]:
    file, seat = box.base / "text", {"seat": "seat1"}
    words = {"words": file.read_text()}
    yield Visit("send", f"seat1 --file {file}", "delivered", inputs=seat | words)
    yield Visit("wait", "seat1", "free", inputs=seat)
    yield Visit("inbox", "", "delivered", inputs={})
    to_owner = {"seat": "owner", "words": "Ready?"}
    yield Visit("send (to the owner)", "owner Ready?", "owner", inputs=to_owner, seat=_LEAD)
    box.team("send", _LEAD, "Yes")
    box.team("send", "seat1", "ask")
    request = wait_for(lambda: box.team("status", "--json").json["rows"][1].get("request"))["id"]
    yield Visit("answer (a request)", f"seat1 allow --request {request}", "allowed")
    yield Visit("mcp", "", '"tools"', typed=_request("tools/list") + "\x04", forms=("",))
    yield Visit("delegate", f"--like seat1 --file {file}", "done", inputs={"like": "seat1"} | words)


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
    yield Visit("worktree new", task, re.escape(f"worktrees/{task}"), inputs={"task": task})
    yield Visit("worktree list", "", task, inputs={})
    (folder / "ignored.log").write_text("to be rescued")
    yield Visit("worktree remove", task, task, inputs={"task": task})
    yield Visit("worktree prune", task, task)
    checked = f"{size.commits} commits checked"
    yield Visit("check", f"start..history --pr {box.base / 'text'}", checked)
    yield Visit("commits check", "start..history", checked)
    yield Visit("pr check", str(box.base / "text"), r"\bok\b")
    yield Visit("release check", "@acme/ui@1.2.0", "pass", 4)


def _handing_out(box: Sandbox, word: str) -> Iterator[Visit]:
    def await_review() -> None:
        wait_for(lambda: box.team("task", "show", task, "--json").json["state"] == "review", 60)

    task, later = f"write-{word}", f"after-{word}"
    yield Visit("do", f"write {word}", "started")
    await_review()
    yield Visit(
        "task add", f"{later} --after {task}", later, inputs={"title": later, "after": task}
    )
    yield Visit("task list", "", later, inputs={})
    for verb, name, shows in (
        ("show", task, "review"),
        ("diff", task, "1 file changed"),
        ("drop", later, "dropped"),
        ("retry", later, later),
    ):
        yield Visit(f"task {verb}", name, shows, inputs={"task": name})
    box.team("task", "drop", later)
    yield Visit("task reject", f"{task} Again", "ready", inputs={"task": task, "why": "Again"})
    await_review()
    yield Visit("usage (by task)", "--by task", task, inputs={"by": "task"})
    yield Visit("recap", "", task)


def _landing(word: str) -> Iterator[Visit]:
    """With no watch, which would run the queue itself."""
    task = f"write-{word}"
    yield Visit("task done", task, "review")
    yield Visit("task accept", task, "queued")
    yield Visit("land", "", "landed")


def _new_task(box: Sandbox) -> Path:
    """A removed worktree leaves its branch, so the number of branches never repeats."""
    return box.root.with_name("worktrees") / f"task-{len(box.git('branch').splitlines())}"
