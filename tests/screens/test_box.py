"""`holds` is what permits Enter."""

import pytest

from team.agents import profiles
from team.screens import classify
from tests.screens.captures import RULE, SAMPLES, drawn

PASTES = {name: sample for name, sample in SAMPLES.items() if sample.pasted}
WRAPPED = (
    "Please add a retry to the poller, and make the wait between tries double each time,"
    " up to a minute, then describe the change in the README"
)


def matching(words):
    samples = [sample for name, sample in SAMPLES.items() if words in name]
    assert samples
    return samples


def holds(sample, text):
    return classify.holds(sample.profile, sample.capture, text)


def claude_holds(rows, text, top=RULE):
    return classify.holds(profiles.load("claude-code"), drawn(top, *rows, RULE), text)


SCROLLED = (
    "claude-code/2.1.358/draft--paste-long-line--53x23",
    "claude-code/2.1.288/draft--paste-long-line--53x23",
    "codex/0.177.4/draft--paste-many-lines--40x16",
)


@pytest.mark.parametrize("sample", PASTES.values(), ids=PASTES)
def test_a_real_paste_is_recognised(sample):
    assert holds(sample, sample.pasted) is (sample.name not in SCROLLED)
    assert classify.box_of(sample.profile, sample.capture).erasure(sample.pasted)
    assert not holds(sample, sample.pasted + "\nand more")


def test_wrapped_text_must_be_exactly_ours():
    for sample in matching("draft--wrapped"):
        assert holds(sample, WRAPPED), sample.name
        for other in (WRAPPED[7:], WRAPPED[:-1], f"Do {WRAPPED}", WRAPPED.replace("add a", "adda")):
            assert not holds(sample, other), sample.name


def test_the_exit_command_with_its_menu_open():
    for sample in matching("draft--exit-typed"):
        assert holds(sample, sample.profile.exit_command), sample.name


def test_never_at_a_dialog_even_with_our_text_in_the_box():
    for sample in matching("after-paste"):
        assert not holds(sample, "status of task 1 please"), sample.name


def test_never_in_an_empty_box():
    for sample in matching("idle--"):
        for text in ("", "Ask Codex to do anything", 'Try "fix lint errors"'):
            assert not holds(sample, text), sample.name


def test_never_in_shell_mode():
    assert not claude_holds(["!\xa0ls"], "ls")


def test_during_a_turn_enter_only_queues_the_text():
    for sample in matching("working--with-draft"):
        assert holds(sample, "Also update the README"), sample.name


@pytest.mark.parametrize(
    ("shown", "text", "expected"),
    [
        ("[Pasted text #3 +2 lines]", "a\nb\nc", True),
        ("[Pasted text #3 +2 lines]", "a\nb", False),
        ("[Pasted text #3]", "long " * 200, True),
        ("[Pasted text #3]", "short", False),
        ("[Pasted text #3]", "a\nb\nc", False),
        ("my [Pasted text #3 +2 lines]", "a\nb\nc", False),
        ("[Pasted text #2][Pasted text #3]", "long " * 200, False),
    ],
)
def test_a_chip_must_be_alone_and_of_the_right_size(shown, text, expected):
    assert claude_holds([f"❯\xa0{shown}"], text) is expected


def test_a_scrolled_box_proves_nothing():
    scrolled = f"─── ↑ 1 more {RULE}"
    assert not claude_holds(["  two", "  three"], "one two three", top=scrolled)
    assert not claude_holds(["❯\xa0two", "  three"], "one two three")
    assert not claude_holds(["  two", "  three"], "two three", top=scrolled)


@pytest.mark.parametrize(("column", "is_at_end"), [(47, True), (46, False), (2, False)])
def test_copilots_prompt_can_be_erased_wherever_its_cursor_is(column, is_at_end):
    text = "Message from the owner: re\u0301sume\u0301 -- end of that"
    capture = drawn(RULE, f"❯ {text}", RULE, " Interactive")._replace(cursor=(column, 1))
    box = classify.box_of(profiles.load("copilot"), capture)
    assert box.ends_with(text) and bool(box.erasure(text)) is is_at_end
