"""One visit to every command, after which the team is ready for the next tour."""

import json
import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from bench import teams
from bench.cases import git
from bench.clock import Clock, run
from tests.support import herdr_double
from tests.support.sandbox import Sandbox, practice_seat, wait_for
from tests.support.seats import errand_seat, faulty_seat, seats_of
from tests.support.services import Services

SECTIONS = {
    "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees"],
    "workspace": {"path": "../worktrees/{task}", "base": "main"},
    "landing": {"check": ["true"], "review": "owner"},
    "operator": "builder",  # a task seat is told of no report, so the watch types nothing unasked
    "dialogs": {"trust": "coordinator"},
    "releases": [{"package": "@acme/ui", "github": "acme/ui", "trusted_publishing": True}],
}
AS_TOOL = "mcp"  # the form in which the lead calls a verb through its MCP server
_LEAD = "seat0"
_FILL_BOARD = """
import sys
from team.roster.find import find
from team.tasks import board, model
with board.edit(find(None), "owner") as edit:
    edit.add(model.Task("first", "What all wait for", state="blocked", cause="it was left"))
    for n in range(int(sys.argv[1])):
        edit.add(model.Task(f"later-{n}", f"Task number {n}", after=("first",)))
"""
# Or the watch would tell the lead what the last tour has landed, in the middle of some visit.
_FORGET_NEWS = """
from team.roster.find import find
from team.tasks import board
board.take_news(find(None))
"""
# What the watch does before it briefs a seat.
_START_TASK = f"""
from team.console import Console
from team.project import Project
from team.roster.find import find
from team.tasks import review, work
project = Project(find(None))
work.prepare(project, review.claim(project, project.team.seats["{_LEAD}"]), Console())
"""


class Input(NamedTuple):
    multiplexer: str
    seats: int
    files: int = 10
    commits: int = 10
    lines: int = 1  # of a message, a prompt, a brief and a pull request's body
    tasks: int = 0  # that wait on the board


class Visit(NamedTuple):
    name: str  # the verb, and in brackets what sets this visit apart
    arguments: str
    shows: str  # a pattern that both the text and the JSON hold, if the work was done
    times: int = 1
    typed: str = ""
    forms: tuple[str, ...] = ("", "--json")
    inputs: Mapping[str, object] | None = None  # for the same work as a tool
    seat: str | None = None  # that runs it, if the owner does not
    is_needed: bool = False  # by later visits, even on a tour in a form that it lacks

    @property
    def verb(self) -> str:
        return self.name.partition("(")[0].strip()

    def takes(self, form: str) -> bool:
        return self.inputs is not None if form == AS_TOOL else form in self.forms

    def time(self, clock: Clock, key: Hashable, box: Sandbox, form: str, team="team") -> None:
        if form == AS_TOOL:
            call = _request("tools/call", name=self.verb.replace(" ", "_"), arguments=self.inputs)
            command, how = f"{team} mcp --rank coordinator", {"seat": _LEAD, "request": call}
            shows = f'(?:{self.shows})(?=.*"isError": ?false)'
        else:
            command, shows = f"{team} {self.verb} {self.arguments} {form}", self.shows
            how = {"seat": self.seat, "typed": self.typed}
        clock.time(key, box, command, shows=shows, times=self.times, **how)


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
        if size.tasks:
            run(box, ["python", "-c", _FILL_BOARD, size.tasks], shows="")
        yield box


def visits(box: Sandbox, size: Input) -> Iterator[Visit]:
    """What stands between the visits prepares the next one, and is not timed."""
    yield from _setting_up(box, size)
    run(box, ["python", "-c", _FORGET_NEWS], shows="")
    yield Visit("up", "", r"seat\d+: ready", size.seats, is_needed=True)
    yield from _looking(box, size)
    yield from _talking(box)
    yield from _changing_seats(box)
    yield from _shipping(box, size)
    task = _new_task(box).name
    yield from _handing_out(box, size, task)
    yield Visit("down", "", r"seat\d+: stopped", size.seats - 1, inputs={})  # a lead spares itself
    yield from _landing(box, task)


