"""The ignored files that `setup` made. They alone may be deleted, and only while unchanged."""

import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from team.store import git
from team.store.files import read_json, write_atomic

Stamps = Mapping[str, str]  # by path within the worktree

# Kept in git's folder for the worktree, which `git clean` spares and a removal takes along.
_FILE = "team-setup.json"


def survey(folder: Path) -> Stamps:
    """Everything ignored in the worktree now."""
    words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = [name.rstrip("/") for name in git.names(folder, *words)]
    stamps = {}
    for name in names:
        with suppress(OSError):  # what can't be surveyed will be rescued
            stamps[name] = _stamp(folder, name)
            if stamps[name] == "folder":
                names += _children(folder, name)
    return stamps


def remember(git_folder: Path, before: Stamps, after: Stamps) -> None:
    made = {name: stamp for name, stamp in after.items() if name not in before}
    write_atomic(git_folder / _FILE, json.dumps(made))


def others(folder: Path, git_folder: Path, ignored: Iterable[str]) -> list[str]:
    """What `setup` did not leave as it is now, among and below `ignored`."""
    try:
        made: Stamps = read_json(git_folder / _FILE)
    except (FileNotFoundError, ValueError):
        made = {}

    def changed(names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if (stamp := _stamp(folder, name)) != made.get(name):
                yield name
            elif stamp == "folder":
                inside = list(changed(_children(folder, name)))
                if inside and f"{name}/.git" in made:
                    yield name  # what is new in a repository is of no use without the rest of it
                else:
                    yield from inside

    return list(changed(ignored))


def _children(folder: Path, name: str) -> list[str]:
    return [f"{name}/{child}" for child in os.listdir(f"{folder}/{name}")]


def _stamp(folder: Path, name: str) -> str:
    facts = os.lstat(f"{folder}/{name}")
    if stat.S_ISDIR(facts.st_mode):
        return "folder"
    return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns}"
