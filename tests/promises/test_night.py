"""A night without the owner: crashes, limits, killed watches and a reboot."""

import json
import os
import random
import shlex
import signal
import sys
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from team.store import ledger, locks
from team.store.paths import Place
from team.tasks import board, model
from tests.support import night_agent
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

# Each kind of task: its brief, what befalls its seat, and how it has to end.
KINDS = {
    "crash": ("write {name} done", ["crash"], "landed"),
    "limit": ("write {name} done", ["limit"], "landed"),
    "poison": ("write {name} done", ["crash"] * 20, "blocked"),
    "late": ("write {name} done", ["late-crash"], "landed"),
    "both": ("write {name} done", ["limit", "crash"], "landed"),
    "red": ("write {name} FIXME\nrework: write {name} done", [], "landed"),
    "vague": ("Think about it.", [], "blocked"),
    "plain": ("write {name} done", [], "landed"),
}
WEIGHTS = (12, 12, 3, 6, 4, 6, 2, 55)
ENDS = ("landed", "blocked")


class Night:
    def __init__(self, box, seed, count):
        self.box, self.dice, self.place = box, random.Random(seed), Place(box.root, box.file)
        kinds = [*KINDS, *self.dice.choices(list(KINDS), WEIGHTS, k=count)][:count]
        self.dice.shuffle(kinds)
        self.kinds = {f"{kind}-{number}": kind for number, kind in enumerate(kinds)}
        self.killed = Counter()

    def begin(self):
        (mishaps := self.box.base / "mishaps").mkdir()
        line = shlex.join([sys.executable, night_agent.__file__, str(mishaps)])
        self.box.up(
            practice_seat("lead", role="lead", mode="shared"),
            practice_seat("coder", mode="task", count=3, launch=line),
            **TASK_TEAM,
            restart="on-crash",
            landing={"review": "none", "check": ["! git grep FIXME"]},
        )
        with board.edit(self.place, "owner") as edit:
            for name, kind in self.kinds.items():
                brief, befalls, _ = KINDS[kind]
                (mishaps / name).write_text("\n".join(befalls))
                edit.add(model.Task(name, f"Do {name}", brief=brief.format(name=name)))

    def until_ended(self, count):
        try:
            wait_for(lambda: sum(row.state in ENDS for row in board.rows(self.place)) >= count, 180)
        except AssertionError:
            pytest.fail(f"{self.box.team('status').session}\n{self.box.log[-5000:]}")

    def kill_watch(self):
        if pid := locks.holder(locks.watch_lock(self.place, "beacon")):
            self._kill("watch", pid)

    def kill_seat(self):
        seats = self.box.state["sessions"]["beacon"]["seats"]
        ours = {process.pid for process in self.box.processes()}
        pids = [seats[name].get("launched", {}).get("shell") for name in sorted(seats)]
        if living := [pid for pid in pids if pid in ours]:
            self._kill("seat", self.dice.choice(living))

    def _kill(self, what, pid):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            self.killed[what] += 1

    def reboot(self):
        """All stop first, so that none sees another die."""
        before = self.box.record("lead")["launch"]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in self.box.processes():
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)
        wait_for(lambda: not [os.kill(each.pid, signal.SIGKILL) for each in self.box.processes()])
        self.box.up()
        self.killed["machine"] += self.box.record("lead")["launch"] != before

    def facts(self, kind, event):
        facts, is_whole = ledger.facts_since(self.place, 0)
        assert is_whole
        return [fact for fact in facts if (fact["kind"], fact["event"]) == (kind, event)]


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("seed", "count"),
    [(1, 3), *(pytest.param(seed, 100, marks=pytest.mark.slow) for seed in (2, 3))],
)
def test_every_task_ends_and_the_recap_is_true(box, monkeypatch, seed, count):
    monkeypatch.setenv("HOME", str(box.home))
    night = Night(box, seed, count)
    night.begin()
    for ended in range(1, count + 1):
        night.until_ended(ended)
        if ended == count // 2:
            night.reboot()
        elif ended < count and (roll := night.dice.random()) < 0.25:
            night.kill_watch() if roll < 0.15 else night.kill_seat()
    wait_for(lambda: not board.untidy(night.place), 120)
    assert box.team("down", "--wait").code == 0

    tasks = {name: board.get(night.place, name) for name in night.kinds}
    expected = {name: KINDS[kind][2] for name, kind in night.kinds.items()}
    assert {name: task.state for name, task in tasks.items()} == expected, box.log[-5000:]
    landed = {name: task.landed_as for name, task in tasks.items() if task.state == "landed"}
    blocked = {name: task.cause for name, task in tasks.items() if task.state == "blocked"}
    for name, cause in blocked.items():
        assert ("gave up" if night.kinds[name] == "poison" else "without `done`") in cause

    assert set(box.git("ls-tree", "--name-only", "main").split()) == set(landed)
    assert set(box.git("grep", "-h", "", "main").split()) == {"done"}
    assert set(landed.values()) <= set(box.git("rev-list", "main").split())
    in_ledger = [(fact["task_name"], fact["landed_as"]) for fact in night.facts("task", "landed")]
    assert sorted(in_ledger) == sorted(landed.items())

    recap = box.team("recap", "--json").json
    assert [(each["task"], each["commit"]) for each in recap["landed"]] == in_ledger
    failed = {(each["event"], each["subject"]): each for each in recap["failed"]}
    assert {
        name: it["cause"] for (event, name), it in failed.items() if event == "blocked"
    } == blocked
    crashes = Counter(fact["seat"] for fact in night.facts("recovery", "crashed"))
    assert {
        seat: it["times"] for (event, seat), it in failed.items() if event == "crashed"
    } == crashes
    restarts = night.facts("recovery", "restarted")
    assert sum(seat["restarts"] for seat in recap["seats"]) == len(restarts) > 0
    made = box.git("rev-list", "--no-merges", "--branches", "--min-parents=1").split()
    assert sorted(each["id"] for seat in recap["seats"] for each in seat["commits"]) == sorted(made)
    audit = box.team("audit")
    assert "findings:\n  none" in audit.out, audit.session
    events = {event: len(night.facts("recovery", event)) for event in ("gave-up", "continued")}
    tally = {"landed": len(landed), "blocked": len(blocked), "crashes": crashes.total(), **events}
    print(json.dumps(tally | {"restarts": len(restarts), "killed": night.killed}))
    assert crashes and night.killed["machine"] == 1
    if count > len(KINDS):  # a short night is too short for every trouble
        assert all(events.values()) and night.killed["seat"] and night.killed["watch"]
        assert box.log.count("watching the session") > 2  # those of the two `up`s
