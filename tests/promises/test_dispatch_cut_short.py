"""The watch is killed at each effect of handing out a task, and the next one finishes the job."""

import os
import signal
import sys
from itertools import count

import pytest

from team.store import locks
from team.store.paths import Place
from team.tasks import board
from tests.support import cut_short
from tests.support.faulty_agent import journal_of, launch_line
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM


@pytest.fixture
def cut_at(box, monkeypatch):
    """Runs one task, with a watch that is killed at this effect. Says if it came that far."""
    monkeypatch.setenv("HOME", str(box.home))
    place, journal = Place(box.root, box.file), box.base / "journal"
    ann = practice_seat("ann", mode="task", launch=launch_line("--journal", journal))
    box.up(practice_seat("lead", mode="shared"), ann, **TASK_TEAM)

    def stop_watch():
        lock = locks.watch_lock(place, "beacon")
        os.kill(wait_for(lambda: locks.holder(lock)), signal.SIGTERM)
        wait_for(lambda: not locks.is_held(lock))

    def cut_at(effect):
        name = f"task{effect}"
        box.team("task", "add", name, "--brief", f"write {name} once")

        def is_over():
            has_left = "ann" not in box.state["sessions"]["beacon"]["seats"]
            return board.get(place, name).state in ("review", "blocked") and has_left

        watch = box.start(cut_short.__file__, "kill", effect, "watch", program=sys.executable)
        wait_for(lambda: watch.has_ended or is_over(), 90)
        if was_killed := watch.has_ended:
            assert watch.wait().code == -signal.SIGKILL
            watch = box.start("watch")
            watch.expect("watching the session")
            wait_for(is_over, 90)
        if not watch.has_ended:
            stop_watch()
        watch.wait()

        story = f"killed at effect {effect}:\n{box.log[-3000:]}"
        assert board.get(place, name).state == "review", story
        assert box.git("show", f"{name}:{name}") == "once\n", story
        assert box.git("rev-list", "--count", f"main..{name}") == "1\n", story
        starts = [each for each in journal_of(journal, "start") if each["folder"].endswith(name)]
        briefs = [
            each for each in journal_of(journal, "prompt") if f"write {name} " in each["text"]
        ]
        assert len(starts) == 1 and len(briefs) <= 1, story
        assert journal_of(journal, "key") == [], story
        assert box.team("task", "drop", name).code == 0
        return was_killed

    stop_watch()
    yield cut_at
    box.team("up")
    audit = box.team("audit")
    assert "findings:\n  none" in audit.out, audit.session


def test_dispatch_killed_at_some_effects(cut_at):
    assert all(map(cut_at, (60, 110)))


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("first", range(1, 6))
def test_dispatch_killed_at_each_effect(cut_at, first):
    """The watch polls, so the number of its effects varies: this goes on until one survives."""
    killed = next(effect for effect in count(first, 5) if not cut_at(effect))
    assert killed > 100
