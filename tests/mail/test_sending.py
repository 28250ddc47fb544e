"""The edges of delivering mail and of awaiting its answer, on a fake host."""

import re

import pytest

from team.agents import tracking
from team.agents.signals import Turn
from team.store.paths import scratch_folder
from tests.support.mail import bodies, journal, make_busy, make_free, recording_seat, states

DONE_ON_SCREEN = (
    "bob: answered\ndone\n"
    "team send: bob: its CLI reports no answers, so this is its screen\nexit 0\n"
)


@pytest.fixture
def pair(fake):
    fake.up(recording_seat(fake, "lead"), recording_seat(fake, "bob", role="reviewer"))
    return fake


def test_several_seats_a_role_and_all(pair):
    assert pair.team("send", "lead", "bob", "one").out == "lead: delivered\nbob: delivered\n"
    assert pair.team("send", "--role", "reviewer", "two").out == "bob: delivered\n"
    results = pair.team("send", "--all", "bob", "three", "--json").json["results"]
    assert [result["status"] for result in results] == ["delivered", "delivered"]
    assert bodies(pair, "lead") == ["one", "bob three"]
    assert bodies(pair, "bob") == ["one", "two", "bob three"]


def test_a_long_body_with_nowhere_to_go_is_not_stored(pair):
    pair.file.with_name("send-drops").symlink_to(pair.home)
    sent = pair.team("send", "bob", "x" * 100_001)
    assert (sent.code, "send-drops: it is a symbolic link" in sent.err) == (1, True)
    assert states(pair) == {}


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
    pair.clock.after(1, lambda: pair.wait(5))
    assert pair.team("wait", "bob").code == 0
    assert bodies(pair, "bob") == list("123")


def test_with_no_watch_it_says_so_and_a_later_sender_keeps_the_order(pair):
    pair.kill_watch()
    pair.type_into("bob", "delete the", enter=False)
    pair.wait_for(lambda: "delete the" in pair.screen("bob"))
    queued = pair.team("send", "bob", "first")
    assert (queued.out, queued.code) == ("bob: queued\n", 1)
    assert "bob holds unsent text in its input box, and no watch is running" in queued.err
    assert "❯ delete the\n" in pair.screen("bob")
    pair.type_into("bob", " cache")
    pair.wait_for(lambda: pair.reading("bob") == "idle")
    assert pair.team("send", "bob", "second").out == "bob: delivered\n"
    assert bodies(pair, "bob") == ["first", "second"]


def test_a_dropped_enter_is_a_failure_that_the_watch_then_mends(fake):
    fake.up("lead", recording_seat(fake, "bob", "--lose-enter", 1))
    sent = fake.team("send", "bob", "first")
    assert (sent.out, sent.code) == ("bob: uncertain\n", 1)
    assert "typed, not submitted" in sent.err
    fake.wait_for(lambda: states(fake) == {"first": "delivered"})
    assert bodies(fake, "bob") == ["first"]
    assert journal(fake, "bob", "key") == []


def test_a_released_message_that_is_still_in_the_box_just_gets_its_enter(fake):
    fake.up("lead", recording_seat(fake, "bob", "--lose-enter", 1))
    fake.kill_watch()
    sent = fake.team("send", "bob", "first", "--json").json
    assert fake.team("inbox", "--release", sent["ids"]["sent"]).code == 0
    assert fake.team("send", "bob", "second").out == "bob: delivered\n"
    assert bodies(fake, "bob") == ["first", "second"]


def test_what_cannot_be_sent_is_not_stored(fake):
    fake.declare("lead", "bob")
    assert fake.team("send", "bob", "hi").session == (
        "bob: unreachable\nteam send: bob is not running; nothing was sent\nexit 1\n"
    )
    unknown = fake.team("send", "bobb", "hi", "--json").json
    assert (unknown["status"], unknown["exit"]) == ("refused", 1)
    assert unknown["error"] == 'there is no seat "bobb" in this team; did you mean "bob"?'
    stranger = fake.team("send", "bob", "hi", "--json", env={"AGENT_UNATTENDED": "1"})
    assert (stranger.code, stranger.json["error"]["id"]) == (1, "send.caller")
    assert fake.team("send", "--list", env={"AGENT_UNATTENDED": "1"}).code == 0
    assert fake.team("send", "--role", "poet", "hi", "--json").json["error"]["id"] == "send.no-seat"
    assert fake.team("inbox").out == "No mail.\n"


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
def test_a_wrong_invocation(fake, words, cause):
    fake.declare("lead", "bob")
    result = fake.team("send", *words.split())
    assert result.code == 2
    assert cause in result.err


