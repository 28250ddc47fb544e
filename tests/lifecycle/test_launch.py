"""The edges of a launch, on a fake host."""

import pytest

from team.console import Console
from team.lifecycle import planners
from team.lifecycle.apply import apply
from team.lifecycle.plan import Plan
from team.project import Project
from team.seats import snapshot
from tests.support.sandbox import ROOMY_MACHINE, practice_seat
from tests.support.seats import bring_to, faulty_seat, journal, seats_of

PROMPT = "b is waiting at trust: [o] open pane, [s] skip seat, [q] stop cleanly\n"
TEMPORARY = ("add", "--temporary", "--like", "b", "--until", "result:review.md")


def test_json_is_one_document(fake):
    fake.declare("a")
    result = fake.team("up", "--json")
    assert (result.err, result.code) == ("", 0)
    assert result.json["schema"] == {"name": "team.up", "version": 1}
    assert [(o["seat"], o["status"]) for o in result.json["outcomes"]] == [
        ("a", "ready"),
        ("watch", "ready"),
    ]


def test_an_edited_file_launches_nothing(fake):
    fake.declare("a")
    fake.write(fake.file.read_text().replace("team-practice", "touch ran; team-practice"))
    refusal = "the file is not the approved one (seat a changed): run `team approve`"
    assert fake.team("up").session == f"team up: {refusal}\nexit 1\n"
    assert fake.team("up", "--dry-run").out.startswith(f"! up would refuse: {refusal}\n")
    assert not fake.is_running and not (fake.root / "ran").exists()


def test_every_gate_is_printed_in_order(fake):
    fake.declare("a", machine=ROOMY_MACHINE | {"disk_min": "9000TB"})
    fake.write(fake.file.read_text() + "rules: [Be brief.]\n")
    result = fake.team("up", env={"AGENT_UNATTENDED": "1"})
    caller, approval = result.err.splitlines()[:2]
    assert caller == (
        "team up: only the owner runs `up`, from a terminal outside tmux;"
        " this call is unplaced (AGENT_UNATTENDED is set)"
    )
    assert "(`rules` changed)" in approval
    assert "disk" in result.err.splitlines()[2]
    assert result.code == 1 and not fake.is_running


def test_a_session_in_which_nothing_came_up_is_not_left_behind(fake):
    fake.declare(faulty_seat(fake, "a", "--exit-at-once", 1))
    assert fake.team("up").code == 1
    assert not fake.is_running
    fake.wait_for(lambda: not fake.living)


def test_another_model_is_never_ready(fake):
    fake.declare(practice_seat("a", version="2"))
    result = fake.team("up")
    assert "a: left out: it runs Practice 1; the file says Practice 2\n" in result.out
    assert result.code == 1 and fake.record("a")["stage"] == "launched"


def test_the_approved_ceiling_drops_the_seats_past_it(fake):
    fake.declare("a", "b", limits={"vendors": {"practice": 1}})
    result = fake.team("up")
    assert "b: left out: the approval allows 1 practice seats; 2 would be running\n" in result.out
    assert result.code == 1 and seats_of(fake) == ["a"]


def test_without_a_terminal_a_dialog_is_closed_unanswered(fake):
    fake.declare("a", faulty_seat(fake, "b", "--trust"))
    result = fake.team("up", terminal=False)
    assert result.out == "a: ready\nb: left out: trust (no terminal for owner)\nwatch: started\n"
    assert result.code == 1 and seats_of(fake) == ["a"] and journal(fake, "b", "key") == []


def test_a_seat_that_died_is_launched_again(fake):
    fake.up("a", "b")
    fake.crash("b")
    result = fake.team("up")
    assert result.out == "a: already ready; left as it is\nb: ready\n"
    assert fake.reading("b") == "idle"


def test_a_worktree_seat_starts_in_the_lobby(fake):
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"]
    workspace = {"path": "../tasks/{task}", "base": "main"}
    fake.up(faulty_seat(fake, "a"), trust=trust, workspace=workspace)
    (start,) = journal(fake, "a", "start")
    assert start["folder"] == str(fake.home / ".config/team/lobby")
    assert f"under {fake.home / 'Code/tasks'}" in start["arguments"][-1]


