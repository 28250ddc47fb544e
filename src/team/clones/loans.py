"""The folders that `team` has made on far hosts, and the branch that each may move.

A branch is lent to one host at a time. Nothing else that a host sends moves one of the owner's.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from team.errors import Unreadable
from team.store import locks
from team.store.files import read_json, write_atomic
from team.store.paths import Place

_WAIT_SECONDS = 300  # for a first copy of a long history


class Loan(NamedTuple):
    """One folder on one host."""

    branch: str | None  # None for a reviewer's, which moves none
    agreed: str  # the last commit that both sides had for it
    path: str = ""  # empty until it has been made


Loans = dict[str, Loan]  # by the folder's name


def read(place: Place, host: str) -> Loans:
    path = _file(place, host)
    try:
        return {name: Loan(**fields) for name, fields in read_json(path).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        repair = "move it away; each folder's work is then kept under refs/team/hosts/"
        raise Unreadable("clones", f"{path} is damaged", repair) from None


def everywhere(place: Place) -> dict[str, Loans]:
    """By host."""
    hosts = sorted(unquote(path.stem) for path in _folder(place).glob("*.json"))
    return {host: read(place, host) for host in hosts}


def hosts_with(place: Place, name: str) -> dict[str, Loan]:
    return {host: held[name] for host, held in everywhere(place).items() if name in held}


@contextmanager
def lock(place: Place, host: str) -> Iterator[None]:
    """Hold this to write the host's record, or any ref that comes from there."""
    with locks.hold(_lock_path(place, host), f"the clone on {host}", wait=_WAIT_SECONDS):
        yield


def is_locked(place: Place, host: str) -> bool:
    return locks.is_held(_lock_path(place, host))


def save(place: Place, host: str, name: str, loan: Loan | None) -> None:
    """Write one folder's entry, or drop it."""
    before = read(place, host)
    after = {key: each for key, each in (before | {name: loan}).items() if each}
    if not after:
        _file(place, host).unlink(missing_ok=True)
    elif after != before:
        text = json.dumps({key: each._asdict() for key, each in after.items()}, indent=2)
        write_atomic(_file(place, host), text + "\n")


def _lock_path(place: Place, host: str) -> Path:
    return locks.lock_path(place, "clone", host)


def _folder(place: Place) -> Path:
    return place.data_store() / "clones"


def _file(place: Place, host: str) -> Path:
    return _folder(place) / f"{quote(host, safe='')}.json"
