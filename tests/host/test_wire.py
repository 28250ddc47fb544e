"""Whatever a host sends is bounded and checked: it gives a value of the right type, or a cause."""

import json
import os
import socket
import zlib
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from team.errors import Refused, TeamError
from team.host.far import calls, values
from team.host.far.calls import Answer, Fault
from team.host.far.channel import Channel, Pace
from team.host.far.proxy import FarHost
from team.host.far.ssh import SshRoute
from team.host.far.wire import MOST_BYTES, Frame, FrameKind, Garbled, take_frame
from team.host.multiplexer import Failure, Pane, Unreachable
from team.host.protocol import Observation, Process, SeatObservation, Target
from team.screens.screen import Capture
from team.store.paths import Place
from tests.support.sandbox import wait_for

PANE = Pane(
    "%1", "@1", "t", "é", "", 7, (7,), ("sh",), "/\udcff", capture=Capture("❯", None, (2, 0))
)
SEEN = Observation([SeatObservation(PANE), SeatObservation(None)], [PANE])
PATIENT = Pace(60, 60, 120)

ODD_VALUES = [None, True, -1, 2**70, 0.5, float("nan"), "", "a", [], [[]], [0, 0], ["a"], {"id": 1}]
frames = st.builds(
    lambda kind, data, stream: Frame.of(kind, data)._replace(stream=stream),
    st.sampled_from(FrameKind),
    st.binary() | st.binary(min_size=1).map(lambda piece: piece * 2000),
    st.integers(0, 2**64 - 1),
)


@given(st.lists(frames, max_size=5), st.integers(1, 5000))
def test_frames_arrive_whole_however_the_stream_is_cut_up(sent, step):
    stream, unread, taken = b"".join(frame.packed() for frame in sent), bytearray(), []
    for at in range(0, len(stream), step):
        unread += stream[at : at + step]
        while frame := take_frame(unread):
            taken.append(frame)
    assert (taken, unread) == (sent, b"")


def test_only_what_shrinks_is_compressed():
    screens, noise = b"\x1b[32m some words " * 5000, os.urandom(5000)
    assert len(Frame.of(FrameKind.DATA, screens).body) < len(screens) / 20
    assert Frame.of(FrameKind.DATA, screens).data == screens
    assert Frame.of(FrameKind.DATA, noise).body == noise


