"""Our small parsers, on input that nobody meant: a value or a clear refusal, never a crash."""

import json
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from team import launch_line
from team.agents import protocol, tracking
from team.agents.protocol import Setup
from team.catalog import VERBS
from team.cli import arguments
from team.errors import Unreadable, UsageError
from team.host.mux.tmux.panes import PaneFormat
from team.host.tags import Tag
from team.store import state
from team.store.paths import Place

plenty = settings(max_examples=300)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
JSON = st.recursive(
    SCALARS,
    lambda of: st.lists(of, max_size=4) | st.dictionaries(st.text(max_size=3), of),
    max_leaves=4,
)


@st.composite
def damaged(draw, value):
    """`value` with one of its parts dropped, or replaced by any JSON."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 7))):
        return draw(JSON)
    key = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    copy = value.copy()
    if draw(st.integers(0, 7)):
        copy[key] = draw(damaged(value[key]))
    else:
        del copy[key]
    return copy


def spelled(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=10).map("".join)


SEAT = {"stage": "ready", "launched": {"shell": 5, "cli": [5], "stamps": {"5": "x"}}}
SESSION = {"seats": {"a": SEAT}, "budgets": {"old": {}}, "spend": {"old": {}}}
STATE = {"format": 1, "sessions": {"s": SESSION}, "budgets": {"new": {}}}


@plenty
@given(content=damaged(STATE).map(json.dumps).map(str.encode) | st.binary())
def test_a_state_is_refused_untouched_or_survives_an_edit(tmp_path, content):
    place = Place(tmp_path, tmp_path / "team.yaml")
    place.state.write_bytes(content)
    try:
        with state.edit(place) as stored:
            state.session_of(stored, "s")["seats"]["b"] = {"stage": "named"}
    except Unreadable:
        assert place.state.read_bytes() == content
    else:
        assert state.read(place)["sessions"]["s"]["seats"]["b"] == {"stage": "named"}


TAG = ["a", "practice", "launch-1", {"like": "b", "until": "merged"}]


@plenty
@given(damaged(TAG).map(json.dumps) | st.text() | st.just("[" * 5000))
def test_a_tag_is_whole_or_none(text):
    if tag := Tag.parse(text):
        assert all(isinstance(word, str) for word in tag[:3])
        assert tag.temporary is None or isinstance(tag.temporary.like, str)


@plenty
@given(
    screen=st.text(min_size=1),  # a capture has its line ends at least
    label=st.text(),
    tag=st.text() | st.binary().map(bytes.hex),
    title=st.text(),
)
def test_what_a_pane_or_a_person_can_set_does_not_upset_tmuxs_answer(screen, label, tag, title):
    fields = PaneFormat()
    between, end = fields.text[1:13], fields.text[-13:-1]
    facts = ["%1", "@1", "7.8.9", label, tag, "node", title, "1 0 0 2 3 0", "", title]
    answer = between.join([screen, *facts]) + end + "\n"
    panes = list(fields.parse(answer * 2 + answer[:-2]))
    assert [(p.pid, p.label, p.capture.text) for p in panes] == [(9, label, screen)] * 2


LINES = spelled(
    "show", " ", " ", "A=1", "'", '"', "\\", "#", "x", "-", "=", "\t", "é", "\xa0", "exec "
)


@plenty
@given(st.text() | LINES | spelled("$(", ")", "~", "\0", ";", "'", "a", " ", "\n"))
def test_any_launch_line_can_be_read(line):
    parsed = launch_line.parse(line)
    command = parsed.command
    assert all(word in line for word in (*command.assignments, command.first, *command.rest))
    assert parsed.words(parsed.variables({})) and '"$@"' in parsed.script


@plenty
@given(LINES)
def test_a_launch_line_means_what_it_means_to_a_shell(rest):
    def run(script, *words):
        done = subprocess.run(["/bin/sh", "-c", script, "sh", *words], capture_output=True)
        return None if done.returncode else done.stdout

    line = f"/usr/bin/printf '<%s>' first {rest}"
    if (plain := run(line)) and not line.endswith("\\"):
        parsed = launch_line.parse(line)
        assert run(parsed.script, "our flag") == plain + b"<our flag>"
        assert "".join(f"<{word}>" for word in parsed.words({})[2:]).encode() == plain


@st.composite
def invocations(draw):
    verb = draw(st.sampled_from(list(VERBS.values())))
    flags = st.sampled_from([option.name for option in verb.options])
    values = st.text(max_size=5) | st.sampled_from(["-", "--", "-1", "nan", "inf", "1e999", "²"])
    word = flags | values | st.just("--") | st.builds("{}={}".format, flags, values)
    return verb, draw(st.lists(word, max_size=5))


@settings(max_examples=1000)
@given(invocations())
def test_words_become_options_of_the_declared_kinds_or_a_usage_error(invocation):
    verb, words = invocation
    with suppress(UsageError):
        parsed = arguments.parse(verb, words)
        for option in verb.options:
            for value in parsed[option.dest] if option.many else [parsed[option.dest]]:
                assert value is None or isinstance(value, bool | option.kind)


EVENTS = {
    "claude-code": [
        {"hook_event_name": "Stop", "session_id": "one", "last_assistant_message": "done"},
        {
            "session_id": "one",
            "cost": {"total_cost_usd": 0.5},
            "context_window": {"used_percentage": 7},
            "rate_limits": {"five_hour": {"used_percentage": 12, "resets_at": 4e9}},
        },
    ],
    "opencode": [
        {"turn": "1", "finish": "stop", "answer": "done"},
        {"turn": "1", "session": "one", "prompt": "hi"},
    ],
    "codex": [{"session_id": "one", "turn_id": "1", "transcript_path": "gone", "prompt": "hi"}],
}


@pytest.mark.parametrize("cli", EVENTS)
@plenty
@given(data=st.data())
def test_no_event_leaves_a_signal_that_its_readers_would_trip_on(tmp_path, cli, data):
    here = str(tmp_path)
    setup = Setup(cli, "launch-1", here, here, "", "beacon", here, here, [], here)
    event = data.draw(st.sampled_from(EVENTS[cli]).flatmap(damaged))
    with suppress(Exception):  # as the hook does
        tracking.hear(setup, protocol.load(cli), event)
    said = tracking.stored(tmp_path)
    assert all(isinstance(turn.text, str) for turn in said.turns)
    for figure in (said.cost, said.context_used, *(quota.left for quota in said.quota)):
        assert figure is None or abs(figure) < float("inf")
