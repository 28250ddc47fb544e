import json
import os
import re
import signal
import subprocess

import psutil

from tests.support.sandbox import has_ended, practice_seat, wait_for
from tests.support.seats import bring_to, crash, faulty_seat, journal, seats_of

ALL_STOPPED = (
    "a: stopped\nb: stopped\nwatch: stopped\nsession beacon: stopped and cleared\nexit 0\n"
)


def test_stops_everything_and_then_has_nothing_to_stop(box):
    box.up("a", "b")
    assert box.team("down").session == ALL_STOPPED
    wait_for(lambda: not box.processes())
    assert box.team("down").session == "session beacon is not running: nothing to stop\nexit 0\n"


def test_busy_seats_are_left_as_they_are(box):
    box.up("a", *(faulty_seat(box, name) for name in ("working", "asking", "drafting")), "scrolled")
    bring_to(box, "working", "working", "work 600")
    bring_to(box, "asking", "permission", "ask")
    bring_to(box, "drafting", "unsent", "delete the", enter=False)
    box.tmux("copy-mode", "-t", box.record("scrolled")["pane"])
    before = [journal(box, name) for name in ("working", "asking", "drafting")]
    assert box.team("down").session == (
        "a: stopped\n"
        "working: is working (`--wait` waits for it); left running\n"
        "asking: is blocked at a prompt (`--abandon` closes it); left running\n"
        "drafting: holds unsent text in its input box; left running\n"
        "scrolled: is being scrolled back (copy mode; q leaves it); left running\n"
        "watch: stopped\n"
        "session beacon: not stopped, 4 agents left in it\n"
        "exit 0\n"
    )
    assert [journal(box, name) for name in ("working", "asking", "drafting")] == before
    assert "delete the" in box.screen("drafting")
    assert box.team("down", "--abandon").out.endswith("session beacon: stopped and cleared\n")
    assert [journal(box, name) for name in ("working", "asking", "drafting")] == before


def test_a_child_that_outlives_its_pane_is_ended(box):
    box.up(faulty_seat(box, "a", "--leave-child"), faulty_seat(box, "b", "--leave-child"))
    children = {journal(box, name, "child")[0]["child"] for name in "ab"}
    crash(box, "b")
    assert box.team("down").session == ALL_STOPPED
    assert not children & {process.pid for process in box.processes()}


def test_a_daemon_that_left_the_seats_family_is_named_and_not_ended(box):
    fork = "import os, time; os.fork() and os._exit(0); os.setsid(); time.sleep(600)"
    line = f'#!/bin/sh\npython -c "{fork}" </dev/null >/dev/null 2>&1\nexec team-practice "$@"\n'
    box.up(*(practice_seat(name, launch=str(box.program("wrapper", line))) for name in "ab"))
    box.tmux("kill-pane", "-t", box.record("b")["pane"])
    result = box.team("down")
    named = dict(
        re.findall(r"(\w): a process that .* detached: pid (\d+); `team audit`", result.err)
    )
    assert named.keys() == {"a", "b"}
    wait_for(lambda: {str(process.pid) for process in box.processes()} == set(named.values()))


def test_nothing_is_typed_into_the_shell_that_a_wrapper_leaves(box):
    wrapper = box.program("wrapper", '#!/bin/sh\nteam-practice "$@"\nexec bash --norc\n')
    box.up(practice_seat("a", launch=str(wrapper)), practice_seat("b", launch=str(wrapper)))
    crash(box, "a")  # the operator, whom the watch would otherwise be nudging
    assert "Practice 1 · ready" in box.screen("a")
    assert box.team("down").session == ALL_STOPPED
    history = box.home / ".bash_history"
    assert not history.exists() or "exit" not in history.read_text()


def test_a_program_of_the_owners_keeps_the_session(box):
    box.up("a")
    box.tmux("new-window", "-d", "sleep", "600")
    wait_for(lambda: "sleep" in box.tmux("list-panes", "-a", "-F", "#{pane_current_command}"))
    assert box.team("down").out.endswith(
        "session beacon: not stopped, 1 other program left in it\n"
    )


