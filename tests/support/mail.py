"""Seats that keep a journal, and what reached them."""

import os
import re
import sqlite3
from contextlib import ExitStack, closing
from unittest import mock

import psutil

from team.store import locks
from team.store.paths import Place
from tests.support.faulty_agent import journal_of, launch_line
from tests.support.sandbox import practice_seat, wait_for

ENVELOPE = re.compile(r"Message from (.+?) \((\w{10})\):\s(.*)\s-- end of message \2", re.DOTALL)


def journal(box, seat, event=None):
    return journal_of(box.base / f"{seat}.jsonl", event)


def recording_seat(box, name, *faults, **fields):
    launch = launch_line("--journal", box.base / f"{name}.jsonl", *faults)
    return practice_seat(name, launch=launch, **fields)


def prompts(box, seat):
    return [entry["text"] for entry in journal(box, seat, "prompt")]


def bodies(box, seat):
    """The messages that were submitted to the seat, without their envelopes."""
    return [found[3] for text in prompts(box, seat) if (found := ENVELOPE.fullmatch(text))]


def states(box):
    """Each listed message's state, by how its text starts."""
    return {entry["text"]: entry["state"] for entry in box.team("inbox", "--json").json["messages"]}


def watch_is_up(box):
    return locks.is_held(_watch_lock(box))


def watch_process(box):
    return psutil.Process(wait_for(lambda: locks.holder(_watch_lock(box))))


def kill_watch(box):
    """For good: its supervisor too, and before either can bring the other back."""
    watch = watch_process(box)
    watch.suspend()
    if any(word.endswith("supervisor.py") for word in watch.parent().cmdline()):
        watch.parent().kill()
    watch.kill()
    wait_for(lambda: not watch_is_up(box))


def suspend_watch(box):
    """At a moment when it holds up no command by writing the state or using the database."""
    watch = watch_process(box)
    with box.between_state_writes(), ExitStack() as held:
        for path in box.home.glob(".local/state/team/*/team.db"):
            held.enter_context(closing(sqlite3.connect(path, 30))).execute("BEGIN EXCLUSIVE")
        watch.suspend()
        wait_for(lambda: watch.status() == psutil.STATUS_STOPPED)
    return watch


def _watch_lock(box):
    with mock.patch.dict(os.environ, HOME=str(box.home)):
        return locks.watch_lock(Place(box.root, box.file), "beacon")


def make_busy(box, seat):
    """Until `make_free`, the seat shows a permission dialog."""
    box.type_into(seat, "ask")
    wait_for(lambda: "Do you want to proceed?" in box.screen(seat))


def make_free(box, seat):
    box.type_into(seat, "2", enter=False)
