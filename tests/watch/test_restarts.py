"""`restart: on-crash`, on the fake host."""

import pytest
import yaml

from team.agents import tracking
from team.agents.signals import Turn
from team.seats import crashes
from team.store import ledger, locks
from team.store.paths import Place, scratch_folder
from team.watch import recoveries
from tests.support.sandbox import ROOMY_MACHINE
from tests.support.seats import faulty_seat, journal, seats_of


@pytest.fixture
def team(fake):
    fake.up("lead", faulty_seat(fake, "ann"), restart="on-crash")
    fake.wait(1)
    return fake


def starts(box):
    return len(journal(box, "ann", "start"))


def told(box, words):
    return [each["text"] for each in journal(box, "ann", "prompt") if words in each["text"]]


def events(box):
    facts, _ = ledger.facts_since(Place(box.root, box.file), 0)
    return [fact["event"] for fact in facts if fact["kind"] == "recovery"]


def comes_back(box, seat="ann"):
    before = box.log.count(f"{seat}: restarted")
    box.wait_for(lambda: box.log.count(f"{seat}: restarted") > before)


def says(box, seat, change):
    tracking.update(scratch_folder(box.record(seat)["launch"]), change)


def replace_watch(box):
    box.kill_watch()
    box._start_watch(box.here.spawn("python"), "beacon")


@pytest.mark.parametrize("is_working", [False, True])
def test_a_crashed_seat_comes_back_and_hears_of_a_turn_that_was_cut(team, is_working):
    team.type_into("ann", "work 100" if is_working else "hello")
    team.wait(1)
    team.crash("ann")
    comes_back(team)
    team.wait(10)
    assert (starts(team), len(told(team, "cut short"))) == (2, is_working)
    assert events(team) == ["crashed", "restarted"] and "(for the" not in team.log
    assert team.team("status").code == team.team("audit").code == 0


@pytest.mark.parametrize(
    ("sections", "fields", "is_restarted"),
    [
        ({}, {}, False),
        ({}, {"restart": "on-crash"}, True),
        ({"format": 2}, {}, True),
        ({"format": 2, "restart": "never"}, {}, False),
        ({"format": 2}, {"restart": "never"}, False),
    ],
)
def test_the_default_follows_the_format(fake, sections, fields, is_restarted):
    seats = [faulty_seat(fake, "lead"), faulty_seat(fake, "ann", **fields)]
    team = {"format": 1, "project": "beacon", "multiplexer": "tmux", "machine": ROOMY_MACHINE}
    team |= {"coordinator": "lead", "operator": "lead", "workspace": {"mode": "shared"}}
    team |= {"trust": ["~/.config/team/lobby", "~/Code/beacon"], "seats": seats}
    fake.write(yaml.safe_dump(team | sections))
    fake.approve()
    fake.up()
    fake.crash("ann")
    fake.reported("ann: restarted" if is_restarted else "missing: ann")
    assert starts(fake) == 1 + is_restarted


def close_pane(box):
    box.here.sessions["beacon"].close([box.pane("ann").seen()])


@pytest.mark.parametrize(
    "leave",
    [
        lambda box: box.type_into("ann", "/exit"),
        lambda box: box.pane("ann")._exit(130),
        close_pane,
        lambda box: box.team("remove", "ann", "--keep"),
        lambda box: (box.crash("ann"), box.team("remove", "ann", "--keep")),
        lambda box: (box.crash("ann"), box.team("down")),
    ],
)
def test_a_seat_that_a_person_ends_stays_down(team, leave):
    leave(team)
    team.wait(20)
    assert starts(team) == 1 and events(team) == []


def test_it_backs_off_across_killed_watches_and_gives_up(team):
    waits = []
    for _ in range(1 + crashes.RETRIES):
        team.crash("ann")
        crashed_at = team.clock.elapsed
        team.wait_for(lambda: events(team)[-1:] == ["crashed"])
        replace_watch(team)
        comes_back(team)
        waits.append(team.clock.elapsed - crashed_at)
    assert all(tries <= wait < tries + 3 for tries, wait in enumerate(waits)), waits
    team.crash("ann")
    words = "ann did not stay up in 4 launches (it was killed), so the watch gave up"
    team.reported(f"gave-up: {words} (for the owner); repair: team up")
    replace_watch(team)
    team.wait(20)
    assert starts(team) == 5 and team.log.count("gave-up") == events(team).count("gave-up") == 1
    assert words in team.team("status").out
    team.up()
    team.crash("ann")
    comes_back(team)


def test_a_seat_that_stays_up_starts_with_a_clean_count(team, monkeypatch):
    monkeypatch.setattr(crashes, "STABLE_SECONDS", 5)
    for _ in range(crashes.RETRIES + 3):
        team.crash("ann")
        comes_back(team)
        team.wait(6)


