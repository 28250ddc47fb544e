import pytest

from team.host.multiplexer import Pane
from team.host.tags import WATCH_TAG, Tag, seat_panes
from team.store.seat_record import READY, Launched, SeatRecord, Temporary, Until

PANE = Pane("%1", "@1", "terminal", "builder", "", 7, (7,), ("cli",), "/")
OLDEST = SeatRecord(READY, pane="%1")
OURS = OLDEST._replace(launch="1", terminal="terminal", label="builder", launched=Launched(7))
TAG = str(Tag("a", "practice", "1"))


@pytest.mark.parametrize(
    ("pane", "records", "expected"),
    [
        ({"tag": TAG}, {"a": OURS}, ("a", "record")),
        ({"tag": TAG}, {}, ("a", "tag")),
        ({"tag": TAG, "terminal": "handed off"}, {"a": OURS}, ("a", "record")),
        ({"tag": str(Tag("lead", "practice", "2"))}, {"a": OURS}, ("a", "record")),
        ({"tag": TAG, "pid": 8}, {"b": OURS}, ("a", "tag")),
        ({}, {"stale": OURS._replace(launched=Launched(6)), "a": OURS}, ("a", "record")),
        ({"agent_name": "b"}, {"b": OLDEST}, ("b", "record")),
        ({}, {"a": OLDEST}, ("a", "label")),
        ({"pid": 8}, {"a": OURS}, ("a", "restored")),
        ({"pid": 8, "label": "mine"}, {"a": OURS}, None),
        ({"label": "mine"}, {"a": OLDEST}, None),
        ({"tag": WATCH_TAG}, {"a": OLDEST}, None),
        ({"id": "%2"}, {"a": OURS}, None),
    ],
)
def test_which_pane_is_which_seat(pane, records, expected):
    found = seat_panes([PANE._replace(**pane)], records, labels={"a": "builder"})
    assert next(((each.seat, each.proof) for each in found), None) == expected


def test_a_tag_holds_a_temporary_seats_terms_as_the_state_does():
    tag = Tag("a", "codex", "1", Temporary("b", Until("result", "out.md")))
    assert str(tag) == '["a", "codex", "1", {"like": "b", "until": "result:out.md"}, null]'
    for each in (tag, tag._replace(host="far")):
        assert Tag.parse(str(each)) == each
