"""Whether a message is signed as the team file asks, and what is wrong if it is not."""

import glob
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from team.agents import profiles
from team.approvals.approval import SeatIdentity
from team.roster.model import ANY_VERSION, SIGNATURE_FIELD, Seat, Signature
from team.signatures.spelling import plain

_VERSION_MARK, _VERSION = "\0", r"\d+(?:\.\d+)*"  # no team file can hold the mark
_PLACES = {"last-line": "the last line", "anywhere": "a line of its own"}
_PROSE = (
    "the signature shares its paragraph with prose "
    "(git reads no trailer there: put a blank line before it)"
)
_UNKNOWN_SEAT = "a signature no seat of this team has had: check its model, version and role"


class Violation(NamedTuple):
    """What is wrong with a message's signature."""

    kind: str
    message: str
    line: int | None = None
    text: str | None = None


class SignatureRule:
    """The signatures that these seats may write, and where in a message they must stand."""

    def __init__(self, signature: Signature, seats: Iterable[Seat | SeatIdentity]) -> None:
        self._template, self._position = signature.template.rstrip(), signature.position
        signers = [seat._asdict() for seat in seats]
        self._valid = {plain(line) for fields in signers for line in signature.lines(fields)}
        self._open = {
            re.escape(plain(line)).replace(_VERSION_MARK, _VERSION)
            for fields in signers
            if fields["version"] == ANY_VERSION
            for line in _of_any_model(signature, fields)
        }
        fixed_parts = re.split(SIGNATURE_FIELD, plain(self._template))[::2]
        self._shape = "?*".join(map(glob.escape, fixed_parts))
        self._fixed_text = max(fixed_parts, key=len).rstrip()  # what any signature has in it
        self._is_signed = lru_cache(self._has_signature)  # most commits have the same few trailers

    def accepts(self, line: str) -> bool:
        """Whether a line is one of these seats' signatures."""
        if (line := plain(line)) in self._valid:
            return True
        return self._fixed_text in line and any(re.fullmatch(each, line) for each in self._open)

    def violation(self, message: str, trailers: str | None = None) -> Violation | None:
        """What is wrong with a right-trimmed message. Only a commit has `trailers`, from git."""
        if self._is_signed(self._place(message, trailers)):
            return None
        of_trailer = "the last paragraph" if trailers is None else "the final trailer block"
        place = _PLACES.get(self._position, of_trailer)
        message = plain(message)
        lines = []  # from the last, since that is where a signature is likeliest
        if self._fixed_text in message:
            lines = list(enumerate(message.split("\n"), 1))[::-1]
        for number, line in lines:
            if self.accepts(line):
                if self._is_among_prose(line, message, trailers):
                    return Violation("prose", _PROSE, number, line)
                return Violation("misplaced", f"the signature is not in {place}", number, line)
        for number, line in lines:
            if fnmatchcase(line, self._shape):
                return Violation("unknown-seat", _UNKNOWN_SEAT, number, line)
        return Violation("unsigned", f'no signature: expected "{self._template}" in {place}')

    def _has_signature(self, text: str) -> bool:
        return any(map(self.accepts, plain(text).split("\n")))

    def _place(self, message: str, trailers: str | None) -> str:
        if self._position == "trailer":
            return _last_paragraph(message) if trailers is None else trailers
        return message if self._position == "anywhere" else message.rstrip().rpartition("\n")[2]

    def _is_among_prose(self, line: str, message: str, trailers: str | None) -> bool:
        if self._position != "trailer" or trailers is None:
            return False
        paragraph = _last_paragraph(message).split("\n")
        return line in paragraph and not all(re.match(r"[A-Za-z0-9-]+: ", p) for p in paragraph)


def _of_any_model(signature: Signature, fields: dict[str, str]) -> Iterator[str]:
    """A seat whose file leaves its model open signs with the one that its CLI chose."""
    has_own_display = fields["display"] != fields["model"]
    for family in profiles.families_meant_by(fields["model"]):
        display = fields["display"] if has_own_display else f"{family} {_VERSION_MARK}"
        running = {"model": family, "version": _VERSION_MARK, "display": display}
        yield from signature.lines(fields | running)


def _last_paragraph(message: str) -> str:
    return message.rstrip().rpartition("\n\n")[2]