def test_a_launch_that_fails_is_a_try_and_a_temporary_seat_keeps_its_terms(team, monkeypatch):
    team.team("add", "--temporary", "--like", "ann", "--until", "result:r.md")
    with monkeypatch.context() as patch:
        patch.setattr(type(team.pane("ann")), "start_agent", lambda pane: pane._exit(3))
        team.crash("ann-tmp-1")
        team.reported("did not stay up in 4 launches (its launch line ended with exit status 3)")
    assert team.team("audit").code == 0
    team.up()
    assert team.record("ann-tmp-1")["temporary"]["until"] == "result:r.md"


@pytest.mark.parametrize("command", [["restart", "ann"], ["up"], ["down"], ["remove", "ann"], None])
def test_the_owner_may_step_in_during_the_wait(team, command):
    team.crash("ann")
    comes_back(team)
    team.crash("ann")
    team.wait_for(lambda: events(team).count("crashed") == 2)
    assert "restarting" in team.team("status").out
    if command:
        assert team.team(*command).code == 0
    else:
        close_pane(team)
    team.wait(20)
    assert starts(team) == (3 if command in (["restart", "ann"], ["up"]) else 2)


@pytest.mark.parametrize("lock", [locks.run_lock, locks.closing_lock])
def test_nothing_is_launched_while_a_command_is_at_work(team, lock):
    with locks.hold(lock(team.place, "beacon"), "the session"):
        team.crash("ann")
        team.wait(10)
        assert starts(team) == 1
    comes_back(team)


def test_a_restart_waits_for_the_approval_and_uses_up_no_try(team):
    team.write(team.file.read_text() + "rules: [Obey]\n")
    team.crash("ann")
    team.reported("ann can't be restarted yet: the file is not the approved one")
    team.wait(60)
    assert starts(team) == 1
    team.approve()
    comes_back(team)


def test_a_restart_keeps_to_the_ceilings(fake):
    seats = "lead", faulty_seat(fake, "ann"), faulty_seat(fake, "bob", stopped=True)
    fake.up(*seats, restart="on-crash", limits={"seats": 2})
    fake.crash("ann")
    assert fake.team("add", "bob").code == 0
    fake.reported("ann can't be restarted yet: the approval allows 2 seats")
    assert starts(fake) == 1


def test_a_seat_is_left_alone_while_its_host_does_not_answer(fake):
    far = fake.add_host("far", "ann")
    fake.up("lead", faulty_seat(fake, "ann"), restart="on-crash")
    fake.crash("ann")
    comes_back(fake)
    fake.crash("ann")
    fake.wait_for(lambda: events(fake).count("crashed") == 2)
    far.answers = False
    fake.wait(30)
    assert starts(fake) == 2 and "ann" in seats_of(fake)
    far.answers = True
    comes_back(fake)
    assert starts(fake) == 3


def test_a_watch_that_dies_after_the_notice_does_not_send_it_again(team, monkeypatch):
    team.type_into("ann", "work 100")
    team.wait(1)
    team.crash("ann")
    team.wait_for(lambda: starts(team) == 2)
    with monkeypatch.context() as patch:
        patch.setattr(recoveries, "store", lambda *_: 1 / 0)
        team.wait_for(lambda: "restarted" in events(team))
    replace_watch(team)
    comes_back(team)
    team.wait(10)
    assert len(told(team, "cut short")) == 1 and events(team) == ["crashed", "restarted"]


def test_a_turn_that_a_limit_ended_goes_on_once_after_the_reset(team):
    now = team.clock.time()
    says(team, "ann", lambda said: said.with_turn(Turn("1", "failed", now, retry_at=now + 60)))
    says(team, "lead", lambda said: said.with_turn(Turn("1", "failed", now - 3600, text="400")))
    team.wait(55)
    assert told(team, "usage limit") == []
    team.wait_for(lambda: told(team, "usage limit"))
    replace_watch(team)
    team.wait(30)
    assert len(told(team, "usage limit")) == 1 and events(team) == ["continued"]


def test_a_limit_that_will_reset_says_that_the_seat_goes_on_by_itself(team):
    team.type_into("ann", "limit")
    now = team.clock.time()
    says(team, "ann", lambda said: said.with_turn(Turn("1", "failed", now, retry_at=now + 60)))
    team.wait(5)
    (need,) = team.team("recap", "--json").json["needs"]
    assert need["what"].endswith("it then goes on by itself") and need["repair"] == "team usage"


def test_a_cli_that_goes_on_by_itself_after_a_limit_is_told_nothing(team):
    team.type_into("ann", "limit")
    now = team.clock.time()
    says(team, "ann", lambda said: said.with_turn(Turn("1", "failed", now, retry_at=now + 5)))
    team.wait(30)
    says(team, "ann", lambda said: said.with_turn(Turn("2", "answered", now + 30)))
    team.type_into("ann", "Continue")
    team.wait(30)
    assert told(team, "usage limit") == [] and "told to carry on" not in team.log


def test_a_nearly_full_context_is_reported_once_until_it_clears(team):
    for percent, reports in ((79, 0), (85, 1), (95, 1), (20, 1), (90, 2)):
        says(team, "ann", lambda said, percent=percent: said._replace(context_used=percent))
        team.wait(24)
        assert team.log.count("context: ann's context is") == reports