class Killed(BaseException):
    """Ends a command where it stands."""


def test_a_sender_killed_after_typing_leaves_it_uncertain_and_never_doubled(fake):
    def kill():
        raise Killed

    fake.up("lead", recording_seat(fake, "bob", "--lose-enter", 1))
    fake.clock.when(lambda: journal(fake, "bob", "lost-enter"), kill)
    with pytest.raises(Killed):
        fake.team("send", "bob", "first")
    assert states(fake) == {"first": "uncertain"}

    fake.type_into("bob", "\x15", enter=False)
    fake.team("send", "bob", "second")
    fake.wait_for(lambda: bodies(fake, "bob"))
    assert states(fake) == {"first": "uncertain", "second": "delivered"}
    assert bodies(fake, "bob") == ["second"]

    first = fake.team("inbox", "--json").json["messages"][0]["id"]
    assert fake.team("inbox", "--release", first).out == f"bob: message {first} queued\n"
    fake.wait_for(lambda: bodies(fake, "bob") == ["second", "first"])


def at_the_dialog(box, action):
    """Act while a sender waits at bob's dialog, then decline it."""

    def act():
        action()
        make_free(box, "bob")

    box.clock.when(lambda: "to proceed?" in box.screen("bob"), lambda: box.clock.after(1, act))


def test_wait_gives_the_answer_to_its_own_message(pair):
    assert pair.team("send", "bob", "--wait", "work 0.3").session == DONE_ON_SCREEN
    meanwhile = []
    at_the_dialog(pair, lambda: meanwhile.append(pair.team("send", "bob", "next").out))
    answer = pair.team("send", "bob", "--wait", "--json", "ask").json
    assert (answer["status"], answer["reply"], answer["exit"]) == ("answered", "denied", 0)
    assert meanwhile == ["bob: queued\n"]
    pair.wait_for(lambda: bodies(pair, "bob")[-1] == "next")


def test_wait_takes_the_clis_word_on_its_own_turn_alone(pair):
    def tell(*turn):
        scratch = scratch_folder(pair.record("bob")["launch"])
        tracking.update(scratch, lambda said: said.with_turn(Turn(*turn)))

    def tell_of_ours():
        identifier = re.findall(r"Message from the owner \((\w+)\)", pair.screen("bob"))[-1]
        tell("2", "answered", 0, (identifier,), "longer than a screen\n" * 99)

    tell("1", "answered", pair.clock.time() + 60, (), "another turn's answer")
    assert pair.team("send", "bob", "--wait", "one").out == "bob: answered\ndone\n"
    at_the_dialog(pair, tell_of_ours)
    assert pair.team("send", "bob", "--wait", "ask").out.count("longer than a screen") == 99


def test_wait_delivers_by_itself_and_times_out_and_sees_an_exit(pair):
    pair.kill_watch()
    make_busy(pair, "bob")
    late = pair.team("send", "bob", "--wait", "--timeout", 1, "first")
    assert late.session == (
        "bob: timeout\nteam send: no answer within 1 s: bob is blocked at a prompt;"
        " the message stays queued\nexit 1\n"
    )
    pair.clock.after(1, lambda: make_free(pair, "bob"))
    pair.clock.after(5, lambda: pair.type_into("bob", "/exit"))
    ended = pair.team("send", "bob", "--wait", "work 600")
    assert states(pair) == {"first": "delivered", "work 600": "delivered"}
    assert (ended.out, ended.code) == ("bob: unreachable\n", 1)
    assert ended.err.endswith("; the message was delivered\n")


def test_a_message_that_was_never_submitted_is_held_and_leaves_the_box_clean(fake):
    fake.up("lead", recording_seat(fake, "bob", "--lose-enter", 99))
    fake.team("send", "bob", "first")
    fake.wait_for(lambda: states(fake) == {"first": "held"})
    assert bodies(fake, "bob") == [] and fake.reading("bob") == "idle"
