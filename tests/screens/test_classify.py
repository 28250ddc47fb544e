import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from team.agents import profiles
from team.screens import classify
from team.screens.quota import Quota
from team.screens.reading import Model, Reading
from team.screens.screen import Capture
from tests.screens.captures import RULE, SAMPLES, drawn, faint

CLAUDE = profiles.load("claude-code")
IDLE = [sample for sample in SAMPLES.values() if sample.reading == "idle"]


def reading_of(sample, **changes):
    return classify.read(sample.profile, sample.capture._replace(**changes)).reading


def claude(*, above=(), box="", below=("  ⏸ manual mode on",)):
    return drawn(*above, RULE, f"❯\xa0{box}", RULE, *below)


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_real_screen_reads_right(sample):
    assert reading_of(sample) == sample.reading


def test_crlf_and_no_title_or_cursor_change_nothing_unless_only_those_show_it():
    differing = [
        sample
        for sample in SAMPLES.values()
        if reading_of(sample)
        != classify.read(sample.profile, Capture(sample.capture.text.replace("\n", "\r\n"))).reading
    ]
    assert [sample.name for sample in differing if "only the title" not in sample.note] == []


def test_a_shell_prompt_under_a_box_that_was_left_behind_is_never_idle():
    for sample in IDLE:
        text = sample.capture.text.rstrip("\n") + "\n\x1b[0mdev@devbox:~$ \n"
        assert reading_of(sample, text=text, cursor=None) == "exited", sample.name


@pytest.mark.parametrize(("rows_below", "reading"), [(0, "idle"), (3, "unknown")])
def test_qwen_parks_its_cursor_after_a_footer_that_fills_the_pane(rows_below, reading):
    last_row = "  qwen3-coder-plus"
    rows = ["─" * 40, ">", "─" * 40, last_row]
    capture = Capture("\n".join([*rows, *[""] * rows_below, ""]), cursor=(len(last_row), 3))
    assert classify.read(profiles.load("qwen"), capture).reading == reading


def test_gemini_parks_its_cursor_while_nobody_is_attached():
    assert reading_of(SAMPLES["gemini/0.72.0/idle--fresh--120x40"], cursor=(0, 26)) == "idle"
    draft = SAMPLES["gemini/0.72.0/draft--equals-placeholder--120x40"]
    assert reading_of(draft, cursor=(0, 26)) == "unsent"


def test_an_empty_box_without_the_cursor_is_not_idle():
    assert {reading_of(sample, cursor=(1, 0)) for sample in IDLE} == {"unknown"}


def test_spaces_in_the_box_are_a_draft():
    for sample in IDLE:
        column, row = sample.capture.cursor
        assert reading_of(sample, cursor=(column + 1, row)) == "unsent", sample.name


def test_a_placeholder_s_words_are_a_draft_even_with_the_cursor_at_their_start():
    for name, sample in SAMPLES.items():
        if "equals-placeholder" in name:
            row = sample.capture.cursor[1]
            readings = {reading_of(sample, cursor=(column, row)) for column in range(40)}
            assert readings == {"unsent"}, name


def test_a_cli_that_draws_another_box_is_unknown():
    for sample in IDLE:
        text = re.sub("[❯›>┃*]" if sample.profile.box.gap else "─", "¬", sample.capture.text)
        assert reading_of(sample, text=text) == "unknown", sample.name


def test_one_cli_s_idle_screen_is_not_idle_to_another():
    for sample in IDLE:
        for cli in set(profiles.names()) - {sample.profile.cli}:
            assert classify.read(profiles.load(cli), sample.capture).reading != "idle", sample.name


@pytest.mark.parametrize(
    ("footer", "reading"),
    [
        ("⏵⏵ bypass permissions on · esc to i…", "working"),
        ("⏵⏵ bypass permissions on (shift+tab to cycle) · …", "working"),
        ("⏵⏵ bypass permissions on", "working"),
        ("⏵⏵ auto mode on (shift+tab to cycle) · ← for age…", "working"),
        ("⏸ manual mode on · ? for short…", "idle"),
    ],
)
def test_without_colour_a_reply_is_unfinished_unless_the_footer_shows_otherwise(footer, reading):
    assert (
        classify.read(CLAUDE, claude(above=["● Step 1"], below=[f"  {footer}"])).reading == reading
    )


@pytest.mark.parametrize(
    ("ink", "reading"), [("38;5;246", "working"), ("37", "working"), ("39", "idle")]
)
def test_claude_codes_prompt_shows_a_turn_that_nothing_else_does(ink, reading):
    sample = SAMPLES["claude-code/2.1.288/working--streaming-with-status-line--53x23"]
    text = sample.capture.text.replace("38;5;246m❯", f"{ink}m❯")
    assert reading_of(sample, text=text) == reading


def test_faint_text_is_a_suggestion_unless_part_of_it_was_typed():
    assert classify.read(CLAUDE, claude(box=faint("run the tests"))).reading == "idle"
    assert classify.read(CLAUDE, claude(box="run " + faint("the tests"))).reading == "unsent"
    assert classify.read(CLAUDE, claude(box=faint("[Pasted text #1]"))).reading == "unsent"
    assert classify.read(CLAUDE, claude(box="\x1b[7mx")).reading == "unsent"


