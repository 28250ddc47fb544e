import itertools
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from team.store import state
from team.store.paths import Place
from team.store.seat_record import (
    AT_DIALOG,
    LIVE_STATES,
    NAMED,
    READY,
    RULES_UNDELIVERED,
    STARTING,
    STOPPING,
    TRANSITIONS,
    TRUST_SENT,
    WAITING_STATES,
    Dialog,
    Launched,
    SeatRecord,
    SeatState,
    StoredSeat,
    Temporary,
    Until,
    decode,
    encode,
    merge,
)
from team.store.shapes import validator_for

AT_TRUST = {"state": "waiting-owner", "classification": "trust"}
ORIGINAL = {
    "stage": "launched",
    "cli": "cursor",
    "cli_version": "1.2",
    "pane": "w1:p1",
    "workspace": "w1",
    "start_cwd": "/lobby",
    "rules": "message",
    "launched": {"shell": 5, "cli": [6], "group": 5},
    "worked": True,
    "temporary": {"like": "a", "until": "merged:fix:it", "task": "t", "own_commits": True, "n": 1},
    "waiting": AT_TRUST | {"manual": True, "version": "1.2", "folder": "/lobby"},
    "colour": {"of": "a later release"},
}


@pytest.mark.parametrize(
    ("stored", "expected", "progress"),
    [
        ({"stage": "launched"}, STARTING, STARTING),
        ({"stage": "launched", "waiting": AT_TRUST}, AT_DIALOG, AT_DIALOG),
        ({"stage": "named", "waiting": {"state": "trust-sent-recovery"}}, TRUST_SENT, TRUST_SENT),
        ({"stage": "named", "rules": "message"}, NAMED, NAMED),
        ({"stage": "named", "rules": "undelivered"}, RULES_UNDELIVERED, RULES_UNDELIVERED),
        ({"stage": "named", "rules": "undelivered", "waiting": AT_TRUST}, AT_DIALOG, AT_DIALOG),
        ({"stage": "ready", "waiting": AT_TRUST}, AT_DIALOG, AT_DIALOG),
        ({"stage": "ready", "stopping": False, "cli_version": None}, READY, READY),
        ({"stage": "ready", "stopping": True}, STOPPING, READY),
        ({"stage": "launched", "waiting": AT_TRUST, "stopping": True}, STOPPING, AT_DIALOG),
    ],
)
def test_the_files_keys_are_read_as_one_state(stored, expected, progress):
    record = decode(stored)
    assert (record.state, record.progress, record.host) == (expected, progress, None)
    assert (record.dialog is not None) == (progress in WAITING_STATES)
    assert (record.rules == "message") == ("rules" in stored)


def test_a_record_of_the_original_is_rewritten_whole():
    record = decode(ORIGINAL)
    assert record.temporary == Temporary("a", Until("merged", "fix:it"), "t", has_own_commits=True)
    assert record.dialog == Dialog("trust", is_manual=True, version="1.2")
    assert encode(record, over=ORIGINAL) == ORIGINAL
    ready = {key: value for key, value in ORIGINAL.items() if key != "waiting"} | {"stage": "ready"}
    assert encode(record.change_state(READY), over=ORIGINAL) == ready


@pytest.mark.parametrize("start", sorted(LIVE_STATES))
def test_only_the_listed_transitions_are_made(start):
    for goal in SeatState:
        if goal is start or goal in TRANSITIONS[start]:
            assert SeatRecord(start).change_state(goal).state is goal
        else:
            with pytest.raises(ValueError, match=f"from {start} to {goal}"):
                SeatRecord(start).change_state(goal)


def test_a_stop_that_is_called_off_leads_back_to_where_it_began():
    for start, goal in itertools.product(LIVE_STATES, repeat=2):
        record = SeatRecord(start).change_state(start, Dialog("trust"))
        stopping = record.change_state(STOPPING).change_state(STOPPING)
        if goal is start:
            assert stopping.change_state(goal) == record
        else:
            with pytest.raises(ValueError, match="from stopping"):
                stopping.change_state(goal)


