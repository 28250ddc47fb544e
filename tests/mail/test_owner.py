"""Mail from a seat to the owner, and its answer."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from team.authority.caller import Caller
from team.catalog import VERBS
from team.commands.invoke import invoke
from team.console import Console
from team.errors import Refused
from tests.support.mail import bodies, make_busy, recording_seat, states
from tests.support.sandbox import wait_for
from tests.support.seats import errand_seat, inside


@pytest.fixture
def pair(fake):
    fake.up(recording_seat(fake, "lead"), recording_seat(fake, "bob"))
    return fake


def ask(words, by="bob", **options):
    caller = Caller("coordinator" if by == "lead" else "seat", by)
    options = {"seat": ["owner"], "words": words} | options
    return invoke(VERBS["send"], options, Console(), caller).results[0]


def test_it_is_reported_once_without_its_words_and_stays_until_it_is_answered(pair):
    sent = ask("the key is hunter2")
    assert (sent.status, sent.error) == ("queued", None)
    pair.reported(f"bob has written to you (message {sent.id}) (for the owner)")
    pair.wait(5)
    assert (pair.log.count("has written"), "hunter2" in pair.log) == (1, False)
    assert "unanswered  bob   owner" in pair.team("inbox", "owner").out
    pair.team("send", "--all", "news")
    ask("from the lead", by="lead", seat=["bob"])
    assert states(pair)["the key is hunter2"] == "unanswered"
    assert f"answers bob's message {sent.id}" in pair.team("send", "bob", "change it").err
    assert states(pair)["the key is hunter2"] == "answered"
    assert bodies(pair, "bob")[-1] == "change it"


def test_reply_answers_that_very_message_and_only_once(pair):
    first, second = ask("one"), ask("two")
    assert pair.team("send", "lead", "--reply", second.id, "no").code == 2
    assert pair.team("send", "bob", "--reply", second.id, "yes").code == 0
    assert "already" in pair.team("send", "bob", "--reply", second.id, "again").err
    assert states(pair) == {"one": "unanswered", "two": "answered", "yes": "delivered"}
    with pytest.raises(Refused, match="only the owner answers"):
        ask("mine", by="lead", seat=["bob"], reply=first.id)


def test_a_wait_that_is_over_loses_no_answer(pair):
    assert ask("well?", wait=True, timeout=2).status == "timeout"
    assert pair.team("send", "bob", "late").out == "bob: delivered\n"
    assert bodies(pair, "bob") == ["late"]


def test_a_drop_ends_the_wait(pair):
    def drop():
        (message,) = pair.team("inbox", "--json").json["messages"]
        assert pair.team("inbox", "--drop", message["id"]).code == 0

    pair.clock.after(1, drop)
    assert ask("well?", wait=True).error == "the owner dropped the message"


def test_it_stays_while_its_seat_can_not_be_answered(pair):
    ask("well?")
    pair.team("down")
    assert pair.team("send", "bob", "yes").out == "bob: unreachable\n"
    assert states(pair) == {"well?": "unanswered"}


def test_only_a_seat_writes_and_only_so_much(pair, monkeypatch):
    assert "only a seat" in pair.team("send", "owner", "hello").err
    monkeypatch.setattr("team.commands.send.MOST_UNDELIVERED", 1)
    ask("one")
    with pytest.raises(Refused, match="unanswered messages"):
        ask("two")


def test_a_seat_named_owner_keeps_its_mail(fake):
    fake.up(recording_seat(fake, "owner"), "bob")
    assert ask("to the seat").status == "delivered"
    assert ask("to the person", seat=["@owner"]).status == "queued"
    assert bodies(fake, "owner") == ["to the seat"]


_CALL_TOOL = """
import json, subprocess, sys
server = subprocess.Popen(["team", "mcp"], stdin=-1, stdout=-1, text=True)
send = {"name": "send", "arguments": {"seat": ["owner"], "words": "Which?", "wait": True}}
call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": send}
print(json.dumps(call), file=server.stdin, flush=True)
print(server.stdout.readline())
"""


@pytest.mark.parametrize("way", ["shell", "tool"])
def test_a_busy_seat_that_waits_gets_the_answer_from_its_command(box, way):
    box.up("lead", errand_seat(box, "bob"))
    make_busy(box, "bob")
    with ThreadPoolExecutor() as pool:
        if way == "shell":
            asking = pool.submit(inside, box, "bob", "send", "owner", "--wait", "--json", "Which?")
        else:
            asking = pool.submit(inside, box, "bob", "-c", _CALL_TOOL, program=sys.executable)
        wait_for(lambda: "has written to you" in box.log)
        assert box.team("send", "bob", "The blue one").out == "bob: delivered\n"
    got = asking.result().json
    if way == "tool":
        got = json.loads(got["result"]["content"][0]["text"])
    assert (got["status"], got["reply"]) == ("answered", "The blue one")
    assert states(box) == {"Which?": "answered", "The blue one": "delivered"}


def test_answer_points_to_send_for_a_seat_that_has_only_written(pair):
    ask("May I?")
    result = pair.team("answer", "bob", "yes")
    assert "repair: team send bob <words>" in result.out and result.code == 1
