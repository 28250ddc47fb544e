import pytest

from team.errors import Refused
from team.store import ledger
from team.store.paths import Place
from team.tasks import board
from team.tasks.model import Task


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path, tmp_path / "team.yaml")


def add(place, name, *after):
    return board.add(place, "owner", Task(name, "A title", after=after))


def states(place):
    return [row.state for row in board.rows(place)]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Größe—don\u2019t cafe\u0301s", "grosse-dont-cafes"),
        ("Fix the café's login!", "fix-the-cafes-login"),
        ("修复登录", "task"),
        ("x" * 60, "x" * 40),
        ("word " * 20, "word-" * 7 + "word"),
    ],
)
def test_a_name_is_made_from_the_title(place, title, name):
    assert [board.add(place, "owner", Task("", title)).name for _ in "12"] == [name, f"{name}-2"]


def test_a_task_is_ready_once_all_that_it_comes_after_has_landed(place):
    one, two = add(place, "one"), add(place, "two")
    add(place, "three", "ONE", "two")
    board.move(place, "queue", two, "landed", "landed")
    assert states(place) == ["ready", "landed", "waiting"]
    board.move(place, "queue", one, "landed", "landed")
    assert states(place)[2] == add(place, "four", "one").state == "ready"


def test_dropping_a_task_blocks_those_that_wait_for_it(place):
    one = add(place, "one")
    add(place, "two", "one")
    board.move(place, "owner", one, "dropped", "dropped")
    assert board.get(place, "two").cause.startswith("it comes after one, which was dropped; retry")


@pytest.mark.parametrize(
    ("name", "after", "reason"),
    [
        ("two", "two", "cycle"),
        ("two", "three", "missing"),
        ("ONE", "one", "cycle"),
        ("One", None, "exists"),
    ],
)
def test_refused_additions(place, name, after, reason):
    add(place, "one")
    with pytest.raises(Refused) as refusal:
        add(place, name, *filter(None, [after]))
    assert refusal.value.reason == reason and states(place) == ["ready"]


def test_a_change_needs_the_right_state_and_a_fresh_reading(place):
    stale = add(place, "one")
    with pytest.raises(Refused, match="can't be accepted: it is ready, and waits for a seat"):
        board.move(place, "owner", stale, "accepted", "queued")
    board.claim(place, "alice", lambda task: True)
    with pytest.raises(board.Changed):
        board.block(place, "watch", stale, "too late")


def test_a_change_whose_fact_cannot_be_written_does_not_count(place, monkeypatch):
    one = add(place, "one")
    monkeypatch.setattr(ledger.os, "fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        board.block(place, "watch", one, "why")
    assert states(place) == ["ready"]


def test_a_seat_has_one_task_at_a_time_until_it_is_blocked_or_released(place):
    add(place, "one"), add(place, "two")
    one = board.claim(place, "alice", lambda task: True)
    assert board.claim(place, "alice", lambda task: True) is None
    board.block(place, "watch", one, "it stopped\nwithout `done`")
    two = board.claim(place, "alice", lambda task: True)
    assert board.held_by(place, "alice") == two
    assert board.release(place, "watch", two).state == "ready"


def test_the_outlines_hold_the_oldest_of_each_line_and_all_that_have_begun(place):
    with board.edit(place, "owner") as edit:
        for n in range(150):
            edit.add(Task(f"any-{n}", ""))
            edit.add(Task(f"anns-{n}", "", for_seat="ann"))
        edit.add(Task("role", "", for_role="tester"))
        edit.add(Task("begun", "", branch="begun"))
        edit.add(Task("later", "", after=("begun",)))
    oldest = {f"any-{n}" for n in range(100)} | {f"anns-{n}" for n in range(20)}
    assert {task.name for task in board.outlines(place)} == oldest | {"role", "begun"}


def test_the_version_is_another_after_each_change(place):
    versions = [board.version(place)]
    task = add(place, "one")
    versions.append(board.version(place))
    board.block(place, "owner", task, "why")
    assert len({*versions, board.version(place)}) == 3