def test_a_colour_s_numbers_are_not_taken_for_faint():
    for sgr in ("38;5;2", "38;2;2;2;2", "48;5;2", "38:2::2:2:2", "58;5;2"):
        assert classify.read(CLAUDE, claude(box=f"\x1b[{sgr}mhello")).reading == "unsent"


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("claude-code/2.1.358/idle--fresh--53x23", Model("Claude Opus", "5.6")),
        ("claude-code/2.1.358/idle--after-long-reply--120x40", None),
        ("codex/0.157.0/idle--fresh--53x23", Model("GPT Astra", "6")),
        ("codex/0.177.4/idle--fresh--53x23", Model("GPT Astra", "6.3")),
        ("codex/0.177.4/menu--model--120x40", None),
        ("gemini/0.72.0/idle--fresh--120x40", Model("Gemini Pro", "2.5")),
    ],
)
def test_the_model_on_the_screen(name, model):
    assert classify.read(SAMPLES[name].profile, SAMPLES[name].capture).model == model


def test_a_reply_names_no_model_and_gives_no_quota():
    screen = claude(above=["● Haiku 5.5 says", "  L: 99% (1h)"])
    assert classify.read(CLAUDE, screen).model is None
    assert classify.quota(CLAUDE, screen) == []


def test_quota_comes_from_the_status_row():
    codex = SAMPLES["codex/0.177.4/idle--custom-status-line--120x40"]
    assert classify.quota(codex.profile, codex.capture) == [
        Quota("openai", "session", 88),
        Quota("openai", "weekly", 60),
    ]
    assert classify.quota(CLAUDE, claude(below=["  L: 12% (3h5m) W: 140%"])) == [
        Quota("anthropic", "session", 88, 11100)
    ]


PIECES = st.sampled_from(
    [
        *"\n\r ❯›>┃│─╹▀⠋…\xa0\x1b",
        *(
            RULE,
            "\n  ",
            "\x1b[2m",
            "\x1b[0m",
            "\x1b[38;5m",
            "\x1b[38;2;1m",
            "\x1b[38:m",
            "\x1b]8;;",
        ),
    ]
)


@settings(max_examples=400)
@given(
    st.sampled_from(list(SAMPLES)),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), PIECES | st.text(max_size=5))),
    st.none() | st.tuples(st.integers(0, 250), st.integers(0, 60)),
)
def test_a_damaged_screen_gets_a_reading_from_every_profile(name, edits, cursor):
    text = SAMPLES[name].capture.text
    for place, removed, added in edits:
        start = int(place * len(text))
        text = text[:start] + added + text[start + removed :]
    capture = Capture(text, None, cursor)
    for profile in map(profiles.load, profiles.names()):
        assert classify.read(profile, capture).reading in Reading
        assert not classify.holds(profile, capture, "words that are on no screen")
        assert all(0 <= figure.left <= 100 for figure in classify.quota(profile, capture))


def quotable_rows():
    """Every row that any CLI drew, without its styling."""
    texts = (re.sub(r"\x1b\[[0-9;]*m", "", sample.capture.text) for sample in SAMPLES.values())
    return sorted({row.strip() for text in texts for row in text.split("\n")})


@pytest.mark.parametrize(
    "name", [sample.name for sample in IDLE if "after-long-reply" in sample.name]
)
def test_no_row_that_a_reply_quotes_changes_the_reading(name):
    sample = SAMPLES[name]
    assert sample.capture.text.count("Step 40:") == 1
    for row in quotable_rows():
        text = re.sub("Step 40:.*", row.replace("\\", ""), sample.capture.text)
        assert reading_of(sample, text=text) == "idle", row


@pytest.mark.parametrize(
    "rows",
    [
        ["∷ API Error: Server is", "  temporarily limiting requests"],
        ["∷ API Error: Request", "  rejected (429)"],
        ["∷ You're out of extra usage · resets 3pm"],
    ],
)
def test_a_limit_that_ended_a_turn_hides_no_draft_and_can_be_read_past(rows):
    below = ["  ⏸ manual mode on · ? for shortcuts"]
    assert classify.read(CLAUDE, claude(above=rows, below=below)).reading == "limit"
    assert classify.read_past_limit(CLAUDE, claude(above=rows, below=below)).reading == "idle"
    assert classify.read(CLAUDE, claude(above=rows, box="half a", below=below)).reading == "unsent"


def test_a_limit_that_is_still_at_work_cannot_be_read_past():
    live = [sample for name, sample in SAMPLES.items() if re.search("limit--(retry|subscr)", name)]
    readings = {classify.read_past_limit(each.profile, each.capture).reading for each in live}
    assert readings == {"limit"}


def test_geminis_title_counts_unless_its_reply_has_plainly_ended():
    title = "✦  Working… (beacon)"
    assert reading_of(SAMPLES["gemini/0.72.0/idle--after-turn--120x40"], title=title) == "idle"
    assert reading_of(SAMPLES["gemini/0.72.0/idle--fresh--120x40"], title=title) == "working"
