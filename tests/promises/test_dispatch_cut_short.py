"""The watch is cut short at each effect of handing out a task, while the owner works on."""

import os
import signal
import sys
from contextlib import suppress
from itertools import count

import pytest

from team.store import locks
from team.store.paths import Place
from team.tasks import board
from tests.promises.test_landing_cut_short import OWNERS, commits, rebases
from tests.support import cut_short
from tests.support.audits import assert_clean
from tests.support.faulty_agent import journal_of, launch_line
from tests.support.mishaps import Mishap
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM, Board
from tests.watch.test_dispatch import Team


@pytest.fixture
def cut_at(box, monkeypatch):
    """Runs one task, with a watch that is killed at this effect. Says if it came that far."""
    repo = Board(box, monkeypatch)
    place, journal = Place(box.root, box.file), box.base / "journal"
    ann = practice_seat("ann", mode="task", launch=launch_line("--journal", journal))
    box.up(practice_seat("lead", mode="shared"), ann, **TASK_TEAM)
    lock = locks.watch_lock(place, "beacon")
    os.kill(wait_for(lambda: locks.holder(lock)), signal.SIGTERM)
    wait_for(lambda: not locks.is_held(lock))

    def cut_at(effect, owner):
        print(f"kill at effect {effect}")
        name = f"task{effect}"
        repo.git("tag", "-f", "before")
        commits(repo, f"before-{name}")  # a rebase rewrites this, which the task starts from
        box.team("task", "add", name, "--brief", f"write {name} once")

        def is_over():
            has_left = "ann" not in box.state["sessions"]["beacon"]["seats"]
            return board.get(place, name).state in ("review", "blocked") and has_left

        watch = box.start(cut_short.__file__, "kill", effect, "watch", program=sys.executable)
        wait_for(lambda: watch.has_ended or is_over(), 90)
        if was_killed := watch.has_ended:
            assert watch.wait().code == -signal.SIGKILL
            watch = box.start("watch")
            owner(repo, name)
            watch.expect("watching the session")
            wait_for(is_over, 90)
        if not watch.has_ended:
            with suppress(ProcessLookupError):  # it may just have come to its effect
                os.kill(watch.pid, signal.SIGTERM)
        watch.wait()

        story = f"killed at effect {effect}, the owner {owner.__name__}:\n{box.log[-3000:]}"
        assert board.get(place, name).state == "review", story
        assert box.git("show", f"{name}:{name}") == "once\n", story
        starts = [each for each in journal_of(journal, "start") if each["folder"].endswith(name)]
        briefs = [
            each for each in journal_of(journal, "prompt") if f"write {name} " in each["text"]
        ]
        assert len(starts) == 1 and len(briefs) <= 1, story
        assert journal_of(journal, "key") == [], story
        readme, had = (box.root / "README.md").read_text(), repo.files()
        repo.run("accept", name)
        repo.land()
        assert repo.files() == had | {name} and repo.events(name).count("landed") == 1, story
        assert box.git("rev-list", "--count", "--no-merges", "main", "--", name) == "1\n", story
        assert (box.root / "README.md").read_text() == readme, story
        return was_killed

    yield cut_at
    box.team("up")
    audit = box.team("audit")
    assert "findings:\n  none" in audit.out, audit.session


def test_dispatch_killed_at_some_effects(cut_at):
    assert all(map(cut_at, (60, 110), (commits, rebases)))


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("first", range(1, 6))
def test_dispatch_killed_at_each_effect(cut_at, first):
    """The watch polls, so the number of its effects varies: this goes on until one survives."""
    killed = next(effect for effect in count(first, 5) if not cut_at(effect, OWNERS[effect % 3]))
    assert killed > 100


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("stride", "lasting"),
    [(25, 5), *(pytest.param(1, seconds, marks=pytest.mark.slow) for seconds in (0, 20))],
)
def test_the_disk_fills_during_dispatch(fake, stride, lasting):
    """The watch lives through it, and goes on by itself once there is room."""
    team = Team(fake)
    team.up("ann")

    def fills_at(effect):
        print(f"full-disk at effect {effect}")
        team.add(name := f"task{effect}")
        brief, mishap = f"All of {name}.", Mishap(fake, "full-disk", effect)
        mishap.watch(fake, lambda: team.prompts("ann", brief), lasting)
        team.finish("ann", name)
        if not mishap.has_struck:
            mishap.watch(fake, lambda: team.running == {"lead"}, lasting)
        fake.wait_for(lambda: team.running == {"lead"})
        assert team[name].state == "review" and len(team.prompts("ann", brief)) == 1, fake.log
        assert team.starts("ann").count(str(team.folder(name))) == 1, fake.log
        assert journal_of(fake.base / "ann", "key") == [] and "fault in team" not in fake.log
        team.do("task", "drop", name)
        fake.wait_for(lambda: team[name].is_tidy)
        return mishap.has_struck

    assert next(effect for effect in count(stride, stride) if not fills_at(effect)) > 25
    assert_clean(fake)
