import pytest

from team.console import Console
from team.lifecycle import planners
from team.lifecycle.apply import apply
from team.lifecycle.plan import Plan
from team.project import Project
from team.seats import snapshot
from team.store.paths import Place
from tests.support.sandbox import practice_seat
from tests.support.seats import bring_to, crash, faulty_seat, journal


def test_a_free_seat_is_stopped_and_launched_again(box):
    box.up("a", "b")
    text = box.file.read_text()
    assert box.team("restart", "b").session == (
        "b: input box: empty\n"
        "b: turn: not working (idle)\n"
        'b: context: the pane ends; "team-practice" runs in a new workspace;'
        " no transcript carries over\n"
        "b: stopped\n"
        "b: ready\n"
        f"team restart: restarted b; pane %2 -> {box.record('b')['pane']}\n"
        "exit 0\n"
    )
    assert box.file.read_text() == text and box.team("status").code == 0


def test_json_and_its_dry_run(box):
    box.up("a")
    planned = box.team("restart", "a", "--dry-run", "--json").json
    assert (planned["dry_run"], planned["status"], planned["plan"][0]["step"]) == (
        True,
        "dry-run",
        "stop",
    )
    assert box.record("a")["pane"] == "%1"
    done = box.team("restart", "a", "--json").json
    assert (done["status"], done["seat"], done["pane"]) == ("ready", "a", box.record("a")["pane"])
    assert done["action_summary"].startswith("restarted a;") and "a: stopped" in done["notes"]


def test_a_working_seat_is_left_unless_abandoned(box):
    box.up("a", faulty_seat(box, "b"))
    bring_to(box, "b", "working", "work 600")
    assert box.team("restart", "b").session == "team restart: b is working; left as it is\nexit 1\n"
    assert len(journal(box, "b", "start")) == 1
    assert "b: turn: mid-turn (working)\n" in box.team("restart", "b", "--abandon").out
    assert len(journal(box, "b", "start")) == 2 and len(journal(box, "b", "prompt")) == 1


def test_a_failed_stop_starts_no_second_copy(box):
    box.up(faulty_seat(box, "a", "--exit-question"))
    record = box.record("a")
    result = box.team("restart", "a", "--json")
    assert (result.json["error"]["id"], result.err, result.code) == ("restart.busy", "", 1)
    assert len(journal(box, "a", "start")) == 1 and box.record("a") == record


def test_the_gates_come_before_the_stop(box):
    wrapper = box.program("wrapper", '#!/bin/sh\nexec team-practice "$@"\n')
    box.up(practice_seat("a", launch="wrapper"))
    wrapper.unlink()
    assert box.team("restart", "a", "--json").json["error"]["id"] == "restart.not-ready"
    assert box.reading("a") == "idle"


def test_a_seat_that_died_is_just_launched(box):
    box.up("a")
    crash(box, "a")
    result = box.team("restart", "a", "--resume")
    assert result.code == 0 and "a: ready\n" in result.out
    assert "a: started fresh: practice can't resume a conversation" in result.err


@pytest.mark.parametrize(
    ("words", "terminal", "reason", "code"),
    [
        (["nobody"], True, "unknown", 1),
        (["parked"], True, "signed-off", 1),
        (["a"], True, "no-session", 1),
        (["a"], False, "detached", 1),
        ([], True, "usage", 2),
        (["a", "--resume", "--fresh"], True, "usage", 2),
        (["a", "--file", "absent.yaml"], True, "configuration", 2),
    ],
)
def test_refusals_have_their_ids(box, words, terminal, reason, code):
    box.declare("a", practice_seat("parked", parked=True))
    result = box.team("restart", *words, "--json", terminal=terminal)
    assert (result.json["error"]["id"], result.err, result.code) == (f"restart.{reason}", "", code)


def test_a_turn_that_began_after_a_leads_plan_is_not_abandoned(box, monkeypatch):
    box.up("a", "b")
    monkeypatch.setenv("HOME", str(box.home))
    project = Project(Place(box.root, box.file))
    seen = snapshot.take(project)
    abandon = planners.stop(seen.seats["b"], abandon=True)._replace(spares_turn=True)
    bring_to(box, "b", "working", "work 600")
    (outcome,) = apply(project, Plan(seen, [abandon]), Console())
    assert (str(outcome), box.reading("b")) == ("b: is working; left running", "working")
