"""Usage in the database and the caps on it, on the fake host. The tests write the journals."""

import json
from itertools import count
from uuid import uuid4

import pytest

from team import clock
from team.agents import gate, protocol
from team.agents.protocol import Setup
from team.agents.spending import ALLOWANCE_FILE, HALTED_FILE, JOURNAL_FILE
from team.budgets import metering
from team.budgets.metering import Metered
from team.roster.load import parse
from team.store.paths import scratch_folder
from tests.support.sandbox import practice_seat
from tests.support.tasks import TASK_TEAM
from tests.watch.test_dispatch import Team

_IDS = count()


@pytest.fixture
def team(fake):
    return Team(fake)


def scratch(box, seat):
    return scratch_folder(box.record(seat)["launch"])


def spend(box, seat, tokens, **fields):
    row = {"id": str(next(_IDS)), "at": clock.now(), "model": "small", "input": tokens} | fields
    with open(scratch(box, seat) / JOURNAL_FILE, "a") as file:
        file.write(json.dumps(row) + "\n")


def used(box, *flags):
    rows = box.team("usage", "--json", *flags).json["used"]
    return {row["name"]: (row["tokens"], row["cost_usd"]) for row in rows}


def set_caps(team, *seats, **caps):
    lead = team.seat("lead", role="lead", mode="shared")
    team.box.declare(lead, *map(team.seat, seats), **TASK_TEAM, budgets={"caps": caps})


def test_sums_outlast_a_dead_watch_a_crash_and_down(fake):
    fake.up("a", "b")
    fake.kill_watch()
    spend(fake, "a", 100, at=clock.now() - 3 * 86400, cost=0.25)
    spend(fake, "a", 20, id="grows", output=1, at=clock.now() - 7200)
    assert used(fake) == {"a": (121, 0.25)}
    spend(fake, "a", 20, id="grows", output=5)
    spend(fake, "b", 20, id="grows")  # a fork's replay
    spend(fake, "b", 3, model="large")
    fake.crash("b")
    assert fake.team("down").code == 0
    assert used(fake) == {"a": (125, 0.25), "b": (3, None)}
    assert used(fake, "--by", "model") == {"large": (3, None), "small": (125, 0.25)}
    assert used(fake, "--since", "1h") == {"b": (3, None)}
    assert used(fake, "--since", "2d") == {"a": (25, None), "b": (3, None)}
    assert next(iter(used(fake, "--by", "day").values())) == (100, 0.25)
    assert fake.team("usage").out.splitlines()[2:] == [
        "used:",
        "  seat  input  output  cache read  cache write  tokens           cost",
        "  a       120       5           0            0     125       0.25 USD",
        "  b         3       0           0            0       3              -",
        "  all     123       5           0            0     128  over 0.25 USD",
    ]


def test_a_silent_host_keeps_its_usage_until_it_answers(fake):
    far = fake.add_host("far", "b")
    fake.up("a", "b")
    fake.kill_watch()
    spend(fake, "a", 1)
    spend(fake, "b", 2)
    far.answers = False
    assert "the latest usage may be missing" in fake.team("usage").err
    assert used(fake) == {"a": (1, None)}
    far.answers = True
    assert used(fake) == {"a": (1, None), "b": (2, None)}


def test_a_tasks_cap_holds_its_seat_and_no_other_until_it_is_raised(team, fake):
    team.up("ann", "bob", budgets={"caps": {"task": "1k tokens"}})
    team.add("dear", "--seat", "ann")
    team.told("ann", "dear")
    spend(fake, "ann", 1000)
    (scratch(fake, "ann") / HALTED_FILE).touch()
    assert "stopped at a cap" in fake.team("send", "ann", "apricots").err
    fake.reported("the cap of task dear is reached, with 1,000 of 1,000 tokens")
    team.add("cheap", "--seat", "bob")
    team.finish("bob", "cheap")
    fake.wait(30)
    assert (team["dear"].state, len(team.prompts("ann"))) == ("working", 1)
    assert "cap" in [need["kind"] for need in fake.team("recap", "--json").json["needs"]]
    assert "note: the cap of task dear is reached" in fake.team("status").out
    assert used(fake, "--by", "task") == {"dear": (1000, None)}

    set_caps(team, "ann", "bob", task="2k tokens")
    team.told("ann", "apricots")
    team.told("ann", "go on where you were")
    team.finish("ann", "dear")
    assert (fake.log.count("is reached"), len(team.prompts("ann", "go on where"))) == (1, 1)


