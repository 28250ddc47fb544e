"""What the demo does, and what it says about it."""

import math
import shlex
import time
from collections.abc import Callable

from team.clock import wait_until
from team.demo.stage import PROJECT, DemoStage
from team.errors import Refused
from team.store import state
from team.tasks import board

TEAM_FILE = """\
format: 2
multiplexer: tmux
machine:  # practice agents are tiny, so a busy machine need not refuse them
  {load_start: 999, load_max: 999, memory_start: 1%, memory_min: 1%, disk_min: 1MB,
   swap_growth_max: 1TB}
landing: {check: ["! git grep FIXME"]}
seats:
  - {name: lead, cli: practice}
  - {name: tester, cli: practice, mode: shared}
  - {name: builder, cli: practice, mode: task, count: 2}
"""
# Two of these write the same file, and one breaks the check. Each brief also holds its repair.
_BRIEFS = {
    "greet": "write greeting.txt Hello",
    "welcome": "write greeting.txt Welcome\nrework: write greeting.txt Hello, and welcome",
    "count": "write count.txt FIXME\nrework: write count.txt 1 2 3",
}
FIRST_TASK = "From a sentence to main"  # the step that the README shows
_PATIENCE_SECONDS = 60


def perform(stage: DemoStage) -> None:
    stage.step(
        "Declare a team, and start it",
        "One file declares four practice agents. Nothing runs until you have read and signed it.",
    )
    stage.team("approve", typing="4")
    began = time.monotonic()
    stage.team("up")
    # A turn has to outlast the next command, however slow this machine is.
    turn = math.ceil(1 + 2 * (time.monotonic() - began))
    stage.team("status")

    _land_one_task(stage)
    _land_tasks(stage)

    stage.step("Send a message", "It is typed only into an empty input box, and seen to arrive.")
    stage.team('send lead --wait "What is next?"')

    stage.step("A busy seat", "Its mail is queued, and the watch delivers it when the turn ends.")
    stage.team(f'send lead "work {turn}"')
    stage.team('send lead "Then run the tests"')

    stage.step("A dialog", "The watch reports it, and you answer from any terminal.")
    stage.team("send tester ask")
    _await("the watch's report", lambda: "permission" in str(stage.offstage("log tester").lines))
    stage.team("answer tester", typing="allow")

    stage.step("A crash", "The watch starts the seat again.")
    _crash(stage, "tester")
    stage.team("log tester")

    stage.step("A one-off run", "A seat's CLI answers once, without a pane, and leaves a receipt.")
    stage.team('delegate --like tester "Review the greeting"')

    stage.step("Stop it", "Only a free seat is stopped. The recap then says what happened.")
    stage.team(f"wait lead tester --timeout {turn + _PATIENCE_SECONDS}")
    stage.team("down")
    stage.team("recap")

    stage.step("Prove it", "The audit compares the ledger with git, tmux and the live processes.")
    stage.team("audit")


def _land_one_task(stage: DemoStage) -> None:
    name = "write-news-hello"
    stage.step(
        FIRST_TASK, "An agent does it in a worktree. It lands when you and your tests agree."
    )
    stage.team('do "write NEWS Hello"')
    _await("the task's commit", lambda: board.get(stage.place, name).state == "review")
    stage.team(f"task diff {name}")
    stage.team(f"task accept {name}")
    _await("the landing", lambda: board.get(stage.place, name).state == "landed")
    stage.shell("git", "log", "--oneline", "main")


def _land_tasks(stage: DemoStage) -> None:
    def are_all(wanted: str) -> bool:
        return all(board.get(stage.place, name).state == wanted for name in _BRIEFS)

    def have_come_back() -> bool:
        tasks = (stage.offstage(f"task show {name}").task for name in ("welcome", "count"))
        return all(task.reworks and task.state == "review" for task in tasks)

    stage.step("Several at once", "The watch gives each task to a free seat.")
    for name, brief in _BRIEFS.items():
        stage.team(shlex.join(["task", "add", name.title(), "--brief", brief]))
    _await("the tasks' commits", lambda: are_all("review"))
    stage.team("task list")

    stage.step("The merge queue", "A conflict and a red check go back to their seats to be mended.")
    for name in _BRIEFS:
        stage.team(f"task accept {name}")
    _await("the rework", have_come_back)
    for name in ("welcome", "count"):
        stage.team(f"log {name}")
        stage.team(f"task accept {name}")
    _await("the landing", lambda: are_all("landed"))
    stage.team("task list")
    _await("the lead's news", lambda: not board.has_news(stage.place))
    _await("the tidying", lambda: not board.untidy(stage.place))


def _crash(stage: DemoStage, seat: str) -> None:
    def is_back() -> bool:
        return "ready" in str(stage.offstage(f"log {seat}").lines).partition("crashed")[2]

    record = state.seats_of(state.read(stage.place)["sessions"][PROJECT])[seat]
    assert record.launched
    stage.shell("kill", "-9", str(record.launched.cli[0]))
    _await(f"the restart of {seat}", is_back)


def _await(what: str, has_come: Callable[[], bool]) -> None:
    if not wait_until(has_come, _PATIENCE_SECONDS, pause=0.05):
        message = f"{what} did not come within {_PATIENCE_SECONDS} s"
        raise Refused("step", message, "run the demo again")
