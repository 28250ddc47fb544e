"""Cursor, Antigravity and Grok, on screens drawn from descriptions: we have never run them."""

import pytest

from team.agents import profiles
from team.screens import classify
from team.screens.quota import Quota
from team.screens.reading import Model
from tests.screens.captures import RULE, coloured, drawn, faint

FOLLOW_UP = "\x1b[7mA\x1b[0m" + faint("dd a follow-up")
CURSOR_STATUS = ["  GPT-5.6 Sol 256K High · 51.3%      Run Everything", "  ~/Code/beacon · main"]
AGY_FOOTER = "? for shortcuts               Gemini 3.8 Flash · high"
LOBBY = "/home/dev/.config/team/lobby"


def rounded(*rows):
    return [f"  ╭{'─' * 42}╮", *(f"  │ {row:40} │" for row in rows), f"  ╰{'─' * 42}╯"]


def cursor(box=FOLLOW_UP, above=("  Done.",), below=CURSOR_STATUS):
    return [*above, "", f"  → {box}", "", *below]


def antigravity(box="", above=("> hello", "  Done."), below=(AGY_FOOTER,)):
    return [*above, RULE, f"> {box}", RULE, *below]


def grok(box="", level=225, above=("  Grok Build  1.0.52",), below=("  Weekly limit left: 40%",)):
    floor = f"  ╰{' Grok 4.7 Fast (high) · always-approve ':─>42}╯"
    return [*above, f"  ╭{'─' * 42}╮", f"  │ ❯ {coloured(level, f'{box:38}')} │", floor, *below]


CURSOR_TRUST = rounded(
    "Workspace Trust Required",
    "Do you trust the contents of this",
    "directory?",
    "",
    LOBBY,
    "",
    "▶ [a] Trust this workspace",
    "  [q] Quit",
)
AGY_TRUST = [
    *("Accessing workspace:", "", LOBBY, "", "Do you trust the contents of this project?"),
    *("> Yes, I trust this folder", "  No, exit", "", "  ↑/↓ Navigate · enter Confirm"),
]
SCREENS = {
    "cursor": [
        ("idle", cursor()),
        ("idle", cursor(above=CURSOR_TRUST)),
        ("idle", [f" {'▄' * 50}", f"  → {FOLLOW_UP}", f" {'▀' * 50}", "  1 task", *CURSOR_STATUS]),
        ("unsent", cursor("Add a follow-up")),
        ("working", cursor(above=["  ⠘⠆ Thinking"])),
        ("working", cursor(FOLLOW_UP + faint("        ctrl+c to stop"))),
        ("working", cursor(above=rounded("also this", "enter steer"))),
        ("trust", CURSOR_TRUST),
        ("permission", ["  Run this command?", "", "  → Run (once) (y)", "", "    Skip (n)"]),
        ("permission", ["  Switch to Plan mode?", "  → Approve mode switch (y)", "    Reject"]),
        ("question", ["│ Question 1 of 1", "│ › [ ] SQLite", "│ Space select · Esc to skip"]),
        ("exited", [*cursor(), "To resume this session: cursor-agent --resume=1", "~ $"]),
    ],
    "antigravity": [
        ("idle", antigravity()),
        ("idle", antigravity(coloured(128, "Plan mode"))),
        ("unsent", antigravity("hello")),
        ("working", antigravity(above=["⣷ Generating..."])),
        ("working", antigravity(below=["esc to cancel          Gemini 3.8 Flash · high"])),
        ("limit", antigravity(above=["⚠ Individual quota reached", "  Resets in 47h31m"])),
        ("trust", AGY_TRUST),
        ("permission", ["Requesting permission for:", "> 1. Yes", "  2. No", "↑/↓ Navigate"]),
        ("question", ["Question 1/1:", "> 1. Yes", "  Write-in...", "↑/↓ Navigate · enter Select"]),
        ("question", ["How's the CLI experience so far?", "[1] Good  [0] Skip", AGY_FOOTER]),
        ("exited", antigravity(below=[AGY_FOOTER, "Resume with -c", "~ $"])),
        ("unknown", antigravity(below=[AGY_FOOTER, "Killed", "~ $"])),
    ],
    "grok": [
        ("idle", grok()),
        ("idle", grok("Build anything", level=78)),
        ("unsent", grok("Build anything")),
        ("working", grok(above=["  ⠧ Thinking 3s                      [stop]"])),
        ("working", grok(below=["  Shift+Tab:mode │ Ctrl+c:cancel"])),
        ("permission", ["  ⠧ [stop]", "  ┃ (●) Yes, proceed", "  Tab:next option │ Ctrl+c:cancel"]),
        ("question", ["  ┃ Waiting on answers", "  Enter:submit │ Tab:next answer"]),
        ("trust", ["Do you trust the contents of this directory?", "Yes, proceed", "No, quit"]),
        ("exited", ["Resume this session with:", "  grok --resume 1", "~ $"]),
    ],
}


@pytest.mark.parametrize(
    ("cli", "reading", "rows"), [(cli, *case) for cli, cases in SCREENS.items() for case in cases]
)
def test_readings(cli, reading, rows):
    assert classify.read(profiles.load(cli), drawn(*rows)).reading == reading


@pytest.mark.parametrize(
    ("cli", "rows", "model"),
    [
        ("cursor", cursor(), Model("GPT Sol", "5.6")),
        ("antigravity", antigravity(), Model("Gemini Flash", "3.8")),
        ("grok", grok(), Model("Grok Fast", "4.7")),
    ],
)
def test_models(cli, rows, model):
    assert classify.read(profiles.load(cli), drawn(*rows)).model == model


@pytest.mark.parametrize(
    ("cli", "rows", "text"),
    [
        ("cursor", cursor("/exit", below=["     → /exit   Exit"]), "/exit"),
        ("cursor", cursor("[Pasted text #1 +1 lines]"), "rules\n" * 200),
        ("cursor", cursor("one\n\n    two"), "one\n\ntwo"),
        (
            "antigravity",
            antigravity("/exit", below=["> /exit  Exit the CLI", "esc to cancel"]),
            "/exit",
        ),
        ("grok", grok("/exit"), "/exit"),
    ],
)
def test_holds(cli, rows, text):
    assert classify.holds(profiles.load(cli), drawn(*rows), text)
    assert not classify.holds(profiles.load(cli), drawn(*rows), "something else")


def test_a_scrolled_box_proves_nothing():
    capture = drawn(*antigravity("↑ 2 more lines\n  c\n  d"))
    assert not classify.holds(profiles.load("antigravity"), capture, "a\nb\nc\nd")


@pytest.mark.parametrize(("cli", "rows"), [("cursor", CURSOR_TRUST), ("antigravity", AGY_TRUST)])
def test_the_trust_dialog_s_folder_and_mark(cli, rows):
    profile = profiles.load(cli)
    assert classify.trust_folder(profile, drawn(*rows)) == LOBBY
    assert classify.trust_marked(profile, drawn(*rows))
    unmarked = drawn(*(row.replace("▶", " ").replace(">", " ") for row in rows))
    assert not classify.trust_marked(profile, unmarked)


def test_an_answered_trust_dialog_is_not_answered_again():
    screen = drawn(*cursor(above=CURSOR_TRUST))
    assert classify.trust_folder(profiles.load("cursor"), screen) is None
    assert not classify.trust_marked(profiles.load("cursor"), screen)


def test_grok_s_quota():
    assert classify.quota(profiles.load("grok"), drawn(*grok())) == [Quota("xai", "weekly", 40)]
