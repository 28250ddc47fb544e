"""The keyboard against a scripted pane, which changes at exactly the worst moment."""

from types import SimpleNamespace

import pytest

from team.mux.protocol import Capture, Failure, Pane
from team.screens import profiles
from team.seats import keyboard, together
from team.seats.view import SeatView
from team.store.paths import Place

TEXT = "run the tests"


def box(typed="", above=""):
    return f"{above}\n────\n❯ {typed}\n────\n  Practice 1 · ready"


def dialog(above=""):
    return f"{above}\n────\nDo you want to proceed?\n❯ 1. Yes\n  Practice 1 · permission"


class ScriptedPane:
    """Shows the next screen at each look, and the last one from then on."""

    def __init__(self, screens, refusal):
        self.screens, self.refusal, self.keys = list(screens), refusal, []
        self.pane = Pane("%1", "@1", "t", "", "", 1, (1,), ("team-practice",), "/")

    def look(self, _):
        screen = self.screens.pop(0) if len(self.screens) > 1 else self.screens[0]
        return [self.pane._replace(capture=Capture(screen))]

    def paste(self, items):
        self.keys += [] if self.refusal else [items[0][1]]
        return [self.refusal]

    press = paste


@pytest.fixture
def submit(tmp_path, monkeypatch):
    monkeypatch.setattr(keyboard, "_ECHO_SECONDS", 0.2)

    def run(*screens, text=TEXT, refusal=None, **how):
        mux = ScriptedPane(screens, refusal)
        project = SimpleNamespace(mux=mux, place=Place(tmp_path, tmp_path), session="s")
        view = SeatView("a", None, {"stage": "ready"}, profiles.load("practice"), mux.pane)
        (typed,) = together.run([keyboard.Keyboard(project).submit(view, text, **how)])
        return typed.outcome, mux.keys

    return run


@pytest.mark.parametrize(
    ("screens", "outcome", "keys"),
    [
        ([box(), box(), box(TEXT), box()], "submitted", [TEXT, "enter"]),
        ([box(), box(), box(TEXT), dialog(f"> {TEXT}")], "submitted", [TEXT, "enter"]),
        ([box(), box(), box(TEXT), dialog()], "unsent", [TEXT, "enter"]),
        ([box(), box(), box(TEXT)], "unsent", [TEXT, "enter"]),
        ([box(), box(), box(f"rm {TEXT}")], "unsent", [TEXT]),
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
        "joined to a draft",
        "a dialog after the paste",
        "a dialog while it settles",
        "a draft",
        "a draft of the same words",
    ],
)
def test_what_is_typed(submit, screens, outcome, keys):
    assert submit(*screens) == (outcome, keys)


def test_finishing_never_pastes(submit):
    how = {"may_be_typed": True, "may_paste": False}
    assert submit(box(TEXT), box(TEXT), box(), **how) == ("submitted", ["enter"])
    assert submit(box(), **how) == ("busy", [])


def test_a_paste_that_the_multiplexer_refused_typed_nothing(submit):
    assert submit(box(), refusal=Failure("in copy mode")) == ("busy", [])


def test_a_character_that_the_terminal_does_not_draw_is_no_mismatch(submit):
    text = "café\u2028 open"
    assert submit(box(), box(), box("café open"), box(), text=text)[0] == "submitted"
