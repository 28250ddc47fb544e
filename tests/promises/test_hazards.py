"""Ways in which tools like ours have failed, that no command's own tests stage."""

import time
from types import SimpleNamespace

import pytest

from team import scheduler
from team.host.local import LocalHost
from team.host.multiplexer import Failure, Pane
from team.seats import keyboard
from team.seats.objection import Objection
from team.seats.view import SeatView
from team.store.paths import Place
from team.store.seat_record import READY, SeatRecord
from tests.screens.captures import SAMPLES
from tests.support.multiplexers import Bench
from tests.support.sandbox import wait_for


def recorded(cli, reading):
    return next(s for s in SAMPLES.values() if (s.profile.cli, s.reading) == (cli, reading))


class Flickering:
    """A real CLI's screens: its prompt for 200 ms from the first look on, then its turn again."""

    name = "tmux"

    def __init__(self, cli):
        self.idle, self.working = recorded(cli, "idle"), recorded(cli, "working")
        self.pane = Pane("%1", "@1", "t", "", "", 1, (1,), (self.idle.profile.binary,), "/")
        self.until, self.looks, self.keys = None, 0, []

    def look(self, _):
        self.until, self.looks = self.until or time.monotonic() + 0.2, self.looks + 1
        shown = self.idle if self.looks == 1 or time.monotonic() < self.until else self.working
        return [self.pane._replace(capture=shown.capture)]

    def paste(self, items):
        self.keys += items
        return [None]

    press = paste


@pytest.mark.parametrize("cli", sorted({sample.profile.cli for sample in SAMPLES.values()}))
def test_a_prompt_that_shows_for_200_ms_of_a_turn_gets_no_key(tmp_path, cli):
    mux = Flickering(cli)
    project = SimpleNamespace(
        hosts={None: LocalHost(None, mux)}, place=Place(tmp_path, tmp_path), session="s"
    )
    view = SeatView("a", None, SeatRecord(READY), mux.idle.profile, mux.pane)
    (typed,) = scheduler.run([keyboard.Keyboard(project).submit(view, "hello")])
    assert (typed.outcome, typed.view.objection, mux.keys) == ("busy", Objection.WORKING, [])
    assert mux.looks > 1  # so the first was taken for idle


@pytest.fixture
def bench(box, monkeypatch):
    return Bench(box, monkeypatch, "tmux").start()


def test_a_folder_with_a_format_in_its_name_is_the_one_started_in(bench):
    (folder := bench.box.base / "#S #{pid}").mkdir()
    bench.open(bench.launch("a", folder=folder))
    assert bench.report("a")["folder"] == str(folder)


def test_keys_for_a_pane_in_copy_mode_are_failures(bench):
    (pane,) = bench.open("a")
    bench.box.tmux("copy-mode", "-t", pane.id)
    refused = bench.mux.press([(pane, "enter")]) + bench.mux.paste([(pane, "x")])
    assert [type(each) for each in refused] == [Failure, Failure]
    assert bench.look(pane).input_blocked and bench.keys("a") == b""


@pytest.mark.parametrize(
    "text", ["a=1;", "-x foo", "long " * 8000], ids=["semicolon", "flag", "40k"]
)
def test_text_that_tmuxs_command_line_would_mangle_arrives_whole(bench, text):
    (pane,) = bench.open("a")
    assert bench.mux.paste([(pane, text)]) == [None]
    wait_for(lambda: bench.keys("a").endswith(b"\x1b[201~"))
    assert bench.keys("a") == f"\x1b[200~{text}\x1b[201~".encode()


def test_no_other_pane_answers_for_a_missing_one_and_the_batch_goes_on(bench):
    (pane,) = bench.open("a")
    *missing, found = bench.mux.look(["%999", "=team:9.9", "", pane.id])
    assert (missing, found.id) == ([None] * 3, pane.id)