def test_the_diagram_shows_the_table_of_transitions():
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    (diagram,) = re.findall(r"## A seat's states.*?stateDiagram-v2(.*?)```", manual, re.DOTALL)
    boxes = re.findall(r"state (\w+) {(.*?)}", diagram, re.DOTALL)
    inside = {box: set(re.findall(r"--> (\w+)", body)) for box, body in boxes}
    drawn = {
        (start, goal)
        for tail, head in re.findall(r"(\w+) --> (\w+)", diagram)
        for start in inside.get(tail, [tail])
        for goal in inside.get(head, [head])
    }
    assert drawn == {(start, goal) for start in SeatState for goal in TRANSITIONS[start]}


WORDS = st.none() | st.text(max_size=4)
PIDS = st.integers(0, 9)
STAMPS = st.dictionaries(PIDS.map(str), st.text(max_size=2))
TERMS = st.builds(
    Temporary, st.text(), st.text("a:").map(Until.parse), WORDS, st.booleans(), own_tip=WORDS
)
NEW_RECORDS = st.builds(
    SeatRecord,
    st.just(STARTING),
    st.none(),
    st.none(),
    **dict.fromkeys(("launch", "thread", "host", "cli", "cli_version", "pane"), WORDS),
    **dict.fromkeys(("workspace", "terminal", "label", "start_cwd"), WORDS),
    rules=st.sampled_from([None, "option", "message"]),
    launched=st.none() | st.builds(Launched, PIDS, st.lists(PIDS).map(tuple), STAMPS, WORDS),
    has_worked=st.booleans(),
    temporary=st.none() | TERMS,
)
DIALOGS = st.builds(Dialog, WORDS, st.booleans(), WORDS, WORDS)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(record=NEW_RECORDS, data=st.data())
def test_each_step_of_any_life_survives_the_file(record, data):
    stored = {"unknown": [1]}
    for _ in range(6):
        stored = json.loads(json.dumps(encode(record, over=stored)))
        assert validator_for(StoredSeat)(stored) is None
        assert decode(stored) == record and stored["unknown"] == [1]
        goals = {record.before_stop} if record.before_stop else set(TRANSITIONS[record.state])
        if record.rules != "message":
            goals.discard(RULES_UNDELIVERED)
        record = record.change_state(data.draw(st.sampled_from(sorted(goals))), data.draw(DIALOGS))


RUNNING = SeatRecord(
    READY,
    launch="1",
    launched=Launched(5, (5,), {"5": "a", "6": "b"}),
    temporary=Temporary("a", Until("merged", "fix")),
)


def test_the_watch_and_a_command_keep_each_others_changes_in_either_order():
    command = RUNNING.change_state(STOPPING).with_stamps({"5": "a", "7": "c"})
    watch = RUNNING.with_stamps({"5": "a", "6": "b", "8": "d"})._replace(
        has_worked=True, temporary=RUNNING.temporary._replace(own_tip="abc")
    )
    both = watch.change_state(STOPPING).with_stamps({"5": "a", "7": "c", "8": "d"})
    assert merge(RUNNING, command, watch) == merge(RUNNING, watch, command) == both


def test_two_changes_of_state_are_never_mixed():
    before = SeatRecord(STARTING)
    ours, theirs = before.change_state(READY), before.change_state(AT_DIALOG).change_state(STOPPING)
    assert merge(before, ours, theirs) == ours


@pytest.mark.parametrize("seats", [{}, {"a": {"stage": "launched", "launch": "2"}}])
def test_a_change_to_a_launch_that_is_over_is_not_stored(tmp_path, seats):
    place = Place(tmp_path, tmp_path / "team.yaml")
    place.state.write_text(text := json.dumps({"format": 1, "sessions": {"s": {"seats": seats}}}))
    with state.edit(place) as stored:
        assert not state.update_seat(stored, "s", "a", RUNNING, RUNNING._replace(has_worked=True))
    assert place.state.read_text() == text
