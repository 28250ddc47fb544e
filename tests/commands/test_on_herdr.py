"""Whole commands on both herdr doubles, with a stand-in that draws Claude Code's screen."""

import json
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from team.host import processes
from tests.support import herdr_double
from tests.support.audits import assert_clean, follow_advice
from tests.support.mail import watch_is_up
from tests.support.sandbox import ROOMY_MACHINE, wait_for

STAND_IN = Path(__file__).parents[1] / "fixtures/herdr/claude.py"
HEADER = f"""\
format: 1
project: beacon
coordinator: claude-keeper
operator: claude-keeper

trust:
  - ~/.config/team/lobby
  - ~/Code/beacon

workspace:
  mode: shared

machine: {json.dumps(ROOMY_MACHINE)}

seats:
"""
SEAT = """\
  - role: {role}
    name: {name}
    label: {label}
    cli: claude-code
    vendor: anthropic
    model: Claude Opus
    version: "5.5"
    launch: claude --model claude-opus-5-5

"""
KEEPER = SEAT.format(role="coordinator", name="claude-keeper", label="coordinator")
BEACON = SEAT.format(role="implementer", name="claude-beacon", label="implementer")
TEAM = HEADER + KEEPER + BEACON
*OLDER, NEWEST = herdr_double.VERSIONS
versions_agree = pytest.mark.parametrize("herdr", [NEWEST], indirect=True)


@pytest.fixture(params=[*(pytest.param(each, marks=pytest.mark.slow) for each in OLDER), NEWEST])
def herdr(request, box):
    """herdr is on the PATH, and an approved team of two has not been started."""
    box.program("claude", f"#!{sys.executable} -IS\n{STAND_IN.read_text()}")
    handle = herdr_double.install(box, request.param, grace=0)
    box.write(TEAM)
    box.approve()
    return handle


def in_pane(herdr, pane, command):
    """What `command` prints when the agent in `pane` runs it."""
    ran = herdr.box.home / "ran"
    ran.write_text("")
    herdr.run(pane, f"run {command}")
    return wait_for(ran.read_text)


def put(herdr, pane, mode, status):
    herdr.run(pane, mode)
    wait_for(lambda: "Try" not in herdr.read(pane) and herdr.agents[pane]["agent_status"] == status)


def submitted(box):
    path = box.home / "submitted"
    return sorted(path.read_text().splitlines()) if path.exists() else []


def claudes(box):
    lines = box.command_lines().items()
    return {process.pid: words for process, words in lines if str(box.bin / "claude") in words}


def states(box):
    return {row["name"]: row["state"] for row in box.team("status", "--json").json["rows"]}


def watch_pid(box):
    return box.state["sessions"]["beacon"]["watch"]["pid"]


def stop_steps(workspace, seat):
    return (
        f"+ herdr --session beacon pane run {workspace}:p1 /exit\n"
        f"  wait until {seat}'s pane is back at its shell (30 s at most);"
        " on a time-out it is left as it is\n"
        f"+ herdr --session beacon workspace close {workspace}\n"
    )


STOPPED = """\
claude-keeper: stopped
claude-beacon: stopped
watch: stopped
session beacon: stopped and cleared
exit 0
"""
NOT_RUNNING = "session beacon is not running: nothing to stop\nexit 0\n"