def test_stopping_cleanly_ends_a_session_with_no_ready_seat(fake):
    fake.declare(faulty_seat(fake, "b", "--trust"))
    assert fake.team("up", keys="q").session == f"{PROMPT}b: left out: stopped cleanly\nexit 1\n"
    assert not fake.is_running


@pytest.mark.parametrize("finisher", ["up", "watch"])
def test_a_seat_left_waiting_is_finished_once_it_is_answered(fake, finisher):
    fake.declare(faulty_seat(fake, "b", "--trust"))
    assert "b: left running, and waiting for you at trust: `team attach b`\n" in fake.team("up").out
    assert fake.team("status", "--json").json["rows"][0]["state"] == "waiting for owner (trust)"
    fake.type_into("b", "")
    if finisher == "up":
        assert fake.team("up").session == "b: ready\nexit 0\n"
    else:
        fake.reported("b: ready, as its dialog was answered")
    assert len(journal(fake, "b", "start")) == 1


@pytest.mark.parametrize(("seconds", "line"), [(20, "a: ready"), (3000, "a: left out: ")])
def test_a_slow_start_is_waited_for_up_to_its_limit(fake, seconds, line):
    fake.declare(faulty_seat(fake, "a", "--slow-start", seconds))
    assert fake.team("up", terminal=False).out.startswith(line)
    assert fake.is_running == (line == "a: ready")


def test_json_and_its_dry_run(fake):
    fake.up("a")
    planned = fake.team("restart", "a", "--dry-run", "--json").json
    assert (planned["dry_run"], planned["status"], planned["plan"][0]["step"]) == (
        True,
        "dry-run",
        "stop",
    )
    assert fake.record("a")["pane"] == "%1"
    done = fake.team("restart", "a", "--json").json
    assert (done["status"], done["seat"], done["pane"]) == ("ready", "a", fake.record("a")["pane"])
    assert done["action_summary"].startswith("restarted a;") and "a: stopped" in done["notes"]


def test_a_working_seat_is_left_unless_abandoned(fake):
    fake.up("a", faulty_seat(fake, "b"))
    bring_to(fake, "b", "working", "work 600")
    assert (
        fake.team("restart", "b").session == "team restart: b is working; left as it is\nexit 1\n"
    )
    assert len(journal(fake, "b", "start")) == 1
    assert "b: turn: mid-turn (working)\n" in fake.team("restart", "b", "--abandon").out
    assert len(journal(fake, "b", "start")) == 2 and len(journal(fake, "b", "prompt")) == 1


def test_a_failed_stop_starts_no_second_copy(fake):
    fake.up(faulty_seat(fake, "a", "--exit-question"))
    record = fake.record("a")
    result = fake.team("restart", "a", "--json")
    assert (result.json["error"]["id"], result.err, result.code) == ("restart.busy", "", 1)
    assert len(journal(fake, "a", "start")) == 1 and fake.record("a") == record


def test_the_gates_come_before_the_stop(fake):
    wrapper = fake.program("wrapper", '#!/bin/sh\nexec team-practice "$@"\n')
    fake.up(practice_seat("a", launch="wrapper"))
    wrapper.unlink()
    assert fake.team("restart", "a", "--json").json["error"]["id"] == "restart.not-ready"
    assert fake.reading("a") == "idle"


def test_a_seat_that_died_is_just_launched(fake):
    fake.up("a")
    fake.crash("a")
    result = fake.team("restart", "a", "--resume")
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
def test_refusals_have_their_ids(fake, words, terminal, reason, code):
    fake.declare("a", practice_seat("parked", parked=True))
    result = fake.team("restart", *words, "--json", terminal=terminal)
    assert (result.json["error"]["id"], result.err, result.code) == (f"restart.{reason}", "", code)


def test_a_turn_that_began_after_a_leads_plan_is_not_abandoned(fake):
    fake.up("a", "b")
    project = Project(fake.place)
    seen = snapshot.take(project)
    abandon = planners.stop(seen.seats["b"], abandon=True)._replace(spares_turn=True)
    bring_to(fake, "b", "working", "work 600")
    (outcome,) = apply(project, Plan(seen, [abandon]), Console())
    assert (str(outcome), fake.reading("b")) == ("b: is working; left running", "working")


