"""Make one call on a far host: never late, never twice, and with its answer checked.

An effect carries a deadline on the far clock, which every answer tells. The far end refuses one
that a cut link has held back. If an effect raises `Unreachable`, it may or may not have happened,
but its deadline has passed, so it will not begin later.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from team.errors import TeamError, as_team_error
from team.host import far
from team.host.far import link, values
from team.host.far.calls import (
    KEYS,
    LATE,
    ONE_EACH,
    QUESTIONS,
    SOME_OF,
    Answer,
    FarCall,
    signature,
)
from team.host.far.channel import ENDED, SILENT, Channel, Stream
from team.host.far.wire import Frame, FrameKind, Garbled
from team.host.multiplexer import Failure, Unreachable
from team.host.protocol import Observation
from team.text import excerpt

KEY_SECONDS = 2  # from the last answer, which is the reading that the key was chosen by
EFFECT_SECONDS = 5
_SLOWEST_BYTES_PER_SECOND = 100_000
_FRESH_SECONDS = 1
# For a far end that lives, but whose call hangs.
_QUESTION_LIMIT_SECONDS, _EFFECT_LIMIT_SECONDS = 60, 2 * 3600

_links: dict[Path, link.Link] = {}  # one for each host, however often the project is loaded
_linking = Lock()


class _Clock(NamedTuple):
    """The far clock, as the last answer told it."""

    channel: Channel
    far: float
    heard_at: float


class Client:
    """Calls one far host."""

    def __init__(self, destination: link.Destination) -> None:
        self.destination = destination
        self._clock: _Clock | None = None

    def disconnect(self) -> None:
        """End this process's channel, and forget why the last attempt failed."""
        if known := _links.pop(self._key, None):
            known.close()

    @cached_property
    def _key(self) -> Path:
        return self.destination.socket

    def _channel(self) -> Channel:
        with _linking:
            if (known := _links.get(self._key)) is None or known.is_closed:
                known = _links[self._key] = _new_link(self.destination)
        return known.channel()

    def __call__(self, call: str, *given: Any, **named: Any) -> Any:
        hints = signature(call).parameters
        arguments = dict(zip(hints, given, strict=False)) | named
        items: Any = arguments.get(next(iter(hints), ""))
        try:
            value = (self._ask if call in QUESTIONS else self._act)(call, arguments)
        except TeamError as error:
            if error.reason == LATE and call in KEYS:  # so the keyboard reads the screen again
                return [Failure("the link held its key back for too long")] * len(items)
            raise
        answers = value.seats if isinstance(value, Observation) else value
        if call in ONE_EACH and len(answers) != len(items):
            raise self._garbled(Garbled("the wrong number of answers"))
        if call in SOME_OF and not set(answers) <= set(items):
            raise self._garbled(Garbled("an answer that was not asked for"))
        return value

    def subscribe(self, call: str) -> Stream:
        """A call that sends until its stream is closed."""
        return self._channel().open(self._request(FrameKind.OPEN, call, {}))

    @contextmanager
    def during(self, call: str, *given: Any) -> Iterator[None]:
        """An effect that lasts for the block, or until the link ends."""
        arguments = dict(zip(signature(call).parameters, given, strict=True))
        channel, now, _ = self._clock_for(call)
        stream = channel.open(self._request(FrameKind.OPEN, call, arguments, now + EFFECT_SECONDS))
        try:
            frame = stream.next_frame(_QUESTION_LIMIT_SECONDS)
            if frame is None or frame.is_last:
                self._value_in(frame, call, channel)
            yield
        finally:
            stream.close()

    def _ask(self, call: str, arguments: dict[str, Any]) -> Any:
        request = self._request(FrameKind.ASK, call, arguments)
        for _ in range(2):  # the watch may end while we borrow its channel
            channel = self._channel()
            frame = _exchange(channel, request, _QUESTION_LIMIT_SECONDS)
            if not (channel.cause == ENDED and frame and frame.kind == FrameKind.LOST):
                break
        try:
            return self._value_in(frame, call, channel)
        except (TeamError, OSError) as error:  # any other kind would end a look at all hosts
            failure = as_team_error(error)
            raise Unreachable(failure.reason, failure.message, failure.repair) from None

    def _act(self, call: str, arguments: dict[str, Any]) -> Any:
        seconds: float = KEY_SECONDS if call in KEYS else EFFECT_SECONDS
        seconds += (
            len(self._request(FrameKind.OPEN, call, arguments).body) / _SLOWEST_BYTES_PER_SECOND
        )
        channel, told, heard_at = self._clock_for(call)
        request = self._request(FrameKind.OPEN, call, arguments, told + seconds)
        frame = _exchange(channel, request, _EFFECT_LIMIT_SECONDS)
        if frame is None or frame.kind == FrameKind.LOST:
            time.sleep(max(0, heard_at + seconds - time.monotonic()))
            lost = link.lost(self.destination.name, channel.cause or SILENT)
            cause = f"{lost.message}, so it is not known whether the last step was done there"
            raise Unreachable(lost.reason, cause, lost.repair)
        return self._value_in(frame, call, channel)

    def _clock_for(self, call: str) -> _Clock:
        """A key is as late as the screen that it was chosen by, so it never gets a newer clock."""
        clock = self._clock
        if clock and call in KEYS:
            if clock.channel.cause:
                raise Unreachable(LATE, "the link was lost since the screen was read")
            return clock
        if not clock or clock.channel.cause or time.monotonic() > clock.heard_at + _FRESH_SECONDS:
            self._ask("server.ping", {})
        assert self._clock
        return self._clock

    def _request(
        self, kind: FrameKind, call: str, arguments: dict[str, Any], deadline: float | None = None
    ) -> Frame:
        hints = signature(call).parameters
        written = {name: values.write(value, hints[name]) for name, value in arguments.items()}
        try:
            return Frame.of(kind, values.dump(FarCall(call, written, deadline), FarCall))
        except Garbled as error:
            raise Unreachable("host", f"{self.destination.name} can't be sent {error}") from None

    def _value_in(self, frame: Frame | None, call: str, channel: Channel) -> Any:
        name = self.destination.name
        try:
            if frame is None or frame.kind == FrameKind.LOST:
                cause = excerpt(frame.data.decode(errors="replace")) if frame else SILENT
                raise link.lost(name, cause)
            answer: Answer = values.load(frame.data, Answer)
            self._clock = _Clock(channel, frame.at, time.monotonic())
            if answer.fault:
                raise answer.fault.error(f"{name}: ")
            return values.read(answer.value, signature(call).result)
        except Garbled as error:
            raise self._garbled(error) from None

    def _garbled(self, error: Garbled) -> Unreachable:
        return Unreachable("host", f"{self.destination.name} sent {error}")


def drop_borrowed() -> None:
    """For whoever ends the watch: its channels may look open for a moment, and lose an effect."""
    for each in list(_links.values()):
        if each.is_borrowed:
            each.close()


def _new_link(destination: link.Destination) -> link.Link:
    if not far.is_holder:
        return link.Link(destination)

    from team.host.far.held_link import HeldLink

    return HeldLink(destination)


def _exchange(channel: Channel, request: Frame, seconds: float) -> Frame | None:
    stream = channel.open(request)
    try:
        return stream.next_frame(seconds)
    finally:
        stream.close()
