"""Which reading counts, as the gate and the rows show it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.budgets import gate, readings, rows
from team.budgets.readings import Balance, Figure
from tests.support.sandbox import practice_seat
from tests.support.teams import team_of

NOW = 1_800_000_000
MINUTE, HOUR = 60, 3600
ACCOUNTS = {
    "plan": {
        "kind": "subscription",
        "reserve": "20%",
        "check": "quota",
        "sources": ["check", "status_line"],
    },
    "wallet": {"kind": "spend", "floor": "5 USD", "check": "money"},
}


def team():
    seats = [practice_seat("a", account="plan"), practice_seat("b", account="wallet"), "c"]
    return team_of(*seats, budgets={"accounts": ACCOUNTS})


def state_with(*kept):
    state = {"format": 1, "sessions": {}}
    for reading in kept:
        readings.keep(state, reading)
    return state


def checked(left, age=MINUTE, resets_in=None, window="weekly"):
    return Figure("plan", window, left, NOW - age, resets_in and NOW + resets_in)


def shown(left, age=MINUTE, resets_in=None, seat="a", confirmed=True):
    figure = checked(left, age, resets_in)
    return figure._replace(seat=seat, source="status_line", confirmed=confirmed)


def ruling(seat, *kept):
    return gate.judge(team(), state_with(*kept), team().seats[seat], NOW)


@pytest.mark.parametrize(
    ("kept", "state", "left", "refuses"),
    [
        ([], "unknown", None, False),
        ([checked(21)], "fresh", 21, False),
        ([checked(20)], "fresh", 20, True),
        ([checked(5, resets_in=-1)], "unknown", None, False),
        ([checked(5, HOUR, HOUR)], "refusing", 5, True),
        ([checked(90, HOUR, HOUR)], "unknown", None, False),
        ([checked(5, HOUR)], "unknown", None, False),
        ([shown(30, HOUR, HOUR)], "stale", 30, False),
        ([shown(41, HOUR)], "stale", 41, False),
        ([shown(40, HOUR)], "unknown", None, False),
        ([shown(5, confirmed=False)], "unconfirmed", 5, False),
        ([checked(50, 10 * MINUTE), shown(5)], "fresh", 50, False),
        ([checked(5, HOUR, HOUR), shown(50)], "fresh", 50, False),
        ([shown(50, 5 * MINUTE), shown(5, seat="b")], "fresh", 5, True),
        ([shown(50), shown(5, 0, seat="b", confirmed=False)], "fresh", 50, False),
    ],
)
def test_the_reading_that_counts(kept, state, left, refuses):
    row = rows.of(team(), state_with(*kept), NOW)[0]
    assert (row.state, row.left) == (state, left)
    assert bool(ruling("a", *kept).refusal) == refuses


def test_a_refusal_names_the_tightest_window_and_the_accounts_with_room():
    kept = [checked(15, window="session"), checked(5, resets_in=44 * MINUTE)]
    short = "plan weekly left 5%, inside its 20% reserve, changed 1m ago, resets in 44m"
    assert ruling("a", *kept).refusal == f"{short}; accounts with room: none"
    funded = Balance("wallet", 12.4, "USD", NOW)
    assert ruling("a", *kept, funded).refusal == f"{short}; accounts with room: wallet"


def test_only_a_fresh_balance_in_the_floors_currency_refuses():
    assert ruling("b", Balance("wallet", 5, "USD", NOW - 5)).refusal == (
        "wallet has 5.00 USD left, at or below its 5.00 USD floor, read 5s ago;"
        " accounts with room: none"
    )
    assert ruling("b", Balance("wallet", 5.0001, "USD", NOW)) == (None, None)
    assert ruling("b", Balance("wallet", 1, "USD", NOW - HOUR)) == (None, "wallet is unknown")
    assert ruling("b", Balance("wallet", 1, "EUR", NOW)) == (None, "wallet is unknown")


def test_a_first_sight_is_mentioned_and_an_unbudgeted_seat_is_not():
    assert "first sight" in ruling("a", shown(5, confirmed=False)).note
    assert ruling("c", checked(0)) == (None, None)


def test_rows_as_text():
    kept = [shown(12.5, resets_in=HOUR), Balance("wallet", 0.0125, "USD", NOW)]
    lines = [" ".join(line.split()) for line in rows.text(rows.of(team(), state_with(*kept), NOW))]
    assert lines == [
        "plan weekly left 12.5% used 87.5% resets in 1h changed 1m ago status line of a (fallback)"
        " fresh, inside reserve 20%",
        "wallet spend left 0.0125 USD read 0s ago check fresh, at or below floor 5.00 USD",
    ]


JUNK = st.none() | st.booleans() | st.floats() | st.integers() | st.text() | st.lists(st.none())


@given(st.data())
def test_a_damaged_reading_breaks_nothing(data):
    state = state_with(checked(5, resets_in=HOUR), Balance("wallet", 9, "USD", NOW))
    kept = data.draw(st.sampled_from([state["budgets"]["plan/weekly"], state["spend"]["wallet"]]))
    kept[data.draw(st.sampled_from(sorted(kept)))] = data.draw(JUNK)
    assert len(rows.text(rows.of(team(), state, NOW))) >= 2
