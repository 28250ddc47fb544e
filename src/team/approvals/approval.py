"""The approval store: the signed copy of a project's team file, and whether it still verifies."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from team.approvals import index, key
from team.approvals.record import (
    ApprovalRecord,
    PinnedCheck,
    decode,
    derived_values,
    encode,
    malformation,
    signed_bytes,
)
from team.errors import Refused, Repair, TeamCommand, Unreadable
from team.roster.load import InvalidFile
from team.roster.model import Team
from team.screens.additions import Overrides
from team.store import locks
from team.store.files import read_json, write_atomic
from team.store.paths import Place, key_folder
from team.text import timestamp

NEVER_APPROVED = "the file was never approved on this machine"


class _Paths(NamedTuple):
    """Where one team file's approval is kept."""

    record: Path
    next_record: Path  # waits here while the counter moves, so that a crash loses neither
    counter: Path
    copy: Path  # for the owner to read


class ApprovalStatus(NamedTuple):
    """Whether a team file's approval verifies, and if not, why."""

    kind: Literal["verified", "none", "legacy", "refused"]
    problem: str | None = None  # the whole refusal, with its repair
    record: ApprovalRecord | None = None  # only when verified
    fingerprint: str | None = None  # of the key that verified it


class SeatIdentity(NamedTuple):
    """A seat as its commit signature names it."""

    display: str
    role: str
    model: str
    version: str


def _paths(place: Place, project: str | None = None) -> _Paths:
    store = place.approval_store(project)
    suffix = index.suffix(place, store)
    return _Paths(
        store / f"approval{suffix}.json",
        store / f"approval{suffix}.next.json",
        key_folder() / "generations" / f"{place.id}{suffix}.json",
        store / f"approved{suffix}.yaml",
    )


def path_of(place: Place) -> Path:
    return _paths(place).record


def read(place: Place) -> ApprovalStatus:
    paths = _paths(place)
    for path in (paths.record, paths.next_record):
        if (status := _judge(path, place, paths.counter)).kind == "verified":
            return status
    return _judge(paths.record, place, paths.counter)  # a writer may have finished meanwhile


def _judge(path: Path, place: Place, counter_path: Path) -> ApprovalStatus:
    try:
        stored = read_json(path)
    except (FileNotFoundError, NotADirectoryError):
        return ApprovalStatus("none", f"{NEVER_APPROVED}: run `team approve`")
    except OSError as error:
        return _refused(f"the approval {path} can't be read ({error.strerror})")
    except ValueError:
        return _refused(f"the approval {path} is malformed (it is not JSON)")
    if isinstance(stored, dict) and stored.get("format") == 1:
        return ApprovalStatus(
            "legacy", "approved before records were signed: run `team approve` once"
        )
    if fault := malformation(stored):
        return _refused(f"the approval {path} is malformed ({fault})")
    try:
        return _verify(stored, place, counter_path)
    except key.DamagedKey as error:
        return ApprovalStatus("refused", error.message)
    except TypeError:
        return _refused(f"the approval {path} is malformed (in its ceilings or checks)")


def _verify(stored: Mapping[str, Any], place: Place, counter_path: Path) -> ApprovalStatus:
    if (signer := key.read()) is None:
        return _refused(f"the signing key {key.path()} is missing, so no approval verifies")
    if not signer.has_signed(signed_bytes(stored), stored["signature"]):
        return _refused("the approval's signature does not verify: the record or the key changed")
    if stored["root"] != str(place.root):
        return _refused(f"the approval is for another root, {stored['root']}")
    generation, counter = stored["generation"], _generation_in(counter_path)
    if counter is None:
        return _refused(f"the generation counter {counter_path} is missing or unreadable")
    if generation != counter:
        if generation < counter:
            case = f"below the counter ({counter}): a replayed record, or an interrupted approval"
        else:
            case = f"above the counter ({counter}): the counter was rolled back"
        return _refused(f"the approval's generation ({generation}) is {case}")
    return ApprovalStatus("verified", None, decode(stored), signer.fingerprint)


def _refused(cause: str) -> ApprovalStatus:
    return ApprovalStatus("refused", f"{cause}; check the file, then run `team approve`")