def test_down_from_its_plan_to_a_broken_file(box, herdr):
    box.up()
    kill = f"+ kill {watch_pid(box)}\n    (the watch)\n"
    plan = (
        f"{stop_steps('w1', 'claude-keeper')}{stop_steps('w2', 'claude-beacon')}{kill}"
        "+ herdr session stop beacon\n"
        "    (stopped, then cleared: the session this run stopped,"
        " so a later `up` starts from the beginning)\n"
        "dry run: nothing was run\nexit 0\n"
    )
    assert box.team("down", "--dry-run").session == plan

    assert in_pane(herdr, "w2:p1", "team down") == (
        "team down: only the owner, the coordinator or the operator stops the team;"
        " this call is claude-beacon\nexit 1\n"
    )
    assert in_pane(herdr, "w1:p1", "team down --dry-run") == (
        "  skip claude-keeper: left running;"
        " only the owner stops the coordinator's or the operator's seat\n"
        f"{stop_steps('w2', 'claude-beacon')}{kill}"
        "  skip session beacon: not stopped, 1 agent left in it\n"
        "dry run: nothing was run\nexit 0\n"
    )

    box.write(TEAM.replace("claude-beacon", "claude-relay"))
    assert box.team("down", "--dry-run").session == plan
    assert box.team("down").session == STOPPED
    assert box.team("down").session == NOT_RUNNING
    wait_for(lambda: not box.processes())

    box.write("format: 1\nproject: beacon\nseats: [\n")
    result = box.team("down")
    assert re.sub(r"\d{4}-\S+Z", "<time>", f"{result.err}{result.out}exit {result.code}\n") == (
        'team.yaml is invalid (line 3: "[" is not closed on its line); using the copy of <time>\n'
        + NOT_RUNNING
    )


def test_a_working_seat_is_neither_restarted_nor_stopped(box, herdr):
    box.up()
    put(herdr, "w2:p1", "work", "working")
    before = claudes(box)

    assert box.team("restart", "claude-beacon").session == (
        "team restart: claude-beacon is working; left as it is\nexit 1\n"
    )
    assert claudes(box) == before
    assert box.team("down").session == (
        "claude-keeper: stopped\n"
        "claude-beacon: is working (`--wait` waits for it); left running\n"
        "watch: stopped\n"
        "session beacon: not stopped, 1 agent left in it\nexit 0\n"
    )
    assert submitted(box) == ["w1:p1 /exit", "w2:p1 work"]


def test_restart_moves_a_seat_to_a_new_named_workspace(box, herdr):
    box.up()

    result = box.team("restart", "claude-beacon")

    assert result.out.endswith(
        "claude-beacon: stopped\nclaude-beacon: ready\n"
        "team restart: restarted claude-beacon; pane w2:p1 -> w4:p1\n"
    ), result.session
    assert herdr.labels == ["coordinator", "watchdog", "implementer"]
    assert herdr.agents["w4:p1"]["name"] == "claude-beacon"
    assert len(claudes(box)) == 2
    assert box.team("status").code == 0


def test_an_unknown_screen_that_herdr_calls_idle_is_never_typed_into(box, herdr):
    box.up()
    put(herdr, "w2:p1", "odd", "idle")

    assert "claude-beacon: shows a screen the profile does not" in box.team("down").out
    restarted = box.team("restart", "claude-beacon")

    assert "input box: not read (the screen is not recognised)" in restarted.out
    assert restarted.code == 0, restarted.session
    assert submitted(box) == ["w1:p1 /exit", "w2:p1 odd"]
    (saved,) = box.home.glob(".local/state/team/*/screens/claude-beacon-*")
    assert "nobody has a rule for" in saved.read_text()


def test_rights_follow_the_pane_and_not_its_name(box, herdr):
    box.up()

    assert in_pane(herdr, "w1:p1", "team up").endswith("this call is claude-keeper\nexit 1\n")
    assert in_pane(herdr, "w1:p1", "team down --abandon") == (
        "team down: only the owner abandons a team, from a terminal outside herdr\nexit 1\n"
    )
    assert in_pane(herdr, "w1:p1", "team restart claude-keeper").endswith("exit 1\n")
    herdr.call("agent.rename", target="w1:p1", name=None)
    herdr.call("agent.rename", target="w2:p1", name="claude-keeper")
    assert in_pane(herdr, "w2:p1", "HERDR_PANE_ID=w1:p1 team down").endswith(
        "this call is claude-beacon\nexit 1\n"
    )

    stranger = open_by_hand(herdr, "mine")
    herdr.call("agent.rename", target="w2:p1", name=None)
    herdr.call("agent.rename", target=stranger, name="claude-keeper")
    assert in_pane(herdr, stranger, "team down").endswith("exit 1\n")
    assert not [line for line in submitted(box) if line.endswith("/exit")]