def test_git_clean_does_not_hide_the_running_seats(box):
    box.up("a", "b")
    box.git_clean()
    rows = box.team("status", "--json").json["rows"]
    assert [(row["name"], row["reading"]) for row in rows] == [("a", "idle"), ("b", "idle")]
    result = box.team("down")
    assert result.out.startswith("team.yaml is missing; using the copy approved on ")
    assert result.session.endswith(ALL_STOPPED)


def test_a_watch_pid_that_is_now_a_strangers_gets_no_signal(box):
    box.up("a")
    box.team("down")
    with subprocess.Popen(["sleep", "600"], env=box.env) as stranger:
        state = box.state
        watch = {"pid": stranger.pid, "heartbeat": "2026-10-04T09:00:00.000Z"}
        state["sessions"]["beacon"]["watch"] = watch
        box.replace_state(json.dumps(state))
        assert box.team("down").code == 0
        assert stranger.poll() is None and "watch" not in box.state["sessions"]["beacon"]
        stranger.kill()


def test_a_session_whose_name_starts_the_same_is_untouched(box):
    box.declare("a")
    assert box.team("up", "--session", "web-2").code == 0
    assert (
        box.team("down", "--session", "web").out == "session web is not running: nothing to stop\n"
    )
    assert box.team("status", "--session", "web-2").code == 0


def test_a_killed_server_leaves_records_and_children_that_down_clears(box):
    box.up(faulty_seat(box, "a", "--leave-child"))
    os.kill(server := int(box.tmux("display", "-p", "#{pid}")), signal.SIGKILL)
    wait_for(lambda: has_ended(server))
    assert box.team("down").out.endswith("session beacon is not running: nothing to stop\n")
    assert seats_of(box) == []
    wait_for(lambda: not box.processes())


def test_a_copy_of_the_project_ends_none_of_the_originals_processes(box):
    box.up("a", "b")
    copy = box.copy_to(box.root.with_name("copy"))
    for words in (["down"], ["up"], ["remove", "b"], ["restart", "b"]):
        result = box.team(*words, cwd=copy)
        assert result.code == 1 and "run outside this project's session: a, b" in result.err
    state = box.state
    state["sessions"]["beacon"]["seats"] = {}
    (copy / ".agents/team.state.json").write_text(json.dumps(state))
    assert "watch" not in box.team("down", cwd=copy).out
    assert box.team("down").session == ALL_STOPPED


def test_a_suspended_cli_below_a_wrapper_keeps_its_pane(box):
    box.up(practice_seat("a", launch="true && team-practice"))
    (cli,) = box.record("a")["launched"]["cli"]
    os.kill(cli, signal.SIGSTOP)
    wait_for(lambda: box.reading("a") == "unknown")
    assert box.team("up").out == "a: already ready; left as it is\n"
    assert box.team("down").out.startswith("a: is suspended; left running\n")
    os.kill(cli, signal.SIGCONT)
    assert box.team("down").out.startswith("a: stopped\n")


def test_a_wrappers_shell_is_no_seat_after_the_state_is_lost(box):
    wrapper = box.program("wrapper", '#!/bin/sh\nteam-practice "$@"\nexec bash --norc\n')
    box.up(*(practice_seat(name, launch=str(wrapper)) for name in "ab"))
    crash(box, "a")
    box.git_clean()
    assert (box.reading("a"), box.reading("b")) == ("exited", "idle")
    assert "watch" not in box.team("status").out
    assert box.team("down").session.endswith(ALL_STOPPED)


def test_a_script_of_the_owners_keeps_the_session_and_a_bare_shell_does_not(box):
    box.up("a")
    box.tmux("new-window", "-d", "sh", "-i")
    script = box.tmux("new-window", "-dP", "-F", "#D #{pane_pid}", "sh", "-c", "sleep 600; true")
    pane, pid = script.split()
    wait_for(psutil.Process(int(pid)).children)
    assert box.team("down").out.endswith("not stopped, 1 other program left in it\n")
    box.tmux("kill-pane", "-t", pane)
    assert box.team("down").out == "session beacon: stopped and cleared\n"


def test_the_ledger_finds_a_child_when_the_state_and_the_server_are_both_lost(box):
    box.up(faulty_seat(box, "a", "--leave-child"))
    child = journal(box, "a", "child")[0]["child"]
    box.tmux("kill-server")
    wait_for(lambda: [process.pid for process in box.processes()] == [child])
    box.replace_state(None)
    assert box.team("down").code == 0
    assert not box.processes()
