"""The watch's edges, on a fake host."""

from team.agents import tracking
from team.agents.signals import Turn
from team.store import watch_state
from team.store.paths import scratch_folder
from team.watch import nudge
from team.watch.workers import Workers
from tests.support.seats import faulty_seat, journal, seats_of
from tests.support.tasks import TASK_TEAM

QUICK = {"interval": "1s"}


def watched(box):
    return watch_state.read(box.place, "beacon")


def test_the_nudge_waits_for_a_free_operator(fake):
    fake.up(faulty_seat(fake, "a"), "b")
    fake.type_into("a", "ask")
    fake.reported("attention: a")
    typed = len(journal(fake, "a"))
    fake.type_into("b", "limit")
    fake.reported("limit: b is stopped at a usage limit")
    fake.wait(10)
    assert len(journal(fake, "a")) == typed
    fake.type_into("a", "2", enter=False)
    fake.reported("nudged a")
    assert [prompt["text"] for prompt in journal(fake, "a", "prompt")] == ["ask", nudge.LINE]


def while_awaited(box, seat, action):
    """Act and let the watch run, while a `send --wait` is slow to read the answer that it has."""
    screens = []

    def meanwhile():
        box.type_into(seat, "2", enter=False)
        action()
        box.wait(6)
        screens.append(box.screen(seat))

    box.clock.after(1, meanwhile)
    assert box.team("send", seat, "--wait", "ask").out == f"{seat}: answered\ndenied\n"
    return screens[0]


def test_the_nudge_does_not_replace_an_answer_that_is_awaited(fake):
    fake.up("a", "b")
    screen = while_awaited(fake, "a", lambda: fake.type_into("b", "limit"))
    assert "limit: b" in fake.log and nudge.LINE not in screen
    fake.reported("nudged a")


def test_a_nudge_that_cannot_be_typed_becomes_a_notification(fake):
    fake.program("notify-send", '#!/bin/sh\necho "$2: $3" >> ~/desktop\n')
    fake.program("osascript", '#!/bin/sh\necho "Team watch: $8" >> ~/desktop\n')
    fake.notifies = False
    fake.up("a", "b", watch={"nudge_wait": "1s", "unsent_after": "1s"})
    fake.type_into("a", "delete the", enter=False)
    fake.reported("unsent: a has held unsent text")
    fake.wait_for((desktop := fake.home / "desktop").exists)
    assert desktop.read_text() == (
        "Team watch: nudge: a could not be told for 1s that reports are waiting in the log\n"
    )
    assert "❯ delete the\n" in fake.screen("a")


def test_a_new_session_inherits_no_report_and_no_timer(fake):
    fake.up("a", "b")
    fake.type_into("a", "ask")
    fake.type_into("b", "limit")
    fake.wait_for(lambda: watched(fake)["unheard_since"])
    assert fake.team("down", "--abandon").code == 0
    between = fake.clock.monotonic()
    fake.up()
    fake.wait(2)
    assert (watched(fake)["reports"], watched(fake)["unheard_since"]) == ([], None)
    assert min(reading["since"] for reading in watched(fake)["readings"].values()) > between
    assert "nudged" not in fake.log


def test_a_new_watch_keeps_the_timers_and_repeats_nothing(fake):
    fake.up("a", "b", "c")
    fake.type_into("b", "ask")
    fake.reported("attention: b")
    readings = watched(fake)["readings"]
    fake.kill_watch()
    fake.up()
    fake.type_into("a", "ask")
    fake.reported("attention: a")
    assert fake.log.count("attention: b") == 1
    assert watched(fake)["readings"]["c"] == readings["c"]


def test_a_turn_that_fails_behind_a_still_screen_is_reported(fake):
    fake.up("a", "b")
    fake.wait(2)
    failed = Turn("1", "failed", fake.clock.time(), (), "overloaded")
    tracking.update(scratch_folder(fake.record("b")["launch"]), lambda said: said.with_turn(failed))
    fake.reported("failed: b's turn failed: overloaded")


def test_a_watch_at_rest_starts_no_job(fake, monkeypatch):
    fake.up("a", "b", **TASK_TEAM)
    assert fake.team("task", "add", "For later").code == 0
    fake.wait(20)
    jobs = []
    with monkeypatch.context() as patch:
        patch.setattr(Workers, "offer", lambda _, worker, *given, **named: jobs.append(worker))
        fake.wait(30)
    assert jobs == []


def test_a_broken_file_and_a_broken_state_blind_it_to_nothing(fake):
    fake.up("a", "b", watch=QUICK)
    fake.wait(1)
    pane, good_file, good_state = fake.pane("b"), fake.file.read_text(), fake.state_file.read_text()
    fake.write("seats: [")
    fake.reported("approval: team.yaml is invalid")
    fake.replace_state("{")
    fake.reported("team.state.json can't be read")
    pane.type(*"ask\r")
    fake.reported("attention: b")
    assert fake.state_file.read_text() == "{"
    fake.replace_state(good_state)
    fake.write(good_file + "rules: [be brief]\n")
    fake.reported("approval: the file differs from the approved one: `rules` changed")
    fake.wait_for(lambda: fake.state_file.read_text() != good_state)  # its heartbeat


def test_the_machine(fake):
    fake.up("a", watch=QUICK)
    fake.here.figures = fake.here.figures._replace(disk=0, memory=0)
    fake.reported("disk: free disk is 0 MB")
    fake.reported("memory: free memory is 0%")


def add_temporary(box, *flags):
    result = box.team("add", "--temporary", "--like", "b", *flags)
    assert result.code == 0, result.session


def put_to_work(box):
    box.type_into("b-tmp-1", "work 2")
    box.wait_for(lambda: box.record("b-tmp-1").get("worked"))


def test_a_temporary_seat_ends_once_it_has_worked_and_its_result_exists(fake):
    fake.up("a", "b")
    add_temporary(fake, "--until", "result:done.md")
    (fake.root / "done.md").touch()
    fake.wait(10)
    put_to_work(fake)
    fake.reported("b-tmp-1: stopped, as its end holds (result:done.md)")
    fake.wait(3)
    assert seats_of(fake) == ["a", "b"] and "missing" not in fake.log


def test_a_temporary_seat_stays_until_its_answer_has_been_read(fake):
    fake.up("a", "b")
    add_temporary(fake, "--until", "result:done.md")
    put_to_work(fake)
    fake.wait(3)
    while_awaited(fake, "b-tmp-1", (fake.root / "done.md").touch)
    fake.reported("b-tmp-1: stopped, as its end holds")


def test_a_merge_ends_a_temporary_seat_and_its_worktree(fake):
    fake.up(
        *("a", "b"),
        watch=QUICK,
        trust=["~/.config/team/lobby", "~/Code/beacon", "~/Code/trees"],
        workspace={"path": "../trees/{task}", "base": "main"},
    )
    assert fake.team("worktree", "new", "fix").code == 0
    add_temporary(fake, "--until", "merged:fix", "--worktree", "fix")
    put_to_work(fake)
    tree = fake.home / "Code/trees/fix"
    (tree / "fix.txt").write_text("fixed")
    fake.git("add", ".", cwd=tree)
    fake.git("commit", "-qm", "Fix it", cwd=tree)
    fake.wait_for(lambda: fake.record("b-tmp-1")["temporary"].get("own_commits"))
    fake.git("merge", "-q", "fix")
    fake.reported("b-tmp-1: stopped, as its end holds (merged:fix)")
    fake.wait_for(lambda: not tree.exists())
