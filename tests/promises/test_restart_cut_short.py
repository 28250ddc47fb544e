"""A kill or a full disk meets the watch at each effect of a restart, which still happens once."""

import os
import signal
import sys
from contextlib import suppress
from itertools import count

import pytest

from team.store import locks
from team.store.paths import Place
from tests.support import cut_short, herdr_double
from tests.support.audits import assert_clean
from tests.support.mishaps import Mishap
from tests.support.sandbox import wait_for
from tests.support.seats import crash, faulty_seat, journal
from tests.watch.test_restarts import events, starts, told


def is_back(box):
    recovery = box.state["sessions"]["beacon"]["seats"]["ann"].get("recovery", {})
    return recovery.get("phase") == "running"


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("first", range(1, 11))
def test_a_restart_killed_at_each_effect(box, monkeypatch, first):
    monkeypatch.setenv("HOME", str(box.home))
    lock = locks.watch_lock(Place(box.root, box.file), "beacon")
    box.up("lead", faulty_seat(box, "ann"), restart="on-crash")

    def stop_watch():
        os.kill(wait_for(lambda: locks.holder(lock)), signal.SIGTERM)
        wait_for(lambda: not locks.is_held(lock))

    def cut_at(effect):
        assert box.team("restart", "ann").code == 0  # which clears its count
        before, facts = len(journal(box, "ann", "start")), events(box)
        crash(box, "ann")
        watch = box.start(cut_short.__file__, "kill", effect, "watch", program=sys.executable)
        wait_for(lambda: watch.has_ended or is_back(box), 90)
        if not watch.has_ended:
            with suppress(ProcessLookupError):
                os.kill(watch.pid, signal.SIGTERM)
        was_killed = watch.wait().code == -signal.SIGKILL and not is_back(box)
        if was_killed:
            watch = box.start("watch")
            wait_for(lambda: is_back(box), 90)
            stop_watch()
            watch.wait()
        story = f"killed at effect {effect}:\n{box.log[-2000:]}"
        assert len(journal(box, "ann", "start")) == before + 1, story
        assert box.reading("ann") == "idle", story
        assert events(box)[len(facts) :] == ["crashed", "restarted"], story
        return was_killed

    stop_watch()
    assert next(effect for effect in count(first, 10) if not cut_at(effect)) > 20
    box.up()
    audit = box.team("audit")
    assert "findings:\n  none" in audit.out, audit.session


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("stride", "lasting"),
    [(6, 5), *(pytest.param(1, seconds, marks=pytest.mark.slow) for seconds in (0, 20))],
)
def test_the_disk_fills_during_a_restart(fake, stride, lasting):
    """The watch lives through it, and goes on by itself once there is room."""
    fake.up("lead", faulty_seat(fake, "ann"), restart="on-crash")

    def fills_at(effect):
        print(f"full-disk at effect {effect}")
        assert fake.team("restart", "ann").code == 0  # which clears its count
        fake.type_into("ann", "work 1000")
        fake.wait(1)
        launches, notices, facts = starts(fake), len(told(fake, "cut short")), events(fake)

        def is_over():
            return is_back(fake) and len(told(fake, "cut short")) > notices

        fake.crash("ann")
        (mishap := Mishap(fake, "full-disk", effect)).watch(fake, is_over, lasting)
        fake.wait_for(is_over)
        fake.wait(10)
        assert (starts(fake), len(told(fake, "cut short"))) == (launches + 1, notices + 1), fake.log
        assert events(fake)[len(facts) :] == ["crashed", "restarted"], fake.log
        assert fake.reading("ann") == "idle" and "fault in team" not in fake.log
        return mishap.has_struck

    assert next(effect for effect in count(stride, stride) if not fills_at(effect)) > 15
    assert_clean(fake)


@pytest.mark.slow
def test_a_seat_on_herdr_comes_back_too(box):
    herdr_double.install(box)
    box.up("lead", faulty_seat(box, "ann"), restart="on-crash", multiplexer="herdr")
    os.kill(journal(box, "ann", "start")[0]["pid"], signal.SIGKILL)
    wait_for(lambda: is_back(box))
    assert box.reading("ann") == "idle" and len(journal(box, "ann", "start")) == 2
