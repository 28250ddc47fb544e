import itertools
import shlex
import sys
import time

import pytest

from team.mail.brake import MOST_UNDELIVERED, Brake, Pair
from team.mail.mailbag import Mailbag
from team.store import database
from team.store.paths import Place
from tests.support.mail import make_busy
from tests.support.sandbox import practice_seat, wait_for
from tests.support.seats import errand_seat, inside


class Traffic:
    """Mail on a clock of its own. A message that is not held is delivered at once."""

    def __init__(self, place):
        self.now, self.sent = 1e9, 0
        self.bag, self.brake = Mailbag(place, "beacon"), Brake(place, "beacon")

    def send(self, sender, *seats, after=0.7):
        """Whether all of it went through."""
        self.now += after
        self.sent += len(seats)
        stored = self.brake.apply(self.bag.add(sender, dict.fromkeys(seats, "thread"), "ok"))
        passed = [message for message in stored if message.state == "queued"]
        self.bag.change([(m, m._replace(state="delivered", typed_at=self.now)) for m in passed])
        return passed == stored

    def seconds_until_held(self, steps, *, after, within):
        began, turns = self.now, itertools.cycle(steps)
        while self.now - began <= within:
            if not self.send(*next(turns), after=after):
                return self.now - began
        return None


@pytest.fixture
def traffic(tmp_path, monkeypatch):
    place = Place(tmp_path, tmp_path / "team.yaml")
    traffic = Traffic(place)
    monkeypatch.setattr(time, "time", lambda: traffic.now)
    with database.transaction(place):  # one commit, for speed
        yield traffic


@pytest.mark.parametrize(
    ("steps", "pace", "seconds"),
    [
        pytest.param(["ab", "ba"], 0.7, 30, id="pair"),
        pytest.param(["ab", "ba"], 4, 500, id="pair of real models"),
        pytest.param(["ab", "ba"], 8, 3300, id="pair of slow models"),
        pytest.param(["ab", "bc", "cd", "de", "ea"], 0.7, 60, id="ring"),
        pytest.param(["abcd", "ba", "ca", "da"], 0.7, 50, id="broadcast"),
        pytest.param(["aa"], 0.7, 15, id="a seat and itself"),
        pytest.param(["ba"], 0.2, 11, id="flood"),
        pytest.param(["ba"], 2.5, 260, id="slow flood"),
    ],
)
def test_a_runaway_is_held(traffic, steps, pace, seconds):
    assert traffic.seconds_until_held(steps, after=pace, within=seconds)


@pytest.mark.parametrize(
    ("steps", "pace", "seconds"),
    [
        pytest.param(["ab", "ba"], 3, 300, id="five minutes of quick questions"),
        pytest.param(["ab", "ba"], 10, 4000, id="an hour of short tasks"),
        pytest.param(
            [step for n in range(30) for step in (("a", f"b{n}"), (f"b{n}", "a"))],
            1,
            400,
            id="a lead with thirty builders",
        ),
        pytest.param([("b", "a"), *["ab"] * 40], 0.1, 4, id="forty tasks in one turn"),
        pytest.param([(None, "a")], 0.1, 30, id="the owner's script"),
        pytest.param([(None, "a"), "ab", "ba"], 0.5, 120, id="the owner drives a pair"),
    ],
)
def test_work_is_never_held(traffic, steps, pace, seconds):
    assert traffic.seconds_until_held(steps, after=pace, within=seconds) is None


def test_a_route_stays_shut_until_the_owner_decides_and_then_starts_afresh(traffic):
    first = traffic.seconds_until_held(["ba", "ab"], after=0.7, within=30)
    (route,) = traffic.brake.held()
    assert traffic.send(None, route.seat) and traffic.send(route.sender, "c")
    assert not traffic.send(*route)
    traffic.bag.change([(m, m._replace(state="dropped")) for m in traffic.bag.open()])
    assert traffic.brake.held() == set()
    assert traffic.seconds_until_held(["ba", "ab"], after=0.7, within=30) > first - 2


def test_the_sender_and_the_owner_are_told_and_a_mailbox_has_a_bound(box, monkeypatch):
    box.up("a", errand_seat(box, "b"))
    make_busy(box, "a")
    monkeypatch.setenv("HOME", str(box.home))
    place = Place(box.root, box.file)
    with database.transaction(place):
        for _ in range(MOST_UNDELIVERED - 1):
            Mailbag(place, "beacon").add("b", {"a": None}, "earlier")
    held = inside(box, "b", "send", "a", "again")
    assert (held.out, held.code) == ("a: held\n", 1) and "too often" in held.err
    assert inside(box, "b", "send", "a", "and again").out == "a: refused\n"
    assert box.team("send", "a", "hello").out == "a: queued\n"
    wait_for(lambda: "brake: b keeps writing to a, so that mail is held (for the owner)" in box.log)
    wait_for(lambda: "the brake holds mail" in box.team("status").out)
    assert Brake(place, "beacon").held() == {Pair("b", "a")}
    assert box.team("inbox", "--release", "a").code == 0
    wait_for(lambda: "the brake holds mail" not in box.team("status").out)


# Writes to the other seat in each of its turns.
POLITE = """
import subprocess, sys, time
from team.practice import agent
def begin(self, prompt):
    self.busy_until = time.monotonic() + 0.3
    self.draw()
    subprocess.run(["team", "send", sys.argv[1], "thanks"], input="", capture_output=True)
agent.Agent.begin = begin
agent.main()
"""


@pytest.mark.slow
def test_down_waits_out_two_seats_that_thank_each_other(box):
    (script := box.base / "polite.py").write_text(POLITE)
    line = shlex.join([sys.executable, str(script)])
    box.up(practice_seat("a", launch=f"{line} b"), practice_seat("b", launch=f"{line} a"))
    box.team("send", "a", "hello")
    result = box.team("down", "--wait")
    assert result.session.endswith("session beacon: stopped and cleared\nexit 0\n")
    assert "held" in box.team("inbox").out
