"""Messages to seats that misbehave, while the watch and some of the senders are killed."""

import os
import random
import re
import shlex
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.mail import bodies, journal, kill_watch, watch_is_up
from tests.support.sandbox import practice_seat, wait_for

AGENT = Path(__file__).parents[1] / "support/restless_agent.py"
SEATS = 8  # one for each kind of fault


class Soak:
    def __init__(self, box, seed):
        self.box = box
        self.dice = random.Random(seed)
        self.seats = [f"s{number}" for number in range(SEATS)]
        self.accepted = set()  # the bodies that `send` took charge of
        self.kills = Counter()
        self.watch = None
        box.up("lead", *(self._seat(name, seed * 100 + n) for n, name in enumerate(self.seats)))
        box.team("send", "lead", "the soak begins")

    def _seat(self, name, seed):
        flags = ["--journal", self.box.base / f"{name}.jsonl", "--seed", seed]
        return practice_seat(name, launch=shlex.join(map(str, [sys.executable, AGENT, *flags])))

    def stored(self, *states):
        (path,) = self.box.home.glob(".local/state/team/*/team.db")
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            wanted = f"state IN ({', '.join('?' * len(states))})" if states else "1"
            query = f"SELECT id, seat, state, body FROM mail WHERE {wanted} ORDER BY number"
            return connection.execute(query, states).fetchall()

    def round(self, number):
        """One message to each seat, all at once."""
        texts = {seat: f"{seat} {number}" + self._padding() for seat in self.seats}
        senders = {seat: self.box.start("send", seat, texts[seat], "--json") for seat in texts}
        if number % 3:
            seat = self._being_typed_into() or self.dice.choice(self.seats)
            if number % 3 == 1:
                self.restart_watch()
            else:
                with suppress(ProcessLookupError):
                    os.kill(senders[seat].pid, signal.SIGKILL)
        for seat, sender in senders.items():
            result = sender.wait()
            if result.code == -signal.SIGKILL:
                self.kills["sender"] += 1
            elif result.json["status"] != "unreachable":
                assert result.json["status"] in ("delivered", "queued", "uncertain"), result.out
                self.accepted.add(texts[seat])
        self.revive()

    def _being_typed_into(self):
        """A kill does the most harm while a message is on its way, so look out for one."""
        deadline = time.monotonic() + 2
        while not (typing := self.stored("typing")) and time.monotonic() < deadline:
            time.sleep(0.005)
        return typing and self.dice.choice(typing)[1]

    def _padding(self):
        return self.dice.choice(["", "", "\n/exit\n!false\nend", " long" * 4000])

    def restart_watch(self):
        kill_watch(self.box)
        self.kills["watch"] += 1
        if self.watch:
            self.watch.wait()
        self.watch = self.box.start("watch")
        wait_for(lambda: watch_is_up(self.box))

    def revive(self):
        """As an owner would: start each seat that has exited afresh, and release its mail."""
        for seat in self.seats:
            if len(journal(self.box, seat, "exit")) == len(journal(self.box, seat, "start")):
                self.box.tmux("kill-pane", "-t", self.box.record(seat)["pane"])
                # `up` also starts any other seat that has exited by now.
                for started in re.findall(r"^(\w+): ready$", self.box.up().out, re.MULTILINE):
                    self.release(started)

    def release(self, seat):
        released = self.box.team("inbox", "--release", seat)
        assert released.code == 0 or "has no held mail" in released.err, released.err

    def drain(self):
        def left():
            self.revive()
            return len(self.stored("queued", "typing", "held"))

        while count := left():
            try:
                wait_for(lambda: left() < count, seconds=40)
            except AssertionError:
                seat = self.stored("queued", "typing", "held")[0][1]
                pytest.fail(self.box.team("inbox").out + self.box.screen(seat) + self.box.log)

    def received(self):
        return [text for seat in self.seats for text in bodies(self.box, seat)]


@pytest.mark.parametrize(
    "messages", [48, pytest.param(1000, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])]
)
def test_none_is_lost_doubled_or_out_of_order_and_no_key_goes_astray(box, messages):
    soak, number = Soak(box, seed=1), 0
    while len(soak.accepted) < messages:
        soak.round(number := number + 1)
    soak.drain()

    stored, received = soak.stored()[1:], set(soak.received())
    assert soak.accepted <= {body for *_, body in stored}
    for seat in soak.seats:
        in_order = [body for _, to, _, body in stored if to == seat and body in received]
        assert bodies(box, seat) == in_order
    missing = [(id, state) for id, _, state, body in stored if body not in received]
    assert {state for _, state in missing} <= {"uncertain"}

    faults = Counter(e["kind"] for seat in soak.seats for e in journal(box, seat, "fault"))
    uncertain = len(soak.stored("uncertain"))
    crossed = Counter(e["during"] for seat in soak.seats for e in journal(box, seat, "crossed"))
    assert uncertain <= soak.kills.total() * SEATS + faults["exit"] + crossed.total()
    for identifier, _ in missing:
        assert box.team("inbox", "--release", identifier).code == 0
    soak.drain()
    assert sorted(soak.received()) == sorted(body for *_, body in stored)

    assert [key for seat in soak.seats for key in journal(box, seat, "key")] == []
    assert [path.read_text() for path in box.base.glob("*.shell") if path.stat().st_size] == []
    assert len(faults) == SEATS
    print(f"{len(stored)} stored, {uncertain} uncertain, {len(missing)} released", end="; ")
    print(f"killed {dict(soak.kills)}; crossed {dict(crossed)}; faults {dict(faults)}")
