"""The watch outlives what happens to it, and `down` ends it whatever its state."""

import os
import re
import termios

import pytest

from team.store import locks
from team.store.paths import Place
from tests.support import herdr_double
from tests.support.mail import (
    bodies,
    kill_watch,
    make_busy,
    make_free,
    recording_seat,
    suspend_watch,
    watch_is_up,
    watch_process,
)
from tests.support.sandbox import BIN, Running, has_ended, wait_for

ALL_STOPPED = "a: stopped\nwatch: stopped\nsession beacon: stopped and cleared\nexit 0\n"


def comes_back(box, fault, line):
    """Do `fault` to the watch, and wait for its successor."""
    watch, runs = watch_process(box), box.log.count("watching the session")
    fault(watch)
    wait_for(lambda: box.log.count("watching the session") > runs)
    assert watch_process(box) != watch
    assert re.search(rf"(?m)^\S+\.\d{{3}}Z watch \[watch\] the watch {line}", box.log), box.log


def up(box, *seats, **sections):
    box.up(*seats, **sections)
    wait_for(lambda: "watching the session" in box.log)


@pytest.mark.parametrize("multiplexer", ["tmux", "herdr"])
def test_it_is_back_after_each_fault_and_stays_down_after_down(box, multiplexer):
    if multiplexer == "herdr":
        herdr_double.install(box)
    up(box, "a", multiplexer=multiplexer)
    comes_back(box, lambda watch: watch.kill(), "was killed by signal 9; it starts again in 0.25s")
    comes_back(box, lambda watch: watch.suspend(), "was suspended; it starts again in 1s")
    comes_back(box, lambda watch: watch.parent().kill(), "lost its pane")
    assert box.team("status").code == 0
    assert box.team("down").session == ALL_STOPPED
    wait_for(lambda: not box.processes())


def test_a_closed_window_is_opened_again_and_ctrl_c_ends_it_for_good(box):
    up(box, "a")
    comes_back(box, lambda _: box.tmux("kill-window", "-t", "team:watchdog"), "lost its pane")
    assert box.tmux("list-windows", "-F", "#W").split() == ["a", "watchdog"]
    supervisor = watch_process(box).parent()
    box.tmux("send-keys", "-t", "team:watchdog", "C-c")
    wait_for(lambda: not watch_is_up(box) and supervisor not in box.processes())
    assert box.log.endswith('the watch of "beacon" stopped\n')


def test_down_in_the_middle_of_a_crash_loop_leaves_no_watch(box):
    up(box, "a", "b")
    make_busy(box, "b")  # so that the session stays
    supervisor, good_state = watch_process(box).parent(), box.state_file.read_text()
    box.replace_state("{")
    watch_process(box).kill()
    wait_for(lambda: "the watch exited 2; it starts again in 1s" in box.log)
    box.replace_state(good_state)
    assert box.team("down").code == 0
    assert supervisor not in box.processes()
    # One that was starting just then sees that it is alone, and ends.
    wait_for(lambda: not any("watch" in words for words in box.command_lines().values()))
    assert not watch_is_up(box) and "watch" not in box.state["sessions"]["beacon"]


def test_up_does_not_count_on_a_watch_that_has_yet_to_see_that_its_session_is_gone(
    box, monkeypatch
):
    up(box, "a")
    server = int(box.tmux("display", "-p", "#{pid}"))
    monkeypatch.setenv("HOME", str(box.home))
    # A supervisor replaces a suspended watch, so it goes first. The lock keeps a new one away.
    with locks.hold(locks.run_lock(Place(box.root, box.file), "beacon"), "the test"):
        watch_process(box).parent().kill()
        watch = suspend_watch(box)
    box.tmux("kill-server")
    wait_for(lambda: has_ended(server))
    assert box.up().out == "a: ready\nwatch: replaced\n"
    assert watch_process(box) != watch and box.team("status").code == 0


def test_mail_flows_and_down_works_while_its_terminal_is_paused(box):
    up(box, "a", recording_seat(box, "b"))
    kill_watch(box)
    on_its_terminal = ["/bin/sh", "-c", f"tty >~/tty; exec {BIN}/team watch >&0"]
    watch = Running(on_its_terminal, box.root, box.env, terminal=True)
    wait_for(lambda: box.log.count("watching the session") == 2)
    terminal = os.open((box.home / "tty").read_text().strip(), os.O_WRONLY | os.O_NOCTTY)
    termios.tcflow(terminal, termios.TCOOFF)  # what Ctrl-S does
    make_busy(box, "b")
    wait_for(lambda: "attention: b" in box.log)
    assert box.team("send", "b", "hello").out == "b: queued\n"
    make_free(box, "b")
    wait_for(lambda: bodies(box, "b") == ["hello"])
    assert "watch: stopped\n" in box.team("down", "--wait").out
    assert watch.wait().code == 0
    os.close(terminal)


def test_down_ends_a_suspended_watch_that_nothing_supervises(box):
    up(box, "a")
    kill_watch(box)
    watch = box.start("watch")
    watch.expect("watching")
    suspend_watch(box)
    assert box.team("down").session == ALL_STOPPED
    assert watch.wait().code == 0


def test_mail_that_no_watch_will_deliver_is_never_passed_over(box):
    up(box, "a", "b")
    make_busy(box, "b")
    assert box.team("send", "b", "hello").out == "b: queued\n"
    left = "b has 1 message queued, and no watch is running to deliver it"
    result = box.team("down")
    assert result.code == 0 and f"team down: {left}" in result.err
    assert left in box.team("status").out
    make_free(box, "b")
    wait_for(lambda: box.reading("b") == "idle")
    assert box.team("wait", "b", "--timeout", 0.2).session == (
        "b: timeout\nteam wait: b has mail queued after 0.2 s\nexit 1\n"
    )


@pytest.mark.slow
def test_wait_ends_when_no_watch_comes_for_the_mail(box):
    up(box, "a")
    make_busy(box, "a")
    box.team("send", "a", "hello")
    kill_watch(box)
    make_free(box, "a")
    result = box.team("wait", "a")
    assert (result.out, result.code) == ("a: unreachable\n", 1) and "`team up`" in result.err


@pytest.mark.slow
def test_a_loop_that_hangs_is_replaced(box):
    up(box, "a")
    os.mkfifo(pipe := box.file.with_name("pipe"))
    pipe.replace(box.state_file)  # reading it never returns
    wait_for(lambda: "the watch hung for" in box.log, 60)
    box.replace_state(None)
    assert box.team("down").code == 0
    wait_for(lambda: not box.processes())
