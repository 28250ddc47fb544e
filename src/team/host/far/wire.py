"""The frames that a channel carries. Whatever arrives is bounded before it is looked at."""

import math
import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

MOST_BYTES = 16 << 20  # of one frame's data, before and after it is compressed

_HEADER = struct.Struct("!B?QdI")
_WORTH_COMPRESSING = 1024


class Garbled(Exception):
    """The other side has sent what the protocol does not allow."""


class FrameKind(IntEnum):
    BEAT = 0  # a sign of life, on no stream
    OPEN = 1
    ASK = 2  # opens a stream that is given up as soon as the link goes quiet
    DATA = 3
    CLOSE = 4
    LOST = 5  # closes a stream that could not be carried. Its data is the cause


class Frame(NamedTuple):
    """One message on one stream."""

    kind: FrameKind
    is_compressed: bool = False
    stream: int = 0
    at: float = 0  # the far end's clock, in its answers
    body: bytes = b""

    @staticmethod
    def of(kind: FrameKind, data: bytes = b"", at: float = 0) -> "Frame":
        if len(data) > MOST_BYTES:
            raise Garbled(f"a message of more than {MOST_BYTES >> 20} MB")
        body = zlib.compress(data, 1) if len(data) >= _WORTH_COMPRESSING else data
        pays = len(body) < len(data)
        return Frame(kind, pays, 0, at, body if pays else data)

    @property
    def data(self) -> bytes:
        if not self.is_compressed:
            return self.body
        inflater = zlib.decompressobj()
        try:
            data = inflater.decompress(self.body, MOST_BYTES + 1)
        except zlib.error:
            raise Garbled("data that can't be decompressed") from None
        if len(data) > MOST_BYTES or not inflater.eof:
            raise Garbled("compressed data that is too long or cut short")
        return data

    @property
    def is_last(self) -> bool:
        return self.kind in (FrameKind.CLOSE, FrameKind.LOST)

    @property
    def size(self) -> int:
        return _HEADER.size + len(self.body)

    def packed(self) -> bytes:
        return _HEADER.pack(*self[:-1], len(self.body)) + self.body


def take_frame(unread: bytearray) -> Frame | None:
    """Remove the first frame from `unread`. None until all of it has arrived."""
    if len(unread) < _HEADER.size:
        return None
    kind, is_compressed, stream, at, length = _HEADER.unpack_from(unread)
    if kind >= len(FrameKind) or length > MOST_BYTES or not math.isfinite(at):
        raise Garbled("something that is no frame")
    if len(unread) < (end := _HEADER.size + length):
        return None
    body = bytes(unread[_HEADER.size : end])
    del unread[:end]
    return Frame(FrameKind(kind), is_compressed, stream, at, body)
