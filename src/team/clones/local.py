"""A far host's side of its clones. It needs only git and the standard library.

A clone's top has no files of the project. It is the main checkout of all its folders, and a CLI
that trusts it trusts them.
"""

import hashlib
import os
import re
import shutil
import tarfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from uuid import uuid4

from team.errors import Refused
from team.host import connect, git
from team.host.clones import (
    PIECE_BYTES,
    TOP,
    CloneId,
    CloneUpdate,
    Folder,
    Gathered,
    Opened,
    Opening,
    Parcel,
    Survey,
)
from team.store import locks
from team.store.files import make_private, write_atomic
from team.store.paths import data_folder, short_hash
from team.text import some
from team.worktrees import checkouts, contents, ports, rescue, setup
from team.worktrees.repository import Repository
from team.worktrees.working_copy import WorkingCopy

_KINDS = ("tasks", "reviews", "seats")
_OWNER = ".git/team-owner"
_READY = "team-ready"  # in a folder's git folder, once its making has ended
_HOME = "refs/remotes/home"
_LOG_BYTES = 64 * 1024
_PARCEL_SECONDS = 3600  # after which one that was cut short is deleted


class LocalClones:
    """The clones of this machine's user."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or data_folder() / "clones"

    def survey(self, clone: CloneId, closely: Sequence[str] | None) -> Survey:
        if not (it := self._clone(clone)).exists:
            return Survey(str(it.top))
        refs = it.refs()
        folders = {
            name: it.examine(name) if closely is None or name in closely else Folder()
            for name in it.folders()
        }
        return Survey(
            str(it.top),
            {ref[5:]: refs[ref] for ref in refs if ref.startswith(("refs/heads/", "refs/tags/"))},
            [refs[ref] for ref in refs if ref.startswith(_HOME)],
            folders,
            it.loose() if closely is None or closely else {},
        )

    def put_piece(self, parcel: str, offset: int, piece: bytes) -> None:
        with open(self._parcel(parcel), "r+b" if offset else "wb") as file:
            file.seek(offset)
            file.write(piece)

    def take_piece(self, parcel: str, offset: int) -> bytes:
        with open(path := self._parcel(parcel), "rb") as file:
            file.seek(offset)
            piece = file.read(PIECE_BYTES)
            if not file.read(1):
                path.unlink()
        return piece

    def receive(self, clone: CloneId, delivery: CloneUpdate) -> None:
        with locks.hold(self._folder / ".lock", "the clones", wait=600):
            if not (it := self._clone(clone)).exists:
                it.make(clone.owner, delivery.object_format)
        with checkouts.lock(it.common):
            if delivery.parcel:
                it.take_pack(self._parcel(delivery.parcel), delivery.shallow)
            for key, value in delivery.identity.items():
                if it.git.run("config", "--local", key).out != value:
                    it.git.read("config", "--local", key, value)
            for branch, commit in delivery.branches.items():
                it.git.read("update-ref", f"{_HOME}/{branch}", commit)
            # This moves it only forward, and only if nobody has it checked out.
            onward = f"{_HOME}/{delivery.base}:refs/heads/{delivery.base}"
            it.git.run("fetch", "--quiet", "--no-auto-gc", "--no-write-fetch-head", ".", onward)

    def pack(self, clone: CloneId, wanted: Sequence[str], held: Sequence[str]) -> Parcel:
        path = self._new_parcel()
        self._clone(clone).git.pack(wanted, held, path)
        return Parcel(path.name, path.stat().st_size)

    def pack_files(self, clone: CloneId, name: str) -> Parcel:
        if not (files := self._clone(clone).unversioned(name)):
            return Parcel("", 0, _seal(files))
        path, seal = self._new_parcel(), _seal(files)
        with tarfile.open(path, "w") as archive:
            for member, source in files.items():
                archive.add(source, member)
        return Parcel(path.name, path.stat().st_size, seal)

    def open(self, clone: CloneId, opening: Opening) -> Opened:
        it = self._clone(clone)
        folder = it.path_of(opening.name)
        with it.lock(opening.name, opening.seconds):
            if not (folder.exists() and (it.copy(opening.name).git_folder / _READY).exists()):
                if failed := it.make_folder(opening):
                    return failed
            elif opening.moves_from and (copy := it.copy(opening.name)).head == opening.moves_from:
                with suppress(Refused):  # its work is in the way, so the seat has to merge
                    copy.on(opening.branch or "").follow(opening.moves_from, opening.tip)
            return Opened(str(folder), it.copy(opening.name).head, ports.variables(folder))

    def gather(self, clone: CloneId, name: str, branch: str) -> Gathered:
        with (it := self._clone(clone)).lock(name):
            return it.copy(name).on(branch).gather()

    def advance(self, clone: CloneId, name: str, tip: str, head: str) -> None:
        with (it := self._clone(clone)).lock(name):
            it.copy(name).advance(tip, head)

    def begin_merge(
        self, clone: CloneId, name: str, ours: str, merged: str, theirs: str, message: str
    ) -> bool:
        with (it := self._clone(clone)).lock(name):
            return it.copy(name).begin_merge(ours, merged, theirs, message)

    def require_unused(self, clone: CloneId, name: str) -> None:
        folder = self._clone(clone).path_of(name)
        if occupants := connect.this_machine().working_in(str(folder)):
            message = f"processes are working in {folder}: {some(occupants)}"
            raise Refused("in-use", message, "leave the folder, or end them")

    def remove(self, clone: CloneId, name: str, seen: Folder, seal: str) -> None:
        self.require_unused(clone, name)
        it = self._clone(clone)
        folder = it.path_of(name)
        if (it.examine(name), _seal(it.unversioned(name))) != (seen, seal):
            raise Refused("changing", f"{folder} changed while it was being removed")
        with it.lock(name), checkouts.lock(it.common):
            it.erase(folder)

    def forget(self, clone: CloneId, branch: str, tip: str) -> None:
        it = self._clone(clone)
        if not checkouts.holding(it.top, branch):
            it.git.read("update-ref", "-d", f"refs/heads/{branch}", tip)
            it.git.read("update-ref", "-d", f"{_HOME}/{branch}")

    def _clone(self, clone: CloneId) -> "_Clone":
        """It is found by its owner, since a project can be renamed."""
        for mark in self._folder.glob(f"*/{_OWNER}"):
            if mark.read_text() == clone.owner:
                return _Clone(mark.parents[1].resolve())
        plain = make_private(self._folder).resolve() / re.sub(r"^\.|[^\w.-]", "_", clone.project)
        return _Clone(plain.with_name(f"{plain.name}-{clone.owner}") if plain.exists() else plain)

    def _parcel(self, name: str) -> Path:
        return make_private(self._folder / ".parcels") / Path(name).name

    def _new_parcel(self) -> Path:
        path = self._parcel(uuid4().hex)
        for other in path.parent.iterdir():
            with suppress(FileNotFoundError):
                if other.stat().st_mtime < time.time() - _PARCEL_SECONDS:
                    other.unlink()
        return path


class _Clone:
    """One project's clone."""

    def __init__(self, top: Path) -> None:
        self.top, self.common = top, top / ".git"
        self.git = Repository(top, self.common)

    @property
    def exists(self) -> bool:
        return (self.top / _OWNER).exists()

    def make(self, owner: str, object_format: str) -> None:
        rescue.erase(draft := checkouts.staging_path(self.top))
        flags = ("--quiet", f"--object-format={object_format}", "--initial-branch=team-no-branch")
        git.read(make_private(draft), "init", *flags)
        git.exclude(draft / ".git", ["**/.agents/send-drops/"])  # or `done` would commit the mail
        write_atomic(draft / _OWNER, owner)
        draft.rename(self.top)

    def take_pack(self, pack: Path, shallow: Sequence[str]) -> None:
        if shallow:
            write_atomic(self.common / "shallow", "".join(f"{commit}\n" for commit in shallow))
        self.git.take_pack(pack)

    def lock(self, name: str, wait: float = 60) -> AbstractContextManager[None]:
        path = self.common / "team-locks" / short_hash(name)
        return locks.hold(path, f"the folder {name}", wait=wait)

    def folders(self) -> dict[str, Path]:
        """By name. A worktree that a seat has made itself is among them."""
        found = {}
        for folder, git_folder in checkouts.linked(self.common).items():
            is_ours = folder.parent.parent == self.top and folder.parent.name in _KINDS
            name = str(folder.relative_to(self.top)) if is_ours else f"others/{git_folder.name}"
            if folder.exists() and checkouts.is_checked_out(git_folder):
                found[name] = folder
        return found

    def path_of(self, name: str) -> Path:
        return self.folders().get(name, self.top / name)

    def copy(self, name: str) -> WorkingCopy:
        return WorkingCopy(self.common, self.path_of(name))

    def refs(self) -> dict[str, str]:
        """The commit that each ref leads to."""
        fields = "--format=%(refname) %(*objecttype) %(*objectname) %(objecttype) %(objectname)"
        rows = map(str.split, self.git.read("for-each-ref", fields).split("\n"))
        return {row[0]: row[2] for row in rows if row[1:2] == ["commit"]}

    def examine(self, name: str) -> Folder:
        with self.lock(name):
            copy = self.copy(name)
            return Folder(copy.head, copy.draft(), copy.staged())

    def loose(self) -> dict[str, str]:
        """Stashes, and what only a reflog, a detached HEAD or some other ref leads to."""
        stashes = self.git.run("rev-list", "--walk-reflogs", "refs/stash", "--").out.split()
        named = ("--not", "--branches", "--tags", f"--glob={_HOME}/*", *stashes)
        lines = self.git.read("rev-list", "--parents", "--all", "--reflog", *named).splitlines()
        rows = [line.split() for line in lines]
        tips = {row[0] for row in rows} - {parent for row in rows for parent in row[1:]}
        for path in self.common.glob("worktrees/*/rebase-*/autostash"):
            stashes.append(path.read_text().strip())
        return dict.fromkeys(sorted(tips), "commit") | dict.fromkeys(stashes, "stash")

    def unversioned(self, name: str) -> dict[str, Path]:
        """What neither a commit nor a draft holds, and a setup has not made."""
        if name == TOP:
            beside = [*self.top.iterdir(), *self.top.glob(".git/lfs")]
            beside += (path for kind in _KINDS for path in self.top.glob(f"{kind}/*"))
            known = {self.common, *self.folders().values(), *(self.top / it for it in _KINDS)}
            return {str(path.relative_to(self.top)): path for path in beside if path not in known}
        copy = self.copy(name)
        found = contents.read(copy.folder)
        names = setup.worth_keeping(copy.folder, copy.git_folder, found.ignored)
        names += [*found.filtered, *found.submodules, *copy.untracked()[1]]
        files = {each.rstrip("/"): copy.folder / each for each in names}
        if (modules := copy.git_folder / "modules").exists():
            files[".git-modules"] = modules
        return {
            each: files[each]
            for each in sorted(files)
            if files.keys().isdisjoint(map(str, Path(each).parents))
        }

    def make_folder(self, opening: Opening) -> Opened | None:
        """Make it, or finish making it. Returns only a failure of its setup."""
        folder = self.path_of(opening.name)
        with checkouts.lock(self.common):
            git_folder = checkouts.git_folder_of(self.common, folder)
            if git_folder and not (folder.exists() and checkouts.is_checked_out(git_folder)):
                self.erase(folder)
            if not folder.exists():
                self.git.read("worktree", "add", "--detach", "--", folder, opening.base)
        copy = self.copy(opening.name)
        log = copy.git_folder / "team-setup.log"
        with setup.noting_disposable(folder, private=False):
            failed = setup.run_lines(opening.setup, folder, opening.seconds, log, opening.variables)
        if failed:
            cause = setup.failure_of(failed, len(opening.setup), opening.seconds)
            printed = log.read_bytes()[-_LOG_BYTES:].decode(errors="replace")
            return Opened(str(folder), copy.head, {}, cause, printed)
        where = ("-B", opening.branch) if opening.branch else ("--detach",)
        copy.git.read("checkout", "--quiet", "--force", *where, opening.tip, "--")
        if opening.draft:
            copy.restore(opening.draft)
        (copy.git_folder / _READY).touch()
        return None

    def erase(self, folder: Path) -> None:
        """The folder leaves in one step, so that no later call finds half of it."""
        git_folder = checkouts.git_folder_of(self.common, folder)
        rescue.erase(aside := checkouts.staging_path(folder))
        if folder.exists():
            rescue.erase(folder.rename(aside))
        if git_folder:
            shutil.rmtree(git_folder)


def _seal(files: Mapping[str, Path]) -> str:
    def stamps() -> Iterator[str]:
        for top in files.values():
            below = () if top.is_symlink() else rescue.walk(top)
            for path, facts in ((str(top), top.lstat()), *below):
                yield f"{path} {facts.st_ino} {facts.st_size} {facts.st_mtime_ns}"

    return hashlib.sha256(os.fsencode("\0".join(sorted(stamps())))).hexdigest()
