"""Which team files of a project were approved, and each session name that they were approved with.

Each file has an approval of its own. The first one's has the plain names of the original tool.
The index is not signed: it grants nothing, and only says where to look.
"""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

from team.store.files import read_json, write_atomic
from team.store.paths import FILE_IN_ROOT, Place, short_hash
from team.store.shapes import validator_for

Index = dict[str, list[str]]  # by a file's path from the root, its sessions, the latest last
_INDEX = "files.json"


def read(place: Place, store: Path | None = None) -> Index:
    store = store or place.approval_store()
    with suppress(OSError, ValueError):
        stored: Index = read_json(store / _INDEX)
        if stored and validator_for(Index)(stored) is None:
            return stored
    return {_name(place) if _is_first(place, store) else FILE_IN_ROOT: []}


def suffix(place: Place, store: Path | None = None) -> str:
    """What sets the names of this file's records apart. The project's first file has none."""
    is_first = _name(place) == next(iter(read(place, store)))
    return "" if is_first else f"-{short_hash(_name(place))}"


def sessions(place: Place) -> list[str]:
    """This file's session names, the latest first, without those that another file has now."""
    files = read(place)
    own = files.pop(_name(place), [])
    taken = {names[-1] for names in files.values() if names}
    return [name for name in reversed(own) if name not in taken]


def file_with(place: Place, session: str) -> Place:
    """The project's file that was approved with `session`: `place` itself, unless it is another."""
    files = read(place)
    owners = [name for name, sessions in files.items() if sessions[-1:] == [session]]
    if not owners or _name(place) in owners:
        return place
    return place._replace(file=place.root / owners[0])


def add(place: Place, store: Path, names: list[str]) -> None:
    files = read(place, store)
    earlier = [name for name in files.get(_name(place), []) if name not in names]
    files[_name(place)] = [*earlier, *dict.fromkeys(names)]
    write_atomic(store / _INDEX, json.dumps(files, indent=2) + "\n")


@cache
def _name(place: Place) -> str:
    return str(place.file.relative_to(place.root))


def _is_first(place: Place, store: Path) -> bool:
    """Without an index, a record is the usual file's, unless it holds only this one's text."""
    usual = place.root / FILE_IN_ROOT
    if place.file == usual or not usual.exists():
        return True
    with suppress(OSError, ValueError, LookupError, TypeError):
        text = read_json(store / "approval.json")["file"]
        holders = [file for file in (usual, place.file) if file.read_bytes().decode() == text]
        return holders == [place.file]
    return False
