"""A running team is never lost from sight, and only approved values act."""

import json
from contextlib import suppress

import psutil
import pytest
import yaml

from team.host.tags import Tag
from tests.support.sandbox import Sandbox, practice_seat, wait_for
from tests.support.seats import seats_of

STOPPED = "lead: stopped\nhand: stopped\nwatch: stopped\nsession beacon: stopped and cleared\n"


@pytest.fixture(scope="module")
def running():
    box = Sandbox()
    box.up("lead", "hand")
    yield box
    box.close()


@pytest.fixture
def team(running):
    """The running team, whose file is put back afterwards."""
    text = running.file.read_text()
    yield running
    running.write(text)


def changed(box, hand=None, **sections):
    file = yaml.safe_load(box.file.read_text())
    file["seats"][1] |= hand or {}
    return yaml.safe_dump(file | sections)


def differences(box, *aim):
    found = box.team("status", "--json", *aim).json["differences"]
    return [(each["what"], each["repair"]) for each in found]


@pytest.mark.parametrize(
    "edit",
    [
        {"hand": {"model": "Other", "launch": "team-practice --other"}},
        {"hand": {"stopped": True}},
        {"hand": {"count": 3}},
        {"hand": {"name": "renamed"}},
        {"seats": [practice_seat("lead")]},
        {"seats": [practice_seat("boss")], "coordinator": "boss", "operator": "boss"},
        {"project": "renamed", "multiplexer": "herdr", "rules": ["Be brief"]},
    ],
    ids=["model", "stopped", "count", "renamed", "dropped", "new-lead", "sections"],
)
def test_an_unapproved_edit_changes_nothing(team, edit):
    team.write(changed(team, **edit))
    status = team.team("status", "--json").json
    assert [(row["name"], row["state"]) for row in status["rows"]] == [
        ("lead", "idle"),
        ("hand", "idle"),
    ]
    assert [each["repair"] for each in status["differences"]] == ["team approve"]


def test_list_shows_the_approved_team(team):
    team.write(changed(team, {"count": 3}, session="renamed"))
    (row,) = team.team("list", "--json").json["teams"]
    assert (row["session"], row["seats_running"], row["seats_declared"]) == ("beacon", 2, 2)


def test_a_file_that_is_not_there_is_no_team(team):
    missing = team.file.with_name("no-such.yaml")
    for result in (
        team.team("down", "--file", missing),
        team.team("down", env={"TEAM_FILE": str(missing)}),
    ):
        assert result.code == 2 and f"no team file at {missing}" in result.err
    assert seats_of(team) == ["lead", "hand"]


def test_a_seat_of_an_earlier_version_or_another_install_needs_a_restart(team):
    pane = team.record("hand")["pane"]
    stored = team.tmux("show", "-pv", "-t", pane, "@team-tag").strip()
    tag = Tag.parse(bytes.fromhex(stored).decode())
    moved = tag.origin | {"install": {str(team.base / "venv/bin/python"): 1}}
    for text, why in (
        (json.dumps(tag[:4]), "an earlier version of team"),
        (str(tag._replace(origin=moved)), "moved or replaced"),
    ):
        team.tmux("set", "-p", "-t", pane, "@team-tag", text.encode().hex())
        ((what, repair),) = differences(team)
        assert why in what and repair == "team restart hand --resume"
    assert f"warn  {what}: run `{repair}`\n" in team.team("doctor").out
    assert team.team(*repair.split()[1:]).code == 0
    assert differences(team) == []


def test_an_approved_change_is_named_until_the_seat_is_restarted(box):
    box.up("lead", "hand")
    (box.root / "api").mkdir()
    edit = {"launch": "A=1 team-practice", "permissions": "unattended", "env": ["B"], "cwd": "api"}
    box.write(changed(box, edit))
    box.approve()
    box.replace_state(None)
    what = "launch line, permissions, env, start folder, rules"
    assert differences(box)[0] == (
        f"hand was launched before the approved change to its {what}",
        "team restart hand --resume",
    )
    assert box.team("restart", "hand", "--resume").code == 0
    assert not any("hand" in what for what, _ in differences(box))


@pytest.mark.parametrize(("key", "loses_state"), [("project", False), ("session", True)])
def test_a_renamed_team_keeps_its_session_until_down(box, key, loses_state):
    box.up("lead", "hand")
    box.write(changed(box, **{key: "renamed"}))
    box.approve()
    if loses_state:
        box.replace_state(None)
    assert "note: the session takes its new name, renamed," in box.team("status").out
    assert box.team("up").out.count("already ready") == 2
    (row,) = box.team("list", "--json").json["teams"]
    assert (row["session"], row["seats_running"]) == ("beacon", 2)
    assert box.team("down").session == f"{STOPPED}exit 0\n"
    box.up()
    assert list(box.state["sessions"]["renamed"]["seats"]) == ["lead", "hand"]
    assert box.team("audit").code == 0