def _generation_in(path: Path) -> int | None:
    try:
        generation = read_json(path)["generation"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return generation if type(generation) is int and generation > 0 else None


def next_generation(place: Place) -> int:
    paths = _paths(place)
    return (_generation_in(paths.counter) or _generation_in(paths.record) or 0) + 1


def overrides_in_force(status: ApprovalStatus) -> Overrides | None:
    """The approved overrides, as `agents.profiles.load` takes them. None if there are none."""
    if status.record is None or status.record.overrides is None:
        return None

    from team.approvals import overrides

    return overrides.parse(status.record.overrides)


def approved_identities(place: Place) -> list[SeatIdentity]:
    """Every seat that this project was ever approved with, so that old signatures stay valid."""
    path = place.approval_store() / "ledger.json"
    try:
        entries = read_json(path)
        if isinstance(entries, list):
            return [_identity(entry) for entry in entries]
        cause = "it is not a list"
    except FileNotFoundError:
        return []
    except OSError as error:
        cause = str(error.strerror)
    except (ValueError, LookupError, TypeError):
        cause = "it is not a JSON list of seats"
    repair = Repair("mend it, or move it aside and run `{}`", TeamCommand("approve"))
    raise Unreadable("ledger", f"the ledger {path} can't be read: {cause}", repair)


def _identity(entry: Mapping[str, Any]) -> SeatIdentity:
    identity = SeatIdentity._make(entry[name] for name in SeatIdentity._fields)
    if not all(isinstance(value, str) for value in identity):
        raise TypeError("a field is not text")
    return identity


def sign(
    place: Place, text: str, team: Team, checks: Mapping[str, PinnedCheck], overrides: str | None
) -> ApprovalStatus:
    """Approve `text`, which `team` was parsed from."""
    with _lock(place):
        key.read()  # a damaged one refuses before anything is written
        sessions = [*_approved_session(place), team.session]
        index.add(place, place.approval_store(team.project), sessions)
        generation = next_generation(place)
        seats = {name: derived_values(seat) for name, seat in team.seats.items() if team.derived}
        record = ApprovalRecord(
            timestamp(), text, team.limits, checks, overrides, generation, team.derived, seats
        )
        return _write(place, record, team)


def _approved_session(place: Place) -> list[str]:
    """For a record from before the index."""
    with suppress(InvalidFile):
        if record := read(place).record:
            return [record.team(place).session]
    return []


def set_stopped(place: Place, seat: str, stopped: bool) -> None:
    """Sign one seat's `stopped` mark. It is made in the signed copy, so no other edit gets in."""
    from team.roster import edit

    with _lock(place):
        status = read(place)
        if (record := status.record) is None:
            raise Refused("approval", str(status.problem), TeamCommand("approve"))
        if (text := edit.set_stopped(record.file, place, seat, stopped)) != record.file:
            amended = record._replace(file=text, generation=record.generation + 1)
            _write(place, amended, amended.team(place))


def folders(place: Place) -> tuple[Path, Path]:
    """The folders that signing writes to."""
    paths = _paths(place)
    return paths.record.parent, paths.counter.parent


def _lock(place: Place) -> AbstractContextManager[None]:
    return locks.hold(locks.lock_path(place, "approval"), "this project's approval")


def _write(place: Place, record: ApprovalRecord, team: Team) -> ApprovalStatus:
    paths = _paths(place, team.project)
    current = (SeatIdentity(s.display, s.role, s.model, s.version) for s in team.seats.values())
    ledger = [
        identity._asdict() for identity in dict.fromkeys([*approved_identities(place), *current])
    ]
    signer = key.read_or_make()
    if _judge(paths.next_record, place, paths.counter).kind == "verified":
        paths.next_record.replace(paths.record)  # finish an interrupted approval first
    write_atomic(paths.next_record, encode(record, team, place.root, signer))
    write_atomic(paths.record.with_name("ledger.json"), json.dumps(ledger, indent=2) + "\n")
    counter = {"format": 1, "generation": record.generation, "at": timestamp()}
    write_atomic(paths.counter, json.dumps(counter, indent=2) + "\n")
    paths.next_record.replace(paths.record)
    write_atomic(paths.copy, record.file)
    return ApprovalStatus("verified", None, record, signer.fingerprint)