@versions_agree
def test_a_leads_add_passes_on_the_owners_key_to_that_seat_alone(box, herdr):
    box.write(HEADER + KEEPER + BEACON.rstrip() + "\n    env: [BEACON_KEY]\n")
    box.approve()
    (box.home / ".shrc").write_text("export FROM_RC=leak\n")
    assert box.team("up", env={"BEACON_KEY": "the owner's", "OTHER_KEY": "leak"}).code == 0
    show = 'echo "[$BEACON_KEY$OTHER_KEY$FROM_RC]"'

    assert in_pane(herdr, "w1:p1", show) == "[]\nexit 0\n"
    assert in_pane(herdr, "w1:p1", "team remove claude-beacon --keep").endswith("exit 0\n")
    added = in_pane(herdr, "w1:p1", "BEACON_KEY=mine team add claude-beacon")

    assert added == "claude-beacon: ready\nexit 0\n"
    assert in_pane(herdr, "w4:p1", show) == "[the owner's]\nexit 0\n"


def open_by_hand(herdr, label):
    created = herdr.call("workspace.create", cwd=str(herdr.box.root), label=label)
    pane = created["root_pane"]["pane_id"]
    herdr.run(pane, "claude --model claude-opus-5-5")
    wait_for(lambda: "Try" in herdr.read(pane) and herdr.agents.get(pane, {}).get("agent"))
    return pane


def launch_as_the_original_did(herdr, with_pids):
    herdr.start()
    seats = {}
    for name, label in {"claude-keeper": "coordinator", "claude-beacon": "implementer"}.items():
        pane = open_by_hand(herdr, label)
        herdr.call("agent.rename", target=pane, name=name)
        seats[name] = {"stage": "ready", "cli": "claude-code", "rules": "option"}
        seats[name] |= {"pane": pane, "workspace": pane.partition(":")[0]}
        if with_pids:
            facts = herdr.call("pane.process_info", pane_id=pane)["process_info"]
            cli = [process["pid"] for process in facts["foreground_processes"]]
            seats[name]["launched"] = {"shell": facts["shell_pid"], "cli": cli}
    state = {"format": 1, "sessions": {"beacon": {"seats": seats, "worktrees": {}}}}
    herdr.box.replace_state(json.dumps(state))


@pytest.mark.parametrize("with_pids", [True, False])
def test_a_team_that_the_original_launched_is_taken_over(box, herdr, with_pids):
    launch_as_the_original_did(herdr, with_pids)
    before = claudes(box)

    assert states(box) == {"claude-keeper": "idle", "claude-beacon": "idle"}
    assert "skip claude-keeper" in in_pane(herdr, "w1:p1", "team down --dry-run")
    assert box.up().out.count("already ready; left as it is") == 2
    assert claudes(box) == before
    assert box.team("status").code == 0
    assert box.team("down").session == STOPPED


@versions_agree
def test_the_originals_seat_is_known_after_its_workspace_was_renamed(box, herdr):
    launch_as_the_original_did(herdr, with_pids=False)
    herdr.call("workspace.rename", workspace_id="w2", label="my builder")
    assert states(box) == {"claude-keeper": "idle", "claude-beacon": "idle"}


def test_a_stopped_session_is_refused_until_it_is_cleared(box, herdr):
    box.up()
    herdr.stop()
    wait_for(lambda: not watch_is_up(box))  # it follows its session

    refused = box.team("up")
    assert (refused.code, "`herdr session delete beacon`" in refused.err) == (1, True)
    assert box.team("down").session == NOT_RUNNING
    assert box.team("up").code == 1

    herdr.cli("session", "delete", "beacon")
    box.up()
    assert ["--resume" in words for words in claudes(box).values()] == [True, True]


