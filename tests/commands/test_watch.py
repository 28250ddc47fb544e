"""The watch over real panes."""

import json
import os
import re
import signal
import time

import pytest

from team.text import epoch_of
from team.watch import nudge
from tests.support import faulty_agent, herdr_double
from tests.support.mail import kill_watch
from tests.support.sandbox import has_ended, practice_seat, wait_for

QUICK = {"interval": "0.5s"}


def reported(box, text, times=1):
    wait_for(lambda: box.log.count(text) >= times)


def record(box):
    return box.state["sessions"]["beacon"].get("watch")


def heartbeats(box, count=2):
    for _ in range(count):
        before = record(box)
        wait_for(lambda before=before: record(box) != before)


def own_watch(box, *flags, **how):
    """Kill the watch that runs, and start one at a terminal."""
    kill_watch(box)
    running = box.start("watch", *flags, **how)
    running.expect("watching the session")
    return running


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def desktop(box):
    box.program("notify-send", '#!/bin/sh\necho "$2: $3" >> ~/desktop\n')
    box.program("osascript", '#!/bin/sh\necho "Team watch: $8" >> ~/desktop\n')
    return box.home / "desktop"


def faulty(box, name):
    return practice_seat(name, launch=faulty_agent.launch_line("--journal", box.home / name))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_one_watch_from_its_first_line_to_its_last(box, number):
    box.declare("a")
    watch = box.start("watch")
    watch.expect("watching")
    assert record(box)["pid"] == watch.pid
    second = box.team("watch")
    assert second.code == 1
    assert f'a watch already runs for the session "beacon" (pid {watch.pid})' in second.err
    os.kill(watch.pid, number)
    result = watch.wait()
    lines = re.findall(r"(?m)^\S+Z (.*)$", result.out)
    assert lines[0] == 'watching the session "beacon" every 120s'
    assert lines[-1] == 'the watch of "beacon" stopped'
    assert (result.code, result.err, record(box)) == (0, "", None)


def test_the_flags_are_the_owners(box):
    box.declare("a")
    result = box.team("watch", "--no-nudge", env={"AGENT_UNATTENDED": "1"})
    assert result.code == 1
    assert "are the owner's" in result.err


def test_a_dialog_is_reported_everywhere_and_left_unanswered(box):
    notifications = desktop(box)
    box.up("a", faulty(box, "b"), watch={"notify": "cat >> ~/chat"})
    box.type_into("b", "ask")
    wait_for(lambda: box.reading("b") == "permission")
    request = box.team("status", "--json").json["rows"][1]["request"]["id"]
    report = f"attention: b is waiting at a dialog: permission, for practice, request {request}"
    reported(box, f"{report} (for the owner)")
    (line,) = wait_for(lambda: lines_of(box.home / "chat"))
    fields = {"check": "attention", "seat": "b", "reading": "permission", "audience": "owner"}
    assert json.loads(line).items() >= (fields | {"session": "beacon"}).items()
    assert wait_for(lambda: lines_of(notifications)) == [f"Team watch: {report}"]

    def mark():
        return box.tmux("display", "-p", "-t", box.record("b")["pane"], "#{@team-attention}")

    wait_for(lambda: mark() == "permission\n")
    assert box.reading("b") == "permission"
    assert nudge.LINE not in box.screen("a")
    box.type_into("b", "2", enter=False)
    wait_for(lambda: mark() == "\n")


def test_seats_that_die_vanish_or_intrude_but_not_one_that_is_removed(box):
    box.up("a", "b", "c", "d")
    assert box.team("remove", "d", "--keep").code == 0
    box.type_into("b", "/exit")
    box.tmux("kill-pane", "-t", box.record("c")["pane"])
    box.tmux("new-window", "-d", "-n", "guest", "team-practice")
    box.tmux("set", "-p", "-t", "team:guest", "@team-tag", b"guest".hex())
    reported(box, "missing: b: its pane has no CLI in it")
    reported(box, "missing: c is in the file and is not running")
    reported(box, "extra: guest")
    assert not re.search(r"\[watch\] (approval|\w+: d\b)", box.log)


def test_it_outlives_a_state_that_breaks_as_soon_as_it_has_started(box):
    box.up("a", watch=QUICK)
    box.replace_state("{")
    wait_for(lambda: "team.state.json can't be read" in box.log)


def test_only_the_approved_notify_command_runs_and_a_hung_one_delays_no_report(box):
    box.up("a", "b", watch={"notify": "touch ~/approved; sleep 600"})
    box.write(box.file.read_text().replace("~/approved", "~/unapproved"))
    wait_for((box.home / "approved").exists)
    box.type_into("b", "ask")
    reported(box, "attention: b")
    assert box.team("down", "--abandon").code == 0
    wait_for(lambda: not box.processes())
    assert not (box.home / "unapproved").exists()


def test_a_step_of_the_date_brings_a_heartbeat_and_ages_no_seat(box):
    box.up("a", "b")
    (box.base / "sitecustomize.py").write_text(
        "import os, time\n"
        "time.time = lambda real=time.time: real() + 86400 * os.path.exists('tomorrow')\n"
    )
    own_watch(box, env={"PYTHONPATH": str(box.base)})
    (box.root / "tomorrow").touch()
    wait_for(lambda: epoch_of(record(box)["heartbeat"]) > time.time() + 80_000)
    box.type_into("a", "ask")
    reported(box, "attention: a")
    assert "idle" not in box.log


def test_it_ends_with_its_project_and_leaves_nothing_there(box):
    box.up("a", watch=QUICK)
    pid = record(box)["pid"]
    heartbeats(box, 1)
    box.move_away()
    wait_for(lambda: has_ended(pid))
    assert not box.root.exists()


def test_it_outlives_a_cleaned_checkout_without_bringing_the_folder_back(box):
    box.up("a", "b", watch=QUICK | {"notify": "cat >> ~/chat"})
    pane = box.record("b")["pane"]
    heartbeats(box, 1)
    box.git_clean()
    box.tmux("send-keys", "-t", pane, "ask", "Enter")
    wait_for(lambda: any("permission" in line for line in lines_of(box.home / "chat")))
    assert not box.file.parent.exists()


def test_on_herdr_it_reports_a_dialog_and_outlasts_the_server(box):
    herdr = herdr_double.install(box, grace=0)
    box.up("a", "b", multiplexer="herdr")
    watch = own_watch(box)
    herdr.type_into("b", "ask")
    watch.expect("attention: b is waiting at a dialog: permission")
    herdr.stop()
    watch.expect("missing: a")
    os.kill(watch.pid, signal.SIGTERM)
    assert watch.wait().code == 0


@pytest.mark.slow
def test_a_hung_multiplexer_is_reported_and_no_seat_is_called_missing(box):
    box.up("a", "b")
    server = int(box.tmux("display", "-p", "#{pid}"))
    os.kill(server, signal.SIGSTOP)
    wait_for(lambda: "watch: tmux did not answer" in box.log, 90)
    os.kill(server, signal.SIGCONT)
    box.type_into("b", "ask")
    reported(box, "attention: b")
    assert "missing" not in box.log
