"""Write JSON in one canonical form, and parse it strictly."""

import hashlib
import json
from itertools import accumulate
from typing import Any

MAX_NESTING = 128
TOO_DEEP = f"nested deeper than {MAX_NESTING}"
MAX_DIGITS = 20_000  # the time to read or write an integer grows with the square of its length
TOO_LONG = f"an integer of more than {MAX_DIGITS} digits"
_NO_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'[]{}"')

Record = dict[str, Any]

canon = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


class Malformed(ValueError):
    """Not strict JSON. The message never quotes the input."""

    classification = "malformed-json"


class PastCap(Malformed):
    """The JSON is nested too deeply, or holds too long a number."""

    classification = "cap-exceeded"


def digest_of(value: object) -> str:
    return hashlib.sha256(canon(value).encode()).hexdigest()


def parse(data: bytes) -> Any:
    """Parse strict JSON.

    Refuses a byte-order mark, a repeated key, NaN, Infinity and what is past a cap.
    """
    try:
        text = data.decode().strip(" \t\r\n")
        if data.count(b"{") + data.count(b"[") > MAX_NESTING and _nesting(data) > MAX_NESTING:
            raise PastCap(TOO_DEEP)
        value, end = _decode(text)
    except UnicodeDecodeError:
        raise Malformed("not UTF-8") from None
    except json.JSONDecodeError as error:
        raise Malformed(f"not JSON at character {error.pos}") from None
    except Malformed:
        raise
    except ValueError:  # Python's own limit on digits, which `bulk_reading` sets
        raise PastCap(TOO_LONG) from None
    if end < len(text):
        raise Malformed(f"not JSON at character {end}")
    return value


def _nesting(data: bytes) -> int:
    """With the escapes gone, each quote opens or closes a string, whose brackets don't count."""
    marks = data.replace(rb"\\", b"").replace(rb"\"", b"").translate(None, _NO_STRUCTURE)
    brackets = b"".join(marks.split(b'"')[::2])
    return max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise Malformed("a key is repeated")
    return record


def _refuse(constant: str) -> None:
    raise Malformed(f"{constant} is not JSON")


_decode = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=_refuse).raw_decode