def test_a_removed_seat_is_restored_from_the_approved_copy(fake):
    fake.up("a", "b")
    text = fake.file.read_text()
    assert fake.team("remove", "b").session == (
        "b: stopped\nremoved b\n"
        "team remove: the file now needs `team approve`: `limits` changed\nexit 0\n"
    )
    assert "name: b" not in fake.file.read_text()
    assert fake.team("add", "b").session == "b: ready\nexit 0\n"
    assert fake.file.read_text() == text


def test_add_signs_no_other_edit(fake):
    fake.up("a", practice_seat("b", stopped=True), practice_seat("c", stopped=True))
    text = fake.file.read_text().replace("stopped: true", "stopped: false", 1)
    fake.write(text)
    assert fake.team("add", "c").session == (
        "team add: the file is not the approved one (seat b changed): run `team approve`\nexit 1\n"
    )
    assert fake.file.read_text() == text and seats_of(fake) == ["a"]


def test_a_busy_seat_is_not_removed(fake):
    fake.up("a", "b")
    bring_to(fake, "b", "unsent", "delete the", enter=False)
    text = fake.file.read_text()
    assert fake.team("remove", "b").session == (
        "team remove: b holds unsent text in its input box; left as it is\nexit 1\n"
    )
    assert "! remove would refuse: b holds" in fake.team("remove", "b", "--dry-run").out
    assert fake.file.read_text() == text
    assert fake.team("remove", "b", "--abandon").code == 0 and seats_of(fake) == ["a"]


def test_the_lead_stays_when_the_file_would_not_validate_without_it(fake):
    fake.up("a", "b")
    assert fake.team("remove", "a").code == 2 and fake.reading("a") == "idle"


def test_temporary_seats_take_the_lowest_number_up_to_the_ceiling(fake):
    fake.up("a", "b")
    text = fake.file.read_text()
    assert [fake.team(*TEMPORARY).out for _ in range(2)] == ["b-tmp-1: ready\n", "b-tmp-2: ready\n"]
    refused = fake.team(*TEMPORARY)
    assert refused.code == 1 and "the approval allows 2 temporary seats; 3 would be" in refused.err
    row = fake.team("status", "--json").json["rows"][2]
    assert (row["state"], row["model"]) == ("idle, temporary", "like b")
    assert fake.team("remove", "b-tmp-1", "--keep").code == 1
    assert fake.team("remove", "b-tmp-1").out == "b-tmp-1: stopped\nremoved temporary b-tmp-1\n"
    assert fake.team(*TEMPORARY).out == "b-tmp-1: ready\n" and fake.file.read_text() == text


def test_a_temporary_seat_starts_in_its_worktree(fake):
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"]
    fake.up(
        "a",
        faulty_seat(fake, "b"),
        trust=trust,
        workspace={"path": "../tasks/{task}", "base": "main"},
    )
    assert fake.team("worktree", "new", "fix").code == 0
    assert fake.team(*TEMPORARY[:5], "merged:fix", "--worktree", "fix").out == "b-tmp-1: ready\n"
    assert journal(fake, "b", "start")[-1]["folder"] == str(fake.home / "Code/tasks/fix")


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["add"], 2, "a <name> is required"),
        (["add", "b", "--like", "a"], 2, "are for a --temporary seat"),
        (["add", "bb"], 1, 'bb is not a seat of the approved file; did you mean "b"?'),
        ([*TEMPORARY[:5], "soon"], 2, "--until is result:<path> or merged:<branch>"),
        ([*TEMPORARY[:5], "result:../out"], 1, "inside the project"),
        ([*TEMPORARY[:5], "result:.agents"], 1, "exists already"),
        ([*TEMPORARY[:5], "merged:main"], 1, "needs `workspace.base`"),
        ([*TEMPORARY, "--worktree", "fix"], 1, 'no worktree "fix" is recorded'),
        (["remove", "zed"], 1, 'there is no seat "zed"'),
    ],
)
def test_bad_requests(fake, words, code, message):
    fake.declare("a", "b")
    result = fake.team(*words)
    assert result.code == code and message in result.err


def test_a_dry_run_prints_a_refusal_that_comes_before_its_plan(fake):
    fake.declare("a", "b")
    assert fake.team(*TEMPORARY[:5], "result:.agents", "--dry-run").session == (
        "! add would refuse: the result .agents exists already, so it can't mark an end\n"
        "dry run: nothing was run\nexit 0\n"
    )
