"""The approval store: the signed copy of a project's team file, and whether it still verifies."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from team.approvals import changes, key
from team.approvals.record import Check, Record, decode, encode, malformation, signed_bytes
from team.errors import Refused, Unreadable
from team.roster.load import parse
from team.roster.model import Team
from team.screens.additions import Overrides
from team.store import locks
from team.store.files import read_json, write_atomic
from team.store.paths import Place, key_folder
from team.text import timestamp

__all__ = ["Check", "Record", "Seated", "Standing"]

NEVER_APPROVED = "the file was never approved on this machine: run `team approve`"
_RECORD = "approval.json"
# A record waits here while the counter moves, so that a crash between the two loses neither.
_NEXT_RECORD = "approval.next.json"


class Standing(NamedTuple):
    kind: Literal["verified", "none", "legacy", "refused"]
    problem: str | None = None  # the whole refusal, with its repair
    record: Record | None = None  # only when verified
    fingerprint: str | None = None  # of the key that verified it


class Seated(NamedTuple):
    """What a signature is made of."""

    display: str
    role: str
    model: str
    version: str


def read(place: Place) -> Standing:
    store = place.approval_store()
    if (standing := _judge(store / _RECORD, place)).kind == "verified":
        return standing
    if (interrupted := _judge(store / _NEXT_RECORD, place)).kind == "verified":
        return interrupted
    return _judge(store / _RECORD, place)  # a writer may have finished meanwhile


def _judge(path: Path, place: Place) -> Standing:
    try:
        stored = read_json(path)
    except (FileNotFoundError, NotADirectoryError):
        return Standing("none", NEVER_APPROVED)
    except OSError as error:
        return _refused(f"the approval {path} can't be read ({error.strerror})")
    except ValueError:
        return _refused(f"the approval {path} is malformed (it is not JSON)")
    if isinstance(stored, dict) and stored.get("format") == 1:
        return Standing("legacy", "approved before records were signed: run `team approve` once")
    if fault := malformation(stored):
        return _refused(f"the approval {path} is malformed ({fault})")
    try:
        return _verify(stored, place)
    except key.DamagedKey as error:
        return Standing("refused", error.message)
    except TypeError:
        return _refused(f"the approval {path} is malformed (in its ceilings or checks)")


def _verify(stored: Mapping[str, Any], place: Place) -> Standing:
    if (signer := key.read()) is None:
        return _refused(f"the signing key {key.path()} is missing, so no approval verifies")
    if not signer.has_signed(signed_bytes(stored), stored["signature"]):
        return _refused("the approval's signature does not verify: the record or the key changed")
    if stored["root"] != str(place.root):
        return _refused(f"the approval is for another root, {stored['root']}")
    generation, counter = stored["generation"], _counter(place)
    if counter is None:
        return _refused(f"the generation counter {_counter_path(place)} is missing or unreadable")
    if generation != counter:
        if generation < counter:
            case = f"below the counter ({counter}): a replayed record, or an interrupted approval"
        else:
            case = f"above the counter ({counter}): the counter was rolled back"
        return _refused(f"the approval's generation ({generation}) is {case}")
    return Standing("verified", None, decode(stored), signer.fingerprint)


def _refused(cause: str) -> Standing:
    return Standing("refused", f"{cause}; check the file, then run `team approve`")


def _counter_path(place: Place) -> Path:
    return key_folder() / "generations" / f"{place.id}.json"


def _counter(place: Place) -> int | None:
    return _generation_in(_counter_path(place))


def _generation_in(path: Path) -> int | None:
    try:
        generation = read_json(path)["generation"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return generation if type(generation) is int and generation > 0 else None


def next_generation(place: Place) -> int:
    return (_counter(place) or _generation_in(place.approval_store() / _RECORD) or 0) + 1


def overrides_in_force(standing: Standing) -> Overrides | None:
    """The approved overrides, as `screens.profiles.load` takes them. None if there are none."""
    if standing.record is None or standing.record.overrides is None:
        return None

    from team.approvals import overrides

    return overrides.parse(standing.record.overrides)


def ever_seated(place: Place) -> list[Seated]:
    """Every seat that this project was ever approved with, so that old signatures stay valid."""
    path = place.approval_store() / "ledger.json"
    try:
        entries = read_json(path)
        if isinstance(entries, list):
            return [_seated(entry) for entry in entries]
        cause = "it is not a list"
    except FileNotFoundError:
        return []
    except OSError as error:
        cause = str(error.strerror)
    except (ValueError, LookupError, TypeError):
        cause = "it is not a JSON list of seats"
    repair = "mend it, or move it aside and run `team approve`"
    raise Unreadable("ledger", f"the ledger {path} can't be read: {cause}", repair)


def _seated(entry: Mapping[str, Any]) -> Seated:
    seated = Seated._make(entry[name] for name in Seated._fields)
    if not all(isinstance(value, str) for value in seated):
        raise TypeError("a field is not text")
    return seated


def sign(
    place: Place, text: str, team: Team, checks: Mapping[str, Check], overrides: str | None
) -> Standing:
    """Approve `text`, which `team` was parsed from."""
    with _lock(place):
        record = Record(timestamp(), text, team.limits, checks, overrides, next_generation(place))
        return _write(place, record, team)


def amend(place: Place, text: str) -> None:
    """Carry the `stopped` marks of `text` into the signed copy, if nothing else needs approval.

    `text` itself is not signed: what else was edited in it must show in the owner's next diff.
    """
    from team.roster.edit import set_stopped

    with _lock(place):
        standing = read(place)
        if (record := standing.record) is None:
            raise Refused("approval", str(standing.problem), "team approve")
        team, approved = parse(text, place), parse(record.file, place)
        if others := changes.differences(_unmarked(team), _unmarked(approved)):
            message = f"the file is not the approved one ({'; '.join(others)}): run `team approve`"
            raise Refused("approval", message, "team approve")
        marked = [seat for name, seat in team.seats.items() if seat != approved.seats[name]]
        signed = record.file
        for seat in marked:
            signed = set_stopped(signed, place, seat.name, seat.stopped)
        if marked:
            amended = record._replace(file=signed, generation=record.generation + 1)
            _write(place, amended, parse(signed, place))


def _unmarked(team: Team) -> Team:
    seats = {name: seat._replace(stopped=False) for name, seat in team.seats.items()}
    return team._replace(seats=seats)


def _lock(place: Place) -> AbstractContextManager[None]:
    return locks.hold(locks.lock_path(place, "approval"), "this project's approval")


def _write(place: Place, record: Record, team: Team) -> Standing:
    store = place.approval_store(team.project)
    now_seated = (Seated(s.display, s.role, s.model, s.version) for s in team.seats.values())
    ledger = [seated._asdict() for seated in dict.fromkeys([*ever_seated(place), *now_seated])]
    signer = key.read_or_make()
    if _judge(store / _NEXT_RECORD, place).kind == "verified":
        (store / _NEXT_RECORD).replace(store / _RECORD)  # finish an interrupted approval first
    write_atomic(store / _NEXT_RECORD, encode(record, team, place.root, signer))
    write_atomic(store / "ledger.json", json.dumps(ledger, indent=2) + "\n")
    counter = {"format": 1, "generation": record.generation, "at": timestamp()}
    write_atomic(_counter_path(place), json.dumps(counter, indent=2) + "\n")
    (store / _NEXT_RECORD).replace(store / _RECORD)
    write_atomic(store / "approved.yaml", record.file)
    return Standing("verified", None, record, signer.fingerprint)
