"""`team recap`, and the list of what needs the owner, which other verbs share."""

import shutil
import tracemalloc
from unittest import mock

import pytest

from team.agents import tracking
from team.agents.signals import Turn
from team.catalog import VERBS
from team.cli.views import recap as view
from team.commands.invoke import invoke
from team.console import Console
from team.store import ledger
from team.store.facts import RecoveryFact
from team.store.paths import scratch_folder
from team.tasks import credit
from team.tasks.model import Task
from team.text import timestamp
from tests.budgets.test_caps import spend
from tests.mail.test_owner import ask
from tests.support.mail import kill_watch, make_busy
from tests.support.sandbox import wait_for
from tests.support.tasks import OWNER, SIGNATURE, Board, Caller


def recap(since=None, caller=OWNER):
    return invoke(VERBS["recap"], {"since": since}, Console(), caller)


def commits(result):
    return {it.name: [each.subject for each in it.commits] for it in result.seats if it.commits}


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_it_agrees_with_git_and_the_board(box, monkeypatch, method):
    board = Board(box, monkeypatch)
    board.declare(landing={"method": method, "rework": 1})
    for name, seat, file in (("one", "alice", "a"), ("two", "bob", "b"), ("red", "bob", "bad")):
        board.finish(name, {file: name}, seat)
        board.run("accept", name)
    board.land()
    board.start("bob")
    board.run("done", by="bob")
    board.run("reject", "red", why=["Still red"])
    board.add("open", seat="alice")
    board.git("commit", "--allow-empty", "-m", "Begin", cwd=board.start("alice").folder)
    for signature in (SIGNATURE, "Agent: Practice 1 · lead", ""):  # two seats share the first
        board.git("commit", "--allow-empty", "-m", f"On main\n\n{signature}")

    result = recap()
    assert [(it.task, it.seat) for it in result.landed] == [("one", "alice"), ("two", "bob")]
    assert result.landed[-1].commit == board.tip("main~3")
    made = {seat: sorted(subjects) for seat, subjects in commits(result).items()}
    assert made == {"lead": ["On main"], "alice": ["Begin", "Do one"], "bob": ["Do red", "Do two"]}
    assert [(it.subject, it.event) for it in result.failed] == [
        ("red", "blocked"),
        ("red", "sent-back"),
    ]
    assert "Still red" in result.failed[0].cause
    later = recap("0s")
    assert (later.landed, later.failed) == ([], [])
    assert [(need.kind, need.subject) for need in later.needs] == [("blocked", "red")]
    board.run("drop", "red")
    assert recap().failed == result.failed and "check" in result.failed[1].cause


def test_last_answers_and_failures_outlast_the_launch_and_its_files(fake):
    fake.up("lead", "dev")
    fake.team("send", "lead", "hello")
    scratch, now = scratch_folder(fake.record("dev")["launch"]), fake.clock.time()
    turns = (
        Turn("1", "answered", now, text="All\ngreen \ud800"),
        Turn("2", "failed", now, text="500"),
    )
    scratch.mkdir(parents=True, exist_ok=True)
    tracking.update(scratch, lambda said: said._replace(turns=turns))
    fake.wait(12)
    shutil.rmtree(scratch)
    ledger.append(fake.place, [RecoveryFact("crashed", "dev", "beacon", cause="it was killed")] * 2)
    assert fake.team("down").code == 0
    assert fake.team("recap").out.splitlines()[1:] == [
        "Waiting for you: nothing",
        "Landed: nothing",
        "Failed (2):",
        "  dev crashed 2 times: it was killed",
        "  dev had a turn fail: 500",
        "Seats (2):",
        '  lead  0 commits  -  "done"',
        '  dev   0 commits  -  "All green ?"',
    ]


