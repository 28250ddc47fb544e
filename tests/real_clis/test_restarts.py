"""How each CLI ends when it is killed and when a person leaves it, and what the watch does then."""

import psutil
import pytest

from team.agents import profiles
from tests.support.real_clis import real_seat
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]


def innermost(rig, seat):
    """The CLI itself, below any wrapper. Of all that has the terminal, it has the most threads."""
    top = psutil.Process(rig.record(seat)["launched"]["shell"])
    cli = [p for p in (top, *top.children(recursive=True)) if "python" not in p.name()]
    return max(cli, key=lambda process: (process.num_threads(), process.pid))


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_cli_that_is_killed_in_a_turn_comes_back_with_its_conversation(rig, cli, is_wrapped):
    seat = real_seat("ada", cli)
    rig.program("launcher", f'#!/bin/sh\n{seat["launch"]} "$@"\nexit $?\n')
    rig.up("lead", seat | {"launch": "launcher"} if is_wrapped else seat, restart="on-crash")
    rig.ask("ada", "apricots")
    rig.tell("ada", "brambles, hold until later")
    rig.turn("brambles")
    rig.until("ada", "working")
    innermost(rig, "ada").kill()
    wait_for(lambda: "ada: restarted, with its conversation" in rig.log, 120)
    assert "apricots" in rig.turn("was cut short").request

    rig.until("ada", "idle")
    innermost(rig, "ada").kill()
    wait_for(lambda: rig.log.count("ada: restarted, with its conversation") == 2, 120)
    rig.ask("ada", "cherries")
    assert rig.log.count("from the watch delivered") == 1


def test_a_cli_that_gets_sigterm_comes_back_and_can_then_be_exited(rig, cli):
    rig.up("lead", real_seat("ada", cli), restart="on-crash")
    for count in (1, 2):  # before any turn, and after one
        innermost(rig, "ada").terminate()
        wait_for(lambda: rig.log.count("ada: restarted") == count, 120)  # noqa: B023
        rig.ask("ada", "apricots")
    assert "with its conversation" in rig.log
    exit_by_hand(rig, cli, "command")
    assert rig.log.count("ada: crashed") == 2


@pytest.mark.parametrize("way", ["command", "C-c", "C-d"])
def test_a_cli_that_a_person_exits_stays_down(rig, cli, way):
    rig.up("lead", real_seat("ada", cli), restart="on-crash")
    exit_by_hand(rig, cli, way)
    assert "crashed" not in rig.log


def exit_by_hand(rig, cli, way):
    pane, command = rig.record("ada")["pane"], profiles.load(cli).exit_command
    if way == "command":
        rig.type_into("ada", command, enter=False)
        wait_for(lambda: command in rig.screen("ada"))
    keys = ["Enter"] if way == "command" else [way, way]
    # Each reading takes a moment, which keeps a repeated Enter from passing for part of a paste.
    wait_for(lambda: rig.reading("ada") == "exited" or rig.tmux("send-keys", "-t", pane, *keys), 90)
    wait_for(lambda: "missing: ada" in rig.log)


@pytest.mark.parametrize("cli", ["claude-code", "codex"])
def test_a_cli_that_is_killed_on_a_task_is_told_so_once(rig, cli):
    rig.up(practice_seat("lead", mode="shared"), real_seat("ada", cli, mode="task"), **TASK_TEAM)
    rig.team("task", "add", "Pick", "--brief", "apricots, hold until later")
    rig.turn("apricots")
    wait_for(lambda: rig.has_saved("apricots") and "board delivered" in rig.log)
    innermost(rig, "ada").kill()
    turn = rig.turn("was cut short")
    assert "apricots" in turn.request and "during the task pick" in turn.prompt
    assert "from the watch" not in rig.log


@pytest.mark.parametrize(
    ("cli", "file", "old", "new"),
    [
        ("codex", ".codex/config.toml", "", "model_context_window = 30000\n"),
        (
            "opencode",
            ".config/opencode/opencode.json",
            '"scripted": {}',
            '"scripted": {"limit": {"context": 29000, "output": 100}}',
        ),
    ],
)
def test_a_nearly_full_context_is_reported(rig, cli, file, old, new):
    rig.configure(file, (rig.home / file).read_text().replace(old, new, 1))
    rig.up("lead", real_seat("ada", cli))
    rig.ask("ada", "apricots")
    wait_for(lambda: "context: ada's context is 8" in rig.log)


def test_codex_goes_on_after_its_limit(make_rig):
    rig = make_rig("codex")
    rig.up("lead", real_seat("ada", "codex"), restart="on-crash")
    rig.tell("ada", "apricots, hit the limit for 4 s")
    assert "apricots" in rig.turn("A usage limit ended your turn").request