def audits(box: Sandbox) -> Iterator[Visit]:
    yield Visit("audit", "", r'findings(=|\\?": )0', inputs={})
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
    box.team("wait", _LEAD)
    box.team("send", "seat1", "ask")
    request = wait_for(lambda: box.team("status", "--json").json["rows"][1].get("request"))["id"]
    yield Visit("answer (a request)", f"seat1 allow --request {request}", "allowed", is_needed=True)
    yield Visit("mcp", "", '"tools"', typed=_request("tools/list") + "\x04", forms=("",))
    yield Visit("delegate", f"--like seat1 --file {file}", "done", inputs={"like": "seat1"} | words)


def _changing_seats(box: Sandbox) -> Iterator[Visit]:
    yield Visit("restart", "seat2", "seat2: ready", inputs={"seat": "seat2"})
    yield Visit("remove", "seat2 --keep", "stopped", inputs={"name": "seat2", "keep": True})
    yield Visit("add", "seat2", "ready", inputs={"name": "seat2"})
    box.team("add", "wary")
    yield Visit("answer", "wary trust", "answered", inputs={"seat": "wary", "dialog": "trust"})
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


def _handing_out(box: Sandbox, size: Input, word: str) -> Iterator[Visit]:
    def await_review() -> None:
        """And the builder's leaving, which would otherwise compete with the next visit."""
        wait_for(lambda: "builder" not in seats_of(box) and state() == "review", 120)

    def state() -> str:
        return box.team("task", "show", task, "--json").json["state"]

    task, later, file = f"write-{word}", f"after-{word}", box.base / "text"
    edits = "".join(f"\nwrite {word}-more/{n} a line" for n in range(size.files // 10))
    yield Visit("do", f"'write {word}{edits}'", "started", is_needed=True)
    await_review()
    inputs = {"title": later, "after": task, "brief": file.read_text()}
    yield Visit("task add", f"{later} --after {task} --file {file}", later, inputs=inputs)
    yield Visit("task list", "", later, inputs={})
    for verb, name, shows in (
        ("show", task, "review"),
        ("diff", task, "files changed"),
        ("drop", later, "dropped"),
        ("retry", later, later),
    ):
        yield Visit(f"task {verb}", name, shows, inputs={"task": name})
    box.team("task", "drop", later)
    yield Visit("task reject", f"{task} Again", "ready", inputs={"task": task, "why": "Again"})
    await_review()
    yield Visit("usage (by task)", "--by task", task, inputs={"by": "task"})
    yield Visit("recap", "", task)


def _landing(box: Sandbox, word: str) -> Iterator[Visit]:
    """With no watch, which would run the queue itself, and hand the lead its task and review."""
    task, own = f"write-{word}", f"own-{word}"
    box.team("task", "add", own, "--seat", _LEAD)
    run(box, ["python", "-c", _START_TASK], shows="")
    (box.root.with_name("worktrees") / own / own).write_text("to be committed")
    yield Visit("task done", own, "review", inputs={"task": own})
    box.team("task", "drop", own)
    has_lead = _LEAD in box.state["sessions"]["beacon"].get("seats", {})  # after its own `down`
    with _lead_as_reviewer(box) if has_lead else nullcontext():
        yield Visit("task accept", task, "queued", inputs={"task": task})
        yield Visit("land", "", "landed", is_needed=True)


@contextmanager
def _lead_as_reviewer(box: Sandbox) -> Iterator[None]:
    approved = box.file.read_text()
    box.write(approved.replace("review: owner", "review: implementer"))
    box.approve()
    yield
    box.write(approved)
    box.approve()


def _new_task(box: Sandbox) -> Path:
    """A removed worktree leaves its branch, so the number of branches never repeats."""
    return box.root.with_name("worktrees") / f"task-{len(box.git('branch').splitlines())}"
