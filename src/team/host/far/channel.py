"""Many streams over one pair of pipes, with a heartbeat.

Two threads serve a channel, so sending never blocks and no stream waits for another.
"""

import os
import selectors
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import NamedTuple

from team.host.far.wire import MOST_BYTES, Frame, FrameKind, Garbled, take_frame

SILENT = "did not answer"
ENDED = "closed the link"

_MOST_STREAMS = 4096
_MOST_UNREAD_BYTES = 2 * MOST_BYTES  # on one stream
_FRAME_OVERHEAD = 200  # what a waiting frame takes in memory beside its body


class Pace(NamedTuple):
    """One side's timing, in seconds."""

    beat: float  # between two signs of life that it sends
    quiet: float  # of silence, after which questions are given up
    dead: float  # of silence, after which the channel is


ASKING = Pace(beat=2, quiet=2.4, dead=8)
SERVING = Pace(beat=0.4, quiet=30, dead=30)


class Stream:
    """One conversation on a channel: a call, or a subscription."""

    def __init__(self, channel: "Channel", number: int, *, is_question: bool = False) -> None:
        self.number, self.is_question = number, is_question
        self.deliver: Callable[[Frame], object] = self._keep  # runs on the channel's thread
        self._channel = channel
        self._inbox: SimpleQueue[Frame] = SimpleQueue()
        self._kept_bytes = self._taken_bytes = 0
        self._last: Frame | None = None

    def send(self, data: bytes) -> None:
        self.forward(Frame.of(FrameKind.DATA, data))

    def receive(self) -> bytes | None:
        """The next piece that the other side has sent. None once the stream has ended."""
        frame = self.next_frame()
        return frame.data if frame and not frame.is_last else None

    def close(self) -> None:
        self.forward(Frame(FrameKind.CLOSE))
        self._inbox.put(Frame(FrameKind.CLOSE))

    def forward(self, frame: Frame) -> None:
        """Send `frame` on this stream, unless it has ended."""
        streams = self._channel.streams
        if streams.pop(self.number, None) if frame.is_last else self.number in streams:
            self._channel.send(frame._replace(stream=self.number))

    def next_frame(self, seconds: float | None = None) -> Frame | None:
        """None if nothing comes in time. The frame that ends the stream is given again."""
        if self._last:
            return self._last
        try:
            frame = self._inbox.get(timeout=seconds)
        except Empty:
            return None
        self._taken_bytes += frame.size + _FRAME_OVERHEAD
        self._last = frame if frame.is_last else None
        return frame

    def lose(self, cause: str) -> None:
        self.forward(Frame(FrameKind.CLOSE))
        self.deliver(Frame.of(FrameKind.LOST, cause.encode()))

    def _keep(self, frame: Frame) -> None:
        self._inbox.put(frame)
        self._kept_bytes += frame.size + _FRAME_OVERHEAD
        if self._kept_bytes - self._taken_bytes > _MOST_UNREAD_BYTES and not frame.is_last:
            self.lose("sent more than could be read")


Accept = Callable[[Stream, Frame], object]  # is given a stream that the other side has opened


class Channel:
    """One side of a link. It owns its two descriptors, and closes them when it ends."""

    def __init__(self, reading: int, writing: int, pace: Pace, accept: Accept | None = None):
        self.streams: dict[int, Stream] = {}
        self.has_ended = Event()
        self.cause = ""  # why it has ended, or is quiet
        self._pace, self._accept = pace, accept
        self._outbox: SimpleQueue[Frame | None] = SimpleQueue()
        self._lock = Lock()  # so that no stream opens just as the others are given up
        Thread(target=self._write, args=(writing,), daemon=True).start()
        Thread(target=self._read, args=(reading,), daemon=True).start()

    def open(self, first: Frame, deliver: Callable[[Frame], object] | None = None) -> Stream:
        """A new stream. Nothing is sent into a link that is known to be silent."""
        stream = Stream(
            self, int.from_bytes(os.urandom(8)), is_question=first.kind == FrameKind.ASK
        )
        stream.deliver = deliver or stream.deliver
        with self._lock:
            if not (cause := self.cause):
                self.streams[stream.number] = stream
                stream.forward(first)
        if cause:
            stream.lose(cause)
        return stream

    def send(self, frame: Frame) -> None:
        self._outbox.put(frame)

    def close(self, cause: str = ENDED) -> None:
        with self._lock:
            if self.has_ended.is_set():
                return
            self.cause = cause
            self.has_ended.set()
        for stream in list(self.streams.values()):
            stream.lose(cause)
        self._outbox.put(None)

    def _write(self, pipe: int) -> None:
        with suppress(OSError), open(pipe, "wb") as output:
            while True:
                try:
                    frame = self._outbox.get(timeout=self._pace.beat)
                except Empty:
                    frame = Frame(FrameKind.BEAT)
                if frame is None:
                    return
                output.write(frame.packed())
                output.flush()

    def _read(self, pipe: int) -> None:
        cause = ENDED
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(pipe, selectors.EVENT_READ)
                unread = bytearray()
                while self._hears(selector) and (piece := os.read(pipe, 1 << 18)):
                    unread += piece
                    while frame := take_frame(unread):
                        self._dispatch(frame)
        except Garbled as error:
            cause = f"sent {error}"
        except OSError:
            pass
        finally:
            self.close(cause)
            os.close(pipe)

    def _hears(self, selector: selectors.BaseSelector) -> bool:
        """Wait for input. The pipe is the judge, so a pause of our own is no silence."""
        _, quiet, dead = self._pace
        if not (selector.select(quiet) or selector.select(0)):
            self._set_cause(SILENT)
            for stream in list(self.streams.values()):
                if stream.is_question:
                    stream.lose(SILENT)
            if not selector.select(dead - quiet):
                self.close(SILENT)
            self._set_cause("")
        return not self.has_ended.is_set()

    def _set_cause(self, cause: str) -> None:
        with self._lock:
            if not self.has_ended.is_set():
                self.cause = cause

    def _dispatch(self, frame: Frame) -> None:
        if frame.kind in (FrameKind.OPEN, FrameKind.ASK):
            is_room = frame.stream not in self.streams and len(self.streams) < _MOST_STREAMS
            if not (self._accept and is_room):
                raise Garbled("a request that it may not make")
            opened = self.streams[frame.stream] = Stream(self, frame.stream)
            self._accept(opened, frame)
        elif frame.kind != FrameKind.BEAT:
            find = self.streams.pop if frame.is_last else self.streams.get
            if stream := find(frame.stream, None):
                stream.deliver(frame)


def join(stream: Stream, first: Frame, channel: Channel) -> None:
    """Carry `stream`, which began with `first`, onward over `channel`. Its data is never read."""
    stream.deliver = channel.open(first, stream.forward).forward
