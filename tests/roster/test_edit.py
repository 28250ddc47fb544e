import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from team.approvals.changes import differences
from team.errors import TeamError
from team.roster.edit import remove_seat, restore_seat, set_stopped
from team.roster.load import parse
from tests.support.teams import SAMPLES, place

HEAD = "format: 1\nproject: é\ncoordinator: a\noperator: a\nworkspace: {mode: shared}\n".replace(
    "é", "beacon # é🙂"
)
REST = "role: r, cli: practice, vendor: v, model: M, version: 5.10, launch: go"


def block(name, *more, indent="  "):
    lines = "".join(f"{indent}  {line}\n" for line in (*REST.split(", "), *more))
    return f"{indent}- name: {name}   # who {name} is\n{lines}"


def flow(name, more=""):
    return f"{{ name: {name}, {REST}{more} }}"


BLOCK = f"{HEAD}seats:\n{block('a')}\n{block('b')}\n{block('c')}\n# the end\nrules: [x]\n"
LAYOUTS = {
    "block": BLOCK,
    "crlf and bom": "\ufeff" + BLOCK.replace("\n", "\r\n"),
    "no last newline": f"{HEAD}seats:\n{block('a')}{block('b')}{block('c')}".rstrip(),
    "at the key's indent": HEAD + "seats:\n" + "".join(block(name, indent="") for name in "abc"),
    "block scalar": BLOCK.replace("launch: go", "launch: >\n      go\n      on"),
    "flow items": HEAD + "seats:\n" + "".join(f"  - {flow(name)}  # one\n" for name in "abc"),
    "flow list": f"{HEAD}seats: [{', '.join(map(flow, 'abc'))}]\n",
    "flow lines": HEAD + "seats: [\n" + "".join(f"  {flow(name)},\n" for name in "abc") + "]\n",
}
each_layout = pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)


def seats_in(text):
    return parse(text, place()).seats


@each_layout
@pytest.mark.parametrize("seat", "bc")
def test_a_mark_comes_and_goes_without_a_trace(text, seat):
    marked = set_stopped(text, place(), seat, True)
    assert [each.name for each in seats_in(marked).values() if each.stopped] == [seat]
    assert set_stopped(marked, place(), seat, False) == text


@each_layout
@pytest.mark.parametrize("seat", "bc")
def test_a_removed_seat_is_restored_without_a_trace(text, seat):
    removed = remove_seat(text, place(), seat)
    assert list(seats_in(removed)) == [name for name in "abc" if name != seat]
    assert restore_seat(removed, place(), text, seat) == text


def test_the_lines_of_each_edit():
    marked = BLOCK.replace(block("b"), block("b", "stopped: true"))
    assert set_stopped(BLOCK, place(), "b", True) == marked
    assert remove_seat(BLOCK, place(), "b") == BLOCK.replace(block("b") + "\n", "")


@each_layout
def test_a_seat_is_restored_into_any_other_layout(text):
    for approved in (BLOCK, LAYOUTS["flow list"], LAYOUTS["flow items"]):
        restored = restore_seat(remove_seat(text, place(), "b"), place(), approved, "b")
        assert list(seats_in(restored)) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "seats",
    [f"\n{block('a')}{block('b', 'count: 3')}", f" [{flow('a')}, {flow('b', ', count: 3')}]"],
)
@pytest.mark.parametrize("seat", ["b", "b-2", "b-3"])
def test_one_seat_of_a_count(seats, seat):
    text = f"{HEAD}seats:{seats}"
    team = parse(text, place())
    marked = parse(set_stopped(text, place(), seat, True), place())
    assert differences(marked, team) == [f"seat {seat} changed"]
    removed = remove_seat(text, place(), seat)
    assert list(seats_in(removed)) == [name for name in team.seats if name != seat]
    assert parse(restore_seat(removed, place(), text, seat), place()) == team


ANCHORED = f"{HEAD}seats:\n  - {flow('a')}\n  - &b {flow('b')}\n  - <<: *b\n    name: c\n"


def test_a_mark_is_not_inherited_through_a_merge_key():
    marked = set_stopped(ANCHORED, place(), "b", True)
    assert [seat.stopped for seat in seats_in(marked).values()] == [False, True, False]


def test_a_merged_seat_is_removed_and_restored():
    restored = restore_seat(remove_seat(ANCHORED, place(), "c"), place(), ANCHORED, "c")
    assert seats_in(restored) == seats_in(ANCHORED)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda: remove_seat(ANCHORED, place(), "b"), "through an anchor"),
        (lambda: remove_seat(BLOCK, place(), "a"), "no coordinator without a"),
        (lambda: set_stopped(BLOCK, place(), "a", True), "coordinator a can't be stopped"),
        (lambda: remove_seat(BLOCK, place(), "z"), 'no seat "z"'),
    ],
)
def test_an_edit_that_cannot_be_made(edit, cause):
    with pytest.raises(TeamError, match=cause):
        edit()


@settings(max_examples=60)
@given(st.sampled_from([*LAYOUTS.values(), *(path.read_text() for path in SAMPLES)]), st.data())
def test_any_run_of_edits_changes_only_what_it_says(approved, data):
    team = parse(approved, place())
    text, expected = approved, dict(team.seats)
    others = [name for name in team.seats if name not in team.leads]
    for name in data.draw(st.lists(st.sampled_from(others), max_size=6)) if others else ():
        if name not in expected:
            text, expected[name] = restore_seat(text, place(), approved, name), team.seats[name]
        elif data.draw(st.booleans()):
            text = remove_seat(text, place(), expected.pop(name).name)
        else:
            expected[name] = expected[name]._replace(stopped=not expected[name].stopped)
            text = set_stopped(text, place(), name, expected[name].stopped)
        assert list(seats_in(text).values()) == [expected[n] for n in team.seats if n in expected]
