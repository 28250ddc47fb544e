import json

from tests.support import herdr_double
from tests.support.teams import team_text


def rows(box):
    result = box.team("list", "--json", cwd=box.base)
    assert result.code == 0, result.session
    return {(row["project"], row["session"]): row for row in result.json["teams"]}


def store(box, name, record):
    folder = box.home / ".config/team" / f"{name}-0123456789ab"
    folder.mkdir(parents=True)
    (folder / "approval.json").write_text(record)


def test_a_machine_without_teams(box):
    assert "team init" in box.team("list", cwd=box.base).out
    assert rows(box) == {}


def test_a_team_before_and_after_up_from_any_folder(box):
    box.declare("lead", "dev")
    assert box.team("list", cwd=box.base).session == (
        "project  session  status       seats  on    folder\n"
        "beacon   beacon   not running  0/2    tmux  ~/Code/beacon\n"
        "exit 0\n"
    )
    box.up()
    assert "beacon   beacon   running  2/2    tmux" in box.team("list", cwd=box.base).out


def test_another_session_is_found_even_when_the_folder_is_gone(box):
    box.declare("lead")
    assert box.team("up", "--session", "night").code == 0
    box.move_away()
    listed = rows(box)
    assert listed["beacon", "beacon"]["running"] is False
    assert listed["beacon", "night"]["seats_running"] == 1
    assert listed["beacon", "night"]["problems"] == ["its folder is gone"]


def test_broken_teams_hide_no_other_and_are_never_called_stopped(box):
    box.up("lead")
    box.write("seats: [")
    store(box, "aardvark", "{")
    store(box, "badger", "[]")
    listed = rows(box)
    for name in ("aardvark", "badger"):
        assert (listed[name, None]["status"], listed[name, None]["running"]) == ("unreadable", None)
    assert listed["beacon", "beacon"]["status"] == "running"
    assert listed["beacon", "beacon"]["problems"] == ["its team file is invalid"]


def test_a_damaged_state_or_a_failing_multiplexer_is_unreadable(box):
    box.up("lead")
    box.program("tmux", "#!/bin/sh\necho trouble >&2; exit 1")
    (row,) = rows(box).values()
    assert (row["status"], row["problems"]) == ("unreadable", ["tmux can't be read: trouble"])
    box.replace_state("{")
    (row,) = rows(box).values()
    assert row["status"] == "unreadable"
    assert "team.state.json" in row["problems"][0]


def test_an_approval_from_before_records_were_signed(box):
    box.write(team_text(multiplexer="tmux"))
    store(box, "beacon", json.dumps({"format": 1, "root": str(box.root)}))
    assert rows(box)["beacon", "beacon"]["status"] == "not running"


def test_a_team_on_herdr(box):
    herdr_double.install(box, grace=0)
    box.declare("lead", multiplexer="herdr")
    assert rows(box)["beacon", "beacon"]["status"] == "not running"
    box.up()
    row = rows(box)["beacon", "beacon"]
    assert (row["status"], row["multiplexer"], row["seats_running"]) == ("running", "herdr", 1)
