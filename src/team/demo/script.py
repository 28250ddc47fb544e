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

TEAM_FILE = f"""\
format: 1
project: {PROJECT}
multiplexer: tmux
coordinator: lead
operator: lead
trust: [~/.config/team/lobby, ~/{PROJECT}, ~/worktrees]
workspace: {{path: "../worktrees/{{task}}", base: main}}
machine:  # practice agents are tiny, so a busy machine need not refuse them
  {{load_start: 999, load_max: 999, memory_start: 1%, memory_min: 1%, disk_min: 1MB,
   swap_growth_max: 1TB}}
landing: {{check: ["! git grep FIXME"]}}
seats:
  - &agent {{name: lead, role: coordinator, cli: practice, launch: team-practice,
            vendor: practice, model: Practice, version: "1", mode: shared}}
  - {{<<: *agent, name: builder, role: implementer}}
  - {{<<: *agent, name: tester, role: tester}}
  - {{<<: *agent, name: coder, role: implementer, mode: task, count: 2}}
"""
# Two of these write the same file, and one breaks the check. Each brief also holds its repair.
_BRIEFS = {
    "greet": "write greeting.txt Hello",
    "welcome": "write greeting.txt Welcome\nrework: write greeting.txt Hello, and welcome",
    "count": "write count.txt FIXME\nrework: write count.txt 1 2 3",
}
_PATIENCE_SECONDS = 60


def perform(stage: DemoStage) -> None:
    stage.step(
        "Declare a team, and approve it",
        "One file declares five practice agents. Nothing runs until you have read and signed it.",
    )
    stage.team("approve", typing="5")

    stage.step("Start it", "Each seat gets a tmux window, and is `ready` once its screen says so.")
    began = time.monotonic()
    stage.team("up")
    # A turn has to outlast the next command, however slow this machine is.
    turn = math.ceil(1 + 2 * (time.monotonic() - began))
    stage.team("status")

    stage.step("Send a message", "It is typed only into an empty input box, and seen to arrive.")
    stage.team('send builder --wait "Add a health check"')

    stage.step("A busy seat", "Its mail is queued, and the watch delivers it when the turn ends.")
    stage.team(f'send builder "work {turn}"')
    stage.team('send builder "Then run the tests"')

    stage.step("A dialog", "The watch reports it to you. Nobody answers it in your name.")
    stage.team("send tester ask")
    _await("the watch's report", lambda: "permission" in str(stage.offstage("log tester").lines))
    stage.team("log tester")

    stage.step("A crash", "`status` names the repair, and `up` starts only what is missing.")
    _crash(stage, "tester")
    stage.team("status", exit_code=1)
    stage.team("up")

    stage.step("A worktree", "A task gets a folder and a branch, and removing it loses no work.")
    stage.team("worktree new health-check --seat builder")
    stage.team("worktree remove health-check")

    _land_tasks(stage)

    stage.step("A one-off run", "A seat's CLI answers once, without a pane, and leaves a receipt.")
    stage.team('delegate --like tester "Review the health check"')

    stage.step("Stop it", "Only a free seat is stopped, so first let the builder finish its mail.")
    stage.team(f"wait builder lead --timeout {turn + _PATIENCE_SECONDS}")
    stage.team("down")

    stage.step("Prove it", "The audit compares the ledger with git, tmux and the live processes.")
    stage.team("audit")


def _land_tasks(stage: DemoStage) -> None:
    def are_all(*states: str) -> bool:
        return all(task.state in states for task in stage.offstage("task list").tasks)

    def have_come_back() -> bool:
        tasks = (stage.offstage(f"task show {name}").task for name in ("welcome", "count"))
        return all(task.reworks and task.state == "review" for task in tasks)

    stage.step("Tasks", "The watch starts a free task seat in each task's worktree.")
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
    record = state.seats_of(state.read(stage.place)["sessions"][PROJECT])[seat]
    assert record.launched
    stage.shell("kill", "-9", str(record.launched.cli[0]))

    def has_exited() -> bool:
        rows = stage.offstage("status").rows
        return any(row.name == seat and row.reading == "exited" for row in rows)

    _await(f"the end of {seat}", has_exited)


def _await(what: str, has_come: Callable[[], bool]) -> None:
    if not wait_until(has_come, _PATIENCE_SECONDS, pause=0.05):
        message = f"{what} did not come within {_PATIENCE_SECONDS} s"
        raise Refused("step", message, "run the demo again")
