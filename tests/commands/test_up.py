import os
import signal

import psutil
import pytest

from tests.support.own_terminal import OwnTerminal
from tests.support.sandbox import practice_seat, wait_for
from tests.support.seats import (
    environment_of,
    errand_seat,
    faulty_seat,
    inside,
    is_running,
    journal,
    seats_of,
)
from tests.support.traces import holding

PROMPT = "b is waiting at trust: [o] open pane, [s] skip seat, [q] stop cleanly\n"


def test_starts_every_seat_and_a_second_run_leaves_them(box):
    box.declare("a", "b", practice_seat("c", stopped=True))
    assert box.team("up").session == (
        "a: ready\nb: ready\nc: skipped: the file marks it stopped\nwatch: started\nexit 0\n"
    )
    panes = box.tmux("list-panes", "-a", "-F", "#{window_name} #{pane_pid}")
    assert [line.split()[0] for line in panes.splitlines()] == ["a", "b", "watchdog"]
    assert box.team("up").session == (
        "a: already ready; left as it is\nb: already ready; left as it is\n"
        "c: skipped: the file marks it stopped\nexit 0\n"
    )
    assert box.tmux("list-panes", "-a", "-F", "#{window_name} #{pane_pid}") == panes


def test_a_dry_run_prints_the_plan_and_writes_nothing(box):
    box.declare("a")
    before = sorted(box.home.rglob("*"))
    result = box.team("up", "--dry-run")
    assert result.code == 0
    assert f"new-window -d -n a -c {box.root} AGENT_UNATTENDED=1 team-practice" in result.out
    assert result.out.endswith("    (the watch)\ndry run: nothing was run\n")
    assert sorted(box.home.rglob("*")) == before


def test_a_missing_tmux_is_named(box):
    box.declare("a")
    (box.bin / "tmux").unlink()
    result = box.team("up", env={"PATH": str(box.bin)})
    assert result.code == 1 and "install `tmux`" in result.err


def test_a_cli_that_ends_at_once_is_reported_with_its_status_and_last_lines(box):
    box.declare("a", faulty_seat(box, "b", "--exit-at-once", 127))
    result = box.team("up")
    assert result.out == (
        "a: ready\nb: left out: its launch line ended with exit status 127\nwatch: started\n"
    )
    assert "  | faulty agent: giving up" in result.err
    assert result.code == 1 and seats_of(box) == ["a"]


def test_the_owner_skips_a_dialog_and_only_a_lone_key_counts(box):
    box.declare("a", faulty_seat(box, "b", "--trust"))
    up = box.start("up")
    up.type("q")  # typed ahead
    up.expect(PROMPT)
    up.type("s")
    result = up.wait()
    assert "b: left out: skipped by owner\n" in result.out and "a: ready\n" in result.out
    assert result.code == 1 and seats_of(box) == ["a"] and journal(box, "b", "key") == []


def test_the_owner_opens_the_pane_and_the_launch_goes_on(box):
    box.declare("a", faulty_seat(box, "b", "--trust"))
    up = box.start("up")
    up.expect(PROMPT)
    up.type("o")
    wait_for(lambda: box.record("b")["waiting"].get("manual"))
    box.type_into("b", "")
    result = up.wait()
    assert result.out.endswith("b: ready\nwatch: started\n") and result.code == 0
    assert "waiting" not in box.record("b")


def test_a_killed_server_is_started_again(box):
    box.up("a", "b")
    server = psutil.Process(int(box.tmux("display", "-p", "#{pid}")))
    server.kill()
    wait_for(lambda: not box.processes())
    assert box.team("up").out == "a: ready\nb: ready\nwatch: started\n"
    assert box.team("status").code == 0


def test_two_runs_at_once_launch_each_seat_once(box):
    box.declare(*(faulty_seat(box, name, "--slow-start", 0.3) for name in "abc"))
    results = [run.wait() for run in [box.start("up") for _ in range(3)]]
    assert 0 in [result.code for result in results]
    assert all(r.code == 0 or "another team command" in r.err for r in results)
    assert [len(journal(box, name, "start")) for name in "abc"] == [1, 1, 1]


