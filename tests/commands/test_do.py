"""`team do` and bare `team`. The tutorial and the real CLIs take the whole path."""

import json
import signal

import pytest

from team.authority.caller import OWNER
from team.catalog import VERBS
from team.commands.invoke import invoke
from team.console import Console
from tests.support.own_terminal import OwnTerminal
from tests.support.sandbox import copy_package, wait_for

TEAM = """\
format: 2
seats:
  - {name: lead, cli: practice}
  - {name: builder, cli: practice, mode: task}
"""


@pytest.fixture
def box(box):
    box.env["PATH"] = f"{box.bin}:{box.env['PATH'].split(':')[1]}"  # no CLI of this machine's
    return box


def tasks(box):
    return [(row["name"], row["state"]) for row in box.team("task", "list", "--json").json["tasks"]]


def test_a_refusal_adds_no_task(box):
    def refusal(*words, **how):
        return box.team("do", "--json", *words, **how).json["error"]["id"]

    assert refusal(" ") == "do.invocation"
    assert refusal("x", terminal=False) == "do.not-owner"
    assert refusal("x", "--cli", "codex") == "do.cli"
    assert not box.file.exists()
    declined = box.start("do", "x")
    declined.type("\n")
    assert declined.wait().err.startswith("team do: not approved, so no task was added\n")
    assert refusal("x", terminal=False) == "do.not-owner"
    repair = "add a seat such as `- {name: codex, cli: codex, mode: task}`"
    assert repair in box.team("do", "x", "--cli", "codex").err
    assert "the CLIs are " in box.team("do", "x", "--cli", "claude").err
    assert "repair: `cd` to your project" in box.team("do", "x", cwd=box.home).err
    assert tasks(box) == []


def test_a_long_text_is_the_brief_and_a_second_task_waits_for_the_seat(box):
    box.write(TEAM)
    box.approve()
    text = "Look " + "and think " * 20
    started = box.team("do", text, "--json", terminal=False).json
    assert (started["status"], started["seat"]) == ("started", "builder")
    assert box.team("task", "show", started["task"], "--json").json["brief"] == text.strip()
    waiting = box.team("do", "Then", "this")
    assert waiting.out.startswith("then-this: it starts when a seat is free\n")
    assert waiting.code == 0


def test_attach_ends_in_the_pane_and_a_seat_of_a_count_can_be_taken_out(box):
    box.write(TEAM.replace("task}", "task, count: 2}"))
    box.approve()
    assert box.team("remove", "builder", "--keep").code == 0
    OwnTerminal(box, "team do --attach Think").shows("Your task is think")
    assert box.team("task", "show", "think", "--json").json["seat"] == "builder-2"
    assert box.team("add", "builder").code == 0
    assert "Nothing in it needs a new approval" in box.team("approve", "--show").out


def test_a_failed_setup_is_told(box):
    box.write(TEAM + "workspace: {setup: [exit 7]}\n")
    box.approve()
    result = box.team("do", "Fix")
    assert "fix: it is blocked: setup failed" in result.out and result.code == 1
    assert "team task show fix" in result.out and "accept" not in result.out
    assert "Next: `team task show fix`" in box.team().out


def test_bare_team_names_each_step_and_init_offers_the_approval(box):
    assert box.team(cwd=box.base).out.startswith("Usage: team <command>")
    assert box.team().out.startswith("~/Code/beacon has no team file.\nNext: `team do ")
    terminal = OwnTerminal(box, "team init; read line")  # this PATH has no `cat` to keep it open
    terminal.shows("Type the number of seats (3)")
    assert "Next: `team approve`" in box.team().out
    terminal.press("3", "Enter")
    terminal.shows("Approved. Next: `team do ")
    assert box.team().out.startswith("team beacon: not running; no open task.\nNext: `team do ")
    box.file.unlink()
    assert "Next: `team init --restore`" in box.team().out


def test_nothing_starts_without_the_base_or_an_identity(box):
    box.write(TEAM + "workspace: {base: master}\n")
    assert 'workspace.base "master" is no local branch' in box.team("approve", "--show").err
    box.approve()
    assert box.team("do", "x", "--json").json["error"]["id"] == "do.base"
    box.env["GIT_AUTHOR_NAME"] = ""
    assert box.team("do", "x", "--json").json["error"]["id"] == "do.identity"
    assert "MISS  git has no name and address" in box.team("doctor").out
    assert tasks(box) == []


def test_a_red_base_is_told_and_down_amid_a_check_leaves_nothing(box):
    box.env["PATH"] += ":/usr/bin:/bin"  # for the check
    hang, hanging = box.base / "hang", box.base / "hanging"
    check = f"test -e {hang} && : > {hanging} && sleep 600"
    box.write(TEAM + f"landing: {{check: ['{check}']}}\n")
    box.approve()
    assert "land it on main" in box.team("do", "write a 1").out
    assert box.git("status", "--porcelain", "-uall") == "?? .agents/team.yaml\n"
    wait_for(lambda: tasks(box) == [("write-a-1", "review")])
    hang.touch()
    box.team("task", "accept", "write-a-1")
    wait_for(hanging.exists)
    box.team("down", "--wait")
    assert "_landing" not in box.git("worktree", "list") + box.team("audit").out
    hang.unlink()
    box.team("up")
    wait_for(lambda: "main is red by itself" in box.team("status").out)
    assert "main is red by itself" in (out := box.team().out) and ".log" in out


def test_a_host_that_is_cut_off_is_named_soon_and_the_task_stays_on_the_board(fake):
    far = fake.add_host("big", "builder")
    fake.write(TEAM)
    fake.approve()
    fake.team("up")
    far.answers, began = False, fake.clock.elapsed
    result = fake.team("do", "Fix")
    assert result.out.startswith("fix: the host big does not answer (") and result.code == 1
    assert fake.clock.elapsed - began < 5
    assert tasks(fake) == [("fix", "ready")]


def test_ctrl_c_says_that_the_task_goes_on(fake):
    fake.write(TEAM)
    fake.approve()
    fake.team("up")
    fake.clock.after(1, lambda: signal.default_int_handler(signal.SIGINT, None))
    console = Console()
    with pytest.raises(KeyboardInterrupt):
        invoke(VERBS["do"], {"what": ["Fix"]}, console, OWNER)
    assert console.notes == ["the task fix was added, and goes on until `team task drop fix`"]


def test_a_watch_from_before_an_upgrade_is_named_and_replaced(box):
    box.write(TEAM)
    box.approve()
    assert box.team("up").code == 0
    outdated = "the watch runs another version or install of team"
    assert outdated not in box.team().out

    copy_package(box.base / "newer")
    newer = {"PYTHONPATH": str(box.base / "newer")}
    assert f"difference: {outdated}" in box.team("status", env=newer).out
    assert f"since {outdated}" in box.team(env=newer).out
    assert "watch: replaced" in box.team("do", "write a 1", env=newer).session


def test_a_start_that_was_cut_short_is_finished(fake):
    fake.write(TEAM)
    fake.approve()
    fake.team("up")
    stored = fake.state
    stored["sessions"]["beacon"]["seats"]["lead"]["stage"] = "launched"
    fake.replace_state(json.dumps(stored))
    assert "lead: ready" in fake.team("do", "Fix").out
    assert fake.record("lead")["stage"] == "ready"
