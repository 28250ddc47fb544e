"""The keyboard against a scripted pane, which changes at exactly the worst moment."""

from itertools import repeat
from types import SimpleNamespace

import pytest

from team import scheduler
from team.agents import profiles
from team.host.local import LocalHost
from team.host.multiplexer import Failure, Pane
from team.host.protocol import SeatObservation
from team.screens.screen import Capture
from team.seats import keyboard
from team.seats.view import SeatView
from team.store.paths import Place
from team.store.seat_record import READY, SeatRecord
from tests.support.fake_host import FakeClock

TEXT = "run the tests"


def box(typed="", above=""):
    return f"{above}\n────\n❯ {typed}\n────\n  Practice 1 · ready"


def dialog(above=""):
    return f"{above}\n────\nDo you want to proceed?\n❯ 1. Yes\n  Practice 1 · permission"


class ScriptedPane:
    """Shows the next screen at each look, and the last one from then on."""

    name = "tmux"

    def __init__(self, screens, refusals):
        self.screens, self.refusals, self.keys = list(screens), iter(refusals), []
        self.pane = Pane("%1", "@1", "t", "", "", 1, (1,), ("team-practice",), "/")

    def look(self, _):
        screen = self.screens.pop(0) if len(self.screens) > 1 else self.screens[0]
        return [self.pane._replace(capture=Capture(screen))]

    def paste(self, items):
        if next(self.refusals, False):
            return [Failure("its cursor has moved")]
        self.keys.append(items[0][1])
        return [None]

    press = erase = paste


class EditedPane(ScriptedPane):
    """A box that obeys its keys, shows its last three rows, and has a person typing into it."""

    def __init__(self, typed="", before="", after=""):
        super().__init__([], [])
        self.typed, self.before, self.after = typed, before, after

    def look(self, _):
        rows = [self.typed[at : at + 40] for at in range(0, len(self.typed), 40)][-3:]
        return [self.pane._replace(capture=Capture(box("\n  ".join(rows))))]

    def paste(self, items):
        self.typed += self.before + items[0][1] + self.after
        return [None]

    def erase(self, items):
        self.typed = self.typed[: -items[0][1]]
        return [None]


@pytest.fixture
def script(tmp_path, monkeypatch):
    FakeClock(monkeypatch)

    def make(screens=(), refusals=(), mux=None):
        mux = mux or ScriptedPane(screens, refusals)
        project = SimpleNamespace(
            hosts={None: LocalHost(None, mux)}, place=Place(tmp_path, tmp_path), session="s"
        )
        view = SeatView("a", None, SeatRecord(READY), profiles.load("practice"), mux.pane)
        return keyboard.Keyboard(project), view, mux

    return make


@pytest.fixture
def submit(script):
    def run(*screens, text=TEXT, refusals=(), **how):
        board, view, mux = script(screens, refusals)
        (typed,) = scheduler.run([board.submit(view, text, **how)])
        return typed.outcome, mux.keys

    return run


@pytest.mark.parametrize(
    ("screens", "outcome", "keys"),
    [
        ([box(), box(), box(TEXT), box()], "submitted", [TEXT, "enter"]),
        ([box(), box(), box(TEXT), dialog(f"> {TEXT}")], "submitted", [TEXT, "enter"]),
        ([box(), box(), box(TEXT), dialog()], "unsent", [TEXT, "enter"]),
        ([box(), box(), box(TEXT)], "unsent", [TEXT, "enter"]),
        ([box(), box(), dialog()], "unsent", [TEXT]),
        ([box(), dialog()], "busy", []),
        ([box("delete the")], "busy", []),
        ([box(TEXT)], "busy", []),
    ],
    ids=[
        "plain",
        "it raises a dialog",
        "a dialog hides a dropped Enter",
        "a dropped Enter",
        "a dialog after the paste",
        "a dialog while it settles",
        "a draft",
        "a draft of the same words",
    ],
)
def test_what_is_typed(submit, screens, outcome, keys):
    assert submit(*screens) == (outcome, keys)


