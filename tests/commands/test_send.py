import os
import re
import signal
import time
from pathlib import Path

import pytest

from team.agents import tracking
from team.agents.signals import Turn
from team.store.files import make_private
from team.store.paths import scratch_folder
from tests.support import herdr_double
from tests.support.mail import (
    bodies,
    journal,
    kill_watch,
    make_busy,
    make_free,
    prompts,
    recording_seat,
    states,
)
from tests.support.sandbox import wait_for
from tests.support.seats import errand_seat, inside
from tests.support.traces import holding

DONE_ON_SCREEN = (
    "bob: answered\ndone\n"
    "team send: bob: its CLI reports no answers, so this is its screen\nexit 0\n"
)


@pytest.fixture
def pair(box):
    box.up(recording_seat(box, "lead"), recording_seat(box, "bob", role="reviewer"))
    return box


def test_a_free_seat_gets_it_at_once_and_no_record_holds_the_text(pair):
    assert pair.team("send", "bob", "the", "secret").session == "bob: delivered\nexit 0\n"
    sent = pair.team("send", "bob", "again", "--json").json
    identifier = sent["ids"]["sent"]
    assert (sent["seat"], sent["status"], sent["exit"]) == ("bob", "delivered", 0)
    assert prompts(pair, "bob")[1] == (
        f"Message from the owner ({identifier}): again -- end of message {identifier}"
    )
    wait_for(lambda: f"bob: message {identifier} from the owner delivered" in pair.log)
    assert holding(pair.home, "the secret") == ["team.db"]


def test_a_failure_after_the_message_is_stored_does_not_invite_a_second_one(pair):
    (broken := pair.bin / "broken").mkdir()
    tmux = pair.bin / "tmux"  # this one fails whenever it is to read a screen
    pair.program("broken/tmux", f'#!/bin/sh\nsed "s/^capture-pane/nonsense/" | {tmux} "$@"\n')
    sent = pair.team("send", "bob", "hi", "--json", env={"PATH": f"{broken}:{pair.env['PATH']}"})
    assert (sent.code, sent.json["status"]) == (1, "uncertain") and sent.json["ids"]["sent"]
    assert "so don't send it again" in sent.json["error"]
    wait_for(lambda: bodies(pair, "bob") == ["hi"])


def test_several_seats_a_role_and_all(pair):
    assert pair.team("send", "lead", "bob", "one").out == "lead: delivered\nbob: delivered\n"
    assert pair.team("send", "--role", "reviewer", "two").out == "bob: delivered\n"
    results = pair.team("send", "--all", "bob", "three", "--json").json["results"]
    assert [result["status"] for result in results] == ["delivered", "delivered"]
    assert bodies(pair, "lead") == ["one", "bob three"]
    assert bodies(pair, "bob") == ["one", "two", "bob three"]


def test_text_stays_text(pair):
    texts = {
        "/exit": "/exit",
        "!rm x\\": "!rm x\\",
        "a\x1b[201~\r/exit\x03": "a�[201~\n/exit�",
        "-x; '#{pid}' ~ $HOME;": "-x; '#{pid}' ~ $HOME;",
        "tab\tcafe\u0301 日本語 " * 20 + "end": "tab\tcafe\u0301 日本語 " * 20 + "end",
        "👩‍💻 ❤️ zero\u200bwidth\u00a0\u2028\ufeff\u00ad\U000e0041\U0010ffff.": None,
        "\n".join(["────", "❯ ", "────", "  Practice 1 · permission", *"abc" * 30]): None,
    }
    for text in texts:
        assert pair.team("send", "bob", "--", text).session == "bob: delivered\nexit 0\n", text
    assert bodies(pair, "bob") == [arrives or text for text, arrives in texts.items()]
    assert journal(pair, "bob", "key") == []