def test_a_second_file_is_a_second_team(box):
    box.up("lead", "hand")
    second = box.file.with_name("review.yaml")
    second.write_text(changed(box, {"name": "critic"}, session="review"))
    approving = box.start("approve", "--file", second)
    approving.expect("number of seats")
    approving.type("2\n")
    assert approving.wait().code == box.team("up", "--file", second).code == 0
    assert differences(box) == differences(box, "--file", second) == []
    second.write_text(second.read_text() + "rules: [Be brief]\n")
    assert [repair for _, repair in differences(box, "--session", "review")] == [
        f"team approve --file {second}"
    ]
    rows = box.team("list", "--json").json["teams"]
    assert [(row["session"], row["seats_running"]) for row in rows] == [
        ("beacon", 2),
        ("review", 2),
    ]
    assert box.team("down").session == f"{STOPPED}exit 0\n"
    assert "session review is running: `team status --session review`" in box.team("down").err
    assert "critic: stopped" in box.team("down", "--file", second).out


def test_a_moved_project_says_where_its_seats_are(team):
    team.copy_to(team.home / "copy")
    for verb in ("status", "audit"):
        result = team.team(verb, cwd=team.home / "copy")
        assert result.code == 1 and "move a moved project back" in result.out


def test_a_seat_that_was_left_out_for_its_model_is_sent_nothing(box):
    box.declare(practice_seat("lead", version="2"))
    assert box.team("up").code == 1
    sent = box.team("send", "lead", "--wait", "hello")
    assert "lead was left out: it runs Practice 1, and the file says Practice 2" in sent.err
    assert [what for what, _ in differences(box)] == [
        "lead runs Practice 1; the file says Practice 2"
    ]


def test_a_mark_is_signed_though_another_edit_awaits_approval(box):
    box.up("lead", "hand")
    box.write(changed(box, rules=["Be brief"]))
    assert box.team("remove", "hand", "--keep").code == 0
    assert differences(box) == [
        ("the file differs from the approved one: `rules` changed", "team approve")
    ]


def test_an_edit_that_can_not_be_signed_is_not_made(box):
    box.up("lead", "hand", practice_seat("spare", stopped=True))
    text, (store,) = box.file.read_text(), box.home.glob(".config/team/beacon-*")
    (store / "approval.next.json").mkdir()  # no mode would keep root from writing
    result = box.team("add", "spare")
    assert result.code == 1 and str(store) in result.err
    assert (box.file.read_text(), differences(box)) == (text, [])


def test_a_temporary_seat_is_brought_back_after_a_crash_or_a_reboot(box):
    box.up("lead")
    assert box.team("add", "--temporary", "--like", "lead", "--until", "result:r.md").code == 0
    before = box.record("lead-tmp-1")
    assert box.team("restart", "lead-tmp-1", "--resume").code == 0
    while processes := box.processes():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    assert "lead-tmp-1: ready" in box.up().out
    after = box.record("lead-tmp-1")
    assert after["temporary"] == before["temporary"] and after["launch"] != before["launch"]


def test_a_launch_that_names_another_model_is_said_before_the_seat_is_stopped(box):
    box.up("lead", "hand")
    pane = box.record("hand")["pane"]
    opus = {"cli": "claude-code", "model": "Claude Opus", "launch": "claude --model sonnet"}
    box.write(changed(box, opus))
    said = "hand: the launch starts Claude Sonnet, the file says Claude Opus 1"
    assert said in box.team("approve", "--show").err
    box.approve()
    assert f"{said}; left as it is" in box.team("restart", "hand").err
    assert box.record("hand")["pane"] == pane


def test_the_refusal_of_an_unreadable_screen_names_a_repair_that_works(box):
    box.up("lead", "hand")
    tty = box.tmux("display", "-p", "-t", box.record("hand")["pane"], "#{pane_tty}").strip()
    with open(tty, "w") as screen:
        screen.write("\x1b[2J\x1b[HSomething new")
    wait_for(lambda: box.reading("hand") == "unknown")
    assert "`team restart hand --abandon`" in box.team("restart", "hand").err
    assert "`team remove hand --abandon`" in box.team("remove", "hand").err
    assert box.team("restart", "hand", "--abandon").code == 0