@pytest.mark.parametrize("folder", ["it's #S $HOME; x", "ñ é 日本"])
def test_rules_labels_and_folders_stay_text(box, folder):
    rule = "Say \"a\" > x; $(touch y) `touch z` 'b' #{pane_id} ~ \\n {rules} é;"
    (box.root / folder).mkdir()
    seat = faulty_seat(box, "a", label="-#S #(touch w);", cwd=folder)
    box.up(seat, rules=[rule], workspace={"mode": "shared", "protected": []})
    (start,) = journal(box, "a", "start")
    assert f"- {rule}\n" in start["arguments"][-1]
    assert start["folder"] == str(box.root / folder)
    assert list((box.root / folder).iterdir()) == []
    assert box.tmux("list-windows", "-F", "#W").splitlines()[0] == "-#S #(touch w);"


def test_the_users_tmux_config_has_no_effect(box):
    (box.home / ".tmux.conf").write_text("set -g destroy-unattached on\nset -g pane-base-index 1\n")
    box.up("a")
    assert box.team("status").code == 0


def test_a_seat_gets_only_the_variables_that_it_was_promised(box):
    box.declare(errand_seat(box, "a", env=["A_KEY"]), errand_seat(box, "b"), env=["SHARED"])
    owners = {"A_KEY": "secret-a", "SHARED": "both", "AWS_TOKEN": "secret-b", "LC_TIME": "C"}
    assert box.team("up", env=owners | {"TMUX": "/tmp/own,1,0"}).code == 0
    first, second = environment_of(box, "a"), environment_of(box, "b")
    assert {name: first.get(name) for name in owners} == owners | {"AWS_TOKEN": None}
    assert "secret" not in str(second) and second["SHARED"] == "both"
    assert "TMUX" not in first and first["AGENT_UNATTENDED"] == "1"
    assert first["TMUX_TMPDIR"] != second["TMUX_TMPDIR"]
    scratch = box.home / ".local/state/team/run" / box.record("a")["launch"][:8]
    assert first["TMUX_TMPDIR"] == str(scratch)
    assert inside(box, "a", "list-panes", "-a", program=box.bin / "tmux").code == 1
    assert "secret-a" not in str(box.command_lines())
    assert holding(box.home, "secret-a") == []


def test_one_seat_is_seen_to_before_the_next_asks_and_ctrl_c_stops_cleanly(box):
    box.declare(*(faulty_seat(box, name, "--trust") for name in "ab"))
    up = box.start("up")
    up.expect("is waiting at trust")
    first, second = ("a", "b") if up.out.startswith("a") else ("b", "a")
    up.type("o")
    up.expect(f"{first}: answer in its pane")
    assert f"{second} is waiting" not in up.out
    os.kill(up.pid, signal.SIGINT)
    result = up.wait()
    assert result.code == 1 and result.out.count("left out: stopped cleanly") == 2
    assert not is_running(box)


def test_a_missing_tmux_hides_no_other_refusal_and_fails_no_dry_run(box):
    box.up("a")
    (box.bin / "tmux").unlink()
    env = {"PATH": str(box.bin), "AGENT_UNATTENDED": "1"}
    real, dry = box.team("up", env=env), box.team("up", "--dry-run", env=env)
    assert (real.code, dry.code) == (1, 0)
    for printed in (real.err, dry.out):
        assert printed.index("only the owner runs `up`") < printed.index("not on the PATH")


def test_a_terminal_shows_the_seats_under_way_and_keeps_only_the_results(box):
    gate = box.base / "gate"
    waiting = f"until [ -e {gate} ]; do sleep 0.05; done"
    box.program("slow", f'#!/bin/sh\n{waiting}; exec team-practice "$@"')
    box.declare("a", practice_seat("b", launch="slow"))
    terminal = OwnTerminal(box, "team up; echo ended $?")
    terminal.shows("b starting")
    gate.touch()
    terminal.shows("ended")
    assert terminal.text == "a: ready\nb: ready\nwatch: started\nended 0"


def test_a_launcher_that_drops_our_arguments_is_named_and_the_rules_come_as_a_message(box):
    box.program("mine", "#!/bin/sh\nexec team-practice\n")
    result = box.up(practice_seat("a", launch="mine"))
    assert "a: ready" in result.out and 'put "$@" after' in result.err
    assert "Read your rules in" in box.screen("a")
    assert "drops the arguments" in box.team("doctor").out
