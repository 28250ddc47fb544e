"""The edges of a stop, on a fake host."""

from contextlib import ExitStack

from team.store import locks
from tests.support.audits import follow_advice
from tests.support.seats import bring_to, faulty_seat, journal

ALL_STOPPED = (
    "a: stopped\nb: stopped\nwatch: stopped\nsession beacon: stopped and cleared\nexit 0\n"
)


def test_wait_outlasts_a_turn(fake):
    fake.up("a", "b")
    fake.type_into("b", "work 1.5")
    fake.wait_for(lambda: "work 1.5" in fake.screen("b"))
    assert fake.team("down", "--wait").session == ALL_STOPPED


def test_an_exit_question_is_not_answered(fake):
    fake.up(faulty_seat(fake, "a", "--exit-question"))
    result = fake.team("down")
    assert result.out.startswith("a: sits at its own exit question; left running\n")
    assert result.code == 1 and journal(fake, "a", "key") == []


def test_nothing_is_typed_into_a_seat_that_has_taken_its_exit(fake):
    fake.up(faulty_seat(fake, "a", "--slow-exit", 3))
    fake.clock.after(1, lambda: fake.team("send", "a", "hello"))
    assert fake.team("restart", "a").code == 0
    assert [prompt["text"] for prompt in journal(fake, "a", "prompt")] == ["/exit"]
    assert [row["state"] for row in fake.team("inbox", "--json").json["messages"]] == ["held"]


def test_a_lost_enter_is_a_failure_that_the_next_run_finishes(fake):
    fake.up(faulty_seat(fake, "a", "--lose-enter", 1))
    result = fake.team("down")
    assert result.out.startswith("a: its exit was typed, not submitted") and result.code == 1
    assert fake.team("down").session == "a: stopped\nsession beacon: stopped and cleared\nexit 0\n"
    assert [prompt["text"] for prompt in journal(fake, "a", "prompt")] == ["/exit"]


def test_a_renamed_seat_is_stopped_under_its_old_name(fake):
    fake.up("a", "b")
    fake.write(fake.file.read_text().replace("name: b", "name: relay"))
    assert fake.team("down").session == ALL_STOPPED


def test_a_broken_file_falls_back_on_the_last_valid_copy(fake):
    fake.up("a", "b")
    fake.write("format: 1\nproject: beacon\nseats: [\n")
    notice = 'team.yaml is invalid (line 3: "[" is not closed on its line); using the copy of '
    assert (
        fake.team("down").session == f"{notice}{fake.state['last_valid']['read_at']}\n{ALL_STOPPED}"
    )


def test_a_damaged_state_is_named_and_never_overwritten(fake):
    fake.up("a")
    fake.team("down")
    state = fake.state_file
    for damage in ('{"format": 1, "sess', '{"format": 1, "sessions": {"beacon": {"seats": []}}}'):
        state.write_text(damage)
        for verb in ("up", "status", "down"):
            result = fake.team(verb)
            assert result.code == 2 and f"{state} can't be read" in result.err
            assert "repair: " in result.err and state.read_text() == damage


def test_a_ledger_that_takes_no_write_keeps_no_seat_running(fake):
    fake.up("a", "b")
    (folder,) = fake.home.glob(".local/state/team/*/ledger")
    folder.rename(kept := fake.base / "ledger")
    folder.touch()
    result = fake.team("down")
    unwritten = "records: not all written; run `team down` again when they can be\n"
    assert (result.out, result.code) == (ALL_STOPPED.replace("exit 0\n", unwritten), 1)
    assert f"the ledger in {folder} can't be written" in result.err
    assert result.err.endswith("or run `team audit`\n")  # its repair
    fake.wait_for(lambda: not fake.living)
    folder.unlink()
    kept.rename(folder)
    assert follow_advice(fake) == [("phantom-spawn-fact", "down")]


def test_a_dry_run_changes_nothing(fake):
    fake.up("a")
    plan = fake.team("down", "--dry-run", "--json").json["plan"]
    assert [step["step"] for step in plan] == [
        "stop",
        "wait",
        "stop",
        "watch",
        "note",
        "session",
        "note",
    ]
    assert fake.is_running and fake.reading("a") == "idle"


def test_a_prompt_that_flickers_during_a_turn_is_not_idle(fake):
    fake.up(faulty_seat(fake, "a", "--flicker", 0.02))
    bring_to(fake, "a", "working", "work 600")
    for _ in range(3):
        assert fake.team("down").out.startswith("a: is working")
    assert [entry["text"] for entry in journal(fake, "a", "prompt")] == ["work 600"]


def test_an_exit_that_is_ignored_fails_at_its_limit(fake):
    fake.up(faulty_seat(fake, "a", "--ignore-exit"))
    result = fake.team("down")
    assert result.out.startswith("a: did not leave its pane within ") and result.code == 1
    assert fake.team("down", "--abandon").code == 0 and not fake.living


def test_a_trust_dialog_that_is_drawn_late_gets_no_key(fake):
    fake.up(faulty_seat(fake, "a", "--trust-after", 2))
    fake.wait(2)
    assert fake.team("down").out.startswith(
        "a: is blocked at a prompt (`--abandon` closes it); left running\n"
    )
    assert journal(fake, "a", "key") == []


def test_a_nudge_between_its_paste_and_its_enter_is_not_taken_for_a_draft(fake):
    fake.up("a", "b")
    with ExitStack() as keyboard:
        keyboard.enter_context(locks.hold(locks.lock_path(fake.place, "seat", "beacon", "a"), "a"))
        fake.type_into("a", "reports are waiting", enter=False)
        fake.clock.after(1, lambda: (fake.type_into("a", ""), keyboard.close()))
        assert fake.team("down").session == ALL_STOPPED
