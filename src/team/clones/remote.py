"""Carries git's objects and other files between the owner and a clone, and checks what arrives."""

import re
import shutil
import tarfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import cast
from uuid import uuid4

from team.errors import Refused
from team.host import git
from team.host.clones import PIECE_BYTES, CloneId, CloneUpdate, Parcel, Survey, WithClones
from team.project import Project
from team.store.files import make_private, open_private
from team.text import printable
from team.worktrees import checkouts
from team.worktrees.repository import Repository

MOST_BYTES = 2_000_000_000  # in one parcel from a host
MOST_NAMES = 10_000  # refs and loose commits in one clone; also its folders, and what it was sent
MOST_FILES = 1_000_000
_OBJECT_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


class Remote:
    """The project's clone on one host, as the owner's machine deals with it."""

    def __init__(self, project: Project, host: str) -> None:
        self.host, self.place = host, project.place
        self.id = CloneId(project.team.project, project.place.id)
        self.clones = cast(WithClones, project.hosts[host]).clones
        self.root = Repository(project.place.root)

    def survey(self, closely: Sequence[str] | None = ()) -> Survey:
        found = self.clones.survey(self.id, closely)
        theirs = len(found.refs) + len(found.loose)
        if max(theirs, len(found.received), len(found.folders)) > MOST_NAMES:
            raise self.refusal(f"more than {MOST_NAMES:,} branches, tags and stashes")
        in_folders = (commit for folder in found.folders.values() for commit in folder if commit)
        self.require_ids([*found.refs.values(), *found.received, *found.loose, *in_folders])
        for name in found.folders:
            if not re.fullmatch(r"[a-z]+/(?!\.\.?$)[^/\0]{1,200}", name):
                raise self.refusal(f"a folder named {name[:60]!r}")
        return found

    def require_ids(self, ids: Iterable[str]) -> None:
        """They become arguments of git, where anything else might be an option or a ref."""
        if not all(map(_OBJECT_ID.fullmatch, ids)):
            raise self.refusal("something that is no commit's id")

    def refusal(self, what: str) -> Refused:
        return Refused("arrival", f"the host {self.host} sent {printable(what)}")

    def send(
        self, there: Survey, branches: Mapping[str, str], base: str, more: Sequence[str] = ()
    ) -> None:
        """Give the clone these branches, and `more` objects. No other history travels."""
        held = [*there.refs.values(), *there.received]
        shallow = checkouts.common_folder(self.root.folder) / "shallow"
        parcel = None
        if wanted := [each for each in (*branches.values(), *more) if each not in held]:
            with self._scratch() as folder:
                self.root.pack(wanted, held, folder / "out")
                parcel = self._upload(folder / "out")
        names = ("user.name", "user.email")
        delivery = CloneUpdate(
            parcel,
            branches,
            base,
            shallow.read_text().split() if shallow.exists() else [],
            self.root.read("rev-parse", "--show-object-format"),
            {key: value for key in names if (value := git.ask(self.root.folder, "config", key))},
        )
        self.clones.receive(self.id, delivery)

    def fetch(self, wanted: Collection[str], held: Sequence[str], kind: str = "commit") -> None:
        """Get these objects, each with all that it leads to. No ref moves."""
        self.require_ids(wanted)
        if not self._has_whole(wanted):
            with self._scratch() as folder:
                self._download(self.clones.pack(self.id, sorted(wanted), held), folder / "in")
                try:
                    self.root.take_pack(folder / "in", most_bytes=MOST_BYTES)
                except Refused as error:
                    raise self.refusal(f"objects that git refuses ({error.message})") from None
            if not self._has_whole(wanted):
                raise self.refusal("a part of a history")
        if set(self.root.kinds_of(wanted).values()) - {kind}:
            raise self.refusal(f"something that is no {kind}")

    def fetch_files(self, parcel: Parcel, destination: Path) -> int:
        """Unpack them into a new folder, whole or not at all. Returns how many there were."""
        with self._scratch() as folder:
            self._download(parcel, folder / "in")
            try:
                with tarfile.open(folder / "in", "r:") as archive:
                    count = _unpack(archive, make_private(folder / "files").resolve())
            except (
                tarfile.TarError,
                ValueError,
                KeyError,
                FileExistsError,
                RecursionError,
            ) as error:
                raise self.refusal(f"files that can't be unpacked ({error})") from None
            make_private(destination.parent)
            shutil.move(folder / "files", destination)
        return count

    def _has_whole(self, wanted: Collection[str]) -> bool:
        asked = ("rev-list", "--quiet", "--objects", "--stdin", "--not", "--all")
        return not wanted or self.root.run(*asked, stdin="\n".join(wanted) + "\n").code == 0

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        parent = make_private(self.place.data_store() / "clones")
        with TemporaryDirectory(prefix=".parcel-", dir=parent) as folder:
            yield Path(folder)

    def _upload(self, path: Path) -> str:
        name = uuid4().hex
        with path.open("rb") as file:
            while piece := file.read(PIECE_BYTES):
                offset = file.tell() - len(piece)
                self.clones.put_piece(name, offset, piece)
        return name

    def _download(self, parcel: Parcel, path: Path) -> None:
        if parcel.size > MOST_BYTES:
            refusal = self.refusal(f"{parcel.size:,} bytes, and the limit is {MOST_BYTES:,}")
            refusal.repair = "delete the large files there, or copy them yourself first"
            raise refusal
        with path.open("wb") as file:
            for offset in range(0, parcel.size, PIECE_BYTES):
                piece = self.clones.take_piece(parcel.id, offset)
                if len(piece) != min(PIECE_BYTES, parcel.size - offset):
                    raise self.refusal("a damaged parcel")
                file.write(piece)


def _unpack(archive: tarfile.TarFile, folder: Path) -> int:
    """Files, folders and links, and nothing by way of a link."""
    room, count = MOST_BYTES, 0
    for number, member in enumerate(archive):
        path = folder / member.name
        is_inside = ".." not in PurePosixPath(member.name).parts and path.is_relative_to(folder)
        if not is_inside or path == folder or path.parent.resolve() != path.parent:
            raise ValueError(f"{member.name[:60]!r} lies outside its folder")
        make_private(path.parent)
        if member.isreg() or member.islnk():
            room -= archive.getmember(member.linkname).size if member.islnk() else member.size
        if room < 0 or number > MOST_FILES:
            raise ValueError("they are too many or too large")
        if member.isdir():
            path.mkdir(0o700, exist_ok=True)
        elif member.issym():
            path.symlink_to(member.linkname)
        elif source := archive.extractfile(member):
            with open(path, "xb", opener=open_private) as file:
                shutil.copyfileobj(source, file)
            path.chmod(member.mode & 0o700 | 0o600)
        count += not member.isdir()
    return count
