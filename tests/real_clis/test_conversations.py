import pytest

from tests.support.clis import kits
from tests.support.real_clis import need, real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli


def crash(rig):
    rig.tmux("kill-server")
    wait_for(lambda: not rig.processes())


def remembers(rig, seat, *words):
    """Which of `words` the seat's next request carries."""
    probe = f"probe {len(rig.turns())}."
    rig.ask(seat, probe)
    return [word for word in words if word in rig.turn(probe).request]


def test_two_seats_in_one_folder_each_come_back_to_their_own(rig, cli):
    rig.up("lead", real_seat("ada", cli), real_seat("bob", cli))
    rig.ask("ada", "apricots")
    rig.ask("bob", "brambles")
    crash(rig)
    assert rig.up().err.count("resumed its conversation") == 2
    assert remembers(rig, "ada", "apricots", "brambles") == ["apricots"]
    assert remembers(rig, "bob", "apricots", "brambles") == ["brambles"]


@pytest.mark.slow
def test_a_temporary_seat_comes_back_and_a_renamed_team_keeps_its_conversations(rig, cli):
    seats = "lead", real_seat("ada", cli)
    rig.up(*seats)
    assert rig.team("add", "--temporary", "--like", "ada", "--until", "result:r.md").code == 0
    rig.ask("ada", "apricots")
    rig.ask("ada-tmp-1", "brambles")
    rig.declare(*seats, session="renamed")
    crash(rig)
    rig.up()
    assert remembers(rig, "ada-tmp-1", "apricots", "brambles") == ["brambles"]
    assert rig.team("down", "--wait").code == 0
    assert "ada: resumed its conversation" in rig.team("up", "--resume").err
    assert "ada" in rig.state["sessions"]["renamed"]["seats"]


@pytest.mark.slow
def test_a_seat_that_was_killed_in_its_first_turn_comes_back(rig, cli):
    rig.up("lead", real_seat("ada", cli), real_seat("bob", cli))
    rig.tell("ada", "apricots, hold until later")
    rig.tell("bob", "brambles, hold until later")
    rig.turn("apricots")
    rig.turn("brambles")
    wait_for(lambda: rig.has_saved("apricots") and rig.has_saved("brambles"))
    crash(rig)
    rig.release("later")
    rig.up()
    assert remembers(rig, "ada", "apricots", "brambles") == ["apricots"]


@pytest.mark.slow
def test_restart_resumes_when_asked_and_gives_the_rules_now_in_force(rig, cli):
    seats = "lead", real_seat("ada", cli)
    rig.up(*seats)
    rig.ask("ada", "apricots")
    rig.declare(*seats, rules=["Prefer quinces."])
    restart = rig.team("restart", "ada", "--resume")
    assert restart.code == 0, restart.session
    assert remembers(rig, "ada", "apricots") == ["apricots"]
    if kits()[cli].resumes_with_new_rules:
        assert "Prefer quinces." in rig.turns()[-1].request
    else:
        path = rig.turns("Read your rules in")[-1].prompt.split()[4]
        assert "Prefer quinces." in (rig.base / path).read_text()
    assert rig.team("restart", "ada").code == 0
    assert remembers(rig, "ada", "apricots") == []


def clear(rig, cli, seat, word):
    """`word` is on the screen until then."""
    command = kits()[cli].clear
    rig.until(seat, "idle")
    rig.type_into(seat, command, enter=False)
    wait_for(lambda: command in rig.screen(seat))
    rig.tmux("send-keys", "-t", rig.record(seat)["pane"], "End", "Enter")
    wait_for(lambda: word not in rig.screen(seat))


@pytest.mark.slow
def test_a_cleared_conversation_is_followed(rig, cli):
    rig.up("lead", real_seat("ada", cli))
    rig.ask("ada", "apricots")
    clear(rig, cli, "ada", "apricots")
    rig.ask("ada", "brambles")
    assert rig.team("down").code == 0
    assert rig.team("up", "--resume").code == 0
    assert remembers(rig, "ada", "apricots", "brambles") == ["brambles"]
    clear(rig, cli, "ada", "probe")
    rig.ask("ada", "cherries")
    crash(rig)
    rig.up()
    assert remembers(rig, "ada", "brambles", "cherries") == ["cherries"]
    crash(rig)
    assert rig.team("up", "--fresh").code == 0
    assert remembers(rig, "ada", "cherries") == []


@pytest.mark.slow
def test_codex_is_followed_into_an_older_conversation(make_rig):
    rig = make_rig("codex")
    rig.up("lead", real_seat("ada", "codex"))
    rig.ask("ada", "apricots")
    (rollout,) = rig.has_saved("apricots")
    older = rollout.removesuffix(".jsonl")[-36:]
    assert rig.team("restart", "ada").code == 0
    rig.ask("ada", "brambles")
    rig.type_into("ada", f"/resume {older}", enter=False)
    wait_for(lambda: older in rig.screen("ada"))
    rig.tmux("send-keys", "-t", rig.record("ada")["pane"], "End", "Enter")
    wait_for(lambda: "apricots" in rig.screen("ada"))
    assert rig.ask("ada", 'say "**back**"') == "**back**"
    crash(rig)
    rig.up()
    assert remembers(rig, "ada", "apricots", "brambles") == ["apricots"]


@pytest.mark.slow
def test_only_a_conversation_that_is_gone_is_given_up(rig, cli):
    need(cli, "conversation_file")
    seat = real_seat("ada", cli)
    once = rig.base / "fail-once"
    launcher = f'#!/bin/sh\nrm {once} 2>/dev/null && exit 1\nexec {seat["launch"]} "$@"\n'
    rig.program("launcher", launcher)
    rig.up("lead", seat | {"launch": "launcher"})
    rig.ask("ada", "apricots")
    crash(rig)
    once.touch()
    assert "ada: left out" in rig.team("up").out
    rig.up()
    assert remembers(rig, "ada", "apricots") == ["apricots"]
    crash(rig)
    for name in rig.has_saved("apricots"):
        next(rig.home.rglob(name)).unlink()
    assert f"ada: started fresh: {cli} could not resume" in rig.up().err