def test_the_days_cap_stops_mail_tasks_and_delegations_until_midnight(team, fake):
    team.up("ann", budgets={"caps": {"day": "2 USD or 1M tokens"}})
    spend(fake, "lead", 10, cost=2)
    assert "stopped at a cap" in fake.team("send", "lead", "apricots").err
    assert "today's cap is reached" in fake.team("delegate", "--like", "lead", "hello").err
    team.add("one")
    fake.reported("ann has to wait: today's cap is reached")
    assert (team["one"].state, team.prompts("lead")) == ("ready", [])
    fake.clock.date += 86400
    team.told("lead", "apricots")
    team.told("ann", "one")


def test_a_capped_task_that_no_seat_holds_needs_the_owner(team, fake):
    def capped():
        needs = fake.team("recap", "--json").json["needs"]
        return [need["subject"] for need in needs if need["kind"] == "cap"]

    team.up("ann", budgets={"caps": {"task": "1k tokens"}})
    team.add("dear")
    team.told("ann", "dear")
    spend(fake, "ann", 1000)
    team.finish("ann", "dear")
    fake.wait_for(lambda: team.running == {"lead"})
    assert capped() == []  # the owner's own review needs no seat
    team.do("task", "reject", "dear", "Again")
    fake.reported("the cap of task dear is reached")
    assert (team["dear"].state, capped()) == ("ready", ["dear"])


def test_a_delegated_run_counts_against_the_day_while_it_runs(fake):
    fake.up("a", budgets={"caps": {"day": "100 tokens"}})
    metering.begin(fake.place, [Metered(run := str(uuid4()), None, "beacon", "a-delegate", None)])
    (folder := scratch_folder(run)).mkdir()
    row = {"id": "1", "at": clock.now(), "model": "small", "input": 100}
    (folder / JOURNAL_FILE).write_text(json.dumps(row) + "\n")
    fake.reported("today's cap is reached")


def test_a_seat_that_takes_a_task_where_it_is_counts_for_it_only_meanwhile(team, fake):
    team.up(team.seat("ann", mode="shared"))
    spend(fake, "ann", 1)
    team.add("one", "--seat", "ann")
    team.told("ann", "one")
    spend(fake, "ann", 20)
    team.finish("ann", "one")
    fake.wait(2)
    spend(fake, "ann", 300)
    assert used(fake, "--by", "task") == {None: (301, None), "one": (20, None)}


def test_a_cap_in_money_says_what_it_cannot_count(fake):
    fake.up("a", budgets={"caps": {"day": "5 USD"}})
    words = "budgets.caps.day can't count what a uses: practice tells no cost"
    fake.reported(words)
    assert words in fake.team("usage").err
    assert words in fake.team("doctor").out
    fake.declare("a", budgets={"caps": {"day": "5 USD or 1M tokens"}})
    assert "can't count" not in fake.team("usage").err


def test_the_gate_counts_what_the_watch_has_not_seen_and_goes_with_the_cap(fake, capsys):
    fake.up("a", budgets={"caps": {"day": "100 tokens"}})
    folder = scratch(fake, "a")
    setup = Setup("pi", "", str(folder), "", "", "", "", "", [], "")
    (folder / protocol.SETUP_FILE).write_text(json.dumps(setup._asdict()))
    spend(fake, "a", 60, id="last")
    fake.wait(6)
    spend(fake, "a", 60, id="last")
    spend(fake, "a", 39)
    gate.main(folder)
    assert capsys.readouterr().out == ""
    spend(fake, "a", 1)
    gate.main(folder)
    assert "cap for the day is reached" in json.loads(capsys.readouterr().out)["reason"]
    fake.declare("a")
    fake.wait_for(lambda: not (folder / ALLOWANCE_FILE).exists())


@pytest.mark.parametrize(
    ("written", "cap"),
    [
        ("$20", (None, 20)),
        ("1,200.50usd", (None, 1200.5)),
        ("5,000,000 tokens", (5_000_000, None)),
        ("500K Tokens or $0.5", (500_000, 0.5)),
        ("2 USD or 1.5 m tokens", (1_500_000, 2)),
    ],
)
def test_a_cap_as_people_type_it(fake, written, cap):
    text = json.dumps(
        {"format": 2, "seats": [practice_seat("a")], "budgets": {"caps": {"day": written}}}
    )
    assert parse(text, fake.place).budgets.caps.day == cap


@pytest.mark.parametrize(
    "cap",
    [
        "500.000 tokens",
        "1,50 USD",
        "0,500 USD",
        "$0",
        "5",
        "0 USD",
        "0.0k tokens",
        "5 EUR",
        "-1 USD",
        "1 USD or 2 USD",
    ],
)
def test_a_cap_that_is_no_amount_is_refused(fake, cap):
    team_file = {"format": 2, "seats": [practice_seat("a")], "budgets": {"caps": {"task": cap}}}
    fake.write(json.dumps(team_file))
    assert "budgets.caps.task must be an amount above 0" in fake.team("status").err
