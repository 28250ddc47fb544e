"""`approval.json`: what the owner approved, and the bytes that the signature covers."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from team.approvals import changes
from team.approvals.key import ApprovalKey
from team.roster.load import parse
from team.roster.model import Derived, Limits, Seat, Team
from team.store.paths import Place

_APPROVAL = ("format", "approvedAt", "root", "fingerprints", "ceilings", "checks", "overrides")
_TYPES: Mapping[str, tuple[type, ...]] = {
    "format": (int,),
    "approvedAt": (str,),
    "root": (str,),
    "fingerprints": (dict,),
    "ceilings": (dict,),
    "checks": (dict, type(None)),
    "overrides": (str, type(None)),
    "derived": (dict, type(None)),
    "file": (str,),
    "generation": (int,),
    "signature": (str,),
}
# What format 2 may work out for a seat, and another version of `team` might work out otherwise.
_DERIVED_FOR_SEAT = ("launch", "vendor", "model", "version", "display", "account", "role", "label")


class PinnedCheck(NamedTuple):
    """A budget account's command, pinned to the file that it named at approval."""

    command: str
    path: str
    hash: str


class ApprovalRecord(NamedTuple):
    """What one approval covers."""

    approved_at: str
    file: str  # the team file's whole text
    ceilings: Limits
    checks: Mapping[str, PinnedCheck]  # by account
    overrides: str | None  # the text of overrides.yaml
    generation: int
    derived: Derived | None = None
    seats: Mapping[str, Mapping[str, Any]] = {}  # each one's `derived_values`, in format 2

    def team(self, place: Place) -> Team:
        return self.as_signed(parse(self.file, place, self.derived))

    def as_signed(self, team: Team) -> Team:
        """`team`, parsed from `file`, with its seats as signed. The same object if none moved."""
        moved = {
            name: seat._replace(**signed)
            for name, signed in self.seats.items()
            if (seat := team.seats.get(name)) and derived_values(seat) != signed
        }
        return team._replace(seats={**team.seats, **moved}) if moved else team


def derived_values(seat: Seat) -> dict[str, Any]:
    return {key: getattr(seat, key) for key in _DERIVED_FOR_SEAT}


def malformation(stored: Any) -> str | None:
    if not isinstance(stored, dict):
        return "it is not a JSON object"
    if unknown := stored.keys() - _TYPES.keys():
        return f'it has the unknown field "{min(unknown)[:40]}"'
    for name, types in _TYPES.items():
        if type(stored.get(name)) not in types:
            return f'its field "{name}" is missing or of the wrong type'
    return None if stored["format"] == 2 else f"its format is {stored['format']}, not 2"


def signed_bytes(stored: Mapping[str, Any]) -> bytes:
    approval = {name: stored.get(name) for name in _APPROVAL}
    if "derived" in stored:
        approval["derived"] = stored["derived"]
    payload = {"approval": approval, "file": stored["file"], "generation": stored["generation"]}
    return b"team-approval-v1\n" + _canonical(payload)


def decode(stored: Mapping[str, Any]) -> ApprovalRecord:
    """Build a record from its stored JSON.

    Raises TypeError if a part has other fields than ours.
    """
    derived = dict(stored.get("derived") or {})
    seats = derived.pop("seats", {})
    return ApprovalRecord(
        stored["approvedAt"],
        stored["file"],
        Limits(**stored["ceilings"]),
        {account: PinnedCheck(**check) for account, check in (stored.get("checks") or {}).items()},
        stored.get("overrides"),
        stored["generation"],
        Derived(**derived) if derived else None,
        seats,
    )


def encode(record: ApprovalRecord, team: Team, root: Path, key: ApprovalKey) -> str:
    # Only the format asks for fingerprints: what changed is always judged from `file`.
    fingerprints = {"sections": _digests(changes.sections(team)), "seats": _digests(team.seats)}
    stored = {
        "format": 2,
        "approvedAt": record.approved_at,
        "root": str(root),
        "fingerprints": fingerprints,
        "ceilings": record.ceilings._asdict(),
        "checks": {account: check._asdict() for account, check in record.checks.items()},
        "overrides": record.overrides,
        "file": record.file,
        "generation": record.generation,
    }
    if record.derived:
        stored["derived"] = record.derived._asdict() | {"seats": record.seats}
    return json.dumps(stored | {"signature": key.sign(signed_bytes(stored))}, indent=2) + "\n"


def _digests(parts: Mapping[str, Any]) -> dict[str, str]:
    return {name: hashlib.sha256(_canonical(part)).hexdigest() for name, part in parts.items()}


def _canonical(value: Any) -> bytes:
    text = json.dumps(
        value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=sorted
    )
    return text.encode(errors="backslashreplace")