def test_restored_and_self_resumed_panes_are_never_ready(box, herdr):
    box.up()
    conversation = {"source": "herdr:claude", "agent": "claude", "agent_session_id": "its-own"}
    herdr.call("pane.report_agent_session", pane_id="w2:p1", **conversation)
    herdr.stop()
    herdr.start()
    wait_for(lambda: herdr.agents.get("w2:p1", {}).get("agent_status") == "idle")

    status = box.team("status", "--json")
    assert status.code == 1
    assert not {"idle", "done"} & {row["state"] for row in status.json["rows"]}

    box.up()
    assert sorted(herdr.labels) == ["coordinator", "implementer", "watchdog"]
    assert ["--append-system-prompt" in words for words in claudes(box).values()] == [True, True]
    assert submitted(box) == []
    assert box.team("status").code == 0


@versions_agree
def test_the_advice_after_the_server_is_killed_works(box, herdr):
    box.up()
    servers = [each for each, words in box.command_lines().items() if words[-1:] == ["server"]]
    # The double keeps its terminals in a second process, where herdr holds them itself.
    shell = psutil.Process(box.record("claude-keeper")["launched"]["shell"])
    agents = [processes.identify(pid) for pid in claudes(box)]
    for process in (*servers, shell.parent()):
        with suppress(psutil.NoSuchProcess):  # it has followed the server
            process.kill()
    assert not processes.await_exit(agents, 30)

    (repair,) = {each["repair"] for each in box.team("status", "--json").json["differences"]}
    assert repair == "herdr session delete beacon, then team up"
    assert follow_advice(box) == [("phantom-spawn-fact", "down")]
    herdr.cli("session", "delete", "beacon")
    box.up()
    assert ["--resume" in words for words in claudes(box).values()] == [True, True]


@versions_agree
def test_seats_are_still_ours_after_a_live_handoff(box, herdr):
    box.up()
    before = claudes(box)
    herdr.call("server.live_handoff")

    assert box.team("status").code == 0
    box.up()
    assert claudes(box) == before
    assert_clean(box)
    assert box.team("down").out.endswith("session beacon: stopped and cleared\n")
    assert submitted(box) == ["w1:p1 /exit", "w2:p1 /exit"]
    assert_clean(box)


def test_a_strangers_pane_under_a_returned_id_is_left_alone(box, herdr):
    box.up()
    herdr.stop()
    herdr.cli("session", "delete", "beacon")
    herdr.start()
    assert open_by_hand(herdr, "mine") == box.record("claude-keeper")["pane"]
    herdr.call("workspace.create", label="my shell")
    before = claudes(box)

    assert states(box) == {"claude-keeper": "missing", "claude-beacon": "missing"}
    assert in_pane(herdr, "w1:p1", "team down").endswith("exit 1\n")
    assert box.team("up").code == 1
    assert "not stopped, 1 agent left in it" in box.team("down", "--abandon").out
    assert (herdr.labels, claudes(box)) == (["mine", "my shell"], before)


def test_seats_whose_names_herdr_refuses_run_like_any_other(box, herdr):
    names = ["API.Review", "api.review", "9-lives-and-a-name-longer-than-herdr-takes"]
    seats = [SEAT.format(role="implementer", name=name, label=name) for name in names]
    box.write(HEADER + KEEPER + "".join(seats))
    box.approve()

    assert box.up().err == ""

    assert len({agent["name"] for agent in herdr.agents.values()}) == 4
    assert box.team("status").code == 0
    assert in_pane(herdr, "w2:p1", "team down").endswith("this call is API.Review\nexit 1\n")
    assert box.team("down").out.endswith("session beacon: stopped and cleared\n")


