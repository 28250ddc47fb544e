import json
import os
import re
import signal

import psutil
import pytest

from tests.support.sandbox import practice_seat as seat
from tests.support.sandbox import wait_for
from tests.support.teams import TRUST, team_text

PROMPT = "Type the number of seats ({}) to approve this file, and its commands and rules, to run: "
BUDGETS = {"accounts": {"x": {"kind": "subscription", "reserve": "5%", "check": "quota"}}}


def answer(box, typed, *words):
    running = box.start("approve", *words)
    running.expect("Type the number")
    running.type(typed)
    return running.wait()


def store(box):
    (folder,) = (box.home / ".config/team").glob("beacon-*")
    return folder


def test_a_first_approval_shows_the_whole_file(box):
    text = team_text("a", seat("b", count=2), limits={"vendors": {"openai": 1}})
    box.write(text)
    result = answer(box, " 3 \n", "--confirm")
    summary = [
        f"{box.file}: never approved on this machine. The whole file:",
        *(f"  {number}: {line}" for number, line in enumerate(text.splitlines(), 1)),
        "Ceilings this approval fixes: 5 seats at most, 2 temporary, openai 1.",
        "Seats: 3 (a, b, b-2).",
    ]
    assert result.out.splitlines()[: len(summary)] == summary
    assert f"{PROMPT.format(3)}Approved. The record is in {store(box)}; " in result.out
    assert (result.err, result.code) == ("", 0)
    assert (store(box) / "approved.yaml").read_text() == text
    assert " approve [owner] approval #1" in box.log


def test_each_seats_whole_command_is_shown(box):
    claude = {"cli": "claude-code", "launch": "claude"}
    box.write(
        team_text(seat("a", **claude), seat("b", **claude, permissions="unattended", env=["K"]))
    )
    a, b, *more = re.findall(r"(?m)^  [ab] .*", box.team("approve", "--show").out)
    assert "--append-system-prompt" in a and "skip-permissions" not in a
    assert "--dangerously-skip-permissions" in b
    assert more == ["  b asks no permission for what it does", "  b is given your K"]


def test_a_cli_that_never_asks_is_said_to(box):
    box.write(team_text(seat("a", cli="pi", launch="pi")))
    assert "  a asks no permission for what it does\n" in box.team("approve", "--show").out


def test_no_command_scrolls_away_and_no_character_hides(box):
    runs = {"workspace": {"mode": "shared", "setup": ["make\nrm x"]}, "watch": {"notify": "say"}}
    text = team_text(**runs, more="rules: [café\U000e0041\u200b\ufe01]\n" + "\n" * 500)
    box.write(text)
    lines = box.team("approve", "--show").out.splitlines()
    assert any(line.endswith(r"rules: [café\U000e0041\u200b\ufe01]") for line in lines)
    assert lines[-3:-1] == [
        r"A new worktree runs: make\nrm x",
        "The watch runs, for each report: say",
    ]


