"""`team do` and bare `team`. The tutorial and the real CLIs take the whole path."""

import pytest

from tests.support.own_terminal import OwnTerminal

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
    assert declined.wait().err == "team do: not approved; nothing was written\n"
    assert refusal("x", terminal=False) == "do.not-owner"
    repair = "add a seat such as `- {name: codex, cli: codex, mode: task}`"
    assert repair in box.team("do", "x", "--cli", "codex").err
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
