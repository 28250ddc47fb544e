import os
import sqlite3
import stat

import pytest

from team.host.multiplexer import Pane
from team.mail import threads
from team.mail.mailbag import Mailbag
from team.seats.view import SeatView
from team.store import database
from team.store.paths import Place
from team.store.seat_record import READY, SeatRecord


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path, tmp_path / ".agents/team.yaml")


@pytest.fixture
def bag(place):
    return Mailbag(place, "beacon")


def test_asking_creates_nothing(place, bag):
    assert (bag.heads(), bag.open(), bag.find("x")) == ({}, [], None)
    assert not database.path_of(place).exists()


def test_each_seat_has_its_oldest_waiting_message_next(place, bag):
    first, other = bag.add(None, {"a": "t", "b": "t"}, "one")
    (second,) = bag.add("b", {"a": "t"}, "two")
    assert bag.heads() == {"a": first, "b": other}
    bag.change([(first, first._replace(state="uncertain")), (other, other._replace(state="held"))])
    assert bag.heads() == {"a": second}
    assert not Mailbag(place, "another session").heads()
    assert stat.S_IMODE(database.path_of(place).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("record", "is_stale"),
    [
        ({"launch": "first", "thread": "first"}, False),
        ({"launch": "resumed", "thread": "first"}, False),
        ({"launch": "fresh", "thread": "fresh"}, True),
        ({}, True),
    ],
)
def test_mail_belongs_to_a_conversation(bag, record, is_stale):
    (message,) = bag.add(None, {"a": "first"}, "one")
    pane = Pane("%1", "@1", "terminal", "", "", 1, (1,), (), "/")
    view = SeatView("a", None, SeatRecord(READY, **record), None, pane, "same")
    assert threads.is_stale(message, view) == is_stale


def test_of_two_changes_from_one_state_only_the_first_counts(bag):
    (message,) = bag.add(None, {"a": "t"}, "one")
    changes = [(message, message._replace(state=state)) for state in ("dropped", "typing")]
    assert bag.change(changes) == [True, False]
    assert bag.find(message.id).state == "dropped"


def test_a_courier_cannot_hold_a_message_that_was_released_since_it_looked(bag):
    (seen,) = bag.add(None, {"a": "old"}, "one")
    released = seen._replace(thread="new")
    assert bag.change([(seen, released), (seen, seen._replace(state="held"))]) == [True, False]
    assert bag.heads() == {"a": released}


def test_a_still_database_is_not_opened_and_a_change_is_seen(place, bag, monkeypatch):
    (message,) = bag.add(None, {"a": "t"}, "one")
    os.utime(database.path_of(place), (0, 0))
    assert bag.heads()
    with monkeypatch.context() as patch:
        patch.delattr(sqlite3, "connect")
        assert bag.heads()
    bag.change([(message, message._replace(state="delivered"))])
    assert not bag.heads()


def test_old_mail_costs_no_query_anything(place, bag, monkeypatch):
    """Work is counted in steps of SQLite's virtual machine, which a busy computer does not sway."""
    connect, steps = sqlite3.connect, []

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection

    def cost_after(old_messages):
        insert = "INSERT INTO mail (id, session, seat, sent_at, state, body) VALUES (?,?,?,0,?,'')"
        with database.transaction(place) as connection:
            rows = ((str(n), "beacon", "a", "delivered") for n in range(old_messages))
            connection.executemany(insert, rows)
        steps.clear()
        (message,) = bag.add(None, {"a": "t"}, "new")
        assert bag.heads() == {"a": message}
        assert bag.open() == bag.reread([message]) == [bag.find(message.id)]
        assert bag.latest_closed()
        bag.change([(message, message._replace(state="delivered"))])
        return len(steps)

    bag.change([])
    monkeypatch.setattr(sqlite3, "connect", counting)
    assert cost_after(1_000) * 1.1 > cost_after(100_000)
