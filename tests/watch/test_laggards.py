"""The watch's pass goes on without a far host that keeps it waiting, and forgets none of it."""

import threading

import pytest

from team.project import Project
from team.store.bell import Bell
from team.store.paths import Place
from team.watch import laggards
from team.watch.snapshot_cache import SnapshotCache
from tests.support.sandbox import practice_seat, wait_for
from tests.support.ssh_stand_in import StandInHost


@pytest.fixture
def stalling(box, monkeypatch):
    """A watch's picture of a team, and the event that its far host waits for at each look."""
    StandInHost(box, "big")
    box.declare("lead", practice_seat("far", host="big"), hosts={"big": {"ssh": "big"}})
    assert box.team("up").code == 0
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(laggards, "_FIRST_PATIENCE_SECONDS", 60)
    project, answers = Project(Place(box.root, box.file)), threading.Event()
    host = project.hosts["big"]
    observe = host.observe
    host.observe = lambda *given: answers.wait(60) and observe(*given)
    answers.set()
    cache = SnapshotCache(project, Bell(project.place, "another"))
    cache.read_seats()
    answers.clear()
    yield cache, answers
    answers.set()
    cache.close()
    host.disconnect()


def test_a_host_that_stalls_keeps_its_last_picture_until_it_is_read_aside(box, stalling):
    cache, answers = stalling

    def readings():
        cache.read_seats()
        return {name: view.reading for name, view in cache.snapshot.seats.items()}

    for seat in ("far", "lead"):
        assert box.team("send", seat, "ask").code == 0
    wait_for(lambda: readings() == {"lead": "permission", "far": "idle"})
    assert not cache.snapshot.unreachable
    answers.set()
    wait_for(lambda: readings() == {"lead": "permission", "far": "permission"})