def test_a_body_is_pasted_whole_or_handed_over_or_refused_by_its_size(pair):
    path = pair.base / "body"
    for size in (90_000, 1 << 20):
        path.write_text("line é\n" * (size // 8))
        assert pair.team("send", "bob", "--file", path).session == "bob: delivered\nexit 0\n"
    pasted, pointer = bodies(pair, "bob")
    assert pasted == ("line é\n" * 11_250).strip()
    assert path.read_text() in Path(pointer.partition("read it in ")[2]).read_text()
    assert "send-drops" not in pair.git("status", "--porcelain", "-uall")

    path.write_text("x" * ((1 << 20) + 1))
    refused = pair.team("send", "bob", "--file", path, "--json")
    assert (refused.code, refused.json["error"]["id"]) == (1, "send.too-large")


def test_a_long_body_with_nowhere_to_go_is_not_stored(pair):
    pair.file.with_name("send-drops").symlink_to(pair.home)
    sent = pair.team("send", "bob", "x" * 100_001)
    assert (sent.code, "send-drops: it is a symbolic link" in sent.err) == (1, True)
    assert states(pair) == {}


def test_the_body_can_come_from_standard_input(pair):
    running = pair.start("send", "bob", "--file", "-")
    running.type("one\ntwo\n\x04")
    assert running.wait().code == 0
    assert bodies(pair, "bob") == ["one\ntwo"]


def test_a_busy_seat_gets_its_mail_from_the_watch_in_order(pair):
    make_busy(pair, "bob")
    for text in "123":
        assert pair.team("send", "bob", text).session == "bob: queued\nexit 0\n"
    assert pair.team("send", "--list").out == (
        "lead  implementer  is free\nbob   reviewer     is blocked at a prompt  3 queued\n"
    )
    keys = journal(pair, "bob", "key")
    assert all(key["during"] == "draft" for key in keys)  # the typing of `ask`
    make_free(pair, "bob")
    assert pair.team("wait", "bob").code == 0
    assert bodies(pair, "bob") == list("123")


def test_with_no_watch_it_says_so_and_a_later_sender_keeps_the_order(pair):
    kill_watch(pair)
    pair.type_into("bob", "delete the", enter=False)
    wait_for(lambda: "delete the" in pair.screen("bob"))
    queued = pair.team("send", "bob", "first")
    assert (queued.out, queued.code) == ("bob: queued\n", 1)
    assert "bob holds unsent text in its input box, and no watch is running" in queued.err
    assert "❯ delete the\n" in pair.screen("bob")
    pair.type_into("bob", " cache")
    wait_for(lambda: pair.reading("bob") == "idle")
    assert pair.team("send", "bob", "second").out == "bob: delivered\n"
    assert bodies(pair, "bob") == ["first", "second"]


def test_senders_at_once_each_arrive_once_in_the_order_stored(pair):
    senders = [pair.start("send", "bob", f"n{number}") for number in range(6)]
    assert [sender.wait().code for sender in senders] == [0] * 6
    wait_for(lambda: set(states(pair).values()) == {"delivered"})
    assert bodies(pair, "bob") == list(states(pair))
    assert journal(pair, "bob", "key") == []


def test_a_dropped_enter_is_a_failure_that_the_watch_then_mends(box):
    box.up("lead", recording_seat(box, "bob", "--lose-enter", 1))
    kill_watch(box)  # or it might make the first try, and leave the sender the second
    sent = box.team("send", "bob", "first")
    assert (sent.out, sent.code) == ("bob: uncertain\n", 1)
    assert "typed, not submitted" in sent.err
    box.up()
    wait_for(lambda: states(box) == {"first": "delivered"})
    assert bodies(box, "bob") == ["first"]
    assert journal(box, "bob", "key") == []


def test_a_sender_killed_after_typing_leaves_it_uncertain_and_never_doubled(box):
    box.up("lead", recording_seat(box, "bob", "--lose-enter", 1))
    kill_watch(box)
    sender = box.start("send", "bob", "first")
    wait_for(lambda: journal(box, "bob", "lost-enter"))
    os.kill(sender.pid, signal.SIGKILL)
    sender.wait()
    assert states(box) == {"first": "uncertain"}

    box.tmux("send-keys", "-t", box.record("bob")["pane"], "C-u")
    box.up()
    box.team("send", "bob", "second")
    wait_for(lambda: states(box) == {"first": "uncertain", "second": "delivered"})
    assert bodies(box, "bob") == ["second"]

    first = box.team("inbox", "--json").json["messages"][0]["id"]
    assert box.team("inbox", "--release", first).out == f"bob: message {first} queued\n"
    wait_for(lambda: bodies(box, "bob") == ["second", "first"])


def test_a_released_message_that_is_still_in_the_box_just_gets_its_enter(box):
    box.up("lead", recording_seat(box, "bob", "--lose-enter", 1))
    kill_watch(box)
    sent = box.team("send", "bob", "first", "--json").json
    assert box.team("inbox", "--release", sent["ids"]["sent"]).code == 0
    assert box.team("send", "bob", "second").out == "bob: delivered\n"
    assert bodies(box, "bob") == ["first", "second"]


def test_another_session_is_the_owners_to_address(box):
    box.up(errand_seat(box, "lead"), "bob")
    assert box.team("up", "--session", "night").code == 0
    night = ("--session", "night")
    assert box.team("send", *night, "bob", "work 600").out == "bob: delivered\n"
    assert box.team("wait", *night, "bob", "--timeout", 0).out == "bob: timeout\n"
    assert box.team("wait", "bob").out == "bob: free\n"
    assert "work 600" in box.team("inbox", *night, "--file", box.file, cwd=box.home).out
    assert box.team("inbox").out == "No mail.\n"
    for words in (["send", "bob", "hello"], ["send", "--list"], ["inbox"], ["wait", "bob"]):
        refused = inside(box, "lead", *words, *night)
        assert (refused.code, "--session is the owner's" in refused.err) == (1, True)


def test_on_herdr(box):
    herdr = herdr_double.install(box, grace=0)
    box.up("lead", recording_seat(box, "bob"), multiplexer="herdr")
    texts = ["one line", "/exit\n!false\nend", "long " * 4000 + "end"]
    for text in texts:
        assert box.team("send", "bob", "--wait", text).session == DONE_ON_SCREEN
    assert box.team("send", "bob", "ask").out == "bob: delivered\n"
    assert box.team("send", "bob", "later").session == "bob: queued\nexit 0\n"
    first = box.team("top", "--json").json["seats"][0]
    assert (first["name"], first["reading"], first["needs_owner"]) == ("bob", "permission", True)
    herdr.type_into("bob", "2", enter=False)
    assert box.team("wait", "bob").out == "bob: free\n"
    assert bodies(box, "bob") == [*texts, "ask", "later"]
    assert [entry["key"] for entry in journal(box, "bob", "key")] == ["2"]

    herdr.type_into("bob", "/exit")
    wait_for(lambda: box.reading("bob") == "exited")
    assert box.team("send", "bob", "true").out == "bob: unreachable\n"


def test_wait_gives_the_answer_to_its_own_message(pair):
    assert pair.team("send", "bob", "--wait", "work 0.3").session == DONE_ON_SCREEN
    asker = pair.start("send", "bob", "--wait", "--json", "ask")
    wait_for(lambda: "Do you want to proceed?" in pair.screen("bob"))
    assert pair.team("send", "bob", "next").out == "bob: queued\n"
    make_free(pair, "bob")
    answer = asker.wait().json
    assert (answer["status"], answer["reply"], answer["exit"]) == ("answered", "denied", 0)
    wait_for(lambda: bodies(pair, "bob")[-1] == "next")


def test_wait_takes_the_clis_word_on_its_own_turn_alone(pair, monkeypatch):
    def tell(*turn):
        tracking.update(scratch, lambda said: said.with_turn(Turn(*turn)))

    monkeypatch.setenv("HOME", str(pair.home))
    scratch = make_private(scratch_folder(pair.record("bob")["launch"]))
    tell("1", "answered", time.time() + 60, (), "another turn's answer")
    assert pair.team("send", "bob", "--wait", "one").out == "bob: answered\ndone\n"
    asker = pair.start("send", "bob", "--wait", "ask")
    wait_for(lambda: "Do you want to proceed?" in pair.screen("bob"))
    identifier = re.findall(r"Message from the owner \((\w+)\)", pair.screen("bob"))[-1]
    tell("2", "answered", 0, (identifier,), "longer than a screen\n" * 99)
    make_free(pair, "bob")
    assert asker.wait().out.count("longer than a screen") == 99


def test_wait_delivers_by_itself_and_times_out_and_sees_an_exit(pair):
    kill_watch(pair)
    make_busy(pair, "bob")
    late = pair.team("send", "bob", "--wait", "--timeout", 1, "first")
    assert late.session == (
        "bob: timeout\nteam send: no answer within 1 s: bob is blocked at a prompt;"
        " the message stays queued\nexit 1\n"
    )
    asker = pair.start("send", "bob", "--wait", "work 600")
    make_free(pair, "bob")
    wait_for(lambda: states(pair) == {"first": "delivered", "work 600": "delivered"})
    pair.type_into("bob", "/exit")
    ended = asker.wait()
    assert (ended.out, ended.code) == ("bob: unreachable\n", 1)
    assert ended.err.endswith("; the message was delivered\n")


def test_what_cannot_be_sent_is_not_stored(box):
    box.declare("lead", "bob")
    assert box.team("send", "bob", "hi").session == (
        "bob: unreachable\nteam send: bob is not running; nothing was sent\nexit 1\n"
    )
    unknown = box.team("send", "bobb", "hi", "--json").json
    assert (unknown["status"], unknown["exit"]) == ("refused", 1)
    assert unknown["error"] == 'there is no seat "bobb" in this team; did you mean "bob"?'
    stranger = box.team("send", "bob", "hi", "--json", env={"AGENT_UNATTENDED": "1"})
    assert (stranger.code, stranger.json["error"]["id"]) == (1, "send.caller")
    assert box.team("send", "--list", env={"AGENT_UNATTENDED": "1"}).code == 0
    assert box.team("send", "--role", "poet", "hi", "--json").json["error"]["id"] == "send.no-seat"
    assert box.team("inbox").out == "No mail.\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "a <seat>, --all or --role is required"),
        ("bob", "a message is required"),
        ("bob hi --timeout 0", "--timeout is from 1 to 86400"),
        ("bob hi --timeout 86401", "--timeout is from 1 to 86400"),
        ("bob hi --file x", "either words or --file"),
        ("--all --role x hi", "--all or --role, not both"),
        ("bob --file missing", "missing can't be read"),
        ("bob --list", "--list sends nothing"),
    ],
)
def test_a_wrong_invocation(box, words, cause):
    box.declare("lead", "bob")
    result = box.team("send", *words.split())
    assert result.code == 2
    assert cause in result.err
