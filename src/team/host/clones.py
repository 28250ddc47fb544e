"""What `team` asks of a far host about the clones that it keeps there.

A project has one clone on a host. Seats work in its folders, which are git worktrees of it, with
names such as `tasks/login`. Git's objects and other files travel as parcels, piece by piece.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

PIECE_BYTES = 512 * 1024
TOP = "."  # the name of what lies in the clone outside its folders


class CloneId(NamedTuple):
    """Which clone is meant."""

    project: str  # its name there, unless another project has taken that
    owner: str  # the id of the project on the owner's machine


class Folder(NamedTuple):
    """One folder, and those of its commits that no branch may have."""

    head: str | None = None
    draft: str | None = None  # of all that is uncommitted
    staged: str | None = None


class Survey(NamedTuple):
    """What a clone holds."""

    path: str
    refs: Mapping[str, str] = {}  # its branches and tags, without `refs/`
    received: Sequence[str] = ()  # the commits that it was last sent
    folders: Mapping[str, Folder] = {}
    loose: Mapping[str, str] = {}  # what each commit is that no branch or tag leads to


class Comparison(NamedTuple):
    """Where a clone and the owner's record of it differ."""

    path: str = ""
    unrecorded: Sequence[str] = ()  # folders
    missing: Sequence[str] = ()
    unfetched: Sequence[str] = ()  # branches and tags


class Parcel(NamedTuple):
    """A file that waits on the host to be fetched."""

    id: str
    size: int
    seal: str = ""  # of a folder's files: what changes when any of them does


class CloneUpdate(NamedTuple):
    """What a pack from the owner brings. The first makes the clone."""

    parcel: str | None
    branches: Mapping[str, str]  # to be known there as `home/<branch>`
    base: str  # the one among them that is also a branch there
    shallow: Sequence[str]  # the commits whose parents the owner lacks
    object_format: str
    identity: Mapping[str, str]  # git's `user.name` and `user.email`


class Opening(NamedTuple):
    """How a folder is to be. One that exists is left as it is, unless it is at `moves_from`."""

    name: str
    branch: str | None
    tip: str
    moves_from: str | None
    draft: str | None
    base: str  # the commit that the setup is run on, since somebody has accepted that one
    setup: Sequence[str]
    seconds: float
    variables: Mapping[str, str]


class Opened(NamedTuple):
    """A folder, once it has been made ready or has failed to."""

    path: str
    head: str
    variables: Mapping[str, str]  # for whoever works there
    failure: str | None = None  # of its setup
    log: str = ""  # the end of what that has printed


class Gathered(NamedTuple):
    """What a commit of all the work in a folder would hold."""

    tip: str
    tree: str
    merging: Sequence[str]


class Clones(Protocol):
    """A host's clones. Each call may be repeated, and may raise `Refused`."""

    def survey(self, clone: CloneId, closely: Sequence[str] | None) -> Survey:
        """Only the folders in `closely` have their commits told, or with None all of them.

        The `loose` commits are looked for if any folder is.
        """

    def put_piece(self, parcel: str, offset: int, piece: bytes) -> None:
        """Write a part of a parcel."""

    def take_piece(self, parcel: str, offset: int) -> bytes:
        """Read one. The parcel is deleted with its last piece."""

    def receive(self, clone: CloneId, delivery: CloneUpdate) -> None: ...

    def pack(self, clone: CloneId, wanted: Sequence[str], held: Sequence[str]) -> Parcel:
        """A git pack that leads from the objects `held` to those `wanted`."""

    def pack_files(self, clone: CloneId, name: str) -> Parcel:
        """A tar file of all in the folder that no commit can hold and no setup has made."""

    def open(self, clone: CloneId, opening: Opening) -> Opened: ...

    def gather(self, clone: CloneId, name: str, branch: str) -> Gathered: ...

    def advance(self, clone: CloneId, name: str, tip: str, head: str) -> None: ...

    def begin_merge(
        self, clone: CloneId, name: str, ours: str, merged: str, theirs: str, message: str
    ) -> bool: ...

    def require_unused(self, clone: CloneId, name: str) -> None:
        """Refuse if a process works in the folder."""

    def remove(self, clone: CloneId, name: str, seen: Folder, seal: str) -> None:
        """Delete a folder, unless it is in use or has changed since it was seen."""

    def forget(self, clone: CloneId, branch: str, tip: str) -> None:
        """Delete a branch, unless it has left `tip` or is checked out."""


class WithClones(Protocol):
    """Every host but this machine."""

    @property
    def clones(self) -> Clones: ...