def test_every_verb_tells_of_the_same_needs(fake):
    fake.up("lead", "dev")
    make_busy(fake, "dev")
    ask("Which key?", by="lead")
    found = fake.team("recap", "--json").json["needs"]
    assert [need["subject"] for need in found] == ["dev", "lead"]
    assert found[1]["text"] == "Which key?"
    assert recap(caller=Caller("seat", "dev")).needs[1].text is None
    assert f"needs you: {found[0]['what']} (and 1 more)" in fake.team("list").out
    assert f"`{found[0]['repair']}`, since {found[0]['what']}" in fake.team().out


def needs_of(box):
    return [(it["kind"], it["repair"]) for it in box.team("recap", "--json").json["needs"]]


def test_a_watch_or_a_team_that_has_ended_unasked_needs_the_owner(box):
    box.up("lead")
    assert needs_of(box) == []
    kill_watch(box)
    wait_for(lambda: "needs you: the watch has ended" in box.team("list").out)
    box.tmux("kill-server")
    wait_for(lambda: "`team up`, since the team has stopped without" in box.team().out)
    assert needs_of(box) == [("team", "team up")]
    box.up()
    assert box.team("down").code == 0
    assert needs_of(box) == []


def test_a_long_night_fits_one_screen(fake, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    fake.declare(*(f"dev-{number}" for number in range(30)))
    ledger.append(fake.place, [RecoveryFact("crashed", f"dev-{n}", "beacon") for n in range(30)])
    for _ in range(9):
        ask("漢\x1b[2J" * 99, by="dev-1")
    lines = list(view.text(recap()))
    assert len(lines) < 24
    assert max(map(view.cell_len, lines)) == 80
    assert "Failed (30, 5 shown):" in lines


def test_a_sum_that_lacks_a_seats_cost_says_so(fake):
    fake.up("a", "b", "c")
    spend(fake, "a", 1000, cost=2)
    assert "running; 1.0k tokens, $2.00\n" in fake.team("recap").out
    spend(fake, "b", 500)
    assert "running; 1.5k tokens, over $2.00\n" in fake.team("recap").out


def test_a_damaged_ledger_is_said_to_be(fake):
    fake.up("lead")
    (segment,) = ledger.folder_of(fake.place).iterdir()
    segment.write_bytes(b"[]\n" + segment.read_bytes()[3:])
    assert "ledger can't be read" in fake.team("recap").err


def test_only_the_ledgers_end_is_read_though_the_clock_was_once_set_back(fake, monkeypatch):
    fake.declare("lead")
    monkeypatch.setattr(ledger, "SEGMENT_BYTES", 100_000)
    batches = [("old", 1, 900), ("first", 20, 2), ("backdated", 2, 400), ("second", 21, 2)]
    for seat, day, count in batches:
        with mock.patch.object(ledger, "timestamp", return_value=timestamp(day * 86_400)):
            ledger.append(fake.place, [RecoveryFact("crashed", seat, "beacon")] * count)
    oldest = min(ledger.folder_of(fake.place).iterdir())
    oldest.write_bytes(b"?" + oldest.read_bytes()[1:])

    facts, is_whole = ledger.facts_since(fake.place, 10 * 86_400)
    assert [fact["seat"] for fact in facts] == ["first", "first", "second", "second"]
    assert is_whole
    facts, is_whole = ledger.facts_since(fake.place, 0)
    assert (len(facts), is_whole) == (1303, False)


def test_a_host_that_does_not_answer_needs_the_owner_and_stops_no_recap(fake):
    far = fake.add_host("far", "c")
    fake.up("a", "c")
    far.answers = False
    assert [need.kind for need in recap().needs] == ["host"]
    assert "needs you: " in fake.team("list").out


def test_a_long_history_takes_little_memory():
    line = [credit._Logged(str(n), [str(n - 1)], [], [""]) for n in range(20_000)]
    merge = credit._Logged("merge", ["side", "19999"], [], [""])
    logged = [*line, credit._Logged("side", ["5"], [], [""]), merge]
    task = Task("one", "One", state="landed", head="merge", started_from="19999")
    tracemalloc.start()
    found = credit._tasks_by_commit(logged, [task])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.keys() == {"side", "merge"} and peak < 5_000_000
