"""Checks, status lines and marks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.budgets import checks, headroom, readings, status_lines
from team.budgets.readings import Balance, Figure
from team.roster.model import Account, Budgets, Caps

NOW = 1_800_000_000
PLAN = Account("subscription", 10, None, "quota", ("check",), False)
WALLET = Account("spend", None, (5, "USD"), "money", ("check",), False)
NO_ACCOUNTS = Budgets(1800, 600, (50, 75, 90), {}, Caps(None, None))


def test_a_check_reads_up_to_three_windows():
    output = (
        f"weekly 39% used resets 114h4m at {NOW - 60}\r\n"
        f"session 7.5% left resets 44m at {NOW + 999}\r\n"
        "daily 100% used\r\n"
    )
    assert checks.parse("x", PLAN, output, NOW) == (
        Figure("x", "weekly", 61, NOW - 60, NOW - 60 + 114 * 3600 + 240),
        Figure("x", "session", 7.5, NOW, NOW + 44 * 60),
        Figure("x", "daily", 0, NOW),
    )
    assert checks.parse("x", WALLET, "12.40 USD\n", NOW) == (Balance("x", 12.4, "USD", NOW),)


@pytest.mark.parametrize(
    "output",
    [
        *(
            "",
            "\n",
            "weekly 39% used\n\n",
            " weekly 39% used",
            "weekly 39% used ",
            "Weekly 3% used",
        ),
        *("weekly 101% used", "weekly -1% left", "weekly ٣٩% used", "monthly 39% used"),
        *("weekly 39% used resets", "weekly 39% used resets 3", "weekly 39% used at 17"),
        *("weekly 1% used\nweekly 2% used", "weekly 1% used\nok"),
        *("12.40 EUR", "12.40USD", "1.23456 USD", "1 USD\n1 USD"),
    ],
)
def test_any_deviation_voids_the_whole_output(output):
    assert checks.parse("x", PLAN, output, NOW) == checks.parse("x", WALLET, output, NOW) == ()


PIECES = ["weekly ", "daily ", "1", "00", ".", "% ", "used", "left", " resets ", "h", "m", "\n"]


@given(st.lists(st.sampled_from(PIECES)))
def test_no_output_gives_a_figure_out_of_range(pieces):
    assert all(0 <= f.left <= 100 for f in checks.parse("x", PLAN, "".join(pieces), NOW))


def test_a_failed_check_forgets_room_but_not_a_shortage():
    state = {}
    figures = checks.parse("x", PLAN, "weekly 95% used\nsession 1% used", NOW)
    checks.absorb(state, checks.CheckReadings("x", figures), PLAN)
    checks.absorb(state, checks.CheckReadings("x", fault="failed"), PLAN)
    assert list(state["budgets"]) == ["x/weekly"]
    checks.absorb(state, checks.CheckReadings("x", figures[1:]), PLAN)
    assert list(state["budgets"]) == ["x/session"]


def after(*sightings, budgets=NO_ACCOUNTS):
    """Each sighting is a seat and a figure, one second after the last."""
    state = {}
    for second, (seat, left) in enumerate(sightings):
        seen = Figure("x", "weekly", left, NOW + second, None, seat, "status_line", False)
        status_lines.absorb(state, [seen], budgets)
    kept = readings.figures(state).values()
    return {f.seat: (f.left, f.confirmed, f.changed_at - NOW) for f in kept}


def test_a_screen_figure_is_confirmed_by_a_change_or_a_second_seat():
    assert after(("a", 40), ("a", 40)) == {"a": (40, False, 0)}
    assert after(("a", 40), ("a", 39), ("a", 39)) == {"a": (39, True, 1)}
    assert after(("a", 40), ("b", 40)) == {"a": (40, True, 0), "b": (40, True, 0)}
    assert after(("a", 40), ("b", 41)) == {"a": (40, False, 0), "b": (41, False, 1)}


def test_an_account_that_is_read_by_its_check_alone_keeps_no_screen_figure():
    assert after(("a", 40), budgets=NO_ACCOUNTS._replace(accounts={"x": PLAN})) == {}


def passed_at(*uses, resets_at=None):
    known, passed = None, []
    for second, used in enumerate(uses):
        figure = Figure("x", "weekly", 100 - used, NOW, resets_at if second < 2 else None)
        known, now_passed = headroom.newly_passed(known, figure, (50, 75, 90), NOW + second)
        passed.append(now_passed)
    return passed


def test_a_mark_is_passed_once_a_window():
    assert passed_at(49, 50, 60, 51, 92) == [[], [50], [], [], [75, 90]]
    assert passed_at(55, 45, 55) == [[50], [], [50]]
    assert passed_at(55, 55, 55, resets_at=NOW + 2) == [[50], [], [50]]