def test_an_oversize_frame_is_refused_by_its_header_and_a_bomb_as_it_unpacks():
    header = Frame(FrameKind.DATA).packed()[:-4] + (MOST_BYTES + 1).to_bytes(4)
    with pytest.raises(Garbled):
        take_frame(bytearray(header))
    for body in (zlib.compress(bytes(MOST_BYTES + 1), 1), zlib.compress(b"cut short")[:-3], b"?"):
        with pytest.raises(Garbled):
            Frame(FrameKind.DATA, True, body=body).data  # noqa: B018


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        (SEEN, Observation),
        ([Failure("text"), "text"], list[str | Failure]),
        ({1: b"\0\xff"}, dict[int, bytes]),
        ({"%1"}, set[str] | None),
        (Path("/é"), Path),
    ],
)
def test_a_value_comes_back_as_it_was(value, hint):
    assert repr(values.load(values.dump(value, hint), hint)) == repr(value)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        *((text, int) for text in ("true", "1.5", '"1"', "1" * 30, "1" * 5000)),
        *((text, float) for text in ("NaN", "Infinity", "1e999")),
        *((text, str | Failure) for text in ('[2, "a"]', '[-1, ["a"]]', '[[], "a"]', '"ab"')),
        ('"other"', Literal["running"]),
        ("[1]", Process),
        ('"?"', bytes),
        pytest.param("[" * 100_000, Any, id="deep"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_value_of_another_type_is_refused(text, hint):
    with pytest.raises(Garbled):
        values.load(text.encode(), hint)


@pytest.mark.parametrize("seed", range(3))
def test_an_answer_with_any_part_replaced_is_refused_or_is_of_its_type(seed):
    random = Random(seed)
    for _ in range(500):
        tree = node = json.loads(values.dump(SEEN, Observation))
        at = random.randrange(len(node))
        while isinstance(node[at], list) and node[at] and random.random() < 0.85:
            node, at = node[at], random.randrange(len(node[at]))
        node[at] = random.choice(ODD_VALUES)
        check_is_refused_or_typed(tree)


def check_is_refused_or_typed(tree):
    with suppress(Garbled):
        seen = values.load(json.dumps(tree).encode(), Observation)
        for pane in filter(None, [*(seen.panes or ()), *(seat.pane for seat in seen.seats)]):
            assert (type(pane.id), type(pane.pid), type(pane.alone)) == (str, int, bool)
            assert pane.capture is None or type(pane.capture.text) is str
        assert values.load(values.dump(seen, Observation), Observation) == seen


def test_every_call_of_every_protocol_can_be_carried():
    held_open = {"mux.events", "mux.holding_keys", "mux.shown"}
    named = {f"{part}.{name}" for part, protocol in calls.PARTS.items() for name in dir(protocol)}
    known = set(filter(calls.declared, named))
    assert known >= calls.QUESTIONS | calls.ONE_EACH | calls.SOME_OF
    for call in known - held_open:
        parameters, result = calls.signature(call)
        for hint in (*parameters.values(), result):
            with suppress(Garbled):  # a hint that can't be carried raises TypeError
                values.read(None, hint)


def host_that_answers(respond):
    """A far host whose far end is `respond(stream, its socket)`."""
    ours, theirs = socket.socketpair()
    with ours:
        near = Channel(os.dup(ours.fileno()), os.dup(ours.fileno()), PATIENT)
    ends = os.dup(theirs.fileno()), os.dup(theirs.fileno())
    far = Channel(*ends, PATIENT, lambda stream, _: respond(stream, theirs))
    host = FarHost("big", SshRoute("big", "big"), Place(Path("/p"), Path("/p/f")), "beacon")
    host.client._channel = lambda: near

    def ask(question):
        try:
            return question(host)
        finally:
            near.close(), far.close(), theirs.shutdown(socket.SHUT_RDWR), theirs.close()

    return ask


def answering(data):
    return host_that_answers(lambda stream, _: stream.forward(Frame.of(FrameKind.CLOSE, data)))


@given(st.binary(max_size=200))
@settings(max_examples=40)
def test_garbage_on_the_link_makes_its_host_unreachable(garbage):
    def respond(_, link):
        link.sendall(garbage)
        link.shutdown(socket.SHUT_WR)

    with pytest.raises(Unreachable, match=r"^big (sent|closed)"):
        host_that_answers(respond)(lambda host: host.cores())


@given(st.binary() | st.sampled_from([json.dumps([each, None]).encode() for each in ODD_VALUES]))
@settings(max_examples=40)
def test_a_wrong_answer_makes_its_host_unreachable(data):
    with pytest.raises(Unreachable, match=r"^big sent"):
        answering(data)(lambda host: host.observe([Target("%1")]))


def test_too_few_answers_are_refused():
    with pytest.raises(Unreachable, match="the wrong number of answers"):
        answering(b"[[null], null]")(lambda host: host.identify([1, 2]))


def test_a_process_that_was_not_asked_about_is_refused():
    with pytest.raises(Unreachable, match="an answer that was not asked for"):
        answering(b'[[[2, "a"]], null]')(lambda host: host.on_terminals([Process(1, "a")]))


def test_a_hosts_error_is_short_printable_text():
    fault = Fault("refused", "no word", "\x1b]52;c;x\x07\n" + "a" * 99_999, "{0.__class__}\r")
    answers = iter([Answer(), Answer(fault=fault)])  # the first tells the clock

    def respond(stream, _):
        stream.forward(Frame.of(FrameKind.CLOSE, values.dump(next(answers), Answer)))

    with pytest.raises(Refused) as raised:
        host_that_answers(respond)(lambda host: host.put([], {}))
    error: TeamError = raised.value
    assert error.with_repair.isprintable() and len(error.message) < 2100
    assert (error.reason, error.repair) == ("host", "{0.__class__}")


@pytest.mark.parametrize("error", [OSError(13, "No right", "/run"), Refused("x", "No right")])
def test_a_question_that_fails_there_makes_only_its_host_unreachable(error):
    answer = values.dump(Answer(fault=Fault.of(error)), Answer)
    with pytest.raises(Unreachable, match=r"^big: .*No right"):
        answering(answer)(lambda host: host.observe([]))


def test_a_stream_that_is_flooded_is_given_up():
    ended = []

    def flood(stream, _):
        stream.deliver = ended.append
        for _ in range(40):
            stream.forward(Frame(FrameKind.DATA, body=bytes(1 << 20)))

    def subscribe(host):
        host.client.subscribe("server.events")
        return wait_for(lambda: ended)

    assert host_that_answers(flood)(subscribe)[0].kind == FrameKind.CLOSE