def test_status_and_down_survive_git_clean(box, herdr):
    box.up()
    box.git_clean()

    assert states(box) == {"claude-keeper": "idle", "claude-beacon": "idle"}
    assert box.team("down").session.endswith(STOPPED)
    wait_for(lambda: not box.processes())


def test_practice_seats_run_although_herdr_does_not_know_them(box, herdr):
    assert box.up("lead", "builder", multiplexer="herdr").err == ""
    assert box.team("status").code == 0
    assert box.team("send", "builder", "hello").out == "builder: delivered\n"
    assert box.team("down", "--wait").out.endswith("session beacon: stopped and cleared\n")


@versions_agree
def test_a_cli_that_exits_at_once_is_reported_with_its_last_words(box, herdr):
    box.program("broken", "#!/bin/sh\necho no licence found\nexit 9\n")
    box.write(HEADER + KEEPER + BEACON.replace("launch: claude", "launch: broken"))
    box.approve()

    result = box.team("up")

    assert "claude-beacon: left out: its launch line ended with exit status 9\n" in result.out
    assert (result.code, "no licence found" in result.err) == (1, True)
    assert herdr.labels == ["coordinator", "watchdog"]


@versions_agree
def test_the_watch_reports_a_dialog(box, herdr):
    box.up()
    herdr.run("w2:p1", "ask")
    wait_for(lambda: re.search(r" watch .*claude-beacon.*permission", box.log))


@versions_agree
def test_a_killed_agent_is_relaunched_into_its_conversation(box, herdr):
    box.up()
    (pid,) = box.record("claude-beacon")["launched"]["cli"]
    words = claudes(box)[pid]
    conversation = words[words.index("--session-id") + 1]
    psutil.Process(pid).send_signal(signal.SIGKILL)
    wait_for(lambda: states(box)["claude-beacon"] != "idle")

    box.up()

    words = claudes(box)[box.record("claude-beacon")["launched"]["cli"][0]]
    assert words[words.index("--resume") + 1] == conversation
    assert herdr.labels == ["coordinator", "watchdog", "implementer"]


@versions_agree
def test_the_originals_suspended_seat_is_not_taken_for_gone(box, herdr):
    launch_as_the_original_did(herdr, with_pids=True)
    psutil.Process(box.record("claude-beacon")["launched"]["cli"][0]).suspend()
    wait_for(lambda: box.reading("claude-beacon") == "unknown")
    assert "claude-beacon: is suspended; left running" in box.team("down").out
    assert len(claudes(box)) == 1


@versions_agree
def test_a_pane_id_alone_makes_no_lead(box, herdr):
    launch_as_the_original_did(herdr, with_pids=False)
    herdr.call("agent.rename", target="w1:p1", name="visitor")
    assert "this call is visitor" in in_pane(herdr, "w1:p1", "team down")


def test_a_task_lands_and_a_request_is_answered(box):
    def task_is(state):
        return box.team("task", "show", "note", "--json").json["state"] == state

    herdr_double.install(box, grace=0)
    seats = "[{name: lead, cli: practice}, {name: builder, cli: practice, mode: task}]"
    box.write(f"format: 2\nmachine: {ROOMY_MACHINE}\nseats: {seats}\n")
    box.approve()
    box.up()
    assert box.team("status", "--json").json["multiplexer"]["name"] == "herdr"
    assert box.team("task", "add", "Note", "--brief", "write note Hello").code == 0
    wait_for(lambda: task_is("review"), 60)
    assert box.team("task", "accept", "note").code == 0
    wait_for(lambda: task_is("landed"), 60)
    assert (box.root / "note").read_text() == "Hello\n"

    box.team("send", "lead", "ask")
    request = wait_for(lambda: box.team("status", "--json").json["rows"][0].get("request"))
    assert box.team("answer", "lead", "allow", "--request", request["id"]).out.startswith(
        "lead: allowed"
    )
    assert box.team("down", "--wait").code == 0
    assert_clean(box)