def test_a_cli_that_ends_at_the_enter_has_not_been_seen_to_take_it(script):
    board, view, mux = script([box(), box(), box(TEXT), box()])

    def die(_):
        mux.pane = mux.pane._replace(front=(), programs=(), exit_status=1)
        return [None]

    mux.press = die
    (typed,) = scheduler.run([board.submit(view, TEXT)])
    assert (typed.outcome, typed.why, typed.entered) == ("unsent", "has exited", True)


def test_finishing_never_pastes(submit):
    how = {"may_be_typed": True, "may_paste": False}
    assert submit(box(TEXT), box(TEXT), box(), **how) == ("submitted", ["enter"])
    assert submit(box(), **how) == ("busy", [])


def test_a_paste_that_the_multiplexer_refused_typed_nothing(submit):
    assert submit(box(), refusals=repeat(True)) == ("busy", [])


@pytest.mark.parametrize(
    ("refusals", "then", "outcome", "keys"),
    [
        ([True], [box(), box(), box(TEXT), box()], "submitted", [TEXT, "enter"]),
        ([True], [dialog()], "busy", []),
        ([True], [box(), dialog()], "busy", []),
        ([False, True], [box(TEXT), box(TEXT), box()], "submitted", [TEXT, "enter"]),
        ([False, True], [box(TEXT), dialog()], "unsent", [TEXT]),
    ],
)
def test_a_refused_key_is_tried_again_if_a_new_look_allows_it(
    submit, refusals, then, outcome, keys
):
    assert submit(box(), box(), *then, refusals=refusals) == (outcome, keys)


@pytest.mark.parametrize(("then", "keys"), [(dialog("one"), ["1"]), (dialog("another"), [])])
def test_a_refused_answer_is_only_ever_given_to_the_same_dialog(script, then, keys):
    board, view, mux = script([dialog("one"), then], [True])
    (failure,) = scheduler.run([board.answer(view.seeing(SeatObservation(*mux.look([]))), "1")])
    assert (mux.keys, failure is None) == (keys, bool(keys))


LONG = (
    "Message from bob: " + " ".join(f"word{number} 日本語 e\u0301" for number in range(20)) + " end"
)


@pytest.mark.parametrize("text", [TEXT, LONG], ids=["short", "scrolled"])
@pytest.mark.parametrize("draft", ["Z", "rm ", "M", "r", "Message", "ж", "word3 "])
def test_a_text_that_joined_a_draft_is_taken_back_and_the_draft_stays(script, text, draft):
    board, view, mux = script(mux=EditedPane(before=draft))
    (typed,) = scheduler.run([board.submit(view, text)])
    assert (typed.outcome, mux.typed, mux.keys) == ("busy", draft, [])


def test_a_text_that_the_box_cannot_prove_is_taken_back(script):
    board, view, mux = script(mux=EditedPane())
    (typed,) = scheduler.run([board.submit(view, LONG)])
    assert (typed.outcome, mux.typed, mux.keys) == ("unfit", "", [])


@pytest.mark.parametrize(
    "typed",
    [f"{LONG}Z", f"{LONG} ж", f"{LONG} 🎉", "Message", "end", "word3", "[Pasted 9 characters]"],
)
def test_nothing_is_erased_from_a_box_that_ends_with_a_persons_words(script, typed):
    board, view, mux = script(mux=EditedPane(typed))
    ((_, is_gone),) = scheduler.run([board.take_back(view, LONG)])
    assert (is_gone, mux.typed) == (False, typed)


def test_an_erasure_that_was_cut_short_is_finished(script):
    board, view, mux = script(mux=EditedPane(LONG[:200]))
    ((_, is_gone),) = scheduler.run([board.take_back(view, LONG)])
    assert (is_gone, mux.typed) == (True, "")