def test_a_later_one_shows_what_changed(box):
    box.write(team_text())
    box.approve()
    box.write(team_text(more="limits: {temporary: 0}\n").replace("label: a", "label: z"))
    result = box.team("approve", "--show", terminal=False)
    session = re.sub(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?", "<date>", result.session)
    assert session.startswith(f"""\
{box.file}: against the copy approved on <date>:
  - 13:   label: a
  + 13:   label: z
  + 19: limits: {{temporary: 0}}
Needs a new approval: `limits` changed; seat a changed.
Ceilings approved: 3 seats at most, 2 temporary.
Ceilings this approval fixes: 1 seats at most, 0 temporary.
Seats: 1 (a).
""")
    ending = r"approval #2 for this project; the last one was on <date>; key [0-9a-f]{12}\."
    assert re.search(ending + r"\nexit 0\n\Z", session)


@pytest.mark.parametrize("typed", ["yes\n", "\x04"])
def test_any_other_answer_writes_nothing(box, typed):
    box.write(team_text())
    result = answer(box, typed)
    assert (result.err, result.code) == ("team approve: not approved; nothing was written\n", 1)
    assert not (box.home / ".config").exists()


@pytest.mark.parametrize("how", [{"terminal": False}, {"env": {"AGENT_UNATTENDED": "1"}}])
def test_only_the_owner_at_a_terminal_approves(box, how):
    box.write(team_text())
    result = box.team("approve", **how)
    assert "Seats: 1 (a)." in result.out and result.code == 1
    assert result.err.startswith("team approve: only the owner approves a team file, from a")
    assert not (box.home / ".config").exists()


def test_ctrl_c_at_the_question_approves_nothing_and_ends_the_line(box):
    box.write(team_text())
    running = box.start("approve")
    running.expect("Type the number")
    wait_for(lambda: psutil.Process(running.pid).status() == psutil.STATUS_SLEEPING)
    os.kill(running.pid, signal.SIGINT)
    result = running.wait()
    assert (result.code, result.err) == (130, "\n")
    assert not list(box.home.glob(".config/team/*/approval.json"))


def test_what_was_shown_is_what_is_signed(box):
    box.write(team_text())
    running = box.start("approve")
    running.expect("Type the number")
    box.write(team_text(seat("a", launch="other")))
    running.type("1\n")
    assert running.wait().code == 0
    assert json.loads((store(box) / "approval.json").read_text())["file"] == team_text()


def test_a_forged_record_hides_no_line(box):
    box.declare("a")
    record = store(box) / "approval.json"
    for path in (box.file, record):
        path.write_text(path.read_text().replace("team-practice", "other"))
    assert "launch: other" in box.team("approve", "--show").out


def test_a_check_is_pinned_to_its_file(box):
    box.write(team_text(budgets=BUDGETS))
    assert box.team("approve", "--json").json["error"]["id"] == "approve.check"
    box.program("quota", "#!/bin/sh\n")
    box.approve()
    box.program("quota", "#!/bin/sh\necho\n")
    assert "Needs a new approval: the check for x changed." in box.team("approve", "--show").out


def test_overrides_are_shown_or_refused_with_their_line(box):
    box.declare("a")
    path = store(box) / "overrides.yaml"
    path.write_text("format: 1\nprofiles:\n  codex:\n    screen: {question: [{all: [Sync]}]}\n")
    assert "  4:     screen: {question" in box.team("approve", "--show").out
    path.write_text("format: 1\nprofiles:\n  kodex: {}\n")
    result = box.team("approve")
    assert f"{path} can't be parsed: line 3: " in result.err and result.code == 2


def test_folders_that_cannot_be_approved(box):
    box.write(team_text(trust=TRUST[:1]))
    refusal = "team approve: line 5: trust: must list the project root ~/Code/beacon\nexit 2\n"
    assert box.team("approve").session == refusal
    box.write(team_text(trust=[*TRUST, "~/.config/team-key"]))
    result = box.team("approve", "--json")
    assert (result.json["error"]["id"], result.code) == ("approve.store", 1)


def test_format_2_leads_with_what_runs_and_keeps_the_text_one_flag_away(box):
    box.write("""\
format: 2
seats:
  - {name: lead, cli: claude-code, model: opus}
  - {name: builder, cli: codex, mode: task, count: 2, permissions: unattended, env: [K]}
rules: [Be brief]
workspace: {copy: [.env], setup: [npm ci]}
landing: {check: [npm test]}
dialogs: {trust: coordinator}
""")
    assert (
        box.team("approve", "--show").out
        == f"""\
{box.file}: never approved on this machine.
Seats: 3 (lead, builder, builder-2).
  lead runs: claude --model opus
    starts in ~/Code/beacon; asks permission as you have set it up
    role lead; vendor anthropic; model Claude Opus; label lead
  builder, builder-2 each run: codex
    starts in each task's worktree; asks no permission for what it does; is given your K
    role builder; vendor openai; model of its CLI's choice; label builder, builder-2
Project beacon: tasks land on main, from ~/Code/worktrees/beacon.
Seats may work in: ~/.config/team/lobby, ~/Code/beacon, ~/Code/worktrees/beacon.
A new worktree gets a copy of: .env
A new worktree runs: npm ci
The merge queue runs: npm test
Every seat is told: Be brief
The file also sets: dialogs.
Ceilings this approval fixes: 5 seats at most, 2 temporary.
You sign the whole file. `team approve --full` shows it, and each whole command.
approval #1 for this project; key to be made by this approval.
"""
    )
    for _ in ("never approved", "approved"):
        full = box.team("approve", "--show", "--full").out
        assert "  8: dialogs: {trust: coordinator}" in full and "danger-full-access" in full
        assert "  lead has role lead; vendor anthropic; model Claude Opus; label lead\n" in full
        box.approve()
