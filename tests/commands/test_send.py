from pathlib import Path

import pytest

from tests.support import herdr_double
from tests.support.mail import (
    bodies,
    journal,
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


def test_the_body_can_come_from_standard_input(pair):
    running = pair.start("send", "bob", "--file", "-")
    running.type("one\ntwo\n\x04")
    assert running.wait().code == 0
    assert bodies(pair, "bob") == ["one\ntwo"]


def test_senders_at_once_each_arrive_once_in_the_order_stored(pair):
    senders = [pair.start("send", "bob", f"n{number}") for number in range(6)]
    assert [sender.wait().code for sender in senders] == [0] * 6
    wait_for(lambda: set(states(pair).values()) == {"delivered"})
    assert bodies(pair, "bob") == list(states(pair))
    assert journal(pair, "bob", "key") == []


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
