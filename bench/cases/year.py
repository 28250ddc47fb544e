"""Two like teams, one new and one with a year behind it, which our own store modules write."""

import json
import os
import time
from collections.abc import Iterator
from itertools import chain
from unittest import mock

from bench import teams
from bench.cases import tour
from bench.clock import Clock
from bench.report import Row, at_most, within
from team.mail.mailbag import Mailbag
from team.store import ledger, log
from team.store.facts import KINDS
from team.store.paths import Place
from team.text import timestamp
from tests.support.sandbox import Sandbox

FACTS, MESSAGES = 1_000_000, 100_000
SIZE = tour.Input("tmux", 3)


def year(rounds: int) -> Iterator[Row]:
    clock = Clock()
    with tour.project(SIZE) as new, tour.project(SIZE) as old:
        for box in (new, old):
            box.up()
            box.team("down")
        age(old)
        for number in range(rounds):
            tours = [
                chain(tour.visits(box, SIZE), () if number else tour.audits(box))
                for box in (new, old)
            ]
            for pair in zip(*tours, strict=True):
                sides = list(zip(pair, ("new", "old"), (new, old), strict=True))
                for visit, side, box in reversed(sides) if number % 2 else sides:
                    visit.time(clock, (visit.name, side), box, visit.forms[0])
    names = {name for name, _ in clock.seconds} - {"audit"}
    ranked = sorted(names, key=lambda name: clock[name, "new"] / clock[name, "old"])
    for rank, name in enumerate(ranked):
        before, after = clock[name, "new"], clock[name, "old"]
        if after > 1.1 * before:
            yield at_most(1.1, f"a year of use: `{name}`", after, "new team", before)
        else:
            work = f"a year of use: `{name}`, worst of the other {len(ranked) - rank} commands"
            yield at_most(1.1, work, after, "new team", before)
            break
    yield Row("a year of use: `audit`", clock["audit", "old"], "new team", clock["audit", "new"])
    yield within(500, "a year of use: `audit`'s memory", clock.megabytes["audit", "old"], "MB")


def age(box: Sandbox) -> None:
    with mock.patch.dict(os.environ, HOME=str(box.home)):
        place = Place(box.root, box.file)
        _repeat_launches(place)
        _fill_mailbag(Mailbag(place, "beacon"))
        _fill_log(place)


def _repeat_launches(place: Place) -> None:
    """The facts of the team's one real `up` and `down`, repeated over a year under new ids."""
    (segment,) = ledger.folder_of(place).iterdir()
    day = []
    for line in map(json.loads, segment.read_text().splitlines()):
        shape = KINDS[line["kind"]]
        day.append(shape(**{name: line[name] for name in shape._fields if name in line}))
    days = range(-(-FACTS // len(day)))
    for first in days[::500]:
        facts = [
            fact._replace(launch=f"{fact.launch[:-6]}{number:06x}")
            for number in days[first : first + 500]
            for fact in day
        ]
        then = timestamp(time.time() - (366 - 365 * first / len(days)) * 86_400)
        with mock.patch.object(ledger, "timestamp", lambda then=then: then):
            ledger.append(place, facts)


def _fill_mailbag(bag: Mailbag) -> None:
    threads = dict.fromkeys(teams.names(100), "an old conversation")
    for _ in range(MESSAGES // len(threads)):
        messages = bag.add(None, threads, "Please look at the failing test. " * 15)
        bag.change([(message, message._replace(state="delivered")) for message in messages])


def _fill_log(place: Place) -> None:
    """Every generation to within a few percent of its limit, so that the rounds rotate nothing."""
    oldest, _, current = log.generations(place)
    while not (oldest.exists() and current.stat().st_size > 0.95 * log.ROTATE_AT):
        log.write(place, "up", "owner", *(f"{name}: ready" for name in teams.names(100)))
