"""Our text and a person's keys in the same input box, and the pane that an attached person sees."""

import os
import signal

import pytest

from tests.support.mail import bodies, journal, kill_watch, recording_seat, states
from tests.support.own_terminal import OwnTerminal
from tests.support.sandbox import practice_seat, wait_for


def size_of(box, seat):
    size = "#{pane_width}x#{pane_height}"
    return box.tmux("display", "-p", "-t", box.record(seat)["pane"], size).strip()


def attach(box, seat, **size):
    terminal = OwnTerminal(box, f"team attach {seat}; echo exit $?", **size)
    terminal.shows("Practice 1")
    return terminal


def kill_sender_after_paste(box, words):
    """The seat must drop its first Enter. Returns the message's id."""
    kill_watch(box)
    sender = box.start("send", "bob", words)
    wait_for(lambda: journal(box, "bob", "lost-enter"))
    os.kill(sender.pid, signal.SIGKILL)
    sender.wait()
    return box.team("inbox", "--json").json["messages"][0]["id"]


@pytest.mark.parametrize(
    ("repair", "words", "state"),
    [
        ("inbox --drop {id}", "re\u0301sume\u0301", "dropped"),
        ("restart bob", "first", "held"),
        ("down", "long " * 300, "queued"),
    ],
    ids=["drop", "restart", "down"],
)
def test_a_repair_works_while_our_text_is_in_the_box(box, repair, words, state):
    box.up("lead", recording_seat(box, "bob", "--lose-enter", 1))
    identifier = kill_sender_after_paste(box, words)
    result = box.team(*repair.format(id=identifier).split())
    assert result.code == 0, result.session
    assert list(states(box).values()) == [state]
    if repair == "down":
        assert "bob: stopped" in result.out
    else:
        assert box.reading("bob") == "idle"
    assert (bodies(box, "bob"), journal(box, "bob", "key")) == ([], [])


def test_a_prompt_that_the_cli_put_back_holds_up_no_mail(box):
    box.up("lead", recording_seat(box, "bob"))
    box.team("send", "bob", "first")
    box.type_into("bob", journal(box, "bob", "prompt")[0]["text"], enter=False)
    wait_for(lambda: box.reading("bob") == "unsent")
    box.team("send", "bob", "second")
    wait_for(lambda: bodies(box, "bob") == ["first", "second"])


def test_a_persons_keys_wait_while_we_type_and_outlive_a_killed_sender(box):
    box.up("lead", recording_seat(box, "bob", "--lose-enter", 1))
    kill_watch(box)
    terminal = attach(box, "bob")
    sender = box.start("send", "bob", "first")
    wait_for(lambda: journal(box, "bob", "lost-enter"))
    terminal.press("Z", "é", "Left", "y")
    os.kill(sender.pid, signal.SIGKILL)
    sender.wait()
    assert journal(box, "bob", "key") == []
    wait_for(lambda: len(journal(box, "bob", "key")) == 4)
    assert [entry["key"] for entry in journal(box, "bob", "key")] == ["Z", "é", "\x1b[D", "y"]
    assert " Any " not in box.tmux("list-keys", "-T", "root")


def test_a_pane_has_a_least_size_and_gets_its_full_size_back(box):
    box.up("lead", recording_seat(box, "bob"))
    terminal = attach(box, "bob", columns=100, rows=12)
    wait_for(lambda: size_of(box, "bob") == "100x16")
    terminal.resize(90, 30)
    wait_for(lambda: size_of(box, "bob") == "90x28")
    terminal.press("C-b", "d")
    wait_for(lambda: size_of(box, "bob") == size_of(box, "lead") == "120x40")
    assert box.team("send", "bob", "word " * 60).out == "bob: delivered\n"


def test_shift_enter_breaks_the_line_and_a_cli_may_copy(box):
    box.up("lead", recording_seat(box, "bob"))
    terminal = attach(box, "bob")
    terminal.press("a")
    terminal.press("-l", "\x1b[13;2u")
    assert wait_for(lambda: journal(box, "bob", "key"))[0]["key"] == "\n"

    tty = box.tmux("display", "-p", "-t", box.record("bob")["pane"], "#{pane_tty}").strip()
    with open(tty, "w") as output:
        output.write("\x1b]52;c;Y29waWVk\x07")
    wait_for(lambda: terminal.clipboard == "copied")


def test_the_watch_finishes_a_launch_whose_dialog_was_answered_in_the_pane(box):
    box.declare("lead", recording_seat(box, "bob", "--trust", stopped=True))
    box.up()
    assert "`team attach bob`" in box.team("add", "bob").session
    assert box.team("send", "bob", "first").out == "bob: queued\n"
    box.type_into("bob", "1", enter=False)
    wait_for(lambda: bodies(box, "bob") == ["first"])
    assert box.team("status").code == 0


def test_mail_that_cannot_move_is_reported(box):
    box.up("lead", recording_seat(box, "bob"), watch={"unsent_after": "1s"})
    box.tmux("copy-mode", "-t", box.record("bob")["pane"])
    box.team("send", "bob", "first")
    wait_for(lambda: "bob can't take its mail: it is being scrolled back" in box.log)


def test_the_list_of_seats_under_way_erases_no_result(box):
    delays = {"a": 0.8, "b": 1.6, "c": 2.4}
    box.declare(*(recording_seat(box, name, "--slow-start", delays[name]) for name in delays))
    terminal = OwnTerminal(box, "team up; echo exit $?")
    terminal.shows("exit 0")
    assert "a: ready\nb: ready\nc: ready\nwatch: started" in terminal.text


def test_seats_without_a_version_or_a_label_get_their_names_as_titles(box):
    seats = [practice_seat(name, version="0") for name in ("a", "b")]
    box.up(*({key: seat[key] for key in seat if key != "label"} for seat in seats))
    assert box.tmux("list-windows", "-F", "#W").split()[:2] == ["a", "b"]
